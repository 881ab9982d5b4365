//! `rnir spirv-opt`, which is also what the program does under the name `spirv-opt`.

mod request;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{files, report};
use request::Request;

/// Take spirv-opt's command line, as rnir does when it is linked or copied under that name
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct SpirvOpt {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

impl SpirvOpt {
    /// This command, if the program was started under its name.
    pub fn by_program_name(arguments: &[OsString]) -> Option<Self> {
        let mut arguments = arguments.iter().cloned();
        let is_named = Path::new(&arguments.next()?).file_stem()?.eq_ignore_ascii_case("spirv-opt");
        is_named.then(|| Self { arguments: arguments.collect() })
    }

    pub fn run(self) -> Result<()> {
        let request = Request::parse(self.arguments)?;
        if let Some(text) = request.answer {
            return files::write("-".as_ref(), text.as_bytes());
        }
        let output = request.output.as_deref().context("-o required")?;
        let input = request.input.as_deref().unwrap_or("-".as_ref());
        optimize(&request, input, output).with_context(|| files::name(input))?;
        request.observers.finish();
        Ok(())
    }
}

fn optimize(request: &Request, input: &Path, output: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    files::read_into(input, &mut bytes)?;
    let pipeline = request.observers.prepare(request.recipe.pipeline())?;
    let mut optimizer = request.recipe.optimizer().with_pipeline(pipeline);
    let mut module = request.recipe.read(&mut optimizer, &bytes)?;
    if optimizer.dropped_debug_info() && !request.strips_nonsemantic && !request.strips_debug {
        report::dropped_debug_info(files::name(input), "--strip-nonsemantic");
    }
    request.observers.transform(&mut optimizer, &mut module)?;
    // Builds that were made for spirv-opt count on an output that is newer than its input.
    files::write_and_touch(output, optimizer.write(&module)?)
}

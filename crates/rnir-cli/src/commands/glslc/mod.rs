//! `rnir glslc`, which is also what the program does under the name `glslc`.

mod request;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rnir::glsl::Source;
use rnir::{Form, Language, Optimizer};

use crate::files::{self, Kind};
use crate::report::{self, Reported};
use request::{Format, InputFile, Request};

/// Take glslc's command line, as rnir does when it is linked or copied under that name
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Glslc {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

/// What one input gives.
struct Product {
    bytes: Vec<u8>,
    dependencies: Vec<PathBuf>,
    warnings: String,
}

impl Glslc {
    /// This command, if the program was started under its name.
    pub fn by_program_name(arguments: &[OsString]) -> Option<Self> {
        let mut arguments = arguments.iter().cloned();
        let is_named = Path::new(&arguments.next()?).file_stem()?.eq_ignore_ascii_case("glslc");
        is_named.then(|| Self { arguments: arguments.collect() })
    }

    pub fn run(self) -> Result<()> {
        let request = Request::parse(self.arguments)?;
        if let Some(text) = &request.answer {
            return files::write("-".as_ref(), text.as_bytes());
        }
        let mut optimizer = request.optimizer();
        let mut result = Ok(());
        for input in &request.inputs {
            if let Err(error) = build(&request, input, optimizer.as_mut()) {
                report::error(&error.context(files::name(&input.path)));
                result = Err(Reported.into());
            }
        }
        result
    }
}

fn build(request: &Request, input: &InputFile, optimizer: Option<&mut Optimizer>) -> Result<()> {
    let product = translate(request, input, optimizer)?;
    if !product.warnings.is_empty() && !request.hides_warnings {
        report::line(&product.warnings);
        ensure!(!request.refuses_warnings, "-Werror makes its warnings errors");
    }
    let file_name = input.path.file_name().unwrap_or_default();
    let own_output = Kind::Source.output_name(file_name.as_ref(), Form::Spv);
    let output = match &request.output {
        Some(output) => output,
        None if request.only_preprocesses => Path::new("-"),
        None if request.compiles_each => &own_output,
        None => Path::new("a.spv"),
    };
    files::check_is_no_source(output)?;
    if request.writes_rule {
        write_rule(request, input, request.output.as_ref().unwrap_or(&own_output), &product)?;
    }
    // Builds that were made for glslc count on an output that is newer than its input.
    files::write_and_touch(output, &product.bytes)
}

fn translate(
    request: &Request,
    input: &InputFile,
    optimizer: Option<&mut Optimizer>,
) -> Result<Product> {
    let mut bytes = Vec::new();
    files::read_into(&input.path, &mut bytes)?;
    let name = if files::is_stream(&input.path) { Path::new("<stdin>") } else { &input.path };
    let source = Source::new(name, bytes);
    let is_hlsl = Language::of_path(name) == Some(Language::Hlsl);
    let mut options = request.source.clone();
    options.stage.clone_from(&input.stage);
    // glslc has no way to rename GLSL's `main`.
    options.entry = input.entry.clone().filter(|_| is_hlsl);

    if request.only_preprocesses {
        ensure!(!is_hlsl, "-E takes only GLSL");
        let result = files::preprocess(&source, &options)?;
        let bytes = result.text.into_bytes();
        return Ok(Product { bytes, dependencies: result.dependencies, warnings: result.warnings });
    }
    let result = files::compile(&source, &options)?;
    let spirv = match optimizer {
        Some(optimizer) => optimizer.run(&result.spirv)?,
        None => &result.spirv,
    };
    let bytes = match request.format.unwrap_or_default() {
        Format::Binary => spirv.to_vec(),
        Format::Numbers => format!("{}\n", files::word_list(spirv, 4, "")).into_bytes(),
        Format::Initializer => format!("{{{}}}\n", files::word_list(spirv, 4, "")).into_bytes(),
    };
    Ok(Product { bytes, dependencies: result.dependencies, warnings: result.warnings })
}

fn write_rule(
    request: &Request,
    input: &InputFile,
    target: &Path,
    product: &Product,
) -> Result<()> {
    let mut dependencies = product.dependencies.clone();
    dependencies.retain(|path| path.is_file());
    dependencies.sort_by_key(|path| *path != input.path);
    let rule = match &request.rule_target {
        // It is in Make's syntax already, and may be several targets.
        Some(given) => {
            [given.as_encoded_bytes(), &files::make_rule("".as_ref(), &dependencies)?].concat()
        }
        None => files::make_rule(target, &dependencies)?,
    };
    let path = request.rule_file.clone().unwrap_or_else(|| target.with_added_extension("d"));
    ensure!(
        !files::is_same_file(&path, target),
        "the depfile {} is also the output",
        path.display()
    );
    files::write_and_touch(&path, &rule).context("-MD")
}

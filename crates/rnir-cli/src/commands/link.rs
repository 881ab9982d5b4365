//! `rnir link`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rnir::{Form, Language};

use super::opt::OptimizeArgs;
use crate::files::{self, OutputFolder};
use crate::report;
use crate::signals::Interrupts;

/// Optimize the stages of one pipeline together
///
/// Outputs that the next stage never reads go, with the work behind them, and constant and
/// duplicate outputs move into the next stage. The results fit only each other.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir link lit.vert.spv lit.frag.spv -o linked/
  rnir link terrain.vert terrain.tesc terrain.tese terrain.frag -o linked/ --verbose")]
pub struct Link {
    /// The stages, in any order
    #[arg(value_name = "SHADER", required = true, num_args = 2..)]
    inputs: Vec<PathBuf>,
    /// The folder for the results, which keep their file names
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The form to write: spv, nir or nirb [default: by each input's extension, else spv]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Drop names and source locations
    #[arg(long)]
    strip: bool,
    /// Say what was removed and moved
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    optimization: OptimizeArgs,
}

impl Link {
    pub fn run(self) -> Result<()> {
        let mut stages =
            self.inputs.iter().map(|path| files::load(path)).collect::<Result<Vec<_>>>()?;
        let names: Vec<_> = self.inputs.iter().map(|path| files::name(path)).collect();
        let achieved =
            rnir::link(&mut stages, &self.optimization.options()).context(names.join(", "))?;

        // Nothing is written until all stages are ready, since old and new ones do not fit together.
        let (mut outputs, mut taken) = (Vec::new(), HashSet::new());
        for (input, mut module) in self.inputs.iter().zip(stages) {
            let form = self.emit.or(Form::of_path(input)).unwrap_or_default();
            let name = output_name(input, form);
            ensure!(
                taken.insert(files::identity(&name)),
                "two inputs have one output, {}",
                name.display()
            );
            if self.strip {
                module.strip();
            }
            outputs.push((name, rnir::write(&module, form).with_context(|| files::name(input))?));
        }
        let _interrupts = Interrupts::defer();
        let folder = OutputFolder::open(&self.output)?;
        folder.write_together(&outputs)?;
        folder.finish()?;
        if self.verbose {
            report::line(format_args!(
                "removed {} outputs; moved {} constant and {} duplicate components",
                achieved.removed_outputs,
                achieved.constant_components,
                achieved.duplicate_components
            ));
        }
        Ok(())
    }
}

fn output_name(input: &Path, form: Form) -> PathBuf {
    let name = Path::new(input.file_name().unwrap_or_default());
    match (Form::of_path(name), Language::of_path(name)) {
        (Some(old), _) if old != form => name.with_extension(form.extension()),
        (None, Some(_)) => name.with_added_extension(form.extension()),
        _ => name.into(),
    }
}

//! `rnir check-rules`, and the flag that applies rules.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rnir::{Pipeline, RuleSet};

use crate::report;

/// Test each rule of a file against the evaluators, and show an input on which it is wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir check-rules gpu.rules
  rnir opt shader.spv --passes classic:target=gpu.target --rules gpu.rules -o out.nir")]
pub struct CheckRules {
    /// The rules
    file: PathBuf,
    /// The inputs to try on each rule
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    inputs: u32,
}

impl CheckRules {
    pub fn run(self) -> Result<()> {
        let rules = read(&self.file)?;
        let faults = rules.check(self.inputs);
        faults.iter().for_each(|fault| report::line(format_args!("{fault}")));
        ensure!(faults.is_empty(), "{} of {} rules failed", faults.len(), rules.len());
        Ok(writeln!(std::io::stdout(), "{} rules held on every input", rules.len())?)
    }
}

#[derive(clap::Args)]
pub struct RulesArgs {
    /// Apply your own rewrite rules too; see `rnir check-rules`
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

impl RulesArgs {
    pub fn add_to(&self, pipeline: Pipeline) -> Result<Pipeline> {
        self.rules.iter().try_fold(pipeline, |pipeline, path| Ok(pipeline.with_rules(read(path)?)))
    }
}

fn read(path: &Path) -> Result<RuleSet> {
    let name = path.display().to_string();
    let text = std::fs::read_to_string(path).with_context(|| name.clone())?;
    Ok(RuleSet::parse(&name, &text)?)
}

//! Reads spirv-opt's command line, whose flags are passes in order, and which clap cannot describe.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use rnir::Recipe;

use crate::observers::ObserverArgs;

const USAGE: &str = "\
rnir, with the command line of spirv-opt.

Usage: spirv-opt [FLAGS] [INPUT] -o OUTPUT

With - or no INPUT it reads standard input, and with -o - it writes standard output.

Examples:
  spirv-opt -O --strip-debug shader.spv -o out.spv
  spirv-opt --set-spec-const-default-value \"0:true 1:4\" --freeze-spec-const -O in.spv -o out.spv

About the run:
  -Oconfig=FILE  --print-all  --time-report  --help  --version

";

#[derive(Default)]
pub struct Request {
    pub input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    /// The text that `--help` or `--version` asks for, in place of any work.
    pub answer: Option<String>,
    pub recipe: Recipe,
    pub strips_debug: bool,
    pub strips_nonsemantic: bool,
    pub observers: ObserverArgs,
}

impl Request {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut request = Self::default();
        request.add_all(arguments, false)?;
        Ok(request)
    }

    fn add_all(&mut self, arguments: Vec<OsString>, in_file: bool) -> Result<()> {
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy();
            let mut value = || arguments.next().with_context(|| format!("{text} needs a value"));
            if text == "-o" {
                self.output = Some(value()?.into());
            } else if text == "--set-spec-const-default-value"
                || text == "--convert-to-sampled-image"
            {
                self.add(&format!("{text}={}", value()?.to_string_lossy()))?;
            } else if let Some(path) = text.strip_prefix("-Oconfig=") {
                ensure!(!in_file, "-Oconfig cannot be used inside a configuration file");
                let flags = fs::read_to_string(path).map_err(Into::into);
                flags
                    .and_then(|flags| self.add_all(words(&flags), true))
                    .with_context(|| path.to_owned())?;
            } else if text.starts_with('-') && text != "-" {
                self.add(&text)?;
            } else {
                ensure!(self.input.is_none(), "more than one input file is given");
                self.input = Some(argument.into());
            }
        }
        Ok(())
    }

    fn add(&mut self, flag: &str) -> Result<()> {
        match flag {
            "-h" | "--help" => self.answer = Some(format!("{USAGE}{}", Recipe::help())),
            "--version" => self.answer = Some(format!("rnir {}\n", env!("CARGO_PKG_VERSION"))),
            "--time-report" => self.observers.time_passes = true,
            "--print-all" => self.observers.print_after = vec!["all".into()],
            "-Oconfig" => bail!("write -Oconfig=FILE"),
            _ => self.recipe.add(flag)?,
        }
        self.strips_debug |= flag == "--strip-debug";
        self.strips_nonsemantic |= matches!(flag, "--strip-nonsemantic" | "--strip-reflect");
        Ok(())
    }
}

/// The flags in a configuration file.
fn words(text: &str) -> Vec<OsString> {
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(str::split_whitespace).map(OsString::from).collect()
}

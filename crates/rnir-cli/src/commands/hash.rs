//! `rnir hash`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rnir::ShaderHash;

use crate::files;
use crate::report::{self, Reported};

/// Print a hash of each shader that ignores names, source locations and ids
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir hash shader.spv shader.nirb
  rnir hash shaders/ | sort | uniq -D -w 64     List the shaders that are equal")]
pub struct Hash {
    /// Shaders, or folders of them
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
}

impl Hash {
    pub fn run(self) -> Result<()> {
        let mut result = Ok(());
        for path in files::find_shaders(&self.inputs)? {
            match hash(&path) {
                Ok(hash) => writeln!(io::stdout(), "{hash}  {}", path.display())?,
                Err(error) => {
                    report::error_line(&error);
                    result = Err(Reported.into());
                }
            }
        }
        result
    }
}

fn hash(path: &Path) -> Result<ShaderHash> {
    rnir::hash(&files::load(path)?).with_context(|| files::name(path))
}

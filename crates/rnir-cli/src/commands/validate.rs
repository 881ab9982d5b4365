//! `rnir validate`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::threads::Threads;

/// Check shaders without writing anything
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir validate blit.nir shader.spv
  rnir validate shaders/")]
pub struct Validate {
    /// Shaders, or folders of them
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

impl Validate {
    pub fn run(self) -> Result<()> {
        match &files::find_shaders(&self.inputs)?[..] {
            [path] => validate(path),
            paths => self.threads.for_each(paths, |path| validate(path)),
        }
    }
}

fn validate(path: &Path) -> Result<()> {
    files::load(path).map(drop)
}

//! `rnir completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use crate::files;

/// Print a script that completes rnir's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir completions bash > ~/.local/share/bash-completion/completions/rnir
  rnir completions fish > ~/.config/fish/completions/rnir.fish")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "rnir", &mut script);
        files::write("-".as_ref(), &script)
    }
}

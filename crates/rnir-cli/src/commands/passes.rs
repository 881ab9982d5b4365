//! `rnir passes`.

use std::io::{self, Write};

use anyhow::Result;

/// List the passes that --passes can name, with their options
#[derive(clap::Args)]
pub struct Passes;

impl Passes {
    pub fn run(self) -> Result<()> {
        let mut out = io::stdout().lock();
        let width =
            rnir::passes::registered().iter().map(|pass| pass.name().len()).max().unwrap_or(0);
        for pass in rnir::passes::registered() {
            writeln!(out, "{:width$}  {}", pass.name(), pass.summary())?;
            for option in pass.options() {
                write!(out, "{:width$}  {}", format!("  :{option}"), option.summary())?;
                match option.default_value() {
                    Some(default) => writeln!(out, " [default: {default}]")?,
                    None => writeln!(out)?,
                }
            }
        }
        writeln!(out, "\nWrite them as --passes name:key=value:flag,name, with + in lists.")?;
        Ok(())
    }
}

//! `rnir graph`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::files;

/// Draw a shader's control flow, with its instructions, as SVG
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rnir graph shader.spv -o shader.svg
  rnir opt shader.spv -o - | rnir graph - -o optimized.svg")]
pub struct Graph {
    /// The shader
    shader: PathBuf,
    /// The picture [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

impl Graph {
    pub fn run(self) -> Result<()> {
        let is_svg = self.output.extension().is_none_or(|it| it.eq_ignore_ascii_case("svg"));
        ensure!(is_svg, "{}: the picture is SVG, so give it that extension", self.output.display());
        let picture = rnir::inspect::graph(&files::load(&self.shader)?);
        files::write(&self.output, picture.as_bytes())
    }
}

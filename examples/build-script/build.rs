//! Compiles and optimizes a shader whenever it, or a file that it includes, changes.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = rnir::SourceOptions::default();
    options.defines.push("FACTOR=2.5".into());
    let compiled = rnir::compile("shaders/scale.comp", &options).map_err(|error| error.to_string())?;
    for file in &compiled.dependencies {
        println!("cargo::rerun-if-changed={}", file.display());
    }

    let mut optimizer = rnir::Optimizer::new().with_strip(true);
    let output = Path::new(&env::var("OUT_DIR")?).join("scale.spv");
    Ok(fs::write(output, optimizer.run(&compiled.spirv)?)?)
}

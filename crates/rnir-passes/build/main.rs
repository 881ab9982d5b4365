//! Compiles the rewrite rules in `src/rules/*.rules` to Rust. `docs/rules.md` describes their language.

mod emit;
mod parse;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

/// Where two rules match, the earlier one wins.
const FILES: [&str; 7] = ["integer", "bits", "compare", "select", "convert", "float", "linear"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut rules = Vec::new();
    for name in FILES {
        let path = format!("src/rules/{name}.rules");
        println!("cargo::rerun-if-changed={path}");
        rules.extend(parse::file(&path, &fs::read_to_string(&path)?)?);
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), emit::tables(&rules)?)?)
}

//! Compiles the rewrite rules in `src/rules/*.rules` to Rust, and gathers the registry of passes.
//! `docs/rules.md` describes the language of the rules.

mod emit;
#[path = "../src/rules/parse.rs"]
mod parse;
mod registry;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// Where two rules match, the earlier one wins.
const FILES: [&str; 7] = ["integer", "bits", "compare", "select", "convert", "float", "linear"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut rules = Vec::new();
    for name in FILES {
        let path = format!("src/rules/{name}.rules");
        println!("cargo::rerun-if-changed={path}");
        rules.extend(parse::file(&path, &fs::read_to_string(&path)?)?.rules);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("rules.rs"), emit::tables(&rules)?)?;
    Ok(fs::write(
        out.join("passes.rs"),
        registry::gather(&["opt", "legalize", "transform", "lower"])?,
    )?)
}

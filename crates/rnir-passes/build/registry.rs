//! Gathers the passes from the `pub mod` lines of their folders, so that a new one is named once.

use std::{fs, io};

/// The exports and the list that `src/passes.rs` includes.
pub fn gather(folders: &[&str]) -> io::Result<String> {
    let (mut exports, mut groups) = (String::new(), String::new());
    for folder in folders {
        let path = format!("src/{folder}/mod.rs");
        println!("cargo::rerun-if-changed={path}");
        for line in fs::read_to_string(path)?.lines() {
            if let Some(name) =
                line.strip_prefix("pub mod ").and_then(|rest| rest.strip_suffix(';'))
            {
                exports += &format!("pub use crate::{folder}::{name}::*;\n");
                groups += &format!("crate::{folder}::{name}::PASSES, ");
            }
        }
    }
    Ok(format!("{exports}const GROUPS: &[&[PassInfo]] = &[{groups}];\n"))
}

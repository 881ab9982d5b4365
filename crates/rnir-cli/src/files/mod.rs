//! Finding, reading and writing shader files. The path `-` is a standard stream.

mod find;
mod input;
mod output;

use std::path::Path;

pub use find::{find_shaders, shaders_in};
pub use input::{Input, SourceArgs, load, read_into};
pub use output::{OutputFolder, write};

/// How the names of files and folders begin while they are being written.
const UNFINISHED: &str = ".rnir-unfinished-";

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// How messages refer to an input.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

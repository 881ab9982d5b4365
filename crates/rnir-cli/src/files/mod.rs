//! Finding, reading and writing shader files. The path `-` is a standard stream.

mod array;
mod depfile;
mod find;
mod input;
mod output;
mod pending;
mod platform;
mod sources;

use std::path::Path;

pub use array::{array_name_for, header, parse_array_name, word_list};
pub use depfile::make_rule;
pub use find::{Kind, compiled_or_sources_in, find_shaders, no_shaders_in, shaders_in};
pub use input::{Input, SourceArgs, compile, load, load_to_debug, preprocess, read_into};
pub use output::{OutputFolder, check_is_no_source, write, write_and_touch};
pub use platform::identity;
use platform::rename;

/// How the names of files and folders begin while they are being written.
const UNFINISHED: &str = ".rnir-unfinished-";

pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether two paths lead to one file, which need not exist.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| {
        let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).map(|path| identity(&path))
    };
    let is_device = first.exists() && !first.is_file();
    !is_stream(first)
        && !is_device
        && resolved(first).is_some_and(|it| Some(it) == resolved(second))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// How messages refer to an input.
pub fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

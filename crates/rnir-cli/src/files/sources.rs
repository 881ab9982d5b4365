//! The source files that this run has compiled, with their includes.
//!
//! An output may replace a compiled shader, which it stands for, but never these: they cannot be
//! made again. Every command reads and writes through this folder, so none has to check for itself.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

static SOURCES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(super) fn add(paths: &[PathBuf]) {
    let paths: Vec<_> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    SOURCES.lock().expect("no thread has panicked").extend(paths);
}

/// Fails if writing to a path would destroy one of them.
pub(super) fn protect(path: &Path) -> io::Result<()> {
    let sources = SOURCES.lock().expect("no thread has panicked");
    if !sources.is_empty() && path.canonicalize().is_ok_and(|path| sources.contains(&path)) {
        return Err(io::Error::other("it is source code that the output is made from"));
    }
    Ok(())
}

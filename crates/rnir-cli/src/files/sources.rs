//! The source files that this run has compiled, with their includes.
//!
//! An output may replace a compiled shader, which it stands for, but never these: they cannot be
//! made again. Every command reads and writes through this folder, so none has to check for itself.

use std::collections::BTreeSet;
use std::io;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

struct Sources {
    /// Resolving a path takes system calls, which a run that replaces no file can do without.
    unresolved: BTreeSet<PathBuf>,
    resolved: BTreeSet<PathBuf>,
}

static SOURCES: Mutex<Sources> =
    Mutex::new(Sources { unresolved: BTreeSet::new(), resolved: BTreeSet::new() });

pub(super) fn add(paths: &[PathBuf]) {
    SOURCES.lock().expect("no thread has panicked").unresolved.extend(paths.iter().cloned());
}

/// Fails if writing to a path would destroy one of them.
pub(super) fn protect(path: &Path) -> io::Result<()> {
    let mut sources = SOURCES.lock().expect("no thread has panicked");
    let added = mem::take(&mut sources.unresolved);
    sources.resolved.extend(added.iter().filter_map(|path| path.canonicalize().ok()));
    let sources = &sources.resolved;
    if !sources.is_empty() && path.canonicalize().is_ok_and(|path| sources.contains(&path)) {
        return Err(io::Error::other("it is source code that the output is made from"));
    }
    Ok(())
}

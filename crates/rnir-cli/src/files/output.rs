//! Writes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::pending::Pending;
use super::{UNFINISHED, folder_of, is_stream, rename, sources};
use crate::signals::Interrupts;

/// Creates or replaces a file, unless it holds these bytes already. If that fails, the old file is
/// as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let interrupts = Interrupts::defer();
    let pending = Pending::prepare(path, bytes).with_context(|| cannot_write(path))?;
    // A stream leaves nothing to clean up, and may wait for its reader for ever.
    let _interrupts = (!pending.is_stream()).then_some(interrupts);
    pending.commit().with_context(|| cannot_write(path))
}

/// Fails if [`write()`] would refuse a path for being source code, so that a command with several
/// outputs can tell before it writes the first.
pub fn check_is_no_source(path: &Path) -> Result<()> {
    sources::protect(path).with_context(|| cannot_write(path))
}

/// As [`write()`], and a file that stays as it is gets the present time all the same.
pub fn write_and_touch(path: &Path, bytes: &[u8]) -> Result<()> {
    write(path, bytes)?;
    if !is_stream(path) && path.is_file() {
        // Only a file's owner may set its time, and the output is right without that.
        // Windows sets it only through a handle that may write.
        let file = File::options().read(true).write(cfg!(windows)).open(path);
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    if is_stream(path) {
        return "cannot write to standard output".into();
    }
    format!("cannot write {}", path.display())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Pending::prepare(path, bytes)?.commit()
}

/// A folder that receives many files, from any thread.
///
/// A new folder is filled under a hidden name and renamed once. That keeps its files whole without
/// a rename for each, which would take longer than optimizing them.
pub struct OutputFolder {
    path: PathBuf,
    unfinished: Option<TempDir>,
}

impl OutputFolder {
    pub fn open(path: &Path) -> Result<Self> {
        ensure!(!is_stream(path), "a folder of outputs cannot go to standard output");
        // Drops a final `.`, which would make a folder its own parent.
        let path: PathBuf = path.components().collect();
        if path.exists() {
            ensure!(path.is_dir(), "{}: a folder is needed, and it is a file", cannot_write(&path));
            return Ok(Self { path, unfinished: None });
        }
        let parent = folder_of(&path);
        let unfinished = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(parent))
            .with_context(|| cannot_write(&path))?;
        Ok(Self { path, unfinished: Some(unfinished) })
    }

    /// Writes the file with this relative name, and makes any folders that lead to it.
    pub fn write(&self, name: &Path, bytes: &[u8]) -> Result<()> {
        let (path, write): (_, fn(&Path, &[u8]) -> _) = match &self.unfinished {
            Some(folder) => (folder.path().join(name), create),
            None => (self.path.join(name), replace),
        };
        let written = match write(&path, bytes) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(folder_of(&path)).and_then(|()| write(&path, bytes))
            }
            written => written,
        };
        written.with_context(|| cannot_write(&self.path.join(name)))
    }

    /// Writes files that fit only each other. None replaces an old one until all are written.
    pub fn write_together(&self, files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
        if self.unfinished.is_some() {
            return files.iter().try_for_each(|(name, bytes)| self.write(name, bytes));
        }
        let mut ready = Vec::new();
        for (name, bytes) in files {
            let path = self.path.join(name);
            ready
                .push((Pending::prepare(&path, bytes).with_context(|| cannot_write(&path))?, path));
        }
        ready.sort_by_key(|(pending, _)| !pending.is_stream());
        let mut ready = ready.into_iter();
        ready.try_for_each(|(pending, path)| pending.commit().with_context(|| cannot_write(&path)))
    }

    /// Makes sure that the folder is there, with all that was written.
    pub fn finish(self) -> Result<()> {
        let Some(unfinished) = self.unfinished else { return Ok(()) };
        merge(unfinished.path(), &self.path).with_context(|| cannot_write(&self.path))
    }
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create_new(path)?.write_all(bytes).inspect_err(|_| drop(fs::remove_file(path)))
}

/// Renames a folder, or moves its contents if another process has made the target meanwhile.
fn merge(from: &Path, to: &Path) -> io::Result<()> {
    match rename(from, to) {
        Err(_) if from.is_dir() && to.is_dir() => fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            merge(&from.join(&name), &to.join(&name))
        }),
        renamed => renamed,
    }
}

//! Writes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{UNFINISHED, is_stream};

/// Creates or replaces a file. If that fails, the old file is as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stream(path) {
        let mut stream = io::stdout().lock();
        let written = stream.write_all(bytes).and_then(|()| stream.flush());
        return written.context("cannot write to standard output");
    }
    replace(path, bytes).with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (path, permissions) = match fs::metadata(path) {
        // Devices and pipes, such as /dev/null, must not be renamed over.
        Ok(old) if !old.is_file() => return fs::write(path, bytes),
        // A link stays a link.
        Ok(old) if path.is_symlink() => (&*path.canonicalize()?, Some(old.permissions())),
        old => (path, old.ok().map(|old| old.permissions())),
    };
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .make_in(folder_of(path), |unfinished| File::create_new(unfinished))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(path)?;
    Ok(())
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
    match fs::rename(from, to) {
        Err(_) if from.is_dir() && to.is_dir() => fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            merge(&from.join(&name), &to.join(&name))
        }),
        renamed => renamed,
    }
}

//! Searches folders for shaders.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use rnir::Form;
use walkdir::{DirEntry, WalkDir};

use super::UNFINISHED;

/// The files under `folder` with the extension of one of the three forms, in no order, and the
/// parts that cannot be searched. Nothing in the subfolder `except` is looked at.
pub fn shaders_in(folder: &Path, except: Option<&Path>) -> impl Iterator<Item = Result<PathBuf>> {
    let except = except.and_then(|path| path.canonicalize().ok());
    let is_excluded = move |entry: &DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (entry.file_name().as_encoded_bytes().starts_with(UNFINISHED.as_bytes())
                || except.is_some() && entry.path().canonicalize().ok() == except)
    };
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    walk.filter_entry(move |entry| !is_excluded(entry)).filter_map(|entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && Form::of_path(entry.path()).is_some())
            .then(|| Ok(entry.into_path())),
        // A link back to a folder being searched, or a broken one that names no shader, hides nothing.
        Err(error) => {
            let (path, cause) = (error.path()?, error.io_error()?);
            (path.is_dir() || Form::of_path(path).is_some())
                .then(|| Err(anyhow!("{}: {cause}", path.display())))
        }
    })
}

/// The error for a folder with nothing to do, which most often is the wrong folder.
pub fn no_shaders_in(folder: &Path) -> anyhow::Error {
    anyhow!("{}: no .spv, .nir or .nirb files", folder.display())
}

/// The paths themselves, with each folder replaced by the shaders in it, sorted by name.
pub fn find_shaders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            let mut inside = shaders_in(path, None).collect::<Result<Vec<_>>>()?;
            if inside.is_empty() {
                return Err(no_shaders_in(path));
            }
            inside.sort();
            found.append(&mut inside);
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

//! Sources and included files on a disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rnir_glsl::{Include, Source};
use rnir_ir::Limits;

use super::{Compiled, Preprocessed, SourceOptions, compile_from, preprocess_source};
use crate::Error;

/// Compiles sources whose includes are files, and reads each of those only once.
///
/// Any number of threads may share one. It does not notice that a file changes, so it is for one
/// build.
///
/// As in glslc, `#include <name>` is looked for in the options' folders, and `#include "name"` first
/// beside the file that includes it. As in glslang, the latter is also found beside any file further out.
#[derive(Debug, Default)]
pub struct SourceFiles {
    /// What is at each path that has been tried, if anything.
    read: Mutex<HashMap<PathBuf, Option<Source>>>,
}

impl SourceFiles {
    /// One that has read nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`compile`](super::compile), for a source that has been read. Its name is its path.
    pub fn compile(&self, source: &Source, options: &SourceOptions) -> Result<Compiled, Error> {
        let includer = |include: Include| self.find(include, &options.include_folders);
        compile_from(source, options, &includer, true).map_err(Error::Compile)
    }

    /// As [`preprocess_source`], with the includes of [`compile`](Self::compile).
    pub fn preprocess(
        &self,
        source: &Source,
        options: &SourceOptions,
    ) -> Result<Preprocessed, Error> {
        preprocess_source(source, options, &|include: Include| {
            self.find(include, &options.include_folders)
        })
    }

    /// The file that an `#include` names, or else why there is none. An [`Includer`](crate::glsl::Includer)
    /// can pass on to this what it does not have itself.
    pub fn find(&self, include: Include, folders: &[PathBuf]) -> Result<Source, String> {
        // A shader that was written on Windows means the same everywhere.
        let name = include.path.replace('\\', "/");
        let beside = |file: &Path| Some(file.parent()?.join(&name)).filter(|_| include.is_relative);
        let absolute = Path::new(&name).has_root().then(|| PathBuf::from(&name));
        let paths = (absolute.into_iter().chain(beside(include.from)))
            .chain(folders.iter().map(|folder| folder.join(&name)))
            .chain(include.outer.iter().filter_map(|file| beside(file)));
        for path in paths {
            let found = self.get(&path).map_err(|error| format!("{}: {error}", path.display()))?;
            if let Some(source) = found {
                return Ok(source);
            }
        }
        let places = if include.is_relative { "beside this file or in" } else { "in" };
        Err(format!("there is no such file {places} any folder given with -I"))
    }

    fn get(&self, path: &Path) -> io::Result<Option<Source>> {
        let mut files = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = files.get(path) {
            return Ok(known.clone());
        }
        // Opening a pipe or a device could wait for ever.
        let found = match path.metadata() {
            Ok(metadata) => metadata.is_file().then(|| read(path)).transpose()?,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                None
            }
            Err(error) => return Err(error),
        };
        files.insert(path.to_owned(), found.clone());
        Ok(found)
    }
}

/// Reads a file, or just enough of it for the front end to refuse its size.
pub(super) fn read(path: &Path) -> io::Result<Source> {
    let mut bytes = Vec::with_capacity(16 << 10);
    File::open(path)?.take(Limits::default().file_size as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Source::new(path, bytes))
}

/// Compiles a source by way of a temporary file, for a front end that takes only paths.
pub(super) fn with_copy(
    source: &Source,
    compile: impl FnOnce(&Path) -> Result<Compiled, String>,
) -> Result<Compiled, String> {
    let no_room = |error| format!("no room for a copy of the source: {error}");
    let folder = tempfile::tempdir().map_err(no_room)?;
    let copy = folder.path().join(source.name.file_name().unwrap_or("source".as_ref()));
    std::fs::write(&copy, &source.bytes).map_err(no_room)?;
    let renamed =
        |text: String| text.replace(&*copy.to_string_lossy(), &source.name.to_string_lossy());
    let mut compiled = compile(&copy).map_err(renamed)?;
    compiled.warnings = renamed(compiled.warnings);
    for path in compiled.dependencies.iter_mut().filter(|path| **path == copy) {
        path.clone_from(&source.name);
    }
    Ok(compiled)
}

//! Source files, and where included ones come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file of source code. Copies share its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// What messages call it. It need not be a file on a disk, but one name means one text.
    pub name: PathBuf,
    /// The text, in UTF-8 outside comments.
    pub bytes: Arc<[u8]>,
}

impl Source {
    /// A source with this name and text.
    pub fn new(name: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Include<'a> {
    /// The text between the quotes or angle brackets.
    pub path: &'a str,
    /// Whether it is in quotes, and so is first looked for beside the file that includes it.
    pub is_relative: bool,
    /// The [name](Source::name) of the file that includes it.
    pub from: &'a Path,
    /// The names of the files that include that one, from the innermost out.
    pub outer: &'a [&'a Path],
}

/// Finds included files. A closure with the signature of [`include`](Self::include) is one.
pub trait Includer {
    /// The file that an `#include` names.
    ///
    /// # Errors
    /// Why there is none, in words for the shader's author.
    fn include(&self, include: Include<'_>) -> Result<Source, String>;
}

impl<F: Fn(Include<'_>) -> Result<Source, String>> Includer for F {
    fn include(&self, include: Include<'_>) -> Result<Source, String> {
        self(include)
    }
}

/// The includer of a shader that must stand alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl Includer for NoIncludes {
    fn include(&self, _: Include<'_>) -> Result<Source, String> {
        Err("this shader is compiled without any files to include".into())
    }
}

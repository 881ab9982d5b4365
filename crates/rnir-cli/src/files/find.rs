//! Searches folders for shaders.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use rnir::{Form, Language};
use walkdir::{DirEntry, WalkDir};

use super::UNFINISHED;

/// Which files of a folder count as its shaders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Those with the extension of one of the three forms.
    Compiled,
    /// WGSL, and those whose names say a stage. The others are there to be included.
    Source,
}

impl Kind {
    fn has(self, path: &Path) -> bool {
        match self {
            Self::Compiled => Form::of_path(path).is_some(),
            Self::Source => Language::of_path(path).is_some_and(|language| {
                language == Language::Wgsl
                    || ends_in_stage(path)
                    || ends_in_stage(&path.with_extension(""))
            }),
        }
    }

    /// The name of the output for an input. A stage stays in it, as in `lit.frag.spv`.
    pub fn output_name(self, input: &Path, form: Form) -> PathBuf {
        if self == Self::Source && ends_in_stage(input) {
            input.with_added_extension(form.extension())
        } else {
            input.with_extension(form.extension())
        }
    }
}

fn ends_in_stage(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    rnir::glsl::stages().any(|(_, stage)| extension.eq_ignore_ascii_case(stage))
}

/// The files of one kind under `folder`, in no order, and the parts that cannot be searched.
/// Nothing in the subfolder `except` is looked at.
pub fn shaders_in(folder: &Path, kind: Kind, except: Option<&Path>) -> Vec<Result<PathBuf>> {
    let except = except.and_then(|path| path.canonicalize().ok());
    let is_excluded = move |entry: &DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (entry.file_name().as_encoded_bytes().starts_with(UNFINISHED.as_bytes())
                || except.is_some() && entry.path().canonicalize().ok() == except)
    };
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    let found =
        walk.filter_entry(move |entry| !is_excluded(entry)).filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && kind.has(entry.path()))
                .then(|| Ok(entry.into_path())),
            // A link back to a folder being searched, or a broken one that names no shader, hides nothing.
            Err(error) => {
                let (path, cause) = (error.path()?, error.io_error()?);
                (path.is_dir() || kind.has(path))
                    .then(|| Err(anyhow!("{}: {cause}", path.display())))
            }
        });
    found.collect()
}

/// As [`shaders_in`] for the compiled shaders, or for the sources if there are none.
pub fn compiled_or_sources_in(
    folder: &Path,
    except: Option<&Path>,
) -> (Kind, Vec<Result<PathBuf>>) {
    let compiled = shaders_in(folder, Kind::Compiled, except);
    if !compiled.iter().any(Result::is_ok) {
        let sources = shaders_in(folder, Kind::Source, except);
        if sources.iter().any(Result::is_ok) {
            return (Kind::Source, sources);
        }
    }
    (Kind::Compiled, compiled)
}

/// The error for a folder with nothing to do, which most often is the wrong folder.
pub fn no_shaders_in(folder: &Path, kind: Kind) -> anyhow::Error {
    let compiled = if kind == Kind::Compiled { "no .spv, .nir or .nirb files, and " } else { "" };
    anyhow!("{}: {compiled}no sources with a stage in their names", folder.display())
}

/// The paths themselves, with each folder replaced by the shaders in it, sorted by name.
pub fn find_shaders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            let (kind, inside) = compiled_or_sources_in(path, None);
            let mut inside = inside.into_iter().collect::<Result<Vec<_>>>()?;
            if inside.is_empty() {
                return Err(no_shaders_in(path, kind));
            }
            inside.sort();
            found.append(&mut inside);
        } else {
            found.push(path.clone());
        }
    }
    Ok(found)
}

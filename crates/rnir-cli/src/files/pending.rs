//! One output, in two steps: all that is likely to fail, and then the step that makes it appear.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{UNFINISHED, folder_of, is_stream, rename, sources};

/// The most symbolic links that may lead to a file, as on Linux.
const MOST_LINKS: usize = 40;

/// An output that is ready to appear. If it is dropped instead, nothing has changed.
pub(super) enum Pending<'a> {
    /// A file that holds these bytes already. It keeps its time, so a build redoes nothing after it.
    Unchanged,
    /// A finished file under a hidden name, and the name that it will take.
    File(TempPath, PathBuf),
    StandardOutput(&'a [u8]),
    StandardError(&'a [u8]),
    /// A pipe, a device or a descriptor of the process, which must not be renamed over.
    Stream(PathBuf, &'a [u8]),
}

impl<'a> Pending<'a> {
    pub fn prepare(path: &Path, bytes: &'a [u8]) -> io::Result<Self> {
        if is_stream(path) {
            return Ok(Self::StandardOutput(bytes));
        }
        let mut path = path.to_owned();
        // Windows has no metadata for its null device.
        if cfg!(windows) && path.as_os_str().eq_ignore_ascii_case("nul") {
            return Ok(Self::Stream(path, bytes));
        }
        for _ in 0..MOST_LINKS {
            let old = match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Self::file(path, None, bytes);
                }
                old => old?,
            };
            match descriptor(&path) {
                Some(1) => return Ok(Self::StandardOutput(bytes)),
                Some(2) => return Ok(Self::StandardError(bytes)),
                // A link stays a link, whether or not its target exists yet.
                None if old.is_symlink() => path = folder_of(&path).join(fs::read_link(&path)?),
                None if old.is_file() => return Self::file(path, Some(old), bytes),
                None if old.is_dir() => return Err(ErrorKind::IsADirectory.into()),
                _ => return Ok(Self::Stream(path, bytes)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    fn file(path: PathBuf, old: Option<Metadata>, bytes: &[u8]) -> io::Result<Self> {
        if let Some(old) = &old {
            sources::protect(&path)?;
            if old.len() == bytes.len() as u64 && fs::read(&path).is_ok_and(|old| old == bytes) {
                return Ok(Self::Unchanged);
            }
        }
        let mut file = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .make_in(folder_of(&path), |unfinished| File::create_new(unfinished))?;
        file.as_file_mut().write_all(bytes)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self::File(file.into_temp_path(), path))
    }

    /// Whether committing it writes, and so may still fail or wait for a reader.
    pub fn is_stream(&self) -> bool {
        !matches!(self, Self::Unchanged | Self::File(..))
    }

    pub fn commit(self) -> io::Result<()> {
        let send = |stream: &mut dyn Write, bytes| stream.write_all(bytes).and(stream.flush());
        match self {
            Self::Unchanged => Ok(()),
            Self::File(mut finished, path) => {
                rename(&finished, &path).map(|()| finished.disable_cleanup(true))
            }
            Self::StandardOutput(bytes) => send(&mut io::stdout().lock(), bytes),
            Self::StandardError(bytes) => send(&mut io::stderr().lock(), bytes),
            Self::Stream(path, bytes) => send(&mut File::options().append(true).open(path)?, bytes),
        }
    }
}

/// The descriptor of this process that a path such as `/dev/fd/3` names.
///
/// On Linux that looks like a link to whatever the shell opened, but replacing that file would lose
/// what `>>` was meant to keep.
fn descriptor(path: &Path) -> Option<u32> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = folder_of(path).canonicalize().ok()?;
    (folder == Path::new("/dev/fd").canonicalize().ok()?).then_some(number)
}

//! Where the file systems of Windows and macOS differ from those of Linux.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

/// Equal for two names that the system's usual file systems take for one.
pub fn identity(name: &Path) -> OsString {
    match name.to_str() {
        Some(text) if cfg!(any(windows, target_os = "macos")) => text.to_lowercase().into(),
        _ => name.into(),
    }
}

/// Renames, replacing any file at `to`.
///
/// Windows refuses while another program holds either open. Virus scanners, indexers and games that
/// reload their shaders do so for moments, so there it tries for about a second.
pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let is_held = |error: &io::Error| {
        cfg!(windows)
            && !to.is_dir()
            && (error.kind() == ErrorKind::PermissionDenied
                || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    };
    for attempt in 0..10 {
        match fs::rename(from, to) {
            Err(error) if is_held(&error) => thread::sleep(Duration::from_millis(1 << attempt)),
            renamed => return renamed,
        }
    }
    fs::rename(from, to)
}

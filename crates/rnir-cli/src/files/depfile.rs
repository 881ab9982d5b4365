//! The rule that tells a build which files an output depends on.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// A rule in the syntax that Make, Ninja and CMake share.
pub fn make_rule(target: &Path, dependencies: &[PathBuf]) -> Result<Vec<u8>> {
    let dependencies = dependencies.iter().map(|path| escaped(path)).collect::<Result<Vec<_>>>()?;
    Ok([&escaped(target)?[..], b": ", &dependencies.join(&b' '), b"\n"].concat())
}

fn escaped(path: &Path) -> Result<Vec<u8>> {
    let mut word = Vec::new();
    for &byte in path.as_os_str().as_encoded_bytes() {
        ensure!(!b"\r\n".contains(&byte), "a depfile cannot hold the line break in {path:?}");
        // Every tool on Windows takes `/`, and none reads it as an escape.
        let byte = if cfg!(windows) && byte == b'\\' { b'/' } else { byte };
        match byte {
            // It follows a drive letter, where Make and Ninja expect it as it is.
            b':' if cfg!(windows) => {}
            // Backslashes are plain characters, except in front of a blank.
            b' ' | b'\t' => {
                let backslashes = word.iter().rev().take_while(|&&byte| byte == b'\\').count();
                word.resize(word.len() + backslashes + 1, b'\\');
            }
            b'#' | b':' => word.push(b'\\'),
            b'$' => word.push(b'$'),
            _ => {}
        }
        word.push(byte);
    }
    Ok(word)
}

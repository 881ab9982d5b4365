//! Messages on standard error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, Once};

/// A failure whose causes have all been printed.
#[derive(Debug)]
pub struct Reported;

impl Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("see the errors above")
    }
}

impl std::error::Error for Reported {}

/// Prints a line in one piece, so that threads do not interleave. A closed stream is no reason to stop.
pub fn line(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn warning(text: impl Display) {
    line(format_args!("warning: {text}"));
}

/// Prints a compiler's warnings, unless another variant of the shader has had the same.
pub fn compiler_warnings(text: &str) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if !text.is_empty() && PRINTED.lock().expect("no thread has panicked").insert(text.into()) {
        line(text);
    }
}

/// Warns, once in a run, that a shader lost more debug information than the user asked to strip.
pub fn dropped_debug_info(input: impl Display, flag: &str) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        warning(format_args!(
            "{input}: some instructions for tools are of a set that is unknown or obsolete, and are \
             left out; {flag} drops them without this warning"
        ));
    });
}

/// A compiler's messages, if they name their own files and say by themselves that they are errors.
fn diagnostics(error: &anyhow::Error) -> Option<&str> {
    let rnir::Error::Compile(text) = error.downcast_ref()? else { return None };
    ["error: ", "warning: "].iter().any(|start| text.starts_with(start)).then_some(text)
}

/// Prints an error with its causes. A reader that closed the pipe has all that it wanted.
pub fn error(error: &anyhow::Error) {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    if let Some(text) = diagnostics(error) {
        line(text);
    } else if !error.is::<Reported>() && kind != Some(io::ErrorKind::BrokenPipe) {
        line(format_args!("error: {error:#}"));
    }
}

/// Prints an error without the excerpt of source that may follow it, as one of many.
pub fn error_line(error: &anyhow::Error) {
    if let Some(text) = diagnostics(error) {
        return line(format_args!("{text}\n"));
    }
    line(format_args!("error: {}", format!("{error:#}").lines().next().unwrap_or_default()));
}

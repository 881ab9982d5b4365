//! What a call gives back.

use rnir::glsl::{self, Severity};
use serde::Serialize;
use serde_json::{Value, json};

/// The result of a call.
#[derive(Debug)]
pub struct Reply {
    /// `{"value": ...}`, or `{"error": {"text": ..., "diagnostics": [...]}}`.
    pub json: String,
    /// The shader, if the call makes one.
    pub bytes: Vec<u8>,
}

impl Reply {
    pub(crate) fn new(value: Value, bytes: Vec<u8>) -> Self {
        Self { json: json!({ "value": value }).to_string(), bytes }
    }

    pub(crate) fn value(value: Value) -> Self {
        Self::new(value, Vec::new())
    }
}

impl From<Failure> for Reply {
    fn from(failure: Failure) -> Self {
        Self { json: json!({ "error": failure }).to_string(), bytes: Vec::new() }
    }
}

/// An error or a warning, with as much of its place as is known.
#[derive(Serialize)]
pub(crate) struct Diagnostic {
    severity: &'static str,
    message: String,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    /// The message as the command prints it.
    text: String,
}

impl Diagnostic {
    fn without_place(severity: &'static str, text: String) -> Self {
        Self { severity, message: text.clone(), file: None, line: None, column: None, text }
    }

    pub fn warning(text: String) -> Self {
        Self::without_place("warning", text)
    }
}

impl From<&glsl::Diagnostic> for Diagnostic {
    fn from(diagnostic: &glsl::Diagnostic) -> Self {
        Self {
            severity: if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            message: diagnostic.message.clone(),
            file: Some(diagnostic.file.display().to_string()),
            line: Some(diagnostic.line as usize),
            column: Some(diagnostic.column as usize),
            text: diagnostic.to_string(),
        }
    }
}

/// Why a call failed. At least one of the diagnostics is an error.
#[derive(Serialize)]
pub(crate) struct Failure {
    text: String,
    diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn new(text: String) -> Self {
        Self { diagnostics: vec![Diagnostic::without_place("error", text.clone())], text }
    }

    pub fn of_glsl(error: &glsl::Error) -> Self {
        let glsl::Error::Invalid(diagnostics) = error else { return Self::new(error.to_string()) };
        Self { text: error.to_string(), diagnostics: diagnostics.iter().map(Into::into).collect() }
    }
}

impl<E: Into<rnir::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let mut failure = Self::new(error.to_string());
        if let rnir::Error::Parse(error) = error {
            failure.diagnostics[0].line = Some(error.line());
            failure.diagnostics[0].column = Some(error.column());
        }
        failure
    }
}

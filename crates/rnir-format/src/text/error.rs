//! Where the text is wrong, and why.

/// The characters of its line that an error shows on each side of the fault.
const CONTEXT: usize = 80;

/// A fault in `.nir` text. It displays as a line with the place and the cause, and then the source
/// with a mark under that place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}\n{excerpt}")]
pub struct ParseError {
    line: usize,
    column: usize,
    message: String,
    excerpt: String,
}

impl ParseError {
    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

pub(super) type Parsed<T = ()> = Result<T, Fault>;

/// A fault at a byte of the text.
pub(super) struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    pub fn locate(self, text: &[u8]) -> ParseError {
        let is_newline = |byte: &u8| *byte == b'\n';
        let (before, after) = text.split_at(self.offset);
        let line = before.iter().filter(|byte| is_newline(byte)).count() + 1;
        let head = String::from_utf8_lossy(before.rsplit(is_newline).next().unwrap_or_default());
        let tail = String::from_utf8_lossy(after.split(is_newline).next().unwrap_or_default());
        let column = head.chars().count() + 1;
        let head = printable(head.chars().skip(column.saturating_sub(CONTEXT)));
        let (head, tail) = (head.trim_start(), printable(tail.chars().take(CONTEXT)));
        let indent = head.chars().count();
        let excerpt = format!("    {head}{}\n    {:indent$}^", tail.trim_end(), "");
        ParseError { line, column, message: self.message, excerpt }
    }
}

/// The characters, with a space for each that could steer a terminal.
pub(super) fn printable(characters: impl Iterator<Item = char>) -> String {
    characters.map(|character| if character.is_control() { ' ' } else { character }).collect()
}

//! Cuts text into tokens. It never fails: the parser refuses a token that it cannot use.

use std::borrow::Cow;
use std::fmt;

use super::error::{Fault, Parsed, printable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a name or a number.
    Word,
    String,
    /// `%value`, `@global` or `$type`.
    Symbol,
    /// `->`, or any other character.
    Punctuation,
    UnclosedString,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub start: usize,
    /// Whether it is the first of its line. The end of the text is.
    pub starts_line: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }

    pub fn token(&mut self) -> Token<'t> {
        let starts_line = (self.at == 0) | self.skip_blanks();
        let start = self.at;
        let kind = match (self.byte(0), self.byte(1)) {
            _ if start == self.text.len() => Kind::End,
            (b'"', _) => self.string(),
            (b'%' | b'@' | b'$', next) if next == b'"' || is_word(next) => self.symbol(),
            (b'0'..=b'9', _) | (b'-', b'0'..=b'9') => self.number(),
            (first, _) if is_word(first) => {
                self.skip_while(is_word);
                Kind::Word
            }
            (b'-', b'>') => {
                self.at += 2;
                Kind::Punctuation
            }
            _ => {
                self.at = self.text.ceil_char_boundary(start + 1);
                Kind::Punctuation
            }
        };
        let starts_line = starts_line || kind == Kind::End;
        Token { kind, text: &self.text[start..self.at], start, starts_line }
    }

    /// Skips spaces and comments, and tells whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mut line_ended = false;
        loop {
            match (self.byte(0), self.byte(1)) {
                (b'\n' | b'\r', _) => (line_ended, self.at) = (true, self.at + 1),
                (b' ' | b'\t', _) => self.at += 1,
                // A no-break space, as in code that is copied from a web page.
                (0xc2, 0xa0) => self.at += 2,
                (b'/', b'/') => self.skip_while(|byte| !matches!(byte, b'\n' | b'\r')),
                _ => return line_ended,
            }
        }
    }

    fn string(&mut self) -> Kind {
        self.at += 1;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            match (self.byte(0), self.byte(1)) {
                (b'\\', b'"' | b'\\') => self.at += 2,
                (b'\\', _) => self.at += 1,
                (b'"', _) => {
                    self.at += 1;
                    return Kind::String;
                }
                _ => return Kind::UnclosedString,
            }
        }
    }

    fn symbol(&mut self) -> Kind {
        self.at += 1;
        if self.byte(0) != b'"' {
            self.skip_while(is_word);
        } else if self.string() == Kind::UnclosedString {
            return Kind::UnclosedString;
        }
        if self.byte(0) == b'#' && self.byte(1).is_ascii_digit() {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        Kind::Symbol
    }

    /// A word that goes on over a decimal point and the sign of an exponent.
    fn number(&mut self) -> Kind {
        let is_hex = (self.byte(0), self.byte(1)) == (b'0', b'x');
        loop {
            self.at += 1;
            self.skip_while(is_word);
            let after_e = matches!(self.text.as_bytes()[self.at - 1], b'e' | b'E') && !is_hex;
            let joins = self.byte(0) == b'.' || after_e && matches!(self.byte(0), b'+' | b'-');
            if !joins || !self.byte(1).is_ascii_digit() {
                return Kind::Word;
            }
        }
    }

    /// A byte ahead, or 0 past the end.
    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, holds: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| holds(byte)).count();
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'t> Token<'t> {
    pub fn is_symbol(&self, sigil: char) -> bool {
        self.kind == Kind::Symbol && self.text.starts_with(sigil)
    }

    pub fn is_number(&self) -> bool {
        self.kind == Kind::Word && matches!(self.text.as_bytes()[0], b'0'..=b'9' | b'-')
    }

    /// The name that a word, a string or a symbol spells. A symbol that is a number has none.
    pub fn name(&self) -> Parsed<Option<Cow<'t, str>>> {
        let text = &self.text[usize::from(self.kind == Kind::Symbol)..];
        if let Some((inside, _)) = text.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')) {
            return self.unescape(inside).map(Some);
        }
        let word = text.split('#').next().unwrap_or(text);
        let is_number = self.kind == Kind::Symbol && word.bytes().all(|byte| byte.is_ascii_digit());
        Ok((!is_number).then_some(word.into()))
    }

    fn unescape(&self, mut rest: &'t str) -> Parsed<Cow<'t, str>> {
        let mut text = Cow::Borrowed("");
        while let Some((plain, escape)) = rest.split_once('\\') {
            let Some((character, after)) = escaped(escape) else {
                return Err(self.fault(r#"the escapes are \", \\, \n, \r, \t and \u{hex}"#));
            };
            text += plain;
            text.to_mut().push(character);
            rest = after;
        }
        text += rest;
        if text.contains('\0') {
            return Err(self.fault("a name cannot hold the character U+0000"));
        }
        Ok(text)
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.start, message)
    }

    pub fn is_not(&self, expected: &str) -> Fault {
        self.fault(format!("expected {expected}, found {self}"))
    }

    pub fn defined_twice(&self) -> Fault {
        self.fault(format!("{self} is defined twice"))
    }
}

/// The character that the text after a backslash stands for, and the rest.
fn escaped(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix("u{") {
        let (digits, rest) = rest.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
    }
    let character = match text.bytes().next()? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        same @ (b'"' | b'\\') => same.into(),
        _ => return None,
    };
    Some((character, &text[1..]))
}

/// The token as a message shows it.
impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.text.chars().next()) {
            (Kind::End, _) => f.write_str("the end of the text"),
            (Kind::UnclosedString, _) => f.write_str("a string that does not end on its line"),
            (Kind::Punctuation, Some(other)) if !other.is_ascii_graphic() => {
                write!(f, "the character U+{:04X}", u32::from(other))
            }
            _ => write!(f, "`{}`", printable(self.text.chars().take(60))),
        }
    }
}

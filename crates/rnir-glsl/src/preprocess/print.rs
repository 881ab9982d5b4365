//! Writes the preprocessor's output as text, which compiles to the same shader.

use std::fmt::Write;
use std::path::Path;

use super::Unit;
use crate::token::{Kind, Token, TokenFlags};

/// A gap of more lines than this becomes a `#line`.
const LONGEST_GAP: u32 = 8;

/// The text so far, and the file and line that its last line stands for.
struct Printer<'u> {
    unit: &'u Unit<'u>,
    text: String,
    file: &'u Path,
    line: u32,
    /// The last token, unless the line is still empty.
    last: Option<Token>,
    has_named_a_file: bool,
}

impl Unit<'_> {
    pub fn print(&self) -> String {
        let (text, file) = (String::new(), self.sources.name(0));
        let mut printer =
            Printer { unit: self, text, file, line: 1, last: None, has_named_a_file: false };
        let mut directives = self.directives.iter().peekable();
        for (number, &token) in self.tokens.iter().enumerate() {
            while let Some(directive) = directives.next_if(|it| it.before == number) {
                printer.end_line();
                // Nothing may come before `#version`, not even a `#line`.
                if !printer.text.is_empty() {
                    printer.move_to(directive.place.start);
                }
                _ = writeln!(printer.text, "#{}", self.spell(directive.tokens));
                printer.line = printer.line.saturating_add(1);
            }
            if token.kind != Kind::End {
                printer.write(token);
            }
        }
        printer.end_line();
        printer.text
    }

    /// Tokens as one line, with a space where there was any.
    pub(super) fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            if token.flags.contains(TokenFlags::AFTER_SPACE) && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(self.spelling(token));
        }
        text
    }
}

impl Printer<'_> {
    fn end_line(&mut self) {
        if self.last.take().is_some() {
            self.text.push('\n');
            self.line = self.line.saturating_add(1);
        }
    }

    fn write(&mut self, token: Token) {
        if token.flags.contains(TokenFlags::STARTS_LINE) && token.expansion == 0
            || self.last.is_none_or(|last| last.expansion != token.expansion)
        {
            self.move_to(self.unit.sources.outside_macros(token.place()).start);
        }
        if self.last.is_some_and(|last| needs_space(last, token)) {
            self.text.push(' ');
        }
        self.text.push_str(self.unit.spelling(token));
        self.last = Some(token);
    }

    /// Starts the line of a position, with its indentation, unless the text is on it.
    fn move_to(&mut self, position: u32) {
        let at = self.unit.sources.locate(position);
        let is_same_file = at.name.as_os_str() == self.file.as_os_str();
        // A macro's arguments may lie on later lines than the rest of its replacement.
        if is_same_file && self.last.is_some() && at.line <= self.line {
            return;
        }
        self.end_line();
        match at.line.checked_sub(self.line) {
            Some(gap @ ..=LONGEST_GAP) if is_same_file => self.text.extend((0..gap).map(|_| '\n')),
            _ if is_same_file => _ = writeln!(self.text, "#line {}", at.line),
            _ => {
                if !std::mem::replace(&mut self.has_named_a_file, true) {
                    self.text.push_str("#extension GL_GOOGLE_cpp_style_line_directive : enable\n");
                }
                let name = at.name.to_string_lossy().replace(['"', '\n', '\r'], "_");
                _ = writeln!(self.text, "#line {} \"{}\"", at.line, name.replace('\\', "/"));
            }
        }
        (self.file, self.line) = (at.name, at.line);
        let indentation = at.text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        self.text.push_str(&at.text[..indentation]);
    }
}

/// Whether two tokens had a space between them, or did not touch in the source and might join.
fn needs_space(left: Token, right: Token) -> bool {
    use Kind::*;
    let stands_alone = |token: Token| {
        matches!(
            token.kind,
            LeftParen | RightParen | LeftBracket | RightBracket | Comma | Semicolon
        )
    };
    let touched = left.expansion == right.expansion && left.place().end == right.position;
    right.flags.contains(TokenFlags::AFTER_SPACE)
        || !touched && !stands_alone(left) && !stands_alone(right)
}

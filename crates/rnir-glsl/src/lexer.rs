//! Cuts one file's text into tokens. Continued lines have been joined before.

use crate::names::{Names, Symbol};
use crate::source_map::Place;
use crate::token::{Kind, Token, TokenFlags};

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The source map's position of the text's first byte.
    base: u32,
    /// The flags of the next token.
    flags: TokenFlags,
    /// Where a comment starts that the text ends in.
    pub open_comment: Option<Place>,
}

fn is_word_byte(byte: u8) -> bool {
    const IS_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128 {
            table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
            byte += 1;
        }
        table
    };
    IS_WORD[byte as usize]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, base: u32) -> Self {
        Self { text, at: 0, base, flags: TokenFlags::STARTS_LINE, open_comment: None }
    }

    pub fn position(&self) -> u32 {
        self.base + self.at as u32
    }

    #[inline]
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next token, on any line. At the end of the text that is [`Kind::End`].
    #[inline]
    pub fn next(&mut self, names: &mut Names<'a>) -> Token {
        self.skip_space(true);
        self.token(names)
    }

    /// The next token of this line, or [`Kind::End`].
    pub fn next_in_line(&mut self, names: &mut Names<'a>) -> Token {
        self.skip_space(false);
        match self.peek(0) {
            b'\n' | b'\r' => self.finish(Kind::End, self.at, Symbol::default()),
            _ => self.token(names),
        }
    }

    /// The text of this line up to a closing delimiter, if it starts with the opening one.
    pub fn delimited(&mut self, open: u8, close: u8) -> Option<(&'a str, Place)> {
        self.skip_space(false);
        let (start, rest) = (self.at, self.rest().strip_prefix(&[open])?);
        let length = memchr::memchr3(close, b'\n', b'\r', rest).filter(|&at| rest[at] == close)?;
        self.at += length + 2;
        let place = Place { start: self.base + start as u32, end: self.position(), expansion: 0 };
        Some((&self.text[start + 1..self.at - 1], place))
    }

    /// Moves to the end of the line without making tokens, and gives the text on the way.
    pub fn skip_line(&mut self) -> &'a str {
        self.skip_space(false);
        let (start, mut end) = (self.at, self.at);
        while !matches!(self.rest(), [] | [b'\n' | b'\r', ..]) {
            self.at += if self.peek(0) == b'"' { self.string_length().unwrap_or(1) } else { 1 };
            end = self.at;
            self.skip_space(false);
        }
        &self.text[start..end]
    }

    /// Moves past the `#` of the next directive, and tells whether there is one.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_space(true);
            match self.rest() {
                [] => return false,
                [b'#', ..] => {
                    self.at += 1;
                    return true;
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn skip_space(&mut self, crosses_lines: bool) {
        loop {
            match self.peek(0) {
                b' ' | b'\t' | 0x0b | 0x0c => self.at += 1,
                b'\n' | b'\r' if crosses_lines => {
                    self.flags |= TokenFlags::STARTS_LINE;
                    self.at += 1;
                }
                b'/' if matches!(self.peek(1), b'/' | b'*') => self.skip_comment(),
                _ => return,
            }
            self.flags |= TokenFlags::AFTER_SPACE;
        }
    }

    fn skip_comment(&mut self) {
        let body = &self.rest()[2..];
        let length = if self.peek(1) == b'/' {
            memchr::memchr2(b'\n', b'\r', body)
        } else {
            let end = memchr::memchr_iter(b'/', body).find(|&at| at > 0 && body[at - 1] == b'*');
            if end.is_none() {
                let start = self.position();
                self.open_comment = Some(Place { start, end: start + 2, expansion: 0 });
            }
            end.map(|at| at + 1)
        };
        self.at += 2 + length.unwrap_or(body.len());
    }

    #[inline]
    fn token(&mut self, names: &mut Names<'a>) -> Token {
        let (start, rest) = (self.at, self.rest());
        let (kind, length) = match *rest {
            [] => (Kind::End, 0),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [first, ..] if is_word_byte(first) => {
                (Kind::Identifier, rest.iter().take_while(|&&byte| is_word_byte(byte)).count())
            }
            [b'"', ..] if let Some(length) = self.string_length() => (Kind::String, length),
            _ => match punctuator(rest) {
                Some((kind, length)) => {
                    self.at += length;
                    return self.finish(kind, start, Symbol::default());
                }
                None => (Kind::Stray, self.text[start..].chars().next().map_or(1, char::len_utf8)),
            },
        };
        self.at += length;
        self.finish(kind, start, names.intern(&self.text[start..self.at]))
    }

    #[inline]
    fn finish(&mut self, kind: Kind, start: usize, symbol: Symbol) -> Token {
        let flags = std::mem::replace(&mut self.flags, TokenFlags::empty());
        let length = (self.at - start).try_into().unwrap_or(u16::MAX);
        Token { kind, flags, length, symbol, position: self.base + start as u32, expansion: 0 }
    }

    /// The length of the string that starts here, if it ends on this line.
    fn string_length(&self) -> Option<usize> {
        // A quote after a backslash starts no string. Otherwise a line of them would be searched
        // to its end once for each.
        if self.text.as_bytes()[..self.at].ends_with(b"\\") {
            return None;
        }
        let (rest, mut length) = (self.rest(), 1);
        loop {
            match *rest.get(length)? {
                b'"' => return Some(length + 1),
                b'\n' | b'\r' => return None,
                b'\\' if matches!(rest.get(length + 1), Some(b'"' | b'\\')) => length += 2,
                _ => length += 1,
            }
        }
    }
}

/// A number takes in all letters after it, so that a wrong suffix is one error.
fn number_length(text: &[u8]) -> usize {
    let is_hexadecimal = matches!(text, [b'0', b'x' | b'X', ..]);
    let exponent = if is_hexadecimal { b'p' } else { b'e' };
    let (mut length, mut may_have_point) = (0, true);
    while let Some(&byte) = text.get(length) {
        match byte {
            b'.' if may_have_point => may_have_point = false,
            b'+' | b'-' if text[length - 1].to_ascii_lowercase() == exponent => {}
            b'0'..=b'9' => {}
            _ if is_word_byte(byte) => may_have_point &= is_hexadecimal && byte | 0x20 != b'u',
            _ => break,
        }
        length += 1;
    }
    length
}

#[inline]
fn punctuator(text: &[u8]) -> Option<(Kind, usize)> {
    use Kind::*;
    Some(match text {
        [b'(', ..] => (LeftParen, 1),
        [b')', ..] => (RightParen, 1),
        [b'[', ..] => (LeftBracket, 1),
        [b']', ..] => (RightBracket, 1),
        [b'{', ..] => (LeftBrace, 1),
        [b'}', ..] => (RightBrace, 1),
        [b'.', ..] => (Dot, 1),
        [b',', ..] => (Comma, 1),
        [b':', ..] => (Colon, 1),
        [b';', ..] => (Semicolon, 1),
        [b'?', ..] => (Question, 1),
        [b'~', ..] => (Tilde, 1),
        [b'+', b'+', ..] => (Increment, 2),
        [b'+', b'=', ..] => (PlusAssign, 2),
        [b'+', ..] => (Plus, 1),
        [b'-', b'-', ..] => (Decrement, 2),
        [b'-', b'=', ..] => (MinusAssign, 2),
        [b'-', ..] => (Minus, 1),
        [b'*', b'=', ..] => (StarAssign, 2),
        [b'*', ..] => (Star, 1),
        [b'/', b'=', ..] => (SlashAssign, 2),
        [b'/', ..] => (Slash, 1),
        [b'%', b'=', ..] => (PercentAssign, 2),
        [b'%', ..] => (Percent, 1),
        [b'!', b'=', ..] => (NotEqual, 2),
        [b'!', ..] => (Not, 1),
        [b'=', b'=', ..] => (Equal, 2),
        [b'=', ..] => (Assign, 1),
        [b'&', b'&', ..] => (AndAnd, 2),
        [b'&', b'=', ..] => (AndAssign, 2),
        [b'&', ..] => (And, 1),
        [b'|', b'|', ..] => (OrOr, 2),
        [b'|', b'=', ..] => (OrAssign, 2),
        [b'|', ..] => (Or, 1),
        [b'^', b'^', ..] => (XorXor, 2),
        [b'^', b'=', ..] => (XorAssign, 2),
        [b'^', ..] => (Xor, 1),
        [b'<', b'<', b'=', ..] => (ShiftLeftAssign, 3),
        [b'<', b'<', ..] => (ShiftLeft, 2),
        [b'<', b'=', ..] => (LessEqual, 2),
        [b'<', ..] => (Less, 1),
        [b'>', b'>', b'=', ..] => (ShiftRightAssign, 3),
        [b'>', b'>', ..] => (ShiftRight, 2),
        [b'>', b'=', ..] => (GreaterEqual, 2),
        [b'>', ..] => (Greater, 1),
        [b'#', b'#', ..] => (HashHash, 2),
        [b'#', ..] => (Hash, 1),
        _ => return None,
    })
}

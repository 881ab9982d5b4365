//! The parser's steps over single tokens and lists.

use rnir_ir::{Name, ValidationError};

use super::{Fault, Kind, Lexer, Parsed, Parser, Token};

/// A place in the text to come back to.
#[derive(Clone, Copy)]
pub(super) struct Bookmark<'t>(Lexer<'t>, Token<'t>);

impl<'t> Parser<'t> {
    pub(super) fn bookmark(&self) -> Bookmark<'t> {
        Bookmark(self.lexer, self.token)
    }

    pub(super) fn go_to(&mut self, Bookmark(lexer, token): Bookmark<'t>) {
        (self.lexer, self.token, self.previous_end) = (lexer, token, token.start);
    }

    pub(super) fn advance(&mut self) -> Token<'t> {
        self.previous_end = self.token.start + self.token.text.len();
        std::mem::replace(&mut self.token, self.lexer.token())
    }

    /// The token after the next.
    pub(super) fn second(&self) -> Token<'t> {
        { self.lexer }.token()
    }

    /// Takes the next token if it is this one.
    pub(super) fn take(&mut self, text: &str) -> bool {
        let is_there = self.token.text == text;
        if is_there {
            self.advance();
        }
        is_there
    }

    /// As [`take`](Self::take), for what may be left out: a new line is a new statement.
    pub(super) fn take_on_line(&mut self, text: &str) -> bool {
        !self.token.starts_line && self.take(text)
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.take(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The fault of a next token that is not what the statement in hand needs.
    pub(super) fn expected(&self, what: &str) -> Fault {
        if self.token.starts_line {
            return Fault::new(self.previous_end, format!("expected {what} after this"));
        }
        self.token.is_not(what)
    }

    pub(super) fn at_end_of_line(&self) -> bool {
        self.token.starts_line || self.token.text == "}"
    }

    pub(super) fn end_of_line(&self) -> Parsed {
        if self.at_end_of_line() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// Takes a word that `meaning` knows.
    pub(super) fn word<T>(
        &mut self,
        what: &str,
        meaning: impl FnOnce(&str) -> Option<T>,
    ) -> Parsed<T> {
        let found = (self.token.kind == Kind::Word).then(|| meaning(self.token.text)).flatten();
        let found = found.ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(found)
    }

    pub(super) fn integer<T: TryFrom<i128>>(&mut self) -> Parsed<T> {
        let token = self.token;
        let number = self.word("an integer", integer)?;
        T::try_from(number).map_err(|_| token.fault(format!("{token} is out of range")))
    }

    /// A value of a SPIR-V enumeration, by its name or its number.
    pub(super) fn enumerant<T>(
        &mut self,
        what: &str,
        from_name: fn(&str) -> Option<T>,
        from_number: fn(u32) -> T,
    ) -> Parsed<T> {
        self.word(what, |word| from_name(word).or_else(|| word.parse().ok().map(from_number)))
    }

    pub(super) fn symbol(&mut self, sigil: char) -> Parsed<Token<'t>> {
        if !self.token.is_symbol(sigil) {
            return Err(self.expected(&format!("a name that starts with `{sigil}`")));
        }
        Ok(self.advance())
    }

    pub(super) fn string(&mut self) -> Parsed<Name> {
        if self.token.kind != Kind::String {
            return Err(self.expected("a string"));
        }
        self.name()
    }

    /// A word or a string.
    pub(super) fn name(&mut self) -> Parsed<Name> {
        if !matches!(self.token.kind, Kind::Word | Kind::String) {
            return Err(self.expected("a name"));
        }
        let text = self.advance().name()?.unwrap_or_default();
        Ok(self.module.intern_name(&text))
    }

    /// The debug name that a symbol spells.
    pub(super) fn debug_name(&mut self, symbol: Token) -> Parsed<Option<Name>> {
        Ok(symbol.name()?.map(|name| self.module.intern_name(&name)))
    }

    /// One item or more, with a separator between them.
    pub(super) fn separated(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed,
    ) -> Parsed {
        item(self)?;
        while self.take(separator) {
            item(self)?;
        }
        Ok(())
    }

    /// Any number of items with commas between them, and a closing bracket.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self, usize) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self, items.len())?);
            if self.token.text != close && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// A fixed number of items in square brackets.
    pub(super) fn tuple<T, const COUNT: usize>(
        &mut self,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<[T; COUNT]> {
        let open = self.token;
        self.expect("[")?;
        let items = self.list("]", |parser, _| item(parser))?;
        items.try_into().map_err(|_| open.fault(format!("expected {COUNT} items")))
    }
}

impl Token<'_> {
    /// Lays a fault that the validator found at this token.
    pub fn answers_for(&self, checked: Result<(), ValidationError>) -> Parsed {
        checked.map_err(|error| self.fault(error.message()))
    }
}

/// A decimal or hexadecimal integer.
pub(super) fn integer(word: &str) -> Option<i128> {
    match word.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

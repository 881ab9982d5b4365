//! What things are called in the text.

use std::fmt::{self, Write};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Module, Name};

/// Gives each thing a symbol of its own when it is first mentioned.
pub(super) struct Namespace<K> {
    sigil: char,
    /// How many things of the same name, or of none, came before each.
    numbers: FxHashMap<K, u32>,
    counts: FxHashMap<Option<Name>, u32>,
}

impl<K: Hash + Eq> Namespace<K> {
    pub fn new(sigil: char) -> Self {
        Self { sigil, numbers: FxHashMap::default(), counts: FxHashMap::default() }
    }

    pub fn knows(&self, thing: &K) -> bool {
        self.numbers.contains_key(thing)
    }

    pub fn symbol<'m>(&mut self, module: &'m Module, thing: K, name: Option<Name>) -> Symbol<'m> {
        let number = *self.numbers.entry(thing).or_insert_with(|| {
            let count = self.counts.entry(name).or_default();
            std::mem::replace(count, *count + 1)
        });
        Symbol { sigil: self.sigil, name: name.map(|name| module.text(name)), number }
    }
}

/// `%3` for a nameless thing, and `%color`, then `%color#1`, for named ones.
pub(super) struct Symbol<'m> {
    sigil: char,
    name: Option<&'m str>,
    number: u32,
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char(self.sigil)?;
        match (self.name, self.number) {
            (None, number) => number.fmt(f),
            (Some(name), 0) => Word(name).fmt(f),
            (Some(name), number) => write!(f, "{}#{number}", Word(name)),
        }
    }
}

/// A name, in quotes unless it is an identifier.
pub(super) struct Word<'m>(pub &'m str);

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_identifier = self.0.starts_with(|first: char| !first.is_ascii_digit())
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_identifier { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

/// A string in quotes. Nothing in it can end a line or steer a terminal.
pub(super) struct Quoted<'m>(pub &'m str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().fmt(f)?,
                // Controls, and the invisible marks that break lines or reorder text.
                '\0'..='\x1f'
                | '\x7f'..='\u{9f}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}'
                | '\u{feff}' => character.escape_unicode().fmt(f)?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}

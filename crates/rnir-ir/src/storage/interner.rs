//! Tables that give equal items one number.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

#[inline(always)]
pub(crate) fn hash(item: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = FxHasher::default();
    item.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug)]
pub(crate) struct Interner<T> {
    items: Vec<T>,
    numbers: HashTable<u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashTable::new() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    #[inline(always)]
    pub fn intern(&mut self, item: T) -> u32 {
        let key = hash(&item);
        self.find(key, |known| *known == item).unwrap_or_else(|| self.add(key, item))
    }

    /// Adds an item with this hash, which it does not have yet.
    #[inline(never)]
    pub fn add(&mut self, key: u64, item: T) -> u32 {
        let Self { items, numbers } = self;
        let number = items.len() as u32;
        if number == 0 {
            (*items, *numbers) = (Vec::with_capacity(28), HashTable::with_capacity(28));
        }
        items.push(item);
        numbers.insert_unique(key, number, |&n| hash(&items[n as usize]));
        number
    }

    /// The number of an item with this hash that `is_wanted` accepts.
    #[inline(always)]
    pub fn find(&self, key: u64, is_wanted: impl Fn(&T) -> bool) -> Option<u32> {
        self.numbers.find(key, |&n| is_wanted(&self.items[n as usize])).copied()
    }

    #[inline]
    pub fn get(&self, number: u32) -> &T {
        &self.items[number as usize]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }
}

/// Interned strings, end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    text: String,
    spans: Vec<(u32, u32)>,
    numbers: HashTable<u32>,
}

impl Strings {
    pub fn intern(&mut self, string: &str) -> u32 {
        let Self { text, spans, numbers } = self;
        let key = hash(string);
        if let Some(&number) = numbers.find(key, |&n| slice(text, spans, n) == string) {
            return number;
        }
        let number = spans.len() as u32;
        if number == 0 {
            *text = String::with_capacity(512);
            (*spans, *numbers) = (Vec::with_capacity(56), HashTable::with_capacity(56));
        }
        spans.push((text.len() as u32, (text.len() + string.len()) as u32));
        text.push_str(string);
        numbers.insert_unique(key, number, |&n| hash(slice(text, spans, n)));
        number
    }

    pub fn contains(&self, byte: u8) -> bool {
        self.text.as_bytes().contains(&byte)
    }

    #[inline]
    pub fn get(&self, number: u32) -> &str {
        slice(&self.text, &self.spans, number)
    }
}

#[inline]
fn slice<'a>(text: &'a str, spans: &[(u32, u32)], number: u32) -> &'a str {
    let (start, end) = spans[number as usize];
    &text[start as usize..end as usize]
}

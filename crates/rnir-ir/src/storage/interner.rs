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
        self.find(key, |known| *known == item).unwrap_or_else(|| self.add_apart(key, item))
    }

    #[inline(never)]
    fn add_apart(&mut self, key: u64, item: T) -> u32 {
        self.add(Some(key), item)
    }

    /// Adds an item that it does not have yet, with its hash unless it is never looked up.
    #[inline(always)]
    pub fn add(&mut self, key: Option<u64>, item: T) -> u32 {
        let Self { items, numbers } = self;
        let number = items.len() as u32;
        if number == 0 {
            (*items, *numbers) = (Vec::with_capacity(28), HashTable::with_capacity(28));
        }
        items.push(item);
        if let Some(key) = key {
            numbers.insert_unique(key, number, |&n| hash(&items[n as usize]));
        }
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

/// So many strings need no hash table. A stripped shader seldom has more.
const FEW_STRINGS: u32 = 3;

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
        let (key, number) = (hash(string), spans.len() as u32);
        let is_same = |&n: &u32| slice(text, spans, n) == string;
        let found = match number {
            ..=FEW_STRINGS => (0..number).find(is_same),
            _ => numbers.find(key, is_same).copied(),
        };
        if let Some(number) = found {
            return number;
        }
        if number == 0 {
            (*text, *spans) = (String::with_capacity(512), Vec::with_capacity(56));
        }
        spans.push((text.len() as u32, (text.len() + string.len()) as u32));
        text.push_str(string);
        let rehash = |&n: &u32| hash(slice(text, spans, n));
        if number == FEW_STRINGS {
            *numbers = HashTable::with_capacity(56);
            (0..number).for_each(|n| _ = numbers.insert_unique(rehash(&n), n, rehash));
        }
        if number >= FEW_STRINGS {
            numbers.insert_unique(key, number, rehash);
        }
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

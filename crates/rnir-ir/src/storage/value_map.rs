//! A dense side table over the instructions of a body.

use std::ops::{Index, IndexMut};

use crate::{Body, Value};

/// A `T` for every value, which is the table's default until it is written.
///
/// It grows with its body. Constants and variables always read as the default, and writing to one
/// is a panic.
#[derive(Clone, Debug, Default)]
pub struct ValueMap<T> {
    items: Vec<T>,
    default: T,
}

impl<T: Clone + Default> ValueMap<T> {
    /// An empty table.
    pub fn new() -> Self {
        Self { items: Vec::new(), default: T::default() }
    }

    /// Forgets every entry and makes room for `body`, keeping the memory.
    pub fn reset(&mut self, body: &Body) {
        self.items.clear();
        // Passes add instructions, and the first would otherwise have the whole table copied.
        self.items.reserve(body.bound() + body.bound() / 4);
        self.items.resize(body.bound(), T::default());
    }

    /// The entry of a value, if the table has room for it. Constants and variables have none.
    #[inline]
    pub fn get_mut(&mut self, value: Value) -> Option<&mut T> {
        self.items.get_mut(value.0 as usize)
    }

    #[cold]
    fn grow(&mut self, value: Value) {
        let index = value.index().expect("only instructions have entries in a ValueMap");
        self.items.resize(index + 32, T::default());
    }
}

impl<T> Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        self.items.get(value.0 as usize).unwrap_or(&self.default)
    }
}

impl<T: Clone + Default> IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        if value.0 as usize >= self.items.len() {
            self.grow(value);
        }
        &mut self.items[value.0 as usize]
    }
}

//! A module into bytes. Whatever can be referred to is defined where it is first used, and
//! numbered in that order, so the bytes do not depend on ids.

mod code;
mod constants;
mod debug;
mod declarations;
mod payloads;
mod types;

use rnir_ir::{LiveDebugNodes, Module, Name, Type};

use super::codes::{self, KNOWN_NAMES};
use super::{BinaryError, Fault, Result};

/// Appends the module to `bytes`.
pub fn append(bytes: Vec<u8>, module: &Module) -> Result<Vec<u8>> {
    let mut encoder = Encoder {
        module,
        bytes,
        debug: LiveDebugNodes::new(module),
        names: Numbers { numbers: Vec::new(), count: KNOWN_NAMES.len() as u32 },
        types: Numbers::below(module.types().len()),
        constants: Numbers::below(module.constants().len()),
        variables: Numbers::below(module.variable_bound()),
        functions: Numbers::below(module.function_bound()),
        values: Numbers::default(),
        textures: Numbers::default(),
        generics: Numbers::default(),
        customs: Numbers::default(),
        declared: Vec::new(),
        undefined: Vec::new(),
        depth: 0,
        fault: None,
    };
    encoder.module();
    encoder.fault.map_or(Ok(encoder.bytes), |fault| Err(BinaryError::new(fault)))
}

struct Encoder<'m> {
    module: &'m Module,
    bytes: Vec<u8>,
    debug: LiveDebugNodes,
    names: Numbers,
    types: Numbers,
    constants: Numbers,
    variables: Numbers,
    functions: Numbers,
    /// Those of the body in hand.
    values: Numbers,
    textures: Numbers,
    generics: Numbers,
    customs: Numbers,
    /// The structs that were declared inside the outermost definition in hand, in order.
    declared: Vec<Type>,
    /// By type: whether it is a struct that is only declared so far.
    undefined: Vec<bool>,
    /// The definitions that are open.
    depth: u32,
    /// What makes the bytes worthless. Encoding goes on, so that no step needs to check.
    fault: Option<Fault>,
}

/// The numbers in the file of one kind of item, by its index in the module.
#[derive(Default)]
struct Numbers {
    /// Each plus one, or zero for none.
    numbers: Vec<u32>,
    count: u32,
}

impl Numbers {
    fn below(bound: usize) -> Self {
        Self { numbers: vec![0; bound], count: 0 }
    }

    fn reset(&mut self, bound: usize) {
        self.numbers.clear();
        self.numbers.resize(bound, 0);
        self.count = 0;
    }

    #[inline]
    fn get(&self, index: usize) -> Option<u32> {
        self.numbers.get(index)?.checked_sub(1)
    }

    #[inline]
    fn add(&mut self, index: usize) {
        if index >= self.numbers.len() {
            self.numbers.resize(index + 32, 0);
        }
        self.count += 1;
        self.numbers[index] = self.count;
    }
}

/// A field's bit, if the field is present.
#[inline]
fn bit(field: u32, present: bool) -> u32 {
    if present { field } else { 0 }
}

impl Encoder<'_> {
    #[inline]
    fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    #[inline(always)]
    fn number(&mut self, number: impl Into<u64>) {
        match number.into() {
            short @ ..0x80 => self.byte(short as u8),
            long => self.long_number(long),
        }
    }

    #[inline(never)]
    fn long_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    /// A number that the fields before it have announced, if there is one.
    #[inline]
    fn present(&mut self, number: Option<u32>) {
        if let Some(number) = number {
            self.number(number);
        }
    }

    fn optional(&mut self, number: Option<u32>) {
        self.number(number.map_or(0, |number| u64::from(number) + 1));
    }

    #[inline]
    fn list<T>(&mut self, items: &[T], mut item: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|each| item(self, each));
    }

    fn name(&mut self, name: Name) {
        let text = self.module.text(name);
        let known = || KNOWN_NAMES.iter().position(|&known| known == text).map(|at| at as u32);
        if let Some(number) = self.names.get(name.index()).or_else(known) {
            return self.number(u64::from(number) << 1 | 1);
        }
        self.number((text.len() as u64) << 1);
        self.bytes.extend_from_slice(text.as_bytes());
        self.names.add(name.index());
    }

    #[inline]
    fn present_name(&mut self, name: Option<Name>) {
        if let Some(name) = name {
            self.name(name);
        }
    }

    /// Writes a definition, and after an outermost one those of the structs that it declared.
    #[inline]
    fn define(&mut self, definition: impl FnOnce(&mut Self)) {
        if self.depth >= codes::max_depth(&self.module.limits) {
            self.fault = Some(Fault::Limit("type depth"));
            return;
        }
        self.depth += 1;
        definition(self);
        if self.depth == 1 && !self.declared.is_empty() {
            self.define_declared();
        }
        self.depth -= 1;
    }

    #[cold]
    fn refuse(&mut self, what: &'static str) {
        self.fault = Some(Fault::Unstorable(what));
    }
}

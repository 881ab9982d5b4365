//! Bytes into a module. The decoder trusts nothing, and what it returns is valid.

mod alu;
mod code;
mod constants;
mod control;
mod debug;
mod declarations;
mod deferred;
mod payloads;
mod types;

use std::cell::Cell;

use deferred::DeferredChecks;
use rnir_ir::{CustomId, FunctionId, GenericId, Limits, Module, Name, TexId, Type, Value};

use super::codes::{self, KNOWN_NAMES};
use super::{BinaryError, Fault, Result};

/// A thread keeps no memory from decoding a file of more bytes than this.
const SMALL_FILE: usize = 1 << 16;

thread_local! {
    /// Most shaders are tiny, and new tables for each would add a tenth to the work.
    static SPARE: Cell<Option<Box<Defined>>> = const { Cell::new(None) };
}

/// The module that starts at `start` and ends with the bytes.
pub fn module(bytes: &[u8], start: usize, limits: &Limits) -> Result<Module> {
    let mut known = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let mut module = Module::new();
    module.limits = *limits;
    let outcome = fill(&mut module, bytes, start, &mut known);
    if bytes.len() <= SMALL_FILE {
        known.clear();
        // A thread that is ending has no use for it.
        _ = SPARE.try_with(|spare| spare.set(Some(known)));
    }
    outcome?;
    Ok(module)
}

fn fill(module: &mut Module, bytes: &[u8], start: usize, known: &mut Defined) -> Result<()> {
    // Instructions have about three arguments each, and those count too.
    let budget = (module.limits.instructions as usize).saturating_mul(4);
    let (rest, size) = (bytes[start..].iter(), bytes.len());
    let mut decoder = Decoder { module, rest, size, budget, depth: 0, known };
    decoder.module()?;
    decoder.require(decoder.rest.len() == 0, "the end of the file")?;
    if let Err(fault) = known.deferred.run(module) {
        // The whole validator quotes the place.
        return Err(BinaryError::new(Fault::Invalid(module.validate().err().unwrap_or(fault))));
    }
    debug_assert_eq!(module.validate(), Ok(()));
    Ok(())
}

struct Decoder<'a> {
    module: &'a mut Module,
    rest: std::slice::Iter<'a, u8>,
    size: usize,
    /// How many more items of any kind may be built. One byte can ask for a hundred of memory.
    budget: usize,
    /// The definitions that are open.
    depth: u32,
    known: &'a mut Defined,
}

/// What the file has defined so far, by number.
#[derive(Debug, Default)]
struct Defined {
    names: Vec<Name>,
    types: Vec<(Type, Progress)>,
    /// The numbers of the structs that were declared inside the outermost definition in hand.
    declared: Vec<usize>,
    constants: Vec<Typed>,
    /// Their addresses.
    variables: Vec<Typed>,
    /// Room for those of a body.
    values: Vec<Typed>,
    functions: Vec<FunctionId>,
    textures: Vec<TexId>,
    generics: Vec<GenericId>,
    customs: Vec<CustomId>,
    /// Those of the body in hand. The phis that they feed may come after them.
    jumps: Vec<Value>,
    deferred: DeferredChecks,
}

impl Defined {
    fn clear(&mut self) {
        self.names.clear();
        self.types.clear();
        self.declared.clear();
        self.constants.clear();
        self.variables.clear();
        self.functions.clear();
        self.textures.clear();
        self.generics.clear();
        self.customs.clear();
        self.jumps.clear();
        self.deferred.clear();
    }
}

/// A value with its type, which saves looking that up at each use.
#[derive(Clone, Copy, Debug)]
struct Typed {
    value: Value,
    ty: Type,
}

/// How far a type is defined. Only a pointer may refer to one that is not complete.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Progress {
    Declared,
    Open,
    Complete,
}

/// The bits that tell which fields of a record follow.
#[derive(Clone, Copy)]
struct Fields(u32);

impl Fields {
    #[inline]
    fn has(self, field: u32) -> bool {
        self.0 & field != 0
    }
}

impl<'a> Decoder<'a> {
    #[cold]
    fn error(&self, fault: Fault) -> BinaryError {
        BinaryError::at(self.size - self.rest.len(), fault)
    }

    #[cold]
    fn expected(&self, what: &'static str) -> BinaryError {
        self.error(Fault::Expected(what))
    }

    #[cold]
    fn truncated(&self) -> BinaryError {
        BinaryError::at(self.size, Fault::Truncated)
    }

    #[inline]
    fn require(&self, holds: bool, what: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.expected(what)) }
    }

    #[inline]
    fn found<T>(&self, item: Option<T>, what: &'static str) -> Result<T> {
        item.ok_or_else(|| self.expected(what))
    }

    #[inline]
    fn spend(&mut self, items: usize) -> Result<()> {
        let left = self.budget.checked_sub(items);
        self.budget = left.ok_or_else(|| self.error(Fault::Limit("instructions")))?;
        Ok(())
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<u8> {
        self.rest.next().copied().ok_or_else(|| self.truncated())
    }

    /// Passes over the next byte if it is this one.
    #[inline]
    fn skip(&mut self, byte: u8) -> bool {
        let is_next = self.rest.as_slice().first() == Some(&byte);
        if is_next {
            self.rest.next();
        }
        is_next
    }

    fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        let (bytes, rest) =
            self.rest.as_slice().split_at_checked(count).ok_or_else(|| self.truncated())?;
        self.rest = rest.iter();
        Ok(bytes)
    }

    #[inline]
    fn byte_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) =
            self.rest.as_slice().split_first_chunk().ok_or_else(|| self.truncated())?;
        self.rest = rest.iter();
        Ok(*bytes)
    }

    #[inline]
    fn wide_number(&mut self) -> Result<u64> {
        match self.byte()? {
            byte @ ..0x80 => Ok(byte.into()),
            first => self.long_number(first),
        }
    }

    #[inline(never)]
    fn long_number(&mut self, first: u8) -> Result<u64> {
        let mut number = u128::from(first & 0x7f);
        for shift in (7..64).step_by(7) {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return self.narrow(number);
            }
        }
        Err(self.expected("a smaller number"))
    }

    #[inline]
    fn narrow<T: TryFrom<U>, U>(&self, number: U) -> Result<T> {
        self.found(number.try_into().ok(), "a smaller number")
    }

    #[inline(always)]
    fn number(&mut self) -> Result<u32> {
        match self.byte()? {
            byte @ ..0x80 => Ok(byte.into()),
            first => self.long_number(first).and_then(|number| self.narrow(number)),
        }
    }

    fn optional(&mut self) -> Result<Option<u32>> {
        self.wide_number()?.checked_sub(1).map(|number| self.narrow(number)).transpose()
    }

    #[inline]
    fn known_fields(&self, fields: u32, all: u32) -> Result<Fields> {
        self.require(fields & !all == 0, "only fields that the format has")?;
        Ok(Fields(fields))
    }

    #[inline]
    fn fields(&mut self, all: u32) -> Result<Fields> {
        let fields = self.number()?;
        self.known_fields(fields, all)
    }

    /// Reads a field if it is present.
    #[inline(always)]
    fn when<T>(
        &mut self,
        present: bool,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if present { read(self).map(Some) } else { Ok(None) }
    }

    /// Accepts a number of items, each of which takes at least a byte.
    #[inline(always)]
    fn admit(&mut self, count: u32) -> Result<usize> {
        if count as usize > self.rest.len() {
            return Err(self.truncated());
        }
        self.spend(count as usize)?;
        Ok(count as usize)
    }

    #[inline(always)]
    fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        self.admit(count)
    }

    #[inline(always)]
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.count()?;
        let mut items = Vec::with_capacity(count);
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Result<Name> {
        let code = self.number()?;
        let number = (code >> 1) as usize;
        if code & 1 == 1 {
            return match number.checked_sub(KNOWN_NAMES.len()) {
                None => Ok(self.module.intern_name(KNOWN_NAMES[number])),
                Some(own) => self.found(self.known.names.get(own).copied(), "an earlier name"),
            };
        }
        let text = self.bytes(number)?;
        let name =
            self.module.intern_name(self.found(str::from_utf8(text).ok(), "a name in UTF-8")?);
        self.known.names.push(name);
        Ok(name)
    }

    /// Reads a definition, and after an outermost one those of the structs that it declared.
    #[inline]
    fn define<T>(&mut self, definition: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= codes::max_depth(&self.module.limits) {
            return Err(self.error(Fault::Limit("type depth")));
        }
        self.spend(1)?;
        self.depth += 1;
        let item = definition(self)?;
        if self.depth == 1 && !self.known.declared.is_empty() {
            self.define_declared()?;
        }
        self.depth -= 1;
        Ok(item)
    }
}

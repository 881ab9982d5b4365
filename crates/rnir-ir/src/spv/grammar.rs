//! Lookups in the generated tables.

use std::fmt;

use super::generated::tables::{
    ALIASES, CAPABILITIES, CORE_OPCODE_ROWS, EXTENSIONS, KINDS, NAMES, OPCODES, OPERANDS, ROWS,
};
use super::{Capability, Class, OperandKind};

/// The start and length of a run in one of the tables. Unlike a slice, it needs no relocation.
#[derive(Clone, Copy)]
pub(super) struct Span(pub u16, pub u16);

impl Span {
    #[inline]
    pub(super) fn of<T>(self, table: &[T]) -> &[T] {
        &table[usize::from(self.0)..][..usize::from(self.1)]
    }

    fn text(self) -> &'static str {
        &NAMES[usize::from(self.0)..][..usize::from(self.1)]
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// Once, unless the instruction has ended.
    Optional,
    /// Until the instruction ends.
    Many,
}

/// An operand of an instruction, or a parameter that follows an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand(pub OperandKind, pub Quantifier);

/// How the operands of one [`OperandKind`] are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// A mask, followed by the parameters of each set bit, lowest first.
    BitEnum,
    /// An enumerant, followed by its parameters.
    ValueEnum,
    /// The id of another instruction.
    Id,
    /// A number or a string.
    Literal,
    /// A pair of operands.
    Composite,
}

/// What the grammar says of an opcode or an enumerant.
pub struct Info {
    value: u32,
    name: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    first_version: u8,
    last_version: u8,
    result_words: u8,
    class: Class,
}

pub(super) const fn row(
    value: u32,
    [name, operands, capabilities, extensions]: [Span; 4],
    [first_version, last_version]: [u8; 2],
    result_words: u8,
    class: Class,
) -> Info {
    Info {
        value,
        name,
        operands,
        capabilities,
        extensions,
        first_version,
        last_version,
        result_words,
        class,
    }
}

impl Info {
    /// The number that stands for this in a module.
    #[inline]
    pub fn value(&self) -> u32 {
        self.value
    }

    /// The name as Khronos spells it.
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// Whether the instruction starts with the id of a result type.
    #[inline]
    pub fn has_result_type(&self) -> bool {
        self.result_words == 2
    }

    /// Whether the instruction defines an id.
    #[inline]
    pub fn has_result(&self) -> bool {
        self.result_words != 0
    }

    /// The operands after the result type and result, or the parameters of an enumerant.
    #[inline]
    pub fn operands(&self) -> &'static [Operand] {
        self.operands.of(&OPERANDS)
    }

    /// The capabilities of which a module needs one to use this. For a capability, those that it
    /// implies.
    #[inline]
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// The extensions of which one brings this to versions before [`Self::first_version`].
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + Clone + use<> {
        self.extensions.of(&EXTENSIONS).iter().map(|name| name.text())
    }

    /// The minor version of the first SPIR-V 1.x that has this without an extension, if any has.
    pub fn first_version(&self) -> Option<u8> {
        (self.first_version != u8::MAX).then_some(self.first_version)
    }

    /// The minor version of the last SPIR-V 1.x that has this, if a later one removed it.
    pub fn last_version(&self) -> Option<u8> {
        (self.last_version != u8::MAX).then_some(self.last_version)
    }

    /// The chapter of an opcode; [`Class::Other`] for enumerants and most extensions.
    #[inline]
    pub fn class(&self) -> Class {
        self.class
    }
}

impl fmt::Debug for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl OperandKind {
    /// How operands of this kind are encoded.
    #[inline]
    pub fn category(self) -> Category {
        KINDS[self as usize].0
    }

    /// The values or bits of an enumeration, in increasing order; empty for other kinds.
    #[inline]
    pub fn enumerants(self) -> &'static [Info] {
        KINDS[self as usize].1.of(&ROWS)
    }

    /// One value, or one bit, of an enumeration.
    pub fn enumerant(self, value: u32) -> Option<&'static Info> {
        find_value(self.enumerants(), value)
    }

    /// The value or bit that Khronos gives this name.
    pub fn enumerant_named(self, name: &str) -> Option<&'static Info> {
        find_name(self.enumerants(), name)
    }
}

#[inline]
pub(super) fn find_opcode(opcode: u16) -> Option<&'static Info> {
    match CORE_OPCODE_ROWS.get(usize::from(opcode)) {
        Some(&row) => ROWS.get(usize::from(row)),
        None => find_value(OPCODES.of(&ROWS), opcode.into()),
    }
}

pub(super) fn find_value(rows: &[Info], value: u32) -> Option<&Info> {
    // Enumerations count from zero, so the common values sit at their own index.
    rows.get(value as usize)
        .filter(|info| info.value == value)
        .or_else(|| rows.binary_search_by_key(&value, Info::value).ok().map(|at| &rows[at]))
}

pub(super) fn find_name<'a>(rows: &'a [Info], name: &str) -> Option<&'a Info> {
    let named = |name: &str| {
        rows.iter().find(|info| usize::from(info.name.1) == name.len() && info.name() == name)
    };
    let mut renamed = ALIASES.iter().filter(|(old, _)| old.text() == name);
    named(name).or_else(|| renamed.find_map(|(_, new)| named(new.text())))
}

pub(super) fn write_name(info: Option<&Info>, value: u32, f: &mut fmt::Formatter) -> fmt::Result {
    match info {
        Some(info) => f.write_str(info.name()),
        None => write!(f, "{value}"),
    }
}

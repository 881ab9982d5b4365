//! The code of one function: an arena of instructions, ordered as a tree of regions.

mod code;
mod control;
mod copy;
mod edit;
mod order;
mod prune;
mod uses;
mod walk;

pub use code::Code;
pub(crate) use code::typed_accessors;
pub use control::{ControlHint, LabelKind};
pub use copy::Copier;
pub use order::Cursor;
pub use prune::Pruning;
use rustc_hash::FxHashMap;
pub use uses::Uses;
pub use walk::{Step, Walk};

use crate::storage::{List, Pool};
use crate::{Flags, LocationId, Name, Op, Region, Type, Value, Var};

const INLINE_ARGS: usize = 4;
/// The count of a record whose first two argument slots hold a [`List`] in the pool.
const POOLED: u16 = u16::MAX;

/// What an instruction computes.
#[derive(Clone, Copy, Debug)]
struct Record {
    op: Op,
    ty: Type,
    flags: Flags,
    count: u16,
    args: [Value; INLINE_ARGS],
}

const _: () = assert!(size_of::<Record>() == 32);

impl Record {
    #[inline]
    fn list(&self) -> List {
        List { start: self.args[0].0, len: self.args[1].0 }
    }

    #[inline]
    fn set_list(&mut self, list: List) {
        (self.count, self.args[0].0, self.args[1].0) = (POOLED, list.start, list.len);
    }
}

/// Where an instruction stands.
#[derive(Clone, Copy, Debug)]
struct Link {
    previous: Value,
    next: Value,
    /// [`NO_REGION`] for phis and parameters, and after removal.
    region: Region,
    /// A phi's place among its label's phis, or a jump's among its label's jumps.
    slot: u32,
    location: LocationId,
}

const NO_REGION: Region = Region(u32::MAX);

/// The instructions and locals of a function.
///
/// - Every region ends in its only terminator.
/// - Scope is lexical: a value is visible after its definition in its region and in the regions
///   nested there, and leaves only as a jump's argument. The phis of an exit are defined by its
///   construct, and those of a region at its start. A continue region also sees the phis of its
///   loop's body, but nothing else in it.
/// - Jumps are those that SPIR-V allows: see [`LabelKind`].
/// - There are no use lists. [`replace`](Self::replace) records a forward, which every accessor follows.
/// - Ids hold until [`compact`](Self::compact).
///
/// A body knows nothing of constants' and variables' types: [`Code`] adds its module.
#[derive(Clone, Debug)]
pub struct Body {
    records: Vec<Record>,
    links: Vec<Link>,
    /// What replaced each instruction, or itself. Every read of an argument looks here, so it is
    /// dense, and it reaches only as far as the body did at some replacement.
    forwards: Vec<Value>,
    labels: Vec<control::LabelData>,
    values: Pool<Value>,
    regions: Pool<Region>,
    literals: Pool<u64>,
    hints: Pool<u32>,
    locals: Vec<Var>,
    names: FxHashMap<Value, Name>,
    pub(crate) debug_records: Option<Box<crate::debug::RecordLists>>,
    param_count: u32,
    /// Counts edits, so that debug builds catch a stale [`Uses`].
    #[cfg(debug_assertions)]
    revision: u64,
}

impl Body {
    /// A body with these parameters. Its root region is empty and still needs a terminator.
    pub fn new(params: impl IntoIterator<Item = Type>) -> Self {
        Self::with_capacity(params, 0)
    }

    /// As [`new`](Self::new), with room for some instructions.
    pub fn with_capacity(params: impl IntoIterator<Item = Type>, instructions: usize) -> Self {
        let mut body = Self::hollow();
        (body.records, body.links) =
            (Vec::with_capacity(instructions), Vec::with_capacity(instructions));
        body.labels = Vec::with_capacity(if instructions == 0 { 1 } else { 16 });
        body.new_label(LabelKind::Root, Value::NONE);
        for ty in params {
            body.create(Op::Param(body.param_count), ty, Flags::empty(), &[]);
            body.param_count += 1;
        }
        body
    }

    /// A stand-in that allocates nothing. It has not even a root, so it is good only for being replaced.
    // Hidden: its result is no valid body, so only a builder that swaps it back may hold one.
    #[doc(hidden)]
    pub fn hollow() -> Self {
        Self {
            records: Vec::new(),
            links: Vec::new(),
            forwards: Vec::new(),
            labels: Vec::new(),
            values: Pool::default(),
            regions: Pool::default(),
            literals: Pool::default(),
            hints: Pool::default(),
            locals: Vec::new(),
            names: FxHashMap::default(),
            debug_records: None,
            param_count: 0,
            #[cfg(debug_assertions)]
            revision: 0,
        }
    }

    /// Makes room for more instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.records.reserve(instructions);
        self.links.reserve(instructions);
    }

    /// A number above every instruction's [`index`](Value::index). Removed ones count.
    #[inline]
    pub fn bound(&self) -> usize {
        self.records.len()
    }

    /// The parameters.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.param_count).map(Value)
    }

    /// One parameter.
    ///
    /// # Panics
    /// If there are fewer.
    #[track_caller]
    pub fn param(&self, position: u32) -> Value {
        assert!(position < self.param_count, "the function has {} parameters", self.param_count);
        Value(position)
    }

    /// The local variables, in order of declaration.
    #[inline]
    pub fn locals(&self) -> &[Var] {
        &self.locals
    }

    /// The list of local variables, to edit.
    #[inline]
    pub fn locals_mut(&mut self) -> &mut Vec<Var> {
        &mut self.locals
    }

    /// The operation of any value.
    #[inline]
    pub fn op(&self, value: Value) -> Op {
        match self.records.get(value.0 as usize) {
            Some(record) => record.op,
            None => value.as_var().map_or(Op::Constant, Op::Variable),
        }
    }

    /// The marks of any value. Constants and variables have none.
    #[inline]
    pub fn flags(&self, value: Value) -> Flags {
        self.records.get(value.0 as usize).map_or(Flags::empty(), |record| record.flags)
    }

    /// The type of an instruction, phi or parameter. [`Code::ty`] knows that of any value.
    #[inline]
    pub fn result_type(&self, inst: Value) -> Type {
        self.records[inst.0 as usize].ty
    }

    /// The arguments of any value.
    #[inline]
    pub fn args(
        &self,
        value: Value,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        self.stored_args(value).iter().map(|&arg| self.resolve(arg))
    }

    /// One argument.
    #[inline]
    #[track_caller]
    pub fn arg(&self, inst: Value, position: usize) -> Value {
        self.resolve(self.stored_args(inst)[position])
    }

    /// The number of arguments.
    #[inline]
    pub fn arg_count(&self, value: Value) -> usize {
        self.stored_args(value).len()
    }

    /// The arguments as they are stored, without following replacements. They are current right
    /// after [`resolve_args`](Self::resolve_args).
    #[inline]
    pub fn stored_args(&self, value: Value) -> &[Value] {
        match self.records.get(value.0 as usize) {
            Some(record) => record
                .args
                .get(..record.count as usize)
                .unwrap_or_else(|| self.values.get(record.list())),
            None => &[],
        }
    }

    /// What stands for a value now: itself, unless it was replaced.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&forward) = self.forwards.get(value.0 as usize)
            && forward != value
        {
            value = forward;
        }
        value
    }

    /// Where an instruction came from.
    #[inline]
    pub fn location_id(&self, inst: Value) -> LocationId {
        self.links.get(inst.0 as usize).map_or(LocationId::NONE, |link| link.location)
    }

    /// Says where an instruction came from.
    #[inline]
    pub fn set_location_id(&mut self, inst: Value, location: LocationId) {
        self.link_mut(inst).location = location;
    }

    /// The debug name of an instruction, phi or parameter.
    #[inline]
    pub fn value_name(&self, value: Value) -> Option<Name> {
        if self.names.is_empty() { None } else { self.names.get(&value).copied() }
    }

    /// Names an instruction, phi or parameter, or takes its name away.
    pub fn set_value_name(&mut self, value: Value, name: Option<Name>) {
        match name {
            Some(name) => self.names.insert(value, name),
            None => self.names.remove(&value),
        };
    }

    /// Drops every value's name and location, and the debug records.
    pub fn strip(&mut self) {
        self.names.clear();
        self.strip_locations();
    }

    pub(crate) fn strip_locations(&mut self) {
        self.debug_records = None;
        self.links.iter_mut().for_each(|link| link.location = LocationId::NONE);
    }

    #[inline]
    fn link(&self, inst: Value) -> &Link {
        &self.links[inst.0 as usize]
    }

    #[inline]
    fn link_mut(&mut self, inst: Value) -> &mut Link {
        &mut self.links[inst.0 as usize]
    }

    #[inline]
    fn record_mut(&mut self, inst: Value) -> &mut Record {
        &mut self.records[inst.0 as usize]
    }

    #[inline]
    fn touch(&mut self) {
        #[cfg(debug_assertions)]
        {
            self.revision += 1;
        }
    }
}

//! What the sweep knows of the contents of memory.
//!
//! A write never searches for the facts that it ends. It is logged with the time, in a list for its
//! variable, and a fact is checked against the writes since its own time when it is asked for.

use std::num::NonZeroU32;

use rnir_ir::analysis::{
    AccessQualifiers, can_be_aliased, is_constant_memory, may_alias, runs_other_code,
};
use rnir_ir::{Builder, Effects, Intrinsic, Modes, Op, Src, Value, ValueMap, Var};

use super::Scope;

/// How many later writes a fact is checked against before it is given up, which keeps this linear.
const MAX_WRITES_CHECKED: usize = 24;

/// The components of a vector that are tracked one by one. Other values count as one.
pub(super) const LANES: usize = 4;

/// What is known to be at one address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fact {
    pub address: Value,
    /// The load or store that the fact last came from.
    pub witness: Value,
    /// Each component as a scalar source, or a whole value in the first.
    pub lanes: [Option<Src>; LANES],
    /// The store that wrote each lane, while nothing can have read it from there.
    pub unread: [Option<Value>; LANES],
    time: u32,
    run: u32,
}

impl Fact {
    pub fn new(address: Value, witness: Value) -> Self {
        Self { address, witness, lanes: [None; LANES], unread: [None; LANES], time: 0, run: 0 }
    }
}

/// Who else can write to an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Class {
    ReadOnly,
    /// Only addresses in this variable.
    Own(Var),
    /// Any address in a buffer or a shared block.
    Pooled,
    /// Anyone, so nothing is remembered.
    #[default]
    Untracked,
}

#[derive(Clone, Copy, Debug)]
struct Write {
    address: Value,
    time: u32,
    previous: Option<u32>,
}

/// The accesses to one variable, or to the pool.
#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    last_write: Option<u32>,
    last_read: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct VarState {
    /// The sweep that the rest belongs to.
    round: u32,
    class: Class,
    fact: Option<NonZeroU32>,
    bucket: Bucket,
}

/// What a loop writes, which holds from its start: an earlier turn may have run.
#[derive(Debug, Default)]
struct LoopWrites {
    modes: Modes,
    pool: bool,
    variables: Vec<Var>,
}

#[derive(Debug)]
struct OpenLoop {
    construct: Value,
    time: u32,
    /// Found when a fact from before the loop is first asked for.
    writes: Option<LoopWrites>,
}

#[derive(Debug, Default)]
pub(super) struct Memory {
    pub qualifiers: AccessQualifiers,
    /// Whether any fact is about more than a vector, so that parts of it are worth looking for.
    pub knows_aggregates: bool,
    round: u32,
    time: u32,
    /// The time of the last write of any kind, or of the last start of a loop.
    version: u32,
    /// Numbered from 1, which halves the tables that refer to them.
    facts: Vec<Fact>,
    fact_of: ValueMap<Option<NonZeroU32>>,
    variables: Vec<VarState>,
    pool: Bucket,
    writes: Vec<Write>,
    /// For each mode, when it was last written at an address that is not known.
    clobbered: [u32; 32],
    loops: Vec<OpenLoop>,
}

impl Memory {
    pub fn reset(&mut self, b: &Builder) {
        self.round += 1;
        (self.time, self.version, self.pool, self.clobbered) = (1, 1, Bucket::default(), [0; 32]);
        self.knows_aggregates = false;
        self.facts.clear();
        self.writes.clear();
        self.fact_of.reset(b);
        self.variables
            .resize(self.variables.len().max(b.module().variable_bound()), VarState::default());
    }

    /// A number that changes whenever any memory may have.
    pub fn version(&self) -> u32 {
        self.version
    }

    #[inline]
    pub fn class(&mut self, b: &Builder, address: Value) -> Class {
        let root = b.deref_root(address);
        match root.as_var() {
            Some(var) => self.state(b, var).class,
            // An undefined or null pointer is a constant, which has no place for a fact.
            None if root.is_instruction()
                && (Modes::SSBO | Modes::GLOBAL).contains(b.modes(root))
                && !b.pointee(root).is_void()
                && self.qualifiers.of_address(b.code(), root).is_empty() =>
            {
                Class::Pooled
            }
            None => Class::Untracked,
        }
    }

    /// What is at an address now, if anything is known.
    #[inline]
    pub fn recall(
        &mut self,
        b: &Builder,
        scope: &Scope,
        address: Value,
        class: Class,
    ) -> Option<Fact> {
        let number = match address.as_var() {
            Some(var) => self.variables[var.index()].fact,
            None => self.fact_of[address],
        };
        let mut fact = self.facts[number?.get() as usize - 1];
        if !scope.sees(b, fact.witness)
            || class != Class::ReadOnly && !self.has_survived(b, &fact, class)
        {
            return None;
        }
        if fact.run != scope.run || self.bucket(class).last_read > fact.time {
            fact.unread = [None; LANES];
        }
        Some(fact)
    }

    #[inline]
    pub fn remember(&mut self, scope: &Scope, mut fact: Fact) {
        (fact.time, fact.run) = (self.time, scope.run);
        self.knows_aggregates |= fact.lanes[0].is_some_and(|src| src.swizzle.is_empty());
        let slot = match fact.address.as_var() {
            Some(var) => &mut self.variables[var.index()].fact,
            None => &mut self.fact_of[fact.address],
        };
        match *slot {
            Some(number) => self.facts[number.get() as usize - 1] = fact,
            None => {
                self.facts.push(fact);
                *slot = NonZeroU32::new(self.facts.len() as u32);
            }
        }
    }

    #[inline]
    pub fn log_read(&mut self, class: Class) {
        self.time += 1;
        self.bucket(class).last_read = self.time;
    }

    pub fn log_write(&mut self, b: &Builder, address: Value, class: Class) {
        self.time += 1;
        self.version = self.time;
        if let Class::Untracked | Class::ReadOnly = class {
            return self.clobber(reachable_from(b.modes(address)));
        }
        let (number, time) = (self.writes.len() as u32, self.time);
        let previous = self.bucket(class).last_write.replace(number);
        self.writes.push(Write { address, time, previous });
    }

    /// Logs what an instruction other than a plain load or store may write.
    pub fn apply_effects(&mut self, b: &Builder, inst: Value) {
        if b.effects(inst).is_removable() {
            return;
        }
        let (modes, addresses) = written_by(b, inst);
        self.time += 1;
        self.version = self.time;
        self.clobber(modes);
        for address in addresses {
            let class = self.class(b, address);
            self.log_write(b, address, class);
        }
    }

    pub fn enter_loop(&mut self, construct: Value) {
        self.time += 1;
        self.version = self.time;
        self.loops.push(OpenLoop { construct, time: self.time, writes: None });
    }

    pub fn leave_loop(&mut self) {
        self.loops.pop();
    }

    fn clobber(&mut self, modes: Modes) {
        let mut bits = modes.bits();
        while bits != 0 {
            self.clobbered[bits.trailing_zeros() as usize] = self.time;
            bits &= bits - 1;
        }
    }

    fn has_survived(&mut self, b: &Builder, fact: &Fact, class: Class) -> bool {
        let modes = b.modes(fact.address);
        if self.clobbered[modes.bits().trailing_zeros() as usize % 32] > fact.time {
            return false;
        }
        let mut next = self.bucket(class).last_write;
        for checked in 0.. {
            let Some(write) = next
                .map(|number| self.writes[number as usize])
                .filter(|write| write.time > fact.time)
            else {
                break;
            };
            if checked == MAX_WRITES_CHECKED || may_alias(b.code(), write.address, fact.address) {
                return false;
            }
            next = write.previous;
        }
        let outermost = self.loops.partition_point(|open| open.time <= fact.time);
        outermost == self.loops.len() || !self.loop_writes(b, outermost, class, modes)
    }

    fn loop_writes(&mut self, b: &Builder, level: usize, class: Class, modes: Modes) -> bool {
        let writes = self.loops[level]
            .writes
            .take()
            .unwrap_or_else(|| self.gather_writes(b, self.loops[level].construct));
        let is_written = writes.modes.intersects(modes)
            || if let Class::Own(var) = class {
                writes.variables.binary_search(&var).is_ok()
            } else {
                writes.pool
            };
        self.loops[level].writes = Some(writes);
        is_written
    }

    fn gather_writes(&mut self, b: &Builder, construct: Value) -> LoopWrites {
        let mut found = LoopWrites::default();
        let instructions = b.regions(construct).iter().flat_map(|&region| b.walk(region));
        for inst in instructions.filter(|&inst| !b.effects(inst).is_removable()) {
            let (modes, addresses) = written_by(b, inst);
            found.modes |= modes;
            for address in addresses {
                match self.class(b, address) {
                    Class::Own(var) => found.variables.push(var),
                    Class::Pooled => found.pool = true,
                    Class::ReadOnly | Class::Untracked => {
                        found.modes |= reachable_from(b.modes(address))
                    }
                }
            }
        }
        found.variables.sort_unstable();
        found
    }

    #[inline]
    fn bucket(&mut self, class: Class) -> &mut Bucket {
        if let Class::Own(var) = class {
            &mut self.variables[var.index()].bucket
        } else {
            &mut self.pool
        }
    }

    #[inline]
    fn state(&mut self, b: &Builder, var: Var) -> &VarState {
        if self.variables[var.index()].round != self.round {
            let (module, variable) = (b.module(), b.module().variable(var));
            let class =
                if variable.is_untyped() || !self.qualifiers.of_variable(module, var).is_empty() {
                    Class::Untracked
                } else if is_constant_memory(module, var) {
                    Class::ReadOnly
                } else if can_be_aliased(module, var) {
                    Class::Pooled
                } else {
                    Class::Own(var)
                };
            self.variables[var.index()] =
                VarState { round: self.round, class, ..VarState::default() };
        }
        &self.variables[var.index()]
    }
}

/// The modes that a write to these can change: a device address may point into a bound buffer,
/// which may be an Aliased uniform buffer too.
fn reachable_from(modes: Modes) -> Modes {
    let buffers = Modes::SSBO | Modes::GLOBAL;
    if modes.intersects(buffers | Modes::IMAGE) { modes | buffers | Modes::UBO } else { modes }
}

/// The modes that an instruction may write anywhere, and the addresses that it may write besides.
fn written_by<'a>(b: &'a Builder, inst: Value) -> (Modes, impl Iterator<Item = Value> + 'a) {
    let (op, effects) = (b.op(inst), b.effects(inst));
    let orders_memory = b.index(inst, rnir_ir::Index::Access) != 0;
    let (modes, written_args) = match op {
        _ if runs_other_code(b.module(), op) => (Modes::all(), 0),
        Op::Intrinsic(Intrinsic::StoreDeref | Intrinsic::CopyDeref, _) if !orders_memory => {
            (Modes::empty(), 1)
        }
        _ if op.exit().is_some() || op.is_terminator() => (Modes::empty(), 0),
        _ if effects.contains(Effects::WRITES) => (Modes::LOCAL.complement(), usize::MAX),
        _ if effects.contains(Effects::KEEP) => (Modes::empty(), usize::MAX),
        _ => (Modes::empty(), 0),
    };
    (modes, b.args(inst).take(written_args).filter(|&arg| !Modes::READ_ONLY.contains(b.modes(arg))))
}

//! Alias analysis: which value an address is known to hold, given the writes since it was seen.
//!
//! # How it works
//!
//! Each load and store leaves a [`KnownValue`] for its address. Value numbering has made equal
//! addresses one value, so the next access to that address finds it at once. It may be used if the
//! access that left it is still visible, and if no write since then can have changed it.
//!
//! A write never searches for the known values that it ends, which would be quadratic. Memory is
//! parted into [alias classes](AliasClass), so that a write to one cannot change another. A write is
//! logged with the time in the list of its class, and a known value is checked against the later
//! entries of that list only when it is asked for:
//!
//! ```text
//! %a = load_deref @in.x        time 1   leaves "@in.x holds %a"
//! store_deref @local, %a       time 2   logged for @local, which is a class of its own
//! store_deref @in.y, %a        time 3   logged for the buffers
//! %b = load_deref @in.x        the buffers' one later write is to another member: %b is %a
//! ```
//!
//! Three things are not in those lists:
//!
//! - A call, a barrier or a write through an unknown pointer may change whole modes. Each mode has
//!   the time when that last happened.
//! - A loop's later instructions run before its earlier ones do again. So a value that was known
//!   before the loop is also checked against all that the loop writes, which is gathered on demand.
//! - A write in an arm that has ended stays in the list, since that arm may have run. So nothing is
//!   copied at a branch, and nothing is undone after it.

use std::num::NonZeroU32;

use rnir_ir::analysis::{
    AccessQualifiers, can_be_aliased, is_constant_memory, may_alias, runs_other_code,
};
use rnir_ir::{Builder, Effects, Intrinsic, Modes, Op, Src, Value, ValueMap, Var};

use super::OpenRegions;

/// How many later writes a known value is checked against before it is given up, which keeps this linear.
const MAX_WRITES_CHECKED: usize = 24;

/// The components of a vector that are tracked one by one. Other values count as one.
pub(super) const LANES: usize = 4;

/// What is known to be at one address.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownValue {
    pub address: Value,
    /// The load or store that the known value last came from.
    pub last_access: Value,
    /// Each component as a scalar source, or a whole value in the first.
    pub lanes: [Option<Src>; LANES],
    /// The store that wrote each lane, while nothing can have read it from there.
    pub unread: [Option<Value>; LANES],
    time: u32,
    run: u32,
}

impl KnownValue {
    pub fn new(address: Value, last_access: Value) -> Self {
        Self { address, last_access, lanes: [None; LANES], unread: [None; LANES], time: 0, run: 0 }
    }
}

/// Who else can write to an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum AliasClass {
    ReadOnly,
    /// Only addresses in this variable.
    Variable(Var),
    /// Any address in a buffer or a shared block.
    Aliased,
    /// Anyone, so nothing is remembered.
    #[default]
    Untracked,
}

#[derive(Clone, Copy, Debug)]
struct LoggedWrite {
    address: Value,
    time: u32,
    previous: Option<u32>,
}

/// The accesses to one variable, or to all aliased memory.
#[derive(Clone, Copy, Debug, Default)]
struct LastAccesses {
    last_write: Option<u32>,
    last_read: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct VariableMemory {
    /// The sweep that the rest belongs to.
    round: u32,
    class: AliasClass,
    entry: Option<NonZeroU32>,
    last_accesses: LastAccesses,
}

/// What a loop writes, which holds from its start: an earlier turn may have run.
#[derive(Debug, Default)]
struct LoopWrites {
    modes: Modes,
    aliased: bool,
    variables: Vec<Var>,
}

#[derive(Debug)]
struct OpenLoop {
    construct: Value,
    time: u32,
    /// Found when a known value from before the loop is first asked for.
    writes: Option<LoopWrites>,
}

#[derive(Debug, Default)]
pub(super) struct AliasAnalysis {
    pub qualifiers: AccessQualifiers,
    /// Whether any known value is about more than a vector, so that parts of it are worth looking for.
    pub knows_aggregates: bool,
    round: u32,
    time: u32,
    /// The time of the last write of any kind, or of the last start of a loop.
    version: u32,
    /// Numbered from 1, which halves the tables that refer to them.
    entries: Vec<KnownValue>,
    known_at: ValueMap<Option<NonZeroU32>>,
    variables: Vec<VariableMemory>,
    aliased: LastAccesses,
    writes: Vec<LoggedWrite>,
    /// For each mode, when it was last written at an address that is not known.
    clobbered: [u32; 32],
    loops: Vec<OpenLoop>,
}

impl AliasAnalysis {
    pub fn reset(&mut self, b: &Builder) {
        self.round += 1;
        (self.time, self.version, self.aliased, self.clobbered) =
            (1, 1, LastAccesses::default(), [0; 32]);
        self.knows_aggregates = false;
        self.entries.clear();
        self.writes.clear();
        self.known_at.reset(b);
        self.variables.resize(
            self.variables.len().max(b.module().variable_bound()),
            VariableMemory::default(),
        );
    }

    /// A number that changes whenever any memory may have.
    pub fn version(&self) -> u32 {
        self.version
    }

    #[inline]
    pub fn class(&mut self, b: &Builder, address: Value) -> AliasClass {
        let root = b.deref_root(address);
        match root.as_var() {
            Some(var) => self.state(b, var).class,
            // An undefined or null pointer is a constant, which has no place for a known value.
            None if root.is_instruction()
                && (Modes::SSBO | Modes::GLOBAL).contains(b.modes(root))
                && !b.pointee(root).is_void()
                && self.qualifiers.of_address(b.code(), root).is_empty() =>
            {
                AliasClass::Aliased
            }
            None => AliasClass::Untracked,
        }
    }

    /// What is at an address now, if anything is known.
    #[inline]
    pub fn recall(
        &mut self,
        b: &Builder,
        scope: &OpenRegions,
        address: Value,
        class: AliasClass,
    ) -> Option<KnownValue> {
        let number = match address.as_var() {
            Some(var) => self.variables[var.index()].entry,
            None => self.known_at[address],
        };
        let mut entry = self.entries[number?.get() as usize - 1];
        if !scope.sees(b, entry.last_access)
            || class != AliasClass::ReadOnly && !self.has_survived(b, &entry, class)
        {
            return None;
        }
        if entry.run != scope.run || self.last_accesses(class).last_read > entry.time {
            entry.unread = [None; LANES];
        }
        Some(entry)
    }

    #[inline]
    pub fn remember(&mut self, scope: &OpenRegions, mut entry: KnownValue) {
        (entry.time, entry.run) = (self.time, scope.run);
        self.knows_aggregates |= entry.lanes[0].is_some_and(|src| src.swizzle.is_empty());
        let slot = match entry.address.as_var() {
            Some(var) => &mut self.variables[var.index()].entry,
            None => &mut self.known_at[entry.address],
        };
        match *slot {
            Some(number) => self.entries[number.get() as usize - 1] = entry,
            None => {
                self.entries.push(entry);
                *slot = NonZeroU32::new(self.entries.len() as u32);
            }
        }
    }

    #[inline]
    pub fn log_read(&mut self, class: AliasClass) {
        self.time += 1;
        self.last_accesses(class).last_read = self.time;
    }

    pub fn log_write(&mut self, b: &Builder, address: Value, class: AliasClass) {
        self.time += 1;
        self.version = self.time;
        if let AliasClass::Untracked | AliasClass::ReadOnly = class {
            return self.clobber(reachable_from(b.modes(address)));
        }
        let (number, time) = (self.writes.len() as u32, self.time);
        let previous = self.last_accesses(class).last_write.replace(number);
        self.writes.push(LoggedWrite { address, time, previous });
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

    fn has_survived(&mut self, b: &Builder, entry: &KnownValue, class: AliasClass) -> bool {
        let modes = b.modes(entry.address);
        if self.clobbered[modes.bits().trailing_zeros() as usize % 32] > entry.time {
            return false;
        }
        let mut next = self.last_accesses(class).last_write;
        for checked in 0.. {
            let Some(write) = next
                .map(|number| self.writes[number as usize])
                .filter(|write| write.time > entry.time)
            else {
                break;
            };
            if checked == MAX_WRITES_CHECKED || may_alias(b.code(), write.address, entry.address) {
                return false;
            }
            next = write.previous;
        }
        let outermost = self.loops.partition_point(|open| open.time <= entry.time);
        outermost == self.loops.len() || !self.loop_writes(b, outermost, class, modes)
    }

    fn loop_writes(&mut self, b: &Builder, level: usize, class: AliasClass, modes: Modes) -> bool {
        let writes = self.loops[level]
            .writes
            .take()
            .unwrap_or_else(|| self.gather_writes(b, self.loops[level].construct));
        let is_written = writes.modes.intersects(modes)
            || if let AliasClass::Variable(var) = class {
                writes.variables.binary_search(&var).is_ok()
            } else {
                writes.aliased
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
                    AliasClass::Variable(var) => found.variables.push(var),
                    AliasClass::Aliased => found.aliased = true,
                    AliasClass::ReadOnly | AliasClass::Untracked => {
                        found.modes |= reachable_from(b.modes(address))
                    }
                }
            }
        }
        found.variables.sort_unstable();
        found
    }

    #[inline]
    fn last_accesses(&mut self, class: AliasClass) -> &mut LastAccesses {
        if let AliasClass::Variable(var) = class {
            &mut self.variables[var.index()].last_accesses
        } else {
            &mut self.aliased
        }
    }

    #[inline]
    fn state(&mut self, b: &Builder, var: Var) -> &VariableMemory {
        if self.variables[var.index()].round != self.round {
            let (module, variable) = (b.module(), b.module().variable(var));
            let class =
                if variable.is_untyped() || !self.qualifiers.of_variable(module, var).is_empty() {
                    AliasClass::Untracked
                } else if is_constant_memory(module, var) {
                    AliasClass::ReadOnly
                } else if can_be_aliased(module, var) {
                    AliasClass::Aliased
                } else {
                    AliasClass::Variable(var)
                };
            self.variables[var.index()] =
                VariableMemory { round: self.round, class, ..VariableMemory::default() };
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

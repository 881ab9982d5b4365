//! Value numbering: finds an earlier, visible instruction that computes the same.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rnir_ir::{AluOp, Body, Builder, Op, Value, ValueMap};
use rustc_hash::FxBuildHasher;

use super::OpenRegions;
use crate::opt::types::can_merge;

#[derive(Clone, Copy, Debug)]
struct Numbered {
    inst: Value,
    /// What else its result depends on: the state of memory, or which invocations are active.
    stamp: u32,
    hash: u32,
}

#[derive(Debug, Default)]
pub(super) struct ValueNumbering {
    /// For a value, the first instruction that has it as its newest argument. Most values have one
    /// user, so most instructions end here and are never hashed.
    first_users: ValueMap<Option<Value>>,
    others: HashTable<Numbered>,
}

impl ValueNumbering {
    pub fn reset(&mut self, body: &Body) {
        self.first_users.reset(body);
        // Clearing costs time in proportion to the room, so a large table must not outlive its shader.
        if self.others.capacity() > 8 * body.bound() + 256 {
            self.others = HashTable::new();
        }
        self.others.clear();
    }

    /// An instruction that can stand in for `inst`, whose arguments are resolved. Without one,
    /// `inst` stands in for later ones.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        b: &Builder,
        scope: &OpenRegions,
        inst: Value,
        stamp: u32,
    ) -> Option<Value> {
        let newest = match *b.stored_args(inst) {
            [only] => Some(only).filter(|only| only.is_instruction()),
            [first, second] => newer(first, second),
            ref args => args.iter().copied().filter(|arg| arg.is_instruction()).max(),
        };
        if let (Some(newest), 0) = (newest, stamp) {
            let first = self.first_users[newest].get_or_insert(inst);
            if *first == inst {
                return None;
            }
            if are_equal(b, *first, inst) {
                return stand_in(b, scope, first, inst);
            }
        }
        self.look_up(b, scope, inst, stamp)
    }

    #[inline(never)]
    fn look_up(
        &mut self,
        b: &Builder,
        scope: &OpenRegions,
        inst: Value,
        stamp: u32,
    ) -> Option<Value> {
        let hash = fingerprint(b, inst, stamp);
        let matches = |known: &Numbered| {
            known.hash == hash && known.stamp == stamp && are_equal(b, known.inst, inst)
        };
        match self.others.entry(spread(hash), matches, |known| spread(known.hash)) {
            Entry::Occupied(mut found) => stand_in(b, scope, &mut found.get_mut().inst, inst),
            Entry::Vacant(room) => {
                room.insert(Numbered { inst, stamp, hash });
                None
            }
        }
    }
}

/// The newer instruction of two values. Constants and variables sort after all instructions.
#[inline(always)]
fn newer(a: Value, b: Value) -> Option<Value> {
    let newer = if a.max(b).is_instruction() { a.max(b) } else { a.min(b) };
    newer.is_instruction().then_some(newer)
}

/// An equal instruction if it is visible. If not, it never will be again, and `inst` takes its place.
#[inline]
fn stand_in(b: &Builder, scope: &OpenRegions, equal: &mut Value, inst: Value) -> Option<Value> {
    if *equal != inst && scope.sees(b, *equal) {
        return Some(*equal);
    }
    *equal = inst;
    None
}

/// The table takes its buckets from the low bits and its tags from the high ones.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
fn commutes(op: Op) -> Option<AluOp> {
    op.alu().filter(|alu| alu.is_commutative())
}

#[inline]
fn fingerprint(b: &Builder, inst: Value, stamp: u32) -> u32 {
    let (mut hasher, op) = (FxBuildHasher.build_hasher(), b.op(inst));
    let rest = match (op, b.stored_args(inst)) {
        // Sorting the operands themselves would make the output depend on ids.
        (Op::Alu(alu, _), [first, second, rest @ ..]) if alu.is_commutative() => {
            (alu, first.min(second), first.max(second)).hash(&mut hasher);
            rest
        }
        (Op::Alu(alu, swizzles), args) => {
            (alu, swizzles).hash(&mut hasher);
            args
        }
        (_, args) => {
            (op, stamp).hash(&mut hasher);
            args
        }
    };
    for arg in rest {
        arg.hash(&mut hasher);
    }
    hasher.finish() as u32
}

#[inline]
fn are_equal(b: &Builder, known: Value, inst: Value) -> bool {
    let (left, right) = (b.stored_args(known), b.stored_args(inst));
    let is_in_order = || left.iter().eq(right) && b.op(known) == b.op(inst);
    let is_swapped = || {
        matches!((left, right), ([w, x, ..], [y, z, ..]) if (w, x) == (z, y))
            && commutes(b.op(inst)).is_some_and(|alu| b.op(known).alu() == Some(alu))
            && (b.src(known, 0), b.src(known, 1)) == (b.src(inst, 1), b.src(inst, 0))
            && b.srcs(known).skip(2).eq(b.srcs(inst).skip(2))
    };
    (is_in_order() || is_swapped()) && can_merge(b, known, inst)
}

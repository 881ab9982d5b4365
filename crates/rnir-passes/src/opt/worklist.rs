//! The worklist: which passes, and which instructions, the next round of the optimizer must look at.
//!
//! # How it works
//!
//! NIR adds the users of a changed value to a list. Values here have no use lists, so the worklist
//! is kept the other way round. Each ALU instruction has its distance from the nearest change among
//! its sources, which the sweep works out as it goes, since it meets sources before their users.
//! The rules look at most [`RULE_DEPTH`] instructions deep, so one that is further away is skipped:
//!
//! ```text
//! %a = fmul %x, 2.0      was added: distance 1
//! %b = fadd %a, %y       2
//! %c = fneg %b           3
//! %d = fabs %c           4
//! %e = fsqrt %d          5: no rule can see %a from here, and none is tried
//! ```
//!
//! Beside that it holds the use counts, which dead code elimination makes and the rules read, and a
//! flag for each pass that has been given work.

use rnir_ir::{Body, Builder, Modes, Value, ValueMap};

/// How many instructions deep the rules look.
const RULE_DEPTH: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct Worklist {
    /// How often each value is used: exactly after dead code, and about so during a sweep.
    pub uses: ValueMap<u32>,
    /// For an ALU instruction, its distance from the nearest change when the last sweep passed it.
    /// It is 0 for one that is on the list, and for all that is not ALU.
    distances: ValueMap<u8>,
    /// Whether a sweep may find something, besides at instructions that it has just visited.
    pub wants_sweep: bool,
    /// Whether it may find something without its tables: at arithmetic on the list, or at a construct.
    pub wants_rules: bool,
    /// Whether a variable may have become easier to promote.
    pub wants_promotion: bool,
}

impl Worklist {
    /// Starts afresh: everything is to be swept, and no uses are known.
    pub fn reset(&mut self, body: &Body) {
        self.uses.reset(body);
        self.distances.reset(body);
        (self.wants_sweep, self.wants_rules, self.wants_promotion) = (true, false, false);
    }

    /// Has the next sweep look at an instruction and those that use it.
    #[inline]
    pub fn add(&mut self, inst: Value) {
        self.distances[inst] = 0;
        self.wants_sweep = true;
    }

    /// Sets the exact number of a value's uses.
    #[inline]
    pub fn recount(&mut self, body: &Body, value: Value, uses: u32) {
        let assumed = std::mem::replace(&mut self.uses[value], uses);
        if uses < assumed && uses <= 2 && body.op(value).alu().is_some() {
            // It may now go with its user, which is what some rules wait for.
            (self.distances[value], self.wants_rules) = (0, true);
        }
    }

    /// Notes more uses of a value, if its uses have been counted.
    #[inline]
    pub fn add_uses(&mut self, value: Value, more: u32) {
        let uses = self.uses[value];
        if uses != 0 {
            self.uses[value] = uses.saturating_add(more);
        }
    }

    /// Tells whether an ALU instruction, or one that a rule for it can see, has changed since the
    /// last sweep, and notes that this sweep has been here.
    #[inline]
    pub fn visit(&mut self, body: &Body, inst: Value, has_new_args: bool) -> bool {
        let mut distance = 1;
        if !has_new_args && self.distances[inst] != 0 {
            // A source that is not ALU has 0, and is no change. Subtracting 1 wraps that to 255,
            // so that the minimum passes over it.
            let nearest = body.stored_args(inst).iter().fold(RULE_DEPTH - 1, |nearest, &arg| {
                self.distances[arg].wrapping_sub(1).min(nearest)
            });
            distance = nearest + 2;
        }
        self.distances[inst] = distance;
        distance <= RULE_DEPTH
    }

    /// Whether an ALU instruction with resolved arguments is far from every change. It then counts as visited.
    #[inline]
    pub fn passes_over(&mut self, body: &Body, inst: Value) -> bool {
        let is_far = |arg: &Value| self.distances[*arg].wrapping_sub(1) >= RULE_DEPTH - 1;
        let is_settled = self.distances[inst] != 0 && body.stored_args(inst).iter().all(is_far);
        if is_settled {
            self.distances[inst] = RULE_DEPTH + 1;
        }
        is_settled
    }

    /// Has an instruction that the sweep is about to visit again looked at in full.
    #[inline]
    pub fn revisit(&mut self, inst: Value) {
        self.distances[inst] = 0;
    }

    /// Has the next sweep look at every instruction.
    pub fn add_all(&mut self, body: &Body) {
        self.distances.reset(body);
        self.wants_sweep = true;
    }

    /// Has the next sweep look only at these, at those that use them, and at those that change.
    pub fn add_only(&mut self, body: &Body, instructions: &[Value]) {
        for inst in body.walk(body.root()).filter(|&inst| body.op(inst).alu().is_some()) {
            self.distances[inst] = RULE_DEPTH + 1;
        }
        instructions.iter().for_each(|&inst| self.add(inst));
    }

    /// Notes that an instruction other than ALU has changed or gone.
    #[inline]
    pub fn note_change(&mut self, b: &Builder, inst: Value) {
        self.wants_promotion = self.wants_promotion
            || b.args(inst).any(|arg| b.modes(arg).intersects(Modes::LOCAL | Modes::CONSTANT));
    }
}

//! What the passes over one function tell each other, so that a later round looks only where an
//! earlier one changed something.

use rnir_ir::{Body, Builder, Modes, Value, ValueMap};

/// How many instructions deep the rules look.
const RULE_DEPTH: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// How often each value is used: exactly after dead code, and about so during a sweep.
    pub uses: ValueMap<u32>,
    /// For an ALU instruction that a sweep has simplified, one more than its distance from the
    /// nearest change among its sources then. It is 0 if the next sweep must look at it.
    calm: ValueMap<u8>,
    /// Whether a sweep may find something, besides at instructions that it has just visited.
    pub wants_sweep: bool,
    /// Whether a variable may have become easier to promote.
    pub wants_promotion: bool,
}

impl Ledger {
    /// Starts afresh: everything is to be swept, and no uses are known.
    pub fn reset(&mut self, body: &Body) {
        self.uses.reset(body);
        self.calm.reset(body);
        (self.wants_sweep, self.wants_promotion) = (true, false);
    }

    /// Has the next sweep look at an instruction and those that use it.
    #[inline]
    pub fn disturb(&mut self, inst: Value) {
        self.calm[inst] = 0;
        self.wants_sweep = true;
    }

    /// Sets the exact number of a value's uses.
    #[inline]
    pub fn recount(&mut self, body: &Body, value: Value, uses: u32) {
        let assumed = std::mem::replace(&mut self.uses[value], uses);
        if uses < assumed && uses <= 2 && body.op(value).alu().is_some() {
            // It may now go with its user, which is what some rules wait for.
            self.disturb(value);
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
        let mut calm = 1;
        if !has_new_args && self.calm[inst] != 0 {
            // Other instructions have 0, which wraps to far away.
            let nearest = body
                .stored_args(inst)
                .iter()
                .fold(RULE_DEPTH - 1, |nearest, &arg| self.calm[arg].wrapping_sub(1).min(nearest));
            calm = nearest + 2;
        }
        self.calm[inst] = calm;
        calm <= RULE_DEPTH
    }

    /// Has an instruction that the sweep is about to visit again looked at in full.
    #[inline]
    pub fn revisit(&mut self, inst: Value) {
        self.calm[inst] = 0;
    }

    /// Has the next sweep look at every instruction.
    pub fn disturb_all(&mut self, body: &Body) {
        self.calm.reset(body);
        self.wants_sweep = true;
    }

    /// Notes that an instruction other than ALU has changed or gone.
    #[inline]
    pub fn note_change(&mut self, b: &Builder, inst: Value) {
        self.wants_promotion = self.wants_promotion
            || b.args(inst).any(|arg| b.modes(arg).intersects(Modes::LOCAL | Modes::CONSTANT));
    }
}

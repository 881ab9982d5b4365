//! The sweep's way through `if`, `loop` and `switch`.
//!
//! What brings a construct's code into the region around it happens before that code is visited
//! where it can, so that it is simplified together with what follows. No instruction is visited twice.

use rnir_ir::{AluOp, Builder, Flags, Label, Op, Region, Type, Value};

use super::{Simplifications, Sweep};
use crate::opt::control::{branches, breaks, loops, select, switches};
use crate::opt::phis::simplify_phis;
use crate::opt::tree;

impl Sweep {
    /// Visits a construct, and returns the next instruction to visit.
    pub(super) fn construct(
        &mut self,
        b: &mut Builder,
        construct: Value,
        region: Region,
    ) -> Option<Value> {
        let previous = b.previous(construct);
        if self.enabled.contains(Simplifications::BRANCHES) && self.restructure(b, construct) {
            self.note_restructuring();
            self.worklist.wants_promotion = true;
            return previous.map_or(b.first(region), |previous| b.next(previous));
        }
        let is_loop = !self.is_quick && matches!(b.op(construct), Op::Loop(_));
        if is_loop {
            self.memory.enter_loop(construct);
        }
        for position in 0..b.regions(construct).len() {
            let inner = b.regions(construct)[position];
            if let Op::If(_) = b.op(construct) {
                self.learn(b, b.arg(construct, 0), position == 0, inner);
            }
            self.phis(b, inner.label());
            self.region(b, inner);
        }
        if is_loop {
            self.memory.leave_loop();
            self.phis(b, b.regions(construct)[0].label());
        }
        self.conclude(b, construct, region)
    }

    /// The value of a scalar condition here, if it is known.
    pub(super) fn truth(&self, b: &Builder, condition: Value) -> Option<bool> {
        match self.truths.get(&condition) {
            Some(&(truth, region)) if self.scope.contains(region) => Some(truth),
            _ => b.module().as_u64(condition).map(|bits| bits != 0),
        }
    }

    /// Notes that a condition has this value in the rest of a region.
    fn learn(&mut self, b: &Builder, condition: Value, truth: bool, region: Region) {
        if condition.is_instruction() && self.truth(b, condition).is_none() {
            self.truths.insert(condition, (truth, region));
        }
    }

    fn phis(&mut self, b: &mut Builder, label: Label) {
        if !self.is_quick
            && self.enabled.intersects(Simplifications::COPIES | Simplifications::BRANCHES)
            && !b.phis(label).is_empty()
            && simplify_phis(b, label)
        {
            self.note_restructuring();
        }
    }

    /// Simplifies a construct before it is visited, and tells whether that changed it.
    #[inline(never)]
    fn restructure(&mut self, b: &mut Builder, construct: Value) -> bool {
        let room = b.module().limits.nesting.saturating_sub(self.scope.depth);
        match b.op(construct) {
            Op::If(_) => self.restructure_if(b, construct),
            Op::Loop(_) => {
                loops::merge_continue(b, construct)
                    || breaks::unwrap(b, construct, room, &mut self.deepest)
            }
            _ => {
                switches::simplify(b, construct)
                    || breaks::unwrap(b, construct, room, &mut self.deepest)
            }
        }
    }

    fn restructure_if(&mut self, b: &mut Builder, branch: Value) -> bool {
        let condition = b.arg(branch, 0);
        // Either arm will do for an undefined condition.
        if let Some(truth) =
            self.truth(b, condition).or(b.module().is_undef(condition).then_some(false))
        {
            tree::dissolve(b, branch, b.region_pair(branch)[usize::from(!truth)]);
            return true;
        }
        if b.op(condition).alu() == Some(AluOp::Inot)
            && let inner = b.arg(condition, 0)
            && b.ty(inner).is_scalar()
        {
            b.set_arg(branch, 0, inner);
            b.swap_arms(branch);
            return true;
        }
        branches::hoist_continuing_arm(b, branch)
    }

    /// Simplifies a construct that has been visited, and returns the next instruction to visit.
    #[inline(never)]
    fn conclude(&mut self, b: &mut Builder, construct: Value, region: Region) -> Option<Value> {
        let exit = b.exit(construct);
        self.phis(b, exit);
        let (next, is_if) = (b.next(construct), matches!(b.op(construct), Op::If(_)));
        if self.enabled.contains(Simplifications::BRANCHES) {
            let is_cut_off = next.is_some_and(|next| b.op(next) == Op::Unreachable);
            if b.jumps(exit).is_empty() && !is_cut_off && !tree::is_in_continue_region(b, construct)
            {
                b.remove_after(construct);
                b.append(region, Op::Unreachable, Type::VOID, Flags::empty(), &[]);
                self.note_restructuring();
                self.worklist.wants_promotion = true;
                return None;
            }
            if is_if && let &[only] = b.jumps(exit) {
                let truth = b.region_of(only) == Some(b.region_pair(construct)[0]);
                self.learn(b, b.arg(construct, 0), truth, region);
                if branches::hoist_continuing_arm(b, construct) {
                    self.note_restructuring();
                }
            }
        }
        if is_if
            && self.enabled.contains(Simplifications::SELECTS)
            && select::is_worthwhile(b, construct, &self.features)
        {
            self.note_restructuring();
            return select::flatten(b, construct).or(next);
        }
        next
    }
}

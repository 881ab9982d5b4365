//! Copying a body without the code that is known not to run.

use smallvec::SmallVec;

use super::{Body, Copier};
use crate::{Anchor, Cursor, Flags, Op, Region, Step, Type, Value, Walk};

/// What a [pruned copy](Copier::copy_pruned) leaves out.
pub trait Pruning {
    /// Whether an instruction is copied. If not, no instruction that is copied may use it. It is
    /// asked once of each that can run, in tree order.
    fn keeps(&mut self, inst: Value) -> bool;

    /// The arm that takes the place of an `if`. It must end in a jump to the exit.
    fn only_arm(&self, branch: Value) -> Option<Region>;

    /// Whether a region of a construct that stays can run. If not, it gets only an `unreachable`.
    fn can_run(&self, region: Region) -> bool;
}

impl Copier {
    /// Copies a body into a new one, in which nothing is removed or replaced. It never enters what it
    /// leaves out. Afterwards, the copier knows what each value that is still there became.
    pub fn copy_pruned(&mut self, source: &Body, pruning: &mut impl Pruning) -> Body {
        let mut copy = self.start_body(source, source.bound() / 4);
        let (mut walk, mut target) = (Walk::new(source.root()), copy.root());
        // For each open construct: where the code after it goes, and the arm that takes its place.
        let mut open = SmallVec::<[(Region, Option<Region>); 16]>::new();
        let mut args = SmallVec::<[Value; 16]>::new();
        while let Some(step) = walk.step(source) {
            match (step, open.last().and_then(|construct| construct.1)) {
                (Step::Instruction(inst), _) if !pruning.keeps(inst) => {
                    self.bind(inst, Value::NONE)
                }
                (Step::Instruction(inst), Some(_)) if let Op::Jump(exit) = source.op(inst) => {
                    let sources = source.phis(exit).iter().zip(source.args(inst));
                    sources.for_each(|(&phi, arg)| self.bind(phi, self.value(arg)));
                }
                (Step::Instruction(inst), _) => {
                    let is_construct = source.op(inst).exit().is_some();
                    let arm = is_construct.then(|| pruning.only_arm(inst)).flatten();
                    open.extend(is_construct.then_some((target, arm)));
                    if arm.is_none() {
                        args.clear();
                        source.args(inst).for_each(|arg| args.push(self.value(arg)));
                        self.append_copy(source, inst, &args, &mut copy, target);
                    }
                }
                (Step::Enter(region), Some(arm)) if region != arm => {
                    walk.skip_rest();
                    continue;
                }
                (Step::Enter(region), None) if !open.is_empty() => {
                    target = self.region(region);
                    if !pruning.can_run(region) {
                        copy.append(target, Op::Unreachable, Type::VOID, Flags::empty(), &[]);
                        walk.skip_rest();
                        continue;
                    }
                }
                (Step::Exit(_), _) => target = open.pop().expect("the construct was entered").0,
                _ => {}
            }
            if source.has_records()
                && let Some(anchor) = Anchor::after(source, step)
            {
                let records: Vec<_> =
                    source.records_at(anchor).map(|it| self.copy_record(source, it)).collect();
                copy.add_records(copy.anchor_at(Cursor::End(target)), records);
            }
        }
        copy
    }
}

//! `dce`: removes what no effect depends on, down to single components, members and phis.
//!
//! ```text
//! %v = fmul %a, %b                    %v = fmul %a.xy, %b.xy
//! %u = fadd %v, %c              =>    store_deref @out, %v
//! store_deref @out, %v.xy
//! ```
//!
//! A construct goes when nothing in it or from it is needed, and a store when its variable is local
//! and never read.

mod demand;
mod globals;
mod narrow;
mod salvage;

use demand::Demand;
pub(super) use globals::Globals;
pub use globals::remove_dead_variables;
use rnir_ir::{Builder, LabelKind, Modes, Module, Op, Region, Value, ValueMap};
use smallvec::SmallVec;

use super::worklist::Worklist;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "dce",
        "Removes dead instructions, constructs, components, members and stores",
        |module, _| Ok(dce(module)),
    ),
    PassInfo::new(
        "remove-dead-variables",
        "Removes unused globals and specialization constants",
        |module, context| Ok(remove_dead_variables(module, context.options)),
    ),
];

/// Removes dead instructions, constructs, phis, components, members, stores and locals.
pub fn dce(module: &mut Module) -> bool {
    let mut dead = DeadCode::default();
    dead.prepare(module, false);
    module.for_each_body(|b| dead.run(b, &mut Worklist::default()))
}

#[derive(Debug, Default)]
pub(super) struct DeadCode {
    demand: Demand,
    narrowed: ValueMap<u16>,
}

impl DeadCode {
    /// Gets ready for the functions of a module.
    pub fn prepare(&mut self, module: &Module, optimize_size: bool) {
        self.demand.prepare(module);
        self.demand.spares_shuffles = optimize_size;
    }

    /// Cleans one function, and counts its uses.
    pub fn run(&mut self, b: &mut Builder, worklist: &mut Worklist) -> bool {
        self.demand.run(b, worklist);
        let live = &self.demand;
        if b.has_records() {
            salvage::salvage(b, live);
        }
        let mut progress = false;
        for inst in live.dead() {
            // An `if` may now be small enough to go, and a store may have lost its reader.
            let can_vanish = |region: Region| {
                !matches!(b.label_kind(region.label()), LabelKind::Root | LabelKind::Body)
            };
            worklist.wants_rules =
                worklist.wants_rules || b.region_of(inst).is_some_and(can_vanish);
            if b.op(inst).alu().is_none() {
                worklist.note_change(b, inst);
                worklist.wants_rules = true;
                worklist.wants_sweep = worklist.wants_sweep || bears_on_memory(b, inst);
            }
            b.remove(inst);
            progress = true;
        }
        let mut reshaped = false;
        for label in live.labels_with_dead_phis(b).collect::<SmallVec<[_; 8]>>() {
            reshaped |= b.retain_phis(label, |_, phi| live.is_live(phi));
        }
        let locals = b.locals().len();
        b.locals_mut().retain(|&var| live.is_variable_live(var));
        progress |= b.locals().len() != locals;
        for &value in live.partial() {
            let dropped = drop_dead_members(b, live, value);
            reshaped |= dropped;
            worklist.wants_promotion |= dropped;
        }
        worklist.wants_sweep |= reshaped;
        progress | reshaped | narrow::narrow(b, live, &mut self.narrowed, worklist)
    }
}

/// Whether removing an instruction can change what the sweep knows of memory or of other invocations.
fn bears_on_memory(b: &Builder, inst: Value) -> bool {
    match b.op(inst) {
        Op::LOAD => !b.modes(b.arg(inst, 0)).is_in_set(Modes::READ_ONLY),
        op => op.exit().is_some() || !b.effects(inst).is_empty(),
    }
}

/// Takes from an aggregate the members that nothing reads, so that what computed them can go.
fn drop_dead_members(b: &mut Builder, live: &Demand, value: Value) -> bool {
    match b.op(value) {
        Op::Insert(index) if !live.needs_part(value, index) => {
            let whole = b.arg(value, 0);
            b.replace_and_remove(value, whole);
            true
        }
        Op::Insert(_)
            if b.arg(value, 0).is_instruction() && !live.is_live(b.stored_args(value)[0]) =>
        {
            undefine(b, value, 0)
        }
        Op::Construct => (0..b.arg_count(value)).fold(false, |progress, index| {
            let is_dead =
                b.arg(value, index).is_instruction() && !live.needs_part(value, index as u32);
            progress | (is_dead && undefine(b, value, index))
        }),
        Op::LOAD => narrow::split_load(b, live, value),
        _ => false,
    }
}

fn undefine(b: &mut Builder, inst: Value, position: usize) -> bool {
    let ty = b.ty(b.arg(inst, position));
    let undef = b.undef(ty);
    b.set_arg(inst, position, undef);
    true
}

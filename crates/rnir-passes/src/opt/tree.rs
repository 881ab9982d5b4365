//! Edits to the tree of regions that several passes share.

use rnir_ir::{Body, Builder, Cursor, Label, LabelKind, Op, Region, Value};
use smallvec::SmallVec;

pub(crate) type Values = SmallVec<[Value; 8]>;

/// Moves an instruction and all that follow it, the terminator too.
pub(crate) fn move_rest(body: &mut Body, first: Value, to: Cursor) {
    let end = body.terminator(body.region_of(first).expect("the instruction is in a region"));
    let last = body.previous(end).filter(|_| first != end);
    body.move_tail(first, to);
    body.insert(end, last.map_or(to, Cursor::After));
}

/// Moves all of a region but its terminator.
pub(super) fn move_contents(body: &mut Body, region: Region, to: Cursor) {
    if let Some(first) = body.first(region) {
        body.move_tail(first, to);
    }
}

/// An undef for each phi of a label.
pub(crate) fn undefs_for(b: &mut Builder, label: Label) -> Values {
    let (module, body) = b.parts();
    body.phis(label).iter().map(|&phi| module.undef(body.result_type(phi))).collect()
}

/// Replaces a label's phis by values, and takes the arguments from its jumps.
pub(crate) fn bind_phis(body: &mut Body, label: Label, values: &[Value]) {
    for (position, &value) in values.iter().enumerate() {
        body.replace(body.phis(label)[position], value);
    }
    body.retain_phis(label, |_, _| false);
}

/// Replaces the phis of a jump's target by what the jump carries. It must be the only way there.
pub(crate) fn bind_phis_to_jump(body: &mut Body, jump: Value) {
    if let Op::Jump(label) = body.op(jump) {
        let args: Values = body.args(jump).collect();
        bind_phis(body, label, &args);
    }
}

/// Replaces the phis of a loop's body or of a case by their values on entry.
pub(crate) fn bind_phis_on_entry(body: &mut Body, region: Region) {
    let values: Values = body.phis(region.label()).iter().map(|&phi| body.arg(phi, 0)).collect();
    bind_phis(body, region.label(), &values);
}

/// Puts one region of a construct in its place. Nothing in that region but its terminator may jump
/// to a label of the construct.
pub(crate) fn dissolve(b: &mut Builder, construct: Value, region: Region) {
    let (exit, end) = (b.exit(construct), b.terminator(region));
    bind_phis_on_entry(b, region);
    move_contents(b, region, Cursor::Before(construct));
    drop_records(b, construct);
    if b.op(end) == Op::Jump(exit) {
        bind_phis_to_jump(b, end);
    } else if b.op(end) == Op::Unreachable && is_in_continue_region(b, construct) {
        let undefs = undefs_for(b, exit);
        bind_phis(b, exit, &undefs);
    } else {
        b.remove_after(construct);
        b.insert(end, Cursor::After(construct));
    }
    b.remove(construct);
}

/// Drops the debug records of a construct whose code has been moved, copied or found never to run.
#[inline]
pub(super) fn drop_records(body: &mut Body, construct: Value) {
    if body.has_records() {
        (0..body.regions(construct).len())
            .for_each(|at| body.drop_records(body.regions(construct)[at]));
    }
}

/// Whether an instruction stands directly in a continue region, which must keep its last jump.
pub(super) fn is_in_continue_region(body: &Body, inst: Value) -> bool {
    body.region_of(inst)
        .is_some_and(|region| body.label_kind(region.label()) == LabelKind::Continue)
}

/// The labels of a construct: those of its regions, and then its exit.
pub(super) fn labels(body: &Body, construct: Value) -> impl Iterator<Item = Label> {
    body.regions(construct).iter().map(|region| region.label()).chain(body.op(construct).exit())
}

//! Questions about the tree of regions, and moves in it, that several passes share.

use rnir_ir::{Body, Builder, Cursor, Label, LabelKind, Op, Region, Value};
use smallvec::SmallVec;

pub(super) type Values = SmallVec<[Value; 8]>;

/// The region that an instruction or phi is first visible in.
pub(super) fn home(body: &Body, value: Value) -> Option<Region> {
    match body.op(value) {
        Op::Phi(label) => body.label_region(label).or_else(|| body.region_of(body.owner(label)?)),
        _ => body.region_of(value),
    }
}

/// Whether a value is defined in one of a construct's regions, or deeper.
pub(super) fn is_inside(body: &Body, value: Value, construct: Value) -> bool {
    let outer = body.region_of(construct);
    let regions = home(body, value).into_iter().flat_map(|home| body.ancestors(home));
    regions
        .take_while(|&region| Some(region) != outer)
        .any(|region| body.owner(region.label()) == Some(construct))
}

/// By region, whether a loop is nested in it.
pub(super) fn regions_with_loops(body: &Body) -> Vec<bool> {
    let mut holds_loop = vec![false; body.label_bound()];
    for home in body.loops().filter_map(|inst| body.region_of(inst)) {
        let is_new = |region: &Region| !std::mem::replace(&mut holds_loop[region.index()], true);
        body.ancestors(home).take_while(is_new).for_each(drop);
    }
    holds_loop
}

/// The instruction of `region` that is, or holds, `inst`.
pub(super) fn ancestor_in(body: &Body, mut inst: Value, region: Region) -> Value {
    while let Some(own) = body.region_of(inst).filter(|&own| own != region) {
        inst = body.owner(own.label()).expect("the region holds the instruction");
    }
    inst
}

/// Moves an instruction and all that follow it, the terminator too.
pub(super) fn move_rest(body: &mut Body, first: Value, to: Cursor) {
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
pub(super) fn undefs_for(b: &mut Builder, label: Label) -> Values {
    let (module, body) = b.parts();
    body.phis(label).iter().map(|&phi| module.undef(body.result_type(phi))).collect()
}

/// Replaces a label's phis by values, and takes the arguments from its jumps.
pub(super) fn bind_phis(body: &mut Body, label: Label, values: &[Value]) {
    for (position, &value) in values.iter().enumerate() {
        body.replace(body.phis(label)[position], value);
    }
    body.retain_phis(label, |_, _| false);
}

/// Replaces the phis of a jump's target by what the jump carries. It must be the only way there.
pub(super) fn bind_phis_to_jump(body: &mut Body, jump: Value) {
    if let Op::Jump(label) = body.op(jump) {
        let args: Values = body.args(jump).collect();
        bind_phis(body, label, &args);
    }
}

/// Replaces the phis of a loop's body or of a case by their values on entry.
pub(super) fn bind_phis_on_entry(body: &mut Body, region: Region) {
    let values: Values = body.phis(region.label()).iter().map(|&phi| body.arg(phi, 0)).collect();
    bind_phis(body, region.label(), &values);
}

/// Puts one region of a construct in its place. Nothing in that region but its terminator may jump
/// to a label of the construct.
pub(super) fn dissolve(b: &mut Builder, construct: Value, region: Region) {
    let (exit, end) = (b.exit(construct), b.terminator(region));
    bind_phis_on_entry(b, region);
    move_contents(b, region, Cursor::Before(construct));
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

/// Whether an instruction stands directly in a continue region, which must keep its last jump.
pub(super) fn is_in_continue_region(body: &Body, inst: Value) -> bool {
    body.region_of(inst)
        .is_some_and(|region| body.label_kind(region.label()) == LabelKind::Continue)
}

/// The labels of a construct: those of its regions, and then its exit.
pub(super) fn labels(body: &Body, construct: Value) -> impl Iterator<Item = Label> {
    body.regions(construct).iter().map(|region| region.label()).chain(body.op(construct).exit())
}

//! Where values stand in the tree of regions.

use crate::{Body, Op, Region, Value};

/// The region that an instruction or phi is first visible in. Other values have none.
pub fn defining_region(body: &Body, value: Value) -> Option<Region> {
    match body.op(value) {
        Op::Phi(label) => body.label_region(label).or_else(|| body.region_of(body.owner(label)?)),
        _ => body.region_of(value),
    }
}

/// Whether a value is defined in one of a construct's regions, or deeper.
pub fn is_defined_in(body: &Body, value: Value, construct: Value) -> bool {
    let outer = body.region_of(construct);
    let regions = defining_region(body, value).into_iter().flat_map(|own| body.ancestors(own));
    regions
        .take_while(|&region| Some(region) != outer)
        .any(|region| body.owner(region.label()) == Some(construct))
}

/// The instruction of `region` that is, or holds, `inst`.
///
/// # Panics
/// If `inst` is not in the region, at any depth.
pub fn ancestor_in(body: &Body, mut inst: Value, region: Region) -> Value {
    while let Some(own) = body.region_of(inst).filter(|&own| own != region) {
        inst = body.owner(own.label()).expect("the region holds the instruction");
    }
    inst
}

/// Whether every way to `later` runs `earlier` first. It takes a step for each instruction between them.
pub fn dominates(body: &Body, earlier: Value, later: Value) -> bool {
    dominators(body, later).any(|inst| inst == earlier)
}

/// The instructions that have run whenever this one does, from the nearest back: those before it in
/// its region, and in the regions around that. A construct counts, and what is inside it does not.
pub(super) fn dominators(body: &Body, inst: Value) -> impl Iterator<Item = Value> {
    let earlier =
        |&inst: &Value| body.previous(inst).or_else(|| body.owner(body.region_of(inst)?.label()));
    std::iter::successors(earlier(&inst), earlier)
}

/// By each region's [`index`](Region::index), whether a loop is nested in it.
pub fn regions_with_loops(body: &Body) -> Vec<bool> {
    let mut holds_loop = vec![false; body.label_bound()];
    for home in body.loops().filter_map(|inst| body.region_of(inst)) {
        let is_new = |region: &Region| !std::mem::replace(&mut holds_loop[region.index()], true);
        body.ancestors(home).take_while(is_new).for_each(drop);
    }
    holds_loop
}

//! The source locations of inlined code, which gain the call that they were inlined at.

use rnir_ir::{Body, Copier, DebugId, DebugNode, DebugOp, DebugOperand, LocationId, Module};
use rustc_hash::{FxHashMap, FxHashSet};

/// Tells the copier what each location of the callee becomes for a call at `site`.
pub(super) fn bind_locations(
    module: &mut Module,
    copier: &mut Copier,
    callee: &Body,
    site: LocationId,
) {
    let site = module.location(site);
    let Some((scope, set)) =
        site.scope.and_then(|scope| Some((scope, module.debug_node(scope).set?)))
    else {
        return;
    };
    let is_literal = module.text(set) == DebugNode::OPENCL_SET;
    let line = if is_literal { DebugOperand::Literal } else { DebugOperand::Number }(site.line);
    let operands = [line]
        .into_iter()
        .chain([scope].into_iter().chain(site.inlined_at).map(DebugOperand::Node));
    let call = module.add_debug_node(DebugNode::new(set, DebugOp::INLINED_AT, operands));

    let of_records = callee.anchors(callee.root()).flat_map(|anchor| callee.records_at(anchor));
    let all = callee
        .definitions()
        .map(|value| callee.location_id(value))
        .chain(of_records.map(|record| record.location));
    let (mut seen, mut chains) = (FxHashSet::default(), FxHashMap::<DebugId, DebugId>::default());
    for id in all.filter(|&id| seen.insert(id)) {
        let mut location = module.location(id);
        if location.scope.is_none() {
            continue;
        }
        // The calls that were inlined into the callee before now lead on to this one.
        let inner: Vec<_> = module.inlined_calls(location).collect();
        location.inlined_at = Some(inner.into_iter().rev().fold(call, |outer, old| {
            *chains.entry(old).or_insert_with(|| {
                let mut node = module.debug_node(old).clone();
                node.operands.truncate(2);
                node.operands.push(DebugOperand::Node(outer));
                module.add_debug_node(node)
            })
        }));
        copier.bind_location(id, module.intern_location(location));
    }
}

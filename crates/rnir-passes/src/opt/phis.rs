//! Removes phis that choose nothing: those with one source or with sources alike, and those
//! equal to another.

use std::hash::{Hash, Hasher};

use rnir_ir::analysis::{can_speculate, is_defined_in};
use rnir_ir::{AluOp, Builder, Cursor, Label, LabelKind, Op, Src, Value};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::tree;
use super::types::can_merge;

/// Removes the trivial and the duplicate phis of a label.
pub(super) fn simplify_phis(b: &mut Builder, label: Label) -> bool {
    let count = b.phis(label).len();
    let mut distinct = SmallVec::<[(u64, usize); 16]>::new();
    let (mut progress, mut found) = (false, tree::Values::new());
    let is_exit = b.label_region(label).is_none();
    for position in 0..count {
        let phi = b.phis(label)[position];
        found.clear();
        b.args(phi).for_each(|on_entry| found.push(on_entry));
        b.jumps(label).iter().for_each(|&jump| found.push(b.arg(jump, position)));
        let simpler = only_source(b, phi, label, &found).or_else(|| {
            let op = b.op(*found.first()?).alu().filter(|_| is_exit)?;
            if !found.iter().all(|&other| b.op(other).alu() == Some(op)) {
                None
            } else if found.iter().any(|&other| other != found[0]) {
                hoist_common_source(b, label, &found)
            } else {
                (op == AluOp::Vec).then(|| sink_vector(b, label, found[0]))?
            }
        });
        match simpler {
            Some(source) => {
                b.replace(phi, source);
                progress = true;
            }
            None if count > 1 => distinct.push((fingerprint(phi, &found), position)),
            None => {}
        }
    }
    distinct.sort_unstable();
    for alike in distinct.chunk_by(|a, b| a.0 == b.0) {
        let first = b.phis(label)[alike[0].1];
        for &(_, position) in &alike[1..] {
            let phi = b.phis(label)[position];
            if can_merge(b, phi, first) && sources(b, phi).eq(sources(b, first)) {
                let flags = b.flags(first).merge(b.flags(phi));
                b.set_flags(first, flags);
                b.replace(phi, first);
                progress = true;
            }
        }
    }
    progress && b.retain_phis(label, |body, phi| body.resolve(phi) == phi)
}

/// The one value that a phi takes, itself and undefs aside, if that value is visible where it is.
fn only_source(b: &mut Builder, phi: Value, label: Label, sources: &[Value]) -> Option<Value> {
    let only = {
        let mut others =
            sources.iter().copied().filter(|&source| source != phi && !b.module().is_undef(source));
        let first = others.next();
        others.all(|other| Some(other) == first).then_some(first)?
    };
    let ty = b.ty(phi);
    let Some(source) = only else { return Some(b.undef(ty)) };
    let construct = b.owner(label)?;
    let is_header_phi = || b.op(source) == Op::Phi(b.regions(construct)[0].label());
    let is_visible = !is_defined_in(b, source, construct)
        || b.label_kind(label) == LabelKind::Continue && is_header_phi();
    is_visible.then_some(source)
}

/// Moves to before a construct what each way to its exit computes alike, and returns that.
fn hoist_common_source(b: &mut Builder, label: Label, sources: &[Value]) -> Option<Value> {
    let (construct, &first) = (b.owner(label)?, sources.first()?);
    let is_alike = |&other: &Value| {
        b.args(other).eq(b.args(first)) && b.op(other) == b.op(first) && can_merge(b, other, first)
    };
    let can_move = |&source: &Value| {
        is_defined_in(b, source, construct) && can_speculate(b.code(), source, construct)
    };
    let is_common = sources[1..].iter().all(is_alike)
        && sources.iter().all(can_move)
        && !b.args(first).any(|arg| is_defined_in(b, arg, construct));
    if !is_common {
        return None;
    }
    // All become one, since which of them is first says nothing about the shader.
    for &source in sources.iter().filter(|&&source| source != first) {
        let flags = b.flags(first).merge(b.flags(source));
        b.set_flags(first, flags);
        b.replace_and_remove(source, first);
    }
    b.insert(first, Cursor::Before(construct));
    Some(first)
}

/// Puts a vector together after a construct, if its phi only carries it out. The components leave
/// by phis of their own, which cost nothing in SPIR-V, and what follows can read through the `vec`.
fn sink_vector(b: &mut Builder, label: Label, vector: Value) -> Option<Value> {
    let construct = b.owner(label)?;
    let mut lanes: SmallVec<[Src; 4]> = b.srcs(vector).collect();
    for position in 0..lanes.len() {
        let inner = lanes[position].value;
        if is_defined_in(b, inner, construct) {
            let ty = b.ty(inner);
            let outer = b.add_phi(label, ty, None, |_, _| inner);
            lanes.iter_mut().filter(|lane| lane.value == inner).for_each(|lane| lane.value = outer);
        }
    }
    b.cursor = Cursor::After(construct);
    Some(b.alu_with(AluOp::Vec, b.ty(vector), b.flags(vector), &lanes))
}

/// A phi's sources, with `None` for itself, so that two that only feed themselves compare equal.
fn sources(b: &Builder, phi: Value) -> impl Iterator<Item = Option<Value>> {
    b.phi_sources(phi).map(move |source| (source != phi).then_some(source))
}

fn fingerprint(phi: Value, sources: &[Value]) -> u64 {
    let mut hasher = FxHasher::default();
    sources.iter().filter(|&&source| source != phi).for_each(|source| source.hash(&mut hasher));
    hasher.finish()
}

//! Removes phis that choose nothing: those with one source or with sources alike, and those
//! equal to another.

use std::hash::{Hash, Hasher};

use rnir_ir::{AluOp, Builder, Cursor, Label, LabelKind, Op, Src, Value};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::speculation::can_speculate;
use super::tree;

/// Removes the trivial and the duplicate phis of a label.
pub(super) fn simplify_phis(b: &mut Builder, label: Label) -> bool {
    let count = b.phis(label).len();
    let mut distinct = SmallVec::<[(u64, usize); 16]>::new();
    let mut progress = false;
    for position in 0..count {
        let phi = b.phis(label)[position];
        let simpler = only_source(b, phi).or_else(|| {
            let is_exit = b.label_region(label).is_none();
            let is_computed = is_exit
                && b.phi_sources(phi).next().is_some_and(|first| b.op(first).alu().is_some());
            is_computed.then(|| {
                hoist_common_source(b, phi, label).or_else(|| sink_vector(b, phi, label))
            })?
        });
        match simpler {
            Some(source) => {
                b.replace(phi, source);
                progress = true;
            }
            None if count > 1 => distinct.push((fingerprint(b, phi), position)),
            None => {}
        }
    }
    distinct.sort_unstable();
    for alike in distinct.chunk_by(|a, b| a.0 == b.0) {
        let first = b.phis(label)[alike[0].1];
        for &(_, position) in &alike[1..] {
            let phi = b.phis(label)[position];
            if b.ty(phi).same_shape(b.ty(first)) && sources(b, phi).eq(sources(b, first)) {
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
fn only_source(b: &mut Builder, phi: Value) -> Option<Value> {
    let Op::Phi(label) = b.op(phi) else { return None };
    let only = {
        let mut others =
            b.phi_sources(phi).filter(|&source| source != phi && !b.module().is_undef(source));
        let first = others.next();
        others.all(|other| Some(other) == first).then_some(first)?
    };
    let ty = b.ty(phi);
    let Some(source) = only else { return Some(b.undef(ty)) };
    let construct = b.owner(label)?;
    let is_header_phi = || b.op(source) == Op::Phi(b.regions(construct)[0].label());
    let is_visible = !tree::is_inside(b, source, construct)
        || b.label_kind(label) == LabelKind::Continue && is_header_phi();
    is_visible.then_some(source)
}

/// Moves to before a construct what each way to its exit computes alike, and returns that.
fn hoist_common_source(b: &mut Builder, phi: Value, label: Label) -> Option<Value> {
    let construct = b.owner(label)?;
    let first = b.phi_sources(phi).next()?;
    let is_alike = |other| {
        b.op(other) == b.op(first)
            && b.args(other).eq(b.args(first))
            && b.ty(other).same_shape(b.ty(first))
    };
    let is_common = b.phi_sources(phi).all(is_alike)
        && b.phi_sources(phi).any(|other| other != first)
        && b.phi_sources(phi)
            .all(|source| tree::is_inside(b, source, construct) && can_speculate(b.code(), source))
        && !b.args(first).any(|arg| tree::is_inside(b, arg, construct));
    if !is_common {
        return None;
    }
    // All become one, since which of them is first says nothing about the shader.
    for source in b.phi_sources(phi).filter(|&source| source != first).collect::<tree::Values>() {
        let flags = b.flags(first).merge(b.flags(source));
        b.set_flags(first, flags);
        b.replace_and_remove(source, first);
    }
    b.insert(first, Cursor::Before(construct));
    Some(first)
}

/// Puts a vector together after a construct, if its phi only carries it out. The components leave
/// by phis of their own, which cost nothing in SPIR-V, and what follows can read through the `vec`.
fn sink_vector(b: &mut Builder, phi: Value, label: Label) -> Option<Value> {
    let construct = b.owner(label)?;
    let vector =
        b.phi_sources(phi).next().filter(|&first| b.op(first).alu() == Some(AluOp::Vec))?;
    if b.phi_sources(phi).any(|other| other != vector) {
        return None;
    }
    let mut lanes: SmallVec<[Src; 4]> = b.srcs(vector).collect();
    for position in 0..lanes.len() {
        let inner = lanes[position].value;
        if tree::is_inside(b, inner, construct) {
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

fn fingerprint(b: &Builder, phi: Value) -> u64 {
    let mut hasher = FxHasher::default();
    sources(b, phi).for_each(|source| source.hash(&mut hasher));
    hasher.finish()
}

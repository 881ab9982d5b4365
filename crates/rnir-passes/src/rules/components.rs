//! Rewrites that look at single components, which the rule language cannot name.

use rnir_ir::{AluOp, Builder, Src, Swizzle, Value};
use smallvec::SmallVec;

use super::{known_lanes, only_stored};

pub fn rewrite(b: &mut Builder, inst: Value, op: AluOp) -> Option<Src> {
    match op {
        AluOp::VectorExtract => {
            let index = known_index(b, inst, 1)?;
            Some(b.src(inst, 0).then(Swizzle::single(index)))
        }
        AluOp::VectorInsert => {
            let (index, vector, new) = (known_index(b, inst, 2)?, b.src(inst, 0), b.src(inst, 1));
            Some(gather(b, inst, |lane| if lane == index { new } else { lane_of(vector, lane) }))
        }
        _ if !op.is_per_component() || b.result_type(inst).is_scalar() => None,
        AluOp::Bcsel if b.arg(inst, 0).is_constant() => known_choice(b, inst),
        _ => splat(b, inst, op),
    }
}

/// A constant index that is in range of the first operand.
fn known_index(b: &Builder, inst: Value, position: usize) -> Option<u32> {
    let index = known_lanes(b.code(), b.src(inst, position))?.get(0);
    (index < b.src(inst, 0).swizzle.len().into()).then_some(index as u32)
}

/// `bcsel((true, false), a, b)` is `vec(a.x, b.y)`.
fn known_choice(b: &mut Builder, inst: Value) -> Option<Src> {
    let choice = known_lanes(b.code(), b.src(inst, 0))?;
    let arms = [b.src(inst, 2), b.src(inst, 1)];
    Some(gather(b, inst, |lane| lane_of(arms[choice.get(lane as usize) as usize], lane)))
}

/// `fadd(a.xxx, b.yyy)` is `fadd(a.x, b.y).xxx`.
fn splat(b: &mut Builder, inst: Value, op: AluOp) -> Option<Src> {
    let ty = b.result_type(inst);
    if !b.srcs(inst).all(|src| is_uniform(b, src)) || only_stored(b.code(), inst, op) {
        return None;
    }
    let srcs: SmallVec<[Src; 4]> = b.srcs(inst).map(|src| lane_of(src, 0)).collect();
    let flags = b.flags(inst);
    let scalar = b.alu_exact(op, ty.component(), flags, &srcs);
    Some(Src::new(scalar, Swizzle::splat(0, ty.components())))
}

/// Whether all components of a source are the same.
#[inline]
fn is_uniform(b: &Builder, src: Src) -> bool {
    src.swizzle.is_splat()
        || b.module()
            .as_bits(src.value)
            .is_some_and(|lanes| lanes.iter().all(|&lane| lane == lanes[0]))
}

fn lane_of(src: Src, lane: u32) -> Src {
    Src::component(src.value, src.swizzle.get(lane))
}

/// A vector like `inst` from a source for each component.
fn gather(b: &mut Builder, inst: Value, lane: impl FnMut(u32) -> Src) -> Src {
    let (ty, flags) = (b.result_type(inst), b.flags(inst));
    let srcs: SmallVec<[Src; 4]> = (0..ty.components()).map(lane).collect();
    let vector = b.alu_exact(AluOp::Vec, ty, flags, &srcs);
    b.whole(vector)
}

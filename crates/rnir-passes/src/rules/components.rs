//! Rewrites that look at single components, which the rule language cannot name.

use rnir_ir::analysis::known_lanes;
use rnir_ir::{AluOp, Builder, Flags, Lanes, Op, Src, Swizzle, Value};
use smallvec::SmallVec;

use super::splat::{is_splat, lane_of};
use super::table::Needs;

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
        AluOp::Fdot => sparse_dot(b, inst),
        AluOp::MatTimesVec | AluOp::VecTimesMat | AluOp::MatTimesMat => sparse_product(b, inst, op),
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

/// `fdot(a, (1, 0, 2))` is `fdot(a.xz, (1, 2))`, and `fdot(a, (0, 3, 0))` is `fmul(a.y, 3)`.
fn sparse_dot(b: &mut Builder, inst: Value) -> Option<Src> {
    let (factors, flags) = known_factor(b, inst, 1)?;
    let kept: Swizzle =
        (0..factors.count() as u32).filter(|&lane| factors.float(lane as usize) != 0.0).collect();
    let op = match kept.len() {
        len if len as usize == factors.count() => return None,
        1 => AluOp::Fmul,
        2..=4 => AluOp::Fdot,
        _ => return None,
    };
    let (ty, srcs) = (b.result_type(inst), [0, 1].map(|position| b.src(inst, position).then(kept)));
    Some(Src::component(b.alu_with(op, ty, flags, &srcs), 0))
}

/// The identity matrix changes nothing, and a unit vector picks a column.
fn sparse_product(b: &mut Builder, inst: Value, op: AluOp) -> Option<Src> {
    let (position, (factor, _)) =
        (0..2).find_map(|position| Some((position, known_factor(b, inst, position)?)))?;
    let (ty, other) = (factor.ty(), b.src(inst, 1 - position));
    let is_one_at = |one: &dyn Fn(usize) -> bool| {
        (0..factor.count()).all(|lane| factor.float(lane) == f64::from(one(lane)))
    };
    if ty.is_matrix() {
        let diagonal = |lane| lane % (ty.components() as usize + 1) == 0;
        return (ty.columns() == ty.components() && is_one_at(&diagonal)).then_some(other);
    }
    let column = (0..factor.count())
        .find(|&column| op == AluOp::MatTimesVec && is_one_at(&|lane| lane == column))?;
    let ty = b.result_type(inst);
    let column = b.emit(Op::Extract(column as u32), ty, Flags::empty(), &[other.value]);
    Some(b.whole(column))
}

/// A constant operand and the marks of a product, if its terms with a zero factor may be dropped.
fn known_factor(b: &Builder, inst: Value, position: usize) -> Option<(Lanes, Flags)> {
    let (factor, flags) = (known_lanes(b.code(), b.src(inst, position))?, b.flags(inst));
    (Needs::ZERO | Needs::FINITE).allowed_by(flags).then_some((factor, flags))
}

/// `fadd(a.xxx, b.yyy)` is `fadd(a.x, b.y).xxx`.
fn splat(b: &mut Builder, inst: Value, op: AluOp) -> Option<Src> {
    let ty = b.result_type(inst);
    if !b.srcs(inst).all(|src| is_splat(b.code(), src)) {
        return None;
    }
    let srcs: SmallVec<[Src; 4]> = b.srcs(inst).map(|src| lane_of(src, 0)).collect();
    let flags = b.flags(inst);
    let scalar = b.alu_with(op, ty.component(), flags, &srcs);
    Some(Src::new(scalar, Swizzle::splat(0, ty.components())))
}

/// A vector like `inst` from a source for each component.
fn gather(b: &mut Builder, inst: Value, lane: impl FnMut(u32) -> Src) -> Src {
    let (ty, flags) = (b.result_type(inst), b.flags(inst));
    let srcs: SmallVec<[Src; 4]> = (0..ty.components()).map(lane).collect();
    let vector = b.alu_with(AluOp::Vec, ty, flags, &srcs);
    b.whole(vector)
}

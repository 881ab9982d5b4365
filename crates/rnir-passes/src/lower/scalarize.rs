//! `scalarize`: vector arithmetic and phis become scalar.
//!
//! ```text
//! %0 = fadd %a, %b                =>  %0 = fadd %a.x, %b.x
//! %1 = fdot %0, %c                    %1 = fadd %a.y, %b.y
//!                                     %2 = fmul %0, %c.x
//!                                     %3 = fmul %1, %c.y
//!                                     %4 = fadd %2, %3
//! ```
//!
//! It leaves `vec`, `mov`, `bitcast` and packing, and passes over matrices: those are for
//! `lower-composites`.

use std::convert::Infallible;

use rnir_ir::{
    AluOp, Arg, Builder, Code, Module, Op, Rewrite, Rounding, Src, Swizzle, Type, Value,
};
use smallvec::SmallVec;

use super::support::{Splitting, lower_bodies, split_phis};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "scalarize",
    "Turns vector arithmetic and phis into scalar ones",
    |module, _| Ok(scalarize(module)),
)];

type Scalars = SmallVec<[Src; 4]>;

/// Turns vector ALU instructions and phis into one per component, and expands `fdot`, `any`,
/// `flength` and the other functions of whole vectors. Sums run from the first component on.
pub fn scalarize(module: &mut Module) -> bool {
    let Ok(progress) = lower_bodies(module, |b| {
        let split = split_phis(b, &Components);
        Ok::<_, Infallible>(
            split | b.rewrite_each(|b, inst| Some(lower(b, inst, b.op(inst).alu()?))),
        )
    });
    progress
}

/// As [`scalarize`], for the ALU instructions that `filter` picks. Phis stay.
pub fn scalarize_with(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    let Ok(progress) = lower_bodies(module, |b| {
        Ok::<_, Infallible>(b.rewrite_each(|b, inst| {
            let op = b.op(inst).alu().filter(|&op| !is_scalar_alu(op, b.ty(inst)))?;
            filter(b.code(), inst).then(|| lower(b, inst, op))
        }))
    });
    progress
}

/// Whether an ALU instruction is one that the pass leaves.
pub(super) fn is_scalar_alu(op: AluOp, ty: Type) -> bool {
    if op.is_per_component() { ty.is_scalar() || op == AluOp::Mov } else { moves_bits(op) }
}

fn moves_bits(op: AluOp) -> bool {
    matches!(op, AluOp::Vec | AluOp::Bitcast) || op.is_packing()
}

fn lower(b: &mut Builder, inst: Value, op: AluOp) -> Rewrite {
    let ty = b.ty(inst);
    if is_scalar_alu(op, ty) {
        return look_through_vectors(b, inst, op);
    }
    if ty.is_matrix() || b.args(inst).any(|arg| b.ty(arg).is_matrix()) {
        return Rewrite::Keep;
    }
    let operands: SmallVec<[Scalars; 3]> =
        (0..b.arg_count(inst)).map(|at| scalars(b, b.src(inst, at))).collect();
    if !op.is_per_component() {
        return expand(b, op, ty, &operands).into();
    }
    let flags = b.flags(inst);
    gather(b, ty, |b, lane| {
        let srcs: Scalars =
            operands.iter().map(|operand| operand[lane.min(operand.len() - 1)]).collect();
        b.alu_with(op, ty.component(), flags, &srcs)
    })
    .into()
}

/// Makes an instruction read the scalars that a `vec` or `mov` only hands on.
fn look_through_vectors(b: &mut Builder, inst: Value, op: AluOp) -> Rewrite {
    let old: Scalars = b.srcs(inst).collect();
    let direct = |&src: &Src| if src.swizzle.len() == 1 { origin(b, src) } else { src };
    let new: Scalars = old.iter().map(direct).collect();
    if op == AluOp::Mov
        && b.ty(new[0].value).is_scalar()
        && b.ty(inst).is_scalar()
        && b.flags(inst).is_empty()
    {
        return new[0].value.into();
    }
    if new != old {
        b.rewrite_alu(inst, op, &new);
    }
    (new != old).into()
}

/// The first value that holds one component.
pub(super) fn origin(b: &mut Builder, mut src: Src) -> Src {
    loop {
        let lane = src.swizzle.get(0);
        src = match b.op(src.value) {
            // A marked copy says something of its own.
            _ if b.flags(src.value).contains(rnir_ir::Flags::NON_UNIFORM) => return src,
            Op::Alu(AluOp::Vec, _) => b.src(src.value, lane as usize),
            Op::Alu(AluOp::Mov, _) => b.src(src.value, 0).then(Swizzle::single(lane)),
            Op::Constant => {
                let part = b.module_mut().constant_part(src.value, lane);
                return part.map_or(src, |part| part.x());
            }
            _ => return src,
        };
    }
}

fn scalars(b: &mut Builder, src: Src) -> Scalars {
    src.swizzle.iter().map(|lane| origin(b, Src::component(src.value, lane))).collect()
}

/// A scalar or vector of what `component` makes for each lane.
fn gather(
    b: &mut Builder,
    ty: Type,
    mut component: impl FnMut(&mut Builder, usize) -> Value,
) -> Value {
    let parts: SmallVec<[Value; 4]> =
        (0..ty.components() as usize).map(|lane| component(b, lane)).collect();
    if ty.is_scalar() { parts[0] } else { b.construct(ty, &parts) }
}

/// The functions of whole vectors, by the formulas that define them.
fn expand(b: &mut Builder, op: AluOp, ty: Type, operands: &[Scalars]) -> Option<Value> {
    Some(match (op, operands) {
        (AluOp::Any, [a]) => fold(b, AluOp::Ior, a),
        (AluOp::All, [a]) => fold(b, AluOp::Iand, a),
        (AluOp::Fdot, [u, v]) => dot(b, u, v),
        (AluOp::Flength, [v]) => length(b, v),
        (AluOp::Fdistance, [u, v]) => {
            let difference: Scalars = u.iter().zip(v).map(|(&u, &v)| b.fsub(u, v).x()).collect();
            length(b, &difference)
        }
        (AluOp::Fnormalize, [v]) => {
            let length = length(b, v);
            gather(b, ty, |b, lane| b.fdiv(v[lane], length))
        }
        (AluOp::Fcross, [u, v]) => gather(b, ty, |b, lane| {
            let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
            let (plus, minus) = (b.fmul(u[next], v[last]), b.fmul(u[last], v[next]));
            b.fsub(plus, minus)
        }),
        (AluOp::Ffaceforward, [normal, incident, reference]) => {
            let cosine = dot(b, reference, incident);
            let faces = b.flt(cosine, 0.0);
            gather(b, ty, |b, lane| {
                let flipped = b.fneg(normal[lane]);
                b.bcsel(faces, normal[lane], flipped)
            })
        }
        (AluOp::Freflect, [incident, normal]) => {
            let cosine = dot(b, normal, incident);
            let twice = b.fadd(cosine, cosine);
            gather(b, ty, |b, lane| {
                let bounce = b.fmul(twice, normal[lane]);
                b.fsub(incident[lane], bounce)
            })
        }
        (AluOp::Frefract, [incident, normal, eta]) => refract(b, ty, incident, normal, eta[0]),
        (AluOp::VectorExtract, [vector, index]) => {
            let first = b.imm(vector[0]);
            (1u32..).zip(&vector[1..]).fold(first, |so_far, (lane, &component)| {
                let is_picked = b.ieq(index[0], lane);
                b.bcsel(is_picked, component, so_far)
            })
        }
        (AluOp::VectorInsert, [vector, component, index]) => gather(b, ty, |b, lane| {
            let is_picked = b.ieq(index[0], lane as u32);
            b.bcsel(is_picked, component[0], vector[lane])
        }),
        _ => return None,
    })
}

fn fold(b: &mut Builder, op: AluOp, terms: &[Src]) -> Value {
    let total = terms[1..]
        .iter()
        .fold(Arg::from(terms[0]), |sum, &term| b.alu(op, &[sum, term.into()]).into());
    b.imm(total)
}

fn dot(b: &mut Builder, u: &[Src], v: &[Src]) -> Value {
    let products: Scalars = u.iter().zip(v).map(|(&u, &v)| b.fmul(u, v).x()).collect();
    fold(b, AluOp::Fadd, &products)
}

fn length(b: &mut Builder, v: &[Src]) -> Value {
    if let [scalar] = *v {
        return b.fabs(scalar);
    }
    let square = dot(b, v, v);
    b.fsqrt(square)
}

fn refract(b: &mut Builder, ty: Type, incident: &[Src], normal: &[Src], eta: Src) -> Value {
    let eta = b.imm(eta);
    let eta = b.convert_float(eta, ty.bits(), Rounding::Any);
    let cosine = dot(b, normal, incident);
    let (eta_squared, cosine_squared) = (b.fmul(eta, eta), b.fmul(cosine, cosine));
    let sine_squared = b.fsub(1.0, cosine_squared);
    let refracted_sine_squared = b.fmul(eta_squared, sine_squared);
    let k = b.fsub(1.0, refracted_sine_squared);
    let (is_reflected, along, root) = (b.flt(k, 0.0), b.fmul(eta, cosine), b.fsqrt(k));
    let bend = b.fadd(along, root);
    gather(b, ty, |b, lane| {
        let (scaled, bent) = (b.fmul(eta, incident[lane]), b.fmul(bend, normal[lane]));
        let refracted = b.fsub(scaled, bent);
        b.bcsel(is_reflected, 0.0, refracted)
    })
}

/// Vectors cross jumps as their components.
struct Components;

impl Splitting for Components {
    fn piece_types(&self, _: &Builder, ty: Type) -> Option<Vec<Type>> {
        ty.is_vector().then(|| vec![ty.component(); ty.components() as usize])
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        pieces.extend((0..b.ty(value).components()).map(|lane| b.channel(value, lane)));
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        b.construct(ty, pieces)
    }
}

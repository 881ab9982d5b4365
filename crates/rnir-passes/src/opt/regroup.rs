//! The regrouping of `--fast-math` that needs to see more than a rule does.
//!
//! ```text
//! %a = fmul %varying, %gain         %g = fmul %gain, %exposure     the same for a whole draw
//! %b = fmul %a, %exposure     =>    %b = fmul %varying, %g
//!
//! %x = fdiv %p, %w                  %r = fdiv 1.0, %w
//! %y = fdiv %q, %w            =>    %x = fmul %p, %r
//!                                   %y = fmul %q, %r
//! ```
//!
//! Drivers compute uniform work once, ahead of the shader or on a scalar unit, if it stands apart.

use rnir_ir::analysis::Features;
use rnir_ir::{
    AluOp, Builder, Cursor, Flags, Modes, Op, Region, Src, Swizzle, Value, ValueMap, float_to_bits,
};
use rustc_hash::FxHashMap;

use super::worklist::Worklist;

/// Regroups a function whose uses have been counted, and tells whether it changed.
pub(super) fn regroup(b: &mut Builder, worklist: &mut Worklist) -> bool {
    let (features, mut progress) = (Features::of(b.module()), false);
    let mut is_uniform = ValueMap::<bool>::new();
    // The first division by each scalar in a region, and the reciprocal once there is a second.
    let mut divisions = FxHashMap::<(Region, Src), (Value, Option<Value>)>::default();
    for inst in b.walk(b.root()).collect::<Vec<_>>() {
        is_uniform[inst] = follows_from_uniforms(b, inst, &is_uniform);
        if !is_free(b, inst)
            || features.has_float_modes()
            || !features.can_compute(b.result_type(inst))
        {
            continue;
        }
        match (b.op(inst).alu(), b.region_of(inst)) {
            (Some(op @ (AluOp::Fadd | AluOp::Fmul)), _) if !is_uniform[inst] => {
                progress |= group_uniforms(b, inst, op, &mut is_uniform, worklist);
            }
            (Some(AluOp::Fdiv), Some(region)) if let Some(divisor) = scalar_divisor(b, inst) => {
                let (first, reciprocal) =
                    divisions.entry((region, divisor)).or_insert((inst, None));
                if *first != inst && b.flags(*first) == b.flags(inst) {
                    let reciprocal =
                        *reciprocal.get_or_insert_with(|| share_reciprocal(b, *first, divisor));
                    multiply_by(b, inst, reciprocal);
                    progress = true;
                }
            }
            _ => {}
        }
    }
    if progress {
        worklist.add_all(b);
    }
    progress
}

/// Whether nothing restricts how an instruction is computed, and it has all its bits.
fn is_free(b: &Builder, inst: Value) -> bool {
    !b.flags(inst).intersects(Flags::FLOAT_RESTRICTIONS | Flags::RELAXED_PRECISION)
}

fn follows_from_uniforms(b: &Builder, inst: Value, is_uniform: &ValueMap<bool>) -> bool {
    let is_pure = match b.op(inst) {
        Op::LOAD => b.modes(b.arg(inst, 0)).is_in_set(Modes::UBO | Modes::PUSH_CONSTANT),
        op => matches!(op, Op::Alu(..) | Op::Extract(_) | Op::DerefStruct(_) | Op::DerefArray),
    };
    is_pure && b.args(inst).all(|arg| !arg.is_instruction() || is_uniform[arg])
}

/// `(x op u) op v` becomes `x op (u op v)`. Constants and splats are left to the rules.
fn group_uniforms(
    b: &mut Builder,
    inst: Value,
    op: AluOp,
    is_uniform: &mut ValueMap<bool>,
    worklist: &Worklist,
) -> bool {
    let uniform_last = |inst: Value| {
        let (first, second) = (b.src(inst, 0), b.src(inst, 1));
        let (other, uniform) =
            if is_uniform[first.value] { (second, first) } else { (first, second) };
        let is_splat = |src: Src| src.swizzle.len() > 1 && src.swizzle.is_splat();
        (is_uniform[uniform.value] && !is_splat(uniform) && !is_splat(other))
            .then_some((other, uniform))
    };
    let Some((inner, v)) = uniform_last(inst) else { return false };
    let is_alike = b.op(inner.value).alu() == Some(op) && inner == b.whole(inner.value);
    if !is_alike || !is_free(b, inner.value) || worklist.uses[inner.value] != 1 {
        return false;
    }
    let Some((x, u)) = uniform_last(inner.value) else { return false };
    b.cursor = Cursor::Before(inst);
    let group = b.alu_with(op, b.ty(inst), Flags::empty(), &[u, v]);
    is_uniform[group] = true;
    let group = b.whole(group);
    b.rewrite_alu(inst, op, &[x, group]);
    true
}

/// The divisor, if it is one scalar for all components, and neither side is a constant.
fn scalar_divisor(b: &Builder, division: Value) -> Option<Src> {
    let divisor = b.src(division, 1);
    let is_shared = b.args(division).all(Value::is_instruction) && divisor.swizzle.is_splat();
    is_shared.then(|| Src::component(divisor.value, divisor.swizzle.get(0)))
}

fn share_reciprocal(b: &mut Builder, first: Value, divisor: Src) -> Value {
    let ty = b.ty(first).component();
    let one = b.module_mut().const_splat(ty, float_to_bits(1.0, ty.bits()));
    b.cursor = Cursor::Before(first);
    let reciprocal = b.alu_with(AluOp::Fdiv, ty, Flags::empty(), &[b.whole(one), divisor]);
    multiply_by(b, first, reciprocal);
    reciprocal
}

fn multiply_by(b: &mut Builder, division: Value, reciprocal: Value) {
    let each = Src::new(reciprocal, Swizzle::splat(0, b.ty(division).components()));
    let dividend = b.src(division, 0);
    b.rewrite_alu(division, AluOp::Fmul, &[dividend, each]);
}

//! HLSL front ends interpolate the *value* of an input, which SPIR-V does not allow. Once copies are
//! gone and that value is seen to be a load, the interpolation takes the load's address.

use rnir_ir::spv::Glsl;
use rnir_ir::{
    AluOp, Builder, GenericId, IndicesId, Intrinsic, Modes, Op, Operand, Src, Type, Value,
};

use super::Simplified;
use crate::opt::tree::Values;

pub(super) fn find_input(b: &mut Builder, inst: Value, id: GenericId) -> Simplified {
    let generic = b.module().generic(id);
    let is_glsl = generic.set.is_some_and(|set| b.module().text(set) == "GLSL.std.450");
    let intrinsic = match generic.operands[..] {
        [Operand::Literal(number), Operand::Arg(_), ref rest @ ..] if is_glsl => {
            match (Glsl(number), rest) {
                (Glsl::INTERPOLATE_AT_CENTROID, []) => Intrinsic::InterpDerefAtCentroid,
                (Glsl::INTERPOLATE_AT_SAMPLE, [Operand::Arg(ty)]) if ty.same_shape(Type::U32) => {
                    Intrinsic::InterpDerefAtSample
                }
                (Glsl::INTERPOLATE_AT_OFFSET, [Operand::Arg(ty)]) if ty.same_shape(Type::VEC2) => {
                    Intrinsic::InterpDerefAtOffset
                }
                _ => return Simplified::Stays,
            }
        }
        _ => return Simplified::Stays,
    };
    let value = b.arg(inst, 0);
    let part = if b.op(value).alu() == Some(AluOp::Mov) { b.src(value, 0) } else { b.whole(value) };
    let load = part.value;
    if b.op(load) != Op::LOAD
        || b.modes(b.arg(load, 0)) != Modes::INPUT
        || !b.ty(value).same_shape(b.ty(inst))
    {
        return Simplified::Stays;
    }
    let args: Values = b.args(load).chain(b.args(inst).skip(1)).collect();
    let whole = b.emit(Op::Intrinsic(intrinsic, IndicesId::ZERO), b.ty(load), b.flags(inst), &args);
    Simplified::Becomes(b.src_value(Src::new(whole, part.swizzle)))
}

//! Constant folding, by the evaluators of the opcode table.

use rnir_ir::{AluClass, AluOp, Builder, Constant, Flags, Lanes, Module, Src, Type, Value};
use smallvec::SmallVec;

use super::Sweep;

impl Sweep {
    /// The result of an ALU instruction whose sources are all known, unless it is undefined or the
    /// device might compute other bits where that matters.
    #[inline]
    pub(super) fn fold(&self, b: &mut Builder, inst: Value, op: AluOp) -> Option<Value> {
        if !b.stored_args(inst).iter().all(|arg| arg.is_constant()) {
            return None;
        }
        let ty = b.result_type(inst);
        let is_float =
            op.result_class() == AluClass::Float || op.operand_class(0) == AluClass::Float;
        let is_exact = b.flags(inst).contains(Flags::EXACT);
        if !self.arithmetic.can_compute(ty)
            || is_float && self.arithmetic.has_float_modes
            || is_exact && is_float && !has_one_right_result(op)
        {
            return None;
        }
        evaluate(b, inst, op, ty)
    }
}

/// Whether Vulkan demands the correctly rounded result.
fn has_one_right_result(op: AluOp) -> bool {
    use AluOp::*;
    op.result_class() == AluClass::Bool
        || op.is_conversion()
        || matches!(
            op,
            Fadd | Fsub
                | Fmul
                | Fneg
                | Fabs
                | Fsign
                | Ffloor
                | Fceil
                | Ftrunc
                | FroundEven
                | Transpose
        )
}

fn evaluate(b: &mut Builder, inst: Value, op: AluOp, ty: Type) -> Option<Value> {
    let sources: SmallVec<[Lanes; 3]> =
        b.srcs(inst).map(|src| lanes(b.module(), src, b.src_type(src))).collect::<Option<_>>()?;
    let result = op.evaluate(ty, &sources).defined()?;
    let module = b.module_mut();
    if !ty.is_matrix() {
        return Some(module.const_bits(ty, result.as_slice()));
    }
    let columns = result.as_slice().chunks(ty.components() as usize);
    let columns: SmallVec<[Value; 4]> =
        columns.map(|column| module.const_bits(ty.column(), column)).collect();
    Some(module.const_composite(ty, &columns))
}

fn lanes(module: &Module, src: Src, ty: Type) -> Option<Lanes> {
    match module.constant(src.value) {
        Constant::Bits(bits) => {
            Some(Lanes::new(ty, src.swizzle.iter().map(|lane| bits[lane as usize])))
        }
        Constant::Null => Some(Lanes::zero(ty)),
        Constant::Composite(columns) if ty.is_matrix() => {
            let columns: SmallVec<[&[u64]; 4]> =
                columns.iter().map(|&column| module.as_bits(column)).collect::<Option<_>>()?;
            Some(Lanes::new(ty, columns.into_iter().flatten().copied()))
        }
        _ => None,
    }
}

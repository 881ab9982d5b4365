//! `lower-doubles`: functions of doubles from sums, products, comparisons and conversions.
//!
//! ```text
//! f64 %0 = fmin %a, %b            =>  %0 = flt %a, %b
//!                                     f64 %1 = bcsel %0, %a, %b
//! ```
//!
//! Reciprocals and roots start from those of 32 bits, and need an `ffma` that rounds once to be
//! right to the last bits. Matrices are for `lower-composites`.

use rnir_ir::{AluClass, AluOp, Code, Module, TargetFeatures, Value};

use super::scalarize::scalarize_with;
use super::support::{FOR_TARGET, has_instruction, target_of, until_settled};
use crate::PassError;
use crate::pass::PassInfo;
use crate::rules::lowering;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-doubles",
    "Leaves doubles only sums, products, `ffma`, comparisons and conversions",
    |module, context| {
        let has = target_of(module, &context).features.contains(TargetFeatures::DOUBLE_FUNCTIONS);
        if has { Ok(false) } else { lower_doubles(module, |_, _| true) }
    },
)
.with_options(&[FOR_TARGET])];

/// Lowers the functions of doubles that `filter` picks.
pub fn lower_doubles(
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> Result<bool, PassError> {
    let picks = |code: Code, inst| is_function_of_doubles(code, inst) && filter(code, inst);
    until_settled(module, |module| {
        Ok(has_instruction(module, picks)
            && (scalarize_with(module, picks)
                || lowering::expand_doubles(module, picks)?
                || lowering::expand("lower-doubles", module, picks)?))
    })
}

fn is_function_of_doubles(code: Code, inst: Value) -> bool {
    use AluOp::*;
    code.op(inst).alu().is_some_and(|op| {
        let is_basic = matches!(op, Fadd | Fmul | Ffma | Flt | Fge | Feq | Fneu)
            || op.is_conversion() && op != FrexpExp;
        op.operand_class(0) == AluClass::Float
            && code.ty(code.arg(inst, 0)).bits() == 64
            && !is_basic
            && !op.is_packing()
    })
}

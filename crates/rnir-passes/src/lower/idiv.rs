//! `lower-idiv`: integer division without a divider. `opt-idiv-const`: division by a constant.
//!
//! ```text
//! %0 = udiv %a, 3                 =>  %0 = umul_high %a, 0xaaaaaaab
//!                                     %1 = ushr %0, 1
//! ```
//!
//! Signed division and remainders become unsigned division. At 32 bits that is a float reciprocal
//! and two corrections; fewer bits are widened, and 64 are divided bit by bit. All are exact.

use rnir_ir::analysis::known_lanes;
use rnir_ir::{AluOp, Builder, Code, Flags, Module, Src, Swizzle, Type, Value, nest};

use super::alu::lower_alu;
use super::support::gather;
use crate::PassError;
use crate::pass::PassInfo;
use crate::rules::lowering;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("lower-idiv", "Turns integer division into products and shifts", |module, _| {
        Ok(opt_idiv_const(module)? | lower_idiv(module)?)
    }),
    PassInfo::new("opt-idiv-const", "Turns division by a constant into a product", |module, _| {
        opt_idiv_const(module)
    }),
];

fn is_division(code: Code, inst: Value) -> bool {
    use AluOp::*;
    matches!(code.op(inst).alu(), Some(Udiv | Idiv | Umod | Irem | Imod))
}

/// Turns every integer division and remainder into other arithmetic.
pub fn lower_idiv(module: &mut Module) -> Result<bool, PassError> {
    lower_alu(module, is_division)
}

/// Turns each division and remainder by a constant into products and shifts.
pub fn opt_idiv_const(module: &mut Module) -> Result<bool, PassError> {
    let divisor = |code: Code, inst| {
        let lanes = known_lanes(code, is_division(code, inst).then(|| code.src(inst, 1))?)?;
        (!lanes.as_slice().contains(&0)).then_some(lanes)
    };
    let is_signed_or_remainder = |code: Code, inst| {
        divisor(code, inst).is_some() && code.op(inst).alu() != Some(AluOp::Udiv)
    };
    let progress = lowering::expand("opt-idiv-const", module, is_signed_or_remainder)?;
    Ok(module.lower_instructions(|b, inst| {
        let (divisors, dividend) = (divisor(b.code(), inst)?, b.src(inst, 0));
        b.alu_flags = Flags::empty();
        let lanes = divisors.as_slice();
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return Some(divide(b, dividend, lanes[0]));
        }
        let quotients: Vec<_> = ((0..).zip(lanes))
            .map(|(lane, &divisor)| divide(b, dividend.then(Swizzle::single(lane)), divisor))
            .collect();
        Some(gather(b, &quotients))
    }) | progress)
}

/// Multiplies by the reciprocal, rounded up, as Granlund and Montgomery do.
fn divide(b: &mut Builder, dividend: Src, divisor: u64) -> Value {
    let (ty, shift): (Type, _) = (b.src_type(dividend), divisor.ilog2());
    if divisor.is_power_of_two() {
        return b.ushr(dividend, shift);
    }
    let (power, divisor) = (1u128 << (ty.bits() + shift), u128::from(divisor));
    let (quotient, remainder) = (power / divisor, power % divisor);
    if divisor - remainder <= 1 << shift {
        return nest!(b.ushr(b.umul_high(dividend, quotient as u64 + 1), shift));
    }
    // The reciprocal needs one bit more than there are. That bit is the dividend, added without overflow.
    let low_bits = 2 * quotient + 2 * remainder / divisor + 1 - (1 << ty.bits());
    let high = b.umul_high(dividend, low_bits as u64);
    nest!(b.ushr(b.iadd(b.ushr(b.isub(dividend, high), 1), high), shift))
}

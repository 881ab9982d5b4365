//! RelaxedPrecision as a phone has it: what is marked so has 16 bits.

use rnir_ir::analysis::DerefPath;
use rnir_ir::{
    AluClass, AluOp, BaseType, Evaluated, Flags, Lanes, Op, Qualifiers, Type, Value,
    float_from_bits, float_to_bits,
};

use super::Machine;

impl Machine<'_, '_> {
    /// Whether a value has 16 bits in this run.
    #[inline]
    pub(super) fn is_relaxed(&self, value: Value) -> bool {
        let code = self.this.plan.code;
        let loads_relaxed = || {
            let qualifiers = DerefPath::of(code, code.arg(value, 0)).qualifiers(code);
            qualifiers.contains(Qualifiers::RELAXED_PRECISION)
        };
        self.settings.relaxes_precision
            && (code.flags(value).contains(Flags::RELAXED_PRECISION)
                || code.op(value) == Op::LOAD && loads_relaxed())
    }

    /// Leaves in a relaxed value only what 16 bits hold. An integer is extended by its type's sign.
    pub(super) fn narrow(&mut self, value: Value) {
        let ty = self.this.plan.code.result_type(value);
        if ty.bits() != 32 {
            return;
        }
        for scalar in &mut self.this.registers[self.this.plan.slot(value).registers.clone()] {
            scalar.bits = match ty.base() {
                BaseType::Float => resize(resize(scalar.bits, 32, 16), 16, 32),
                BaseType::Int => u64::from(scalar.bits as i16 as u32),
                _ => scalar.bits & 0xffff,
            };
        }
    }
}

/// Computes a float operation with 16 bits throughout, so that the inner terms of a dot product or
/// of `normalize` overflow too.
pub(super) fn evaluate_relaxed(op: AluOp, ty: Type, operands: &[Lanes]) -> Evaluated {
    let is_relaxed = |class, ty: Type| class == AluClass::Float && ty.bits() == 32;
    let resized = |value: &Lanes, bits| {
        let lanes = value.as_slice().iter().map(|&lane| resize(lane, value.ty().bits(), bits));
        Lanes::new(value.ty().with_bits(bits), lanes)
    };
    let narrowed = |(position, operand): (usize, &Lanes)| {
        if is_relaxed(op.operand_class(position), operand.ty()) {
            resized(operand, 16)
        } else {
            *operand
        }
    };
    let halves: Vec<Lanes> = operands.iter().enumerate().map(narrowed).collect();
    let half = if is_relaxed(op.result_class(), ty) { ty.with_bits(16) } else { ty };
    // Packing and conversion between floats mean something else at another size.
    if op.check(half, &halves.iter().map(Lanes::ty).collect::<Vec<_>>()).is_err() {
        return op.evaluate(ty, operands);
    }
    let mut result = op.evaluate(half, &halves);
    if half != ty {
        result.value = resized(&result.value, 32);
    }
    result
}

fn resize(bits: u64, from: u32, to: u32) -> u64 {
    float_to_bits(float_from_bits(bits, from), to)
}

//! Instructions that an invocation runs alone: the dispatch, arithmetic and composites.

use rnir_ir::{AluClass, AluOp, Flags, Op, Type, float_from_bits};

use super::Machine;
use crate::interpreter::Floats;
use crate::scalar::{Data, Scalar, all_after, alu};
use crate::seed::scramble;
use crate::{Cause, Error};

impl Machine<'_, '_> {
    pub(super) fn execute(&mut self, op: Op) -> Result<Data, Error> {
        let tables = &self.program.tables;
        Ok(match op {
            Op::Alu(op, _) => self.alu_instruction(op),
            Op::Construct | Op::CopyLogical => {
                // An array whose length is specialized may have another than it has parts.
                let mut scalars = self.joined_args();
                scalars.resize(tables.scalars(self.result_type()) as usize, Scalar::UNINITIALIZED);
                scalars
            }
            Op::Extract(index) => match tables.part_scalars(self.arg_type(0), index) {
                Some((_, range)) => self.value(self.arg(0))[range].to_vec(),
                None => self.undefined_result(Cause::StrayIndex),
            },
            Op::Insert(index) => match tables.part_scalars(self.arg_type(0), index) {
                Some((_, range)) => {
                    let mut whole = self.arg_data(0);
                    whole[range].copy_from_slice(self.value(self.arg(1)));
                    whole
                }
                None => self.undefined_result(Cause::StrayIndex),
            },
            Op::Select => {
                let condition = self.scalar_arg(0);
                all_after(
                    self.arg_data(if condition.bits != 0 { 1 } else { 2 }),
                    condition.undefined,
                )
            }
            Op::Intrinsic(intrinsic, _) => self.intrinsic(intrinsic)?,
            Op::Tex(id) => self.texture(self.program.module.tex(id), None)?,
            Op::Generic(id) => self.generic(id)?,
            Op::Custom(id, indices) => self.custom(id, indices)?,
            _ if op.is_deref() => vec![self.deref(op)?],
            _ => return Err(self.unsupported(format_args!("{op:?}"))),
        })
    }

    /// Computes an ALU operation on behalf of this instruction.
    pub(super) fn alu(&mut self, op: AluOp, ty: Type, sources: &[(Type, &[Scalar])]) -> Data {
        alu(op, ty, sources, || self.origin(Cause::Operands))
    }

    fn alu_instruction(&mut self, op: AluOp) -> Data {
        let (code, at) = (self.this.plan.code, self.this.at);
        let (mut scalars, mut ends) = (Data::with_capacity(16), [(Type::VOID, 0); 16]);
        for (src, end) in code.srcs(at).zip(&mut ends) {
            let whole = self.value(src.value);
            if src.swizzle.is_empty() {
                scalars.extend_from_slice(whole);
            }
            scalars.extend(src.swizzle.iter().map(|component| whole[component as usize]));
            *end = (code.src_type(src), scalars.len());
        }
        if op == AluOp::Mov || op == AluOp::Vec {
            return scalars;
        }
        let mut start = 0;
        let sources =
            ends.map(|(ty, end)| (ty, &scalars[std::mem::replace(&mut start, end).min(end)..end]));
        let mut result = self.alu(op, code.result_type(at), &sources[..code.arg_count(at)]);
        if self.settings.floats != Floats::Exact && op.result_class() == AluClass::Float {
            result.iter_mut().for_each(|scalar| self.loosen(scalar));
        }
        result
    }

    /// Does to a float result what Vulkan lets a driver do.
    fn loosen(&mut self, scalar: &mut Scalar) {
        let (flags, bits) = (self.this.plan.code.flags(self.this.at), self.result_type().bits());
        let value = float_from_bits(scalar.bits, bits);
        if !value.is_finite() {
            let keeps =
                flags.contains(if value.is_nan() { Flags::KEEP_NAN } else { Flags::KEEP_INF });
            scalar.undefined =
                scalar.undefined.or_else(|| (!keeps).then(|| self.origin(Cause::Operands)));
        } else if let Floats::Jittered(seed) = self.settings.floats {
            let noise = scramble(&[seed, self.outputs.steps, scalar.bits]);
            if value == 0.0 && !flags.contains(Flags::KEEP_SIGNED_ZERO) {
                scalar.bits ^= (noise & 1) << (bits - 1);
            } else if value.fract() != 0.0 && !flags.contains(Flags::EXACT) {
                scalar.bits ^= noise & 3;
            }
        }
    }
}

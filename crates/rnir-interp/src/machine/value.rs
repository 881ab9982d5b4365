//! Instructions that an invocation runs alone: the dispatch, arithmetic and composites.

use rnir_ir::{AluClass, AluOp, Flags, Lanes, Op, Src, Swizzle, Type, float_from_bits};

use super::Machine;
use crate::interpreter::Floats;
use crate::scalar::{Data, Scalar, all_after, alu};
use crate::seed::scramble;
use crate::{Cause, Error};

impl Machine<'_, '_> {
    pub(super) fn execute(&mut self, op: Op) -> Result<Data, Error> {
        let tables = &self.program.tables;
        Ok(match op {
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

    /// Runs an ALU instruction. Most of a run is spent here, on operands that are all defined.
    pub(super) fn alu_instruction(&mut self, op: AluOp) {
        let (plan, at, ty) = (self.this.plan, self.this.at, self.result_type());
        let (mut operands, mut is_defined) = (std::mem::take(&mut self.operands), true);
        operands.clear();
        for src in plan.code.srcs(at) {
            let scalars =
                self.swizzled(src).inspect(|scalar| is_defined &= scalar.undefined.is_none());
            operands.push(Lanes::new(plan.code.src_type(src), scalars.map(|scalar| scalar.bits)));
        }
        let evaluated = is_defined.then(|| op.evaluate(ty, &operands).defined()).flatten();
        self.operands = operands;
        let registers = plan.slot(at).registers.clone();
        if let Some(lanes) = evaluated {
            let scalars = self.this.registers[registers.clone()].iter_mut().zip(lanes.as_slice());
            scalars.for_each(|(scalar, &bits)| *scalar = Scalar::new(bits));
        } else {
            let sources: Vec<(Type, Data)> = plan
                .code
                .srcs(at)
                .map(|src| (plan.code.src_type(src), self.swizzled(src).collect()))
                .collect();
            let sources: Vec<_> = sources.iter().map(|(ty, scalars)| (*ty, &scalars[..])).collect();
            let result = self.alu(op, ty, &sources);
            self.define(at, &result);
        }
        if self.settings.floats != Floats::Exact && op.result_class() == AluClass::Float {
            for register in registers {
                self.this.registers[register] = self.loosened(self.this.registers[register]);
            }
        }
    }

    fn swizzled(&self, src: Src) -> impl Iterator<Item = Scalar> {
        let whole = self.value(src.value);
        let swizzle = if src.swizzle.is_empty() {
            Swizzle::identity(whole.len() as u32)
        } else {
            src.swizzle
        };
        swizzle.iter().map(|component| whole[component as usize])
    }

    /// Does to a float result what Vulkan lets a driver do.
    fn loosened(&mut self, mut scalar: Scalar) -> Scalar {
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
        scalar
    }
}

//! Instructions that an invocation runs alone: the dispatch, arithmetic and composites.

use std::ops::Range;

use rnir_ir::{AluClass, AluOp, Flags, Lanes, Op, Type, float_from_bits};

use super::Machine;
use super::relaxed::evaluate_relaxed;
use crate::interpreter::Floats;
use crate::program::Source;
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
    pub(super) fn alu_instruction(
        &mut self,
        op: AluOp,
        ty: Type,
        sources: &[(Type, Box<[Source]>)],
        registers: Range<usize>,
    ) {
        let mut is_defined = true;
        self.operands.resize(sources.len().max(self.operands.len()), Lanes::zero(ty));
        for (position, (ty, scalars)) in sources.iter().enumerate() {
            self.operands[position] = Lanes::zero(*ty);
            for (lane, &source) in scalars.iter().enumerate() {
                let scalar = self.fetch(source);
                is_defined &= scalar.undefined.is_none();
                self.operands[position].set(lane, scalar.bits);
            }
        }
        let operands = &self.operands[..sources.len()];
        let evaluated = match self.is_relaxed(self.this.at) {
            true => evaluate_relaxed(op, ty, operands),
            false => op.evaluate(ty, operands),
        };
        if is_defined && evaluated.undefined == 0 {
            let scalars = self.this.registers[registers.clone()].iter_mut().enumerate();
            scalars.for_each(|(lane, scalar)| *scalar = Scalar::new(evaluated.value.get(lane)));
        } else {
            let fetched =
                |scalars: &[Source]| scalars.iter().map(|&source| self.fetch(source)).collect();
            let data: Vec<Data> = sources.iter().map(|(_, scalars)| fetched(scalars)).collect();
            let sources: Vec<_> =
                sources.iter().zip(&data).map(|((ty, _), data)| (*ty, &data[..])).collect();
            let result = self.alu(op, ty, &sources);
            self.define(self.this.at, &result);
        }
        if self.settings.floats != Floats::Exact && op.result_class() == AluClass::Float {
            for register in registers {
                self.this.registers[register] = self.loosened(self.this.registers[register]);
            }
        }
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

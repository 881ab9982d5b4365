//! The intrinsics that an invocation runs alone, lowered or not.

use rnir_ir::{AluOp, AtomicOp, Index, Intrinsic, Type};

use super::Machine;
use super::texture::SAMPLER_BITS;
use crate::address::Object;
use crate::error::Consequence;
use crate::scalar::{Data, Scalar, first_undefined};
use crate::{Binding, Cause, Error};

impl Machine<'_, '_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic) -> Result<Data, Error> {
        use Intrinsic::*;
        let ty = self.result_type();
        if self.settings.watches_races && !matches!(intrinsic, LoadDeref | StoreDeref) {
            self.note_synchronization(intrinsic);
        }
        let one = |scalar| Ok(vec![scalar]);
        match intrinsic {
            // With one sample per pixel, the centroid and every sample are at the centre.
            LoadDeref | DerefAtomicLoad | InterpDerefAtCentroid | InterpDerefAtSample => {
                let stored = self.this.plan.pointee(self.arg(0));
                self.load(self.scalar_arg(0), if stored.ty.is_void() { ty.into() } else { stored })
            }
            LoadScratch | LoadConstant | LoadUbo | LoadSsbo | LoadPushConstant | LoadShared
            | LoadGlobal => self.load(self.lowered_address(intrinsic, 0), ty.into()),
            DerefAtomic | DerefAtomicSwap => self.atomic(intrinsic, self.scalar_arg(0)),
            SsboAtomic | SsboAtomicSwap | SharedAtomic | SharedAtomicSwap | GlobalAtomic
            | GlobalAtomicSwap => self.atomic(intrinsic, self.lowered_address(intrinsic, 0)),
            ArrayLength => {
                let (array, stored) = (self.scalar_arg(0), self.this.plan.pointee(self.arg(0)));
                let stride = self.program.tables.stride(stored).max(1);
                one(Scalar { bits: self.bytes_after(array.bits) / u64::from(stride), ..array })
            }
            ResourceIndex => {
                let element = self.scalar_arg(0);
                let binding = Binding::new(self.index(Index::Set), self.index(Index::Binding));
                one(Scalar {
                    bits: self.buffer(binding.element(element.bits as u32))?.address() >> 32,
                    ..element
                })
            }
            GetSsboSize => {
                let buffer = self.scalar_arg(0);
                one(Scalar { bits: self.bytes_after(buffer.bits << 32), ..buffer })
            }
            LoadBufferDescriptor => {
                let buffer = self.scalar_arg(0);
                let words = [0, buffer.bits, self.bytes_after(buffer.bits << 32), 0];
                Ok(words.map(|bits| Scalar { bits, ..buffer }).into())
            }
            SampledImage => {
                let (image, sampler) = (self.scalar_arg(0), self.scalar_arg(1));
                let bits = image.bits & !SAMPLER_BITS | sampler.bits & SAMPLER_BITS;
                one(Scalar { bits, ..image }.after(sampler.undefined))
            }
            ImageOf | LoadReg => Ok(self.arg_data(0)),
            SparseTexelsResident => {
                one(Scalar { bits: (self.scalar_arg(0).bits == 0).into(), ..self.scalar_arg(0) })
            }
            IsHelperInvocation => one(Scalar::new(self.this.is_helper.into())),
            InterpDerefAtOffset => Ok(self.interpolate_deref()),
            LoadSystemValue => Ok(self.load_system_value()),
            LoadInput => Ok(self.load_lowered(None, None, false)),
            LoadPerVertexInput => Ok(self.load_lowered(Some(0), None, false)),
            LoadInterpolatedInput => Ok(self.load_lowered(None, Some(0), false)),
            LoadOutput => Ok(self.load_lowered(None, None, true)),
            LoadPerVertexOutput => Ok(self.load_lowered(Some(0), None, true)),
            LoadBarycentric | LoadBarycentricAtSample => Ok(vec![Scalar::new(0); 2]),
            LoadBarycentricAtOffset => Ok(self.barycentric_at_offset()),
            DeclReg => Ok(self.undefined_result(Cause::Uninitialized)),
            LoadPreamble => {
                let mut scalars =
                    self.preamble.get(&self.index(Index::Base)).cloned().unwrap_or_default();
                scalars.resize(ty.components() as usize, Scalar::UNINITIALIZED);
                crate::scalar::truncate(&mut scalars, ty);
                Ok(scalars)
            }
            _ => self.effect(intrinsic).map(|()| Data::new()),
        }
    }

    /// An intrinsic without a result.
    fn effect(&mut self, intrinsic: Intrinsic) -> Result<(), Error> {
        use Intrinsic::*;
        let mask = self.index(Index::WriteMask);
        match intrinsic {
            StoreDeref | DerefAtomicStore => {
                let stored = self.this.plan.pointee(self.arg(0));
                let stored = if stored.ty.is_void() { self.arg_type(1).into() } else { stored };
                self.store(self.scalar_arg(0), stored, &self.arg_data(1), mask)?;
            }
            StoreScratch | StoreSsbo | StoreShared | StoreGlobal => {
                self.store(
                    self.lowered_address(intrinsic, 1),
                    self.arg_type(0).into(),
                    &self.arg_data(0),
                    mask,
                )?;
            }
            CopyDeref => self.copy(self.arg(0), self.arg(1))?,
            StoreOutput => self.store_lowered(None),
            StorePerVertexOutput => self.store_lowered(Some(1)),
            StoreReg => self.define(self.arg(1), &self.arg_data(0)),
            StorePreamble => drop(self.preamble.insert(self.index(Index::Base), self.arg_data(0))),
            Demote => self.discard(),
            DemoteIf => {
                if self.decisive(self.scalar_arg(0), Consequence::Branch) != 0 {
                    self.discard();
                }
            }
            EmitVertex => self.emit_vertex(),
            EndPrimitive => self.end_primitive(),
            // Every write is visible at once.
            MemoryBarrier => {}
            _ => return Err(self.unsupported(intrinsic.name())),
        }
        Ok(())
    }

    /// The address that the arguments of a lowered access spell, from position `first` on.
    fn lowered_address(&self, intrinsic: Intrinsic, first: usize) -> Scalar {
        use Intrinsic::*;
        let (storage, base) = (&self.program.storage, u64::from(self.index(Index::Base)));
        let (leading, mut offset) = (self.value(self.arg(first)), self.scalar_arg(first));
        let start = match intrinsic {
            LoadScratch | StoreScratch => Object::SCRATCH.address(),
            LoadShared | StoreShared | SharedAtomic | SharedAtomicSwap => {
                storage.lowered_shared().address()
            }
            LoadConstant => storage.constant_data().address(),
            LoadPushConstant => storage.push_constants().address(),
            LoadGlobal | StoreGlobal | GlobalAtomic | GlobalAtomicSwap => {
                let high = leading.get(1).map_or(0, |word| word.bits << 32);
                let bits = (high | offset.bits).wrapping_add(base);
                return Scalar { bits, undefined: first_undefined(leading) };
            }
            _ => {
                offset = self.scalar_arg(first + 1).after(first_undefined(leading));
                // A buffer's index is the high word of its address, which a descriptor has second.
                leading.get(1).unwrap_or(&leading[0]).bits << 32
            }
        };
        Scalar { bits: start | (offset.bits + base) & u64::from(u32::MAX), ..offset }
    }

    /// An atomic whose last argument is its data, after the comparator if it is a swap.
    fn atomic(&mut self, intrinsic: Intrinsic, address: Scalar) -> Result<Data, Error> {
        if self.this.is_helper && self.outlives_the_run(address.bits) {
            return Ok(self.undefined_result(Cause::InactiveInvocation));
        }
        let (ty, last) = (self.result_type(), intrinsic.sources().len() - 1);
        let (old, data) = (self.load(address, ty.into())?, self.arg_data(last));
        let new = if intrinsic.index_position(Index::AtomicOp).is_none() {
            let truth = Type::BOOL.with_components(ty.components());
            let equal = self.alu(AluOp::Ieq, truth, &[(ty, &old), (ty, &self.arg_data(last - 1))]);
            self.alu(AluOp::Bcsel, ty, &[(truth, &equal), (ty, &data), (ty, &old)])
        } else {
            match AtomicOp::from_number(self.index(Index::AtomicOp)).and_then(combiner) {
                Some(op) => self.alu(op, ty, &[(ty, &old), (ty, &data)]),
                None => data,
            }
        };
        self.store(address, ty.into(), &new, 0)?;
        Ok(old)
    }
}

/// The ALU opcode of the same name, which an exchange lacks. Atomic extremes pass over NaN.
fn combiner(op: AtomicOp) -> Option<AluOp> {
    match op {
        AtomicOp::Fmin => Some(AluOp::Nmin),
        AtomicOp::Fmax => Some(AluOp::Nmax),
        _ => AluOp::from_name(op.name()),
    }
}

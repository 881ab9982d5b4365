//! Intrinsics, against their table.

use super::instruction::{Instruction, expect_no_surplus};
use super::{Check, Validator, expect_count, expect_kind, expect_shape, is_integer};
use crate::spv::{OperandKind, Scope};
use crate::{
    Access, AluOp, AtomicOp, Effects, Index, IndicesId, Intrinsic, Length, Modes, Op, Qualifiers,
    Type, TypeKind, ValueKind,
};

impl Validator {
    #[inline]
    pub(super) fn intrinsic(
        &mut self,
        this: Instruction,
        intrinsic: Intrinsic,
        indices: IndicesId,
    ) -> Check {
        let slots = intrinsic.sources();
        expect_count(this.args.len(), slots.len())?;
        for (position, &slot) in slots.iter().enumerate() {
            this.slot(slot, intrinsic, Some(position))?;
        }
        this.slot(intrinsic.result(), intrinsic, None)?;
        if slots.first() == Some(&ValueKind::Pointer)
            && intrinsic.effects().contains(Effects::WRITES)
        {
            let modes = this.pointer("the address", this.args[0])?.modes;
            ensure!(
                intrinsic == Intrinsic::DerefAtomicLoad || !Modes::READ_ONLY.contains(modes),
                "nothing may write to memory of this mode"
            );
        }
        match intrinsic {
            Intrinsic::LoadDeref | Intrinsic::StoreDeref if indices == IndicesId::ZERO => {
                return Ok(());
            }
            Intrinsic::CopyDeref => self.copy(this)?,
            _ => this.particulars(intrinsic)?,
        }
        let (declared, values) = (intrinsic.indices(), this.module.indices(indices));
        expect_no_surplus(this.module, indices, declared.len())?;
        for (&index, &value) in declared.iter().zip(values) {
            ensure!(
                this.allows(intrinsic, index, value),
                "{} cannot be {value} here",
                index.name()
            );
        }
        Ok(())
    }
}

impl Instruction<'_> {
    /// Checks the source at a position, or else the result.
    #[inline]
    fn slot(&self, slot: ValueKind, intrinsic: Intrinsic, position: Option<usize>) -> Check {
        let module = self.module;
        let found = position.map_or(self.result, |position| self.args[position]);
        let what = std::fmt::from_fn(|f| match position {
            Some(position) => write!(f, "`{}`", intrinsic.source_names()[position]),
            None => f.write_str("the result"),
        });
        let (holds, kind) = match slot {
            ValueKind::Pointer => (module.as_pointer(found).is_some(), "an address"),
            ValueKind::Pointee => match self.pointee() {
                Type::VOID => (!found.is_void(), "a value"),
                pointee => return expect_shape(module, what, pointee, found),
            },
            ValueKind::Void => (found.is_void(), "void"),
            ValueKind::Handle => {
                let is_handle = matches!(
                    module.kind(found),
                    TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_)
                );
                (is_handle, "a handle")
            }
            ValueKind::Numeric => (found.is_numeric(), "a scalar or a vector"),
            ValueKind::Float => (found.is_numeric() && found.bits() >= 16, "floats"),
            ValueKind::Int => (is_integer(found), "a scalar integer"),
            ValueKind::Bool => (found == Type::BOOL, "bool"),
            ValueKind::Words(count) => {
                return expect_shape(module, what, Type::U32.with_components(count.into()), found);
            }
            ValueKind::First => return expect_shape(module, what, self.args[0], found),
            ValueKind::Address | ValueKind::Buffer | ValueKind::Ballot => {
                let fits = slot.has_form(found);
                ensure!(fits, "{what} must be {slot}, but is {}", module.type_text(found));
                return Ok(());
            }
            ValueKind::Any => (!found.is_void(), "a value"),
            ValueKind::Register => {
                let register = self.code.arg(self.inst, position.unwrap_or_default());
                (self.code.op(register).intrinsic() == Some(Intrinsic::DeclReg), "a decl_reg")
            }
        };
        expect_kind(module, what, holds, kind, found)
    }

    /// What the first source points to.
    #[inline]
    fn pointee(&self) -> Type {
        self.module.as_pointer(self.args[0]).map_or(Type::VOID, |pointer| pointer.pointee)
    }

    /// The type of the value that is read, written or combined.
    fn data(&self, intrinsic: Intrinsic) -> Type {
        let is_data = |slot: &ValueKind| matches!(slot, ValueKind::Pointee | ValueKind::Numeric);
        intrinsic.sources().iter().rposition(is_data).map_or(self.result, |at| self.args[at])
    }

    /// The rules that the table cannot state.
    fn particulars(&self, intrinsic: Intrinsic) -> Check {
        use Intrinsic::*;
        let (module, data, indices) = (self.module, self.data(intrinsic), intrinsic.indices());
        let is_atomic = indices.contains(&Index::Semantics) && !self.args.is_empty();
        let is_lowered_access =
            indices.contains(&Index::Align) && intrinsic.sources()[0] != ValueKind::Pointer;
        if is_atomic || is_lowered_access {
            let is_number = data.is_numeric() && data.bits() > 1;
            expect_kind(module, "the data", is_number, "integers or floats", data)?;
        }
        if is_atomic && intrinsic.result() != ValueKind::Void {
            self.gives(data)?;
        }
        match (intrinsic, self.args) {
            (
                DerefAtomicSwap | SsboAtomicSwap | SharedAtomicSwap | GlobalAtomicSwap,
                &[.., comparator, _],
            ) => expect_shape(module, "`comparator`", data, comparator),
            (StoreReg, &[value, register]) => expect_shape(module, "`value`", register, value),
            (InterpDerefAtOffset | LoadBarycentricAtOffset, &[.., offset]) => {
                expect_kind(module, "`offset`", offset.components() == 2, "two floats", offset)
            }
            (ArrayLength, _) => {
                let is_member =
                    matches!(self.code.op(self.code.arg(self.inst, 0)), Op::DerefStruct(_));
                let length = module.as_array(self.pointee()).map(|array| array.length);
                ensure!(
                    is_member && length == Some(Length::Runtime),
                    "`array` must be the deref_struct of a runtime array"
                );
                Ok(())
            }
            (SampledImage, &[image, sampler]) => {
                let kinds = [image, sampler, self.result].map(|ty| module.kind(ty));
                ensure!(
                    matches!(
                        kinds,
                        [TypeKind::Image(_), TypeKind::Sampler, TypeKind::SampledImage(_)]
                    ),
                    "an image and a sampler make a sampled image"
                );
                Ok(())
            }
            (ImageOf, &[source]) => match module.kind(source) {
                TypeKind::SampledImage(image) => self.gives(image),
                _ => expect_kind(module, "the source", false, "a sampled image", source),
            },
            _ => Ok(()),
        }
    }

    fn allows(&self, intrinsic: Intrinsic, index: Index, value: u32) -> bool {
        let data = self.data(intrinsic);
        match index {
            Index::Access | Index::SrcAccess => Access::from_bits(value).is_some(),
            Index::Align | Index::SrcAlign | Index::ClusterSize => value.count_ones() <= 1,
            Index::Scope | Index::SrcScope | Index::ExecutionScope => Scope(value).info().is_some(),
            Index::WriteMask => value == 0 || data.is_numeric() && value >> data.components() == 0,
            Index::AtomicOp => match AtomicOp::from_number(value) {
                Some(AtomicOp::Fadd | AtomicOp::Fmin | AtomicOp::Fmax) => data.bits() >= 16,
                Some(AtomicOp::Exchange) => true,
                other => other.is_some() && data.is_scalar(),
            },
            Index::Semantics | Index::UnequalSemantics => {
                let known = OperandKind::MemorySemantics.enumerants().iter();
                known.fold(value, |rest, bit| rest & !bit.value()) == 0
            }
            Index::ReductionOp => {
                use AluOp::*;
                let op = AluOp::from_number(value);
                op.is_some_and(|op| {
                    let combines = matches!(op, Iadd | Imul | Imin | Imax | Umin | Umax)
                        || matches!(op, Fadd | Fmul | Fmin | Fmax | Iand | Ior | Ixor);
                    combines && op.check(data, &[data, data]).is_ok()
                })
            }
            Index::GroupOperation | Index::Direction => value <= 2,
            Index::Component => value <= 3,
            Index::AlignOffset => value < self.code.index(self.inst, Index::Align).max(1),
            Index::Location => true,
            Index::Interpolation => Qualifiers::from_bits(value).is_some(),
            Index::Base | Index::Range | Index::BuiltIn | Index::Set | Index::Binding => true,
        }
    }
}

//! The SPIR-V type of each number.
//!
//! A value keeps the type that it has in the IR, unless its operation demands another, and a use that
//! needs another type gets a cast. Choosing types to save casts would be valid, but not safe: naga
//! takes an operation's sign from its types, a relaxed integer is extended by the sign of its type,
//! and a driver may treat the bits in a float instruction as a float.

use rnir_ir::{AluClass, AluOp, BaseType, Code, Type, Value};

use super::FunctionWriter;

/// What a use takes without a cast. Each is a bit, so that a value can list what its uses want.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Want {
    Any = 0,
    Unsigned = 1,
    Signed = 2,
    Float = 4,
    Integer = 8,
}

impl Want {
    #[inline]
    pub fn exactly(ty: Type) -> Self {
        Self::base(ty.base())
    }

    #[inline]
    pub fn base(base: BaseType) -> Self {
        match base {
            BaseType::Bool => Self::Any,
            BaseType::Uint => Self::Unsigned,
            BaseType::Int => Self::Signed,
            BaseType::Float => Self::Float,
        }
    }

    /// What an ALU instruction whose result has the base type `result` wants of an operand.
    #[inline]
    pub fn of_operand(op: AluOp, position: usize, result: BaseType) -> Self {
        match op.operand_class(position) {
            AluClass::Float => Self::Float,
            AluClass::Signed => Self::Signed,
            AluClass::Unsigned => Self::Unsigned,
            AluClass::Int => Self::of_integer_operand(op, position, result),
            AluClass::Any if op != AluOp::Bitcast => Self::base(result),
            _ => Self::Any,
        }
    }

    fn of_integer_operand(op: AluOp, position: usize, result: BaseType) -> Self {
        use AluOp::*;
        match (op, position) {
            // Indices, counts and offsets.
            (VectorExtract | VectorInsert, _)
            | (Ishl | Ishr | Ushr | IbitfieldExtract | UbitfieldExtract, 1..)
            | (BitfieldInsert, 2..) => Self::Integer,
            _ if let Some(sign) = op.sign() => Self::base(sign),
            // Front ends mix signs in these, so every consumer expects that.
            (Iadd | Isub | Imul | Iand | Ior | Ixor | Ieq | Ine, _) => Self::Integer,
            (Ldexp, _) => Self::Signed,
            _ if result == BaseType::Float => Self::Unsigned,
            _ => Self::base(result),
        }
    }

    #[inline]
    pub fn takes(self, base: BaseType) -> bool {
        match self {
            Self::Any => true,
            Self::Integer => base != BaseType::Float,
            exact => exact == Self::base(base),
        }
    }
}

/// The base type of an ALU instruction's result, or `None` for an integer of whichever sign is declared anyway.
#[inline]
pub(super) fn result_base(code: Code, inst: Value, op: AluOp) -> Option<BaseType> {
    let own = code.result_type(inst).base();
    match op.result_class() {
        AluClass::Float => Some(BaseType::Float),
        _ if own == BaseType::Bool => Some(own),
        AluClass::Any => Some(own),
        AluClass::Signed if op == AluOp::I2i => integer_base(own),
        AluClass::Signed => Some(BaseType::Int),
        AluClass::Unsigned if narrows(code, inst, op) => integer_base(own),
        AluClass::Unsigned => Some(BaseType::Uint),
        // The packing functions, whose result is unsigned in every language.
        _ if op.operand_class(0) == AluClass::Float => Some(BaseType::Uint),
        _ => op.sign().or(integer_base(own)),
    }
}

/// The base type of an integer result whose type in the IR has this base.
#[inline]
pub(super) fn integer_base(own: BaseType) -> Option<BaseType> {
    (own != BaseType::Float).then_some(own)
}

/// Whether an instruction drops the high bits of an integer, which is the same for either sign.
pub(super) fn narrows(code: Code, inst: Value, op: AluOp) -> bool {
    matches!(op, AluOp::U2u | AluOp::I2i)
        && code.result_type(inst).bits() < code.ty(code.arg(inst, 0)).bits()
}

impl FunctionWriter<'_, '_> {
    /// The type that the plan gives the result of an instruction or phi.
    #[inline(always)]
    pub(super) fn planned_type(&mut self, inst: Value) -> Type {
        let own = self.code.result_type(inst);
        if self.plan.slot(inst).base == Some(own.base()) { own } else { self.retyped(inst, own) }
    }

    fn retyped(&mut self, inst: Value, own: Type) -> Type {
        if !own.is_numeric() {
            return own;
        }
        let slot = self.plan.slot_mut(inst);
        let base = *slot.base.get_or_insert_with(|| self.out.cheapest_integer(own).base());
        Type::try_vector(base, own.bits(), own.components()).unwrap_or(own)
    }
}

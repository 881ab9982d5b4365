//! Which opcode converts between two types, and which SPIR-V instruction an ALU opcode is where the
//! IR holds it as a generic one: in specialization constants and on cooperative matrices.

use rnir_ir::BaseType::{Bool, Float, Int, Uint};
use rnir_ir::spv::Opcode;
use rnir_ir::{AluOp, Type};

/// The opcode that converts between two numeric types, and the type that it gives. That may still
/// differ from `to` in its sign. There is none for bools, nor where the bits stay as they are.
pub fn conversion(from: Type, to: Type) -> Option<(AluOp, Type)> {
    Some(match (from.base(), to.base()) {
        (Bool, _) | (_, Bool) => return None,
        (Float, Int) => (AluOp::F2i, to),
        (Float, Uint) => (AluOp::F2u, to),
        (Int, Float) => (AluOp::I2f, to),
        (Uint, Float) => (AluOp::U2f, to),
        _ if from.bits() == to.bits() => return None,
        (Float, _) => (AluOp::F2f, to),
        (Int, _) => (AluOp::I2i, to.with_base(Int)),
        (Uint, _) => (AluOp::U2u, to.with_base(Uint)),
    })
}

/// The instruction for an opcode in a specialization constant, if it may stand in one.
pub fn specializable(op: AluOp, on_bools: bool) -> Option<Opcode> {
    use AluOp::*;
    Some(match (op, on_bools) {
        (Bcsel, _) => Opcode::SELECT,
        (Iand, true) => Opcode::LOGICAL_AND,
        (Ior, true) => Opcode::LOGICAL_OR,
        (Inot, true) => Opcode::LOGICAL_NOT,
        (Ieq, true) => Opcode::LOGICAL_EQUAL,
        (Ine | Ixor, true) => Opcode::LOGICAL_NOT_EQUAL,
        (Iand, _) => Opcode::BITWISE_AND,
        (Ior, _) => Opcode::BITWISE_OR,
        (Ixor, _) => Opcode::BITWISE_XOR,
        (Inot, _) => Opcode::NOT,
        (Ieq, _) => Opcode::I_EQUAL,
        (Ine, _) => Opcode::I_NOT_EQUAL,
        (Ilt, _) => Opcode::S_LESS_THAN,
        (Ige, _) => Opcode::S_GREATER_THAN_EQUAL,
        (Ult, _) => Opcode::U_LESS_THAN,
        (Uge, _) => Opcode::U_GREATER_THAN_EQUAL,
        (Ishl, _) => Opcode::SHIFT_LEFT_LOGICAL,
        (Ishr, _) => Opcode::SHIFT_RIGHT_ARITHMETIC,
        (Ushr, _) => Opcode::SHIFT_RIGHT_LOGICAL,
        (Imod, _) => Opcode::S_MOD,
        (Umod, _) => Opcode::U_MOD,
        (Iadd, _) => Opcode::I_ADD,
        (Isub, _) => Opcode::I_SUB,
        (Imul, _) => Opcode::I_MUL,
        (Idiv, _) => Opcode::S_DIV,
        (Udiv, _) => Opcode::U_DIV,
        (Ineg, _) => Opcode::S_NEGATE,
        (F2f, _) => Opcode::F_CONVERT,
        (I2i, _) => Opcode::S_CONVERT,
        (U2u, _) => Opcode::U_CONVERT,
        _ => return None,
    })
}

/// The instruction for an opcode on cooperative matrices. One that only moves bits is a cast.
pub fn cooperative(op: AluOp) -> Opcode {
    use AluOp::*;
    match op {
        Fadd => Opcode::F_ADD,
        Fsub => Opcode::F_SUB,
        Fmul => Opcode::F_MUL,
        Fdiv => Opcode::F_DIV,
        Fneg => Opcode::F_NEGATE,
        MatTimesScalar => Opcode::MATRIX_TIMES_SCALAR,
        F2i => Opcode::CONVERT_F_TO_S,
        F2u => Opcode::CONVERT_F_TO_U,
        I2f => Opcode::CONVERT_S_TO_F,
        U2f => Opcode::CONVERT_U_TO_F,
        _ => specializable(op, false).unwrap_or(Opcode::BITCAST),
    }
}

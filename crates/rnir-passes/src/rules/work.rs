//! How much an ALU instruction computes.

use rnir_ir::{AluOp, Code, Type, Value};

/// The scalar operations of an opcode with this result and first operand.
pub fn work(op: AluOp, result: Type, first: Type) -> u32 {
    let (lanes, width) = (result.components() * result.columns().max(1), first.components());
    match op {
        AluOp::Mov | AluOp::Vec | AluOp::Bitcast | AluOp::Transpose => 0,
        AluOp::Ffma => 2 * lanes,
        AluOp::Flrp => 3 * lanes,
        AluOp::Fdot | AluOp::VecTimesMat => lanes * (2 * width - 1),
        AluOp::MatTimesVec | AluOp::MatTimesMat => lanes * (2 * first.columns() - 1),
        AluOp::Flength => 2 * width,
        AluOp::Fdistance | AluOp::Fnormalize | AluOp::Fcross => 3 * width,
        _ => lanes,
    }
}

/// The scalar operations of an ALU instruction.
pub fn work_of(code: Code, inst: Value) -> u32 {
    let Some(op) = code.op(inst).alu() else { return 0 };
    let result = code.result_type(inst);
    work(op, result, if op.is_per_component() { result } else { code.src_type(code.src(inst, 0)) })
}

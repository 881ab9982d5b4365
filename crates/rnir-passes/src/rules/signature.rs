//! A word of bits for each operand, which turns most rules away without reading their patterns.
//!
//! A pattern asks for some bits and an operand shows some. Opcodes and literals share bits, so a
//! rule that passes may still not match, but one that matches always passes.

use rnir_ir::{AluOp, Code, Op, Src, Swizzles, Value};

use super::RuleContext;
use super::splat::is_splat;
use super::table::Node;

/// The bits of the first three operands.
#[derive(Clone, Copy)]
pub struct Signature([u32; 3]);

const VECTOR: u32 = 1 << 0;
/// A vector whose components are all the same.
const SPLAT: u32 = 1 << 1;
/// An instruction with no other user.
const UNSHARED: u32 = 1 << 2;
/// An instruction with a constant operand.
const OF_CONSTANT: u32 = 1 << 3;
/// The bits from here on stand for an instruction's operands' opcodes, or a constant's components.
const FIRST_SHARED: u32 = 4;

const fn opcode_bit(op: AluOp) -> u32 {
    1 << (FIRST_SHARED + op as u32 % (u32::BITS - FIRST_SHARED))
}

const fn literal_bit(bits: u32) -> u32 {
    1 << (FIRST_SHARED + ((bits ^ bits >> 16).wrapping_mul(0x9e37_79b9) >> 28))
}

impl Signature {
    /// What the pattern at this position asks of an instruction's operands.
    pub const fn asked_by(pattern: u16, once: bool) -> Self {
        let (operands, mut asked, mut position) = (Node::at(pattern).operands(), [0; 3], 0);
        while position < operands.len() && position < asked.len() {
            asked[position] = asked_of_operand(operands[position], once);
            position += 1;
        }
        Self(asked)
    }

    /// What the operands of an ALU instruction show.
    #[inline]
    pub fn of(code: Code, context: &RuleContext, inst: Value) -> Self {
        let mut shown = [0; 3];
        if let Op::Alu(_, swizzles) = code.op(inst) {
            for (position, (bits, &arg)) in shown.iter_mut().zip(code.stored_args(inst)).enumerate()
            {
                *bits = shown_by_operand(code, context, inst, arg, (swizzles, position));
            }
        }
        Self(shown)
    }

    /// Whether these have all that is asked, with the first two operands as they are, and swapped.
    #[inline]
    pub fn include(self, asked: Self) -> [bool; 2] {
        let ([a, b, c], [x, y, z]) = (self.0.map(|shown| !shown), asked.0);
        [a & x | b & y | c & z == 0, b & x | a & y | c & z == 0]
    }
}

const fn asked_of_operand(node: Node, once: bool) -> u32 {
    match node {
        Node::Splat(_) => VECTOR | SPLAT,
        Node::Literal(literal) => literal_bit(literal.word()),
        Node::Named(_, inner) => asked_of_operand(Node::at(inner), false),
        Node::Alu(op, ..) => {
            let (operands, mut position) = (node.operands(), 0);
            let mut asked = if once { UNSHARED } else { 0 };
            while position < operands.len() {
                asked |= match operands[position] {
                    // Such an operand is read with the swizzle of its user.
                    Node::Splat(_) if op.operand_is_per_component(position) => VECTOR,
                    Node::Literal(_) | Node::Constant(_) | Node::Undef => OF_CONSTANT,
                    Node::Alu(inner, ..) => opcode_bit(inner),
                    _ => 0,
                };
                position += 1;
            }
            asked
        }
        Node::Undef | Node::Variable(_) | Node::Constant(_) | Node::Bits(_) => 0,
    }
}

#[inline(always)]
fn shown_by_operand(
    code: Code,
    context: &RuleContext,
    user: Value,
    value: Value,
    (swizzles, position): (Swizzles, usize),
) -> u32 {
    let (swizzle, mut shown) = (code.module().swizzle(swizzles, position), 0);
    if swizzle.len() > 1 {
        shown = if is_splat(code, Src::new(value, swizzle)) { VECTOR | SPLAT } else { VECTOR };
    }
    if let Op::Alu(..) = code.op(value) {
        shown |= if context.is_only_user(code, user, value) { UNSHARED } else { 0 };
        for &arg in code.stored_args(value) {
            shown |= match code.op(arg) {
                Op::Alu(op, _) => opcode_bit(op),
                Op::Constant => OF_CONSTANT,
                _ => 0,
            };
        }
    } else if let Some(lanes) = code.module().as_bits(value) {
        shown |= match code.module().constant_type(value).bits() {
            32 => lanes.iter().fold(0, |bits, &lane| bits | literal_bit(lane as u32)),
            _ => u32::MAX << FIRST_SHARED,
        };
    }
    shown
}

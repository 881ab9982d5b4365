//! Arithmetic on a 64-bit integer as its two words.

use rnir_ir::{AluOp, Builder, Value, nest};

#[derive(Clone, Copy)]
pub struct Pair {
    pub low: Value,
    pub high: Value,
}

const TWO_TO_32: f64 = 4_294_967_296.0;

impl Pair {
    pub fn unsigned(b: &mut Builder, low: Value) -> Self {
        Self { low, high: b.imm(0) }
    }

    pub fn signed(b: &mut Builder, low: Value) -> Self {
        Self { low, high: b.ishr(low, 31) }
    }

    /// An opcode that takes each bit alone.
    pub fn bitwise(self, b: &mut Builder, op: AluOp, other: Self) -> Self {
        let low = b.alu(op, &[self.low.into(), other.low.into()]);
        Self { low, high: b.alu(op, &[self.high.into(), other.high.into()]) }
    }

    pub fn select(b: &mut Builder, condition: Value, x: Self, y: Self) -> Self {
        Self { low: pick(b, condition, x.low, y.low), high: pick(b, condition, x.high, y.high) }
    }

    pub fn add(self, b: &mut Builder, other: Self) -> Self {
        let carry = b.uadd_carry(self.low, other.low);
        let high = nest!(b.iadd(b.iadd(self.high, other.high), carry));
        Self { low: b.iadd(self.low, other.low), high }
    }

    pub fn subtract(self, b: &mut Builder, other: Self) -> Self {
        let borrow = b.usub_borrow(self.low, other.low);
        let high = nest!(b.isub(b.isub(self.high, other.high), borrow));
        Self { low: b.isub(self.low, other.low), high }
    }

    pub fn negated(self, b: &mut Builder) -> Self {
        let zero = b.imm(0);
        Self::unsigned(b, zero).subtract(b, self)
    }

    pub fn negated_if(self, b: &mut Builder, condition: Value) -> Self {
        let negated = self.negated(b);
        Self::select(b, condition, negated, self)
    }

    pub fn multiply(self, b: &mut Builder, other: Self) -> Self {
        let cross = nest!(b.iadd(b.imul(self.low, other.high), b.imul(self.high, other.low)));
        let high = nest!(b.iadd(b.umul_high(self.low, other.low), cross));
        Self { low: b.imul(self.low, other.low), high }
    }

    pub fn equals(self, b: &mut Builder, other: Self) -> Value {
        nest!(b.iand(b.ieq(self.low, other.low), b.ieq(self.high, other.high)))
    }

    /// `less` compares the high words, and so gives the sign.
    pub fn is_less(self, b: &mut Builder, less: AluOp, other: Self) -> Value {
        let by_high = b.alu(less, &[self.high.into(), other.high.into()]);
        nest!(b.ior(by_high, b.iand(b.ieq(self.high, other.high), b.ult(self.low, other.low))))
    }

    /// No word is shifted by 32 or more, which is undefined: the bits that cross go in two steps.
    pub fn shifted(self, b: &mut Builder, op: AluOp, count: Value) -> Self {
        let (by, is_far) = (b.iand(count, 31), b.uge(count, 32));
        let (back, zero) = (b.ixor(by, 31), b.imm(0));
        if op == AluOp::Ishl {
            let crossing = nest!(b.ushr(b.ushr(self.low, 1), back));
            let (low, high) = (b.ishl(self.low, by), nest!(b.ior(b.ishl(self.high, by), crossing)));
            return Self::select(b, is_far, Self { low: zero, high: low }, Self { low, high });
        }
        let low = nest!(b.ior(b.ushr(self.low, by), b.ishl(b.ishl(self.high, 1), back)));
        let high = b.alu(op, &[self.high.into(), by.into()]);
        let fill = if op == AluOp::Ishr { b.ishr(self.high, 31) } else { zero };
        Self::select(b, is_far, Self { low: high, high: fill }, Self { low, high })
    }

    /// The unsigned quotient. Most numbers fit in a word, and are spared the long way.
    pub fn divide(self, b: &mut Builder, divisor: Self) -> Self {
        let are_words = nest!(b.ieq(b.ior(self.high, divisor.high), 0));
        let short = |b: &mut Builder| [b.udiv(self.low, divisor.low), b.imm(0)];
        let [low, high] = b.if_else(are_words, short, |b| {
            let Self { low, high } = self.long_division(b, divisor);
            [low, high]
        });
        Self { low, high }
    }

    /// One bit a round. The quotient's bits take the place of the dividend's.
    fn long_division(self, b: &mut Builder, divisor: Self) -> Self {
        let step = |b: &mut Builder, [low, high, rest_low, rest_high]: [Value; 4]| {
            let doubled =
                |b: &mut Builder, word, below| nest!(b.ior(b.ishl(word, 1), b.ushr(below, 31)));
            let rest =
                Self { low: doubled(b, rest_low, high), high: doubled(b, rest_high, rest_low) };
            // The remainder is below 2^63 until the last round, so doubling it loses nothing.
            let is_short = rest.is_less(b, AluOp::Ult, divisor);
            let reduced = rest.subtract(b, divisor);
            let rest = Self::select(b, is_short, rest, reduced);
            let next = nest!(b.ior(b.ishl(low, 1), b.bcsel(is_short, 0, 1)));
            [next, doubled(b, high, low), rest.low, rest.high]
        };
        let zero = b.imm(0);
        // A phi has the type of its first value, which must not be a float that a cast read.
        let [low, high] = [self.low, self.high].map(|word| b.ior(word, 0));
        let [_, low, high, ..] =
            b.repeat_with([zero, low, high, zero, zero], |b, [round, words @ ..]| {
                nest!(b.break_if(b.uge(round, 64)));
                let [low, high, rest_low, rest_high] = step(b, words);
                [b.iadd(round, 1), low, high, rest_low, rest_high]
            });
        Self { low, high }
    }

    /// The nearest float to an unsigned integer.
    pub fn to_float(self, b: &mut Builder, bits: u32) -> Value {
        if bits == 64 {
            return nest!(b.ffma(b.u2f(self.high, 64), TWO_TO_32, b.u2f(self.low, 64)));
        }
        // The top 32 bits round as all would, if the lowest of them stands for the rest.
        let count = nest!(b.iadd(b.ufind_msb(self.high), 1));
        let top = self.shifted(b, AluOp::Ushr, count).low;
        let lost = nest!(b.ishl(self.low, b.iand(b.ineg(count), 31)));
        let is_inexact = nest!(b.iand(b.ine(count, 0), b.ine(lost, 0)));
        let rounded = nest!(b.u2f(b.ior(top, b.bcsel(is_inexact, 1, 0)), 32));
        let float = nest!(b.fmul(rounded, b.ishl(b.iadd(count, 127), 23)));
        b.convert_float(float, bits, Default::default())
    }

    /// The whole part of a float's magnitude.
    pub fn from_float(b: &mut Builder, float: Value) -> Self {
        let float = b.convert_float(float, b.ty(float).bits().max(32), Default::default());
        let magnitude = b.fabs(float);
        let high = nest!(b.ffloor(b.fmul(magnitude, 1.0 / TWO_TO_32)));
        let low = b.ffma(high, -TWO_TO_32, magnitude);
        Self { low: b.f2u(low, 32), high: b.f2u(high, 32) }
    }
}

/// A select of words, which may be the bits of anything.
fn pick(b: &mut Builder, condition: Value, x: Value, y: Value) -> Value {
    match b.module().as_u64(condition) {
        Some(0) => y,
        Some(_) => x,
        None => {
            let srcs = [condition.x(), x.x(), y.x()];
            b.alu_with(AluOp::Bcsel, rnir_ir::Type::U32, rnir_ir::Flags::empty(), &srcs)
        }
    }
}

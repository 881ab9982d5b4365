//! Comparisons and conversions that are chosen at run time, as by a driver's state.

use super::{Arg, Builder};
use crate::{BaseType, Type, Value};

/// A comparison of floats, as in a depth or alpha test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// Never holds.
    Never,
    /// `a < b`.
    Less,
    /// `a == b`.
    Equal,
    /// `a <= b`.
    LessEqual,
    /// `a > b`.
    Greater,
    /// `a != b`.
    NotEqual,
    /// `a >= b`.
    GreaterEqual,
    /// Always holds.
    Always,
}

/// How a float that loses bits is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// As the driver likes.
    #[default]
    Any,
    /// To the nearest, with ties going to even.
    NearestEven,
    /// Toward zero.
    TowardZero,
}

/// Comparisons and conversions.
impl Builder<'_> {
    /// Compares floats, giving a bool for each component. With a NaN only `NotEqual` and `Always` hold.
    #[track_caller]
    pub fn compare(
        &mut self,
        comparison: Comparison,
        a: impl Into<Arg>,
        b: impl Into<Arg>,
    ) -> Value {
        let (a, b) = (a.into(), b.into());
        match comparison {
            Comparison::Less => self.flt(a, b),
            Comparison::Equal => self.feq(a, b),
            Comparison::LessEqual => self.fge(b, a),
            Comparison::Greater => self.flt(b, a),
            Comparison::NotEqual => self.fneu(a, b),
            Comparison::GreaterEqual => self.fge(a, b),
            Comparison::Never | Comparison::Always => {
                let width = |arg| self.arg_src(arg).map_or(1, |src| src.swizzle.len());
                let ty = Type::BOOL.with_components(width(a).max(width(b)));
                self.imm_as(ty, comparison == Comparison::Always)
            }
        }
    }

    /// Converts a value that is read as `from` to another base type and bit size.
    ///
    /// The same type gives the value itself. Integers widen by the sign of `from`. A bool is
    /// `value != 0`, so a NaN is true, and a true one of more than 1 bit is all ones.
    #[track_caller]
    pub fn convert(&mut self, value: Value, from: BaseType, to: BaseType, bits: u32) -> Value {
        use BaseType::{Bool, Float, Int, Uint};
        let same_size = self.ty(value).bits() == bits;
        match (from, to) {
            (Bool, Bool) | (Int | Uint, Int | Uint) if same_size => value,
            (Float, Float) => self.convert_float(value, bits, Rounding::Any),
            (Float, Int) => self.f2i(value, bits),
            (Float, Uint) => self.f2u(value, bits),
            (Int, Float) => self.i2f(value, bits),
            (Uint, Float) => self.u2f(value, bits),
            (Int, Int | Uint) => self.i2i(value, bits),
            (Uint, Int | Uint) => self.u2u(value, bits),
            (Bool, _) | (_, Bool) => {
                let truth = match from {
                    Float => self.fneu(value, 0),
                    _ if self.ty(value).bits() == 1 => value,
                    _ => self.ine(value, 0),
                };
                if to == Bool && bits == 1 {
                    return truth;
                }
                let (base, one) = if to == Bool { (Uint, -1) } else { (to, 1) };
                let ty = Type::vector(base, bits, self.ty(value).components());
                let (one, zero) = (self.imm_as(ty, one), self.imm_as(ty, 0));
                let picked = self.bcsel(truth, one, zero);
                if picked.is_instruction() {
                    self.set_result_type(picked, ty);
                }
                picked
            }
        }
    }

    /// Converts a float to another bit size. The rounding counts only where it narrows.
    #[track_caller]
    pub fn convert_float(&mut self, value: Value, bits: u32, rounding: Rounding) -> Value {
        let old_bits = self.ty(value).bits();
        match rounding {
            _ if bits == old_bits => value,
            Rounding::NearestEven if bits < old_bits => self.f2f_rtne(value, bits),
            Rounding::TowardZero if bits < old_bits => self.f2f_rtz(value, bits),
            _ => self.f2f(value, bits),
        }
    }
}

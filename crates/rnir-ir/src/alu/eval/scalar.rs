//! The integers and floats that the table's evaluators are written in.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::alu::lanes::{Lanes, float_from_bits, float_to_bits, low_bits, sign_extend};

/// One lane of a result. Bits above its size are dropped later.
pub(super) struct Outcome {
    pub bits: u64,
    pub undefined: bool,
}

/// What an evaluator may give.
pub(super) trait IntoOutcome: Sized {
    fn outcome(self) -> Outcome;

    /// This value, which SPIR-V does not promise if `undefined`.
    fn unless(self, undefined: bool) -> Outcome {
        Outcome { undefined, ..self.outcome() }
    }
}

impl IntoOutcome for Outcome {
    fn outcome(self) -> Outcome {
        self
    }
}

impl IntoOutcome for u64 {
    fn outcome(self) -> Outcome {
        Outcome { bits: self, undefined: false }
    }
}

impl IntoOutcome for i64 {
    fn outcome(self) -> Outcome {
        (self as u64).outcome()
    }
}

impl IntoOutcome for bool {
    fn outcome(self) -> Outcome {
        u64::from(self).outcome()
    }
}

impl IntoOutcome for Float {
    fn outcome(self) -> Outcome {
        self.raw.outcome()
    }
}

/// `None` is undefined.
impl<T: IntoOutcome> IntoOutcome for Option<T> {
    fn outcome(self) -> Outcome {
        self.map_or(Outcome { bits: 0, undefined: true }, T::outcome)
    }
}

/// An integer of `bits` bits, read as unsigned in `u` and as signed in `s`.
#[derive(Clone, Copy)]
pub(super) struct Integer {
    pub u: u64,
    pub s: i64,
    pub bits: u32,
}

impl Integer {
    pub fn new(raw: u64, bits: u32) -> Self {
        Self { u: raw & low_bits(bits), s: sign_extend(raw, bits), bits }
    }

    pub fn of(source: &Lanes, lane: usize) -> Self {
        Self::new(source.get(lane), source.ty().bits())
    }

    pub fn mask(self) -> u64 {
        low_bits(self.bits)
    }

    /// Whether the signed quotient exists and fits.
    pub fn divides_by(self, divisor: Self) -> bool {
        divisor.s != 0 && !(divisor.s == -1 && self.u == 1 << (self.bits - 1))
    }

    pub fn floored_rem(self, divisor: Self) -> i64 {
        let rest = self.s % divisor.s;
        if rest != 0 && (rest < 0) != (divisor.s < 0) { rest + divisor.s } else { rest }
    }

    /// Where the result is undefined the count wraps, as it does on most GPUs.
    pub fn shifted(self, count: Self, shift: impl Fn(u64) -> u64) -> Outcome {
        let bits = u64::from(self.bits);
        shift(count.u % bits).unless(count.u >= bits)
    }

    pub fn field(self, offset: Self, count: Self) -> Option<Self> {
        let fits = offset.u.checked_add(count.u)? <= u64::from(self.bits);
        fits.then(|| Self::new(self.u.unbounded_shr(offset.u as u32), count.u as u32))
    }

    pub fn with_field(self, insert: Self, offset: Self, count: Self) -> Option<u64> {
        let old = self.field(offset, count)?;
        Some(self.u ^ ((old.u ^ insert.u) & old.mask()).unbounded_shl(offset.u as u32))
    }
}

/// The position of the highest set bit, or -1.
pub(super) fn highest_bit(bits: u64) -> i64 {
    63 - i64::from(bits.leading_zeros())
}

/// A float of `bits` bits. Arithmetic goes through `f64`, which is wide enough that rounding
/// twice gives the correctly rounded sum, product, quotient and root.
#[derive(Clone, Copy)]
pub(super) struct Float {
    raw: u64,
    bits: u32,
}

impl Float {
    pub fn new(value: f64, bits: u32) -> Self {
        Self { raw: float_to_bits(value, bits), bits }
    }

    pub fn of(source: &Lanes, lane: usize) -> Self {
        Self { raw: source.get(lane), bits: source.ty().bits() }
    }

    pub fn toward_zero(value: f64, bits: u32) -> Self {
        let near = Self::new(value, bits);
        Self { raw: near.raw - u64::from(near.abs() > value.abs()), bits }
    }

    pub fn from_integer(value: i128, bits: u32) -> Self {
        // Going through f64 would round a long integer twice.
        Self::new(if bits == 32 { f64::from(value as f32) } else { value as f64 }, bits)
    }

    /// Truncates, which is defined from `low` up to but not including `end`, and saturates.
    pub fn to_integer(self, low: i128, end: i128) -> Outcome {
        let whole = self.value() as i128;
        (whole.clamp(low, end - 1) as u64).unless(self.is_nan() || !(low..end).contains(&whole))
    }

    pub fn value(self) -> f64 {
        float_from_bits(self.raw, self.bits)
    }

    /// Another value of this size.
    pub fn like(self, value: f64) -> Self {
        Self::new(value, self.bits)
    }

    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.like(function(self.value()))
    }

    pub fn is_nan(self) -> bool {
        self.value().is_nan()
    }

    pub fn unordered(self, other: Self) -> bool {
        self.is_nan() || other.is_nan()
    }

    pub fn abs(self) -> Self {
        Self { raw: self.raw & low_bits(self.bits - 1), ..self }
    }

    pub fn sqrt(self) -> Self {
        self.map(libm::sqrt)
    }

    /// Passes over NaN, and puts -0 below +0, so that the order of the operands does not matter.
    pub fn min(self, other: Self) -> Self {
        match (self.is_nan(), other.is_nan()) {
            (true, true) => self.like(f64::NAN),
            (false, true) => self,
            (false, false) if self.value().total_cmp(&other.value()).is_le() => self,
            _ => other,
        }
    }

    pub fn max(self, other: Self) -> Self {
        (-(-self).min(-other)).map(|value| value)
    }

    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let (a, b, c) = (self.value(), factor.value(), term.value());
        self.like(match self.bits {
            32 => libm::fmaf(a as f32, b as f32, c as f32).into(),
            _ => libm::fma(a, b, c),
        })
    }

    pub fn quantized(self) -> Self {
        let flushed = self.abs() < half::f16::MIN_POSITIVE.to_f64();
        self.map(|x| if flushed { 0f64.copysign(x) } else { Self::new(x, 16).value() })
    }

    pub fn smoothstep(self, low: Self, high: Self) -> Outcome {
        let ratio = (self - low) / (high - low);
        let t = ratio.max(self.like(0.0)).min(self.like(1.0));
        (t * t * (self.like(3.0) - self.like(2.0) * t)).unless(low >= high || ratio.is_nan())
    }

    pub fn ldexp(self, exponent: i64) -> Outcome {
        let highest = match self.bits {
            16 => 16,
            32 => 128,
            _ => 1024,
        };
        let result = self.map(|x| libm::ldexp(x, exponent.clamp(-4096, 4096) as i32));
        result.unless(exponent > highest || result.value().is_infinite())
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Float {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.like(self.value().$method(other.value()))
            }
        }
    )*};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Float {
    type Output = Self;

    fn neg(self) -> Self {
        Self { raw: self.raw ^ (1 << (self.bits - 1)), ..self }
    }
}

impl From<Float> for f64 {
    fn from(float: Float) -> Self {
        float.value()
    }
}

impl<T: Copy + Into<f64>> PartialEq<T> for Float {
    fn eq(&self, other: &T) -> bool {
        self.value() == (*other).into()
    }
}

impl<T: Copy + Into<f64>> PartialOrd<T> for Float {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        self.value().partial_cmp(&(*other).into())
    }
}

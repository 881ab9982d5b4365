//! What is known of the numbers that a value can be.
//!
//! One walk in tree order finds each value's facts from those of its sources, so the cost is linear.
//! A phi that a loop feeds keeps only the low bits which adding its step cannot change. Facts hold
//! for all components of a vector at once, and wherever the value is defined.

use rustc_hash::FxHashMap;

use crate::spv::BuiltIn;
use crate::{AluOp, Code, Index, Intrinsic, LabelKind, Op, Src, Value};

/// The bits of an integer that are certain, and a bound on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownBits {
    /// The bits that are always 0.
    pub zeros: u64,
    /// The bits that are always 1.
    pub ones: u64,
    /// No unsigned value is greater.
    pub upper_bound: u64,
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

impl KnownBits {
    const ANY: Self = Self::up_to(u64::MAX);

    const fn exactly(number: u64) -> Self {
        Self { zeros: !number, ones: number, upper_bound: number }
    }

    const fn up_to(upper_bound: u64) -> Self {
        Self { zeros: 0, ones: 0, upper_bound }
    }

    /// One whose lowest `count` bits are those of `number`.
    fn ending_in(number: u64, count: u32, upper_bound: u64) -> Self {
        Self { zeros: !number & low_bits(count), ones: number & low_bits(count), upper_bound }
    }

    /// How many of the lowest bits are all known.
    pub fn known_low_bits(self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    fn or(self, other: Self) -> Self {
        let upper_bound = self.upper_bound.max(other.upper_bound);
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, upper_bound }
    }

    /// Cuts it to a size. A bound that does not fit may have wrapped, and says nothing.
    fn sized(self, bits: u32) -> Self {
        let upper_bound = self.upper_bound.min(low_bits(bits) & !self.zeros);
        let zeros = self.zeros | !low_bits(64 - upper_bound.leading_zeros());
        Self { zeros, ones: self.ones & low_bits(bits), upper_bound }
    }

    fn plus(self, other: Self) -> Self {
        let count = self.known_low_bits().min(other.known_low_bits());
        let bound = self.upper_bound.saturating_add(other.upper_bound);
        Self::ending_in(self.ones.wrapping_add(other.ones), count, bound)
    }

    fn times(self, other: Self) -> Self {
        let reach = |a: Self, b: Self| a.known_low_bits() + b.zeros.trailing_ones();
        let count = reach(self, other).min(reach(other, self)).min(64);
        let bound = self.upper_bound.saturating_mul(other.upper_bound);
        Self::ending_in(self.ones.wrapping_mul(other.ones), count, bound)
    }
}

/// The interval that a float lies in, unless it is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatRange {
    /// No value is less.
    pub low: f64,
    /// No value is greater.
    pub high: f64,
    /// Whether it may be NaN instead.
    pub may_be_nan: bool,
}

impl FloatRange {
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    /// Whether it is neither infinite nor NaN.
    pub fn is_finite(self) -> bool {
        !self.may_be_nan && self.low.is_finite() && self.high.is_finite()
    }

    fn or(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), may_be_nan }
    }

    fn exactly(value: f64) -> Self {
        if value.is_nan() { Self::ANY } else { Self { low: value, high: value, may_be_nan: false } }
    }

    /// Widens it by what any rounding or flushing to 16 or more bits can do, which keeps the sign.
    fn rounded(self) -> Self {
        let away = |bound: f64| match bound * 1.002 + 1e-7 {
            _ if bound <= 0.0 && bound > -1e-4 => 0.0,
            _ if bound < 0.0 => (bound * 0.998).max(-65000.0),
            wider if wider > 65000.0 => f64::INFINITY,
            wider => wider,
        };
        Self { low: -away(-self.low), high: away(self.high), ..self }
    }
}

/// The [`KnownBits`] and the [`FloatRange`] of every value of a body. Edits do not make it wrong,
/// but it knows nothing of new instructions.
#[derive(Debug, Default)]
pub struct Ranges {
    integers: FxHashMap<Value, KnownBits>,
    floats: FxHashMap<Value, FloatRange>,
}

impl Ranges {
    /// Analyzes a body.
    pub fn new(code: Code) -> Self {
        let mut ranges = Self::default();
        for value in code.definitions().filter(|&value| code.ty(value).is_numeric()) {
            if let Some(bits) = ranges.integer(code, value) {
                ranges.integers.insert(value, bits.sized(code.ty(value).bits()));
            }
            if let Some(range) = ranges.float(code, value) {
                ranges.floats.insert(value, range);
            }
        }
        ranges
    }

    /// What is known of a source that is read as integers.
    pub fn known_bits(&self, code: Code, src: Src) -> KnownBits {
        let known = match super::known_lanes(code, src) {
            Some(lanes) => {
                lanes.as_slice().iter().map(|&lane| KnownBits::exactly(lane)).reduce(KnownBits::or)
            }
            None => self.integers.get(&src.value).copied(),
        };
        known.unwrap_or(KnownBits::ANY).sized(code.ty(src.value).bits())
    }

    /// What is known of a source that is read as floats.
    pub fn float_range(&self, code: Code, src: Src) -> FloatRange {
        let known = match super::known_lanes(code, src) {
            Some(lanes) if lanes.ty().bits() >= 16 => (0..lanes.count())
                .map(|lane| FloatRange::exactly(lanes.float(lane)))
                .reduce(FloatRange::or),
            _ => self.floats.get(&src.value).copied(),
        };
        known.unwrap_or(FloatRange::ANY)
    }

    fn integer(&self, code: Code, value: Value) -> Option<KnownBits> {
        use AluOp::*;
        let op = match code.op(value) {
            Op::Alu(op, _) => op,
            Op::Phi(label) if code.label_kind(label) == LabelKind::Body => {
                return self.counter(code, value);
            }
            Op::Phi(_) => {
                let sources = code.phi_sources(value);
                return sources
                    .map(|it| self.known_bits(code, code.whole(it)))
                    .reduce(KnownBits::or);
            }
            Op::Intrinsic(Intrinsic::LoadSystemValue, _) => return system_value(code, value),
            _ => return None,
        };
        let of = |position| self.known_bits(code, code.src(value, position));
        let count = || Some(of(1)).filter(|it| it.known_low_bits() == 64 && it.ones < 64);
        Some(match op {
            Mov | Vec => (0..code.arg_count(value)).map(of).reduce(KnownBits::or)?,
            U2u => of(0),
            I2i => KnownBits::ending_in(
                of(0).ones,
                of(0).known_low_bits().min(code.ty(code.arg(value, 0)).bits()),
                u64::MAX,
            ),
            Bcsel => of(1).or(of(2)),
            Iadd => of(0).plus(of(1)),
            Imul => of(0).times(of(1)),
            Ishl => of(0).times(KnownBits::exactly(1 << count()?.ones)),
            Ushr => match (of(0), count()) {
                (a, Some(KnownBits { ones: by, .. })) => KnownBits {
                    zeros: a.zeros >> by,
                    ones: a.ones >> by,
                    upper_bound: a.upper_bound >> by,
                },
                (a, None) => KnownBits::up_to(a.upper_bound),
            },
            Iand => KnownBits {
                zeros: of(0).zeros | of(1).zeros,
                ones: of(0).ones & of(1).ones,
                upper_bound: of(0).upper_bound.min(of(1).upper_bound),
            },
            Ior => KnownBits {
                zeros: of(0).zeros & of(1).zeros,
                ones: of(0).ones | of(1).ones,
                upper_bound: of(0).upper_bound.saturating_add(of(1).upper_bound),
            },
            Umin => KnownBits {
                upper_bound: of(0).upper_bound.min(of(1).upper_bound),
                ..of(0).or(of(1))
            },
            Umax => of(0).or(of(1)),
            Udiv => KnownBits::up_to(of(0).upper_bound / of(1).ones.max(1)),
            Umod => KnownBits::up_to(of(0).upper_bound.min(of(1).upper_bound.saturating_sub(1))),
            BitCount => KnownBits::up_to(code.ty(code.arg(value, 0)).bits().into()),
            _ => return None,
        })
    }

    /// A phi to which each round adds a constant.
    fn counter(&self, code: Code, phi: Value) -> Option<KnownBits> {
        let start = self.known_bits(code, code.whole(code.arg(phi, 0)));
        let mut count = start.known_low_bits();
        for next in code.phi_sources(phi).skip(1) {
            let adds = code.op(next).alu() == Some(AluOp::Iadd) && code.arg(next, 0) == phi;
            let step = adds.then(|| code.module().as_u64(code.arg(next, 1)))??;
            count = count.min(step.trailing_zeros());
        }
        Some(KnownBits::ending_in(start.ones, count, u64::MAX))
    }

    fn float(&self, code: Code, value: Value) -> Option<FloatRange> {
        use AluOp::*;
        let of = |position| self.float_range(code, code.src(value, position));
        let within = |low, high, may_be_nan| FloatRange { low, high, may_be_nan };
        let either_nan = || of(0).may_be_nan || of(1).may_be_nan;
        let both_finite = || of(0).is_finite() && of(1).is_finite();
        Some(match code.op(value).alu()? {
            Mov | Vec => (0..code.arg_count(value)).map(of).reduce(FloatRange::or)?,
            Bcsel => of(1).or(of(2)),
            Fneg => within(-of(0).high, -of(0).low, of(0).may_be_nan),
            Fabs => within(0.0, of(0).high.max(-of(0).low), of(0).may_be_nan),
            Ffloor => within(of(0).low.floor(), of(0).high.floor(), of(0).may_be_nan),
            Fsat | Fstep => within(0.0, 1.0, false),
            Ffract => within(0.0, 1.0, !of(0).is_finite()),
            Fsqrt if of(0).low >= 0.0 => within(0.0, f64::INFINITY, of(0).may_be_nan),
            Fexp | Fexp2 => within(0.0, f64::INFINITY, of(0).may_be_nan),
            // With a NaN these give either operand, whatever the other is.
            Fmin | Fmax | Nmin | Nmax if either_nan() => of(0).or(of(1)),
            Fmin | Nmin => within(of(0).low.min(of(1).low), of(0).high.min(of(1).high), false),
            Fmax | Nmax => within(of(0).low.max(of(1).low), of(0).high.max(of(1).high), false),
            U2f => {
                let bound = self.known_bits(code, code.src(value, 0)).upper_bound;
                within(0.0, bound as f64, false).rounded()
            }
            Fadd if both_finite() => {
                within(of(0).low + of(1).low, of(0).high + of(1).high, false).rounded()
            }
            Fmul if both_finite() => {
                let (a, b) = (of(0), of(1));
                let corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
                corners.map(FloatRange::exactly).into_iter().reduce(FloatRange::or)?.rounded()
            }
            Fmul if code.src(value, 0) == code.src(value, 1) => {
                within(0.0, f64::INFINITY, of(0).may_be_nan)
            }
            _ => return None,
        })
    }
}

fn system_value(code: Code, inst: Value) -> Option<KnownBits> {
    let module = code.module();
    let most = |of: fn([u64; 3]) -> u64| {
        let mut sizes = module.entry_points.iter().map(|entry| module.workgroup_size_of(entry));
        sizes.try_fold(0, |most: u64, size| Some(most.max(of(size?.map(u64::from)))))
    };
    let count = match BuiltIn(code.index(inst, Index::BuiltIn)) {
        BuiltIn::LOCAL_INVOCATION_INDEX => most(|[x, y, z]| (x * y).saturating_mul(z))?,
        BuiltIn::LOCAL_INVOCATION_ID => most(|[x, y, z]| x.max(y).max(z))?,
        BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID => 32 * u64::from(module.options.ballot_words),
        _ => return None,
    };
    count.checked_sub(1).map(KnownBits::up_to)
}

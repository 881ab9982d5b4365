//! Computes ALU opcodes, for the constant folder and the interpreter alike.
//!
//! Floats are rounded to their size after every step, keep subnormals, and get their functions
//! from `libm`, so the bits are the same on every host.

mod linear;
mod moves;
mod packing;
mod scalar;

use std::f64::consts::PI;

use super::{AluOp, Lanes, for_each_alu_op};
use crate::Type;
use scalar::{Float, Integer, IntoOutcome, Outcome, highest_bit};

/// The result of [`AluOp::evaluate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Evaluated {
    /// The value. Its undefined lanes hold bits that are arbitrary, but always the same.
    pub value: Lanes,
    /// A bit for each lane that SPIR-V leaves undefined for these operands.
    pub undefined: u16,
}

impl Evaluated {
    /// The value, unless some lane is undefined.
    #[inline]
    pub fn defined(self) -> Option<Lanes> {
        (self.undefined == 0).then_some(self.value)
    }

    fn from_fn(ty: Type, lane: &dyn Fn(usize) -> Outcome) -> Self {
        let mut result = Self { value: Lanes::zero(ty), undefined: 0 };
        for index in 0..result.value.count() {
            let Outcome { bits, undefined } = lane(index);
            result.value.set(index, bits);
            result.undefined |= u16::from(undefined) << index;
        }
        result
    }
}

/// An operand's share in one lane of the result. A scalar serves every lane.
macro_rules! operand {
    (Float, $source:expr, $lane:expr) => {
        Float::of($source, $lane.min($source.count() - 1))
    };
    ($class:ident, $source:expr, $lane:expr) => {
        Integer::of($source, $lane.min($source.count() - 1))
    };
}

macro_rules! evaluator {
    (whole($function:path), $($operands:tt)*) => {
        $function
    };
    (each(|$bits:tt| $value:expr), $($operand:ident: $class:ident),*) => {
        |result, sources| {
            let ([$($operand),*], $bits) = (operands(sources), result.bits());
            Evaluated::from_fn(result, &|lane| {
                $(let $operand = operand!($class, $operand, lane);)*
                $value.outcome()
            })
        }
    };
    (each($value:expr), $($operands:tt)*) => {
        evaluator!(each(|_| $value), $($operands)*)
    };
}

macro_rules! evaluators {
    ($($(#[$doc:meta])* $number:literal $variant:ident $name:ident
        ($($operand:ident: $class:ident),*) -> $result:ident, $shape:expr, [$($property:ident),*],
        $spirv:expr, $how:ident $evaluator:tt;)*) => {
        [$(evaluator!($how $evaluator, $($operand: $class),*)),*]
    };
}

type Evaluator = fn(Type, &[Lanes]) -> Evaluated;

static EVALUATORS: [Evaluator; AluOp::ALL.len()] = for_each_alu_op!(evaluators);

impl AluOp {
    /// Computes a result of type `result` from the operands after their swizzles.
    ///
    /// # Panics
    /// It may, if the types fail [`check`](Self::check).
    pub fn evaluate(self, result: Type, sources: &[Lanes]) -> Evaluated {
        EVALUATORS[self as usize](result, sources)
    }
}

fn operands<const N: usize>(sources: &[Lanes]) -> &[Lanes; N] {
    sources.try_into().expect("as many operands as the opcode takes")
}

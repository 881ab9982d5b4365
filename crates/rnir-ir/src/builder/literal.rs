//! Rust's own numbers as constants, and the checks that each comes out as it was written.
//!
//! A literal that is an operand takes the type of its place. But `b.vec4(0, 0, 0, 1)` has no place
//! yet, and gives a constant, which has only bits: read as floats later, its 1 would be 1e-45. So
//! the builder remembers which components of a value were written as integers, and refuses them
//! where floats are wanted.

use std::fmt;

use rustc_hash::FxHashMap;

use super::Builder;
use crate::{BaseType, Src, Type, Value, float_from_bits, float_to_bits};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Literal {
    Bool(bool),
    Int(i64),
    Uint(u64),
    Float(f64),
}

impl Literal {
    /// The type that it has where nothing asks for another.
    pub fn ty(self) -> Type {
        match self {
            Self::Bool(_) => Type::BOOL,
            Self::Int(_) | Self::Uint(_) => Type::U32,
            Self::Float(_) => Type::F32,
        }
    }

    fn integer(self) -> Option<i128> {
        match self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Bool(_) | Self::Float(_) => None,
        }
    }

    /// Whether its bits as an integer are another number as a float.
    pub fn is_nonzero_integer(self) -> bool {
        self.integer().is_some_and(|number| number != 0)
    }

    /// Its bits in a scalar type that can hold it. A value has no sign, so an integer may have either.
    fn bits(self, ty: Type) -> Option<u64> {
        let size = ty.bits();
        let float = |number: f64| {
            let bits = float_to_bits(number, size);
            (float_from_bits(bits, size).is_finite() == number.is_finite()).then_some(bits)
        };
        match (self, ty.base()) {
            (Self::Bool(truth), BaseType::Bool) => Some(truth.into()),
            (_, BaseType::Bool) => None,
            (Self::Float(number), BaseType::Float) => float(number),
            (_, BaseType::Float) => float(self.integer()? as f64),
            (_, BaseType::Int | BaseType::Uint) => {
                let number = self.integer()?;
                (-1 << (size - 1)..1 << size).contains(&number).then_some(number as u64)
            }
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Uint(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
        }
    }
}

/// How the literals in a value were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    /// A constant of floats, which are not all zero.
    Floats,
    /// A bit for each component that is, or may be, an integer other than zero.
    Integers(u16),
}

/// The values that one builder has made of literals.
#[derive(Debug)]
pub(super) struct Spellings {
    of: FxHashMap<Value, Spelling>,
    /// Equal bits are one constant, so those below this index may mean something else in the code
    /// that was there before. They are not remembered.
    first_constant: usize,
}

impl Spellings {
    pub fn new(first_constant: usize) -> Self {
        Self { of: FxHashMap::default(), first_constant }
    }

    pub fn note(&mut self, value: Value, spelling: Spelling) {
        let is_ours = value.constant_index().is_none_or(|index| index >= self.first_constant);
        if is_ours && spelling != Spelling::Integers(0) {
            self.of.insert(value, spelling);
        }
    }

    pub fn forget(&mut self, value: Value) {
        self.of.remove(&value);
    }

    pub fn are_floats(&self, value: Value) -> bool {
        self.of.get(&value) == Some(&Spelling::Floats)
    }

    /// A bit for each component of a source that was written as an integer.
    #[inline]
    pub fn integers(&self, src: Src) -> u16 {
        let Some(&Spelling::Integers(lanes)) = self.of.get(&src.value) else { return 0 };
        (0..).zip(src.swizzle.iter()).fold(0, |all, (at, lane)| all | (lanes >> lane & 1) << at)
    }
}

impl Builder<'_> {
    #[track_caller]
    pub(super) fn literal(&mut self, ty: Type, literal: Literal) -> Value {
        let Some(bits) = Some(ty).filter(|ty| ty.is_numeric()).and_then(|ty| literal.bits(ty))
        else {
            panic!("expected a {}, found the literal {literal}", self.type_text(ty))
        };
        let constant = self.module.const_splat(ty, bits);
        if ty.base() == BaseType::Float {
            self.note_floats(constant);
        }
        constant
    }

    /// Remembers that a constant holds floats. Zeros are also the integer 0, and so tell nothing.
    pub(super) fn note_floats(&mut self, constant: Value) {
        if self.module.as_bits(constant).is_some_and(|lanes| lanes.iter().any(|&bits| bits != 0)) {
            self.spellings.note(constant, Spelling::Floats);
        }
    }

    /// Lets a phi or a vector be as its sources were written.
    pub(super) fn inherit_integers(&mut self, value: Value, sources: &[Value]) {
        let lanes =
            sources.iter().fold(0, |all, &it| all | self.spellings.integers(self.whole(it)));
        self.spellings.note(value, Spelling::Integers(lanes));
    }

    /// Checks a value that is about to be read as a `ty`.
    #[inline]
    #[track_caller]
    pub(super) fn check_spelling(&self, ty: Type, value: Value) {
        if ty.is_numeric() && ty.base() == BaseType::Float {
            self.expect_floats(self.whole(value));
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn expect_floats(&self, src: Src) {
        assert!(
            self.spellings.integers(src) == 0,
            "expected floats, found a value made from an integer literal: write 1.0 for 1"
        );
    }
}

//! What a caller says of specialization constants: which ones, and their values.

use std::fmt;
use std::str::FromStr;

use rnir_ir::{BaseType, Constant, Module, Type, Value, float_to_bits};

use super::error;
use crate::PassError;

/// Names a specialization constant. Text that is a number parses as an id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecKey {
    /// By the number that the pipeline knows it by.
    Id(u32),
    /// By its debug name.
    Name(String),
}

impl SpecKey {
    /// Whether this names a constant of the module that the pipeline may set.
    pub fn is_in(&self, module: &Module) -> bool {
        module.constants().any(|constant| self.names(module, constant))
    }

    fn names(&self, module: &Module, constant: Value) -> bool {
        let Constant::Spec { id, .. } = module.constant(constant) else { return false };
        match self {
            Self::Id(wanted) => id == Some(*wanted),
            Self::Name(wanted) => {
                module.constant_name(constant).is_some_and(|name| module.text(name) == wanted)
            }
        }
    }
}

impl From<u32> for SpecKey {
    fn from(id: u32) -> Self {
        Self::Id(id)
    }
}

impl From<&str> for SpecKey {
    fn from(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Id)
    }
}

impl fmt::Display for SpecKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

/// A value for a specialization constant. It parses from `true`, `false`, `-3`, `0xff` or `0.5`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a bool.
    Bool(bool),
    /// For an integer that it fits, for a float, or as 0 or 1 for a bool.
    Int(i128),
    /// For a float, which takes the nearest value that it can hold.
    Float(f64),
    /// For a constant of any type: its bits, as in Vulkan's `VkSpecializationInfo`.
    Bits(u64),
}

impl SpecValue {
    fn bits_as(self, ty: Type) -> Option<u64> {
        let size = ty.bits();
        let mask = u64::MAX >> (64 - size);
        match (self, ty.base()) {
            (Self::Bits(bits), BaseType::Bool) => Some(u64::from(bits != 0)),
            (Self::Bits(bits), _) => Some(bits & mask),
            (Self::Bool(truth), BaseType::Bool) => Some(truth.into()),
            (Self::Float(number), BaseType::Float) => Some(float_to_bits(number, size)),
            (Self::Int(number), BaseType::Float) => Some(float_to_bits(number as f64, size)),
            // `-0` is read as a float, to keep its sign.
            (Self::Float(number), _) if number.to_bits() == (-0.0f64).to_bits() => Some(0),
            (Self::Int(number), base) => {
                let lowest = if base == BaseType::Int { -1 << (size - 1) } else { 0 };
                (lowest..lowest + (1 << size)).contains(&number).then_some(number as u64 & mask)
            }
            (Self::Bool(_) | Self::Float(_), _) => None,
        }
    }
}

macro_rules! spec_value_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for SpecValue {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

spec_value_from!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, u64 => Int, f32 => Float, f64 => Float);

impl FromStr for SpecValue {
    type Err = PassError;

    fn from_str(text: &str) -> Result<Self, PassError> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let magnitude =
            hexadecimal.map_or(digits.parse(), |digits| u64::from_str_radix(digits, 16));
        let integer = match magnitude {
            Ok(0) if sign < 0 => return Ok(Self::Float(-0.0)),
            magnitude => magnitude.map(|magnitude| sign * i128::from(magnitude)),
        };
        (text.parse().map(Self::Bool).ok())
            .or(integer.map(Self::Int).ok())
            .or(text.parse().map(Self::Float).ok())
            .ok_or_else(|| error(format!("expected true, false or a number, found `{text}`")))
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Bits(bits) => write!(f, "the bits {bits:#x}"),
        }
    }
}

/// Values for some specialization constants.
///
/// As in Vulkan, a key that a shader does not have is passed over, so one set can serve many
/// shaders. Where two keys name one constant, the later wins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specialization {
    values: Vec<(SpecKey, SpecValue)>,
    freeze: bool,
}

impl Specialization {
    /// No values: every constant stays open.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value for the constant with this id or name.
    #[must_use]
    pub fn set(mut self, key: impl Into<SpecKey>, value: impl Into<SpecValue>) -> Self {
        self.values.push((key.into(), value.into()));
        self
    }

    /// Fixes every constant that is given no value at its default.
    #[must_use]
    pub fn freeze_rest(mut self) -> Self {
        self.freeze = true;
        self
    }

    /// The keys and their values, in the order that they were set.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (&SpecKey, SpecValue)> {
        self.values.iter().map(|(key, value)| (key, *value))
    }

    /// The bits that a constant is fixed at, if it is.
    pub(super) fn bits_for(&self, module: &Module, spec: Value) -> Result<Option<u64>, PassError> {
        let Constant::Spec { default, .. } = module.constant(spec) else { return Ok(None) };
        let Some((key, value)) = self.values.iter().rfind(|(key, _)| key.names(module, spec))
        else {
            return Ok(self.freeze.then_some(default));
        };
        let ty = module.constant_type(spec);
        let bits = value.bits_as(ty);
        bits.map(Some)
            .ok_or_else(|| error(format!("constant {key} is a {ty}, and cannot hold {value}")))
    }
}

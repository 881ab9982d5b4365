//! The bits of a scalar, vector or matrix.

use std::fmt;

use half::f16;

use crate::{BaseType, Swizzle, Type};

/// The value of a scalar, vector or matrix: a type, and the bits of each component.
///
/// A matrix lists its columns in turn. Bits above the type's size, and unused lanes, are zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lanes {
    ty: Type,
    lanes: [u64; Self::MAX],
}

impl Lanes {
    /// The most lanes that a value has.
    pub const MAX: usize = 16;

    /// All zeros.
    #[inline]
    pub const fn zero(ty: Type) -> Self {
        Self { ty, lanes: [0; Self::MAX] }
    }

    /// A value from the bits of its lanes. What is too much is cut off, and what is missing is 0.
    #[inline]
    pub fn new(ty: Type, bits: impl IntoIterator<Item = u64>) -> Self {
        let mut value = Self::zero(ty);
        for (lane, bits) in (0..value.count()).zip(bits) {
            value.set(lane, bits);
        }
        value
    }

    /// A value with the same bits in every lane.
    #[inline]
    pub fn splat(ty: Type, bits: u64) -> Self {
        Self::new(ty, std::iter::repeat(bits))
    }

    /// A value from floats, each rounded to the type's bit size.
    pub fn from_floats(ty: Type, floats: impl IntoIterator<Item = f64>) -> Self {
        Self::new(ty, floats.into_iter().map(|float| float_to_bits(float, ty.bits())))
    }

    /// The type.
    #[inline]
    pub const fn ty(&self) -> Type {
        self.ty
    }

    /// The number of lanes: components, times columns for a matrix.
    #[inline]
    pub const fn count(&self) -> usize {
        let columns = self.ty.columns();
        (self.ty.components() * if columns == 0 { 1 } else { columns }) as usize
    }

    /// The bits of every lane.
    #[inline]
    pub fn as_slice(&self) -> &[u64] {
        &self.lanes[..self.count()]
    }

    /// A lane as an unsigned integer.
    #[inline]
    pub const fn get(&self, lane: usize) -> u64 {
        self.lanes[lane]
    }

    /// A lane as a signed integer.
    #[inline]
    pub const fn signed(&self, lane: usize) -> i64 {
        sign_extend(self.lanes[lane], self.ty.bits())
    }

    /// A lane as a float.
    #[inline]
    pub fn float(&self, lane: usize) -> f64 {
        float_from_bits(self.lanes[lane], self.ty.bits())
    }

    /// The value as a source with this swizzle reads it.
    #[inline]
    pub fn swizzled(self, swizzle: Swizzle) -> Self {
        if swizzle.is_empty() {
            return self;
        }
        let lanes = swizzle.iter().map(|lane| self.get(lane as usize));
        Self::new(self.ty.with_components(swizzle.len()), lanes)
    }

    /// Sets a lane to as many of the low `bits` as it holds.
    ///
    /// # Panics
    /// If there is no such lane.
    #[inline]
    pub fn set(&mut self, lane: usize, bits: u64) {
        let count = self.count();
        self.lanes[..count][lane] = bits & low_bits(self.ty.bits());
    }
}

impl fmt::Debug for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.ty)?;
        let mut list = f.debug_list();
        for lane in 0..self.count() {
            match self.ty.base() {
                BaseType::Bool => list.entry(&(self.get(lane) != 0)),
                BaseType::Uint => list.entry(&self.get(lane)),
                BaseType::Int => list.entry(&self.signed(lane)),
                BaseType::Float => list.entry(&self.float(lane)),
            };
        }
        list.finish()
    }
}

/// The value of a float of `size` bits: 16, 32 or 64.
#[inline]
pub fn float_from_bits(bits: u64, size: u32) -> f64 {
    match size {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of `size` bits: 16, 32 or 64. Ties go to even, and every NaN
/// becomes the positive quiet one, so that all hosts agree.
#[inline]
pub fn float_to_bits(value: f64, size: u32) -> u64 {
    match size {
        16 if value.is_nan() => 0x7e00,
        32 if value.is_nan() => 0x7fc0_0000,
        _ if value.is_nan() => 0x7ff8 << 48,
        16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Keeps in the lowest bit whether anything was lost, so that a second rounding is still exact.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    let beyond = f64::from(near).abs() > value.abs();
    f32::from_bits((near.to_bits() - u32::from(beyond)) | u32::from(f64::from(near) != value))
}

/// A mask of the lowest `count` bits, for a count from 0 to 64.
#[inline]
pub(super) const fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - count)
}

#[inline]
pub(super) const fn sign_extend(bits: u64, size: u32) -> i64 {
    (bits.unbounded_shl(64 - size) as i64).unbounded_shr(64 - size)
}

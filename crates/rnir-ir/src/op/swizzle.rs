//! ALU sources and their swizzles.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::{AluOp, Module, Op, Type, Value};

/// Which components of a vector an ALU source reads, in order: up to 16, each below 16.
///
/// A matrix is read whole, by the [empty](Self::NONE) swizzle.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(Rust, packed(4))]
pub struct Swizzle {
    /// Four bits per component, and zeros beyond the length.
    nibbles: u64,
    len: u32,
}

impl Swizzle {
    /// The swizzle of a source that is no scalar or vector.
    pub const NONE: Self = Self { nibbles: 0, len: 0 };

    /// The first `len` components, in order.
    #[inline]
    pub const fn identity(len: u32) -> Self {
        Self::clipped(0xfedc_ba98_7654_3210, len)
    }

    /// The swizzle that reads all of a value of this type.
    #[inline]
    pub const fn whole(ty: Type) -> Self {
        Self::identity(if ty.is_matrix() { 0 } else { ty.components() })
    }

    /// One component, `len` times.
    #[inline]
    pub const fn splat(component: u32, len: u32) -> Self {
        Self::clipped(0x1111_1111_1111_1111 * (component & 15) as u64, len)
    }

    /// One component.
    #[inline]
    pub const fn single(component: u32) -> Self {
        Self::splat(component, 1)
    }

    /// The number of components that it reads.
    #[inline]
    pub const fn len(self) -> u32 {
        self.len
    }

    /// Whether this is [`NONE`](Self::NONE).
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The component that it reads at a position.
    #[inline]
    pub const fn get(self, position: u32) -> u32 {
        (self.nibbles >> (4 * position)) as u32 & 15
    }

    /// The components that it reads.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = u32> + Clone {
        (0..self.len).map(move |position| self.get(position))
    }

    /// Whether it reads all of a vector of this width, in order.
    #[inline]
    pub fn is_identity(self, width: u32) -> bool {
        self == Self::identity(width)
    }

    /// Whether it reads only one component, however often.
    #[inline]
    pub fn is_splat(self) -> bool {
        self == Self::splat(self.get(0), self.len)
    }

    /// The swizzle that reads as this one and then `outer` do: `v.self.outer`.
    #[inline]
    pub fn then(self, outer: Self) -> Self {
        let mut nibbles = 0;
        for position in 0..outer.len {
            nibbles |= u64::from(self.get(outer.get(position))) << (4 * position);
        }
        Self { nibbles, len: outer.len }
    }

    /// A bit for each component that it reads.
    #[inline]
    pub fn mask(self) -> u16 {
        self.iter().fold(0, |mask, component| mask | 1 << component)
    }

    /// The type of what it reads from a scalar or vector, if that has the components and the IR has
    /// such a type.
    #[inline]
    pub fn applied_to(self, ty: Type) -> Option<Type> {
        let is_inside = match self.len {
            1 => self.get(0) < ty.components(),
            _ => u32::from(self.mask()) >> ty.components() == 0,
        };
        ty.try_with_components(self.len).filter(|_| is_inside)
    }

    /// Its 12 bits in [`Swizzles`], if it fits there.
    #[inline]
    fn packed(self) -> Option<u64> {
        let pairs = (self.nibbles | self.nibbles >> 2) & 0x0f0f;
        (self.len <= 4 && self.nibbles & 0xcccc == 0)
            .then_some((pairs | pairs >> 4) & 0xff | u64::from(self.len) << 8)
    }

    #[inline]
    const fn clipped(nibbles: u64, len: u32) -> Self {
        assert!(len <= 16, "a swizzle has at most 16 components");
        Self { nibbles: if len == 16 { nibbles } else { nibbles & ((1 << (4 * len)) - 1) }, len }
    }
}

/// Panics beyond 16 components, or on a component above 15.
impl FromIterator<u32> for Swizzle {
    #[inline]
    fn from_iter<I: IntoIterator<Item = u32>>(components: I) -> Self {
        components.into_iter().fold(Self::NONE, |Self { nibbles, len }, component| {
            assert!(
                len < 16 && component < 16,
                "a swizzle has at most 16 components, each below 16"
            );
            Self { nibbles: nibbles | u64::from(component) << (4 * len), len: len + 1 }
        })
    }
}

impl fmt::Debug for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// A source of an ALU instruction: a value, read through a swizzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Src {
    /// The value.
    pub value: Value,
    /// The components that are read.
    pub swizzle: Swizzle,
}

impl Src {
    /// A value through a swizzle.
    #[inline]
    pub const fn new(value: Value, swizzle: Swizzle) -> Self {
        Self { value, swizzle }
    }

    /// One component of a value.
    #[inline]
    pub const fn component(value: Value, component: u32) -> Self {
        Self::new(value, Swizzle::single(component))
    }

    /// This source, swizzled again.
    #[inline]
    pub fn then(self, outer: Swizzle) -> Self {
        Self::new(self.value, self.swizzle.then(outer))
    }
}

/// The swizzles of all sources of an ALU instruction, packed.
///
/// Four sources that read up to four of the first four components take 12 bits each: two per
/// component and three for the length. Anything wider is a number in the module's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzles([u8; 6]);

/// One word, where a byte array would be hashed with its length.
impl Hash for Swizzles {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.bits());
    }
}

const WIDE: u64 = 1 << 47;

impl Swizzles {
    /// These swizzles with another for one source, unless either needs the module's table.
    #[inline]
    pub(crate) fn with(self, source: usize, swizzle: Swizzle) -> Option<Self> {
        let (bits, shift) = (self.bits(), 12 * source);
        let field = swizzle.packed().filter(|_| bits & WIDE == 0)?;
        Some(Self::from_bits(bits & !(0x7ff << shift) | field << shift))
    }

    /// Whether it is a number in its module's table, and so means nothing in another.
    #[inline]
    pub(crate) fn is_wide(self) -> bool {
        self.bits() & WIDE != 0
    }

    #[inline]
    pub(super) fn from_bits(bits: u64) -> Self {
        let [a, b, c, d, e, f, ..] = bits.to_le_bytes();
        Self([a, b, c, d, e, f])
    }

    #[inline]
    pub(super) fn bits(self) -> u64 {
        let [a, b, c, d, e, f] = self.0;
        u64::from_le_bytes([a, b, c, d, e, f, 0, 0])
    }
}

/// ALU operations.
impl Module {
    /// The operation of an ALU instruction whose sources have these swizzles.
    #[inline(always)]
    pub fn alu_op(&mut self, op: AluOp, swizzles: impl Iterator<Item = Swizzle> + Clone) -> Op {
        let mut packed = 0;
        for (position, swizzle) in swizzles.clone().enumerate() {
            let Some(field) = swizzle.packed().filter(|_| position < 4) else {
                return Op::Alu(op, self.wide_swizzles(swizzles));
            };
            packed |= field << (12 * position);
        }
        Op::Alu(op, Swizzles::from_bits(packed))
    }

    /// The swizzle of a source that the operation may not have.
    #[inline]
    pub(crate) fn try_swizzle(&self, swizzles: Swizzles, source: usize) -> Option<Swizzle> {
        let (bits, wide) = (swizzles.bits(), &self.payloads.wide_swizzles);
        let count = match bits as u32 {
            _ if bits & WIDE == 0 => 4,
            number if (number as usize) < wide.len() => wide.get(number).len(),
            _ => 0,
        };
        (source < count).then(|| self.swizzle(swizzles, source))
    }

    #[cold]
    fn wide_swizzles(&mut self, swizzles: impl Iterator<Item = Swizzle>) -> Swizzles {
        let number = self.payloads.wide_swizzles.intern(swizzles.collect());
        Swizzles::from_bits(WIDE | u64::from(number))
    }

    /// As [`alu_op`](Self::alu_op), for sources of these types that are read [whole](Swizzle::whole).
    #[inline]
    // Hidden: it skips a check that only the reader and the decoder have already made.
    #[doc(hidden)]
    pub fn unswizzled_alu_op(&mut self, op: AluOp, sources: &[Type]) -> Op {
        /// The packed identity of each length.
        const FIELDS: [u16; 5] = [0x000, 0x100, 0x204, 0x324, 0x4e4];
        let mut packed = 0;
        for (position, ty) in sources.iter().enumerate() {
            match FIELDS.get(ty.components() as usize) {
                Some(&field) if position < 4 && !ty.is_matrix() => {
                    packed |= u64::from(field) << (12 * position)
                }
                _ => return self.alu_op(op, sources.iter().map(|&ty| Swizzle::whole(ty))),
            }
        }
        Op::Alu(op, Swizzles::from_bits(packed))
    }

    /// The swizzle of one source.
    #[inline(always)]
    pub fn swizzle(&self, swizzles: Swizzles, source: usize) -> Swizzle {
        let bits = swizzles.bits();
        if bits & WIDE != 0 {
            return self.payloads.wide_swizzles.get(bits as u32)[source];
        }
        let field = bits >> (12 * source);
        let pairs = (field & 0x0f) | (field & 0xf0) << 4;
        Swizzle { nibbles: (pairs | pairs << 2) & 0x3333, len: (field >> 8) as u32 & 7 }
    }
}

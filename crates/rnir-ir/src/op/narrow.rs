//! Swizzles in the form that an instruction's record holds, for the binary format.

use super::Swizzles;
use crate::Type;

/// A swizzle that reads up to four of the first four components: its field in [`Swizzles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NarrowSwizzle(u16);

impl NarrowSwizzle {
    /// The swizzle of `len` components, up to 4. `pairs` has two bits for each, and no others.
    #[inline]
    pub const fn new(len: u8, pairs: u8) -> Self {
        debug_assert!(len <= 4 && (pairs as u16) >> (2 * len) == 0);
        Self(u16::from_le_bytes([pairs, len]))
    }

    /// The swizzle that reads all of a value, unless that is a longer vector.
    #[inline]
    pub fn whole(ty: Type) -> Option<Self> {
        const IDENTITIES: [u16; 5] = [0x000, 0x100, 0x204, 0x324, 0x4e4];
        IDENTITIES.get(ty.width() as usize).copied().map(Self)
    }

    /// The type of what it reads, given the `last` component among those, if a value has that one.
    #[inline]
    pub fn applied_to(self, ty: Type, last: u8) -> Option<Type> {
        // The mask changes no count from 1 to 4, and shows the compiler that there is such a vector.
        let count = (self.count().wrapping_sub(1) & 3) + 1;
        ty.try_with_components(count.into()).filter(|_| u32::from(last) < ty.width())
    }

    /// The number of components that it reads.
    #[inline]
    pub const fn count(self) -> u8 {
        self.0.to_le_bytes()[1]
    }

    /// Two bits for each component that it reads, the first lowest.
    #[inline]
    pub const fn pairs(self) -> u8 {
        self.0.to_le_bytes()[0]
    }

    /// The swizzles of an instruction with these sources.
    #[inline]
    pub fn pack<const COUNT: usize>(sources: [Self; COUNT]) -> Swizzles {
        const { assert!(COUNT <= 4) };
        Swizzles::from_bits(sources.iter().rfold(0, |bits, field| bits << 12 | u64::from(field.0)))
    }

    /// The swizzle of each source, and then empty ones, unless they are in the module's table.
    #[inline]
    pub fn unpack(swizzles: Swizzles) -> Option<impl Iterator<Item = Self>> {
        let field = move |source| Self((swizzles.bits() >> (12 * source)) as u16 & 0x7ff);
        (!swizzles.is_wide()).then(|| (0..4).map(field))
    }
}

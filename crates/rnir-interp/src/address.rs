//! Pointers as 64-bit addresses: an object in the high half, and an offset in the low.
//!
//! The top two bits stay clear, for the tag of a lowered generic pointer.

/// What an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Object {
    /// Memory that invocations share. Number 0 is empty, and device memory comes next.
    Common(usize),
    /// Memory that each invocation has for itself. Number 0 is scratch.
    Private(usize),
    /// An input or output variable, by its number in the interface.
    Interface(usize),
    /// A handle or an array of descriptors, by its number among those variables.
    Descriptors(usize),
    /// An image, in which offsets count texels.
    Image(usize),
}

const NUMBER_BITS: u32 = 27;

impl Object {
    pub const NOWHERE: Self = Self::Common(0);
    pub const SCRATCH: Self = Self::Private(0);

    #[inline]
    pub fn address(self) -> u64 {
        let (tag, number) = match self {
            Self::Common(number) => (0, number),
            Self::Private(number) => (1, number),
            Self::Interface(number) => (2, number),
            Self::Descriptors(number) => (3, number),
            Self::Image(number) => (4, number),
        };
        (tag << NUMBER_BITS | number as u64) << 32
    }

    /// The object and the offset of an address. The object need not exist.
    #[inline]
    pub fn split(address: u64) -> (Self, u32) {
        let number = (address >> 32) as usize % (1 << NUMBER_BITS);
        let object = match address >> 32 >> NUMBER_BITS {
            0 => Self::Common(number),
            1 => Self::Private(number),
            2 => Self::Interface(number),
            3 => Self::Descriptors(number),
            4 => Self::Image(number),
            _ => Self::NOWHERE,
        };
        (object, address as u32)
    }
}

/// An address moved within its object. One that would leave the object's range points nowhere.
#[inline]
pub(crate) fn displace(address: u64, bytes: i64) -> u64 {
    let moved = address.wrapping_add_signed(bytes);
    if moved >> 32 == address >> 32 { moved } else { Object::NOWHERE.address() }
}

//! The named constant indices of intrinsics, and the values that they take.

pub(crate) const MAX_INDICES: usize = 8;

/// Declares an enum whose variants have a stable number and a name in the text format.
macro_rules! named {
    ($(#[$meta:meta])* $enum:ident { $($(#[doc = $doc:literal])* $variant:ident = $number:literal $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum $enum {
            $($(#[doc = $doc])* $variant = $number,)*
        }

        impl $enum {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in the text format.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What it means, as its documentation says.
            pub const fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),*).trim_ascii(),)*
                }
            }

            /// The variant of that name.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }

            /// The stable number, as in the binary format.
            #[inline]
            pub const fn number(self) -> u32 {
                self as u32
            }

            /// The variant of that number.
            #[inline]
            pub const fn from_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use named;

named! {
    /// The name of a constant index. Zero is each one's default.
    Index {
        /// The bits of [`Access`]. In a copy, those of the destination.
        Access = 0 "access",
        /// The bytes that the address, less any `align_offset`, is a multiple of, or 0 if that is not stated.
        Align = 1 "align",
        /// The number of the memory [`Scope`](crate::spv::Scope).
        Scope = 2 "scope",
        /// A bit for each component that is written, or 0 for the whole value.
        WriteMask = 3 "write_mask",
        /// As `Access`, for the source of a copy.
        SrcAccess = 4 "src_access",
        /// As `Align`, for the source of a copy.
        SrcAlign = 5 "src_align",
        /// As `Scope`, for the source of a copy.
        SrcScope = 6 "src_scope",
        /// The number of an [`AtomicOp`].
        AtomicOp = 7 "atomic_op",
        /// SPIR-V's memory semantics.
        Semantics = 8 "semantics",
        /// The memory semantics of a swap whose comparison fails.
        UnequalSemantics = 9 "unequal_semantics",
        /// The number of the [`Scope`](crate::spv::Scope) that waits at a barrier.
        ExecutionScope = 10 "execution_scope",
        /// The number of the [`AluOp`](crate::AluOp) that combines invocations' values.
        ReductionOp = 11 "reduction_op",
        /// The invocations that are combined, or 0 for the whole subgroup.
        ClusterSize = 12 "cluster_size",
        /// The number of a [`GroupOperation`](crate::spv::GroupOperation).
        GroupOperation = 13 "group_operation",
        /// The neighbour in a quad: 0 is horizontal, 1 vertical and 2 diagonal.
        Direction = 14 "direction",
        /// What is added to the offset: a driver location, or bytes.
        Base = 15 "base",
        /// How far from the base the access may reach, or 0 if that is not known.
        Range = 16 "range",
        /// The first 32-bit component in a slot.
        Component = 17 "component",
        /// The number of a [`BuiltIn`](crate::spv::BuiltIn).
        BuiltIn = 18 "built_in",
        /// The bits of the interpolation [`Qualifiers`](crate::Qualifiers).
        Interpolation = 19 "interpolation",
        /// The descriptor set.
        Set = 20 "set",
        /// The binding in a descriptor set.
        Binding = 21 "binding",
        /// How many bytes the address is past a multiple of `align`.
        AlignOffset = 22 "align_offset",
        /// The location of the slot at `base`, or for a built-in 65,536 more than its number.
        Location = 23 "location",
    }
}

named! {
    /// How an atomic combines memory with its data.
    AtomicOp {
        /// Integer sum.
        Iadd = 0 "iadd",
        /// Integer difference.
        Isub = 1 "isub",
        /// Signed minimum.
        Imin = 2 "imin",
        /// Unsigned minimum.
        Umin = 3 "umin",
        /// Signed maximum.
        Imax = 4 "imax",
        /// Unsigned maximum.
        Umax = 5 "umax",
        /// Bitwise and.
        Iand = 6 "iand",
        /// Bitwise or.
        Ior = 7 "ior",
        /// Bitwise exclusive or.
        Ixor = 8 "ixor",
        /// The data replaces the memory.
        Exchange = 9 "exchange",
        /// Float sum.
        Fadd = 10 "fadd",
        /// Float minimum.
        Fmin = 11 "fmin",
        /// Float maximum.
        Fmax = 12 "fmax",
    }
}

bitflags::bitflags! {
    /// The properties of one access to memory or to an image.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u32 {
        /// It must happen, exactly once.
        const VOLATILE = 1 << 0;
        /// The address is unlikely to be used again soon.
        const NONTEMPORAL = 1 << 1;
        /// It obeys the ordering between invocations of the Vulkan memory model.
        const NON_PRIVATE = 1 << 2;
        /// A write is made available to the access's scope.
        const MAKE_AVAILABLE = 1 << 3;
        /// Writes in the access's scope are made visible to a read.
        const MAKE_VISIBLE = 1 << 4;
        /// Lowered from a coherent variable.
        const COHERENT = 1 << 5;
        /// Lowered from a variable that aliases no other.
        const RESTRICT = 1 << 6;
        /// Lowered from a variable that is never written.
        const NON_WRITABLE = 1 << 7;
        /// Lowered from a variable that is never read.
        const NON_READABLE = 1 << 8;
    }
}

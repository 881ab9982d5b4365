//! What variables, members and parameters can be decorated with.

use crate::Operand;
use crate::spv::{BuiltIn, Decoration};

macro_rules! qualifiers {
    ($($(#[doc = $doc:literal])* $name:ident = $bit:literal, $decoration:literal;)*) => {
        bitflags::bitflags! {
            /// The common decorations that take no operand.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Qualifiers: u32 {
                $($(#[doc = $doc])* const $name = 1 << $bit;)*
            }
        }

        impl Qualifiers {
            /// The qualifier that stands for a decoration, if one does.
            #[inline]
            pub fn from_decoration(decoration: Decoration) -> Option<Self> {
                match decoration.0 {
                    $($decoration => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The decorations that these qualifiers stand for.
            pub fn decorations(self) -> impl Iterator<Item = Decoration> {
                const NUMBERS: &[u32] = &[$($decoration),*];
                let highest = (u32::BITS - self.bits().leading_zeros()) as usize;
                let present = NUMBERS.iter().take(highest).enumerate().filter(move |(bit, _)| self.bits() >> bit & 1 == 1);
                present.map(|(_, &number)| Decoration(number))
            }
        }
    };
}

qualifiers! {
    /// Not interpolated.
    FLAT = 0, 14;
    /// Never written.
    NON_WRITABLE = 1, 24;
    /// Never read.
    NON_READABLE = 2, 25;
    /// May be computed with 16 bits.
    RELAXED_PRECISION = 3, 0;
    /// One per tessellation patch.
    PATCH = 4, 15;
    /// Aliases no other variable.
    RESTRICT = 5, 19;
    /// Equal computations give it equal values in every shader.
    INVARIANT = 6, 18;
    /// Interpolated in screen space.
    NO_PERSPECTIVE = 7, 13;
    /// Interpolated inside the covered part of the pixel.
    CENTROID = 8, 16;
    /// Interpolated per sample.
    SAMPLE = 9, 17;
    /// May alias other variables.
    ALIASED = 10, 20;
    /// Every access must happen.
    VOLATILE = 11, 21;
    /// Other invocations see its writes.
    COHERENT = 12, 23;
    /// One per mesh primitive.
    PER_PRIMITIVE = 13, 5271;
    /// A fragment input with one element per vertex.
    PER_VERTEX = 14, 5285;
    /// Holds a pointer that aliases no other.
    RESTRICT_POINTER = 15, 5355;
    /// Holds a pointer that may alias others.
    ALIASED_POINTER = 16, 5356;
}

/// A SPIR-V decoration that the IR has no field for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Annotation {
    /// Which decoration.
    pub decoration: Decoration,
    /// Its operands.
    pub operands: Vec<Operand>,
}

/// The interface place and the qualifiers of a variable, member or parameter.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Attributes {
    /// The first interface slot.
    pub location: Option<u32>,
    /// The first component in that slot.
    pub component: Option<u32>,
    /// The built-in that it is.
    pub built_in: Option<BuiltIn>,
    /// The decorations without operands.
    pub qualifiers: Qualifiers,
    /// Any other decorations.
    pub annotations: Vec<Annotation>,
}

impl Attributes {
    /// The operands of a decoration among the [`annotations`](Self::annotations).
    pub fn annotation(&self, decoration: Decoration) -> Option<&[Operand]> {
        let found = self.annotations.iter().find(|found| found.decoration == decoration)?;
        Some(&found.operands)
    }
}

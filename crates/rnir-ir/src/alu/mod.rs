//! ALU opcodes: pure functions of scalars, vectors and matrices, all derived from one table.

mod eval;
mod lanes;
mod shape;
mod spirv;
mod table;

use std::fmt;

pub use eval::Evaluated;
pub use lanes::{Lanes, float_from_bits, float_to_bits};
pub use shape::ShapeError;
pub use spirv::AluSpirv;
pub(crate) use table::for_each_alu_op;

use crate::{BaseType, Type};
use shape::Rule;
use spirv::Mapping;

/// What SPIR-V demands of the type of an operand or result. The IR itself checks only bit sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AluClass {
    /// Bits that are only moved.
    Any,
    /// A truth value.
    Bool,
    /// A float.
    Float,
    /// An integer of either sign, or a bool for the logical opcodes and equality.
    Int,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
}

#[derive(Clone, Copy)]
enum Property {
    Commutative = 1,
    Associative = 2,
    /// Some operands make the behaviour undefined, and not only the result.
    Partial = 4,
    /// It takes its integers for signed ones.
    Signed = 8,
    /// It takes its integers for unsigned ones.
    Unsigned = 16,
    /// Vulkan demands the float nearest to the exact result.
    CorrectlyRounded = 32,
    /// It packs a vector into a scalar, or the reverse.
    Packing = 64,
}

/// One entry of the table, without its evaluator.
struct Info {
    name: &'static str,
    operands: &'static [(&'static str, AluClass)],
    result: AluClass,
    rule: Rule,
    properties: u8,
    spirv: Mapping,
}

macro_rules! declare {
    ($($(#[doc = $doc:literal])* $number:literal $variant:ident $name:ident
        ($($operand:ident: $class:ident),*) -> $result:ident, $shape:expr, [$($property:ident),*],
        $spirv:expr, $how:ident $evaluator:tt;)*) => {
        /// An ALU opcode. It means what the SPIR-V instruction that it maps to means.
        ///
        /// ```
        /// # use rnir_ir as rnir;
        /// use rnir::{AluOp, Lanes, Type};
        ///
        /// let op = AluOp::from_name("fdot").unwrap();
        /// let result = op.infer(&[Type::VEC2, Type::VEC2])?;
        /// let v = Lanes::from_floats(Type::VEC2, [3.0, 4.0]);
        /// assert_eq!(op.evaluate(result, &[v, v]).value.float(0), 25.0);
        /// # Ok::<(), rnir_ir::ShapeError>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum AluOp {
            $($(#[doc = $doc])* $variant = $number,)*
        }

        impl AluOp {
            /// Every opcode, in the order of their numbers.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// What it computes, as its documentation says.
            pub const fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),*).trim_ascii(),)*
                }
            }

            /// The opcode with this [name](Self::name).
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        static INFO: [Info; AluOp::ALL.len()] = {
            use {Mapping::*, Rule::*};
            [$(Info {
                name: stringify!($name),
                operands: &[$((stringify!($operand), AluClass::$class)),*],
                result: AluClass::$result,
                rule: $shape,
                properties: 0 $(| Property::$property as u8)*,
                spirv: $spirv,
            }),*]
        };

        const _: () = {
            $(assert!(AluOp::ALL[$number] as u8 == $number, "an entry's number is its position");)*
        };
    };
}

for_each_alu_op!(declare);

impl AluOp {
    /// The name in IR text, which is NIR's where NIR has the operation.
    #[inline]
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// A number that no later version changes.
    #[inline]
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// The opcode with this [number](Self::number).
    #[inline]
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).copied()
    }

    /// The number of operands, or `None` for `vec`, which takes one per component.
    #[inline]
    pub const fn arity(self) -> Option<usize> {
        match self.info().operands.len() {
            0 => None,
            count => Some(count),
        }
    }

    /// The names that its [description](Self::description) gives the operands.
    pub fn operand_names(self) -> impl ExactSizeIterator<Item = &'static str> {
        self.info().operands.iter().map(|&(name, _)| name)
    }

    /// The class of an operand, and `Any` past the named ones.
    #[inline]
    pub fn operand_class(self, operand: usize) -> AluClass {
        self.info().operands.get(operand).map_or(AluClass::Any, |&(_, class)| class)
    }

    /// The class of the result.
    #[inline]
    pub const fn result_class(self) -> AluClass {
        self.info().result
    }

    /// Whether each component of the result is computed alone, from that component of the
    /// [per-component operands](Self::operand_is_per_component).
    #[inline]
    pub const fn is_per_component(self) -> bool {
        use Rule::*;
        matches!(self.info().rule, Same | Compare | Convert | Resize | Shift | Field | Select)
    }

    /// Whether the operand has one component for each of the result, and serves only that one.
    /// The offset and count of a bit field are scalars that serve all.
    #[inline]
    pub const fn operand_is_per_component(self, operand: usize) -> bool {
        match self.info().rule {
            Rule::Field => operand + 2 < self.info().operands.len(),
            _ => self.is_per_component(),
        }
    }

    /// Whether the result's bit size is a choice, which the operands do not settle.
    #[inline]
    pub const fn is_conversion(self) -> bool {
        matches!(self.info().rule, Rule::Convert | Rule::Resize | Rule::Reshape)
    }

    /// Whether the first two operands may be swapped.
    #[inline]
    pub const fn is_commutative(self) -> bool {
        self.has(Property::Commutative)
    }

    /// Whether `(a op b) op c` is `a op (b op c)`. For sums and products of floats it is so only
    /// up to rounding, which the instructions must permit.
    #[inline]
    pub const fn is_associative(self) -> bool {
        self.has(Property::Associative)
    }

    /// Whether it is harmless to run on any operands. Integer division, dynamic indexing and
    /// conversion from a float to an integer are not.
    #[inline]
    pub const fn can_speculate(self) -> bool {
        !self.has(Property::Partial)
    }

    /// The sign that the operation gives its integers, if its meaning has one. Counts and offsets have none.
    #[inline]
    pub const fn sign(self) -> Option<BaseType> {
        if self.has(Property::Signed) {
            Some(BaseType::Int)
        } else if self.has(Property::Unsigned) {
            Some(BaseType::Uint)
        } else {
            None
        }
    }

    /// Whether it takes or gives floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.info().result, AluClass::Float)
            || matches!(self.info().operands.first(), Some((_, AluClass::Float)))
    }

    /// Whether a float operation has one right result, where others may be approximated.
    #[inline]
    pub const fn is_correctly_rounded(self) -> bool {
        self.has(Property::CorrectlyRounded)
            || self.is_conversion()
            || matches!(self.info().result, AluClass::Bool)
    }

    /// Whether it packs a vector into a scalar, or unpacks one.
    #[inline]
    pub const fn is_packing(self) -> bool {
        self.has(Property::Packing)
    }

    #[inline]
    const fn has(self, property: Property) -> bool {
        self.info().properties & property as u8 != 0
    }

    #[inline]
    const fn info(self) -> &'static Info {
        &INFO[self as usize]
    }
}

impl fmt::Display for AluOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

//! The vocabulary of SPIR-V: its enumerations, and what the Khronos grammar says of each value.
//!
//! Each enumeration is a number with named constants, so a value that is newer than the grammar
//! can still be held and written back.
//!
//! ```
//! use rnir_ir::spv::{BuiltIn, Capability, Opcode};
//!
//! assert_eq!(Opcode::F_ADD.name(), Some("OpFAdd"));
//! assert_eq!(BuiltIn::from_name("FragCoord"), Some(BuiltIn::FRAG_COORD));
//! assert_eq!(Opcode::KILL.info().unwrap().capabilities(), [Capability::SHADER]);
//! ```

#[rustfmt::skip]
mod generated;
mod grammar;
mod operands;

use std::fmt;

pub use generated::masks::{
    fp_fast_math_mode, function_control, image_operands, loop_control, memory_access,
    memory_semantics, selection_control,
};
use generated::tables;
pub use generated::{Class, OperandKind};
pub use grammar::{Category, Info, Operand, Quantifier};
pub use operands::{OperandMismatch, leading_literals};

macro_rules! enumeration {
    ($(#[$doc:meta])* $name:ident) => {
        enumeration!($(#[$doc])* $name, u32, OperandKind::$name.enumerants(), |value| {
            OperandKind::$name.enumerant(value)
        });
    };
    ($(#[$doc:meta])* $name:ident, $number:ty, $rows:expr, $find:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub $number);

        impl $name {
            /// What the grammar says of this value, if it has it.
            #[inline]
            // Hidden: the grammar's tables change with each SPIR-V release.
            #[doc(hidden)]
            pub fn info(self) -> Option<&'static Info> {
                $find(self.0)
            }

            /// The name as Khronos spells it, if the grammar has this value.
            pub fn name(self) -> Option<&'static str> {
                self.info().map(Info::name)
            }

            /// The value that Khronos gives, or once gave, this name.
            pub fn from_name(name: &str) -> Option<Self> {
                grammar::find_name($rows, name).map(|info| Self(info.value() as $number))
            }
        }

        /// Writes the name, or the number of a value that has none.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                grammar::write_name(self.info(), self.0.into(), f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

enumeration! {
    /// The operation of a SPIR-V instruction.
    Opcode, u16, tables::OPCODES.of(&tables::ROWS), grammar::find_opcode
}
enumeration! {
    /// An instruction of the extended set `GLSL.std.450`.
    Glsl, u32, tables::GLSL.of(&tables::ROWS), |value| {
        grammar::find_value(tables::GLSL.of(&tables::ROWS), value)
    }
}
enumeration! {
    /// Whether pointers are addresses.
    AddressingModel
}
enumeration! {
    /// A variable that the pipeline provides or consumes.
    BuiltIn
}
enumeration! {
    /// A feature that a module asks of the device.
    Capability
}
enumeration! {
    /// A fact attached to an id or to a member of a struct.
    Decoration
}
enumeration! {
    /// The shape of an image.
    Dim
}
enumeration! {
    /// A setting of an entry point.
    ExecutionMode
}
enumeration! {
    /// The pipeline stage of an entry point.
    ExecutionModel
}
enumeration! {
    /// Whether a group operation reduces or scans.
    GroupOperation
}
enumeration! {
    /// The texel format of a storage image.
    ImageFormat
}
enumeration! {
    /// The rules by which invocations see each other's writes.
    MemoryModel
}
enumeration! {
    /// A set of invocations.
    Scope
}
enumeration! {
    /// The language that a module was compiled from.
    SourceLanguage
}
enumeration! {
    /// The kind of memory that a variable lives in.
    StorageClass
}

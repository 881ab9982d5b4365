//! ALU opcodes to and from the numbers of SPIR-V and GLSL.std.450, as Khronos assigns them.

use super::{AluOp, INFO};

/// The SPIR-V instruction that computes an ALU opcode, from the same operands in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluSpirv {
    /// A core opcode.
    Core(u16),
    /// An instruction of GLSL.std.450.
    Glsl(u32),
    /// A core opcode that gives a struct of two, and the member that is wanted.
    CoreMember(u16, u32),
    /// An instruction of GLSL.std.450 that gives a struct of two, and the member that is wanted.
    GlslMember(u32, u32),
    /// No instruction of its own, as for `mov`, whose swizzle is all there is.
    None,
}

/// The table's SPIR-V column.
#[derive(Clone, Copy)]
pub(super) enum Mapping {
    Core(u16),
    Glsl(u32),
    CoreMember(u16, u32),
    GlslMember(u32, u32),
    /// One core opcode for integers and another for bools.
    Logical(u16, u16),
    Nothing,
}

/// A number above that of every instruction in the table.
const BOUND: usize = {
    let (mut bound, mut index) = (256, 0);
    while index < INFO.len() {
        if let Mapping::Core(number) = INFO[index].spirv
            && number as usize >= bound
        {
            bound = number as usize + 1;
        }
        index += 1;
    }
    bound
};

type Inverse = [Option<AluOp>; BOUND];

/// The opcodes by core number and by GLSL number.
static INVERSES: (Inverse, Inverse) = {
    let (mut core, mut glsl) = ([None; BOUND], [None; BOUND]);
    let mut index = 0;
    while index < INFO.len() {
        let op = Some(AluOp::ALL[index]);
        match INFO[index].spirv {
            // The rounding conversions come after the plain one, and share its number.
            Mapping::Core(number) if core[number as usize].is_none() => core[number as usize] = op,
            Mapping::Glsl(number) => glsl[number as usize] = op,
            // `ine` comes after `ixor`, so it is what OpLogicalNotEqual reads as.
            Mapping::Logical(integer, logical) => {
                core[integer as usize] = op;
                core[logical as usize] = op;
            }
            _ => {}
        }
        index += 1;
    }
    (core, glsl)
};

impl AluOp {
    /// How SPIR-V computes this. `f2f_rtne` and `f2f_rtz` also need an FPRoundingMode decoration.
    #[inline]
    // Hidden: the reader and the writer share it; users have `analysis::AluForm`.
    #[doc(hidden)]
    pub const fn spirv(self) -> AluSpirv {
        match self.info().spirv {
            Mapping::Core(number) | Mapping::Logical(number, _) => AluSpirv::Core(number),
            Mapping::Glsl(number) => AluSpirv::Glsl(number),
            Mapping::CoreMember(number, member) => AluSpirv::CoreMember(number, member),
            Mapping::GlslMember(number, member) => AluSpirv::GlslMember(number, member),
            Mapping::Nothing => AluSpirv::None,
        }
    }

    /// The core opcode to use in place of [`spirv`](Self::spirv) when the operands are bools, for
    /// the integer opcodes that take them.
    #[inline]
    // Hidden: the reader and the writer share it; users have `analysis::AluForm`.
    #[doc(hidden)]
    pub const fn spirv_for_bools(self) -> Option<u16> {
        match self.info().spirv {
            Mapping::Logical(_, logical) => Some(logical),
            _ => None,
        }
    }

    /// The opcode that is all of this core instruction.
    #[inline]
    // Hidden: the reader and the writer share it; users have `analysis::AluForm`.
    #[doc(hidden)]
    pub fn from_spirv(opcode: u16) -> Option<Self> {
        *INVERSES.0.get(usize::from(opcode))?
    }

    /// The opcode that is this greater-than or less-or-equal comparison with its operands swapped.
    #[inline]
    // Hidden: the reader and the writer share it; users have `analysis::AluForm`.
    #[doc(hidden)]
    pub const fn from_spirv_swapped(opcode: u16) -> Option<Self> {
        Some(match opcode {
            172 => Self::Ult,
            173 => Self::Ilt,
            178 => Self::Uge,
            179 => Self::Ige,
            186 => Self::Flt,
            187 => Self::Fltu,
            188 => Self::Fge,
            189 => Self::Fgeu,
            _ => return None,
        })
    }

    /// The opcode that is all of this GLSL.std.450 instruction.
    #[inline]
    // Hidden: the reader and the writer share it; users have `analysis::AluForm`.
    #[doc(hidden)]
    pub fn from_glsl(instruction: u32) -> Option<Self> {
        *INVERSES.1.get(instruction as usize)?
    }
}

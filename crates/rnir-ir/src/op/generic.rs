//! Instructions that no pass looks into: SPIR-V's long tail, and users' own intrinsics.

use crate::spv::Opcode;
use crate::{Annotation, Divergence, Effects, FunctionId, Modes, Name, Type, Value, Var};

/// An operand of a generic instruction, type, decoration or execution mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    /// One word: a number, an enumerant or a mask.
    Literal(u32),
    /// The instruction's next argument, which SPIR-V wants with this type.
    Arg(Type),
    /// A string written in place.
    Text(Name),
    /// The id of an OpString.
    String(Name),
    /// The id of a type.
    Type(Type),
    /// The id of a constant with this type, outside an instruction.
    Constant(Value, Type),
    /// The id of a buffer, in a decoration of a variable.
    Variable(Var),
    /// The id of a function, in an instruction.
    Function(FunctionId),
}

impl Operand {
    /// The function that it names, if it names one.
    pub fn as_function(&self) -> Option<FunctionId> {
        if let Self::Function(id) = *self { Some(id) } else { None }
    }
}

/// A SPIR-V instruction as it is written, less its result type and id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Generic {
    /// The opcode.
    pub opcode: Opcode,
    /// The name of an OpExtInst's instruction set. The first operand is then the instruction's number.
    pub set: Option<Name>,
    /// The operands.
    pub operands: Vec<Operand>,
    /// The decorations of an instruction's or constant's result that [`Flags`](crate::Flags) cannot
    /// hold. Their operands name no ids.
    pub annotations: Vec<Annotation>,
}

impl Generic {
    /// An instruction of the core set.
    pub fn new(opcode: Opcode, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            opcode,
            set: None,
            operands: operands.into_iter().collect(),
            annotations: Vec::new(),
        }
    }

    /// The types that SPIR-V wants the instruction's arguments in.
    pub fn arg_types(&self) -> impl Iterator<Item = Type> {
        self.operands
            .iter()
            .filter_map(|operand| if let Operand::Arg(ty) = *operand { Some(ty) } else { None })
    }
}

/// An intrinsic that a user declares for one module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CustomIntrinsic {
    /// The name. Stripping keeps it.
    pub name: Name,
    /// The shape of each source.
    pub sources: Vec<Type>,
    /// The shape of the result, or [`Type::VOID`].
    pub result: Type,
    /// The names of up to 8 constant indices.
    pub indices: Vec<Name>,
    /// What it does besides giving a result.
    pub effects: Effects,
    /// When its result may differ within a subgroup.
    pub divergence: Divergence,
    /// The memory that it loads or stores, if it is such an access.
    pub access: Option<CustomAccess>,
}

/// Makes a user's intrinsic a [`MemoryAccess`](crate::analysis::MemoryAccess), which is joined,
/// split and aligned as ours are.
///
/// With a result it is a load, or an atomic if its effects say that it writes. Without one it
/// stores its first source. The constant indices `base`, `align`, `align_offset`, `access` and
/// `write_mask` mean what they do in ours. An access of another width is another declaration with
/// the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CustomAccess {
    /// The memory.
    pub modes: Modes,
    /// The position of the source that is an offset in bytes.
    pub offset: u8,
}

impl CustomAccess {
    /// An access to this memory, at the offset in the source with this position.
    pub fn new(modes: Modes, offset: u8) -> Self {
        Self { modes, offset }
    }
}

impl CustomIntrinsic {
    /// An intrinsic without constant indices that may have any effect.
    pub fn new(name: Name, sources: impl IntoIterator<Item = Type>, result: Type) -> Self {
        Self {
            name,
            sources: sources.into_iter().collect(),
            result,
            indices: Vec::new(),
            effects: Effects::all(),
            divergence: Divergence::Always,
            access: None,
        }
    }
}

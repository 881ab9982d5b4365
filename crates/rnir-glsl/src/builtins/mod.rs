//! What GLSL has built in, as static tables that are looked up by name.

/// Declares the list of a table's names, and the function that finds the rows of one.
macro_rules! table {
    ($names:ident, $find:ident, $row:ty; $($($name:literal)|+ => $($rows:expr),+;)*) => {
        pub const $names: &[&str] = &[$($($name,)+)*];

        pub fn $find(name: &str) -> Option<&'static [$row]> {
            match name {
                $($($name)|+ => Some(const { &[$($rows),+] }),)*
                _ => None,
            }
        }
    };
}

pub mod constants;
mod images;
mod math;
mod overload;
mod pipeline;
pub mod variables;

use rnir_ir::spv::{Opcode, Scope};
use rnir_ir::{AluOp, AtomicOp, BaseType, Intrinsic, TexOp};
use smallvec::SmallVec;

pub use images::{Role, Roles};
pub use pipeline::ALL_MEMORY;

use crate::dialect::{Dialect, Need};
use crate::tree::Direction;
use crate::types::Ty;

/// An opcode for floats, one for signed integers, and one for unsigned integers and bools.
#[derive(Clone, Copy, Debug)]
pub struct ByBase<T>(pub [T; 3]);

impl<T: Copy> ByBase<T> {
    pub fn pick(self, base: BaseType) -> T {
        match base {
            BaseType::Float => self.0[0],
            BaseType::Int => self.0[1],
            BaseType::Uint | BaseType::Bool => self.0[2],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Atomic {
    Combine(ByBase<AtomicOp>),
    CompareSwap,
    Load,
    Store,
}

impl Atomic {
    /// The arguments between the address and the optional scope.
    pub fn data_count(self) -> usize {
        match self {
            Self::Load => 0,
            Self::Combine(_) | Self::Store => 1,
            Self::CompareSwap => 2,
        }
    }
}

/// What a built-in function does. An opcode is picked by the first argument's type.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Alu(ByBase<AluOp>),
    /// As `Alu`, with the arguments from the last to the first.
    ReversedAlu(ByBase<AluOp>),
    /// The same bits as the result's type.
    Bitcast,
    /// Gives what one opcode makes of the inputs, and writes what another makes to the last argument.
    Pair(AluOp, AluOp),
    /// Writes the high and the low half of a product.
    MultiplyExtended,
    IntegerDot,
    /// An intrinsic whose sources are the arguments.
    Intrinsic(Intrinsic),
    /// An intrinsic that takes the address of an input.
    Interpolate(Intrinsic),
    AllEqual,
    /// A reduction or scan over the subgroup. A second argument is the size of a cluster.
    Group(Intrinsic, ByBase<AluOp>),
    /// An intrinsic with the value of its one constant index.
    Indexed(Intrinsic, u32),
    /// An instruction whose operands are the arguments. A ray query is passed by its address.
    Generic(Opcode),
    /// As `Generic`, with a scope before the arguments.
    Scoped(Opcode, Scope),
    /// As `Generic`, where the last argument is the location of the variable that is passed.
    WithPayload(Opcode),
    EmitMeshTasks,
    /// The first argument is the memory, or an image with coordinates and perhaps a sample.
    Atomic(Atomic),
    /// `barrier()`, whose meaning depends on the stage.
    Barrier,
    /// A memory barrier with its storage semantics, in a scope or else the widest one.
    MemoryBarrier(Option<Scope>, u32),
    SubgroupBarrier,
    /// A barrier whose scopes and semantics are its arguments.
    ScopedBarrier,
    Texture(TexOp, Roles),
    Printf,
    CooperativeLoad,
    CooperativeStore,
    CooperativeMulAdd,
}

/// How the precision of a call follows from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrecisionRule {
    /// It is the highest among so many of them.
    Highest(u8),
    /// In GLSL ES the result has this precision, and elsewhere the highest of the arguments.
    InEs(crate::qualifiers::Precision),
    /// It is that of the first, which is an image.
    Image,
}

/// One overload, with all of its types filled in.
#[derive(Clone)]
pub struct Signature {
    pub parameters: SmallVec<[(Ty, Direction); 6]>,
    pub result: Ty,
    pub operation: Operation,
    pub need: Need,
    pub precision: PrecisionRule,
}

/// A built-in function with all of its overloads.
#[derive(Clone, Copy)]
pub enum Family {
    Patterns(&'static [overload::Pattern]),
    /// Its overloads follow from the type of its first argument.
    Image(images::Form),
}

impl Family {
    pub fn named(name: &str) -> Option<Self> {
        let patterns = math::find(name).or_else(|| pipeline::find(name)).map(Self::Patterns);
        patterns.or_else(|| images::find(name).map(|forms| Self::Image(forms[0])))
    }

    /// The overload whose parameters have exactly these types, if it is quick to find.
    pub fn exact(self, dialect: &Dialect, arguments: &[Ty]) -> Option<Signature> {
        let Self::Patterns(patterns) = self else { return None };
        patterns.iter().find_map(|pattern| pattern.exact(dialect, arguments))
    }

    /// The overloads that come nearest to the shapes of some arguments.
    pub fn signatures(self, dialect: &Dialect, arguments: &[Ty]) -> Vec<Signature> {
        match (self, arguments) {
            (Self::Patterns(patterns), _) => {
                patterns.iter().flat_map(|pattern| pattern.instances(dialect, arguments)).collect()
            }
            (Self::Image(form), &[Ty::Image(image), ..]) => form.signatures(image, arguments),
            (Self::Image(_), _) => Vec::new(),
        }
    }
}

/// Every built-in name, for suggestions.
pub fn names() -> impl Iterator<Item = &'static str> {
    let lists = [math::NAMES, pipeline::NAMES, images::NAMES, variables::NAMES, constants::NAMES];
    lists.into_iter().flatten().copied()
}

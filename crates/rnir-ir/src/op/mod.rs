//! What an instruction does.

mod flags;
mod generic;
mod generic_effects;
mod index;
mod intrinsic;
mod narrow;
mod swizzle;
mod tex;

pub use flags::{Effects, Flags};
pub use generic::{CustomAccess, CustomIntrinsic, Generic, Operand};
pub(crate) use generic_effects::generic_effects;
pub(crate) use index::MAX_INDICES;
pub use index::{Access, AtomicOp, Index};
pub use intrinsic::{Divergence, Intrinsic, IntrinsicClass, ValueKind};
pub use narrow::NarrowSwizzle;
pub use swizzle::{Src, Swizzle, Swizzles};
pub use tex::{Tex, TexOp, TexSrc};

use crate::{AluOp, CustomId, FunctionId, GenericId, IndicesId, Label, TexId, Var};

/// The operation of a value. Each variant's text lists the arguments in brackets.
///
/// Apart from its labels, an operation means the same in every function of its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// A [`Constant`](crate::Constant) of the module: NIR's `load_const` and `undef`. It is in no region.
    Constant,
    /// A variable's address: NIR's `deref_var`. It is in no region.
    Variable(Var),
    /// A parameter of the function. It is in no region, and visible in all.
    Param(u32),
    /// A value that the jumps to this label carry. It is in no region's list. A phi of a loop's
    /// body or a switch's case takes `[its value on entry]`, from outside the construct.
    Phi(Label),

    /// Arithmetic on `[sources]`, each with a swizzle: see [`Code::src`](crate::Code::src).
    Alu(AluOp, Swizzles),

    /// A matrix, array or struct from `[each of its parts]`.
    Construct,
    /// One column, element or member of `[a matrix, array or struct]`.
    Extract(u32),
    /// `[a matrix, array or struct, a new part]` with that part at this position.
    Insert(u32),
    /// One of two values that are not numbers: `[a scalar condition, if true, if false]`.
    Select,
    /// `[an array or struct]` as another type that differs only in layout and identity.
    CopyLogical,

    /// The address of a member: `[the struct's address]`.
    DerefStruct(u32),
    /// The address of an element, column or component: `[the parent's address, an integer]`.
    DerefArray,
    /// Every element or column of `[the parent's address]`, in a copy.
    DerefWildcard,
    /// The address of a neighbour, by the stride of the pointer's type: `[an address, an integer]`.
    DerefPtrAsArray,
    /// `[a pointer, a 64-bit integer or two 32-bit ones]` as a pointer of another type.
    DerefCast,
    /// The address of a texel, for atomics: `[the image's address, coordinates, sample]`.
    DerefTexel,

    /// An intrinsic with its constant indices, on `[the sources that it declares]`.
    Intrinsic(Intrinsic, IndicesId),
    /// A texture or image operation on `[the sources that it lists]`.
    Tex(TexId),
    /// A call with `[the arguments]`.
    Call(FunctionId),
    /// A SPIR-V instruction that no pass looks into, with `[a value for each Operand::Arg]`.
    Generic(GenericId),
    /// An intrinsic of the user's own with its constant indices, on `[the sources that it declares]`.
    Custom(CustomId, IndicesId),

    /// Runs its first region if `[a condition]` holds, and else its second. The label is its exit.
    If(Label),
    /// Runs its first region, the body. A jump to the second, the continue region, leads on to the
    /// jump back to the body that ends it. The label is its exit.
    Loop(Label),
    /// Runs the case that `[an integer]` selects. Exactly one case is the default. The label is its exit.
    Switch(Label),

    /// Goes to a label with `[a value for each of its phis]`.
    Jump(Label),
    /// Leaves the function with `[its result, if it has one]`.
    Return,
    /// Ends the fragment: SPIR-V's OpKill.
    Kill,
    /// Ends the invocation: SPIR-V's OpTerminateInvocation.
    Terminate,
    /// Is never reached.
    Unreachable,
    /// As [`Generic`](Self::Generic), for an instruction that ends the invocation.
    GenericTerminator(GenericId),
}

impl Op {
    /// A plain load from `[an address]`.
    pub const LOAD: Self = Self::Intrinsic(Intrinsic::LoadDeref, IndicesId::ZERO);
    /// A plain store: `[an address, the whole value]`.
    pub const STORE: Self = Self::Intrinsic(Intrinsic::StoreDeref, IndicesId::ZERO);

    /// Whether it ends a region.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(
            self,
            Self::Jump(_)
                | Self::Return
                | Self::Kill
                | Self::Terminate
                | Self::Unreachable
                | Self::GenericTerminator(_)
        )
    }

    /// Whether it ends the whole invocation, and not only a region or a function.
    #[inline]
    pub const fn ends_invocation(self) -> bool {
        matches!(self, Self::Kill | Self::Terminate | Self::GenericTerminator(_))
    }

    /// Whether it makes an address from its first argument.
    #[inline]
    pub const fn is_deref(self) -> bool {
        matches!(
            self,
            Self::DerefStruct(_)
                | Self::DerefArray
                | Self::DerefWildcard
                | Self::DerefPtrAsArray
                | Self::DerefCast
                | Self::DerefTexel
        )
    }

    /// The exit of an `if`, `loop` or `switch`, and `None` for all else.
    #[inline]
    pub const fn exit(self) -> Option<Label> {
        match self {
            Self::If(exit) | Self::Loop(exit) | Self::Switch(exit) => Some(exit),
            _ => None,
        }
    }

    /// The ALU opcode, if it is one.
    #[inline]
    pub const fn alu(self) -> Option<AluOp> {
        if let Self::Alu(op, _) = self { Some(op) } else { None }
    }

    /// The intrinsic, if it is one.
    #[inline]
    pub const fn intrinsic(self) -> Option<Intrinsic> {
        if let Self::Intrinsic(intrinsic, _) = self { Some(intrinsic) } else { None }
    }
}

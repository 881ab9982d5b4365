//! The opaque ids of everything but types.

use std::fmt;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($repr:ty),)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) $repr);

        impl $name {
            /// A small number that is unique among its kind, for dense side tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A [`Variable`](crate::Variable) of a module, global or local.
    Var(u32),
    /// A [`Function`](crate::Function) of a module.
    FunctionId(u32),
    /// A string interned in a module.
    Name(u32),
    /// A list of instructions in a body. It ends in its only terminator.
    Region(u32),
    /// A place in a body where jumps arrive and phis take their values: the start of a region, or
    /// the exit of an `if`, `loop` or `switch`.
    Label(u32),
    /// A [`Tex`](crate::Tex) interned in a module.
    TexId(u32),
    /// A [`Generic`](crate::Generic) interned in a module.
    GenericId(u32),
    /// A [`CustomIntrinsic`](crate::CustomIntrinsic) declared in a module.
    CustomId(u16),
    /// An intrinsic's constant indices, interned in a module.
    IndicesId(u32),
    /// A [`Location`](crate::Location) interned in a module.
    LocationId(u32),
    /// A [`DebugNode`](crate::DebugNode) of a module.
    DebugId(u32),
}

impl Region {
    /// The label at the region's start.
    #[inline]
    pub const fn label(self) -> Label {
        Label(self.0)
    }
}

impl IndicesId {
    /// Every index is zero, in any module.
    pub const ZERO: Self = Self(0);
}

impl Default for LocationId {
    fn default() -> Self {
        Self::NONE
    }
}

impl LocationId {
    /// No location is known, in any module.
    pub const NONE: Self = Self(0);
}

/// An SSA value: an instruction of one body, or a constant or a variable's address.
///
/// An instruction has at most one result and shares its id. Constants and variables belong to the
/// module and to no region, so they are visible everywhere, and equal ones have equal ids.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub(crate) u32);

const CONSTANT: u32 = 1 << 31;
const VARIABLE: u32 = 1 << 30;

impl Value {
    /// The end of a list, or an unused operand slot.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// Whether this is an instruction, phi or parameter of a body.
    #[inline]
    pub const fn is_instruction(self) -> bool {
        self.0 < VARIABLE
    }

    /// Whether this is a [`Constant`](crate::Constant): undefs and specialization constants too.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.0 >= CONSTANT
    }

    /// An instruction's number in its body, below [`Body::bound`](crate::Body::bound).
    #[inline]
    pub const fn index(self) -> Option<usize> {
        if self.is_instruction() { Some(self.0 as usize) } else { None }
    }

    /// A constant's number in its module, for dense side tables.
    #[inline]
    pub const fn constant_index(self) -> Option<usize> {
        if self.is_constant() { Some((self.0 - CONSTANT) as usize) } else { None }
    }

    /// The variable whose address this is.
    #[inline]
    pub const fn as_var(self) -> Option<Var> {
        if self.0 >> 30 == 1 { Some(Var(self.0 - VARIABLE)) } else { None }
    }

    #[inline]
    pub(crate) const fn constant(index: u32) -> Self {
        Self(CONSTANT | index)
    }

    #[inline]
    pub(crate) const fn some(self) -> Option<Self> {
        if self.0 == Self::NONE.0 { None } else { Some(self) }
    }
}

/// A variable's address: the root of a deref chain, NIR's `deref_var`.
impl From<Var> for Value {
    #[inline]
    fn from(var: Var) -> Self {
        Self(VARIABLE | var.0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.constant_index(), self.as_var()) {
            (Some(index), _) => write!(f, "constant#{index}"),
            (_, Some(var)) => write!(f, "variable#{}", var.0),
            _ => write!(f, "value#{}", self.0),
        }
    }
}

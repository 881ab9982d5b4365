//! Addresses as a root and the steps from it, and what instructions do with them.

use smallvec::SmallVec;

use crate::{Code, Intrinsic, Op, Qualifiers, Value, Var};

/// An address, taken apart: NIR's `nir_deref_path`.
///
/// The root is a variable, or a pointer that was made some other way, such as a parameter or a
/// cast. Each step is a `deref_struct`, `deref_array` or `deref_wildcard` of the one before.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::analysis::{DerefPath, DerefStep};
/// use rnir::{Module, Stage, Type};
///
/// Module::build_shader(Stage::FRAGMENT, "path", |b| {
///     let colour = b.output("colour", Type::VEC4, 0);
///     let alpha = b.deref_array(colour, 3);
///     let path = DerefPath::of(b.code(), alpha);
///     assert_eq!(path.variable(), Some(colour));
///     let indices = path.steps(b.code()).map(|step| step.known_index(b.code()));
///     assert!(indices.eq([Some(3)]));
/// });
/// ```
#[derive(Clone, Debug)]
pub struct DerefPath {
    root: Value,
    derefs: SmallVec<[Value; 6]>,
}

/// One step from an address to a part of what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DerefStep {
    /// To a member of a struct.
    Member(u32),
    /// To the element, column or component at this index.
    Element(Value),
    /// To every element or column, in a copy.
    Wildcard,
}

impl DerefStep {
    /// The step that an instruction takes from its first argument, if it takes one.
    #[inline]
    pub fn of(code: Code, deref: Value) -> Option<Self> {
        match code.op(deref) {
            Op::DerefStruct(member) => Some(Self::Member(member)),
            Op::DerefArray => Some(Self::Element(code.arg(deref, 1))),
            Op::DerefWildcard => Some(Self::Wildcard),
            _ => None,
        }
    }

    /// The member's number, or the index if it is a known constant.
    #[inline]
    pub fn known_index(self, code: Code) -> Option<u32> {
        match self {
            Self::Member(member) => Some(member),
            Self::Element(index) => code.module().as_u32(index),
            Self::Wildcard => None,
        }
    }
}

impl DerefPath {
    /// The path to an address.
    #[inline]
    pub fn of(code: Code, address: Value) -> Self {
        let mut path = Self { root: address, derefs: SmallVec::new() };
        while matches!(code.op(path.root), Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard)
        {
            path.derefs.push(path.root);
            path.root = code.arg(path.root, 0);
        }
        path.derefs.reverse();
        path
    }

    /// Where the path starts.
    #[inline]
    pub fn root(&self) -> Value {
        self.root
    }

    /// The root, if it is a variable.
    #[inline]
    pub fn variable(&self) -> Option<Var> {
        self.root.as_var()
    }

    /// The instruction of each step, from the root on. The last is the address itself.
    #[inline]
    pub fn derefs(&self) -> &[Value] {
        &self.derefs
    }

    /// The steps, from the root on.
    #[inline]
    pub fn steps(&self, code: Code) -> impl DoubleEndedIterator<Item = DerefStep> {
        self.derefs.iter().filter_map(move |&deref| DerefStep::of(code, deref))
    }

    /// What each wildcard ranges over, from the root on: the address of an array or matrix.
    pub fn wildcards(&self, code: Code) -> impl DoubleEndedIterator<Item = Value> {
        let wildcards =
            self.derefs.iter().filter(move |&&deref| code.op(deref) == Op::DerefWildcard);
        wildcards.map(move |&deref| code.arg(deref, 0))
    }

    /// Whether every index is a known constant that is in range.
    pub fn is_in_bounds(&self, code: Code) -> bool {
        self.derefs.iter().zip(self.steps(code)).all(|(&deref, step)| {
            let count = code.module().part_count(code.pointee(code.arg(deref, 0)));
            step.known_index(code).zip(count).is_some_and(|(index, count)| index < count)
        })
    }

    /// The qualifiers of the variable, and of each member that the path goes through.
    pub fn qualifiers(&self, code: Code) -> Qualifiers {
        let module = code.module();
        let of_member = |&deref: &Value| {
            let Op::DerefStruct(member) = code.op(deref) else { return None };
            let parent = module.as_struct(code.pointee(code.arg(deref, 0)))?;
            Some(parent.members[member as usize].attributes.qualifiers)
        };
        let of_variable = self.variable().map(|var| module.variable(var).attributes.qualifiers);
        self.derefs.iter().filter_map(of_member).chain(of_variable).collect()
    }
}

/// What an instruction does with an address that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressUse {
    /// It makes the address of a part.
    Step(DerefStep),
    /// It loads from there.
    Load,
    /// It stores there.
    Store,
    /// It copies from there.
    CopyFrom,
    /// It copies to there.
    CopyTo,
    /// It makes another pointer from it, which can reach beyond what this one points to.
    Cast,
    /// It treats the address as a value: selects, passes, returns or stores it.
    Carried,
    /// It needs the address for anything else, such as an atomic or an interpolation.
    Other,
}

impl AddressUse {
    /// What `user` does with its argument at `position`, which is an address.
    #[inline(always)]
    pub fn of(code: Code, user: Value, position: usize) -> Self {
        match (code.op(user), position) {
            (Op::Intrinsic(Intrinsic::LoadDeref, _), _) => Self::Load,
            (Op::Intrinsic(Intrinsic::StoreDeref, _), 0) => Self::Store,
            (Op::Intrinsic(Intrinsic::CopyDeref, _), 0) => Self::CopyTo,
            (Op::Intrinsic(Intrinsic::CopyDeref, _), _) => Self::CopyFrom,
            (Op::DerefCast | Op::DerefPtrAsArray, _) => Self::Cast,
            (Op::Select | Op::Phi(_) | Op::Jump(_) | Op::Call(_) | Op::Return, _)
            | (Op::Intrinsic(Intrinsic::StoreDeref, _), _) => Self::Carried,
            _ => DerefStep::of(code, user).map_or(Self::Other, Self::Step),
        }
    }
}

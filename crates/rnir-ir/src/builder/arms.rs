//! What the arms of a construct give, and the phis that come of it.

use smallvec::SmallVec;

use super::arg::Form;
use super::{Arg, Builder};
use crate::{BaseType, Label, Op, Type, Value};

/// The phis of a construct, in the form that its arms gave their values in.
pub trait Phis: sealed::FromValues {}

/// What an arm of a construct may give: `()`, an [`Arg`] of any kind, an array of those, or a `Vec`
/// of values. A literal takes the type of the value that another arm gives in its place.
pub trait Arm: sealed::IntoArgs {
    /// What the construct then gives: `()`, a value, or an array or `Vec` of values.
    type Phis: Phis;
}

type Args = SmallVec<[Arg; 2]>;

mod sealed {
    pub trait FromValues {
        fn from_values(values: impl Iterator<Item = crate::Value>) -> Self;
    }

    pub trait IntoArgs {
        fn into_args(self) -> super::Args;
    }
}

macro_rules! phis {
    ($([$($generics:tt)*] $ty:ty => |$values:pat_param| $from:expr,)*) => {$(
        impl<$($generics)*> Phis for $ty {}
        impl<$($generics)*> sealed::FromValues for $ty {
            fn from_values($values: impl Iterator<Item = Value>) -> Self {
                $from
            }
        }
    )*};
}

phis! {
    [] () => |_| (),
    [] Value => |mut values| values.next().expect("one phi"),
    [const N: usize] [Value; N] => |mut values| [(); N].map(|()| values.next().expect("N phis")),
    [] Vec<Value> => |values| values.collect(),
}

macro_rules! arms {
    ($([$($generics:tt)*] $ty:ty => $phis:ty, |$arm:pat_param| $args:expr,)*) => {$(
        impl<$($generics)*> Arm for $ty {
            type Phis = $phis;
        }
        impl<$($generics)*> sealed::IntoArgs for $ty {
            fn into_args(self) -> Args {
                let $arm = self;
                $args.into_iter().map(Into::<Arg>::into).collect()
            }
        }
    )*};
}

arms! {
    [] () => (), |()| None::<Arg>,
    [A: Into<Arg>] A => Value, |arg| [arg],
    [A: Into<Arg>, const N: usize] [A; N] => [Value; N], |args| args,
    [] Vec<Value> => Vec<Value>, |values| values,
}

impl Builder<'_> {
    /// What an arm gives, with its swizzles built while the cursor is still in it.
    #[track_caller]
    pub(super) fn finish_arm(&mut self, arm: impl Arm) -> Args {
        let mut args = arm.into_args();
        for arg in args.iter_mut().filter(|arg| matches!(arg.0, Form::Src(_))) {
            *arg = self.imm(*arg).into();
        }
        args
    }

    #[track_caller]
    pub(super) fn merge_arms<P: Phis>(&mut self, construct: Value, arms: &[Args]) -> P {
        let (exit, count) = (self.exit(construct), arms[0].len());
        assert!(arms.iter().all(|arm| arm.len() == count), "expected as many values from each arm");
        let mut phis = SmallVec::<[Value; 2]>::new();
        for position in 0..count {
            let args = arms.iter().map(|arm| arm[position]);
            let value = args.clone().find_map(|arg| self.arg_src(arg).ok());
            let mut ty = value.map(|src| self.ty(src.value));
            if args.clone().any(|arg| self.is_float(arg)) {
                let floats =
                    |ty: Type| Type::try_vector(BaseType::Float, ty.bits(), ty.components());
                ty = ty.map_or(Some(Type::F32), |ty| floats(ty).or(Some(ty)));
            }
            let mut sources = SmallVec::<[Value; 2]>::new();
            for arg in args {
                sources.push(match (arg.0, ty) {
                    (Form::Literal(literal), Some(ty)) => self.literal(ty, literal),
                    _ => self.imm(arg),
                });
            }
            phis.push(self.exit_phi(exit, &sources));
        }
        P::from_values(phis.into_iter())
    }

    /// A phi that takes one source from the end of each region of a construct.
    #[track_caller]
    pub(super) fn exit_phi(&mut self, exit: Label, sources: &[Value]) -> Value {
        let hinted = sources.iter().find(|source| source.is_instruction());
        let mut ty = self.ty(*hinted.unwrap_or(&sources[0]));
        if hinted.is_none()
            && let Some(&floats) = sources.iter().find(|&&it| self.spellings.are_floats(it))
        {
            ty = self.ty(floats).with_base(BaseType::Float);
        }
        let construct = self.owner(exit).expect("an exit has a construct");
        let undefined = self.undef(ty);
        let phi = self.add_phi(exit, ty, None, |_, _| undefined);
        for (arm, &source) in sources.iter().enumerate() {
            let (source, end) =
                (self.imm_as(ty, source), self.terminator(self.regions(construct)[arm]));
            if self.op(end) == Op::Jump(exit) {
                let position = self.phi_position(phi);
                self.set_arg(end, position, source);
            }
        }
        self.inherit_integers(phi, sources);
        phi
    }
}

//! What builder methods take: values, swizzles of values, and Rust's own numbers.

use super::Builder;
use super::literal::{Literal, Spelling};
use crate::{Src, Swizzle, Type, Value};

/// An argument of a builder method: a [`Value`], a swizzled [`Src`], or a literal number or bool.
///
/// A literal takes the type that its place asks for, and else has 32 bits. An integer may stand
/// for a float, but no float for an integer, and a number that the type cannot hold is refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arg(pub(super) Form);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Value(Value),
    Src(Src),
    Literal(Literal),
}

macro_rules! conversions {
    ($($ty:ty => $form:expr,)*) => {$(
        impl From<$ty> for Arg {
            #[inline]
            fn from(arg: $ty) -> Self {
                Self($form(arg))
            }
        }
    )*};
}

conversions! {
    Value => Form::Value,
    Src => Form::Src,
    bool => |truth| Form::Literal(Literal::Bool(truth)),
    i32 => |number| Form::Literal(Literal::Int(i64::from(number))),
    u32 => |number| Form::Literal(Literal::Uint(u64::from(number))),
    i64 => |number| Form::Literal(Literal::Int(number)),
    u64 => |number| Form::Literal(Literal::Uint(number)),
    f32 => |number| Form::Literal(Literal::Float(f64::from(number))),
    f64 => |number| Form::Literal(Literal::Float(number)),
}

/// Swizzles, as arguments for a [`Builder`]. They make no instruction.
impl Value {
    /// The first component.
    pub const fn x(self) -> Src {
        Src::component(self, 0)
    }

    /// The second component.
    pub const fn y(self) -> Src {
        Src::component(self, 1)
    }

    /// The third component.
    pub const fn z(self) -> Src {
        Src::component(self, 2)
    }

    /// The fourth component.
    pub const fn w(self) -> Src {
        Src::component(self, 3)
    }

    /// The components that the letters name, as in `color.swizzle("bgr")`.
    ///
    /// # Panics
    /// On a letter that is not among `xyzw` and `rgba`.
    #[track_caller]
    pub fn swizzle(self, letters: &str) -> Src {
        let components =
            letters.chars().map(|letter| "xyzwrgba".find(letter).map(|at| at as u32 % 4));
        match components.collect::<Option<Swizzle>>() {
            Some(swizzle) if !swizzle.is_empty() => Src::new(self, swizzle),
            _ => panic!("expected letters from xyzw or rgba, found {letters:?}"),
        }
    }
}

/// Constants.
impl Builder<'_> {
    /// An argument as a value: a literal becomes a constant of 32 bits, and a swizzle a `mov`.
    ///
    /// The constant of an integer is refused later where a float is wanted, unless the literal has
    /// an unsigned type, as `0x3f80_0000_u32`: that stands for bits.
    #[inline]
    #[track_caller]
    pub fn imm(&mut self, arg: impl Into<Arg>) -> Value {
        match arg.into().0 {
            Form::Value(value) => value,
            Form::Src(src) => self.mov_unless_whole(src),
            Form::Literal(literal) => {
                let constant = self.literal(literal.ty(), literal);
                if matches!(literal, Literal::Int(number) if number != 0) {
                    self.spellings.note(constant, Spelling::Integers(1));
                }
                constant
            }
        }
    }

    /// As [`imm`](Self::imm), with a literal in every component of a scalar or vector type.
    ///
    /// # Panics
    /// If the argument has another shape than `ty`.
    #[inline]
    #[track_caller]
    pub fn imm_as(&mut self, ty: Type, arg: impl Into<Arg>) -> Value {
        let value = match arg.into() {
            Arg(Form::Literal(literal)) => self.literal(ty, literal),
            arg => self.imm(arg),
        };
        let found = self.ty(value);
        assert!(
            ty.same_shape(found),
            "expected a {}, found a {}",
            self.type_text(ty),
            self.type_text(found)
        );
        self.check_spelling(ty, value);
        value
    }

    /// An undefined value.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.module.undef(ty)
    }

    /// An argument as a source whose swizzle is in range, unless it is a literal.
    #[track_caller]
    pub(super) fn arg_src(&self, arg: Arg) -> Result<Src, Literal> {
        match arg.0 {
            Form::Value(value) => Ok(self.whole(value)),
            Form::Src(src) => {
                let ty = self.ty(src.value);
                let fits = src.swizzle.is_empty() != ty.is_numeric()
                    && src.swizzle.iter().all(|component| component < ty.components());
                assert!(fits, "a {} has no components {:?}", self.type_text(ty), src.swizzle);
                Ok(src)
            }
            Form::Literal(literal) => Err(literal),
        }
    }

    #[track_caller]
    fn mov_unless_whole(&mut self, src: Src) -> Value {
        if src == self.whole(src.value) { src.value } else { self.mov(src) }
    }
}

/// The sources of a user's intrinsic: a slice or array of values, or a list from [`args!`](crate::args).
pub trait Sources {
    /// The sources, in order.
    fn into_args(self) -> impl Iterator<Item = Arg>;
}

impl<T: AsRef<[Value]> + ?Sized> Sources for &T {
    fn into_args(self) -> impl Iterator<Item = Arg> {
        self.as_ref().iter().map(|&value| value.into())
    }
}

impl<const N: usize> Sources for [Arg; N] {
    fn into_args(self) -> impl Iterator<Item = Arg> {
        self.into_iter()
    }
}

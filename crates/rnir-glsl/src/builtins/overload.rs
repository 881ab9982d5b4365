//! Patterns of overloads, as the specification writes them with `genType`.
//!
//! A pattern has one generic type: any of some scalars, in any of some shapes. No conversion changes
//! a shape, so the arguments settle that, and only the scalars are left to choose from.

use rnir_ir::{BaseType, Type};

use super::{Operation, PrecisionRule, Signature};
use crate::dialect::{Dialect, Need};
use crate::qualifiers::Precision;
use crate::tree::Direction;
use crate::types::{Ty, reshaped};

/// A set of the scalar types in [`ORDER`].
pub type Scalars = u16;

const fn integer(base: BaseType, bits: u32) -> Type {
    Type::scalar(base, bits)
}

pub const I8: Type = integer(BaseType::Int, 8);
pub const U8: Type = integer(BaseType::Uint, 8);
pub const I16: Type = integer(BaseType::Int, 16);
pub const U16: Type = integer(BaseType::Uint, 16);
pub const I64: Type = integer(BaseType::Int, 64);

/// The scalar types, with what computing in each needs. Of equally good overloads the first is taken.
const ORDER: [(Type, Need); 12] = [
    (Type::I32, Need::NOTHING),
    (Type::U32, Need::NOTHING),
    (Type::F32, Need::NOTHING),
    (Type::BOOL, Need::NOTHING),
    (Type::F64, Need::DOUBLE.or(Need::FLOAT64.extensions())),
    (Type::F16, Need::FLOAT16),
    (I8, Need::INT8),
    (U8, Need::INT8),
    (I16, Need::INT16),
    (U16, Need::INT16),
    (I64, Need::INT64),
    (Type::U64, Need::INT64),
];

pub const INT: Scalars = 1 << 0;
pub const UINT: Scalars = 1 << 1;
pub const FLOAT: Scalars = 1 << 2;
pub const BOOL: Scalars = 1 << 3;
pub const DOUBLE: Scalars = 1 << 4;
pub const HALF: Scalars = 1 << 5;
pub const INT64: Scalars = 1 << 10;
pub const UINT64: Scalars = 1 << 11;
pub const FLOATS: Scalars = HALF | FLOAT | DOUBLE;
pub const SIGNED: Scalars = INT | 1 << 6 | 1 << 8 | INT64;
pub const UNSIGNED: Scalars = UINT | 1 << 7 | 1 << 9 | UINT64;
pub const INTEGERS: Scalars = SIGNED | UNSIGNED;
pub const NUMBERS: Scalars = FLOATS | INTEGERS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shapes {
    /// A scalar, or a vector of 2 to 4 components.
    Any,
    Vectors,
    /// So many components.
    Only(u32),
    Matrices,
    Squares,
}

/// A type in a pattern.
#[derive(Clone, Copy)]
pub enum Slot {
    /// The generic type.
    T,
    /// Its scalar.
    S,
    /// Its shape, with these scalars.
    Of(Type),
    /// Its shape and bit size, as integers of this sign.
    Like(BaseType),
    /// What a sum of its products is: its scalar, with at least 32 bits.
    Sum,
    Column,
    Row,
    Transposed,
    Is(Ty),
    /// The type of the argument at this position, which the checker looks at by itself.
    Argument(usize),
}

pub const VOID: Slot = Slot::Is(Ty::Void);

pub const fn is(ty: Type) -> Slot {
    Slot::Is(Ty::Number(ty))
}

pub const fn vector(scalar: Type, components: u32) -> Slot {
    is(scalar.with_components(components))
}

pub struct Pattern {
    scalars: Scalars,
    shapes: Shapes,
    result: Slot,
    parameters: &'static [Slot],
    /// How the parameters from this position on are passed.
    tail: (usize, Direction),
    is_first_in_place: bool,
    operation: Operation,
    need: Need,
    precision: PrecisionRule,
}

/// A pattern over scalars and vectors, whose arguments are only read.
pub const fn generic(
    scalars: Scalars,
    result: Slot,
    parameters: &'static [Slot],
    operation: Operation,
) -> Pattern {
    Pattern {
        scalars,
        shapes: Shapes::Any,
        result,
        parameters,
        tail: (0, Direction::In),
        is_first_in_place: false,
        operation,
        need: Need::NOTHING,
        precision: PrecisionRule::Highest(u8::MAX),
    }
}

/// A single overload.
pub const fn fixed(result: Slot, parameters: &'static [Slot], operation: Operation) -> Pattern {
    generic(FLOAT, result, parameters, operation)
}

impl Pattern {
    pub const fn on(self, shapes: Shapes) -> Self {
        Self { shapes, ..self }
    }

    pub const fn needs(self, need: Need) -> Self {
        Self { need, ..self }
    }

    /// The parameters from this position on are outputs.
    pub const fn writes_from(self, position: usize) -> Self {
        Self { tail: (position, Direction::Out), ..self }
    }

    pub const fn in_place(self) -> Self {
        Self { is_first_in_place: true, ..self }
    }

    /// Only so many arguments count for the precision.
    pub const fn precision_of(self, count: u8) -> Self {
        Self { precision: PrecisionRule::Highest(count), ..self }
    }

    pub const fn in_es(self, precision: Precision) -> Self {
        Self { precision: PrecisionRule::InEs(precision), ..self }
    }

    fn scalars<'s>(&self, dialect: &'s Dialect) -> impl Iterator<Item = Type> + use<'s> {
        let scalars = self.scalars;
        let rows = ORDER.iter().enumerate().filter(move |(bit, _)| scalars >> bit & 1 == 1);
        rows.filter(|(_, (_, need))| dialect.has(*need)).map(|(_, &(ty, _))| ty)
    }

    pub fn exact(&self, dialect: &Dialect, arguments: &[Ty]) -> Option<Signature> {
        if arguments.len() != self.parameters.len() {
            return None;
        }
        let (shape, first) = (self.shape(arguments), arguments.first()?.number()?.component());
        let generic = reshaped(shape, self.scalars(dialect).find(|&scalar| scalar == first)?)?;
        let mut pairs = self.parameters.iter().zip(arguments);
        let fits = pairs.all(|(slot, &argument)| slot.fill(generic, arguments) == Some(argument));
        self.instance(generic, arguments).filter(|_| fits)
    }

    pub fn instances(
        &self,
        dialect: &Dialect,
        arguments: &[Ty],
    ) -> impl Iterator<Item = Signature> {
        let shape = self.shape(arguments);
        self.scalars(dialect).filter_map(move |it| self.instance(reshaped(shape, it)?, arguments))
    }

    /// The shape that the arguments ask for if the pattern has it, and else one that it has.
    fn shape(&self, arguments: &[Ty]) -> Type {
        let (mut rows, mut columns) = (0, 0);
        for (slot, argument) in self.parameters.iter().zip(arguments) {
            match (slot, argument.number()) {
                (Slot::T | Slot::Of(_) | Slot::Like(_) | Slot::Column, Some(ty)) if rows == 0 => {
                    (rows, columns) = (ty.components(), ty.columns());
                }
                (Slot::Row, Some(ty)) => columns = ty.components(),
                _ => {}
            }
        }
        let column = |least| Type::F32.with_components(rows.max(least));
        match self.shapes {
            Shapes::Any => column(1),
            Shapes::Vectors => column(2),
            Shapes::Only(components) => Type::F32.with_components(components),
            Shapes::Matrices => Type::matrix(column(2), columns.max(2)),
            Shapes::Squares => Type::matrix(column(2), rows.max(2)),
        }
    }

    fn instance(&self, generic: Type, arguments: &[Ty]) -> Option<Signature> {
        let parameter = |(position, slot): (usize, &Slot)| {
            let direction = match self.tail {
                _ if position == 0 && self.is_first_in_place => Direction::InPlace,
                (start, direction) if position >= start => direction,
                _ => Direction::In,
            };
            Some((slot.fill(generic, arguments)?, direction))
        };
        Some(Signature {
            parameters: self.parameters.iter().enumerate().map(parameter).collect::<Option<_>>()?,
            result: self.result.fill(generic, arguments)?,
            operation: self.operation,
            need: self.need,
            precision: self.precision,
        })
    }
}

impl Slot {
    fn fill(self, generic: Type, arguments: &[Ty]) -> Option<Ty> {
        let row = || generic.with_components(generic.columns());
        Some(Ty::Number(match self {
            Self::T => generic,
            Self::S => generic.component(),
            Self::Of(scalar) => scalar.with_components(generic.components()),
            Self::Like(base) => generic.with_base(base),
            Self::Sum => generic.component().with_bits(generic.bits().max(32)),
            Self::Column => generic.column(),
            Self::Row => row(),
            Self::Transposed => Type::matrix(row(), generic.components()),
            Self::Is(ty) => return Some(ty),
            Self::Argument(position) => return arguments.get(position).copied(),
        }))
    }
}

//! The shapes that ALU opcodes take and give.

use std::fmt;

use super::{AluClass, AluOp};
use crate::{BaseType, Type};

/// How the shapes of an opcode's operands and result hang together.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// One shape for all.
    Same,
    /// As `Same`, but the components are not computed alone.
    Whole,
    /// Operands of one shape, and a bool for each component.
    Compare,
    /// The same components in any bit size.
    Convert,
    /// The same components in another bit size.
    Resize,
    /// The same number of bits in another shape.
    Reshape,
    /// The second operand has its own bit size.
    Shift,
    /// The last two operands are scalars of any bit size.
    Field,
    Select,
    Gather,
    Extract,
    Insert,
    /// Operands of one shape, with at least so many components, give a scalar.
    Reduce(u32),
    /// The operand's type and the result's.
    Fixed(Type, Type),
    Cross,
    Refract,
    Determinant,
    Square,
    Scale,
    MatrixVector,
    VectorMatrix,
    MatrixMatrix,
    Outer,
    Transpose,
}

/// Operands or a result that an ALU opcode does not take. The message says what it expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShapeError {
    op: AluOp,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Count(usize),
    Operand { index: usize, found: Type, expected: Expected },
    Result { found: Type, expected: Expected },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expected {
    Shape(Type),
    Kind(&'static str),
}

impl AluOp {
    /// The type of the result, given those of the operands after their swizzles.
    ///
    /// Its base type is the one that the opcode fixes, or else an operand's.
    /// [Conversions](Self::is_conversion) give 32 bits.
    pub fn infer(self, sources: &[Type]) -> Result<Type, ShapeError> {
        self.infer_with_bits(sources, 32)
    }

    /// As [`infer`](Self::infer), for a conversion to so many bits.
    pub(crate) fn infer_with_bits(self, sources: &[Type], bits: u32) -> Result<Type, ShapeError> {
        let result = Operands { op: self, sources }.result(bits);
        result.map_err(|fault| ShapeError { op: self, fault })
    }

    /// Checks the shapes of an instruction. Base types play no part.
    #[inline(always)]
    pub fn check(self, result: Type, sources: &[Type]) -> Result<(), ShapeError> {
        // Most arithmetic is on numbers of one shape, in a size that suits every class.
        let (count, has_arity) = (sources.len(), self.arity() == Some(sources.len()));
        let shared = match self.info().rule {
            Rule::Same | Rule::Whole if has_arity && result.is_numeric() => result,
            Rule::Compare if has_arity && result == Type::BOOL && sources[0].is_scalar() => {
                sources[0]
            }
            Rule::Gather if result.is_vector() && result.components() as usize == count => {
                result.try_with_components(1).unwrap_or(Type::VOID)
            }
            _ => Type::VOID,
        };
        let is_plain = shared.is_numeric()
            && shared.bits() >= 16
            && sources.iter().all(|source| shared.same_shape(*source));
        if is_plain { Ok(()) } else { self.check_by_rule(result, sources) }
    }

    #[inline(never)]
    fn check_by_rule(self, result: Type, sources: &[Type]) -> Result<(), ShapeError> {
        let fault = match (Operands { op: self, sources }).result(result.bits()) {
            Ok(expected) if expected.same_shape(result) => return Ok(()),
            Ok(expected) => Fault::Result { found: result, expected: Expected::Shape(expected) },
            Err(fault) => fault,
        };
        Err(ShapeError { op: self, fault })
    }
}

struct Operands<'a> {
    op: AluOp,
    sources: &'a [Type],
}

impl Operands<'_> {
    /// Checks the operands and gives the result, for which a conversion takes `bits`.
    #[inline]
    fn result(&self, bits: u32) -> Result<Type, Fault> {
        let (sources, count) = (self.sources, self.sources.len());
        if !self.op.arity().map_or(matches!(count, 2..=5 | 8 | 16), |arity| arity == count) {
            return Err(Fault::Count(count));
        }
        let first = sources[0];
        match self.op.info().rule {
            Rule::Same | Rule::Whole => self.alike(count),
            Rule::Compare => Ok(bools(self.alike(count)?.components())),
            Rule::Convert => self.converted(bits, self.numeric(0)?.components()),
            Rule::Resize => self.changed(self.converted(bits, self.numeric(0)?.components())?),
            Rule::Reshape => self.reshaped(bits),
            Rule::Shift => {
                let result = self.alike(1)?;
                self.shaped(1, self.numeric(1)?.with_components(result.components()))?;
                Ok(result)
            }
            Rule::Field => {
                self.scalar(count - 2)?;
                self.scalar(count - 1)?;
                self.alike(count - 2)
            }
            Rule::Select => {
                let result = self.numeric(1)?;
                self.shaped(0, bools(result.components()))?;
                self.shaped(2, result)?;
                Ok(result)
            }
            Rule::Gather => {
                self.scalar(0)?;
                Ok(self.alike(count)?.with_components(count as u32))
            }
            Rule::Extract => {
                self.scalar(1)?;
                Ok(self.vector(0)?.component())
            }
            Rule::Insert => {
                self.shaped(1, self.vector(0)?.component())?;
                self.scalar(2)?;
                Ok(first)
            }
            Rule::Reduce(least) => {
                self.require(0, first.components() >= least, "a vector")?;
                Ok(self.alike(count)?.component())
            }
            Rule::Fixed(source, result) => self.shaped(0, source).map(|()| result),
            Rule::Cross => {
                self.require(0, first.components() == 3, "a vector of 3 components")?;
                self.alike(count)
            }
            Rule::Refract => {
                self.scalar(2)?;
                self.alike(2)
            }
            Rule::Determinant => Ok(self.square(0)?.component()),
            Rule::Square => self.square(0),
            Rule::Scale => self.shaped(1, self.matrix(0)?.component()).map(|()| first),
            Rule::MatrixVector => self.shaped(1, row(self.matrix(0)?)).map(|()| first.column()),
            Rule::VectorMatrix => {
                self.shaped(0, self.matrix(1)?.column()).map(|()| row(sources[1]))
            }
            Rule::MatrixMatrix => {
                let (left, columns) = (self.matrix(0)?, self.matrix(1)?.columns());
                self.shaped(1, Type::matrix(row(left), columns))?;
                Ok(Type::matrix(left.column(), columns))
            }
            Rule::Outer => {
                for (index, source) in sources.iter().enumerate() {
                    self.require(index, matches!(source.components(), 2..=4), "2 to 4 floats")?;
                }
                let (column, columns) = (self.alike(1)?, sources[1].components());
                self.shaped(1, column.with_components(columns))?;
                Ok(Type::matrix(column, columns))
            }
            Rule::Transpose => Ok(Type::matrix(row(self.matrix(0)?), first.components())),
        }
    }

    /// The shape that the first `count` operands share, with the result's base type.
    #[inline]
    fn alike(&self, count: usize) -> Result<Type, Fault> {
        let first = self.numeric(0)?;
        for index in 1..count {
            self.shaped(index, first)?;
        }
        let base = if first.bits() == 1 { BaseType::Bool } else { self.base(count) };
        Ok(Type::vector(base, first.bits(), first.components()))
    }

    /// The base type of a result that is no bool, which may come from the first `count` operands.
    #[inline]
    fn base(&self, count: usize) -> BaseType {
        match self.op.result_class() {
            AluClass::Any => self.sources[0].base(),
            AluClass::Float => BaseType::Float,
            AluClass::Signed => BaseType::Int,
            AluClass::Unsigned | AluClass::Bool => BaseType::Uint,
            AluClass::Int => (self.sources[..count].iter().map(|source| source.base()))
                .find(|base| matches!(base, BaseType::Int | BaseType::Uint))
                .unwrap_or(BaseType::Uint),
        }
    }

    fn converted(&self, bits: u32, components: u32) -> Result<Type, Fault> {
        let base = self.base(1);
        Type::try_vector(base, bits, components).ok_or_else(|| {
            let hint = if bits == 1 { BaseType::Bool } else { BaseType::Uint };
            let found = Type::try_vector(hint, bits, components).unwrap_or(Type::VOID);
            Fault::Result { found, expected: Expected::Kind(sizes(self.op.result_class())) }
        })
    }

    fn reshaped(&self, bits: u32) -> Result<Type, Fault> {
        let source = self.numeric(0)?;
        let total = source.bits() * source.components();
        let result = [source.base(), BaseType::Uint].into_iter().find_map(|base| {
            let fits = source.bits() > 1 && total.checked_rem(bits) == Some(0);
            Type::try_vector(base, bits, fits.then(|| total / bits)?)
        });
        let expected = Expected::Kind("numbers with as many bits in all as the result");
        self.changed(result.ok_or(Fault::Operand { index: 0, found: source, expected })?)
    }

    /// SPIR-V has no conversion that changes nothing.
    fn changed(&self, result: Type) -> Result<Type, Fault> {
        let changes = result.bits() != self.sources[0].bits();
        self.require(0, changes, "of another bit size than the result").map(|_| result)
    }

    /// A scalar or vector operand, whose bit size suits its class.
    #[inline]
    fn numeric(&self, index: usize) -> Result<Type, Fault> {
        let (source, class) = (self.sources[index], self.op.operand_class(index));
        let sized = match class {
            AluClass::Any => true,
            AluClass::Bool => source.bits() == 1,
            AluClass::Float => source.bits() >= 16,
            _ => source.bits() >= 8 || self.op.spirv_for_bools().is_some(),
        };
        self.require(index, source.is_numeric(), "a scalar or a vector")?;
        self.require(index, sized, sizes(class))
    }

    fn scalar(&self, index: usize) -> Result<Type, Fault> {
        self.require(index, self.numeric(index)?.is_scalar(), "a scalar")
    }

    fn vector(&self, index: usize) -> Result<Type, Fault> {
        self.require(index, self.sources[index].is_vector(), "a vector")
    }

    fn matrix(&self, index: usize) -> Result<Type, Fault> {
        self.require(index, self.sources[index].is_matrix(), "a matrix")
    }

    fn square(&self, index: usize) -> Result<Type, Fault> {
        let matrix = self.matrix(index)?;
        self.require(index, matrix.columns() == matrix.components(), "a square matrix")
    }

    #[inline]
    fn shaped(&self, index: usize, expected: Type) -> Result<(), Fault> {
        let found = self.sources[index];
        if found.same_shape(expected) {
            return Ok(());
        }
        Err(Fault::Operand { index, found, expected: Expected::Shape(expected) })
    }

    #[inline]
    fn require(&self, index: usize, holds: bool, kind: &'static str) -> Result<Type, Fault> {
        let found = self.sources[index];
        if holds {
            return Ok(found);
        }
        Err(Fault::Operand { index, found, expected: Expected::Kind(kind) })
    }
}

fn bools(components: u32) -> Type {
    Type::BOOL.with_components(components)
}

fn row(matrix: Type) -> Type {
    matrix.with_components(matrix.columns())
}

fn sizes(class: AluClass) -> &'static str {
    match class {
        AluClass::Bool => "bools",
        AluClass::Float => "floats of 16, 32 or 64 bits",
        _ => "integers of 8, 16, 32 or 64 bits",
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape(ty) => write!(f, "shaped like {ty}"),
            Self::Kind(kind) => f.write_str(kind),
        }
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let op = self.op;
        match self.fault {
            Fault::Count(found) => match op.arity() {
                Some(1) => write!(f, "{op} takes 1 operand, not {found}"),
                Some(arity) => write!(f, "{op} takes {arity} operands, not {found}"),
                None => write!(f, "{op} takes 2 to 5, 8 or 16 operands, not {found}"),
            },
            Fault::Operand { index, found, expected } => {
                match op.info().operands.get(index) {
                    Some((name, _)) => write!(f, "operand `{name}`")?,
                    None => write!(f, "operand {index}")?,
                }
                write!(f, " of {op} must be {expected}, but is {found}")
            }
            Fault::Result { found, expected } => {
                write!(f, "the result of {op} must be {expected}, but is {found}")
            }
        }
    }
}

impl std::error::Error for ShapeError {}

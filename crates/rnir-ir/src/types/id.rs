//! Type ids. Scalars, vectors and matrices are spelled out in the id, so they need no table.

use std::fmt;

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BaseType {
    /// A truth value of one bit.
    Bool,
    /// An unsigned integer.
    Uint,
    /// A two's complement integer.
    Int,
    /// An IEEE 754 number.
    Float,
}

/// A type. Equal ids are equal types; those that are not numbers belong to one module.
///
/// In memory and in signatures a type means what it says. Of an SSA scalar or vector only the
/// [shape](Self::shape) counts for its uses. Its base type is the one that SPIR-V gets for the instruction.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{BaseType, Module, Type};
///
/// assert_eq!(Type::vector(BaseType::Uint, 32, 3), Type::UVEC3);
/// assert!(Type::UVEC3 != Type::VEC3 && Type::UVEC3.same_shape(Type::VEC3));
///
/// let mut module = Module::new();
/// let bones = module.array_of(Type::matrix(Type::VEC4, 4), 64);
/// assert_eq!(module.part_count(bones), Some(64));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
pub struct Type(u32);

const COMPONENTS: u32 = 0x1f;
const COLUMN_SHIFT: u32 = 5;
const COLUMNS: u32 = 7 << COLUMN_SHIFT;
const BITS_SHIFT: u32 = 8;
const BITS: u32 = 0x7f << BITS_SHIFT;
const BASE_SHIFT: u32 = 16;
const BASE: u32 = 3 << BASE_SHIFT;
const INTERNED: u32 = 1 << 31;

impl Type {
    /// The type of an instruction without a result.
    pub const VOID: Self = Self(0);
    /// A truth value.
    pub const BOOL: Self = Self::scalar(BaseType::Bool, 1);
    /// A 32-bit unsigned integer.
    pub const U32: Self = Self::scalar(BaseType::Uint, 32);
    /// A 64-bit unsigned integer.
    pub const U64: Self = Self::scalar(BaseType::Uint, 64);
    /// A 32-bit signed integer.
    pub const I32: Self = Self::scalar(BaseType::Int, 32);
    /// A 16-bit float.
    pub const F16: Self = Self::scalar(BaseType::Float, 16);
    /// A 32-bit float.
    pub const F32: Self = Self::scalar(BaseType::Float, 32);
    /// A 64-bit float.
    pub const F64: Self = Self::scalar(BaseType::Float, 64);
    /// Two 32-bit floats.
    pub const VEC2: Self = Self::F32.with_components(2);
    /// Three 32-bit floats.
    pub const VEC3: Self = Self::F32.with_components(3);
    /// Four 32-bit floats.
    pub const VEC4: Self = Self::F32.with_components(4);
    /// Two 32-bit unsigned integers.
    pub const UVEC2: Self = Self::U32.with_components(2);
    /// Three 32-bit unsigned integers.
    pub const UVEC3: Self = Self::U32.with_components(3);
    /// Four 32-bit unsigned integers.
    pub const UVEC4: Self = Self::U32.with_components(4);
    /// Two 32-bit signed integers.
    pub const IVEC2: Self = Self::I32.with_components(2);
    /// Three 32-bit signed integers.
    pub const IVEC3: Self = Self::I32.with_components(3);
    /// Four 32-bit signed integers.
    pub const IVEC4: Self = Self::I32.with_components(4);
    /// Two truth values.
    pub const BVEC2: Self = Self::BOOL.with_components(2);
    /// Three truth values.
    pub const BVEC3: Self = Self::BOOL.with_components(3);
    /// Four truth values.
    pub const BVEC4: Self = Self::BOOL.with_components(4);

    /// A scalar or vector, or `None` if the IR has no such type.
    ///
    /// Bools have 1 bit, integers 8 to 64 and floats 16 to 64. There are 1 to 5, 8 or 16 components.
    #[inline]
    pub const fn try_vector(base: BaseType, bits: u32, components: u32) -> Option<Self> {
        let sized = match base {
            BaseType::Bool => bits == 1,
            BaseType::Uint | BaseType::Int => matches!(bits, 8 | 16 | 32 | 64),
            BaseType::Float => matches!(bits, 16 | 32 | 64),
        };
        if sized && matches!(components, 1..=5 | 8 | 16) {
            Some(Self((base as u32) << BASE_SHIFT | bits << BITS_SHIFT | components))
        } else {
            None
        }
    }

    /// A scalar or vector.
    ///
    /// # Panics
    /// Where [`try_vector`](Self::try_vector) gives `None`.
    #[inline]
    #[track_caller]
    pub const fn vector(base: BaseType, bits: u32, components: u32) -> Self {
        Self::try_vector(base, bits, components)
            .expect("a bit size that suits the base type, and 1 to 5, 8 or 16 components")
    }

    /// A scalar. Panics as [`vector`](Self::vector) does.
    #[inline]
    #[track_caller]
    pub const fn scalar(base: BaseType, bits: u32) -> Self {
        Self::vector(base, bits, 1)
    }

    /// A matrix of 2 to 4 columns, each a vector of 2 to 4 floats, or else `None`.
    #[inline]
    pub const fn try_matrix(column: Self, columns: u32) -> Option<Self> {
        let floats = column.is_numeric() && matches!(column.base(), BaseType::Float);
        if floats && matches!(column.components(), 2..=4) && matches!(columns, 2..=4) {
            Some(Self(column.0 | columns << COLUMN_SHIFT))
        } else {
            None
        }
    }

    /// A matrix.
    ///
    /// # Panics
    /// Where [`try_matrix`](Self::try_matrix) gives `None`.
    #[inline]
    #[track_caller]
    pub const fn matrix(column: Self, columns: u32) -> Self {
        Self::try_matrix(column, columns).expect("2 to 4 columns of 2 to 4 floats")
    }

    /// Whether this is [`VOID`](Self::VOID).
    #[inline]
    pub const fn is_void(self) -> bool {
        self.0 == 0
    }

    /// Whether this is a scalar or a vector, of bools too.
    #[inline]
    pub const fn is_numeric(self) -> bool {
        // Only void, and an interned type, have no component to take the 1 from.
        self.0.wrapping_sub(1) & (INTERNED | COLUMNS) == 0
    }

    /// Whether this is a scalar.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 & (INTERNED | COLUMNS | COMPONENTS) == 1
    }

    /// Whether this is a vector of two or more components.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.is_numeric() && !self.is_scalar()
    }

    /// Whether this is a matrix.
    #[inline]
    pub const fn is_matrix(self) -> bool {
        self.spelled() & COLUMNS != 0
    }

    /// The base type of a scalar, vector or matrix. It means nothing for other types.
    #[inline]
    pub const fn base(self) -> BaseType {
        match (self.spelled() & BASE) >> BASE_SHIFT {
            0 => BaseType::Bool,
            1 => BaseType::Uint,
            2 => BaseType::Int,
            _ => BaseType::Float,
        }
    }

    /// The bit size of a scalar, vector or matrix, and 0 for other types.
    #[inline]
    pub const fn bits(self) -> u32 {
        (self.spelled() & BITS) >> BITS_SHIFT
    }

    /// The components of a scalar or vector, the rows of a matrix, and 0 for other types.
    #[inline]
    pub const fn components(self) -> u32 {
        self.spelled() & COMPONENTS
    }

    /// The components of a scalar or vector, and 0 for other types.
    #[inline]
    pub(crate) const fn width(self) -> u32 {
        if self.is_numeric() { self.0 & COMPONENTS } else { 0 }
    }

    /// The columns of a matrix, and 0 for other types.
    #[inline]
    pub const fn columns(self) -> u32 {
        (self.spelled() & COLUMNS) >> COLUMN_SHIFT
    }

    /// The type of one column of a matrix.
    #[inline]
    pub const fn column(self) -> Self {
        Self(self.spelled() & !COLUMNS)
    }

    /// The type of one scalar in a vector or matrix.
    #[inline]
    #[track_caller]
    pub const fn component(self) -> Self {
        self.with_components(1)
    }

    /// A vector of the same scalars. Panics as [`vector`](Self::vector) does.
    #[inline]
    #[track_caller]
    pub const fn with_components(self, components: u32) -> Self {
        Self::vector(self.base(), self.bits(), components)
    }

    /// As [`with_components`](Self::with_components), or `None` unless both are scalars or vectors.
    #[inline]
    pub const fn try_with_components(self, components: u32) -> Option<Self> {
        if self.is_numeric() && matches!(components, 1..=5 | 8 | 16) {
            Some(Self(self.0 & !COMPONENTS | components))
        } else {
            None
        }
    }

    /// The same vector with another bit size. Panics as [`vector`](Self::vector) does.
    #[inline]
    #[track_caller]
    pub const fn with_bits(self, bits: u32) -> Self {
        Self::vector(self.base(), bits, self.components())
    }

    /// The same shape with another base type. Panics as [`vector`](Self::vector) does.
    #[inline]
    #[track_caller]
    pub const fn with_base(self, base: BaseType) -> Self {
        Self::vector(base, self.bits(), self.components())
    }

    /// The type without its base type: numbers become unsigned, and other types stay as they are.
    /// Values of equal shapes can stand in for each other.
    #[inline]
    pub const fn shape(self) -> Self {
        if self.is_numeric() && self.0 & BASE != 0 {
            Self(self.0 & !BASE | (BaseType::Uint as u32) << BASE_SHIFT)
        } else {
            self
        }
    }

    /// Whether the two types have one [`shape`](Self::shape).
    #[inline]
    pub const fn same_shape(self, other: Self) -> bool {
        self.0 == other.0 || (self.0 ^ other.0) & !BASE == 0 && self.is_numeric()
    }

    /// The position in its module's type table, for dense side tables. Void, scalars, vectors
    /// and matrices have none.
    #[inline]
    pub const fn index(self) -> Option<usize> {
        if self.0 & INTERNED == 0 { None } else { Some((self.0 & !INTERNED) as usize) }
    }

    #[inline]
    pub(crate) const fn interned(index: u32) -> Self {
        Self(INTERNED | index)
    }

    #[inline]
    const fn spelled(self) -> u32 {
        if self.0 & INTERNED == 0 { self.0 } else { 0 }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index() {
            Some(index) => write!(f, "type#{index}"),
            None => fmt::Display::fmt(self, f),
        }
    }
}

/// Spells a scalar, vector or matrix, such as `f32x4`. Only [its module](crate::Module::type_text)
/// can spell any other type.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.index().is_some() {
            return f.write_str("an array, struct, pointer or handle");
        }
        match self.base() {
            _ if self.is_void() => return f.write_str("void"),
            BaseType::Bool => f.write_str("bool")?,
            BaseType::Uint => write!(f, "u{}", self.bits())?,
            BaseType::Int => write!(f, "i{}", self.bits())?,
            BaseType::Float => write!(f, "f{}", self.bits())?,
        }
        for count in [self.components(), self.columns()] {
            if count > 1 {
                write!(f, "x{count}")?;
            }
        }
        Ok(())
    }
}

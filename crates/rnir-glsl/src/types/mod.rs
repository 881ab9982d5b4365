//! GLSL's types. One of them may become several of the IR's, since those have layouts and formats.

mod image;
mod layout;
mod lower;

use std::fmt;

use rnir_ir::spv::BuiltIn;
use rnir_ir::{BaseType, Type, Value, float_to_bits};
use rustc_hash::FxHashMap;

pub use image::{Dimension, Image, ImageKind, Texel};
pub use layout::Memory;

use crate::keyword::SCALARS;
use crate::qualifiers::Qualifiers;
use crate::token::Span;

/// A type. Equal ones are equal as values; structs are told apart by their definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// A scalar, vector or matrix, of bools too.
    Number(Type),
    Array(ArrayId),
    /// A struct or a block.
    Struct(StructId),
    /// The address of a block with `buffer_reference`.
    Reference(StructId),
    Image(Image),
    Sampler {
        is_shadow: bool,
    },
    AccelerationStructure,
    RayQuery,
    Cooperative(CooperativeId),
    String,
}

impl Ty {
    pub const BOOL: Self = Self::Number(Type::BOOL);
    pub const INT: Self = Self::Number(Type::I32);
    pub const UINT: Self = Self::Number(Type::U32);
    pub const FLOAT: Self = Self::Number(Type::F32);

    pub fn number(self) -> Option<Type> {
        if let Self::Number(ty) = self { Some(ty) } else { None }
    }

    /// The type, if it is a scalar integer.
    pub fn integer(self) -> Option<Type> {
        self.number().filter(|ty| ty.is_scalar() && is_integer(*ty))
    }

    pub fn is_opaque(self) -> bool {
        matches!(
            self,
            Self::Image(_) | Self::Sampler { .. } | Self::AccelerationStructure | Self::RayQuery
        )
    }
}

impl From<Type> for Ty {
    fn from(ty: Type) -> Self {
        Self::Number(ty)
    }
}

pub fn is_integer(ty: Type) -> bool {
    matches!(ty.base(), BaseType::Int | BaseType::Uint)
}

/// The bits of the number 1.
pub fn one(ty: Type) -> u64 {
    if ty.base() == BaseType::Float { float_to_bits(1.0, ty.bits()) } else { 1 }
}

/// The scalars of a scalar, vector or matrix.
pub fn lane_count(ty: Type) -> u32 {
    ty.components() * ty.columns().max(1)
}

/// A type with the shape of one and the scalars of another. Only floats make matrices.
pub fn reshaped(shape: Type, scalar: Type) -> Option<Type> {
    let column = scalar.with_components(shape.components());
    if shape.is_matrix() { Type::try_matrix(column, shape.columns()) } else { Some(column) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Known(u32),
    /// A specialization constant, and the length that layouts count with.
    Open(Value, u32),
    /// Not written. An initializer, a layout or the highest index settles it later.
    Implicit,
    Runtime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Ty,
    pub size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cooperative {
    pub component: Type,
    /// The scope, rows, columns and use: constants, which may be open.
    pub parameters: [Value; 4],
}

/// A member of a struct or block.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    pub ty: Ty,
    /// In a block, with what it inherits from that.
    pub qualifiers: Qualifiers<'a>,
    pub built_in: Option<BuiltIn>,
    pub span: Span,
    /// One more than the highest constant index, which sizes an implicit array.
    pub used_length: u32,
}

#[derive(Default)]
pub struct Struct<'a> {
    pub name: &'a str,
    /// Empty while a block with `buffer_reference` is only declared.
    pub fields: Vec<Field<'a>>,
    /// The qualifiers of a block.
    pub block: Option<Qualifiers<'a>>,
    /// How a block in memory is laid out.
    pub memory: Option<Memory>,
    summary: Summary,
}

bitflags::bitflags! {
    /// What a type is or has anywhere inside, but not behind a reference.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        const OPAQUE = 1 << 0;
        const BOOL = 1 << 1;
        const INTEGER = 1 << 2;
        const BITS_64 = 1 << 3;
        const BITS_32 = 1 << 4;
        const INT8 = 1 << 5;
        const INT16 = 1 << 6;
        const FLOAT16 = 1 << 7;
        const ARRAY = 1 << 8;
        const STRUCT = 1 << 9;
        /// An array whose size is implicit or known only at run time.
        const UNSIZED = 1 << 10;
        const OPEN_SIZE = 1 << 11;
        const REFERENCE = 1 << 12;
        const COOPERATIVE = 1 << 13;
        const RAY_QUERY = 1 << 14;
    }
}

impl Contents {
    pub const BITS_16: Self = Self::INT16.union(Self::FLOAT16);
    pub const NARROW: Self = Self::INT8.union(Self::BITS_16);

    pub fn of_number(ty: Type) -> Self {
        let size = match (ty.bits(), ty.base()) {
            (1, _) => Self::BOOL,
            (8, _) => Self::INT8,
            (16, BaseType::Float) => Self::FLOAT16,
            (16, _) => Self::INT16,
            (32, _) => Self::BITS_32,
            _ => Self::BITS_64,
        };
        if is_integer(ty) { size | Self::INTEGER } else { size }
    }
}

/// Kept per type, since walking a type to find these can take exponential time. Counts saturate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub contents: Contents,
    pub depth: u32,
    pub scalars: u32,
    /// The locations that it takes as an input or output.
    pub locations: u32,
}

/// The types of one shader, and what each has become in its module.
#[derive(Default)]
pub struct Types<'a> {
    arrays: Vec<(Array, Summary)>,
    array_ids: FxHashMap<Array, ArrayId>,
    structs: Vec<Struct<'a>>,
    cooperatives: Vec<Cooperative>,
    cooperative_ids: FxHashMap<Cooperative, CooperativeId>,
    layouts: FxHashMap<(StructId, Memory), layout::StructLayout>,
    lowered: lower::Lowered,
    /// The minor version of SPIR-V.
    pub spirv: u8,
    /// Whether a storage buffer is a block of its own storage class, as it is from SPIR-V 1.3 on.
    pub uses_storage_buffer_class: bool,
    /// Whether accesses carry what `coherent` and `volatile` say, in place of declarations.
    pub uses_vulkan_memory_model: bool,
}

impl<'a> Types<'a> {
    pub fn array_of(&mut self, element: Ty, size: Size) -> Ty {
        let (array, inner) = (Array { element, size }, self.summary(element));
        Ty::Array(*self.array_ids.entry(array).or_insert_with(|| {
            let (length, contents) = match size {
                Size::Known(length) => (length, Contents::ARRAY),
                Size::Open(_, length) => (length, Contents::ARRAY | Contents::OPEN_SIZE),
                Size::Implicit | Size::Runtime => (1, Contents::ARRAY | Contents::UNSIZED),
            };
            let summary = Summary {
                contents: inner.contents | contents,
                depth: inner.depth + 1,
                scalars: inner.scalars.saturating_mul(length),
                locations: inner.locations.saturating_mul(length),
            };
            self.arrays.push((array, summary));
            ArrayId(self.arrays.len() as u32 - 1)
        }))
    }

    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty { Some(self.arrays[id.0 as usize].0) } else { None }
    }

    /// The size of an array.
    pub fn size(&self, ty: Ty) -> Option<Size> {
        self.as_array(ty).map(|array| array.size)
    }

    /// An array of the same elements with another size. Other types stay as they are.
    pub fn resized(&mut self, ty: Ty, size: Size) -> Ty {
        self.as_array(ty).map_or(ty, |array| self.array_of(array.element, size))
    }

    /// What is inside any number of levels of arrays.
    pub fn innermost(&self, mut ty: Ty) -> Ty {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// A new struct, which has no members yet.
    pub fn add_struct(&mut self, name: &'a str) -> StructId {
        self.structs.push(Struct { name, ..Struct::default() });
        StructId(self.structs.len() as u32 - 1)
    }

    pub fn set_fields(&mut self, id: StructId, fields: Vec<Field<'a>>) {
        let mut summary = Summary { contents: Contents::STRUCT, ..Summary::default() };
        for inner in fields.iter().map(|field| self.summary(field.ty)) {
            summary.contents |= inner.contents;
            summary.depth = summary.depth.max(inner.depth + 1);
            summary.scalars = summary.scalars.saturating_add(inner.scalars);
            summary.locations = summary.locations.saturating_add(inner.locations);
        }
        (self[id].fields, self[id].summary) = (fields, summary);
    }

    pub fn struct_ids(&self) -> impl Iterator<Item = StructId> + use<> {
        (0..self.structs.len() as u32).map(StructId)
    }

    /// The block that a type is, or is an array of.
    pub fn block(&self, ty: Ty) -> Option<StructId> {
        match self.innermost(ty) {
            Ty::Struct(id) if self[id].block.is_some() => Some(id),
            _ => None,
        }
    }

    pub fn cooperative(&mut self, matrix: Cooperative) -> Ty {
        Ty::Cooperative(*self.cooperative_ids.entry(matrix).or_insert_with(|| {
            self.cooperatives.push(matrix);
            CooperativeId(self.cooperatives.len() as u32 - 1)
        }))
    }

    pub fn cooperative_components(&self) -> impl Iterator<Item = Type> {
        self.cooperatives.iter().map(|matrix| matrix.component)
    }

    pub fn as_cooperative(&self, ty: Ty) -> Option<Cooperative> {
        if let Ty::Cooperative(id) = ty { Some(self.cooperatives[id.0 as usize]) } else { None }
    }

    #[inline]
    pub fn summary(&self, ty: Ty) -> Summary {
        let single = |contents| Summary { contents, depth: 0, scalars: 1, locations: 1 };
        match ty {
            Ty::Number(ty) => {
                let per_column = if ty.bits() == 64 && ty.components() > 2 { 2 } else { 1 };
                let locations = per_column * ty.columns().max(1);
                Summary { scalars: lane_count(ty), locations, ..single(Contents::of_number(ty)) }
            }
            Ty::Array(id) => self.arrays[id.0 as usize].1,
            Ty::Struct(id) => self[id].summary,
            Ty::Reference(_) => single(Contents::REFERENCE),
            Ty::Cooperative(_) => single(Contents::COOPERATIVE),
            Ty::RayQuery => single(Contents::OPAQUE | Contents::RAY_QUERY),
            Ty::Image(_) | Ty::Sampler { .. } | Ty::AccelerationStructure => {
                single(Contents::OPAQUE)
            }
            Ty::Void | Ty::String => single(Contents::empty()),
        }
    }

    /// Whether a type has any of these contents.
    #[inline]
    pub fn has(&self, ty: Ty, any: Contents) -> bool {
        self.summary(ty).contents.intersects(any)
    }

    /// The type of a member, element, column or component.
    pub fn part(&self, ty: Ty, index: u32) -> Option<Ty> {
        match ty {
            Ty::Number(ty) if ty.is_matrix() => Some(ty.column().into()),
            Ty::Number(ty) if ty.is_vector() => Some(ty.component().into()),
            Ty::Struct(id) => self[id].fields.get(index as usize).map(|field| field.ty),
            Ty::Cooperative(_) => self.as_cooperative(ty).map(|matrix| matrix.component.into()),
            _ => self.as_array(ty).map(|array| array.element),
        }
    }

    /// The number of members, elements, columns or components, if it is known.
    pub fn part_count(&self, ty: Ty) -> Option<u32> {
        match (ty, self.size(ty)) {
            (Ty::Number(ty), _) if ty.is_matrix() => Some(ty.columns()),
            (Ty::Number(ty), _) if ty.is_vector() => Some(ty.components()),
            (Ty::Struct(id), _) => Some(self[id].fields.len() as u32),
            (_, Some(Size::Known(length))) => Some(length),
            _ => None,
        }
    }

    /// A type as a shader would write it.
    pub fn show(&self, ty: Ty) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            match self.innermost(ty) {
                Ty::Number(ty) => write_number(f, ty)?,
                Ty::Struct(id) | Ty::Reference(id) => f.write_str(self[id].name)?,
                Ty::Image(image) => write!(f, "{image}")?,
                Ty::Sampler { is_shadow: false } => f.write_str("sampler")?,
                Ty::Sampler { is_shadow: true } => f.write_str("samplerShadow")?,
                Ty::AccelerationStructure => f.write_str("accelerationStructureEXT")?,
                Ty::RayQuery => f.write_str("rayQueryEXT")?,
                Ty::Cooperative(id) => {
                    f.write_str("coopmat<")?;
                    write_number(f, self.cooperatives[id.0 as usize].component)?;
                    f.write_str(", ...>")?;
                }
                Ty::String => f.write_str("string")?,
                Ty::Void | Ty::Array(_) => f.write_str("void")?,
            }
            let mut arrays =
                std::iter::successors(self.as_array(ty), |it| self.as_array(it.element));
            arrays.try_for_each(|array| match array.size {
                Size::Known(length) => write!(f, "[{length}]"),
                Size::Open(..) => f.write_str("[specialized]"),
                Size::Implicit | Size::Runtime => f.write_str("[]"),
            })
        })
    }
}

fn write_number(f: &mut fmt::Formatter, ty: Type) -> fmt::Result {
    let (name, prefix, ..) =
        SCALARS.iter().find(|row| row.2 == ty.component()).ok_or(fmt::Error)?;
    match (ty.columns(), ty.components()) {
        (0, 1) => f.write_str(name),
        (0, rows) => write!(f, "{prefix}vec{rows}"),
        (columns, rows) if columns == rows => write!(f, "{prefix}mat{rows}"),
        (columns, rows) => write!(f, "{prefix}mat{columns}x{rows}"),
    }
}

impl<'a> std::ops::Index<StructId> for Types<'a> {
    type Output = Struct<'a>;

    fn index(&self, id: StructId) -> &Struct<'a> {
        &self.structs[id.0 as usize]
    }
}

impl<'a> std::ops::IndexMut<StructId> for Types<'a> {
    fn index_mut(&mut self, id: StructId) -> &mut Struct<'a> {
        &mut self.structs[id.0 as usize]
    }
}

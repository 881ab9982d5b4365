//! What a type is made of.

use crate::spv::{Dim, ImageFormat};
use crate::{Annotation, Attributes, Generic, Modes, Name, Type, Value};

/// A view of a type, from [`Module::kind`](crate::Module::kind).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum TypeKind<'a> {
    /// No value.
    Void,
    /// A scalar or vector, which the [`Type`] itself describes.
    Numeric,
    /// A matrix, which the [`Type`] itself describes.
    Matrix,
    /// An array.
    Array(&'a ArrayType),
    /// A struct.
    Struct(&'a StructType),
    /// The type of a deref.
    Pointer(&'a PointerType),
    /// An image without a sampler.
    Image(&'a ImageType),
    /// A sampler.
    Sampler,
    /// An image of this type together with a sampler.
    SampledImage(Type),
    /// A SPIR-V type that no pass looks into, such as a ray query or a cooperative matrix.
    Generic(&'a Generic),
}

/// The number of elements of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// This many, at least one.
    Known(u32),
    /// As many as an integer specialization constant says.
    Spec(Value),
    /// As many as the buffer or descriptor set holds.
    Runtime,
}

/// An array type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ArrayType {
    /// The type of each element.
    pub element: Type,
    /// The number of elements.
    pub length: Length,
    /// The bytes from one element to the next, in an explicit layout.
    pub stride: Option<u32>,
    /// Any other decorations.
    pub annotations: Vec<Annotation>,
}

impl ArrayType {
    /// An array without a layout.
    pub fn new(element: Type, length: Length) -> Self {
        Self { element, length, stride: None, annotations: Vec::new() }
    }
}

/// Whether a struct is an interface block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BlockKind {
    /// An ordinary struct.
    #[default]
    None,
    /// A buffer's contents, or a group of inputs or outputs.
    Interface,
    /// A storage buffer's contents in the Uniform storage class: SPIR-V's BufferBlock.
    Buffer,
}

/// A struct type. Structs are nominal: two with the same members are different types.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct StructType {
    /// The debug name.
    pub name: Option<Name>,
    /// The members, in order.
    pub members: Vec<Member>,
    /// Whether it is an interface block.
    pub block: BlockKind,
    /// Any other decorations.
    pub annotations: Vec<Annotation>,
}

impl StructType {
    /// An ordinary, nameless struct.
    pub fn new(members: impl IntoIterator<Item = Member>) -> Self {
        Self { members: members.into_iter().collect(), ..Self::default() }
    }
}

/// A member of a struct. Its stride and majorness hold for matrices inside arrays too.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// The debug name.
    pub name: Option<Name>,
    /// The type.
    pub ty: Type,
    /// The bytes from the start of the struct, in an explicit layout.
    pub offset: Option<u32>,
    /// The bytes from one column, or row, of a matrix to the next. It implies a majorness.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored row by row.
    pub row_major: bool,
    /// Its place in an interface and its qualifiers.
    pub attributes: Attributes,
}

impl Member {
    /// A nameless member without a layout.
    pub fn new(ty: Type) -> Self {
        Self { ty, ..Self::default() }
    }
}

/// A pointer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PointerType {
    /// What it points to, or [`Type::VOID`] for an untyped pointer.
    pub pointee: Type,
    /// Where it may point.
    pub modes: Modes,
    /// The bytes between the elements that [`Op::DerefPtrAsArray`](crate::Op) steps over.
    pub stride: Option<u32>,
}

impl PointerType {
    /// A pointer without a stride.
    pub fn new(pointee: Type, modes: Modes) -> Self {
        Self { pointee, modes, stride: None }
    }
}

/// An image type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageType {
    /// The scalar type of a texel's components.
    pub texel: Type,
    /// The dimensions.
    pub dim: Dim,
    /// Whether it holds depths, if that is known.
    pub depth: Option<bool>,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples per texel.
    pub multisampled: bool,
    /// Whether it is a storage image or subpass input, and so not used with a sampler.
    pub storage: bool,
    /// The format of a storage image.
    pub format: ImageFormat,
}

impl ImageType {
    /// A sampled colour image of one layer and one sample.
    pub fn new(texel: Type, dim: Dim) -> Self {
        let format = ImageFormat::UNKNOWN;
        Self {
            texel,
            dim,
            depth: Some(false),
            arrayed: false,
            multisampled: false,
            storage: false,
            format,
        }
    }
}

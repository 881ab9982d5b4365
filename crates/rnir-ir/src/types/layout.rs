//! Where the parts of a value lie in memory.

use rustc_hash::FxHashMap;

use crate::{Length, Module, Type, TypeKind};

/// Why a type has no size or place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    /// An array's length is a specialization constant.
    #[error("the length of an array is open to specialization")]
    OpenLength,
    /// An array is as long as its buffer allows.
    #[error("the length of an array is known only at run time")]
    RuntimeLength,
    /// An offset, an array stride or a matrix stride is missing.
    #[error("a type lacks an offset or a stride")]
    Undecorated,
    /// The type is a handle or some other thing without bytes, or has no such part.
    #[error("a type is opaque")]
    Opaque,
    /// The size does not fit in 32 bits, or passes a [limit](crate::Limits).
    #[error("a type is too large")]
    TooLarge,
}

/// A type in memory, by the offsets and strides that it is decorated with.
///
/// It remembers what a type alone does not: the stride and majorness that a member gives to its
/// matrices. A bool takes 4 bytes and a pointer 8. [`Module::laid_out`] decorates a plain type.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Layout, Member, Module, Packing, StructType, Type};
///
/// let mut module = Module::new();
/// let plain = module.add_struct(StructType::new([Type::F32, Type::VEC3].map(Member::new)));
/// let layout = Layout::of(module.laid_out(plain, Packing::Std430)?);
/// assert_eq!(layout.part(&module, 1)?.0, 16);
/// assert_eq!(layout.size(&module)?, 28);
/// # Ok::<(), rnir_ir::LayoutError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    ty: Type,
    matrix_stride: Option<u32>,
    row_major: bool,
}

impl Layout {
    /// The layout of a type that is not inside a struct.
    pub const fn of(ty: Type) -> Self {
        Self { ty, matrix_stride: None, row_major: false }
    }

    /// The type.
    pub const fn ty(self) -> Type {
        self.ty
    }

    /// The bytes from one element, column or component to the next. In a row-major matrix the
    /// columns are neighbours, and the components of each lie apart.
    pub fn stride(self, module: &Module) -> Result<u32, LayoutError> {
        let scalar = scalar_size(self.ty);
        match module.kind(self.ty) {
            TypeKind::Numeric => {
                Ok(self.matrix_stride.filter(|_| self.row_major).unwrap_or(scalar))
            }
            TypeKind::Matrix if self.row_major => Ok(scalar),
            TypeKind::Matrix => Ok(self.matrix_stride.unwrap_or(scalar * self.ty.components())),
            TypeKind::Array(array) => array.stride.ok_or(LayoutError::Undecorated),
            _ => Err(LayoutError::Opaque),
        }
    }

    /// The offset and the layout of a member, element, column or component. Only a struct bounds
    /// `index`.
    pub fn part(self, module: &Module, index: u32) -> Result<(u32, Self), LayoutError> {
        let ty = module.part_type(self.ty, index).ok_or(LayoutError::Opaque)?;
        let Some(definition) = module.as_struct(self.ty) else {
            let offset = self.stride(module)?.checked_mul(index).ok_or(LayoutError::TooLarge)?;
            return Ok((offset, Self { ty, ..self }));
        };
        let member = &definition.members[index as usize];
        let holds_matrices = module.innermost_element(ty).is_matrix();
        let matrix_stride = member.matrix_stride.filter(|_| holds_matrices);
        let row_major = member.row_major && matrix_stride.is_some();
        Ok((member.offset.ok_or(LayoutError::Undecorated)?, Self { ty, matrix_stride, row_major }))
    }

    /// The bytes from the start to the end of the last scalar.
    pub fn size(self, module: &Module) -> Result<u32, LayoutError> {
        let last = match module.kind(self.ty) {
            TypeKind::Pointer(_) => return Ok(POINTER_SIZE),
            _ if self.ty.is_scalar() => return Ok(scalar_size(self.ty)),
            TypeKind::Struct(definition) => {
                let members = definition.members.iter().zip(0..);
                let Some((_, last)) = members.max_by_key(|(member, _)| member.offset) else {
                    return Ok(0);
                };
                last
            }
            TypeKind::Array(array) => array.length.known()? - 1,
            _ => module.part_count(self.ty).ok_or(LayoutError::Opaque)? - 1,
        };
        let (offset, last) = self.part(module, last)?;
        offset.checked_add(last.size(module)?).ok_or(LayoutError::TooLarge)
    }
}

impl Length {
    /// The number of elements, if it is known.
    pub const fn known(self) -> Result<u32, LayoutError> {
        match self {
            Self::Known(length) => Ok(length),
            Self::Spec(_) => Err(LayoutError::OpenLength),
            Self::Runtime => Err(LayoutError::RuntimeLength),
        }
    }
}

const POINTER_SIZE: u32 = 8;

const fn scalar_size(ty: Type) -> u32 {
    if ty.bits() == 1 { 4 } else { ty.bits() / 8 }
}

/// The rules that give a plain type its offsets and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Packing {
    /// As `Std430`, with arrays, matrices and structs aligned to 16 bytes: for uniform buffers.
    Std140,
    /// A vector is aligned to its size, and one of three components as one of four.
    Std430,
    /// Everything is aligned to its widest scalar: the natural layout, of scratch and shared memory.
    Scalar,
}

/// A type with its layout, and the room that it needs.
#[derive(Clone, Copy)]
struct Packed {
    ty: Type,
    /// An error only for what ends in a runtime array, which may still be laid out.
    size: Result<u32, LayoutError>,
    align: u32,
}

struct Packer<'m> {
    module: &'m mut Module,
    packing: Packing,
    structs: FxHashMap<Type, Packed>,
}

impl Packer<'_> {
    fn pack(&mut self, ty: Type) -> Result<Packed, LayoutError> {
        let plain = |size, align| Ok(Packed { ty, size: Ok(size), align });
        match self.module.kind(ty) {
            TypeKind::Numeric => plain(scalar_size(ty) * ty.components(), self.vector_align(ty)),
            TypeKind::Pointer(_) => plain(POINTER_SIZE, POINTER_SIZE),
            TypeKind::Matrix => {
                plain(self.matrix_stride(ty) * ty.columns(), self.padded(self.vector_align(ty)))
            }
            TypeKind::Array(array) => {
                let mut array = array.clone();
                let element = self.pack(array.element)?;
                let align = self.padded(element.align);
                let kept = array.stride.filter(|_| element.ty == array.element);
                let stride = kept.map_or_else(|| align_up(element.size?, align), Ok)?;
                let size = array
                    .length
                    .known()
                    .and_then(|length| stride.checked_mul(length).ok_or(LayoutError::TooLarge));
                (array.element, array.stride) = (element.ty, Some(stride));
                Ok(Packed { ty: self.module.array_type(array), size, align })
            }
            TypeKind::Struct(_) => match self.structs.get(&ty) {
                Some(&packed) => Ok(packed),
                None => self.pack_struct(ty).inspect(|&packed| _ = self.structs.insert(ty, packed)),
            },
            _ => Err(LayoutError::Opaque),
        }
    }

    fn pack_struct(&mut self, ty: Type) -> Result<Packed, LayoutError> {
        let mut definition = self.module.as_struct(ty).ok_or(LayoutError::Opaque)?.clone();
        let (mut end, mut align, mut complete) = (Ok(0), self.padded(1), true);
        for member in &mut definition.members {
            let (packed, element) =
                (self.pack(member.ty)?, self.module.innermost_element(member.ty));
            complete &= packed.ty == member.ty
                && member.offset.is_some()
                && (member.matrix_stride.is_some() || !element.is_matrix());
            let offset = align_up(end?, packed.align)?;
            end =
                packed.size.and_then(|size| offset.checked_add(size).ok_or(LayoutError::TooLarge));
            align = align.max(packed.align);
            (member.ty, member.offset, member.row_major) = (packed.ty, Some(offset), false);
            member.matrix_stride = element.is_matrix().then(|| self.matrix_stride(element));
        }
        let ty = if complete { ty } else { self.module.add_struct(definition) };
        let end = if complete { Layout::of(ty).size(self.module) } else { end };
        Ok(Packed { ty, size: end.and_then(|end| align_up(end, align)), align })
    }

    fn vector_align(&self, ty: Type) -> u32 {
        match self.packing {
            Packing::Scalar => scalar_size(ty),
            _ => scalar_size(ty) * ty.components().next_power_of_two(),
        }
    }

    fn matrix_stride(&self, matrix: Type) -> u32 {
        let column = scalar_size(matrix) * matrix.components();
        column.next_multiple_of(self.padded(self.vector_align(matrix)))
    }

    fn padded(&self, align: u32) -> u32 {
        if self.packing == Packing::Std140 { align.max(16) } else { align }
    }
}

fn align_up(offset: u32, align: u32) -> Result<u32, LayoutError> {
    offset.checked_next_multiple_of(align).ok_or(LayoutError::TooLarge)
}

/// Layouts.
impl Module {
    /// The type with the offsets and strides of a packing. An array or struct that has all of its
    /// own keeps them.
    ///
    /// A matrix outside any struct has no stride, and [`Layout`] takes its columns as neighbours.
    pub fn laid_out(&mut self, ty: Type, packing: Packing) -> Result<Type, LayoutError> {
        Ok(self.pack(ty, packing)?.ty)
    }

    /// The size and the alignment in bytes of a type once it is [laid out](Self::laid_out). The
    /// size includes the padding after a struct's last member.
    pub fn size_and_align(
        &mut self,
        ty: Type,
        packing: Packing,
    ) -> Result<(u32, u32), LayoutError> {
        let packed = self.pack(ty, packing)?;
        Ok((packed.size?, packed.align))
    }

    /// What is inside any number of levels of arrays.
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    fn pack(&mut self, ty: Type, packing: Packing) -> Result<Packed, LayoutError> {
        Packer { module: self, packing, structs: FxHashMap::default() }.pack(ty)
    }
}

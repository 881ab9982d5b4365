//! A module's interned types, and the questions that they answer.

use std::hash::{Hash, Hasher};

use super::{ArrayType, ImageType, Length, PointerType, StructType, Type, TypeKind};
use crate::storage::{Interner, hash};
use crate::{Generic, Modes, Module, Operand};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
    Array(ArrayType),
    Struct(u32),
    Pointer(PointerType),
    Image(ImageType),
    Sampler,
    SampledImage(Type),
    Generic(Generic),
}

/// A pointer hashes as it does alone, so that each deref can look one up without making an entry.
impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Array(array) => array.hash(state),
            Self::Struct(index) => index.hash(state),
            Self::Pointer(pointer) => pointer.hash(state),
            Self::Image(image) => image.hash(state),
            Self::Sampler => {}
            Self::SampledImage(image) => image.hash(state),
            Self::Generic(generic) => generic.hash(state),
        }
    }
}

/// Kept per type, since walking a type to find these can take exponential time.
#[derive(Clone, Copy, Debug)]
struct Extent {
    depth: u32,
    scalars: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TypeTable {
    entries: Interner<Entry>,
    extents: Vec<Extent>,
    structs: Vec<StructType>,
}

impl TypeTable {
    fn intern(&mut self, entry: Entry) -> Type {
        let key = hash(&entry);
        match self.entries.find(key, |known| *known == entry) {
            Some(index) => Type::interned(index),
            None => self.add(Some(key), entry),
        }
    }

    #[inline(always)]
    fn add(&mut self, key: Option<u64>, entry: Entry) -> Type {
        if self.extents.is_empty() {
            self.extents = Vec::with_capacity(28);
        }
        self.extents.push(self.measure(&entry));
        Type::interned(self.entries.add(key, entry))
    }

    #[inline(never)]
    fn add_pointer(&mut self, key: u64, pointer: PointerType) -> Type {
        self.add(Some(key), Entry::Pointer(pointer))
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<&Entry> {
        Some(self.entries.get(ty.index()? as u32))
    }

    pub(crate) fn strip(&mut self) {
        for definition in &mut self.structs {
            definition.name = None;
            definition.members.iter_mut().for_each(|member| member.name = None);
        }
    }

    fn extent(&self, ty: Type) -> Extent {
        let spelled = Extent { depth: 0, scalars: ty.components() * ty.columns().max(1) };
        ty.index().map_or(spelled, |index| self.extents[index])
    }

    #[inline(always)]
    fn measure(&self, entry: &Entry) -> Extent {
        let depth = |ty| self.extent(ty).depth;
        let (inner_depth, scalars) = match entry {
            Entry::Array(array) => {
                let length = if let Length::Known(length) = array.length { length } else { 1 };
                (depth(array.element), self.extent(array.element).scalars.saturating_mul(length))
            }
            Entry::Struct(index) => {
                let members = self.structs[*index as usize].members.iter();
                members.map(|member| self.extent(member.ty)).fold(
                    (0, 0u32),
                    |(depth, sum), member| {
                        (member.depth.max(depth), sum.saturating_add(member.scalars.max(1)))
                    },
                )
            }
            // A struct may point to itself, so depth starts again behind a pointer to one.
            Entry::Pointer(pointer) => match self.entry(pointer.pointee) {
                Some(Entry::Struct(_)) => (0, 1),
                _ => (depth(pointer.pointee), 1),
            },
            Entry::Generic(generic) => {
                let types = generic.operands.iter().map(|operand| match *operand {
                    Operand::Type(ty) | Operand::Constant(_, ty) => depth(ty),
                    _ => 0,
                });
                (types.max().unwrap_or(0), 1)
            }
            Entry::SampledImage(image) => (depth(*image), 1),
            Entry::Image(_) | Entry::Sampler => (0, 1),
        };
        Extent { depth: inner_depth + 1, scalars: scalars.max(1) }
    }
}

/// Types.
impl Module {
    /// The id of an array type.
    pub fn array_type(&mut self, array: ArrayType) -> Type {
        self.types.intern(Entry::Array(array))
    }

    /// The id of an array of `length` elements without a layout.
    pub fn array_of(&mut self, element: Type, length: u32) -> Type {
        self.array_type(ArrayType::new(element, Length::Known(length)))
    }

    /// A new struct type.
    pub fn add_struct(&mut self, definition: StructType) -> Type {
        if self.types.structs.is_empty() {
            self.types.structs = Vec::with_capacity(8);
        }
        self.types.structs.push(definition);
        let entry = Entry::Struct(self.types.structs.len() as u32 - 1);
        self.types.add(None, entry)
    }

    /// Gives a struct another definition. A struct that points to itself is added empty and then
    /// defined, before any other type holds it by value.
    ///
    /// # Panics
    /// If `ty` is not a struct.
    pub fn define_struct(&mut self, ty: Type, definition: StructType) {
        let (Some(index), Some(&Entry::Struct(number))) = (ty.index(), self.types.entry(ty)) else {
            panic!("expected a struct, found {}", self.type_text(ty));
        };
        self.types.structs[number as usize] = definition;
        self.types.extents[index] = self.types.measure(&Entry::Struct(number));
    }

    /// The id of a pointer type.
    #[inline]
    pub fn pointer_type(&mut self, pointer: PointerType) -> Type {
        let is_same = |entry: &Entry| matches!(entry, Entry::Pointer(known) if *known == pointer);
        let key = hash(&pointer);
        match self.types.entries.find(key, is_same) {
            Some(index) => Type::interned(index),
            None => self.types.add_pointer(key, pointer),
        }
    }

    /// The id of a pointer without a stride.
    #[inline]
    pub fn pointer_to(&mut self, pointee: Type, modes: Modes) -> Type {
        self.pointer_type(PointerType::new(pointee, modes))
    }

    /// The id of an image type.
    pub fn image_type(&mut self, image: ImageType) -> Type {
        self.types.intern(Entry::Image(image))
    }

    /// The id of the sampler type.
    pub fn sampler_type(&mut self) -> Type {
        self.types.intern(Entry::Sampler)
    }

    /// The id of an image type combined with a sampler.
    pub fn sampled_image_type(&mut self, image: Type) -> Type {
        self.types.intern(Entry::SampledImage(image))
    }

    /// The id of a SPIR-V type that no pass looks into.
    pub fn generic_type(&mut self, generic: Generic) -> Type {
        self.types.intern(Entry::Generic(generic))
    }

    /// Every type that has an [`index`](Type::index), used or not, in order of that index.
    pub fn types(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        (0..self.types.entries.len() as u32).map(Type::interned)
    }

    /// What a type is made of.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind<'_> {
        match self.types.entry(ty) {
            None if ty.is_void() => TypeKind::Void,
            None if ty.is_matrix() => TypeKind::Matrix,
            None => TypeKind::Numeric,
            Some(Entry::Array(array)) => TypeKind::Array(array),
            Some(Entry::Struct(index)) => TypeKind::Struct(&self.types.structs[*index as usize]),
            Some(Entry::Pointer(pointer)) => TypeKind::Pointer(pointer),
            Some(Entry::Image(image)) => TypeKind::Image(image),
            Some(Entry::Sampler) => TypeKind::Sampler,
            Some(Entry::SampledImage(image)) => TypeKind::SampledImage(*image),
            Some(Entry::Generic(generic)) => TypeKind::Generic(generic),
        }
    }

    /// The type as a pointer, if it is one.
    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<PointerType> {
        if let TypeKind::Pointer(pointer) = self.kind(ty) { Some(*pointer) } else { None }
    }

    /// The type as an array, if it is one.
    #[inline]
    pub fn as_array(&self, ty: Type) -> Option<&ArrayType> {
        if let TypeKind::Array(array) = self.kind(ty) { Some(array) } else { None }
    }

    /// The type as a struct, if it is one.
    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        if let TypeKind::Struct(definition) = self.kind(ty) { Some(definition) } else { None }
    }

    /// The image type of an image, of a sampled image, or of a pointer to either.
    pub fn image_of(&self, ty: Type) -> Option<ImageType> {
        match self.kind(ty) {
            TypeKind::Image(image) => Some(*image),
            TypeKind::SampledImage(image) => self.image_of(image),
            TypeKind::Pointer(pointer) => self.image_of(pointer.pointee),
            _ => None,
        }
    }

    /// The number of components, columns, elements or members, if the type has parts and that
    /// number is known.
    #[inline]
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.kind(ty) {
            TypeKind::Numeric if ty.is_vector() => Some(ty.components()),
            TypeKind::Matrix => Some(ty.columns()),
            TypeKind::Array(&ArrayType { length: Length::Known(length), .. }) => Some(length),
            TypeKind::Struct(definition) => Some(definition.members.len() as u32),
            _ => None,
        }
    }

    /// The type of a component, column, element or member. Only a struct bounds `index`.
    #[inline]
    pub fn part_type(&self, ty: Type, index: u32) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Numeric if ty.is_vector() => Some(ty.component()),
            TypeKind::Matrix => Some(ty.column()),
            TypeKind::Array(array) => Some(array.element),
            TypeKind::Struct(definition) => Some(definition.members.get(index as usize)?.ty),
            _ => None,
        }
    }

    /// Whether two types differ at most in layout and identity. Those beyond the limit on size
    /// must be the same.
    pub fn are_alike(&self, a: Type, b: Type) -> bool {
        match (self.kind(a), self.kind(b)) {
            _ if a == b => true,
            _ if self.scalar_count(a) > self.limits.type_size => false,
            (TypeKind::Array(a), TypeKind::Array(b)) => {
                a.length == b.length && self.are_alike(a.element, b.element)
            }
            (TypeKind::Struct(a), TypeKind::Struct(b)) => {
                let mut pairs = a.members.iter().zip(&b.members);
                a.members.len() == b.members.len() && pairs.all(|(a, b)| self.are_alike(a.ty, b.ty))
            }
            _ => false,
        }
    }

    /// The levels of types inside each other: 0 for numbers. A pointer to a struct counts as 1.
    pub fn type_depth(&self, ty: Type) -> u32 {
        self.types.extent(ty).depth
    }

    /// The scalars in a value of the type, saturating. A handle, a pointer and an empty struct
    /// count as one, and an array of unknown length as one element.
    pub fn scalar_count(&self, ty: Type) -> u32 {
        self.types.extent(ty).scalars
    }
}

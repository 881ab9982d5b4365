//! Types.

use rnir_ir::spv::ImageFormat;
use rnir_ir::{ArrayType, BlockKind, ImageType, Length, Member, StructType, Type, TypeKind};

use super::declarations::attribute_fields;
use super::{Encoder, bit};
use crate::binary::codes::{
    BASE_TYPES, OFFSET_STEPS, SHORT_BITS, SHORT_ESCAPE, array, image, member, structure, ty,
};

impl Encoder<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        let Some(index) = ty.index() else { return self.numbers_type(ty) };
        match self.types.get(index) {
            None => self.define(|this| this.new_type(ty, index)),
            Some(number) if self.undefined.get(index) == Some(&true) => self.define(|this| {
                this.number(ty::DEFINE_STRUCT);
                this.number(number);
                this.declared_struct(ty);
            }),
            Some(number) => self.number(ty::EARLIER + number),
        }
    }

    #[inline]
    fn numbers_type(&mut self, ty: Type) {
        let (bits, components, columns) = (ty.bits(), ty.components(), ty.columns());
        let base = BASE_TYPES.iter().take_while(|&&base| base != ty.base()).count() as u32;
        match (bits, components, columns) {
            (0, ..) => self.byte(0),
            (1 | 32, 1..=4, 0) => self.number(4 * base + components),
            (32, _, 2..) => self.number(17 + 3 * (components - 2) + columns - 2),
            _ => {
                self.number(ty::NUMBERS);
                self.byte((base | bits.ilog2() << 2 | columns << 5) as u8);
                self.byte(components as u8);
            }
        }
    }

    fn new_type(&mut self, ty: Type, index: usize) {
        match self.module.kind(ty) {
            // A struct is numbered first, since it may point to itself.
            TypeKind::Struct(definition) => {
                self.number(ty::STRUCT);
                self.types.add(index);
                return self.struct_type(definition);
            }
            TypeKind::Array(array) => self.array_type(array),
            TypeKind::Pointer(pointer) => {
                self.number(ty::POINTER);
                self.pointee(pointer.pointee);
                self.number(pointer.modes.bits());
                self.optional(pointer.stride);
            }
            TypeKind::Image(image) => self.image_type(image),
            TypeKind::Sampler => self.number(ty::SAMPLER),
            TypeKind::SampledImage(image) => {
                self.number(ty::SAMPLED_IMAGE);
                self.ty(image);
            }
            TypeKind::Generic(generic) => {
                self.number(ty::GENERIC);
                self.generic(generic);
            }
            _ => self.refuse("a kind of type that the format lacks"),
        }
        self.types.add(index);
    }

    /// A struct behind a pointer is defined later, as a chain of those has no bound.
    fn pointee(&mut self, pointee: Type) {
        let Some(index) = self.module.as_struct(pointee).and(pointee.index()) else {
            return self.ty(pointee);
        };
        if let Some(number) = self.types.get(index) {
            return self.number(ty::EARLIER + number);
        }
        self.number(ty::DECLARE_STRUCT);
        self.types.add(index);
        self.undefined.resize(self.module.types().len(), false);
        self.undefined[index] = true;
        self.declared.push(pointee);
    }

    pub(super) fn define_declared(&mut self) {
        let mut next = 0;
        while let Some(&ty) = self.declared.get(next) {
            self.declared_struct(ty);
            next += 1;
        }
        self.declared.clear();
    }

    fn declared_struct(&mut self, ty: Type) {
        if let (Some(index), Some(definition)) = (ty.index(), self.module.as_struct(ty))
            && std::mem::take(&mut self.undefined[index])
        {
            self.struct_type(definition);
        }
    }

    fn array_type(&mut self, array: &ArrayType) {
        self.number(ty::ARRAY);
        self.number(
            bit(array::STRIDE, array.stride.is_some())
                | bit(array::RUNTIME, array.length == Length::Runtime)
                | bit(array::SPEC, matches!(array.length, Length::Spec(_)))
                | bit(array::ANNOTATIONS, !array.annotations.is_empty()),
        );
        self.ty(array.element);
        match array.length {
            Length::Known(length) => self.number(length),
            Length::Spec(length) => self.constant(length, 0),
            Length::Runtime => {}
        }
        self.present(array.stride);
        self.present_annotations(&array.annotations);
    }

    fn struct_type(&mut self, definition: &StructType) {
        self.number(
            bit(structure::INTERFACE, definition.block == BlockKind::Interface)
                | bit(structure::BUFFER, definition.block == BlockKind::Buffer)
                | bit(structure::NAME, definition.name.is_some())
                | bit(structure::ANNOTATIONS, !definition.annotations.is_empty()),
        );
        self.present_name(definition.name);
        self.present_annotations(&definition.annotations);
        let mut last_offset = 0;
        self.list(&definition.members, |this, member| {
            this.member(member, last_offset);
            last_offset = member.offset.unwrap_or(last_offset);
        });
    }

    fn member(&mut self, member: &Member, last_offset: u32) {
        let short = member.offset.map_or(0, |offset| {
            let step = offset.wrapping_sub(last_offset);
            let position = OFFSET_STEPS.iter().position(|&common| common == step);
            position.map_or(SHORT_ESCAPE, |position| position as u32 + 1)
        });
        let other_stride = member.matrix_stride.filter(|&stride| stride != 16);
        let has_attributes = attribute_fields(&member.attributes) != 0;
        let fields = bit(member::STRIDE_16, member.matrix_stride == Some(16))
            | bit(member::ROW_MAJOR, member.row_major)
            | bit(member::NAME, member.name.is_some())
            | bit(member::ATTRIBUTES, has_attributes)
            | bit(member::STRIDE, other_stride.is_some());
        self.number(fields << SHORT_BITS | short);
        self.present(member.offset.filter(|_| short == SHORT_ESCAPE));
        self.ty(member.ty);
        self.present_name(member.name);
        if has_attributes {
            self.attributes(&member.attributes);
        }
        self.present(other_stride);
    }

    fn image_type(&mut self, image: &ImageType) {
        let format = (image.format != ImageFormat::UNKNOWN).then_some(image.format.0);
        self.number(ty::IMAGE);
        self.number(
            bit(image::ARRAYED, image.arrayed)
                | bit(image::STORAGE, image.storage)
                | bit(image::DEPTH, image.depth == Some(true))
                | bit(image::DEPTH_UNKNOWN, image.depth.is_none())
                | bit(image::MULTISAMPLED, image.multisampled)
                | bit(image::FORMAT, format.is_some())
                | bit(image::TEXEL, image.texel != Type::F32),
        );
        self.number(image.dim.0);
        self.present(format);
        if image.texel != Type::F32 {
            self.numbers_type(image.texel);
        }
    }
}

//! Types. Most are spelled out where they are used; the rest are declared once.

use super::Printer;
use super::attributes::Names;
use super::symbols::Word;
use crate::spv::ImageFormat;
use crate::{ArrayType, BlockKind, ImageType, Length, PointerType, StructType, Type, TypeKind};

/// Deeper types are declared, so that one use stays short.
const MAX_SPELLED_DEPTH: u32 = 8;

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        if !self.module.has_type(ty) {
            return self.text("<a type from another module>");
        }
        let is_declared = match self.module.kind(ty) {
            TypeKind::Struct(_) | TypeKind::Generic(_) => true,
            TypeKind::Array(array) if !array.annotations.is_empty() => true,
            _ => self.module.type_depth(ty) > MAX_SPELLED_DEPTH,
        };
        self.nested(|printer| {
            if is_declared {
                printer.declare_type(ty);
                printer.type_name(ty);
            } else {
                printer.spell(ty);
            }
        });
    }

    pub(super) fn declare_type(&mut self, ty: Type) {
        if !self.declared_types.insert(ty) {
            return;
        }
        self.declare(|printer| {
            // Its parts are declared above it, so they take their numbers first.
            let definition = printer.aside(|printer| printer.spell(ty));
            let is_struct = printer.module.as_struct(ty).is_some();
            printer.text(if is_struct { "struct " } else { "type " });
            printer.type_name(ty);
            put!(printer, "{}{definition}", if is_struct { "" } else { " = " });
        });
    }

    fn type_name(&mut self, ty: Type) {
        let name = self.module.as_struct(ty).and_then(|definition| definition.name);
        let symbol = self.types.symbol(self.module, ty, name);
        put!(self, "{symbol}");
    }

    fn spell(&mut self, ty: Type) {
        match self.module.kind(ty) {
            TypeKind::Void | TypeKind::Numeric | TypeKind::Matrix => put!(self, "{ty:?}"),
            TypeKind::Array(array) => self.array(array),
            TypeKind::Struct(definition) => self.members(definition),
            TypeKind::Pointer(pointer) => self.pointer(pointer),
            TypeKind::Image(image) => self.image(image),
            TypeKind::Sampler => self.text("sampler"),
            TypeKind::SampledImage(image) => {
                self.text("sampled<");
                self.ty(image);
                self.text(">");
            }
            TypeKind::Generic(generic) => self.generic(generic, None, &[]),
        }
    }

    fn array(&mut self, array: &ArrayType) {
        self.text("array<");
        self.ty(array.element);
        match array.length {
            Length::Known(length) => self.entry(length),
            Length::Runtime => self.entry("runtime"),
            Length::Spec(length) => {
                self.text(", ");
                self.global(length, Type::U32);
            }
        }
        self.field("stride", array.stride);
        self.annotations(&array.annotations);
        self.text(">");
    }

    fn pointer(&mut self, &PointerType { pointee, modes, stride }: &PointerType) {
        put!(self, "ptr<{}, ", Names(modes, "+"));
        if self.module.has_type(pointee) && self.module.as_struct(pointee).is_some() {
            if !self.types.knows(&pointee) {
                self.pointed_to.push_back(pointee);
            }
            self.type_name(pointee);
        } else {
            self.ty(pointee);
        }
        self.field("stride", stride);
        self.text(">");
    }

    fn image(&mut self, image: &ImageType) {
        put!(self, "image<{:?}, {}", image.texel, image.dim);
        self.switch("depth", image.depth == Some(true));
        self.switch("maybe_depth", image.depth.is_none());
        self.switch("arrayed", image.arrayed);
        self.switch("multisampled", image.multisampled);
        self.switch("storage", image.storage);
        self.field("format", (image.format != ImageFormat::UNKNOWN).then_some(image.format));
        self.text(">");
    }

    fn members(&mut self, definition: &StructType) {
        self.parenthesized(|printer| {
            printer.switch("block", definition.block == BlockKind::Interface);
            printer.switch("buffer_block", definition.block == BlockKind::Buffer);
            printer.annotations(&definition.annotations);
        });
        self.text(" {\n");
        for member in &definition.members {
            self.text("    ");
            self.ty(member.ty);
            if let Some(name) = member.name {
                put!(self, " {}", Word(self.module.text(name)));
            }
            self.parenthesized(|printer| {
                printer.field("offset", member.offset);
                printer.field("matrix_stride", member.matrix_stride);
                printer.switch("row_major", member.row_major);
                printer.attributes(&member.attributes);
            });
            self.text("\n");
        }
        self.text("}");
    }
}

//! The types of textures, images and subpass inputs.

use std::fmt;

use rnir_ir::spv::{Dim, ImageFormat};
use rnir_ir::{BaseType, ImageType, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// A texture together with a sampler.
    Combined,
    Texture,
    Storage,
    Subpass,
}

impl ImageKind {
    pub const ALL: [Self; 4] = [Self::Combined, Self::Texture, Self::Storage, Self::Subpass];

    pub fn word(self) -> &'static str {
        ["sampler", "texture", "image", "subpassInput"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Texel {
    Float,
    Int,
    Uint,
    Int64,
    Uint64,
}

impl Texel {
    pub const ALL: [Self; 5] = [Self::Float, Self::Int, Self::Uint, Self::Int64, Self::Uint64];

    pub fn prefix(self) -> &'static str {
        ["", "i", "u", "i64", "u64"][self as usize]
    }

    pub fn ty(self) -> Type {
        const I64: Type = Type::scalar(BaseType::Int, 64);
        [Type::F32, Type::I32, Type::U32, I64, Type::U64][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    Rect,
    Buffer,
    Subpass,
}

impl Dimension {
    pub fn word(self) -> &'static str {
        ["1D", "2D", "3D", "Cube", "2DRect", "Buffer", ""][self as usize]
    }

    /// The components of a coordinate, without its layer.
    pub fn axes(self) -> u32 {
        [1, 2, 3, 3, 2, 1, 2][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub kind: ImageKind,
    pub texel: Texel,
    pub dimension: Dimension,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_shadow: bool,
}

impl Image {
    /// The components of a coordinate, with its layer.
    pub fn coordinates(self) -> u32 {
        // A storage cube's third coordinate holds both the face and the layer.
        let layer_in_face = self.dimension == Dimension::Cube && self.kind == ImageKind::Storage;
        self.dimension.axes() + u32::from(self.is_arrayed && !layer_in_face)
    }

    /// Whether it has levels of detail.
    pub fn has_levels(self) -> bool {
        matches!(self.kind, ImageKind::Combined | ImageKind::Texture)
            && !matches!(self.dimension, Dimension::Rect | Dimension::Buffer)
            && !self.is_multisampled
    }

    pub fn lowered(self, format: ImageFormat) -> ImageType {
        let dims =
            [Dim::D1, Dim::D2, Dim::D3, Dim::CUBE, Dim::RECT, Dim::BUFFER, Dim::SUBPASS_DATA];
        let mut image = ImageType::new(self.texel.ty(), dims[self.dimension as usize]);
        (image.depth, image.format) = (Some(self.is_shadow), format);
        (image.arrayed, image.multisampled) = (self.is_arrayed, self.is_multisampled);
        image.storage = matches!(self.kind, ImageKind::Storage | ImageKind::Subpass);
        image
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.texel.prefix(), self.kind.word(), self.dimension.word())?;
        let endings =
            [(self.is_multisampled, "MS"), (self.is_arrayed, "Array"), (self.is_shadow, "Shadow")];
        endings.iter().filter(|(has, _)| *has).try_for_each(|(_, word)| f.write_str(word))
    }
}

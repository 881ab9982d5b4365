//! Texture and image operations.

use super::index::named;
use crate::spv::Dim;
use crate::{Access, Effects, ImageType, Type};

named! {
    /// What a texture instruction does.
    TexOp {
        /// Samples at the implicit level of detail.
        Tex = 0 "tex",
        /// Samples at the implicit level plus a bias.
        Txb = 1 "txb",
        /// Samples at a given level.
        Txl = 2 "txl",
        /// Samples by given gradients.
        Txd = 3 "txd",
        /// Fetches one texel.
        Txf = 4 "txf",
        /// Fetches one sample of a texel.
        TxfMs = 5 "txf_ms",
        /// Gathers one component of four texels.
        Tg4 = 6 "tg4",
        /// The size of a level, of a storage image too.
        Txs = 7 "txs",
        /// The level that a sample would use, clamped and not.
        Lod = 8 "lod",
        /// The number of levels.
        QueryLevels = 9 "query_levels",
        /// The number of samples per texel.
        TextureSamples = 10 "texture_samples",
        /// Whether all samples of a texel are known to be equal.
        SamplesIdentical = 11 "samples_identical",
        /// Reads a storage image or a subpass input.
        ImageLoad = 12 "image_load",
        /// Writes a storage image. It has no result.
        ImageStore = 13 "image_store",
    }
}

named! {
    /// The role of a source of a texture instruction. Its arguments come in this order.
    TexSrc {
        /// The image or sampled image: a handle, or the address of one.
        Texture = 0 "texture",
        /// A separate sampler: a handle, or the address of one.
        Sampler = 1 "sampler",
        /// The coordinates, ending in the layer of an array.
        Coord = 2 "coord",
        /// What the coordinates and the comparator are divided by.
        Projector = 3 "projector",
        /// The depth to compare with.
        Comparator = 4 "comparator",
        /// What is added to the implicit level.
        Bias = 5 "bias",
        /// The level: an integer for fetches, sizes and storage images, and else a float.
        Lod = 6 "lod",
        /// The horizontal gradient.
        Ddx = 7 "ddx",
        /// The vertical gradient.
        Ddy = 8 "ddy",
        /// Texels to add to the coordinates.
        Offset = 9 "offset",
        /// The number of a sample.
        MsIndex = 10 "ms_index",
        /// The lowest level to use.
        MinLod = 11 "min_lod",
        /// What is written to a storage image.
        Texel = 12 "texel",
        /// The plane of a multi-planar image.
        Plane = 13 "plane",
        /// What is added to the texture index, in place of a `Texture` source.
        TextureOffset = 14 "texture_offset",
        /// What is added to the sampler index, in place of a `Sampler` source.
        SamplerOffset = 15 "sampler_offset",
    }
}

/// The fields of a texture instruction. [`Flags::NON_UNIFORM`](crate::Flags) on the instruction
/// covers its texture and its sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Tex {
    /// The operation.
    pub op: TexOp,
    sources: u32,
    /// The dimensions of the image.
    pub dim: Dim,
    /// The scalar type of the image's texels.
    pub texel: Type,
    /// Whether the image has layers.
    pub is_array: bool,
    /// Whether it compares depths. The result is then a scalar, or four components.
    pub is_shadow: bool,
    /// Whether the result has one more component, last: the code for `sparse_texels_resident`.
    pub is_sparse: bool,
    /// The component that `tg4` gathers.
    pub component: u8,
    /// An offset for each texel that `tg4` gathers.
    pub gather_offsets: Option<[[i8; 2]; 4]>,
    /// The texture, where no `Texture` source names it.
    pub texture_index: u32,
    /// The sampler, where no source names it.
    pub sampler_index: u32,
    /// The number of textures that a `TextureOffset` may choose from.
    pub texture_array_size: u32,
    /// Whether it may run where it did not before.
    pub can_speculate: bool,
    /// Whether texels are sign-extended or zero-extended, if the instruction says.
    pub sign_extend: Option<bool>,
    /// The properties of the access.
    pub access: Access,
    /// The number of the [`Scope`](crate::spv::Scope) that `access` speaks of.
    pub scope: u32,
    /// Bits for a back end's own use.
    pub backend_flags: u32,
}

impl Tex {
    /// An operation on an image of this type, without sources.
    pub fn new(op: TexOp, image: &ImageType) -> Self {
        Self {
            op,
            sources: 0,
            dim: image.dim,
            texel: image.texel,
            is_array: image.arrayed,
            is_shadow: false,
            is_sparse: false,
            component: 0,
            gather_offsets: None,
            texture_index: 0,
            sampler_index: 0,
            texture_array_size: 0,
            can_speculate: false,
            sign_extend: None,
            access: Access::empty(),
            scope: 0,
            backend_flags: 0,
        }
    }

    /// The roles of the instruction's arguments, in order.
    pub fn sources(&self) -> impl Iterator<Item = TexSrc> + use<> {
        let mut rest = self.sources;
        std::iter::from_fn(move || {
            let source = *TexSrc::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(source)
        })
    }

    /// Says which sources the instruction has.
    pub fn set_sources(&mut self, sources: impl IntoIterator<Item = TexSrc>) {
        self.sources = sources.into_iter().fold(0, |set, source| set | 1 << source.number());
    }

    /// A bit for each source that the instruction has, by its [number](TexSrc::number).
    #[inline]
    pub fn source_mask(&self) -> u32 {
        self.sources
    }

    /// Says which sources the instruction has. Bits that stand for none are dropped.
    #[inline]
    pub fn set_source_mask(&mut self, mask: u32) {
        self.sources = mask & ((1 << TexSrc::ALL.len()) - 1);
    }

    /// Whether the instruction has a source.
    #[inline]
    pub fn has(&self, source: TexSrc) -> bool {
        self.sources >> source.number() & 1 == 1
    }

    /// Where a source stands among the instruction's arguments.
    #[inline]
    pub fn position(&self, source: TexSrc) -> Option<usize> {
        self.has(source)
            .then(|| (self.sources & ((1 << source.number()) - 1)).count_ones() as usize)
    }

    /// The components of a coordinate without its layer, and so of a gradient or an offset.
    pub fn dimensions(&self) -> u32 {
        match self.dim {
            Dim::D1 | Dim::BUFFER => 1,
            Dim::D3 | Dim::CUBE => 3,
            _ => 2,
        }
    }

    /// The components of the `Coord` source.
    pub fn coord_components(&self) -> u32 {
        // A storage cube's third coordinate holds both the face and the layer.
        let layer_in_face =
            self.dim == Dim::CUBE && matches!(self.op, TexOp::ImageLoad | TexOp::ImageStore);
        self.dimensions() + u32::from(self.is_array && self.op != TexOp::Lod && !layer_in_face)
    }

    /// The components of the result of `txs`. A cube has the size of one face.
    pub fn size_components(&self) -> u32 {
        (if self.dim == Dim::CUBE { 2 } else { self.dimensions() }) + u32::from(self.is_array)
    }

    /// Whether a source holds floats. The `Texel` has the image's [`texel`](Self::texel) type.
    pub fn takes_float(&self, source: TexSrc) -> bool {
        use TexOp::*;
        match source {
            TexSrc::Coord | TexSrc::Lod => matches!(self.op, Tex | Txb | Txl | Txd | Tg4 | Lod),
            TexSrc::Projector | TexSrc::Comparator | TexSrc::Bias | TexSrc::MinLod => true,
            TexSrc::Ddx | TexSrc::Ddy => true,
            _ => false,
        }
    }

    /// What the instruction does besides giving a result.
    pub fn effects(&self) -> Effects {
        let mut effects = match self.op {
            TexOp::Tex | TexOp::Txb | TexOp::Lod => Effects::CONVERGENT,
            TexOp::Tg4 if self.has(TexSrc::Bias) => Effects::CONVERGENT,
            TexOp::ImageLoad => Effects::READS,
            TexOp::ImageStore => Effects::WRITES | Effects::KEEP,
            _ => Effects::empty(),
        };
        effects.set(Effects::GUARDED, !self.can_speculate);
        if self.access.contains(Access::VOLATILE) {
            effects | Effects::READS | Effects::KEEP
        } else {
            effects
        }
    }
}

//! `lower-input-attachments`: a subpass load becomes a fetch from an array texture.
//!
//! ```text
//! %0 = image_load texture=@color, coord=%offset   =>  %0 = load_deref @FragCoord
//!                                                     %1 = f2i %0.xy
//!                                                     %2 = iadd %1, %offset
//!                                                     %3 = load_deref @Layer
//!                                                     %4 = vec %2.x, %2.y, %3
//!                                                     %5 = txf texture=@color, coord=%4, lod=0
//! ```
//!
//! It reads built-in variables, so it comes before `lower-io`. The attachments' descriptors become
//! sampled images, which the pipeline must bind as such.

use rnir_ir::spv::{BuiltIn, Capability, Decoration, Dim};
use rnir_ir::{Access, BaseType, Builder, Modes, Module, Qualifiers, TexOp, TexSrc, Type, Value};

use super::support::{replace_capability, retype_images};
use super::tex::Sampling;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-input-attachments",
    "Turns subpass loads into fetches from array textures",
    |module, context| {
        let layer = match context.settings.choice("layer") {
            Some("view") => AttachmentLayer::View,
            Some("zero") => AttachmentLayer::Zero,
            _ => AttachmentLayer::Layer,
        };
        Ok(lower_input_attachments(module, layer))
    },
)
.with_options(&[
    PassOption::choice("layer", &["layer", "view", "zero"], "The layer to read").or("layer")
])];

/// Which layer of an attachment a fragment reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AttachmentLayer {
    /// The one that it is drawn to: the `Layer` built-in.
    #[default]
    Layer,
    /// That of its view: the `ViewIndex` built-in.
    View,
    /// The first.
    Zero,
}

/// Turns input attachments into two-dimensional array textures, and their loads into fetches at
/// the fragment's own pixel.
pub fn lower_input_attachments(module: &mut Module, layer: AttachmentLayer) -> bool {
    let retyped = retype_attachments(module);
    module.lower_textures(|b, inst, tex| {
        if (tex.op, tex.dim) != (TexOp::ImageLoad, Dim::SUBPASS_DATA) {
            return None;
        }
        let mut fetch = Sampling::of(b, inst, tex);
        let position = b.load_built_in(BuiltIn::FRAG_COORD);
        let mut pixel = b.f2i(position.swizzle("xy"), 32);
        for offset in
            [TexSrc::Coord, TexSrc::Offset].into_iter().filter_map(|role| fetch.take(role))
        {
            if b.module().as_bits(offset) != Some(&[0, 0]) {
                let offset = b.convert(offset, BaseType::Int, BaseType::Int, 32);
                pixel = b.iadd(pixel, offset.swizzle("xy"));
            }
        }
        let layer = load_layer(b, layer);
        fetch.set(TexSrc::Coord, b.concat(pixel, layer));
        (fetch.tex.dim, fetch.tex.is_array, fetch.tex.access, fetch.tex.scope) =
            (Dim::D2, true, Access::empty(), 0);
        if tex.has(TexSrc::MsIndex) {
            fetch.tex.op = TexOp::TxfMs;
            fetch.take(TexSrc::Lod);
        } else {
            fetch.tex.op = TexOp::Txf;
            fetch.set(TexSrc::Lod, b.imm(0));
        }
        let (texel, ty) = (fetch.build(b), b.ty(inst));
        // A load may give fewer components than a fetch does.
        b.set_result_type(texel, ty.with_components(4 + u32::from(tex.is_sparse)));
        Some(b.channels(texel, 0..ty.components()))
    }) | retyped
}

fn retype_attachments(module: &mut Module) -> bool {
    let progress = retype_images(module, |mut image| {
        let is_attachment = image.dim == Dim::SUBPASS_DATA;
        (image.dim, image.arrayed, image.storage) = (Dim::D2, true, false);
        is_attachment.then_some(image)
    });
    if !progress {
        return false;
    }
    for var in module.globals().to_vec() {
        let attributes = &mut module.variable_mut(var).attributes;
        if attributes.annotation(Decoration::INPUT_ATTACHMENT_INDEX).is_some() {
            attributes
                .annotations
                .retain(|found| found.decoration != Decoration::INPUT_ATTACHMENT_INDEX);
            attributes.qualifiers -= Qualifiers::NON_WRITABLE;
        }
    }
    use Capability as C;
    for (old, new) in [
        (C::INPUT_ATTACHMENT, None),
        (C::INPUT_ATTACHMENT_ARRAY_DYNAMIC_INDEXING, Some(C::SAMPLED_IMAGE_ARRAY_DYNAMIC_INDEXING)),
        (
            C::INPUT_ATTACHMENT_ARRAY_NON_UNIFORM_INDEXING,
            Some(C::SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING),
        ),
    ] {
        replace_capability(module, old, new);
    }
    true
}

fn load_layer(b: &mut Builder, layer: AttachmentLayer) -> Value {
    let (built_in, capability) = match layer {
        AttachmentLayer::Layer => (BuiltIn::LAYER, Capability::GEOMETRY),
        AttachmentLayer::View => (BuiltIn::VIEW_INDEX, Capability::MULTI_VIEW),
        AttachmentLayer::Zero => return b.imm(0),
    };
    let var = b.built_in(built_in, Modes::INPUT, Type::I32);
    let module = b.module_mut();
    module.variable_mut(var).attributes.qualifiers |= Qualifiers::FLAT;
    if !module.target.capabilities.contains(&capability) {
        module.target.capabilities.push(capability);
    }
    b.load(var)
}

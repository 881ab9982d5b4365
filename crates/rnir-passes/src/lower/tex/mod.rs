//! `lower-tex`: forms of sampling that hardware may lack become simpler ones.
//!
//! ```text
//! %0 = tex texture=@t, coord=%uv, projector=%q    =>  %0 = fdiv %uv, %q.xx
//!                                                     %1 = tex texture=@t, coord=%0
//! ```
//!
//! It needs nothing. An instruction that is lowered at all loses its projector first.

mod gradient;
mod yuv;

use rnir_ir::spv::{Capability, Dim};
use rnir_ir::{Builder, Flags, Module, Src, Tex, TexOp, TexSrc, Type, Value};
pub use yuv::{ColorSpace, Yuv, YuvLayout};

use super::support::{replace_capability, retype_images};
use crate::PassError;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("lower-tex", "Turns forms of sampling into simpler ones", run).with_options(
        &[
            PassOption::flag("projector", "Divide by the projector"),
            PassOption::flag("rect", "Make rectangle textures 2D"),
            PassOption::flag("gradient", "Turn gradients into a level"),
            PassOption::choice(
                "yuv",
                &["y-uv", "y-u-v", "yx-xuxv"],
                "Sample these planes, and convert to RGB",
            ),
            PassOption::number("set", "Only textures in this descriptor set hold YUV"),
            PassOption::number("binding", "Only textures at this binding hold YUV"),
            PassOption::choice("space", &["bt601", "bt709", "bt2020"], "The colour space of YUV")
                .or("bt601"),
            PassOption::flag("full-range", "YUV spans 0 to 255"),
        ],
    )];

/// What [`lower_tex`] lowers. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct TexLowering {
    /// Divides the coordinates, but not the layer, and the comparator by the projector.
    pub projector: bool,
    /// Makes rectangle textures two-dimensional, and divides coordinates and gradients by their size.
    pub rect: bool,
    /// Turns sampling by gradients into sampling at the level that they give. A rectangle texture
    /// has no levels to name, so it keeps its gradients unless [`rect`](Self::rect) is set too.
    pub gradient: bool,
    /// Turns sampling of a YUV image into sampling of its planes, and a conversion to RGB.
    pub yuv: Option<Yuv>,
}

/// Lowers the forms of texture instructions that `lowering` names.
///
/// ```
/// # mod rnir { pub use rnir_passes as passes; }
/// let mut lowering = rnir::passes::TexLowering::default();
/// lowering.gradient = true;
/// # let mut module = rnir_ir::Module::new();
/// rnir::passes::lower_tex(&mut module, &lowering);
/// ```
pub fn lower_tex(module: &mut Module, lowering: &TexLowering) -> bool {
    let retyped = lowering.rect && retype_rectangles(module);
    module.lower_textures(|b, inst, tex| {
        let is_rect = lowering.rect && tex.dim == Dim::RECT;
        let mut sampling = Sampling::of(b, inst, tex);
        sampling.tex.dim = if is_rect { Dim::D2 } else { tex.dim };
        let has_gradient =
            lowering.gradient && tex.op == TexOp::Txd && sampling.tex.dim != Dim::RECT;
        let yuv = lowering.yuv.filter(|yuv| yuv.applies_to(b, &sampling));
        if !(is_rect
            || has_gradient
            || yuv.is_some()
            || lowering.projector && tex.has(TexSrc::Projector))
        {
            return None;
        }
        sampling.project(b);
        if is_rect {
            sampling.normalize(b);
        }
        if has_gradient {
            gradient::lower(b, &mut sampling);
        }
        Some(match yuv {
            Some(yuv) => yuv.sample(b, &sampling),
            None => sampling.build(b),
        })
    }) | retyped
}

fn retype_rectangles(module: &mut Module) -> bool {
    let progress = retype_images(module, |mut image| {
        (std::mem::replace(&mut image.dim, Dim::D2) == Dim::RECT).then_some(image)
    });
    if progress {
        replace_capability(module, Capability::SAMPLED_RECT, None);
        replace_capability(module, Capability::IMAGE_RECT, None);
    }
    progress
}

/// A texture instruction that is being changed.
#[derive(Clone)]
pub(super) struct Sampling {
    pub tex: Tex,
    sources: Vec<(TexSrc, Value)>,
    ty: Type,
    flags: Flags,
}

impl Sampling {
    pub fn of(b: &Builder, inst: Value, tex: Tex) -> Self {
        Self { tex, sources: b.tex_sources(inst), ty: b.ty(inst), flags: b.flags(inst) }
    }

    pub fn get(&self, role: TexSrc) -> Option<Value> {
        self.sources.iter().find(|&&(found, _)| found == role).map(|&(_, value)| value)
    }

    pub fn take(&mut self, role: TexSrc) -> Option<Value> {
        let position = self.sources.iter().position(|&(found, _)| found == role)?;
        Some(self.sources.swap_remove(position).1)
    }

    pub fn set(&mut self, role: TexSrc, value: Value) {
        self.take(role);
        self.sources.push((role, value));
    }

    pub fn build(&self, b: &mut Builder) -> Value {
        let inst = b.tex_with(self.tex, &self.sources);
        b.set_result_type(inst, self.ty);
        b.set_flags(inst, self.flags);
        inst
    }

    fn project(&mut self, b: &mut Builder) {
        let Some(projector) = self.take(TexSrc::Projector) else { return };
        self.divide(b, TexSrc::Coord, projector);
        self.divide(b, TexSrc::Comparator, projector);
    }

    /// Makes a rectangle's coordinates run from 0 to 1. Those of fetches count texels anyway.
    fn normalize(&mut self, b: &mut Builder) {
        match self.tex.op {
            TexOp::Txf | TexOp::Txs if self.has_levels(b) && self.get(TexSrc::Lod).is_none() => {
                self.set(TexSrc::Lod, b.imm(0));
            }
            _ if self.tex.has(TexSrc::Coord) && self.tex.takes_float(TexSrc::Coord) => {
                let size = self.size(b);
                for role in [TexSrc::Coord, TexSrc::Ddx, TexSrc::Ddy] {
                    self.divide(b, role, size);
                }
            }
            _ => {}
        }
    }

    /// Divides a source, if it is there, but not the layer that it may end in.
    fn divide(&mut self, b: &mut Builder, role: TexSrc, divisor: Value) {
        let Some(value) = self.get(role) else { return };
        let (ty, axes) = (b.ty(value), self.tex.dimensions());
        let divisor = b.convert_float(divisor, ty.bits(), Default::default());
        let quotient = b.fdiv(Src::new(value, (0..axes.min(ty.components())).collect()), divisor);
        let has_layer = ty.components() > axes;
        self.set(
            role,
            if has_layer { b.concat(quotient, Src::component(value, axes)) } else { quotient },
        );
    }

    /// The size of level 0 without the layers, as floats.
    fn size(&self, b: &mut Builder) -> Value {
        let mut query = self.tex;
        (query.op, query.is_shadow, query.is_sparse) = (TexOp::Txs, false, false);
        (query.component, query.gather_offsets) = (0, None);
        let mut sources = self.sources.clone();
        sources.retain(|(role, _)| {
            matches!(role, TexSrc::Texture | TexSrc::TextureOffset | TexSrc::Plane)
        });
        sources.push((TexSrc::Lod, b.imm(0)));
        let size = b.tex_with(query, &sources);
        b.set_flags(size, self.flags & Flags::NON_UNIFORM);
        let axes = query.size_components() - u32::from(query.is_array);
        b.i2f(Src::new(size, (0..axes).collect()), 32)
    }

    fn has_levels(&self, b: &Builder) -> bool {
        let image =
            self.get(TexSrc::Texture).and_then(|texture| b.module().image_of(b.ty(texture)));
        image.is_none_or(|image| !image.storage && !image.multisampled)
    }
}

fn run(module: &mut Module, PassContext { settings, .. }: PassContext) -> Result<bool, PassError> {
    let yuv = settings.choice("yuv").map(|layout| Yuv {
        layout: match layout {
            "y-uv" => YuvLayout::TwoPlanes,
            "y-u-v" => YuvLayout::ThreePlanes,
            _ => YuvLayout::Packed,
        },
        set: settings.number("set"),
        binding: settings.number("binding"),
        space: match settings.choice("space") {
            Some("bt709") => ColorSpace::Bt709,
            Some("bt2020") => ColorSpace::Bt2020,
            _ => ColorSpace::Bt601,
        },
        full_range: settings.flag("full-range"),
    });
    let [projector, rect, gradient] =
        ["projector", "rect", "gradient"].map(|name| settings.flag(name));
    let lowering = TexLowering { projector, rect, gradient, yuv };
    if lowering == TexLowering::default() {
        return Err(PassError::new(
            "lower-tex",
            "name what to lower: projector, rect, gradient or yuv",
        ));
    }
    Ok(lower_tex(module, &lowering))
}

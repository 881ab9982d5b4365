//! `lower-tex`: forms of sampling that hardware may lack become simpler ones.
//!
//! ```text
//! %0 = tex texture=@t, coord=%uv, projector=%q    =>  %0 = fdiv %uv, %q.xx
//!                                                     %1 = tex texture=@t, coord=%0
//! ```
//!
//! It needs nothing. An instruction that is lowered at all loses its projector first.

mod forms;
mod gradient;
mod yuv;

pub use forms::TexelSource;
pub(super) use forms::make_gradients_explicit;
use rnir_ir::spv::{Capability, Dim};
use rnir_ir::{Builder, Code, Flags, Module, Src, Tex, TexOp, TexSrc, Type, Value};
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
            PassOption::flag("offset", "Add offsets to the coordinates"),
            PassOption::flag("gather-offsets", "Turn a gather with four offsets into four"),
            PassOption::flag("implicit-lod", "Turn an implicit level into gradients"),
            PassOption::flag("size-lod", "Compute the size of a level from that of level 0"),
            PassOption::text("saturate", "Clamp these coordinates, as in `xy`, to the texture"),
            PassOption::text("swizzle", "Reorder colours, as in `bgr1`"),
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
    /// Adds offsets to the coordinates, but not to the layer. For a sample they count texels of
    /// level 0, whichever level it reads.
    pub offset: bool,
    /// Turns a gather with an offset for each texel into four gathers, unless it is sparse.
    pub gather_offsets: bool,
    /// Turns an implicit level and its bias into gradients, or into level 0 in a stage without any.
    pub implicit_lod: bool,
    /// Computes the size of a level from that of level 0.
    pub size_lod: bool,
    /// A bit for each coordinate that is clamped to the texture before a sample.
    pub saturate: u8,
    /// Where each component of a colour comes from.
    pub swizzle: Option<[TexelSource; 4]>,
}

/// Lowers the forms of texture instructions that `lowering` names.
///
/// ```
/// # mod rnir { pub use rnir_passes::passes; }
/// let mut lowering = rnir::passes::TexLowering::default();
/// lowering.gradient = true;
/// # let mut module = rnir_ir::Module::new();
/// rnir::passes::lower_tex(&mut module, &lowering);
/// ```
pub fn lower_tex(module: &mut Module, lowering: &TexLowering) -> bool {
    (lowering.rect && retype_rectangles(module)) | lower_each(module, |_, _| *lowering)
}

/// As [`lower_tex`], with what `choose` gives for each instruction, such as its own texture's
/// swizzle. It changes no types, so [`rect`](TexLowering::rect) is only for [`lower_tex`].
pub fn lower_tex_with(module: &mut Module, choose: impl Fn(Code, Value) -> TexLowering) -> bool {
    lower_each(module, |code, inst| TexLowering { rect: false, ..choose(code, inst) })
}

fn lower_each(module: &mut Module, choose: impl Fn(Code, Value) -> TexLowering) -> bool {
    module.lower_textures(|b, inst, tex| {
        let lowering = &choose(b.code(), inst);
        let is_rect = lowering.rect && tex.dim == Dim::RECT;
        let mut sampling = Sampling::of(b, inst, tex);
        sampling.tex.dim = if is_rect { Dim::D2 } else { tex.dim };
        let has_gradient =
            lowering.gradient && tex.op == TexOp::Txd && sampling.tex.dim != Dim::RECT;
        let yuv = lowering.yuv.filter(|yuv| yuv.applies_to(b, &sampling));
        if lowering.size_lod && tex.op == TexOp::Txs && !is_rect {
            return sampling.size_from_base(b);
        }
        if !(is_rect
            || sampling.has_form(lowering)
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
        sampling.lower_sources(b, lowering);
        if lowering.gradient && sampling.tex.op == TexOp::Txd && sampling.tex.dim != Dim::RECT {
            gradient::lower(b, &mut sampling);
        }
        Some(match yuv {
            Some(yuv) => yuv.sample(b, &sampling),
            None => sampling.build_lowered(b, lowering),
        })
    })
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
    let [offset, gather_offsets, implicit_lod, size_lod] =
        ["offset", "gather-offsets", "implicit-lod", "size-lod"].map(|name| settings.flag(name));
    let refuse = |reason| PassError::new("lower-tex", reason);
    let axes = settings.text("saturate").unwrap_or_default().chars().map(|axis| "xyz".find(axis));
    let saturate =
        axes.collect::<Option<Vec<_>>>().ok_or_else(|| refuse("`saturate` is some of `xyz`"))?;
    let saturate = saturate.iter().fold(0, |mask, axis| mask | 1 << axis);
    let swizzle = settings.text("swizzle").map(|letters| {
        TexelSource::parse(letters).ok_or_else(|| refuse("`swizzle` is four of `rgba01`"))
    });
    let swizzle = swizzle.transpose()?;
    let lowering = TexLowering {
        projector,
        rect,
        gradient,
        yuv,
        offset,
        gather_offsets,
        implicit_lod,
        size_lod,
        saturate,
        swizzle,
    };
    if lowering == TexLowering::default() {
        return Err(PassError::new(
            "lower-tex",
            "name what to lower: projector, rect, gradient, yuv or another option",
        ));
    }
    Ok(lower_tex(module, &lowering))
}

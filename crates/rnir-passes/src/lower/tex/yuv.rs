//! Sampling a YUV image by its planes.

use rnir_ir::spv::Dim;
use rnir_ir::{BaseType, Builder, Intrinsic, Op, TexOp, TexSrc, Value, Variable};

use super::Sampling;

/// Where the planes of an image keep luma and chroma. Y is always in the first plane's `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum YuvLayout {
    /// `y-uv`: U and V are in the second plane's `x` and `y`, as in NV12.
    TwoPlanes,
    /// `y-u-v`: U and V are in the `x` of the second and the third plane, as in I420.
    ThreePlanes,
    /// `yx-xuxv`: U and V are in the second plane's `y` and `w`, as in YUYV.
    Packed,
}

/// The ITU-R recommendation that relates YUV to RGB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorSpace {
    /// BT.601.
    #[default]
    Bt601,
    /// BT.709.
    Bt709,
    /// BT.2020.
    Bt2020,
}

/// Which textures hold YUV, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Yuv {
    /// The planes.
    pub layout: YuvLayout,
    /// The descriptor set of the texture. `None` means every set.
    pub set: Option<u32>,
    /// The binding of the texture, or its index if it has no variable. `None` means every binding.
    pub binding: Option<u32>,
    /// The colour space.
    pub space: ColorSpace,
    /// Whether values span 0 to 255, and not 16 to 235 for luma and 16 to 240 for chroma.
    pub full_range: bool,
}

impl Yuv {
    /// Every 2D texture, in BT.601 of limited range.
    pub fn new(layout: YuvLayout) -> Self {
        Self { layout, set: None, binding: None, space: ColorSpace::default(), full_range: false }
    }

    pub(super) fn applies_to(&self, b: &Builder, sampling: &Sampling) -> bool {
        let tex = &sampling.tex;
        let (set, binding) = match sampling.get(TexSrc::Texture) {
            Some(texture) => variable_of(b, texture)
                .map_or((None, None), |variable| (variable.set.or(Some(0)), variable.binding)),
            None => (Some(0), Some(tex.texture_index)),
        };
        matches!(tex.op, TexOp::Tex | TexOp::Txb | TexOp::Txl | TexOp::Txd)
            && (tex.dim, tex.texel.base()) == (Dim::D2, BaseType::Float)
            && sampling.ty.bits() >= 16
            && !(tex.is_shadow || tex.is_sparse || tex.has(TexSrc::Plane))
            && self.set.is_none_or(|wanted| set == Some(wanted))
            && self.binding.is_none_or(|wanted| binding == Some(wanted))
    }

    pub(super) fn sample(&self, b: &mut Builder, sampling: &Sampling) -> Value {
        let mut plane = |number: u32| {
            let mut sampling = sampling.clone();
            sampling.set(TexSrc::Plane, b.imm(number));
            sampling.build(b)
        };
        let (luma, second) = (plane(0), plane(1));
        let (u, v) = match self.layout {
            YuvLayout::TwoPlanes => (second.x(), second.y()),
            YuvLayout::ThreePlanes => (second.x(), plane(2).x()),
            YuvLayout::Packed => (second.y(), second.w()),
        };
        let (columns, offset) = self.to_rgb();
        let ty = b.ty(luma).component().with_base(BaseType::Float);
        let constant = |b: &mut Builder, numbers: [f64; 3]| {
            let parts = numbers.map(|number| b.imm_as(ty, number));
            b.module_mut().const_composite(ty.with_components(3), &parts)
        };
        let mut rgb = constant(b, offset);
        for (value, column) in [luma.x(), u, v].into_iter().zip(columns) {
            let column = constant(b, column);
            let share = b.fmul(column, value);
            rgb = b.fadd(rgb, share);
        }
        b.concat(rgb, 1.0)
    }

    /// What Y, U and V each add to red, green and blue, and the colour when all three are zero.
    fn to_rgb(self) -> ([[f64; 3]; 3], [f64; 3]) {
        let (red, blue) = match self.space {
            ColorSpace::Bt601 => (0.299, 0.114),
            ColorSpace::Bt709 => (0.2126, 0.0722),
            ColorSpace::Bt2020 => (0.2627, 0.0593),
        };
        let (black, luma, chroma) = if self.full_range {
            (0.0, 1.0, 1.0)
        } else {
            (16.0 / 255.0, 255.0 / 219.0, 255.0 / 224.0)
        };
        let green = 1.0 - red - blue;
        let (from_u, from_v) = (2.0 * (1.0 - blue) * chroma, 2.0 * (1.0 - red) * chroma);
        let (u, v) = ([0.0, -from_u * blue / green, from_u], [from_v, -from_v * red / green, 0.0]);
        let offset =
            [0, 1, 2].map(|channel| -black * luma - 128.0 / 255.0 * (u[channel] + v[channel]));
        ([[luma; 3], u, v], offset)
    }
}

fn variable_of<'b>(b: &'b Builder, mut texture: Value) -> Option<&'b Variable> {
    use Intrinsic::{ImageOf, LoadDeref, SampledImage};
    while let Op::Intrinsic(LoadDeref | SampledImage | ImageOf, _) = b.op(texture) {
        texture = b.arg(texture, 0);
    }
    Some(b.module().variable(b.deref_root(texture).as_var()?))
}

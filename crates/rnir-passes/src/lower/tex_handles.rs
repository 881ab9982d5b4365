//! `lower-tex-handles`: a texture, image or sampler is named by a number, and not by a deref.
//!
//! ```text
//! %0 = deref_array @maps, %i      =>  %0 = tex coord=%uv, texture_offset=%i, sampler_offset=%i
//! %1 = load_deref %0                      (texture_index=3, sampler_index=3)
//! %2 = tex texture=%1, coord=%uv
//! ```
//!
//! A handle that crosses a call stays, so run `inline` first. So does the image of an atomic.

use rnir_ir::{
    BaseType, Builder, Flags, Intrinsic, Module, Op, TexSrc, TypeKind, Value, Var, Variable,
};

use super::support::remove_unused;
use super::tex::Sampling;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("lower-tex-handles", "Names textures and samplers by numbers", |module, _| {
        Ok(lower_tex_handles(module, |variable| {
            let [set, binding] =
                [variable.set.or(Some(0)), variable.binding].map(|it| u16::try_from(it?).ok());
            Some(u32::from(set?) << 16 | u32::from(binding?))
        }))
    })
    .leaving_spirv()];

/// Replaces the handles of texture instructions by the number that `index` gives for their variable,
/// and the element of an array by an offset. The interpreter reads a set and a binding in the high
/// and low 16 bits of a number.
pub fn lower_tex_handles(module: &mut Module, index: impl Fn(&Variable) -> Option<u32>) -> bool {
    let progress = module.lower_textures(|b, inst, tex| {
        let mut sampling = Sampling::of(b, inst, tex);
        let mut texture = sampling.take(TexSrc::Texture)?;
        let mut sampler = sampling.take(TexSrc::Sampler);
        while let Some(Intrinsic::SampledImage | Intrinsic::ImageOf) = b.op(texture).intrinsic() {
            (sampler, texture) = (sampler.or(b.args(texture).nth(1)), b.arg(texture, 0));
        }
        let (var, element, mut flags) = descriptor(b, texture)?;
        let variable = b.module().variable(var);
        let kind = b.module().kind(b.module().innermost_element(variable.ty()));
        let sampler = sampler.or(matches!(kind, TypeKind::SampledImage(_)).then_some(texture));
        sampling.tex.texture_index = index(variable)?;
        sampling.tex.texture_array_size =
            element.and(b.module().part_count(variable.ty())).unwrap_or(0);
        let mut offsets = vec![(TexSrc::TextureOffset, element)];
        if let Some(sampler) =
            sampler.filter(|_| tex.has(TexSrc::Coord) && tex.takes_float(TexSrc::Coord))
        {
            let (var, element, marks) = descriptor(b, sampler)?;
            sampling.tex.sampler_index = index(b.module().variable(var))?;
            offsets.push((TexSrc::SamplerOffset, element));
            flags |= marks;
        }
        for (role, element) in offsets.into_iter().filter_map(|(role, it)| Some((role, it?))) {
            sampling.set(role, b.convert(element, BaseType::Uint, BaseType::Uint, 32));
        }
        let lowered = sampling.build(b);
        let flags = b.flags(lowered) | flags;
        b.set_flags(lowered, flags);
        Some(lowered)
    });
    let is_handle = |b: &Builder, inst| !b.ty(inst).is_numeric() && !b.ty(inst).is_void();
    if progress {
        module.for_each_body(|b| remove_unused(b, is_handle));
    }
    progress
}

/// The variable that a handle or its address comes from, its element, and any non-uniform mark.
fn descriptor(b: &Builder, handle: Value) -> Option<(Var, Option<Value>, Flags)> {
    let is_loaded = b.op(handle).intrinsic() == Some(Intrinsic::LoadDeref);
    let address = if is_loaded { b.arg(handle, 0) } else { handle };
    let element = (b.op(address) == Op::DerefArray).then(|| b.arg(address, 1));
    let var = element.map_or(address, |_| b.arg(address, 0)).as_var()?;
    let marks = [handle, address].into_iter().chain(element).map(|it| b.flags(it));
    Some((var, element, marks.collect::<Flags>() & Flags::NON_UNIFORM))
}

//! `split-combined-samplers`: a combined image sampler becomes an image and a sampler.
//!
//! ```text
//! tex texture=@albedo, ...    =>    tex texture=@albedo_image, sampler=@albedo_sampler, ...
//! ```

use rnir_ir::{
    Builder, Flags, IndicesId, Intrinsic, Modes, Module, Op, Rewrite, TexOp, TexSrc, TypeKind,
    Value, Var,
};
use rustc_hash::FxHashMap;

use super::support::{add_suffix, inline_if_passed, repeat_step, replace_globals, with_innermost};
use crate::PassError;
use crate::legalize::branching::set_sources;
use crate::legalize::resources::split_descriptor_loads;
use crate::lower::support::{Job, remove_unused};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Splits each combined image sampler into an image and a sampler with its binding",
    |module, _| split_combined_samplers(module),
)];

const NAME: &str = "split-combined-samplers";

/// Replaces each combined image sampler, or array of them, by an image and a sampler. Both have its
/// set and binding, and its name with `_image` and `_sampler`. A module that passes one to a
/// function is inlined.
///
/// # Errors
/// If the address of one is used for anything but a load or a texture instruction.
pub fn split_combined_samplers(module: &mut Module) -> Result<bool, PassError> {
    Job::all_or_nothing(NAME, module, |module, job| {
        let halves: FxHashMap<Var, Vec<Var>> = (module.globals().to_vec().into_iter())
            .filter_map(|var| Some((var, declare_halves(module, var)?.into())))
            .collect();
        inline_if_passed(module, |var| halves.contains_key(&var))?;
        module.try_for_each_body(|b| {
            split_descriptor_loads(b, job, |var| halves.contains_key(&var))?;
            if b.rewrite_each(|b, inst| rewrite(b, inst, &halves)) {
                let is_old = |var: Var| halves.contains_key(&var);
                remove_unused(b, |b, inst| b.deref_root(inst).as_var().is_some_and(is_old));
            }
            Ok(false)
        })?;
        replace_globals(module, job, &halves)?;
        Ok(!halves.is_empty())
    })
}

fn declare_halves(module: &mut Module, var: Var) -> Option<[Var; 2]> {
    let combined = module.variable(var).clone();
    let TypeKind::SampledImage(image) = module.kind(module.innermost_element(combined.ty())) else {
        return None;
    };
    (combined.mode() == Modes::UNIFORM).then(|| {
        [(image, "_image"), (module.sampler_type(), "_sampler")].map(|(element, suffix)| {
            let ty = with_innermost(module, combined.ty(), element);
            let half = module.add_variable(combined.clone().retyped(ty, Modes::UNIFORM));
            add_suffix(module, half, suffix);
            half
        })
    })
}

/// The addresses of the image and the sampler, for that of a combined one.
fn addresses(b: &mut Builder, old: Value, halves: &FxHashMap<Var, Vec<Var>>) -> Option<[Value; 2]> {
    match b.op(old) {
        Op::Variable(var) => halves.get(&var).map(|half| [half[0].into(), half[1].into()]),
        Op::DerefArray => {
            Some(addresses(b, b.arg(old, 0), halves)?.map(|parent| repeat_step(b, old, parent)))
        }
        _ => None,
    }
}

fn rewrite(b: &mut Builder, inst: Value, halves: &FxHashMap<Var, Vec<Var>>) -> Option<Rewrite> {
    match b.op(inst) {
        Op::Tex(id) => {
            let [image, sampler] = addresses(b, b.tex_src(inst, TexSrc::Texture)?, halves)?;
            let (tex, mut sources) = (*b.module().tex(id), b.tex_sources(inst));
            sources[0].1 = image;
            use TexOp::{Lod, Tex, Tg4, Txb, Txd, Txl};
            if matches!(tex.op, Tex | Txb | Txl | Txd | Tg4 | Lod) && !tex.has(TexSrc::Sampler) {
                sources.push((TexSrc::Sampler, sampler));
            } else {
                // A sampler that counts as used gets its own number from `resolve-binding-conflicts`.
                b.load(sampler);
            }
            set_sources(b, inst, tex, sources);
            Some(Rewrite::Changed)
        }
        Op::Intrinsic(Intrinsic::LoadDeref, _) => {
            let (load, flags) = (b.op(inst), b.flags(inst));
            let handles = addresses(b, b.arg(inst, 0), halves)?
                .map(|address| b.emit(load, b.pointee(address), flags, &[address]));
            let combine = Op::Intrinsic(Intrinsic::SampledImage, IndicesId::ZERO);
            Some(b.emit(combine, b.ty(inst), flags & Flags::NON_UNIFORM, &handles).into())
        }
        Op::Intrinsic(Intrinsic::ImageOf, _) => {
            let combined = b.arg(inst, 0);
            (b.op(combined).intrinsic() == Some(Intrinsic::SampledImage))
                .then(|| b.arg(combined, 0).into())
        }
        _ => None,
    }
}

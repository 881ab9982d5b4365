//! `lower-non-uniform`: a descriptor that differs within a subgroup is used one value at a time.
//!
//! ```text
//! %0 = resource_index %i          =>  loop {
//! %1 = load_ssbo %0, 0                    %first = read_first_invocation %i
//!                                         %is_ours = ieq %first, %i
//!                                         if %is_ours {
//!                                             %0 = resource_index %first
//!                                             %1 = load_ssbo %0, 0
//!                                             break %1
//! ```
//!
//! A quad may part in that loop, so a sample's gradients are taken before it. It needs the
//! descriptor's chain in the function that uses it: run `inline` first.

use rnir_ir::{
    Builder, Code, Flags, Intrinsic, Modes, Module, Op, Rewrite, TargetFeatures, TexSrc, Value,
    nest,
};
use smallvec::SmallVec;

use super::support::{FOR_TARGET, lower_bodies};
use super::tex::make_gradients_explicit;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-non-uniform",
    "Puts a loop around each use of a non-uniform descriptor",
    |module, context| {
        let has = module.options.features.contains(TargetFeatures::NON_UNIFORM);
        Ok(!(has && context.settings.flag("for-target")) && lower_non_uniform(module, |_, _| true))
    },
)
.with_options(&[FOR_TARGET])];

/// Loops around each access that `filter` picks, if its descriptor has an index that is marked
/// [`Flags::NON_UNIFORM`].
pub fn lower_non_uniform(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    let picks = |code: Code, inst| {
        matches!(code.op(inst), Op::Tex(_) | Op::Intrinsic(..))
            && !is_link(code, inst)
            && !indices(code, inst).is_empty()
            && filter(code, inst)
    };
    let progress = make_gradients_explicit(module, picks);
    let Ok(looped) = lower_bodies(module, |b| {
        let progress = b.rewrite_each(|b, inst| picks(b.code(), inst).then(|| lower(b, inst)));
        if progress {
            super::support::remove_unused(b, |b, inst| is_link(b.code(), inst));
        }
        Ok::<_, std::convert::Infallible>(progress)
    });
    progress | looped
}

/// Whether a value is a step on the way from a variable or binding to a descriptor's use.
fn is_link(code: Code, value: Value) -> bool {
    use Intrinsic::*;
    match code.op(value) {
        Op::Intrinsic(LoadDeref, _) => code.modes(code.arg(value, 0)) == Modes::UNIFORM,
        Op::Intrinsic(ResourceIndex | SampledImage | ImageOf, _) => true,
        op => op.is_deref() && op != Op::DerefCast,
    }
}

/// Whether an argument picks an element of an array of descriptors.
fn is_index(code: Code, inst: Value, position: usize) -> bool {
    let descriptors = Modes::UNIFORM | Modes::UBO | Modes::SSBO;
    match code.op(inst) {
        Op::Intrinsic(Intrinsic::ResourceIndex, _) => true,
        Op::DerefArray => {
            position == 1
                && code.arg(inst, 0).as_var().is_some()
                && code.modes(inst).may_be(descriptors)
        }
        Op::Tex(id) => [TexSrc::TextureOffset, TexSrc::SamplerOffset]
            .iter()
            .any(|&source| code.module().tex(id).position(source) == Some(position)),
        _ => false,
    }
}

/// The indices of an access's descriptors, if anything on the way is marked.
fn indices(code: Code, inst: Value) -> SmallVec<[Value; 2]> {
    let (mut found, mut pending) = (SmallVec::new(), SmallVec::<[Value; 4]>::from_slice(&[inst]));
    let mut is_marked = false;
    while let Some(step) = pending.pop() {
        is_marked |= code.flags(step).contains(Flags::NON_UNIFORM);
        for (position, arg) in code.args(step).enumerate() {
            if is_index(code, step, position) && arg.is_instruction() && !found.contains(&arg) {
                is_marked |= code.flags(arg).contains(Flags::NON_UNIFORM);
                found.push(arg);
            } else if is_link(code, arg) {
                pending.push(arg);
            }
        }
    }
    if is_marked { found } else { SmallVec::new() }
}

fn copy_chain(b: &mut Builder, step: Value, firsts: &[(Value, Value)]) -> Value {
    let mut args: SmallVec<[Value; 4]> = b.args(step).collect();
    for (position, arg) in args.iter_mut().enumerate() {
        let first = firsts.iter().find(|it| it.0 == *arg && is_index(b.code(), step, position));
        *arg = match first {
            Some(&(_, first)) => first,
            None if is_link(b.code(), *arg) => copy_chain(b, *arg, firsts),
            None => *arg,
        };
    }
    let (op, ty, flags) = (b.op(step), b.ty(step), b.flags(step) - Flags::NON_UNIFORM);
    b.emit(op, ty, flags, &args)
}

fn lower(b: &mut Builder, inst: Value) -> Rewrite {
    let (ty, repeat) = (b.ty(inst), b.push_loop());
    let exit = b.exit(repeat);
    let result = (!ty.is_void()).then(|| b.push_phi(exit, ty, None));
    let firsts: SmallVec<[_; 2]> =
        indices(b.code(), inst).into_iter().map(|it| (it, b.read_first_invocation(it))).collect();
    let mut is_ours = b.ieq(firsts[0].0, firsts[0].1);
    for &(own, first) in &firsts[1..] {
        is_ours = nest!(b.iand(is_ours, b.ieq(own, first)));
    }
    b.if_then(is_ours, |b| {
        let copy = copy_chain(b, inst, &firsts);
        b.jump(exit, result.map(|_| copy).as_slice());
    });
    b.pop_loop(repeat);
    result.map_or(Rewrite::Remove, Rewrite::from)
}

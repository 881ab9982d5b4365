//! `split-interface`: an input or output that is an array or a matrix becomes a variable for each
//! of its vectors.
//!
//! ```text
//! var @m: input f32x4x2 location=3    =>    var @m: input f32x4 location=3
//!                                           var @m: input f32x4 location=4
//! ```

use rnir_ir::{Builder, Modes, Module, Op, Slots, Stage, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::support::{globals_where, inline_if_passed, only_stage, repeat_step, replace_globals};
use crate::PassError;
use crate::legalize::resources::remove_unused_derivations;
use crate::lower::indirect_derefs::make_direct;
use crate::lower::support::{Job, split_access};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Gives each vector of an input or output array or matrix a variable of its own",
    |module, _| split_interface(module),
)];

const NAME: &str = "split-interface";

/// Replaces each input or output with a location that is a matrix, or an array of numbers or
/// matrices, by its scalars and vectors at the locations that they had. An array over vertices stays.
///
/// # Errors
/// If the module has several stages, or such a variable is used for more than loads, stores and
/// interpolation.
pub fn split_interface(module: &mut Module) -> Result<bool, PassError> {
    Job::all_or_nothing(NAME, module, |module, job| {
        let stage =
            only_stage(module).ok_or_else(|| job.error("the module must have one stage"))?;
        let mut progress = false;
        // Each round takes off one level.
        loop {
            let mut parts = FxHashMap::default();
            for var in globals_where(module, |var| is_composite(module, var, stage)) {
                parts.insert(var, declare_parts(module, var, stage, job)?);
            }
            if parts.is_empty() {
                return Ok(progress);
            }
            inline_if_passed(module, |var| parts.contains_key(&var))?;
            module.try_for_each_body(|b| rewrite(b, &parts, stage, job))?;
            replace_globals(module, job, &parts)?;
            progress = true;
        }
    })
}

fn is_composite(module: &Module, var: Var, stage: Stage) -> bool {
    let (variable, ty) = (module.variable(var), Slots::of_variable(module, var, stage).ty());
    (Modes::INPUT | Modes::OUTPUT).contains(variable.mode())
        && variable.attributes.location.is_some()
        && variable.initializer.is_none()
        && !ty.is_numeric()
        && module.part_count(ty).is_some()
        && module.innermost_element(ty).bits() != 0
}

fn declare_parts(
    module: &mut Module,
    var: Var,
    stage: Stage,
    job: &mut Job,
) -> Result<Vec<Var>, PassError> {
    let (whole, share) = (module.variable(var).clone(), Slots::of_variable(module, var, stage));
    let vertices = module.as_array(whole.ty()).filter(|_| whole.ty() != share.ty()).cloned();
    let count = module.part_count(share.ty()).unwrap_or_default();
    job.grow(count.into())?;
    let declare = |index| {
        let part = job.laid_out(share.part(module, index))?;
        let ty: Type = vertices.clone().map_or(part.ty(), |mut array| {
            array.element = part.ty();
            module.array_type(array)
        });
        let mut variable = whole.clone().retyped(ty, whole.mode());
        variable.attributes.location =
            whole.attributes.location.map(|it| it.saturating_add(part.slot()));
        Ok(module.add_variable(variable))
    };
    (0..count).map(declare).collect()
}

fn rewrite(
    b: &mut Builder,
    parts: &FxHashMap<Var, Vec<Var>>,
    stage: Stage,
    job: &mut Job,
) -> Result<bool, PassError> {
    let whole =
        |b: &Builder, it: Value| b.deref_root(it).as_var().filter(|it| parts.contains_key(it));
    // Whether a deref picks a part of a share.
    let picks_part = |b: &Builder, deref: Value| {
        b.op(deref) == Op::DerefArray
            && whole(b, deref).is_some_and(|var| {
                b.pointee(b.arg(deref, 0)) == Slots::of_variable(b.module(), var, stage).ty()
            })
    };
    b.try_rewrite_each(|b, inst| {
        let is_user = b.args(inst).any(|arg| whole(b, arg).is_some());
        if is_user { split_access(b, inst, job) } else { Ok(false.into()) }
    })?;
    b.try_rewrite_each(|b, inst| make_direct(b, inst, u32::MAX, job, picks_part))?;
    b.rewrite_each(|b, inst| {
        let var = whole(b, inst).filter(|_| picks_part(b, inst))?;
        let part = *parts[&var].get(b.module().as_u32(b.arg(inst, 1))? as usize)?;
        let vertex = b.arg(inst, 0);
        Some(if vertex == var.into() { part.into() } else { repeat_step(b, vertex, part.into()) })
    });
    remove_unused_derivations(b);
    Ok(true)
}

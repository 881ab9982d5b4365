//! `remove-dead-components`: inputs and outputs lose the elements and members at their end that
//! nothing names.
//!
//! ```text
//! var @weights: input [f32x4; 8]    =>    var @weights: input [f32x4; 3]
//! ```

use rnir_ir::analysis::DerefStep;
use rnir_ir::{Length, Modes, Module, Op, Stage, Type, Var};
use rustc_hash::FxHashMap;

use super::support::{bodies, globals_where, only_stage};
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "remove-dead-components",
    "Shortens the arrays and structs among a vertex shader's inputs to what is used",
    |module, PassContext { settings, .. }| {
        let is_chosen = settings.flag("any-stage") || only_stage(module) == Some(Stage::VERTEX);
        Ok(is_chosen && remove_dead_components(module, settings.modes("modes")))
    },
)
.with_options(&[
    PassOption::modes("modes", "Inputs, outputs or both").or("input"),
    PassOption::flag(
        "any-stage",
        "Other stages too, whose neighbours must then be changed to match",
    ),
])];

/// Removes the unused members at the end of each struct among the inputs or outputs in `modes`, and
/// the unused elements at the end of a vertex shader's input arrays and a fragment shader's output
/// arrays. Between two stages, both sides must be changed to match.
pub fn remove_dead_components(module: &mut Module, modes: Modes) -> bool {
    let Some(stage) = only_stage(module) else { return false };
    let is_candidate = |var| {
        let (variable, mode) = (module.variable(var), module.variable(var).mode());
        let is_outer = matches!(
            (stage, mode),
            (Stage::VERTEX, Modes::INPUT) | (Stage::FRAGMENT, Modes::OUTPUT)
        );
        (modes & (Modes::INPUT | Modes::OUTPUT)).contains(mode)
            && variable.initializer.is_none()
            && module.part_count(share(module, var, stage)).is_some()
            && (module.as_struct(share(module, var, stage)).is_some()
                || is_outer && module.as_array(variable.ty()).is_some())
    };
    let candidates = globals_where(module, is_candidate);
    let lengths = used_lengths(module, stage, &candidates);
    let mut shares = FxHashMap::default();
    for var in candidates {
        let old = share(module, var, stage);
        if let Some(&length) = lengths.get(&var).filter(|&&it| Some(it) < module.part_count(old)) {
            shares.insert(var, (old, shorten(module, var, old, length)));
        }
    }
    module.lower_instructions(|b, inst| {
        let var = (b.op(inst) == Op::DerefArray).then(|| b.arg(inst, 0).as_var())??;
        let &(_, new) = shares.get(&var).filter(|(old, _)| *old == b.pointee(inst))?;
        let modes = b.modes(inst);
        let ty = b.module_mut().pointer_to(new, modes);
        b.set_result_type(inst, ty);
        Some(true)
    });
    !shares.is_empty()
}

/// The type of a variable, or of one vertex's share in it.
fn share(module: &Module, var: Var, stage: Stage) -> Type {
    rnir_ir::Slots::of_variable(module, var, stage).ty()
}

/// How many parts of each share are needed, for the variables that are used only by their parts.
fn used_lengths(module: &Module, stage: Stage, candidates: &[Var]) -> FxHashMap<Var, u32> {
    let mut lengths: FxHashMap<Var, u32> = candidates.iter().map(|&var| (var, 1)).collect();
    for code in bodies(module) {
        for user in code.definitions() {
            for arg in code.args(user) {
                let Some(var) = code.deref_root(arg).as_var() else { continue };
                let Some(length) = lengths.get_mut(&var) else { continue };
                let step = DerefStep::of(code, user).filter(|_| code.op(user) != Op::DerefWildcard);
                let is_share = code.pointee(arg) == share(module, var, stage);
                match step.map(|step| step.known_index(code)) {
                    Some(Some(index)) if is_share => *length = index.saturating_add(1).max(*length),
                    Some(_) if !is_share => {}
                    _ if is_share || arg == var.into() => _ = lengths.remove(&var),
                    _ => {}
                }
            }
        }
    }
    lengths
}

/// Gives a variable a shorter share, and returns its type.
fn shorten(module: &mut Module, var: Var, share: Type, length: u32) -> Type {
    let short = match (module.as_array(share).cloned(), module.as_struct(share).cloned()) {
        (Some(mut array), _) => {
            array.length = Length::Known(length);
            module.array_type(array)
        }
        (_, Some(mut definition)) => {
            definition.members.truncate(length as usize);
            module.add_struct(definition)
        }
        _ => share,
    };
    let (whole, mode) = (module.variable(var).ty(), module.variable(var).mode());
    let ty =
        if whole == share { short } else { super::support::with_innermost(module, whole, short) };
    module.retype_variable(var, ty, mode);
    short
}

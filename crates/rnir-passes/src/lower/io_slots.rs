//! Passes on the slots of inputs and outputs.
//!
//! ```text
//! f32x2 %0 = load_input 1         =>  f32 %0 = load_input 0 (base=3, range=1, location=5)
//!     (base=2, range=2)               f32 %1 = load_input 0 (base=3, component=1, range=1, location=5)
//! ```
//!
//! `assign-io-locations` runs before `lower-io`, and the others after it.

use rnir_ir::{
    Code, Index, Intrinsic, LayoutError, Modes, Module, Rewrite, Slots, Stage, TargetFeatures,
    Type, Value, Var,
};
use rustc_hash::FxHashMap;

use super::support::{FOR_TARGET, Job, gather, split_constant};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "assign-io-locations",
        "Makes each location the slot of that number, so that stages agree",
        |module, _| assign_io_locations(module),
    ),
    PassInfo::new(
        "fold-io-offsets",
        "Moves constant offsets into the base, and states each access's location",
        |module, _| fold_io_offsets(module),
    ),
    PassInfo::new("lower-io-to-scalar", "Accesses one component at a time", |module, context| {
        let has = module.options.features.contains(TargetFeatures::VECTOR_IO);
        Ok(!(has && context.settings.flag("for-target")) && lower_io_to_scalar(module, |_, _| true))
    })
    .with_options(&[FOR_TARGET]),
];

/// What the `location` of a built-in is above its number.
const BUILT_INS: u32 = 1 << 16;

/// The mode that an instruction accesses by slots, if it does.
fn mode_of(code: Code, inst: Value) -> Option<Modes> {
    use Intrinsic::*;
    match code.op(inst).intrinsic()? {
        LoadInput | LoadPerVertexInput | LoadInterpolatedInput => Some(Modes::INPUT),
        LoadOutput | LoadPerVertexOutput | StoreOutput | StorePerVertexOutput => {
            Some(Modes::OUTPUT)
        }
        _ => None,
    }
}

/// The location of each slot of a variable, or nothing if it has none.
fn locations(module: &Module, var: Var, stage: Stage) -> Result<Vec<u32>, LayoutError> {
    let (slots, variable) = (Slots::of_variable(module, var, stage), module.variable(var));
    let parts = match module.as_struct(slots.ty()) {
        Some(block) => ((0..).zip(&block.members))
            .map(|(position, member)| Ok((slots.part(module, position)?, &member.attributes)))
            .collect::<Result<_, _>>()?,
        None => vec![(slots, &variable.attributes)],
    };
    let (mut next, mut found) = (variable.attributes.location, Vec::new());
    for (part, attributes) in parts {
        next = attributes.location.or(next);
        let count = part.count(module)?;
        match (attributes.built_in, next) {
            (Some(built_in), _) => found.extend((0..count).map(|_| BUILT_INS + built_in.0)),
            (None, Some(first)) => found.extend(first..first.saturating_add(count)),
            (None, None) => return Ok(Vec::new()),
        }
        next = next.map(|first| first.saturating_add(count));
    }
    Ok(found)
}

fn interface(module: &Module) -> Vec<(Var, Stage)> {
    let is_io = |&&var: &&Var| module.variable(var).mode().must_be(Modes::INPUT | Modes::OUTPUT);
    let stage_of = |var: &Var| {
        let owner = module.entry_points.iter().find(|entry| entry.interface.contains(var));
        Some(owner.or(module.entry_points.first())?.stage)
    };
    module.globals().iter().filter(is_io).filter_map(|var| Some((*var, stage_of(var)?))).collect()
}

/// Sets the driver location of each input and output to its location. Built-ins, and the second
/// source of blending, are left for `lower-io` to put after them.
///
/// # Errors
/// If the members of a block do not lie at neighbouring locations.
pub fn assign_io_locations(module: &mut Module) -> Result<bool, PassError> {
    Job::all_or_nothing("assign-io-locations", module, |module, job| {
        let mut progress = false;
        for (var, stage) in interface(module) {
            let found = job.laid_out(locations(module, var, stage))?;
            let variable = module.variable_mut(var);
            let index = variable.attributes.annotation(rnir_ir::spv::Decoration::INDEX);
            let is_second = index.is_some_and(|it| it != [rnir_ir::Operand::Literal(0)]);
            let Some(&first) = found.first().filter(|&&it| it < BUILT_INS && !is_second) else {
                continue;
            };
            if !found.iter().zip(first..).all(|(&location, slot)| location == slot) {
                return Err(
                    job.error(format!("the block at location {first} has gaps between members"))
                );
            }
            progress |= variable.driver_location.replace(first) != Some(first);
        }
        Ok(progress)
    })
}

/// Moves the constant part of each slot's offset into its `base`, and sets its `location`.
///
/// # Errors
/// If an input or output has no known size.
pub fn fold_io_offsets(module: &mut Module) -> Result<bool, PassError> {
    let (job, mut by_slot) = (Job::new("fold-io-offsets", module), FxHashMap::default());
    for (var, stage) in interface(module) {
        let variable = module.variable(var);
        let Some(base) = variable.driver_location else { continue };
        let found = job.laid_out(locations(module, var, stage))?;
        by_slot.extend((base..).zip(found).map(|(slot, it)| ((variable.mode(), slot), it)));
    }
    Ok(module.lower_intrinsics(|b, inst, intrinsic| {
        let (mode, last) = (mode_of(b.code(), inst)?, b.arg_count(inst).checked_sub(1)?);
        let range = b.index(inst, Index::Range);
        // A constant beside a dynamic part stays, since that part alone may be negative.
        let constant = match split_constant(b.code(), b.arg(inst, last).x()) {
            (None, constant) if constant < range.into() => Some(constant as u32),
            _ => None,
        };
        let base = b.index(inst, Index::Base).checked_add(constant.unwrap_or(0))?;
        let value_of = |index| match index {
            Index::Base => base,
            Index::Range if constant.is_some() => 1,
            Index::Location => by_slot.get(&(mode, base)).copied().unwrap_or(0),
            _ => b.index(inst, index),
        };
        let indices: Vec<_> = intrinsic.indices().iter().map(|&it| (it, value_of(it))).collect();
        let (op, mut args) =
            (b.module_mut().intrinsic_op(intrinsic, &indices), b.args(inst).collect::<Vec<_>>());
        args[last] = constant.map_or(args[last], |_| b.imm(0));
        let changed = op != b.op(inst) || args[last] != b.arg(inst, last);
        b.rewrite(inst, op, &args);
        Some(changed)
    }))
}

/// Turns each access to slots that `filter` picks into one for each of its components.
pub fn lower_io_to_scalar(module: &mut Module, filter: impl Fn(Code, Value) -> bool) -> bool {
    module.lower_intrinsics(|b, inst, intrinsic| {
        mode_of(b.code(), inst).filter(|_| filter(b.code(), inst))?;
        let (stored, mask) = (b.source(inst, "value"), b.index(inst, Index::WriteMask));
        let ty = Some(b.ty(stored.unwrap_or(inst))).filter(|ty| ty.is_vector())?;
        let (mut args, mut parts) = (b.args(inst).collect::<Vec<_>>(), Vec::new());
        for lane in (0..ty.components()).filter(|lane| mask == 0 || mask >> lane & 1 == 1) {
            let value_of = |index| match index {
                Index::Component => b.index(inst, index) + lane * ty.bits().div_ceil(32),
                Index::WriteMask => 0,
                _ => b.index(inst, index),
            };
            let indices: Vec<_> =
                intrinsic.indices().iter().map(|&it| (it, value_of(it))).collect();
            args[0] = stored.map_or(args[0], |value| b.channel(value, lane));
            let result = if stored.is_some() { Type::VOID } else { ty.component() };
            parts.push(b.intrinsic(intrinsic, result, &args, &indices));
        }
        Some(if stored.is_some() { Rewrite::Remove } else { gather(b, &parts).into() })
    })
}

//! `lower-io`: inputs and outputs become numbered slots, and built-in inputs system values.
//!
//! ```text
//! %0 = deref_array @weights, %i   =>  %0 = load_input %i (base=2, range=4)
//! %1 = load_deref %0                  store_output %0, 0 (base=1, component=2, range=1)
//! store_deref @fog, %1
//! ```
//!
//! It needs every function that is given the address of an input or output inlined, and the
//! lengths of their arrays known. The variables stay, to say what lies at each driver location.

mod address;

use rnir_ir::analysis::{CallGraph, DerefPath};
use rnir_ir::spv::{BuiltIn, Scope, memory_semantics};
use rnir_ir::{
    Access, Builder, Index, Intrinsic, LayoutError, Modes, Module, Op, Qualifiers, Rewrite, Slots,
    Stage, Value, Var,
};
use smallvec::SmallVec;

use super::indirect_derefs::make_direct;
use super::support::{Job, VariableUses, lower_bodies, split_access, store_initializers};
use crate::PassError;
use crate::pass::PassInfo;
use address::IoAddress;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-io",
    "Turns inputs and outputs into slots and system values",
    |module, _| lower_io(module),
)
.leaving_spirv()];

const INTERFACE: Modes = Modes::INPUT.union(Modes::OUTPUT).union(Modes::SYSTEM_VALUE);

/// Gives each input and output a driver location, sets the module's `input_size` and `output_size`,
/// and turns their derefs into `load_input`, `store_output` and the per-vertex and interpolated
/// forms of those. [`Slots`] says where each scalar lies.
///
/// Driver locations that are given stay. The others follow them in the order of locations, with
/// built-ins last. Built-in inputs become `load_system_value`, except for clip and cull distances
/// and those that come per vertex.
pub fn lower_io(module: &mut Module) -> Result<bool, PassError> {
    Job::all_or_nothing("lower-io", module, |module, job| {
        let (stages, users) = stages(module);
        let mut progress = job.laid_out(assign_locations(module, &users))?;
        progress |= lower_bodies(module, |b| {
            let stage = stages[b.function().index()].or(b.stage()).unwrap_or(Stage::VERTEX);
            if b.module().is_entry(b.function()) {
                initialize_outputs(b, stage, &users, job)?;
            }
            lower_body(b, stage, job)
        })?;
        let uses = VariableUses::new(module);
        for var in module.globals().to_vec() {
            let variable = module.variable_mut(var);
            progress |= variable.mode() == Modes::OUTPUT && variable.initializer.take().is_some();
        }
        let count = module.globals().len();
        module.retain_globals(|var, variable| {
            !INTERFACE.contains(variable.mode())
                || variable.driver_location.is_some()
                || uses.of(var).is_some()
        });
        Ok(progress || module.globals().len() < count)
    })
}

type Stages = SmallVec<[Stage; 1]>;

/// The stage that runs each function, and the stages that have each variable in their interface.
fn stages(module: &Module) -> (Vec<Option<Stage>>, Vec<Stages>) {
    let (mut of_functions, mut of_variables) =
        (vec![None; module.function_bound()], vec![Stages::new(); module.variable_bound()]);
    let graph = CallGraph::new(module);
    for entry in &module.entry_points {
        let mut note = |var: Var| {
            let known = &mut of_variables[var.index()];
            known.extend((!known.contains(&entry.stage)).then_some(entry.stage));
        };
        entry.interface.iter().copied().for_each(&mut note);
        for function in graph.post_order([entry.function]) {
            let is_new = of_functions[function.index()].replace(entry.stage) != Some(entry.stage);
            let Some(code) = module.code(function).filter(|_| is_new) else { continue };
            let args = code.definitions().flat_map(|inst| code.args(inst));
            args.filter_map(Value::as_var).for_each(&mut note);
        }
    }
    (of_functions, of_variables)
}

fn system_value(module: &Module, var: Var, stage: Stage) -> Option<BuiltIn> {
    let variable = module.variable(var);
    let is_varying = |built_in: &BuiltIn| {
        matches!(*built_in, BuiltIn::CLIP_DISTANCE | BuiltIn::CULL_DISTANCE)
            || module.is_per_vertex(var, stage)
    };
    variable
        .attributes
        .built_in
        .filter(|built_in| variable.mode() != Modes::OUTPUT && !is_varying(built_in))
}

fn assign_locations(module: &mut Module, users: &[Stages]) -> Result<bool, LayoutError> {
    let fallback = [module.entry_points.first().map_or(Stage::VERTEX, |entry| entry.stage)];
    let stages =
        |var: Var| if users[var.index()].is_empty() { &fallback[..] } else { &users[var.index()] };
    let mut vars = module.globals().to_vec();
    vars.retain(|&var| {
        let variable = module.variable(var);
        let takes_slots =
            stages(var).iter().any(|&stage| system_value(module, var, stage).is_none());
        INTERFACE.contains(variable.mode()) && takes_slots
    });
    vars.sort_by_key(|&var| {
        let variable = module.variable(var);
        let block = module.as_struct(module.innermost_element(variable.ty()));
        let first_member = block.and_then(|block| block.members.first()?.attributes.location);
        (
            variable.driver_location.is_none(),
            variable.attributes.location.or(first_member).unwrap_or(u32::MAX),
            variable.attributes.component,
        )
    });
    let mut progress = false;
    // Those that have a place come first, and the others follow the last of them.
    for &var in &vars {
        let mut slots = 0;
        for &stage in stages(var) {
            slots = Slots::of_variable(module, var, stage).count(module)?.max(slots);
        }
        let variable = module.variable(var);
        let (given, is_output) = (variable.driver_location, variable.mode() == Modes::OUTPUT);
        let size =
            if is_output { &mut module.info.output_size } else { &mut module.info.input_size };
        let first = given.unwrap_or(*size);
        let end = first.checked_add(slots).ok_or(LayoutError::TooLarge)?;
        progress |= given.is_none() || end > *size;
        *size = end.max(*size);
        module.variable_mut(var).driver_location = Some(first);
    }
    Ok(progress)
}

fn initialize_outputs(
    b: &mut Builder,
    stage: Stage,
    users: &[Stages],
    job: &mut Job,
) -> Result<(), PassError> {
    let mut outputs = b.module().globals().to_vec();
    outputs.retain(|&var| {
        let variable = b.module().variable(var);
        variable.mode() == Modes::OUTPUT
            && variable.initializer.is_some()
            && users[var.index()].contains(&stage)
    });
    store_initializers(b, outputs.iter().copied(), job)?;
    // Where invocations share their outputs, a late one must not undo the work of an early one.
    if !outputs.is_empty()
        && matches!(stage, Stage::TESSELLATION_CONTROL | Stage::MESH_EXT | Stage::MESH_NV)
    {
        let order = memory_semantics::ACQUIRE_RELEASE | memory_semantics::OUTPUT_MEMORY;
        b.control_barrier(Scope::WORKGROUP, Scope::WORKGROUP, order);
    }
    Ok(())
}

fn lower_body(b: &mut Builder, stage: Stage, job: &mut Job) -> Result<bool, PassError> {
    let touches = |b: &Builder, inst| b.args(inst).any(|arg| b.modes(arg).may_be(INTERFACE));
    let mut progress = b.try_rewrite_each(|b, inst| {
        if touches(b, inst) { split_access(b, inst, job) } else { Ok(Rewrite::Keep) }
    })?;
    progress |= b.try_rewrite_each(|b, inst| {
        make_direct(b, inst, u32::MAX, job, |b, step| needs_constant_index(b, step, stage))
    })?;
    progress |= b.try_rewrite_each(|b, inst| match b.op(inst) {
        _ if !touches(b, inst) => Ok(Rewrite::Keep),
        Op::Generic(_)
        | Op::Custom(..)
        | Op::DerefArray
        | Op::DerefStruct(_)
        | Op::DerefWildcard => Ok(Rewrite::Keep),
        Op::Intrinsic(intrinsic, _) => match b.deref_root(b.arg(inst, 0)).as_var() {
            Some(var) if INTERFACE.contains(b.modes(var.into())) => {
                lower_access(b, inst, intrinsic, var, stage, job)
            }
            _ => Err(job.error(NOT_TRACED)),
        },
        _ => Err(job.error(NOT_TRACED)),
    })?;
    Ok(progress)
}

const NOT_TRACED: &str =
    "the address of an input or output is used as a value: run `inline` and `optimize` first";

/// Whether a step picks a component or a part of a system value, which no offset can.
fn needs_constant_index(b: &Builder, step: Value, stage: Stage) -> bool {
    let Some(var) = b.deref_root(step).as_var().filter(|_| b.modes(step).may_be(INTERFACE)) else {
        return false;
    };
    let (module, path) = (b.module(), DerefPath::of(b.code(), step));
    let steps = path.derefs();
    let Some(within) =
        steps[..steps.len() - 1].get(usize::from(module.is_per_vertex(var, stage))..)
    else {
        return false;
    };
    let member = |step| if let Op::DerefStruct(member) = b.op(step) { member } else { 0 };
    let parent = within.iter().try_fold(Slots::of_variable(module, var, stage), |slots, &step| {
        slots.part(module, member(step))
    });
    system_value(module, var, stage).is_some() || parent.is_ok_and(Slots::is_packed)
}

fn lower_access(
    b: &mut Builder,
    inst: Value,
    intrinsic: Intrinsic,
    var: Var,
    stage: Stage,
    job: &Job,
) -> Result<Rewrite, PassError> {
    use Intrinsic::*;
    let is_interpolation =
        matches!(intrinsic, InterpDerefAtCentroid | InterpDerefAtSample | InterpDerefAtOffset);
    let built_in = system_value(b.module(), var, stage);
    match (intrinsic, built_in) {
        (LoadDeref, Some(built_in)) => {
            job.laid_out(load_system_value(b, inst, var, built_in)).map(Rewrite::from)
        }
        (_, None) if is_interpolation || matches!(intrinsic, LoadDeref | StoreDeref) => {
            let place = IoAddress::of(b, b.arg(inst, 0), var, stage);
            job.laid_out(place.and_then(|place| place.access(b, inst, intrinsic, stage)))
        }
        _ => {
            Err(job
                .error(format!("{} of this input or output has no lowered form", intrinsic.name())))
        }
    }
}

fn load_system_value(
    b: &mut Builder,
    inst: Value,
    var: Var,
    built_in: BuiltIn,
) -> Result<Value, LayoutError> {
    let (mut ty, mut element, mut component) = (b.ty(inst), 0u32, None);
    for &step in DerefPath::of(b.code(), b.arg(inst, 0)).derefs() {
        let whole = b.pointee(b.arg(step, 0));
        let index = b
            .args(step)
            .nth(1)
            .and_then(|index| b.module().as_u32(index))
            .ok_or(LayoutError::Opaque)?;
        let count = b.module().part_count(whole).ok_or(LayoutError::OpenLength)?;
        if whole.is_vector() {
            (ty, component) = (whole, Some(index.min(count - 1)));
        } else {
            element = element.wrapping_mul(count).wrapping_add(index);
        }
    }
    if !ty.is_numeric() {
        return Err(LayoutError::Opaque);
    }
    let is_volatile = b.module().variable(var).attributes.qualifiers.contains(Qualifiers::VOLATILE);
    let access = if is_volatile {
        Access::VOLATILE.bits()
    } else {
        b.index(inst, Index::Access) & Access::VOLATILE.bits()
    };
    let indices = [(Index::BuiltIn, built_in.0), (Index::Base, element), (Index::Access, access)];
    let value = b.intrinsic(Intrinsic::LoadSystemValue, ty, &[], &indices);
    Ok(component.map_or(value, |component| b.channel(value, component)))
}

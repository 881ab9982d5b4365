//! `volatile-built-ins`: the built-in inputs that change while an invocation runs become volatile.

use rnir_ir::analysis::CallGraph;
use rnir_ir::spv::{BuiltIn, MemoryModel};
use rnir_ir::{Access, Builder, Index, Intrinsic, Module, Qualifiers, Stage, Value, Var};

use super::support::{globals_where, variables_used};
use crate::PassError;
use crate::legalize::resources::describe;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new(NAME, "Makes the built-ins volatile that Vulkan wants so", |module, _| {
        volatile_built_ins(module)
    })];

const NAME: &str = "volatile-built-ins";

/// Makes volatile what Vulkan demands: the subgroup's built-ins in ray tracing stages, `RayTmax`
/// in intersection shaders, and `HelperInvocation` from SPIR-V 1.6. Under the Vulkan memory model
/// the loads say so, and else the variable.
///
/// # Errors
/// If a variable would be volatile for one entry point and must not be for another.
pub fn volatile_built_ins(module: &mut Module) -> Result<bool, PassError> {
    let (graph, mut progress) = (CallGraph::new(module), false);
    let used: Vec<_> =
        module.entry_points.iter().map(|entry| variables_used(module, &graph, entry)).collect();
    let mut marked = Vec::new();
    for var in globals_where(module, |var| module.variable(var).attributes.built_in.is_some()) {
        let users = module.entry_points.iter().zip(&used).filter(|(_, used)| used.contains(&var));
        let (volatile, steady): (Vec<_>, Vec<_>) =
            users.map(|(entry, _)| entry).partition(|it| is_volatile(module, var, it.stage));
        if module.target.memory_model != MemoryModel::VULKAN
            && !volatile.is_empty()
            && !steady.is_empty()
        {
            let name = describe(module, var);
            let reason = format!("{name} is volatile for one entry point, and not for another");
            return Err(PassError::new(NAME, reason));
        }
        marked.push((var, graph.post_order(volatile.iter().map(|entry| entry.function))));
    }
    for (var, functions) in marked.into_iter().filter(|(_, functions)| !functions.is_empty()) {
        if module.target.memory_model == MemoryModel::VULKAN {
            progress |= module.lower_instructions(|b, inst| {
                functions.contains(&b.function()) && mark_load(b, inst, var)
            });
        } else {
            let qualifiers = &mut module.variable_mut(var).attributes.qualifiers;
            progress |= !qualifiers.contains(Qualifiers::VOLATILE);
            *qualifiers |= Qualifiers::VOLATILE;
        }
    }
    Ok(progress)
}

fn is_volatile(module: &Module, var: Var, stage: Stage) -> bool {
    match module.variable(var).attributes.built_in {
        Some(BuiltIn::HELPER_INVOCATION) => module.target.version >= (1, 6),
        Some(BuiltIn::RAY_TMAX_KHR) => stage == Stage::INTERSECTION_KHR,
        Some(
            BuiltIn::SMIDNV
            | BuiltIn::WARP_IDNV
            | BuiltIn::SUBGROUP_SIZE
            | BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID
            | BuiltIn::SUBGROUP_EQ_MASK
            | BuiltIn::SUBGROUP_GE_MASK
            | BuiltIn::SUBGROUP_GT_MASK
            | BuiltIn::SUBGROUP_LE_MASK
            | BuiltIn::SUBGROUP_LT_MASK,
        ) => matches!(
            stage,
            Stage::RAY_GENERATION_KHR
                | Stage::CLOSEST_HIT_KHR
                | Stage::MISS_KHR
                | Stage::CALLABLE_KHR
                | Stage::INTERSECTION_KHR
        ),
        _ => false,
    }
}

fn mark_load(b: &mut Builder, inst: Value, var: Var) -> bool {
    let access = b.index(inst, Index::Access);
    let is_plain_load = b.op(inst).intrinsic() == Some(Intrinsic::LoadDeref)
        && b.deref_root(b.arg(inst, 0)) == var.into()
        && access & Access::VOLATILE.bits() == 0;
    if is_plain_load {
        let indices = [(Index::Access, access | Access::VOLATILE.bits())];
        let (op, address) =
            (b.module_mut().intrinsic_op(Intrinsic::LoadDeref, &indices), b.arg(inst, 0));
        b.rewrite(inst, op, &[address]);
    }
    is_plain_load
}

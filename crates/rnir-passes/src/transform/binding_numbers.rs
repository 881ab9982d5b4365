//! `resolve-binding-conflicts` and `switch-descriptor-set`: descriptors get other numbers.

use rnir_ir::analysis::CallGraph;
use rnir_ir::{Module, TypeKind, Var};

use super::support::{globals_where, variables_used};
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "resolve-binding-conflicts",
        "Raises bindings until no entry point uses one twice",
        |module, _| Ok(resolve_binding_conflicts(module)),
    ),
    PassInfo::new(
        "switch-descriptor-set",
        "Moves the descriptors of one set to another",
        |module, PassContext { settings, .. }| {
            let [from, to] = ["from", "to"].map(|name| settings.number(name).unwrap_or_default());
            Ok(switch_descriptor_set(module, from, to))
        },
    )
    .with_options(&[
        PassOption::number("from", "The set that they are in").or("0"),
        PassOption::number("to", "The set that they move to").or("0"),
    ]),
];

/// Moves every descriptor in the set `from` to the set `to`.
pub fn switch_descriptor_set(module: &mut Module, from: u32, to: u32) -> bool {
    let moved = globals_where(module, |var| from != to && module.variable(var).set == Some(from));
    moved.iter().for_each(|&var| module.variable_mut(var).set = Some(to));
    !moved.is_empty()
}

/// Raises bindings as little as it takes for those that each entry point uses to differ.
///
/// They keep their order. Of two with one number a sampler comes last, and else the one that is
/// declared later.
pub fn resolve_binding_conflicts(module: &mut Module) -> bool {
    let mut order = globals_where(module, |var| {
        module.variable(var).set.and(module.variable(var).binding).is_some()
    });
    order.sort_by_key(|&var| {
        let variable = module.variable(var);
        let element = module.kind(module.innermost_element(variable.ty()));
        (variable.set, variable.binding, element == TypeKind::Sampler)
    });
    let graph = CallGraph::new(module);
    let entries = module.entry_points.iter();
    // What each entry point uses, and the last of those that has its final number.
    let mut users: Vec<(_, Option<Var>)> =
        entries.map(|entry| (variables_used(module, &graph, entry), None)).collect();
    let mut progress = false;
    for var in order {
        for (_, last) in users.iter_mut().filter(|(used, _)| used.contains(&var)) {
            let Some(previous) = last.replace(var).map(|it| module.variable(it)) else { continue };
            let (set, taken) = (previous.set, previous.binding);
            let variable = module.variable_mut(var);
            if variable.set == set && variable.binding <= taken {
                variable.binding = taken.map(|taken| taken.saturating_add(1));
                progress = true;
            }
        }
    }
    progress
}

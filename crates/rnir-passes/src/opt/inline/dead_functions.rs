//! `remove-dead-functions`: functions that no entry point reaches go, and no call is inlined.

use rnir_ir::Module;

use super::Policy;
use super::call_graph::CallGraph;
use crate::PassError;

/// Removes the functions that no entry point or export reaches.
///
/// # Errors
/// If a function calls itself.
pub fn remove_dead_functions(module: &mut Module) -> Result<bool, PassError> {
    let mut graph = CallGraph::default();
    graph.build(module, Policy::Everything)?;
    let mut is_reached = vec![false; module.function_bound()];
    let mut pending = graph.roots(module);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id.index()], true) {
            pending.extend(graph[id].callees.iter().chain(&graph[id].references));
        }
    }
    let dead: Vec<_> = module.functions().filter(|id| !is_reached[id.index()]).collect();
    for &id in &dead {
        module.remove_function(id);
    }
    Ok(!dead.is_empty())
}

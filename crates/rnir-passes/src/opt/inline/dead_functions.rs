//! `remove-dead-functions`: functions that no entry point reaches go, and no call is inlined.

use rnir_ir::Module;
use rnir_ir::analysis::CallGraph;

use crate::PassError;

/// Removes the functions that no entry point or export reaches.
///
/// # Errors
/// If a function calls itself.
pub fn remove_dead_functions(module: &mut Module) -> Result<bool, PassError> {
    let graph = CallGraph::new(module);
    if graph.find_recursion(module).is_some() {
        return Err(PassError::new("remove-dead-functions", "a function calls itself"));
    }
    let mut is_reached = vec![false; module.function_bound()];
    graph.post_order(CallGraph::roots(module)).iter().for_each(|id| is_reached[id.index()] = true);
    let dead: Vec<_> = module.functions().filter(|id| !is_reached[id.index()]).collect();
    for &id in &dead {
        module.remove_function(id);
    }
    Ok(!dead.is_empty())
}

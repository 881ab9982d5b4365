//! Cuts a module down to one of its entry points.

use std::collections::HashSet;

use crate::spv::{Capability, Opcode};
use crate::{Constant, Error, FunctionId, Module, Operand, Value, Var};

/// Removes the entry points that have another name, and the functions and globals that only they use.
///
/// ```
/// let mut module = rnir::read(b"
///     entry Vertex @place
///     entry Fragment @paint
///     fn @place() {}
///     fn @paint() {}")?;
/// rnir::keep_entry_point(&mut module, "paint")?;
/// assert_eq!((module.entry_points.len(), module.functions().count()), (1, 1));
/// # Ok::<(), rnir::Error>(())
/// ```
///
/// # Errors
/// If no entry point has this name. The module then stays as it was.
pub fn keep_entry_point(module: &mut Module, name: &str) -> Result<(), Error> {
    let names: Vec<_> = entries(module).map(|(name, _)| name).collect();
    if !names.contains(&name) {
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        return Err(Error::Argument(format!("no entry point is named `{name}`; it has {names}")));
    }
    if names.iter().all(|&other| other == name) {
        return Ok(());
    }
    let used_before = used_globals(module);
    let mut dropped: HashSet<_> = entries(module).map(|(_, function)| function).collect();
    let name = module.intern_name(name);
    module.entry_points.retain(|entry| entry.name == name);
    module.graph_entry_points.retain(|entry| entry.name == name);
    entries(module).for_each(|(_, function)| _ = dropped.remove(&function));
    dropped.into_iter().for_each(|function| drop(module.remove_function(function)));
    if module.graph_entry_points.is_empty() {
        drop_graphs(module);
    }
    crate::passes::remove_dead_functions(module)?;
    let used = used_globals(module);
    module.retain_globals(|var, _| used.contains(&var) || !used_before.contains(&var));
    Ok(())
}

/// SPIR-V allows nothing of graphs in a module that has no entry point for one.
fn drop_graphs(module: &mut Module) {
    let graphs = module.functions().filter(|&id| module.function(id).graph_type.is_some());
    graphs.collect::<Vec<_>>().into_iter().for_each(|graph| drop(module.remove_function(graph)));
    module.target.capabilities.retain(|&capability| capability != Capability::GRAPH_ARM);
    let mut declared = std::mem::take(&mut module.spec_constants);
    declared.retain(|&value| match module.constant(value) {
        Constant::Operation(id, _) => module.generic(id).opcode != Opcode::GRAPH_CONSTANT_ARM,
        _ => true,
    });
    module.spec_constants = declared;
}

fn entries(module: &Module) -> impl Iterator<Item = (&str, FunctionId)> {
    let shaders = module.entry_points.iter().map(|entry| (entry.name, entry.function));
    let graphs = module.graph_entry_points.iter().map(|entry| (entry.name, entry.function));
    shaders.chain(graphs).map(|(name, function)| (module.text(name), function))
}

/// The variables that any interface, code or other variable names.
fn used_globals(module: &Module) -> HashSet<Var> {
    let mut used = HashSet::<Var>::new();
    used.extend(module.entry_points.iter().flat_map(|entry| &entry.interface));
    used.extend(module.graph_entry_points.iter().flat_map(|entry| &entry.interface));
    let mut declared = module.globals().to_vec();
    for code in module.functions().filter_map(|function| module.code(function)) {
        used.extend(code.definitions().flat_map(|inst| code.args(inst)).filter_map(Value::as_var));
        declared.extend(code.locals());
    }
    for variable in declared.into_iter().map(|var| module.variable(var)) {
        used.extend(variable.initializer.and_then(Value::as_var));
        for operand in variable.attributes.annotations.iter().flat_map(|found| &found.operands) {
            if let Operand::Variable(var) = *operand {
                used.insert(var);
            }
        }
    }
    used
}

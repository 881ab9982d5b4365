//! What several transforms share.

use rnir_ir::analysis::CallGraph;
use rnir_ir::spv::Capability;
use rnir_ir::{Builder, Code, EntryPoint, Module, Op, Operand, Stage, Type, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::PassError;
use crate::legalize::resources::{describe, is_derivation};
use crate::lower::support::Job;

/// The code of each function that has any.
pub fn bodies(module: &Module) -> impl Iterator<Item = Code<'_>> {
    module.functions().filter_map(|id| module.code(id))
}

/// The globals that pass a test, in order of declaration.
pub fn globals_where(module: &Module, test: impl Fn(Var) -> bool) -> Vec<Var> {
    module.globals().iter().copied().filter(|&var| test(var)).collect()
}

/// The stage of the entry points, if they all have the same.
pub fn only_stage(module: &Module) -> Option<Stage> {
    let stage = module.entry_points.first()?.stage;
    module.entry_points.iter().all(|entry| entry.stage == stage).then_some(stage)
}

/// The variables that an entry point's code names, in any function.
pub fn variables_used(module: &Module, graph: &CallGraph, entry: &EntryPoint) -> FxHashSet<Var> {
    let functions = graph.post_order([entry.function]);
    let code = functions.iter().filter_map(|&id| module.code(id).map(|code| code.body()));
    let args = code.flat_map(|body| body.definitions().flat_map(|user| body.args(user)));
    args.filter_map(Value::as_var).collect()
}

/// The variable that an address, or a handle that was loaded through one, derives from.
pub fn origin(code: Code, mut value: Value) -> Option<Var> {
    while is_derivation(code, value) || code.op(value) == Op::DerefWildcard {
        value = code.arg(value, 0);
    }
    value.as_var()
}

/// Inlines the module if a call is given, or a function returns, something from a variable that is
/// `wanted`. Every use of those variables can then be seen for what it is.
pub fn inline_if_passed(
    module: &mut Module,
    wanted: impl Fn(Var) -> bool,
) -> Result<bool, PassError> {
    let is_passed = bodies(module).any(|code| {
        let passes = |&inst: &Value| matches!(code.op(inst), Op::Call(_) | Op::Return);
        let mut args = code.walk(code.root()).filter(passes).flat_map(|it| code.body().args(it));
        args.any(|arg| origin(code, arg).is_some_and(&wanted))
    });
    if is_passed { crate::passes::inline(module) } else { Ok(false) }
}

/// Takes a deref's step from another parent, with the same marks.
pub fn repeat_step(b: &mut Builder, deref: Value, parent: Value) -> Value {
    let step = match b.op(deref) {
        Op::DerefStruct(member) => b.deref_struct(parent, member),
        Op::DerefWildcard => b.deref_wildcard(parent),
        _ => b.deref_array(parent, b.arg(deref, 1)),
    };
    let flags = b.flags(deref);
    b.set_flags(step, flags);
    step
}

/// An array of the same lengths as `ty`, or no array if that is none, around another innermost element.
pub fn with_innermost(module: &mut Module, ty: Type, element: Type) -> Type {
    let Some(mut array) = module.as_array(ty).cloned() else { return element };
    array.element = with_innermost(module, array.element, element);
    module.array_type(array)
}

/// Removes globals, and lists others in their place wherever an entry point lists them.
///
/// # Errors
/// If the code still uses one.
pub fn replace_globals(
    module: &mut Module,
    job: &Job,
    replacements: &FxHashMap<Var, Vec<Var>>,
) -> Result<(), PassError> {
    for code in bodies(module) {
        let args = code.definitions().flat_map(|user| code.body().args(user));
        if let Some(var) = args.filter_map(Value::as_var).find(|it| replacements.contains_key(it)) {
            return Err(job.error(format!("{} is used as a whole", describe(module, var))));
        }
    }
    for entry in &mut module.entry_points {
        let listed = std::mem::take(&mut entry.interface);
        let parts = |var| replacements.get(var).map_or(std::slice::from_ref(var), |it| it);
        entry.interface.extend(listed.iter().flat_map(parts));
    }
    module.retain_globals(|var, _| !replacements.contains_key(&var));
    let is_gone =
        |it: &Operand| matches!(it, Operand::Variable(it) if replacements.contains_key(it));
    for var in module.globals().to_vec() {
        let annotations = &mut module.variable_mut(var).attributes.annotations;
        annotations.retain(|annotation| !annotation.operands.iter().any(is_gone));
    }
    Ok(())
}

/// Declares a capability, unless the module has it.
pub fn add_capability(module: &mut Module, capability: Capability) {
    if !module.target.capabilities.contains(&capability) {
        module.target.capabilities.push(capability);
    }
}

/// Declares an extension or takes it away, and tells whether that changed the module.
pub fn set_extension(module: &mut Module, extension: &str, is_wanted: bool) -> bool {
    let name = module.intern_name(extension);
    let declared = &mut module.target.extensions;
    match (declared.contains(&name), is_wanted) {
        (false, true) => declared.push(name),
        (true, false) => declared.retain(|&other| other != name),
        _ => return false,
    }
    true
}

/// Gives a variable its own name followed by a suffix, if it has a name.
pub fn add_suffix(module: &mut Module, var: Var, suffix: &str) {
    let name = module.variable(var).name.map(|name| format!("{}{suffix}", module.text(name)));
    module.variable_mut(var).name = name.map(|name| module.intern_name(&name));
}

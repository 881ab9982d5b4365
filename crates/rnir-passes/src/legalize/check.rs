//! What is still illegal in a module.

use rnir_ir::spv::SourceLanguage;
use rnir_ir::{Code, Modes, Module, Op, Type, Value};

use super::interlocks::has_stray_interlocks;
use super::resources::resource_in;
use super::storage_classes::is_mismatch;
use crate::transform::flatten_descriptor_arrays::is_multidimensional;

/// Whether a module says that it was compiled from HLSL.
pub fn is_hlsl(module: &Module) -> bool {
    module.info.source.is_some_and(|(language, _)| language == SourceLanguage::HLSL)
}

/// Whether legalization has nothing to mend in an optimized module.
pub fn is_legal(module: &Module) -> bool {
    let is_sound = |&var: &_| {
        let variable = module.variable(var);
        !is_multidimensional(module, var)
            && (variable.mode() != Modes::PRIVATE || resource_in(module, variable.ty()).is_none())
    };
    module.globals().iter().all(is_sound)
        && !has_stray_interlocks(module)
        && module
            .functions()
            .filter_map(|id| module.code(id))
            .all(|code| carried_types(code).is_empty() && !has_illegal_call(code))
}

/// A type of resource from each local, phi and composite that holds any, without repeats.
pub fn carried_types(code: Code) -> Vec<Type> {
    let is_carrier = |&value: &Value| {
        matches!(code.op(value), Op::Phi(_) | Op::Select | Op::Construct | Op::Insert(_))
    };
    let locals = code.locals().iter().map(|&var| code.module().variable(var).ty());
    let values = code.definitions().filter(is_carrier).map(|value| code.ty(value));
    let mut types = Vec::new();
    for resource in locals.chain(values).filter_map(|ty| resource_in(code.module(), ty)) {
        if !types.contains(&resource) {
            types.push(resource);
        }
    }
    types
}

/// Whether a call is given an address that only inlining can make legal.
fn has_illegal_call(code: Code) -> bool {
    let is_illegal = |arg: Value| {
        let modes = code.modes(arg);
        let is_passable = Modes::LOCAL | Modes::SHARED;
        is_mismatch(code, arg)
            || !(Modes::UNIFORM | Modes::GLOBAL).contains(modes)
                && (!is_passable.contains(modes) || code.op(arg).is_deref())
    };
    code.module().functions().nth(1).is_some()
        && code
            .walk(code.root())
            .any(|inst| matches!(code.op(inst), Op::Call(_)) && code.args(inst).any(is_illegal))
}

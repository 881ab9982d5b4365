//! `flatten-descriptor-arrays`: an array of arrays of descriptors gets the one dimension that
//! Vulkan allows.
//!
//! ```text
//! %0 = deref_array @tiles, %i    =>    %0 = imul %i, 3
//! %1 = deref_array %0, %j              %1 = iadd %0, %j
//!                                      %2 = deref_array @tiles, %1
//! ```

use rnir_ir::analysis::DerefPath;
use rnir_ir::{BaseType, Builder, Flags, Length, Modes, Module, Op, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::support::{globals_where, inline_if_passed, replace_globals};
use crate::PassError;
use crate::legalize::resources::{
    describe, is_descriptor_group, is_handle, remove_unused_derivations, split_descriptor_loads,
};
use crate::lower::support::Job;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Gives each array of arrays of descriptors one dimension",
    |module, _| flatten_descriptor_arrays(module),
)];

const NAME: &str = "flatten-descriptor-arrays";

/// Replaces each array of arrays of descriptors by an array of its elements, row after row.
///
/// # Errors
/// If the length of a row is a specialization constant, or a row is used for more than its elements.
pub fn flatten_descriptor_arrays(module: &mut Module) -> Result<bool, PassError> {
    let nested = globals_where(module, |var| is_multidimensional(module, var));
    if nested.is_empty() {
        return Ok(false);
    }
    Job::all_or_nothing(NAME, module, |module, job| {
        let mut flat = FxHashMap::default();
        for var in nested {
            let variable = module.variable(var).clone();
            let Some(ty) = flattened(module, variable.ty()) else {
                let name = describe(module, var);
                return Err(job.error(format!("the length of {name} is not known")));
            };
            let mode = variable.mode();
            flat.insert(var, vec![module.add_variable(variable.retyped(ty, mode))]);
        }
        inline_if_passed(module, |var| flat.contains_key(&var))?;
        module.try_for_each_body(|b| {
            split_descriptor_loads(b, job, |var| flat.contains_key(&var))?;
            b.rewrite_each(|b, inst| flat_element(b, inst, &flat));
            remove_unused_derivations(b);
            Ok(true)
        })?;
        replace_globals(module, job, &flat).map(|()| true)
    })
}

pub(crate) fn is_multidimensional(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let row = module.as_array(variable.ty()).map(|array| array.element);
    row.is_some_and(|row| module.as_array(row).is_some())
        && match variable.mode() {
            Modes::UNIFORM => is_handle(module, module.innermost_element(variable.ty())),
            mode => mode == Modes::UBO || mode == Modes::SSBO,
        }
}

fn flattened(module: &mut Module, ty: Type) -> Option<Type> {
    let mut array = module.as_array(ty)?.clone();
    while let Some(row) = module.as_array(array.element) {
        let count = row.length.known().ok()?;
        if array.length != Length::Runtime {
            array.length = Length::Known(array.length.known().ok()?.checked_mul(count)?);
        }
        array.element = row.element;
    }
    Some(module.array_type(array))
}

/// The address in the flat array, if an instruction makes that of one descriptor in a nested one.
fn flat_element(b: &mut Builder, inst: Value, flat: &FxHashMap<Var, Vec<Var>>) -> Option<Value> {
    (b.op(inst) == Op::DerefArray).then_some(())?;
    let var = flat.get(&b.deref_root(inst).as_var()?)?[0];
    if !is_descriptor_group(b.code(), b.arg(inst, 0)) || is_descriptor_group(b.code(), inst) {
        return None;
    }
    let (mut position, mut marks) = (None, Flags::empty());
    let folds = std::mem::replace(&mut b.fold, true);
    for &step in DerefPath::of(b.code(), inst).derefs() {
        let index = b.convert(b.arg(step, 1), BaseType::Int, BaseType::Int, 32);
        marks |= (b.flags(step) | b.flags(index)) & Flags::NON_UNIFORM;
        let length = b.module().part_count(b.pointee(b.arg(step, 0))).unwrap_or_default();
        position = Some(position.map_or(index, |row: Value| {
            let start = b.imul(row, length);
            b.iadd(start, index)
        }));
    }
    b.fold = folds;
    let element = b.deref_array(var, position?);
    b.set_flags(element, marks);
    Some(element)
}

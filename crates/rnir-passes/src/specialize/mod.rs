//! Fixes specialization constants, and computes the constants that follow from them.
//!
//! With `count` set to 4:
//!
//! ```text
//! count = spec u32 id 0 default 1
//! twice = OpIMul count, 2             ->     shared tile: f32[8]
//! shared tile: f32[twice]                    %1 = ult %0, 4
//! %1 = ult %0, count
//! ```
//!
//! Array lengths, workgroup sizes, decorations and execution modes follow. Instructions stay as
//! they are, so run the optimizer afterwards. Types change, and so the module is rebuilt: every id
//! from before is void.

mod values;
mod variants;

use rnir_ir::analysis::{Features, fold_operation};
use rnir_ir::{Constant, Importer, Length, Module, Op, Walk};
pub use values::{SpecKey, SpecValue, Specialization};
pub use variants::Variants;

use crate::PassError;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "specialize",
    "Computes the operations on constants that depend on no open specialization constant",
    |module, context| {
        let mut values = Specialization::new();
        if context.settings.flag("freeze") {
            values = values.freeze_rest();
        }
        specialize(module, &values)
    },
)
.with_options(&[PassOption::flag("freeze", "First fix every one at its default")])];

/// Fixes the constants that `values` names, leaves the others open, and computes every operation
/// on constants that no longer depends on an open one. Tells whether there was any to fix or compute.
///
/// ```
/// # mod rnir { pub use {rnir_ir::*, rnir_passes::*}; }
/// use rnir::{Module, Specialization, Type, specialize};
///
/// let mut module = Module::new();
/// let width = module.add_spec_constant(Type::U32, Some(0), 1);
/// module.workgroup_size = Some(module.const_composite(Type::U32.with_components(3), &[width; 3]));
///
/// specialize(&mut module, &Specialization::new().set(0, 4))?;
/// assert_eq!(module.as_bits(module.workgroup_size.unwrap()), Some(&[4, 4, 4][..]));
/// # Ok::<(), rnir_passes::PassError>(())
/// ```
///
/// # Errors
/// If a value does not suit its constant's type, or gives an array a length that it cannot have.
pub fn specialize(module: &mut Module, values: &Specialization) -> Result<bool, PassError> {
    if !module.constants().any(|constant| module.is_open(constant)) {
        return Ok(false);
    }
    let (copy, progress) = copy_with(module, values)?;
    if progress {
        *module = copy;
    }
    Ok(progress)
}

/// As [`specialize`], but into a new module. It costs no more.
pub fn specialized(module: &Module, values: &Specialization) -> Result<Module, PassError> {
    Ok(copy_with(module, values)?.0)
}

/// Gives the constants that `values` names other defaults, and leaves them open. Tells whether
/// any default changed.
///
/// # Errors
/// If a value does not suit its constant's type.
pub fn set_spec_defaults(module: &mut Module, values: &Specialization) -> Result<bool, PassError> {
    let mut changes = Vec::new();
    for spec in module.constants() {
        if let Constant::Spec { default, .. } = module.constant(spec) {
            let bits = values.bits_for(module, spec)?;
            changes.extend(bits.filter(|&bits| bits != default).map(|bits| (spec, bits)));
        }
    }
    changes.iter().for_each(|&(spec, bits)| module.set_spec_default(spec, bits));
    Ok(!changes.is_empty())
}

fn copy_with(source: &Module, values: &Specialization) -> Result<(Module, bool), PassError> {
    let mut target = Module::new();
    let mut importer = Importer::new(source, &mut target);
    let progress = fix_constants(source, &mut importer, values)?;
    finish_copy(source, importer, progress)?;
    Ok((target, progress))
}

/// Gives the importer a substitute for each constant that is fixed, and tells whether there was one.
fn fix_constants(
    source: &Module,
    importer: &mut Importer,
    values: &Specialization,
) -> Result<bool, PassError> {
    let (features, mut progress) = (Features::of(source), false);
    for constant in source.constants().filter(|&constant| source.is_open(constant)) {
        let ty = source.constant_type(constant);
        let fixed = if let Constant::Operation(operation, args) = source.constant(constant) {
            let args: Vec<_> = args.iter().map(|&arg| importer.constant(arg)).collect();
            let ty = importer.ty(ty);
            fold_operation(importer.target(), features, ty, source.generic(operation), &args)
        } else {
            values.bits_for(source, constant)?.map(|bits| importer.target().const_splat(ty, bits))
        };
        if let Some(fixed) = fixed {
            importer.bind_constant(constant, fixed);
            progress = true;
        }
    }
    Ok(progress)
}

fn finish_copy(source: &Module, mut importer: Importer, is_changed: bool) -> Result<(), PassError> {
    importer.module();
    let has_open_length =
        |ty| source.as_array(ty).is_some_and(|array| matches!(array.length, Length::Spec(_)));
    if is_changed && source.types().any(has_open_length) {
        mend_arrays(importer.target())?;
    }
    Ok(())
}

/// Deals with arrays whose lengths have just become known.
fn mend_arrays(module: &mut Module) -> Result<(), PassError> {
    for array in module.types().filter_map(|ty| module.as_array(ty)) {
        let is_possible = match array.length {
            Length::Spec(length) => module.is_open(length),
            Length::Known(length) => i32::try_from(length).is_ok(),
            Length::Runtime => true,
        };
        if !is_possible {
            return Err(error("an array's length would be zero, negative or above 2^31"));
        }
    }
    // Two array types that differed only in how their lengths were given are now one.
    module.for_each_body(|b| {
        let mut walk = Walk::new(b.root());
        while let Some(inst) = walk.next_instruction(b) {
            if b.op(inst) == Op::CopyLogical && b.ty(inst) == b.ty(b.arg(inst, 0)) {
                let same = b.arg(inst, 0);
                b.replace_and_remove(inst, same);
            }
        }
        false
    });
    // A variable may have outgrown the limits, or an array lost a part that the code names.
    module.validate().map_err(|fault| error(format!("with these array lengths, {fault}")))
}

fn error(reason: impl Into<String>) -> PassError {
    PassError::new("specialize", reason)
}

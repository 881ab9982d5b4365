//! `lower-vars-to-scratch`: variables that are indexed dynamically move to scratch memory.
//!
//! ```text
//! %0 = deref_array @table, %i     =>  %0 = imul %i, 16
//! %1 = load_deref %0                  %1 = load_scratch %0 (align=4)
//! ```
//!
//! Run `lower-var-copies` and `inline` first: it passes over a variable with any use but loads and
//! stores. It also leaves those that hold handles or pointers, or whose length is open.

use rnir_ir::{Modes, Module, Packing};

use super::explicit_io::lower_variables;
use super::support::{Job, Usage, VariableUses, is_plain_data};
use crate::PassError;

/// Moves the dynamically indexed variables of `modes` that take more than `threshold` bytes to
/// scratch memory, in order of first use, and grows the module's `scratch_size`.
///
/// They get the natural layout, in which a bool takes 32 bits. Initializers become stores.
pub fn lower_vars_to_scratch(
    module: &mut Module,
    modes: Modes,
    threshold: u32,
) -> Result<bool, PassError> {
    Job::all_or_nothing("lower-vars-to-scratch", module, |module, job| {
        if !Modes::LOCAL.contains(modes) {
            return Err(job.error("only function and private variables can move to scratch memory"));
        }
        let uses = VariableUses::new(module);
        let mut vars = uses.order.clone();
        vars.retain(|&var| {
            let (ty, mode) = (module.variable(var).ty(), module.variable(var).mode());
            modes.contains(mode)
                && uses.of(var) == Some(Usage::INDEXED)
                && is_plain_data(module, ty)
                && module
                    .size_and_align(ty, Packing::Scalar)
                    .is_ok_and(|(size, _)| size > threshold)
        });
        lower_variables(module, &vars, Modes::empty(), job)
    })
}

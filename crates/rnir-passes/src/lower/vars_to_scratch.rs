//! `lower-vars-to-scratch`: variables that are indexed dynamically move to scratch memory.
//!
//! ```text
//! %0 = deref_array @table, %i     =>  %0 = umin %i, 7
//! %1 = load_deref %0                  %1 = imul %0, 16
//!                                     %2 = load_scratch %1 (align=4)
//! ```
//!
//! Run `lower-var-copies` and `inline` first: it passes over a variable with any use but loads and
//! stores. It also leaves those that hold handles or pointers, or whose length is open.

use rnir_ir::{Builder, Modes, Module, Op, Packing, Rewrite, Value, Var};
use rustc_hash::FxHashSet;

use super::explicit_io::lower_variables;
use super::support::{Job, Usage, VariableUses, is_plain_data};
use crate::PassError;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-vars-to-scratch",
    "Moves dynamically indexed variables to scratch memory",
    |module, PassContext { settings, .. }| {
        let threshold = settings.number("threshold").unwrap_or_default();
        lower_vars_to_scratch(module, settings.modes("modes"), threshold)
    },
)
.with_options(&[
    PassOption::modes("modes", "The variables to move").or("function+private"),
    PassOption::number("threshold", "Leave those of at most so many bytes").or("0"),
])];

/// Moves the dynamically indexed variables of `modes` that take more than `threshold` bytes to
/// scratch memory, in order of first use, and grows the module's `scratch_size`.
///
/// They get the natural layout, in which a bool takes 32 bits. Initializers become stores.
/// Indices are clamped, so that one out of range cannot reach another variable.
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
        let moved: FxHashSet<Var> = vars.iter().copied().collect();
        if !moved.is_empty() {
            module.for_each_body(|b| b.rewrite_each(|b, inst| clamp_index(b, inst, &moved)));
        }
        lower_variables(module, &vars, Modes::empty(), job)
    })
}

/// A driver can keep an access inside a variable only while it knows where that ends.
fn clamp_index(b: &mut Builder, inst: Value, moved: &FxHashSet<Var>) -> Rewrite {
    if b.op(inst) == Op::DerefArray
        && b.deref_root(inst).as_var().is_some_and(|var| moved.contains(&var))
        && let Some(count) = b.module().part_count(b.pointee(b.arg(inst, 0)))
        && let index = b.arg(inst, 1)
        && let last = u64::from(count.saturating_sub(1))
        && last < u64::MAX >> (64 - b.ty(index).bits())
    {
        let clamped = match b.module().as_u64(index) {
            Some(known) => b.imm_as(b.ty(index), known.min(last)),
            None => b.umin(index, last),
        };
        b.set_arg(inst, 1, clamped);
    }
    Rewrite::Keep
}

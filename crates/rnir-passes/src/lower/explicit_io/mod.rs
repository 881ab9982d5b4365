//! `lower-explicit-io`: derefs become addresses, and their accesses those of one kind of memory.
//!
//! ```text
//! %0 = deref_struct @buffer, 1    =>  %0 = resource_index 0 (binding=2)
//! %1 = deref_array %0, %i             %1 = imul %i, 16
//! %2 = load_deref %1                  %2 = iadd %1, 64
//!                                     %3 = load_ssbo %0, %2
//! ```
//!
//! The lengths of arrays in shared and scratch memory must be known. A deref stays only where a
//! generic instruction takes it or made its root, and a shared variable then has its offset as its
//! driver location.

mod access;
mod address;
mod placement;
mod pointers;

use rnir_ir::{Modes, Module, Rewrite, Var};

use super::support::{
    Job, Usage, VariableUses, lower_bodies, remove_unused, split_access, store_initializers,
};
use crate::PassError;
use crate::pass::{PassInfo, PassOption};
use address::Addresses;
use placement::Placement;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-explicit-io",
    "Turns derefs into addresses, and loads, stores and atomics of each kind of memory",
    |module, context| lower_explicit_io(module, context.settings.modes("modes")),
)
.with_options(&[
    PassOption::modes("modes", "The memory to lower").or("ubo+ssbo+push-constant+shared+global")
])
.leaving_spirv()];

const BUFFERS: Modes = Modes::UBO.union(Modes::SSBO);
/// The modes that a generic pointer can tell apart.
const GENERIC: Modes = Modes::GLOBAL.union(Modes::SHARED).union(Modes::LOCAL);
/// The modes that can be lowered.
pub(super) const ADDRESSABLE: Modes =
    BUFFERS.union(GENERIC).union(Modes::PUSH_CONSTANT).union(Modes::CONSTANT);

/// Turns the derefs of `modes` into addresses, and the loads, stores and atomics through them into
/// the intrinsics of each kind of memory.
///
/// | Mode | Address | Layout |
/// |---|---|---|
/// | UBO, SSBO | a `resource_index` and an offset | the type's own |
/// | push constant | an offset | the type's own |
/// | global | 64 bits | the type's own |
/// | shared | an offset below `shared_size` | natural |
/// | function, private | an offset below `scratch_size` | natural |
/// | constant | an offset in `constant_data` | natural |
///
/// A generic pointer, one of several modes, is 64 bits. The top two are 1 for shared memory and 2
/// for scratch, and each access tests them. All of its modes must be lowered together.
pub fn lower_explicit_io(module: &mut Module, modes: Modes) -> Result<bool, PassError> {
    Job::all_or_nothing("lower-explicit-io", module, |module, job| {
        if !ADDRESSABLE.contains(modes) {
            return Err(
                job.error(format!("memory of the mode `{}` has no addresses", modes - ADDRESSABLE))
            );
        }
        let uses = VariableUses::new(module);
        let carried = if uses.carries_opaque(module) { modes - Modes::LOCAL } else { modes };
        let can_move = |&var: &Var| {
            let (mode, usage) = (module.variable(var).mode(), uses.of(var).unwrap_or_default());
            let stays = usage.contains(Usage::OPAQUE)
                || usage.contains(Usage::CARRIED) && !carried.contains(mode);
            modes.contains(mode) && !(Modes::LOCAL.contains(mode) && stays)
        };
        let vars: Vec<Var> = uses.order.iter().copied().filter(can_move).collect();
        lower_variables(module, &vars, carried, job)
    })
}

/// Lowers the derefs of some variables, and all that start at other pointers into `carried`.
pub(super) fn lower_variables(
    module: &mut Module,
    vars: &[Var],
    carried: Modes,
    job: &mut Job,
) -> Result<bool, PassError> {
    let placement = Placement::new(module, vars, carried, job)?;
    let private = placement.initialized(module, module.globals(), Modes::PRIVATE);
    let mut progress = pointers::retype_signatures(module, carried);
    progress |= lower_bodies(module, |b| {
        let mut initialized = placement.initialized(b.module(), b.locals(), Modes::FUNCTION);
        if b.module().is_entry(b.function()) {
            placement.clear_shared(b);
            initialized.extend(&private);
        }
        store_initializers(b, initialized, job)?;
        let split = b.try_rewrite_each(|b, inst| {
            let is_covered = b.args(inst).any(|arg| placement.covers(b, arg));
            if is_covered { split_access(b, inst, job) } else { Ok(Rewrite::Keep) }
        })?;
        let carries = pointers::carry_as_bits(b, carried, job)?;
        let mut addresses = Addresses::new(&placement, job);
        let lowered = b.try_rewrite_each(|b, inst| access::lower(b, inst, &mut addresses))?;
        // Derefs that nothing uses must not outlive their variable.
        let swept = remove_unused(b, |b, inst| b.op(inst).is_deref() && placement.covers(b, inst));
        Ok(split | carries | lowered | swept)
    })?;
    Ok(placement.retire_variables(module, vars, job)? | progress)
}

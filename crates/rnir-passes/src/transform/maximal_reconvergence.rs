//! `maximal-reconvergence`: entry points gain or lose the execution mode MaximallyReconvergesKHR.

use rnir_ir::spv::ExecutionMode;
use rnir_ir::{EntryMode, Module};

use super::support::set_extension;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "maximal-reconvergence",
    "Asks for maximal reconvergence in every entry point",
    |module, context| Ok(set_maximal_reconvergence(module, !context.settings.flag("remove"))),
)
.with_options(&[PassOption::flag("remove", "Takes the request away instead")])];

/// Gives every entry point the mode MaximallyReconvergesKHR or takes it away, with its extension.
pub fn set_maximal_reconvergence(module: &mut Module, is_wanted: bool) -> bool {
    const MODE: ExecutionMode = ExecutionMode::MAXIMALLY_RECONVERGES_KHR;
    let is_wanted = is_wanted && !module.entry_points.is_empty();
    let mut progress = set_extension(module, "SPV_KHR_maximal_reconvergence", is_wanted);
    for entry in module.entry_points.iter_mut().filter(|it| it.mode(MODE).is_some() != is_wanted) {
        entry.modes.retain(|found| found.mode != MODE);
        entry.modes.extend(is_wanted.then(|| EntryMode { mode: MODE, operands: Vec::new() }));
        progress = true;
    }
    progress
}

//! Every pass that has a name. A new pass is one entry.

use super::PassInfo as Pass;

/// The passes that a [`Pipeline`](crate::Pipeline) can name.
pub fn passes() -> &'static [Pass] {
    PASSES
}

const PASSES: &[Pass] = &[
    // Optimization.
    Pass::new(
        "optimize",
        "The default pipeline: every optimization, until none finds more",
        |module, call| call.optimizer.run(module, call.options),
    ),
    // Lowering.
];

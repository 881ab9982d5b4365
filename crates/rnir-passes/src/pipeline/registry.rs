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
    Pass::new(
        "specialize",
        "Computes the operations on constants that depend on no open specialization constant",
        |module, call| {
            let mut values = crate::Specialization::new();
            if call.settings.flag("freeze") {
                values = values.freeze_rest();
            }
            crate::specialize(module, &values)
        },
    )
    .with_options(&[super::PassOption::flag("freeze", "First fix every one at its default")]),
    // Lowering.
];

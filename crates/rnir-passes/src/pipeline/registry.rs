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
    Pass::new("inline", "Replaces calls by their callees' bodies", |module, _| {
        crate::inline(module)
    }),
    Pass::new(
        "split-vars",
        "Splits struct, array and matrix variables into their parts",
        |module, _| Ok(crate::split_vars(module)),
    ),
    Pass::new("promote-vars", "Turns local variables into SSA values", |module, _| {
        Ok(crate::promote_vars(module))
    }),
    Pass::new(
        "opt-arrays",
        "Makes tables of constant arrays, and reads copied arrays from the original",
        |module, _| Ok(crate::opt_arrays(module)),
    ),
    Pass::new(
        "copy-prop",
        "Reads through moves, vectors, composites and trivial phis",
        |module, _| Ok(crate::copy_prop(module)),
    ),
    Pass::new(
        "forward-loads",
        "Replaces loads by known values, and removes or joins stores",
        |module, _| Ok(crate::forward_loads(module)),
    ),
    Pass::new("constant-fold", "Computes what has only constant arguments", |module, _| {
        Ok(crate::constant_fold(module))
    }),
    Pass::new("cse", "Replaces instructions by equal, earlier ones", |module, _| {
        Ok(crate::cse(module))
    }),
    Pass::new(
        "simplify-branches",
        "Resolves known branches, and removes control flow that decides nothing",
        |module, _| Ok(crate::simplify_branches(module)),
    ),
    Pass::new("peephole-select", "Turns small ifs into selects", |module, _| {
        Ok(crate::peephole_select(module))
    }),
    Pass::new(
        "dce",
        "Removes dead instructions, constructs, components, members and stores",
        |module, _| Ok(crate::dce(module)),
    ),
    Pass::new(
        "remove-dead-functions",
        "Removes the functions that no entry point reaches",
        |module, _| crate::remove_dead_functions(module),
    ),
    Pass::new(
        "remove-dead-variables",
        "Removes unused globals and specialization constants",
        |module, call| Ok(crate::remove_dead_variables(module, call.options)),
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
    Pass::new(
        "strip-nonsemantic",
        "Drops debugPrintfEXT and HLSL's reflection decorations",
        |module, _| Ok(crate::strip_nonsemantic(module)),
    ),
    // Lowering.
];

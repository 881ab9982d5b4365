//! Loop analysis and the passes that use it.

mod licm;
mod trips;
mod unroll;

use crate::pass::{PassInfo, PassOption};
pub use licm::licm;
pub(super) use licm::{Hoisting, hoist_invariants};
pub use unroll::unroll;
pub(super) use unroll::{Unrolling, unroll_loops};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("unroll", "Unrolls counted loops", |module, context| {
        Ok(unroll(module, context.settings.number("limit").unwrap_or_default()))
    })
    .with_options(&[PassOption::number(
        "limit",
        "The most operations that a loop may become, unless it asks to be unrolled",
    )
    .or("256")]),
    PassInfo::new("licm", "Moves invariant code out of loops", |module, _| Ok(licm(module))),
];

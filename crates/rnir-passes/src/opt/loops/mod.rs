//! Loop analysis and the passes that use it.

mod licm;
mod trips;
mod unroll;

pub(super) use licm::hoist_invariants;
pub use licm::licm;
pub use unroll::unroll;
pub(super) use unroll::{Unrolling, unroll_loops};

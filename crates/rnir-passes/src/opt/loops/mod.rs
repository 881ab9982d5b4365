//! Loop analysis and the passes that use it.

mod licm;
mod trips;
mod unroll;

pub(crate) use licm::hoist_invariants;
pub(crate) use unroll::{Unrolling, unroll_loops};

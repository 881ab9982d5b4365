//! The optimizer, and the passes that it is made of.

mod control;
mod dead;
mod inline;
mod ledger;
mod loops;
mod optimizer;
mod phis;
mod sweep;
mod tree;
mod types;
mod vars;

pub use dead::{dce, remove_dead_variables};
pub use inline::inline;
pub use inline::inline_call;
pub use inline::remove_dead_functions;
pub use loops::{licm, unroll};
pub use optimizer::{OptimizeOptions, Optimizer};
pub use sweep::{
    algebraic, constant_fold, copy_prop, cse, forward_loads, peephole_select, simplify_branches,
};
pub use vars::{opt_arrays, promote_vars, split_vars};

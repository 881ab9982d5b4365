//! The optimizer, and the passes that it is made of.
//!
//! Each `pub mod` is [a pass](crate::pass), or several that share their machinery.

pub(crate) mod control;
pub mod dead;
pub mod inline;
pub mod loops;
pub(crate) mod optimizer;
mod phis;
mod regroup;
pub mod strip_nonsemantic;
pub mod sweep;
pub(crate) mod tree;
mod types;
pub mod vars;
mod worklist;

//! Rewrites of control flow. The sweep calls those of single constructs as it meets them.

pub(super) mod branches;
pub(super) mod breaks;
pub(crate) mod detours;
pub(super) mod loops;
pub(super) mod portable;
pub(super) mod select;
pub(super) mod switches;

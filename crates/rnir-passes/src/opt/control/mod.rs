//! Rewrites of single constructs, which the sweep calls as it meets them.

pub(super) mod branches;
pub(super) mod breaks;
pub(super) mod loops;
pub(super) mod select;
pub(super) mod switches;

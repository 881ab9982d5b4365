//! The registry, and the function of each pass in it.

use std::sync::LazyLock;

pub use crate::pass::{PassInfo, PassOption};

// This exports what each `pub mod` in the folders of passes does, and lists their passes as `GROUPS`.
include!(concat!(env!("OUT_DIR"), "/passes.rs"));

/// The passes that a [`Pipeline`](crate::Pipeline) can name: first those that optimize, then those
/// that legalize and transform, and last those that lower.
pub fn registered() -> &'static [PassInfo] {
    static ALL: LazyLock<Vec<PassInfo>> = LazyLock::new(|| {
        let first = [crate::opt::optimizer::PASSES, crate::specialize::PASSES];
        [first.concat(), GROUPS.concat()].concat()
    });
    &ALL
}

//! `lower-var-copies`: a copy becomes a load and a store per vector.
//!
//! ```text
//! %0 = deref_wildcard @to         =>  %0 = deref_array @to, 0
//! %1 = deref_wildcard @from           %1 = deref_array @from, 0
//! copy_deref %0, %1                   %2 = load_deref %1
//!                                     store_deref %0, %2
//!                                     ...
//! ```
//!
//! It needs nothing, and leaves only the copies of arrays of unknown length and of untyped pointers.

use rnir_ir::{Intrinsic, Module, Rewrite};

use super::support::{Job, lower_bodies, split_access};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-var-copies",
    "Turns copies into loads and stores of vectors",
    |module, _| lower_var_copies(module),
)];

/// Turns each copy into loads and stores of scalars and vectors. Wildcards pair up in order.
pub fn lower_var_copies(module: &mut Module) -> Result<bool, PassError> {
    let mut job = Job::new("lower-var-copies", module);
    lower_bodies(module, |b| {
        b.try_rewrite_each(|b, inst| match b.op(inst).intrinsic() {
            Some(Intrinsic::CopyDeref) => split_access(b, inst, &mut job),
            _ => Ok(Rewrite::Keep),
        })
    })
}

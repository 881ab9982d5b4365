//! `split-var-copies`: a copy of a composite becomes one per leaf.
//!
//! ```text
//! copy_deref @to, @from           =>  %0 = deref_struct @to, 0
//!                                     %1 = deref_struct @from, 0
//!                                     %2 = deref_wildcard %0
//!                                     %3 = deref_wildcard %1
//!                                     copy_deref %2, %3
//!                                     ...
//! ```
//!
//! It needs nothing, and leaves copies of scalars, vectors, handles and arrays of unknown length.

use rnir_ir::{Builder, Module, Rewrite, Value};

use super::support::{Copying, Job, composite_parts, lower_bodies};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "split-var-copies",
    "Splits copies of composites into one per leaf, with wildcards",
    |module, _| split_var_copies(module),
)];

/// Splits each copy of a composite into one per scalar or vector member, with wildcards for arrays
/// and matrices. The two sides may differ in layout, and each keeps its access flags.
pub fn split_var_copies(module: &mut Module) -> Result<bool, PassError> {
    let mut job = Job::new("split-var-copies", module);
    lower_bodies(module, |b| {
        b.try_rewrite_each(|b, inst| {
            let Some(copying) = Copying::of(b, inst) else { return Ok(Rewrite::Keep) };
            let (to, from) = (b.arg(inst, 0), b.arg(inst, 1));
            if composite_parts(b.module(), b.pointee(to)).is_none() {
                return Ok(Rewrite::Keep);
            }
            job.grow(b.module().scalar_count(b.pointee(to)).into())?;
            split(b, copying, to, from);
            Ok(Rewrite::Remove)
        })
    })
}

fn split(b: &mut Builder, copying: Copying, to: Value, from: Value) {
    let ty = b.pointee(to);
    match composite_parts(b.module(), ty) {
        None => copying.copy(b, to, from),
        Some(members) if b.module().as_struct(ty).is_some() => {
            for member in 0..members {
                let (to, from) = (b.deref_struct(to, member), b.deref_struct(from, member));
                split(b, copying, to, from);
            }
        }
        Some(_) => {
            let (to, from) = (b.deref_wildcard(to), b.deref_wildcard(from));
            split(b, copying, to, from);
        }
    }
}

//! The lowering passes, which take a shader step by step to classic NIR.
//!
//! Each `pub mod` is [a pass](crate::pass).

pub mod classic;
pub mod composites;
pub mod divergence;
pub mod explicit_io;
pub mod from_ssa;
pub mod indirect_derefs;
pub mod input_attachments;
pub mod io;
pub mod scalarize;
pub mod split_var_copies;
pub(crate) mod support;
pub mod tex;
pub mod var_copies;
pub mod vars_to_scratch;

//! The lowering passes, which take a shader step by step to classic NIR.
//!
//! Each `pub mod` is [a pass](crate::pass).

pub mod addresses;
pub mod alignment;
pub mod alu;
pub mod bit_size;
pub mod bools;
pub mod bounds;
pub mod classic;
pub mod composites;
pub mod control_flow;
pub mod discard;
pub mod divergence;
pub mod doubles;
pub mod explicit_io;
pub mod explicit_types;
pub mod from_ssa;
pub mod idiv;
pub mod indirect_derefs;
pub mod input_attachments;
pub mod int64;
pub mod io;
pub mod io_slots;
pub mod io_temporaries;
pub mod join_accesses;
pub mod mem_access;
pub mod non_uniform;
pub mod placement;
pub mod preamble;
pub mod read_only;
pub mod scalarize;
pub mod split_var_copies;
pub mod subgroups;
pub(crate) mod support;
pub mod system_values;
pub mod target;
pub mod tex;
pub mod tex_handles;
pub mod undef;
pub mod var_copies;
pub mod vars_to_scratch;
pub mod vectorize;

//! Tests of the IR through its public API.

mod alu;
mod generic_effects;
mod validate;

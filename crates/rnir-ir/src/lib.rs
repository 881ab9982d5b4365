//! The shader IR of rnir: types, instructions, builder and validator.

pub mod spv;
mod types;

pub use types::{BaseType, Type};

//! The shader IR of rnir: types, instructions, builder and validator.

mod types;

pub use types::{BaseType, Type};

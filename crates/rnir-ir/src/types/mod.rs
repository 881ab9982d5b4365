//! Types.

mod id;

pub use id::{BaseType, Type};

//! The SPIR-V reader and writer of rnir.

mod read;

pub use read::{ReadError, ReadErrorKind, Reader, read};

//! The SPIR-V reader and writer of rnir.

mod read;
mod write;

pub use read::{ReadError, ReadErrorKind, Reader, read};
pub use write::{WriteError, Writer, write};

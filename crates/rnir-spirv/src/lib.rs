//! The SPIR-V reader and writer of rnir.

mod read;
mod words;
mod write;

pub use read::{ReadError, ReadErrorKind, Reader, read};
pub use words::{canonicalize_ids, salvage};
pub use write::{WriteError, Writer, write};

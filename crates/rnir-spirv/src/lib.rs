//! The SPIR-V reader and writer of rnir.

mod canonical_ids;
mod read;
mod write;

pub use canonical_ids::canonicalize_ids;
pub use read::{ReadError, ReadErrorKind, Reader, read};
pub use write::{WriteError, Writer, write};

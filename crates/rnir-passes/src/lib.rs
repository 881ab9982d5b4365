//! The optimizer and the lowering passes of rnir.

mod error;

pub use error::PassError;

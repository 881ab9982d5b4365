//! The one error type of the library.

use crate::{BinaryError, ParseError, PassError, PipelineError, ReadError, WriteError};

/// Why a shader could not be read, changed or written. Its text says where and why.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is in none of the three [forms](crate::Form). This is what it seems to be.
    #[error("expected SPIR-V, .nir or .nirb, found {0}")]
    Foreign(&'static str),
    /// The input has more bytes than this [limit](crate::Limits::file_size).
    #[error("the input exceeds the file size limit of {0} bytes")]
    TooLarge(usize),
    /// The output would have more bytes than that limit, and so could not be read back.
    #[error("the output would exceed the file size limit of {0} bytes")]
    OutputTooLarge(usize),
    /// Source code did not compile. These are the compiler's messages, or why it did not run.
    #[error("{0}")]
    Compile(String),
    /// SPIR-V could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// SPIR-V could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
    /// `.nir` text could not be read.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// A `.nirb` file could not be read or written.
    #[error(transparent)]
    Binary(#[from] BinaryError),
    /// A pass could not do its work.
    #[error(transparent)]
    Pass(#[from] PassError),
    /// A list of passes has a mistake.
    #[error(transparent)]
    Pipeline(#[from] PipelineError),
    /// A name or value that the caller gave means nothing.
    #[error("{0}")]
    Argument(String),
}

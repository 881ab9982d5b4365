//! Why bytes are no `.nirb` file, or a module cannot become one.

use std::fmt;

use rnir_ir::ValidationError;

/// A `.nirb` file could not be read or written. The message says where and why.
#[derive(Clone, Debug)]
pub struct BinaryError(Box<(Option<usize>, Fault)>);

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("not a .nirb file: it does not start with NIRB")]
    Foreign,
    #[error("the file has format version {0}, and this rnir reads up to version {known}", known = super::VERSION)]
    Version(u8),
    #[error("the file is damaged: its checksum does not match")]
    Checksum,
    #[error("the file ends too soon")]
    Truncated,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("the shader passes the limit on {0}")]
    Limit(&'static str),
    #[error("the stored shader is not valid: {0}")]
    Invalid(ValidationError),
    #[error("expected one stored function, found a whole shader")]
    NoFunction,
    #[error("cannot store {0}")]
    Unstorable(&'static str),
}

impl BinaryError {
    #[cold]
    pub(super) fn new(fault: Fault) -> Self {
        Self(Box::new((None, fault)))
    }

    #[cold]
    pub(super) fn at(offset: usize, fault: Fault) -> Self {
        Self(Box::new((Some(offset), fault)))
    }

    /// The byte at which reading stopped, if the fault lies at one.
    pub fn offset(&self) -> Option<usize> {
        self.0.0
    }
}

impl fmt::Display for BinaryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (Some(offset), fault) => write!(f, "byte {offset}: {fault}"),
            (None, fault) => fault.fmt(f),
        }
    }
}

impl std::error::Error for BinaryError {}

//! Why a pass cannot run.

/// A pass could not do its work. The module is still valid, and does what it did.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pass}: {reason}")]
pub struct PassError {
    pass: String,
    reason: String,
}

impl PassError {
    /// An error of the named pass. The reason says what is wrong, or what must run first.
    pub fn new(pass: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { pass: pass.into(), reason: reason.into() }
    }

    /// The name of the pass.
    pub fn pass(&self) -> &str {
        &self.pass
    }
}

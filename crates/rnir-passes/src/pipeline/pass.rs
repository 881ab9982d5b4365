//! An entry of the registry.

use rnir_ir::Module;

use super::option::{PassOption, Settings};
use crate::{OptimizeOptions, Optimizer, PassError};

/// What a registered pass is given beside the module.
pub(crate) struct Call<'a> {
    /// Scratch memory that lives as long as the pipeline.
    pub optimizer: &'a mut Optimizer,
    /// What the pipeline must keep and may assume.
    pub options: &'a OptimizeOptions,
    /// The values of the pass's own options.
    pub settings: &'a Settings,
}

pub(crate) type PassFn = fn(&mut Module, Call<'_>) -> Result<bool, PassError>;

#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    Function(PassFn),
    Sequence(&'static str),
}

/// A pass that a [`Pipeline`](crate::Pipeline) can name.
#[derive(Debug)]
pub struct PassInfo {
    name: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    pub(super) definition: Definition,
}

impl PassInfo {
    pub(super) const fn new(name: &'static str, summary: &'static str, run: PassFn) -> Self {
        Self { name, summary, options: &[], definition: Definition::Function(run) }
    }

    /// A name for a list of other passes, which observers see one by one.
    pub(super) const fn sequence(
        name: &'static str,
        summary: &'static str,
        list: &'static str,
    ) -> Self {
        Self { name, summary, options: &[], definition: Definition::Sequence(list) }
    }

    pub(super) const fn with_options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// The name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The options that may follow its name.
    pub fn options(&self) -> &'static [PassOption] {
        self.options
    }
}

/// What a pass returns: whether it changed the module, as a `bool` or a `Result<bool, PassError>`.
pub trait PassResult: sealed::Sealed {}

impl PassResult for bool {}
impl PassResult for Result<bool, PassError> {}

mod sealed {
    use crate::PassError;

    pub trait Sealed {
        fn into_result(self) -> Result<bool, PassError>;
    }

    impl Sealed for bool {
        fn into_result(self) -> Result<bool, PassError> {
            Ok(self)
        }
    }

    impl Sealed for Result<bool, PassError> {
        fn into_result(self) -> Self {
            self
        }
    }
}

//! What a pass says of itself, so that a pipeline can name it and the manual can list it.
//!
//! A pass is a file in `opt/`, `legalize/`, `transform/` or `lower/` with a constant `PASSES`, and
//! a `pub mod` line beside it. The build script gathers those into the [registry](crate::passes).

mod optimize_options;
mod option;
mod suggest;

use rnir_ir::Module;

pub use optimize_options::OptimizeOptions;
pub use option::PassOption;
pub(crate) use option::Settings;
pub(crate) use suggest::unknown;

use crate::PassError;

/// What a registered pass is given beside the module.
pub(crate) struct PassContext<'a> {
    /// What the pipeline must keep and may assume.
    pub options: &'a OptimizeOptions,
    /// The values of the pass's own options.
    pub settings: &'a Settings,
}

pub(crate) type PassFn = fn(&mut Module, PassContext<'_>) -> Result<bool, PassError>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Definition {
    Function(PassFn),
    /// The optimizer, whose scratch memory the pipeline keeps.
    Optimizer,
    /// A list of passes, and another for when the option `target` is given.
    Sequence(&'static str, Option<&'static str>),
}

/// A pass that a [`Pipeline`](crate::Pipeline) can name.
#[derive(Clone, Copy, Debug)]
pub struct PassInfo {
    name: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    keeps_spirv: bool,
    pub(crate) definition: Definition,
}

impl PassInfo {
    pub(crate) const fn new(name: &'static str, summary: &'static str, run: PassFn) -> Self {
        Self::defined(name, summary, Definition::Function(run))
    }

    pub(crate) const fn optimizer(name: &'static str, summary: &'static str) -> Self {
        Self::defined(name, summary, Definition::Optimizer)
    }

    const fn defined(name: &'static str, summary: &'static str, definition: Definition) -> Self {
        Self { name, summary, options: &[], keeps_spirv: true, definition }
    }

    /// A name for a list of other passes, which observers see one by one.
    pub(crate) const fn sequence(
        name: &'static str,
        summary: &'static str,
        list: &'static str,
    ) -> Self {
        Self::defined(name, summary, Definition::Sequence(list, None))
    }

    /// Gives a [sequence](Self::sequence) another list, which follows the setting of the target that
    /// its option `target` names.
    pub(crate) const fn or_for_target(self, list: &'static str) -> Self {
        let Definition::Sequence(plain, _) = self.definition else { panic!("not a sequence") };
        Self { definition: Definition::Sequence(plain, Some(list)), ..self }
    }

    pub(crate) const fn with_options(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }

    /// Says that SPIR-V has no form for what the pass makes.
    pub(crate) const fn leaving_spirv(self) -> Self {
        Self { keeps_spirv: false, ..self }
    }

    /// Whether its result can still be written as SPIR-V, unless an option says otherwise.
    pub fn keeps_spirv(&self) -> bool {
        self.keeps_spirv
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

//! The shape of the optimizer, until `opt/` replaces this file. It changes nothing.
#![allow(missing_docs)]

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OptimizeOptions {
    pub keep_bindings: bool,
    pub keep_interface: bool,
    pub keep_spec_constants: bool,
    pub optimize_size: bool,
    pub fast_math: bool,
}

#[derive(Debug, Default)]
pub struct Optimizer;

impl Optimizer {
    pub fn new() -> Self {
        Self
    }

    pub fn run(
        &mut self,
        _: &mut rnir_ir::Module,
        _: &OptimizeOptions,
    ) -> Result<bool, crate::PassError> {
        Ok(false)
    }
}

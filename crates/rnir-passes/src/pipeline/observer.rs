//! The hook around each pass.

use rnir_ir::Module;

use crate::PassError;

/// Looks at the module around each pass of a [`Pipeline`](crate::Pipeline), to print, time or check
/// it. An error ends the run.
#[allow(unused_variables)]
pub trait Observer {
    /// The named pass is about to run.
    fn before(&mut self, pass: &str, module: &Module) -> Result<(), PassError> {
        Ok(())
    }

    /// The named pass has run. The observer may put an equal module in its place, such as a copy.
    fn after(&mut self, pass: &str, module: &mut Module, changed: bool) -> Result<(), PassError> {
        Ok(())
    }
}

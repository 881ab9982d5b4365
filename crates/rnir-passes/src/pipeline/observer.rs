//! The hook around each pass.

use rnir_ir::Module;

use crate::PassError;

/// Looks at the module around each pass of a [`Pipeline`](crate::Pipeline), to print, time or check
/// it. An error ends the run.
///
/// ```
/// # mod rnir { pub use {rnir_ir::*, rnir_passes::*}; }
/// use rnir::{Module, Observer, PassError, Pipeline};
///
/// struct Idle(Vec<String>);
///
/// impl Observer for Idle {
///     fn after(&mut self, pass: &str, _: &mut Module, changed: bool) -> Result<(), PassError> {
///         self.0.extend((!changed).then(|| pass.to_owned()));
///         Ok(())
///     }
/// }
///
/// let mut idle = Idle(Vec::new());
/// "cse,dce".parse::<Pipeline>()?.run_observed(&mut Module::new(), &mut [&mut idle])?;
/// assert_eq!(idle.0, ["cse", "dce"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

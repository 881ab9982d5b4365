//! A check that every state of a shader can be stored and copied.

use crate::{Error, Form, Module, Observer, PassError};

/// An [`Observer`] that replaces the module by a copy after each pass. It shows a pass whose result
/// cannot be stored, and one that leans on ids or on a module's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoundTrip {
    /// By what its `.nirb` decodes to.
    Nirb,
    /// By what its text parses to.
    Nir,
    /// By a [compacted](Module::compacted) clone.
    Clone,
}

impl RoundTrip {
    fn copy(self, module: &Module) -> Result<Module, Error> {
        let form = match self {
            Self::Nirb => Form::Nirb,
            Self::Nir => Form::Nir,
            Self::Clone => return Ok(module.compacted()),
        };
        let mut copy = crate::read_with_limits(&crate::write(module, form)?, &module.limits)?;
        copy.options = module.options;
        Ok(copy)
    }
}

impl Observer for RoundTrip {
    fn after(&mut self, pass: &str, module: &mut Module, _: bool) -> Result<(), PassError> {
        let failed =
            |error| PassError::new(pass, format!("its result fails a round trip: {error}"));
        *module = self.copy(module).map_err(failed)?;
        Ok(())
    }
}

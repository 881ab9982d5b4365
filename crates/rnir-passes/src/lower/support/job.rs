//! One run of a pass: its errors, and how far it may grow the shader.

use rnir_ir::{LayoutError, Module};

use crate::PassError;

/// One run of a pass.
pub struct Job {
    pass: &'static str,
    /// The instructions that may still be added.
    room: u64,
    limit: u32,
}

impl Job {
    pub fn new(pass: &'static str, module: &Module) -> Self {
        let bodies = module.functions().filter_map(|function| module.code(function));
        let (size, limit) =
            (bodies.map(|code| code.bound() as u64).sum(), module.limits.instructions);
        Self { pass, room: u64::from(limit).saturating_sub(size), limit }
    }

    /// Runs a pass that may fail where the module is not valid, and then puts the old one back.
    pub fn all_or_nothing(
        pass: &'static str,
        module: &mut Module,
        run: impl FnOnce(&mut Module, &mut Self) -> Result<bool, PassError>,
    ) -> Result<bool, PassError> {
        let original = module.clone();
        run(module, &mut Self::new(pass, &original)).inspect_err(|_| *module = original)
    }

    /// Asks for room, ahead of work whose size the shader chooses.
    pub fn grow(&mut self, instructions: u64) -> Result<(), PassError> {
        let limit = self.limit;
        self.room = self.room.checked_sub(instructions).ok_or_else(|| {
            self.error(format!("the shader would pass the limit of {limit} instructions"))
        })?;
        Ok(())
    }

    pub fn error(&self, reason: impl Into<String>) -> PassError {
        PassError::new(self.pass, reason)
    }

    /// The answer to a question about a layout.
    pub fn laid_out<T>(&self, answer: Result<T, LayoutError>) -> Result<T, PassError> {
        answer.map_err(|error| match error {
            LayoutError::OpenLength => {
                self.error(format!("{error}: run `specialize:freeze` first"))
            }
            _ => self.error(error.to_string()),
        })
    }
}

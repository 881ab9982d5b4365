//! Why a module cannot be written.

use std::fmt::{self, Write};

use rnir_ir::{Code, FunctionId, Location, Module, Value};

/// A module holds something that SPIR-V cannot express. The message says what, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteError {
    reason: String,
    place: String,
    instruction: Option<String>,
}

impl WriteError {
    pub(super) fn new(reason: String) -> Self {
        Self { reason, place: String::new(), instruction: None }
    }

    /// Names the instruction at fault, unless one is named already.
    pub(super) fn blame(&mut self, code: Code, inst: Value) {
        self.instruction.get_or_insert_with(|| code.quote(inst));
    }

    pub(super) fn locate(&mut self, module: &Module, function: FunctionId, location: Location) {
        let entry = module.entry_points.iter().find(|entry| entry.function == function);
        if let Some(name) = module.function(function).name.or(entry.map(|entry| entry.name)) {
            _ = write!(self.place, " in function `{}`", module.text(name));
        }
        if let Some(file) = location.file {
            _ = write!(self.place, " at {}:{}", module.text(file), location.line);
        }
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot write SPIR-V{}", self.place)?;
        if let Some(instruction) = &self.instruction {
            write!(f, ", `{instruction}`")?;
        }
        write!(f, ": {}", self.reason)
    }
}

impl std::error::Error for WriteError {}

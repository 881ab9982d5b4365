//! What the validator reports.

use std::fmt;

use crate::print::Item;
use crate::{Code, FunctionId, Module, Value, Var};

/// A broken invariant: the function, the instruction or declaration, and what was expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidationError(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    message: String,
    function: Option<(FunctionId, String)>,
    instruction: Option<Value>,
    variable: Option<Var>,
    entry_point: Option<usize>,
    quotation: Option<String>,
}

impl ValidationError {
    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The function at fault, if one is.
    pub fn function(&self) -> Option<FunctionId> {
        self.0.function.as_ref().map(|&(id, _)| id)
    }

    /// The instruction or phi at fault in that function, if one is.
    pub fn instruction(&self) -> Option<Value> {
        self.0.instruction
    }

    /// The variable at fault, if one is.
    pub fn variable(&self) -> Option<Var> {
        self.0.variable
    }

    /// The position of the entry point at fault, if one is.
    pub fn entry_point(&self) -> Option<usize> {
        self.0.entry_point
    }

    #[cold]
    #[inline(never)]
    pub(super) fn new(message: fmt::Arguments) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    #[cold]
    pub(super) fn quoting(mut self, module: &Module, item: Item) -> Self {
        self.0.quotation = Some(module.quote(item));
        match item {
            Item::Variable(var) => self.0.variable = Some(var),
            Item::EntryPoint(position) => self.0.entry_point = Some(position),
            _ => {}
        }
        self
    }

    #[cold]
    pub(super) fn at(mut self, code: Code, inst: Value) -> Self {
        self.0.instruction = Some(inst);
        self.quoting(code.module(), Item::Instruction(code, inst))
    }

    #[cold]
    pub(super) fn within(mut self, module: &Module, id: FunctionId) -> Self {
        self.0.function = Some((id, module.quote(Item::Function(id))));
        self
    }
}

impl fmt::Display for ValidationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.function, &self.0.quotation) {
            (Some((_, name)), Some(quotation)) => write!(f, "in {name}, `{quotation}`: ")?,
            (Some((_, name)), None) => write!(f, "in {name}: ")?,
            (None, Some(quotation)) => write!(f, "`{quotation}`: ")?,
            (None, None) => {}
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for ValidationError {}

//! A module's code line by line, for tools that lay it out in their own way.

use rustc_hash::FxHashMap;

use super::Printer;
use crate::{FunctionId, Module, Value};

/// The lines of a module's functions, with the names and numbers that they have in its text.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    current: Option<FunctionId>,
    signatures: FxHashMap<FunctionId, Box<str>>,
    lines: FxHashMap<(Option<FunctionId>, Value), Box<str>>,
}

impl Listing {
    /// The first line of a function, without its brace.
    pub fn signature(&self, function: FunctionId) -> Option<&str> {
        self.signatures.get(&function).map(|line| &**line)
    }

    /// The line of an instruction, a phi or a local's address. A construct's is its first, without
    /// the brace. A terminator that the text leaves out has none.
    pub fn line(&self, function: FunctionId, value: Value) -> Option<&str> {
        self.lines.get(&(Some(function), value)).map(|line| &**line)
    }

    pub(super) fn start_function(&mut self, function: FunctionId, signature: &str) {
        self.current = Some(function);
        self.signatures.insert(function, signature.into());
    }

    pub(super) fn add_line(&mut self, value: Value, line: &str) {
        self.lines.insert((self.current, value), line.into());
    }
}

impl Module {
    /// The lines of all functions.
    // Hidden: it serves the picture of the control flow, and its lines are not promised.
    #[doc(hidden)]
    pub fn listing(&self) -> Listing {
        let mut printer = Printer::new(self);
        printer.listing = Some(Listing::default());
        printer.sections();
        printer.listing.unwrap_or_default()
    }
}

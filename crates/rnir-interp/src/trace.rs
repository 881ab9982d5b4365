//! What a traced invocation reports.

use std::fmt;

use rnir_ir::Location;

/// One run of a source line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TraceLine {
    /// Where it starts.
    pub location: Location,
    /// How many calls deep it is, with those that were inlined.
    pub depth: usize,
    /// What it changed, in order.
    pub changes: Vec<Change>,
}

/// A new value of a source variable, or of a part of one. It displays as an assignment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// As the source would spell it, such as `lights[2].colour`.
    pub name: String,
    /// A number, the first numbers of a composite in parentheses, or `<optimized out>`.
    pub value: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.name, self.value)
    }
}

/// Which invocation is traced, and who is told.
pub(crate) struct TraceRequest<'h> {
    pub item: usize,
    pub invocation: u32,
    pub listener: Box<dyn FnMut(TraceLine) + 'h>,
}

//! Why a run stops, and what it finds on the way.

use std::fmt;

use rnir_ir::{FunctionId, Location, Module, Value};

/// Why a shader could not be run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The inputs do not suit the module.
    #[error("{0}")]
    Inputs(String),
    /// The shader does something that needs hardware or a handler, such as tracing a ray.
    #[error("the interpreter cannot run {0}")]
    Unsupported(String),
    /// The shader was still running at the [step limit](crate::Interpreter::with_step_limit).
    #[error("{site}: still running after {limit} steps")]
    #[non_exhaustive]
    StepLimit {
        /// The limit.
        limit: u64,
        /// Where it was.
        site: Site,
    },
    /// Its values and variables would take more memory than the interpreter allows itself.
    #[error("the shader is too large to interpret: {0}")]
    TooLarge(&'static str),
}

/// Calls, each with the function that holds it, from the innermost out.
pub(crate) type Callers = Vec<(FunctionId, Value)>;

/// An instruction. It displays as its source location, or else as its function and SPIR-V offset,
/// and then as the calls that led there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The function that holds it.
    pub function: FunctionId,
    /// The instruction.
    pub instruction: Value,
    /// Where it came from.
    pub location: Location,
    text: String,
}

impl Site {
    pub(crate) fn new(
        module: &Module,
        function: FunctionId,
        instruction: Value,
        callers: &Callers,
    ) -> Self {
        let locate = |function, instruction| {
            let id = module.code(function).map(|code| code.location_id(instruction));
            id.map(|id| module.location(id)).unwrap_or_default()
        };
        let frames = [(function, instruction)].into_iter().chain(callers.iter().copied());
        let frames = frames.flat_map(|(function, instruction)| {
            source_frames(module, locate(function, instruction)).map(move |at| (function, at))
        });
        let frames: Vec<_> = frames.collect();
        let places =
            frames.iter().map(|&(function, at)| place(module, function, at, frames.len() > 1));
        let text = places.collect::<Vec<_>>().join(", called from ").replace("from in ", "from ");
        Self { function, instruction, location: locate(function, instruction), text }
    }
}

/// A location, and that of each call that it was inlined at.
fn source_frames(module: &Module, location: Location) -> impl Iterator<Item = Location> {
    let calls = module.inlined_calls(location).map(|call| {
        let (line, scope) = (module.debug_node(call).number(0), module.debug_node(call).node(1));
        let file = scope.and_then(|scope| module.source_file(scope));
        let mut location = Location::new(file, line.unwrap_or_default(), 0);
        location.scope = scope;
        location
    });
    [location].into_iter().chain(calls)
}

fn place(module: &Module, function: FunctionId, location: Location, is_named: bool) -> String {
    let file = location.file.map_or("<source>", |file| module.text(file));
    let own_name = module.function(function).name.map_or("a function", |name| module.text(name));
    let name = location.scope.and_then(|scope| module.source_function(scope)).unwrap_or(own_name);
    // glslang appends the types of the parameters.
    let name = name.split('(').next().unwrap_or(name);
    let within = if is_named { format!(" in {name}") } else { String::new() };
    match location {
        Location { line: 0, spirv_offset: 0, .. } => format!("in {name}"),
        Location { line: 0, spirv_offset, .. } => format!("in {name}, word {spirv_offset}"),
        Location { line, column: 0, .. } => format!("{file}:{line}{within}"),
        Location { line, column, .. } => format!("{file}:{line}:{column}{within}"),
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Where undefined behaviour starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An `undef`, or memory that nothing has written.
    Uninitialized,
    /// An input that the run was not given.
    MissingInput,
    /// An index outside its array, matrix or vector.
    StrayIndex,
    /// An access outside a buffer or an image.
    OutOfBounds,
    /// An ALU operation outside its domain, such as a division by zero.
    Operands,
    /// A derivative or a subgroup operation that needs an invocation which is not there.
    InactiveInvocation,
    /// A barrier that only part of the workgroup reaches.
    DivergentBarrier,
    /// Plain accesses to the same memory by two invocations, one a write, that nothing orders.
    /// Only a run that [watches](crate::Interpreter::watch_races) for them reports these.
    Race,
    /// An `unreachable` that is reached.
    Unreachable,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Uninitialized => "an uninitialized value",
            Self::MissingInput => "an input that was not given",
            Self::StrayIndex => "an index out of range",
            Self::OutOfBounds => "an access out of bounds",
            Self::Operands => "an operation that is undefined for its operands",
            Self::InactiveInvocation => "a value from an inactive invocation",
            Self::DivergentBarrier => "a barrier that not all invocations reach",
            Self::Race => "a data race",
            Self::Unreachable => "unreachable code",
        })
    }
}

/// How undefined behaviour came to matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Consequence {
    Branch,
    Address,
    Reached,
    LostWrite,
    Order,
    Output,
}

/// Undefined behaviour that mattered. A value that is undefined but never used is none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Undefined {
    /// What kind it is.
    pub cause: Cause,
    /// The instruction that it comes from.
    pub site: Site,
    pub(crate) consequence: Consequence,
}

impl Undefined {
    /// Whether every result is in doubt, and not only those that are marked.
    pub(crate) fn spoils_the_run(&self) -> bool {
        !matches!(
            self.consequence,
            Consequence::LostWrite | Consequence::Order | Consequence::Output
        )
    }
}

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let consequence = match self.consequence {
            Consequence::Branch => "decides a branch",
            Consequence::Address => "decides where a write goes",
            Consequence::Reached => "is run",
            Consequence::LostWrite => "loses a write",
            Consequence::Order => "lets the order of invocations matter",
            Consequence::Output => "reaches an output",
        };
        write!(f, "{}: {} {consequence}", self.site, self.cause)
    }
}

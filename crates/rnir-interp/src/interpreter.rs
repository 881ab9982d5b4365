//! The interpreter's settings, and its entry.

use std::collections::BTreeMap;
use std::fmt;

use rnir_ir::{Lanes, Module, Type};

use crate::machine::Machine;
use crate::program::Program;
use crate::trace::TraceRequest;
use crate::{Error, Inputs, Outputs, TraceLine};

/// One execution of a user's own intrinsic, as its handler sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CustomCall<'a> {
    /// The sources. An address or a handle is 64 opaque bits.
    pub sources: &'a [Lanes],
    /// The constant indices, in the order of their declaration.
    pub indices: &'a [u32],
    /// The type that the handler must give, or [`Type::VOID`].
    pub result: Type,
    /// The number of the vertex, pixel, patch, primitive or workgroup.
    pub item: usize,
    /// The number of the invocation within that.
    pub invocation: u32,
}

type Handler<'h> = Box<dyn FnMut(CustomCall) -> Option<Lanes> + 'h>;

/// How far floats stray from IEEE 754, within what Vulkan allows a driver and so a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Floats {
    Exact,
    /// Infinities and NaNs are undefined unless an instruction keeps them.
    Finite,
    /// Inexact results move by a few units in the last place, as this seed says.
    Jittered(u64),
}

/// Runs shaders without a GPU.
///
/// Invocations run one at a time, in order, each until it needs the others: at a barrier, a
/// derivative or a subgroup operation. So a run always gives the same result, even if it has races.
pub struct Interpreter<'h> {
    pub(crate) step_limit: u64,
    pub(crate) watches_divergence: bool,
    pub(crate) watches_races: bool,
    pub(crate) relaxes_precision: bool,
    pub(crate) floats: Floats,
    pub(crate) handlers: BTreeMap<String, Handler<'h>>,
    pub(crate) trace: Option<TraceRequest<'h>>,
}

impl<'h> Interpreter<'h> {
    /// The steps that a run may take unless [told otherwise](Self::with_step_limit).
    pub const DEFAULT_STEP_LIMIT: u64 = 1 << 31;

    /// An interpreter without handlers.
    pub fn new() -> Self {
        let step_limit = Self::DEFAULT_STEP_LIMIT;
        Self {
            step_limit,
            watches_divergence: false,
            watches_races: false,
            relaxes_precision: false,
            floats: Floats::Exact,
            handlers: BTreeMap::new(),
            trace: None,
        }
    }

    /// Ends a run after so many steps, over all its invocations. A step is one instruction, and
    /// moving a large value takes more.
    pub fn with_step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    /// Makes runs gather [`Outputs::divergent_values`].
    pub fn watch_divergence(self) -> Self {
        Self { watches_divergence: true, ..self }
    }

    /// Makes runs report data races in buffers and shared memory among [`Outputs::undefined`].
    pub fn watch_races(self) -> Self {
        Self { watches_races: true, ..self }
    }

    /// Gives RelaxedPrecision values 16 bits, as phones do with `mediump`. Otherwise they have 32.
    pub fn with_relaxed_precision(self) -> Self {
        Self { relaxes_precision: true, ..self }
    }

    /// Gives meaning to the user's own intrinsic of this name. The handler returns its result.
    pub fn on_intrinsic(
        mut self,
        name: &str,
        handler: impl FnMut(CustomCall) -> Option<Lanes> + 'h,
    ) -> Self {
        self.handlers.insert(name.to_owned(), Box::new(handler));
        self
    }

    /// Calls `listener` with each source line that one invocation runs. `item` numbers a vertex,
    /// pixel, patch, primitive or workgroup, and `invocation` one within that.
    pub fn on_line(
        self,
        item: usize,
        invocation: u32,
        listener: impl FnMut(TraceLine) + 'h,
    ) -> Self {
        Self {
            trace: Some(TraceRequest { item, invocation, listener: Box::new(listener) }),
            ..self
        }
    }

    /// Runs an entry point of a module.
    ///
    /// # Panics
    /// It may, if the validator would refuse the module.
    pub fn run(&mut self, module: &Module, inputs: &Inputs) -> Result<Outputs, Error> {
        Machine::new(&Program::new(module, inputs)?, inputs, self).run()
    }
}

impl Default for Interpreter<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Interpreter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter")
            .field("step_limit", &self.step_limit)
            .field("handlers", &self.handlers.keys())
            .finish_non_exhaustive()
    }
}

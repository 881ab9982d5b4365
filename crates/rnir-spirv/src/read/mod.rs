//! Reads SPIR-V into the IR.
//!
//! One pass reads the declarations. A second finds each function's blocks, and a third visits them
//! in the order of their structure, which makes the tree of regions. Each instruction is checked as it
//! is made, and the validator checks the declarations and the control flow at the end.

mod code;
mod control;
mod debug;
mod declarations;
mod decorations;
mod error;
mod functions;
mod generic;
mod graphs;
mod ids;
mod input;

use rnir_ir::{Body, Limits, LocationId, Module, Region, ValidationError, Validator};

pub(crate) use declarations::may_be_specialized;
pub use error::{ReadError, ReadErrorKind};

/// The size of the largest module whose scratch memory is kept.
const KEPT_WORDS: usize = 1 << 17;

type Result<T = ()> = std::result::Result<T, ReadError>;

/// Reads a SPIR-V module of either byte order, within the default [`Limits`].
///
/// ```
/// let error = rnir_spirv::read(b"#version 450\nvoid main() {}\n").unwrap_err();
/// assert_eq!(error.kind(), rnir_spirv::ReadErrorKind::NotSpirv);
/// ```
pub fn read(bytes: &[u8]) -> Result<Module> {
    Reader::new().read(bytes)
}

/// A SPIR-V reader that keeps its scratch memory from one module to the next.
#[derive(Default)]
pub struct Reader {
    limits: Limits,
    skips_source_text: bool,
    scratch: Scratch,
    dropped_debug_info: bool,
}

impl Reader {
    /// A reader with the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits beyond which input is refused. Each module keeps them for the passes.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Sets whether embedded source text is left unread, for a caller that will strip the module.
    pub fn skip_source_text(&mut self, skips: bool) {
        self.skips_source_text = skips;
    }

    /// Reads a module of either byte order. What it returns passes the validator.
    pub fn read(&mut self, bytes: &[u8]) -> Result<Module> {
        self.dropped_debug_info = false;
        let (words, bytes) = input::load(bytes, &self.limits)?;
        let input = input::Input::new(&words, &bytes);
        let module = self.translate(input, false)?;
        if let Err(fault) = self.scratch.validator.finish_structure(&module) {
            return Err(self.explain(input, &fault));
        }
        debug_assert_eq!(module.validate(), Ok(()), "the reader has accepted invalid IR");
        if words.len() > KEPT_WORDS {
            // The passes need the memory more than the next module does.
            self.scratch = Scratch::default();
        }
        Ok(module)
    }

    /// Whether the last module had instructions for tools that the IR has no place for: those of the
    /// first `DebugInfo` set, or those of an unknown `NonSemantic` set inside a function.
    pub fn dropped_debug_info(&self) -> bool {
        self.dropped_debug_info
    }

    /// Finds the word that the validator objects to. Only this second reading pays for offsets.
    #[cold]
    fn explain(&mut self, input: input::Input, fault: &ValidationError) -> ReadError {
        let offset = self.translate(input, true).ok().and_then(|traced| {
            let body = traced.function(fault.function()?).body.as_ref()?;
            let offset = traced.location(body.location_id(fault.instruction()?)).spirv_offset;
            (offset != 0).then_some(offset as usize)
        });
        match offset {
            Some(offset) => input.locate(error::error!(Invalid, "{}", fault.message()), offset),
            None => error::error!(Invalid, "{fault}"),
        }
    }

    fn translate(&mut self, input: input::Input, trace_offsets: bool) -> Result<Module> {
        let mut module = Module::new();
        module.limits = self.limits;
        let body = Body::hollow();
        let mut context = Context {
            input,
            at: 0,
            fuel: 2 * input.len() + self.limits.instructions as usize,
            trace_offsets,
            facts: declarations::Declared::default(),
            module,
            region: body.root(),
            body,
            location: LocationId::NONE,
            scratch: std::mem::take(&mut self.scratch),
        };
        context.facts.debug.skips_text = self.skips_source_text;
        let outcome = context.read_module();
        let outcome = outcome.map_err(|error| context.input.locate(error, context.at));
        self.dropped_debug_info = context.facts.dropped_debug_info;
        self.scratch = context.scratch;
        outcome.map(|()| context.module)
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("limits", &self.limits).finish_non_exhaustive()
    }
}

/// The tables whose memory outlives a module. Their contents do not.
#[derive(Default)]
struct Scratch {
    ids: ids::Ids,
    notes: Vec<decorations::Note>,
    outlines: Vec<functions::Outline>,
    blocks: control::Blocks,
    joins: control::Joins,
    scopes: control::Scopes,
    validator: Validator,
}

/// The state of reading one module. Each file of the reader adds the methods for its subject.
struct Context<'a> {
    input: input::Input<'a>,
    /// The word offset of the instruction that an error would be blamed on.
    at: usize,
    /// What is left for work that can outgrow the input: see [`Self::spend`].
    fuel: usize,
    /// Whether the locations of control flow record its word offsets.
    trace_offsets: bool,
    facts: declarations::Declared,
    module: Module,
    /// The function that is being read, the region that it grows at, and the source line there.
    body: Body,
    region: Region,
    location: LocationId,
    scratch: Scratch,
}

impl Context<'_> {
    fn read_module(&mut self) -> Result {
        self.scratch.ids.reset(self.input.id_bound(), self.input.len());
        self.scratch.notes.clear();
        self.scratch.scopes.reset();
        self.scratch.validator.reset();
        self.module.target.version = self.input.version();
        let functions_start = self.read_declarations()?;
        self.outline_functions(functions_start)?;
        self.resolve_debug_nodes()?;
        self.forget_impossible_places();
        self.read_entry_points()?;
        for position in 0..self.scratch.outlines.len() {
            self.read_function(position)?;
        }
        self.drop_debug_extensions();
        Ok(())
    }

    /// Pays for a product of two counts, such as values times the jumps that carry them, which a
    /// small file can make huge.
    fn spend(&mut self, amount: usize) -> Result {
        let limit = self.module.limits.instructions;
        let left = self.fuel.checked_sub(amount);
        self.fuel = left.ok_or_else(|| error::beyond("instructions", limit as usize))?;
        Ok(())
    }
}

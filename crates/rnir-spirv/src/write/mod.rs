//! Writes a module as SPIR-V, in one pass and without changing it.
//!
//! The files of this folder write what is declared once per module, each thing at its first use;
//! [`function`] writes code. A failure is recorded rather than returned: the step that met it
//! gives the id 0, and writing stops soon after.

mod assemble;
mod constants;
mod debug;
mod decorations;
mod entry_points;
mod error;
mod features;
mod function;
mod graphs;
mod proofread;
mod section;
mod types;
mod variables;

pub use error::WriteError;
use rnir_ir::{Limits, Module};

use assemble::Sections;
use constants::Constants;
use entry_points::Usage;
use features::Requirements;
use function::{FunctionScratch, Relaxed};
use types::Types;
use variables::Variables;

/// Writes a valid module as the words of a SPIR-V binary, in the module's own version.
///
/// Capabilities, extensions, interface lists and execution modes that the code needs are added.
/// The words depend on the shader alone, never on how its module came to be.
///
/// # Errors
/// If the module holds something that SPIR-V cannot express, such as lowered inputs or registers.
pub fn write(module: &Module) -> Result<Vec<u32>, WriteError> {
    Writer::new().write(module)
}

/// A SPIR-V writer that keeps its working memory from one module to the next.
#[derive(Default)]
pub struct Writer {
    trim_capabilities: bool,
    sections: Sections,
    features: Requirements,
    types: Types,
    constants: Constants,
    variables: Variables,
    usage: Usage,
    relaxed: Relaxed,
    function: FunctionScratch,
}

impl Writer {
    /// A writer that keeps every capability that a module declares.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether to drop declared capabilities, and their extensions, that nothing uses.
    ///
    /// One whose use cannot be told from the code, such as a kind of descriptor indexing, stays.
    pub fn trim_capabilities(&mut self, trim: bool) -> &mut Self {
        self.trim_capabilities = trim;
        self
    }

    /// As [`write()`].
    pub fn write(&mut self, module: &Module) -> Result<Vec<u32>, WriteError> {
        self.sections.reset();
        self.features.reset(module);
        self.types.reset(module);
        self.constants.reset();
        self.variables.reset(module);
        self.usage.reset(module);
        self.relaxed.reset();
        let mut writer = ModuleWriter {
            module,
            minor_version: module.target.version.1,
            bound: 1,
            error: None,
            needs_proofreading: false,
            debug: debug::DebugWriter::new(module),
            sections: &mut self.sections,
            features: &mut self.features,
            types: &mut self.types,
            constants: &mut self.constants,
            variables: &mut self.variables,
            usage: &mut self.usage,
            relaxed: &mut self.relaxed,
        };
        writer.declare_globals();
        writer.write_functions(&mut self.function);
        writer.write_graphs();
        writer.declare_scratch_memory();
        writer.write_entry_points();
        if module.has_debug_info() {
            writer.write_debug_nodes();
        }
        writer.assemble(self.trim_capabilities)
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer")
            .field("trim_capabilities", &self.trim_capabilities)
            .finish_non_exhaustive()
    }
}

/// A SPIR-V id. Zero is none.
type Id = u32;

/// The state of writing one module.
struct ModuleWriter<'a> {
    module: &'a Module,
    minor_version: u8,
    /// The next free id.
    bound: Id,
    error: Option<WriteError>,
    needs_proofreading: bool,
    debug: debug::DebugWriter,
    sections: &'a mut Sections,
    features: &'a mut Requirements,
    types: &'a mut Types,
    constants: &'a mut Constants,
    variables: &'a mut Variables,
    usage: &'a mut Usage,
    relaxed: &'a mut Relaxed,
}

impl ModuleWriter<'_> {
    #[inline]
    fn new_id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// Records why the module cannot be written, unless there is a reason already.
    #[cold]
    fn fail(&mut self, reason: impl std::fmt::Display) -> Id {
        self.error.get_or_insert_with(|| WriteError::new(reason.to_string()));
        0
    }

    /// Whether to stop. Whatever expands one instruction into many asks at each step.
    #[inline]
    fn has_failed(&mut self) -> bool {
        let Limits { id_bound, file_size, .. } = self.module.limits;
        // The sections in which a small module can repeat something long.
        let Sections { code, names, decorations, .. } = &*self.sections;
        let words = code.len() + names.len() + decorations.len();
        if self.bound > id_bound {
            self.fail(format_args!("it needs more ids than the limit of {id_bound}"));
        } else if words > file_size / 4 {
            self.fail(format_args!("it needs more bytes than the file size limit of {file_size}"));
        }
        self.error.is_some()
    }
}

//! A module: entry points, functions, variables, and the tables that they share.

mod attributes;
mod constant;
mod entry_point;
mod function;
mod info;
mod options;
mod payloads;
mod variable;

pub use attributes::{Annotation, Attributes, Qualifiers};
pub use constant::Constant;
pub use entry_point::{EntryMode, EntryPoint, GraphEntryPoint, Stage};
pub use function::{Function, Inlining, Param};
pub use info::{Location, ShaderInfo, Target};
pub use options::{BufferFormat, CompilerOptions, TargetError, TargetFeatures};
pub use variable::Variable;

use crate::storage::Strings;
use crate::types::TypeTable;
use crate::{Limits, Name, Value, Var};

/// A shader: any number of entry points, and all that they use.
///
/// Types, constants, names and instruction payloads are interned, and may outlive their last use.
/// Only what the entry points, functions and globals refer to is part of the shader.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Modes, Module, Stage, Type};
///
/// let module = Module::build_shader(Stage::FRAGMENT, "white", |b| {
///     let target = b.output("target", Type::F32, 0);
///     b.store(target, 1.0);
/// });
/// assert_eq!(module.text(module.entry_points[0].name), "main");
/// let target = module.variable(module.globals()[0]);
/// assert_eq!((target.mode(), target.attributes.location), (Modes::OUTPUT, Some(0)));
/// assert!(module.to_string().contains("store_deref @target, 1.0"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Names and sizes of the shader as a whole.
    pub info: ShaderInfo,
    /// The SPIR-V environment that it was written for.
    pub target: Target,
    /// The entry points.
    pub entry_points: Vec<EntryPoint>,
    /// The entry points of data graphs.
    pub graph_entry_points: Vec<GraphEntryPoint>,
    /// A constant of three integers that overrides the workgroup size of every entry point:
    /// SPIR-V's WorkgroupSize built-in.
    pub workgroup_size: Option<Value>,
    /// Specialization constants that are declared even if nothing uses them.
    pub spec_constants: Vec<Value>,
    /// What the machine has that it is compiled for. It is not stored in files.
    pub options: CompilerOptions,
    /// How far passes may grow the module. It is not stored in files.
    pub limits: Limits,
    pub(crate) types: TypeTable,
    names: Strings,
    constants: constant::ConstantTable,
    pub(crate) payloads: payloads::Payloads,
    variables: Vec<variable::VariableEntry>,
    pub(crate) debug_nodes: Vec<crate::DebugNode>,
    globals: Vec<Var>,
    functions: Vec<Option<Function>>,
}

impl Module {
    /// A module with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The id of a string.
    pub fn intern_name(&mut self, text: &str) -> Name {
        Name(self.names.intern(text))
    }

    /// Whether a name holds the character that ends a string in SPIR-V.
    pub(crate) fn has_nul_in_a_name(&self) -> bool {
        self.names.contains(0)
    }

    /// The string behind an id.
    #[inline]
    pub fn text(&self, name: Name) -> &str {
        self.names.get(name.0)
    }
}

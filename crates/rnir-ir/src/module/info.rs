//! Facts about a module as a whole.

use crate::spv::{AddressingModel, Capability, MemoryModel, SourceLanguage};
use crate::{DebugId, Name};

/// Names and sizes of a shader.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShaderInfo {
    /// The debug name.
    pub name: Option<Name>,
    /// A debug label that the application gave.
    pub label: Option<Name>,
    /// The language and version of the source, as debug information.
    pub source: Option<(SourceLanguage, u32)>,
    /// Whether a driver or tool made it, not an application.
    pub internal: bool,
    /// The slots of lowered inputs.
    pub input_size: u32,
    /// The slots of lowered outputs.
    pub output_size: u32,
    /// The size of lowered uniforms.
    pub uniform_size: u32,
    /// The bytes of lowered shared memory.
    pub shared_size: u32,
    /// The bytes of scratch memory per invocation.
    pub scratch_size: u32,
    /// The bytes that `load_constant` reads.
    pub constant_data: Vec<u8>,
}

/// The SPIR-V environment of a module. The writer adds what built code needs beyond it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The major and minor version.
    pub version: (u8, u8),
    /// The declared capabilities.
    pub capabilities: Vec<Capability>,
    /// The declared extensions.
    pub extensions: Vec<Name>,
    /// The addressing model.
    pub addressing_model: AddressingModel,
    /// The memory model.
    pub memory_model: MemoryModel,
    /// The bits of an image or sampler in memory, which SPV_NV_bindless_texture has a module state.
    pub handle_bits: Option<u32>,
}

impl Default for Target {
    /// SPIR-V 1.3, which every Vulkan 1.1 driver takes.
    fn default() -> Self {
        Self {
            version: (1, 3),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing_model: AddressingModel(0),
            memory_model: MemoryModel(1),
            handle_bits: None,
        }
    }
}

/// Where an instruction came from. A number that is not known is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The source file.
    pub file: Option<Name>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
    /// The line that its text ends on, if that is another.
    pub end_line: u32,
    /// The column that its text ends at, if that is another.
    pub end_column: u32,
    /// The source function or block that it lies in.
    pub scope: Option<DebugId>,
    /// The call that its function was inlined at, which names [the next one out](crate::Module::inlined_calls).
    pub inlined_at: Option<DebugId>,
    /// The offset in the SPIR-V module, in words.
    pub spirv_offset: u32,
}

impl Location {
    /// A place in a source file.
    pub fn new(file: Option<Name>, line: u32, column: u32) -> Self {
        Self { file, line, column, ..Self::default() }
    }

    /// This location, with its unknown fields taken from `other`.
    pub fn or(self, other: Self) -> Self {
        let known = |ours, theirs| if ours == 0 { theirs } else { ours };
        let (text, scoped) = (
            if self.line == 0 { other } else { self },
            if self.scope.is_none() { other } else { self },
        );
        Self {
            end_line: text.end_line,
            end_column: text.end_column,
            scope: scoped.scope,
            inlined_at: scoped.inlined_at,
            file: self.file.or(other.file),
            line: known(self.line, other.line),
            column: known(self.column, other.column),
            spirv_offset: known(self.spirv_offset, other.spirv_offset),
        }
    }
}

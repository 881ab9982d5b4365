//! Everything before the first function.

mod constants;
mod entry_points;
mod types;
mod variables;

use rnir_ir::spv::{
    AddressingModel, Capability, Class, MemoryModel, Opcode, SourceLanguage, leading_literals,
};
use rnir_ir::{DebugNode, Name};
use smallvec::SmallVec;

pub(super) use self::constants::literal;
pub(crate) use self::constants::may_be_specialized;
use super::code::FloatDefaults;
use super::error::{ensure, error, operands};
use super::generic::grammar;
use super::ids::{Definition, Set};
use super::input::{HEADER_WORDS, Instruction};
use super::{Context, ReadError, Result};

/// What the declarations tell the rest of the reader.
#[derive(Default)]
pub(super) struct Declared {
    pub floats: FloatDefaults,
    pub has_wide_integers: bool,
    pub dropped_debug_info: bool,
    pub debug: super::debug::PendingDebugInfo,
    /// The id of the OpString that the last line was in, and its text.
    pub source_file: Option<(u32, Name)>,
    keeps_non_semantic: bool,
    has_memory_model: bool,
    has_invariant_member: bool,
    /// The word offsets of the entry points and execution modes, which name what comes later.
    pub entry_instructions: SmallVec<[u32; 8]>,
    /// The ids of the globals that have a decoration with ids, which may come later too.
    late_variables: Vec<u32>,
    /// By id, the word offset of each pointer type, once a forward pointer has asked for them.
    pointer_offsets: Option<rustc_hash::FxHashMap<u32, usize>>,
}

fn opencl() -> ReadError {
    error!(Unsupported, "this is an OpenCL kernel, and rnir reads only shaders")
}

impl<'a> Context<'a> {
    /// Reads up to the first function or graph, and returns its word offset.
    pub(super) fn read_declarations(&mut self) -> Result<usize> {
        let mut at = HEADER_WORDS;
        while at < self.input.len() {
            self.at = at;
            let inst = self.input.instruction(at)?;
            if let Opcode::FUNCTION | Opcode::GRAPH_ENTRY_POINT_ARM | Opcode::GRAPH_ARM =
                inst.opcode
            {
                break;
            }
            self.declaration(inst)?;
            at = inst.end;
        }
        self.at = 0;
        ensure!(self.facts.has_memory_model, "the module has no OpMemoryModel");
        self.annotate_late_variables()?;
        Ok(at)
    }

    #[inline(always)]
    fn declaration(&mut self, inst: Instruction<'a>) -> Result {
        let words = inst.operands;
        match inst.opcode {
            Opcode::NAME | Opcode::DECORATE => self.note_whole(inst),
            Opcode::MEMBER_NAME | Opcode::MEMBER_DECORATE => self.note_member(inst),
            Opcode::TYPE_POINTER => self.pointer_type(words),
            Opcode::TYPE_STRUCT => self.struct_type(words),
            Opcode(19..=29) | Opcode::TYPE_FUNCTION => self.simple_type(inst),
            Opcode::CONSTANT => self.scalar_constant(inst),
            Opcode::CONSTANT_COMPOSITE | Opcode::SPEC_CONSTANT_COMPOSITE => {
                self.composite_constant(inst)
            }
            Opcode::VARIABLE => self.variable(inst, false),
            Opcode::CAPABILITY => self.capability(words),
            Opcode::MEMORY_MODEL => self.memory_model(words),
            Opcode::EXT_INST_IMPORT => self.import(inst),
            Opcode::ENTRY_POINT | Opcode::EXECUTION_MODE | Opcode::EXECUTION_MODE_ID => {
                self.facts.entry_instructions.push(self.at as u32);
                Ok(())
            }
            Opcode::SOURCE => {
                operands!([language, version, ..] = words);
                self.module.info.source.get_or_insert((SourceLanguage(language), version));
                self.source(inst)
            }
            Opcode::SOURCE_CONTINUED | Opcode::SOURCE_EXTENSION | Opcode::MODULE_PROCESSED => {
                self.source(inst)
            }
            Opcode::NOP | Opcode::LINE | Opcode::NO_LINE => Ok(()),
            _ => self.rare_declaration(inst),
        }
    }

    #[inline(never)]
    fn rare_declaration(&mut self, inst: Instruction<'a>) -> Result {
        let words = inst.operands;
        match inst.opcode {
            Opcode::EXTENSION => {
                let name = self.name_at(inst, 0)?;
                self.spend(self.module.target.extensions.len())?;
                push_new(&mut self.module.target.extensions, name);
                Ok(())
            }
            Opcode::STRING => {
                operands!([id, _, ..] = words);
                self.define(id, Definition::String(self.at as u32))
            }
            Opcode::DECORATE_ID | Opcode::DECORATE_STRING => self.note_whole(inst),
            Opcode::MEMBER_DECORATE_ID_EXT | Opcode::MEMBER_DECORATE_STRING => {
                self.note_member(inst)
            }
            Opcode::DECORATION_GROUP => {
                operands!([id] = words);
                self.define(id, Definition::Other)
            }
            Opcode::GROUP_DECORATE => {
                operands!([group, ref targets @ ..] = words);
                targets.iter().try_for_each(|&target| self.apply_group(group, target, None))
            }
            Opcode::GROUP_MEMBER_DECORATE => {
                operands!([group, ref pairs @ ..] = words);
                pairs.chunks(2).try_for_each(|pair| {
                    operands!([target, member] = pair);
                    self.apply_group(group, target, Some(member))
                })
            }
            Opcode::TYPE_FORWARD_POINTER => self.forward_pointer(words),
            Opcode::TYPE_UNTYPED_POINTER_KHR => self.untyped_pointer_type(words),
            Opcode::UNTYPED_VARIABLE_KHR => self.variable(inst, false),
            Opcode::EXT_INST | Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => {
                self.debug_instruction(words, false)
            }
            Opcode::SAMPLER_IMAGE_ADDRESSING_MODE_NV => {
                operands!([bits] = words);
                self.module.target.handle_bits = Some(bits);
                Ok(())
            }
            Opcode::GRAPH_CONSTANT_ARM => self.other_constant(inst),
            Opcode::UNDEF | Opcode::POISON_KHR => self.undef(words),
            opcode => match grammar(opcode)?.class() {
                Class::TypeDeclaration => self.generic_type(inst),
                Class::ConstantCreation => self.other_constant(inst),
                Class::Other | Class::Graph | Class::ModeSetting | Class::Extension => {
                    Err(error!(Unsupported, "rnir does not know the instruction as a declaration"))
                }
                _ => Err(error!(Invalid, "the instruction may not stand outside a function")),
            },
        }
    }

    fn capability(&mut self, words: &[u32]) -> Result {
        operands!([number] = words);
        let capability = Capability(number);
        if matches!(capability, Capability::KERNEL | Capability::ADDRESSES) {
            return Err(opencl());
        }
        self.spend(self.module.target.capabilities.len())?;
        push_new(&mut self.module.target.capabilities, capability);
        Ok(())
    }

    fn memory_model(&mut self, words: &[u32]) -> Result {
        operands!([addressing, memory] = words);
        let (addressing, memory) = (AddressingModel(addressing), MemoryModel(memory));
        ensure!(addressing.info().is_some(), "{addressing} is no addressing model");
        ensure!(memory.info().is_some(), "{memory} is no memory model");
        if memory == MemoryModel::OPENCL
            || matches!(addressing, AddressingModel::PHYSICAL32 | AddressingModel::PHYSICAL64)
        {
            return Err(opencl());
        }
        self.module.target.addressing_model = addressing;
        self.module.target.memory_model = memory;
        self.facts.has_memory_model = true;
        Ok(())
    }

    fn import(&mut self, inst: Instruction<'a>) -> Result {
        operands!([id, ..] = inst.operands);
        let set = match &*self.input.string(inst, 1)?.0 {
            "GLSL.std.450" => Set::Glsl,
            "OpenCL.std" => return Err(opencl()),
            name @ ("NonSemantic.DebugPrintf" | "NonSemantic.DebugBreak") => {
                self.facts.keeps_non_semantic = true;
                Set::Generic(self.module.intern_name(name))
            }
            name if DebugNode::is_debug_set(name) => Set::Debug(self.module.intern_name(name)),
            name if name.starts_with("NonSemantic.") => {
                Set::NonSemantic(self.module.intern_name(name))
            }
            "DebugInfo" => Set::Dropped,
            name if leading_literals(name).is_some() => Set::Generic(self.module.intern_name(name)),
            name => return Err(error!(Unsupported, "the instruction set {name:?} is unknown")),
        };
        self.define(id, Definition::Set(set))
    }

    /// Removes the extensions that only debug information needs. The writer adds them if it is still there.
    pub(super) fn drop_debug_extensions(&mut self) {
        let mut extensions = std::mem::take(&mut self.module.target.extensions);
        extensions.retain(|&name| match self.module.text(name) {
            "SPV_KHR_non_semantic_info" => self.facts.keeps_non_semantic,
            "SPV_KHR_relaxed_extended_instruction" => false,
            _ => true,
        });
        self.module.target.extensions = extensions;
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

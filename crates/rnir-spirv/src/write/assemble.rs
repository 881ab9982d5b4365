//! The sections of a module, and their joining into one binary.

use rnir_ir::Name;
use rnir_ir::spv::{Opcode, leading_literals};
use rustc_hash::FxHashMap;

use super::section::{Index, Section};
use super::{Id, ModuleWriter, WriteError};

const MAGIC: u32 = 0x0723_0203;
/// Khronos has registered no number for this tool.
const GENERATOR: u32 = 0;

/// The parts of a module, in the order that SPIR-V demands, and what finds things in them.
#[derive(Default)]
pub(super) struct Sections {
    pub features: Section,
    imports: Section,
    /// The memory model and the entry points.
    pub entry_points: Section,
    pub modes: Section,
    pub strings: Section,
    pub names: Section,
    pub processes: Section,
    pub decorations: Section,
    /// Scalar types and constants. They refer to nothing else, so they can be settled last.
    pub scalars: Section,
    pub declarations: Section,
    pub code: Section,

    declared: Index,
    /// Whether an OpSource with text is written.
    pub has_source: bool,
    glsl: Id,
    import_ids: FxHashMap<Name, Id>,
    string_ids: FxHashMap<Name, Id>,
    /// The place in `code` of each OpLine's file. Files get the last ids, so that no other depends on them.
    pub line_files: Vec<(u32, Name)>,
    /// Ids to decorate as NonUniform, perhaps more than once.
    pub non_uniform: Vec<Id>,
}

impl Sections {
    pub fn reset(&mut self) {
        self.in_order().into_iter().for_each(Section::reset);
        self.declared.reset();
        (self.glsl, self.has_source) = (0, false);
        self.import_ids.clear();
        self.string_ids.clear();
        self.line_files.clear();
        self.non_uniform.clear();
    }

    fn in_order(&mut self) -> [&mut Section; 11] {
        [
            &mut self.features,
            &mut self.imports,
            &mut self.entry_points,
            &mut self.modes,
            &mut self.strings,
            &mut self.names,
            &mut self.processes,
            &mut self.decorations,
            &mut self.scalars,
            &mut self.declarations,
            &mut self.code,
        ]
    }
}

impl ModuleWriter<'_> {
    /// The id of a type or constant without decorations, which is declared unless an equal one is.
    /// A type's `result_type` is 0.
    pub(super) fn declare(&mut self, opcode: Opcode, result_type: Id, operands: &[u32]) -> Id {
        let Sections { declared, declarations, .. } = self.sections;
        let entry = declared.entry(declarations, opcode, result_type, operands);
        if entry.id == 0 {
            entry.write(declarations, self.bound, operands);
            self.bound += 1;
        }
        entry.id
    }

    /// The id of the instruction set GLSL.std.450.
    #[inline]
    pub(super) fn glsl(&mut self) -> Id {
        if self.sections.glsl == 0 {
            self.sections.glsl = self.new_import("GLSL.std.450");
        }
        self.sections.glsl
    }

    /// The id of an extended instruction set.
    pub(super) fn import(&mut self, set: Name) -> Id {
        let text = self.module.text(set);
        if text == "GLSL.std.450" {
            return self.glsl();
        }
        if let Some(&id) = self.sections.import_ids.get(&set) {
            return id;
        }
        if text.starts_with("NonSemantic.") {
            self.require_extension_before(6, "SPV_KHR_non_semantic_info");
        } else if leading_literals(text).is_none() && text != rnir_ir::DebugNode::OPENCL_SET {
            return self.fail(format_args!("the instruction set {text:?} is unknown"));
        }
        let id = self.new_import(text);
        self.sections.import_ids.insert(set, id);
        id
    }

    fn new_import(&mut self, set: &str) -> Id {
        let id = self.new_id();
        self.sections.imports.add_text(Opcode::EXT_INST_IMPORT, [id], set);
        id
    }

    /// The id of an OpString.
    pub(super) fn string(&mut self, text: Name) -> Id {
        if let Some(&id) = self.sections.string_ids.get(&text) {
            return id;
        }
        let id = self.new_string(self.module.text(text));
        self.sections.string_ids.insert(text, id);
        id
    }

    pub(super) fn new_string(&mut self, text: &str) -> Id {
        let id = self.new_id();
        self.sections.strings.add_text(Opcode::STRING, [id], text);
        id
    }

    /// Gives an id its debug name, if it has one.
    #[inline]
    pub(super) fn name(&mut self, id: Id, name: Option<Name>) {
        if let Some(name) = name
            && !self.has_failed()
        {
            self.sections.names.add_text(Opcode::NAME, [id], self.module.text(name));
        }
    }

    /// Writes what had to wait for the end, and joins the sections.
    pub(super) fn assemble(mut self, trim_capabilities: bool) -> Result<Vec<u32>, WriteError> {
        self.write_scalar_constants();
        self.write_non_uniform();
        self.write_features(trim_capabilities);
        for position in 0..self.sections.line_files.len() {
            let (word, file) = self.sections.line_files[position];
            self.sections.code[word as usize] = self.string(file);
        }
        if let Some((language, version)) =
            self.module.info.source.filter(|_| !self.sections.has_source)
        {
            self.sections.strings.add(Opcode::SOURCE, [language.0, version], &[]);
        }
        if self.sections.in_order().iter().any(|section| section.overflowed) {
            self.fail("an instruction needs more than 65,535 words");
        }
        self.has_failed();
        if let Some(error) = self.error {
            return Err(error);
        }

        let (major, minor) = self.module.target.version;
        let header = [MAGIC, u32::from_be_bytes([0, major, minor, 0]), GENERATOR, self.bound, 0];
        let sections = self.sections.in_order();
        let length: usize = sections.iter().map(|section| section.len()).sum();
        let mut words = Vec::with_capacity(header.len() + length);
        words.extend(header);
        sections.iter().for_each(|section| words.extend_from_slice(section));
        if self.needs_proofreading {
            super::proofread::proofread(&words, self.module.limits)?;
        }
        Ok(words)
    }
}

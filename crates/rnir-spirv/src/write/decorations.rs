//! Decorations, and the operands of whatever the IR holds in SPIR-V's own terms.

use rnir_ir::spv::{BuiltIn, Capability, Category, Decoration, Opcode, OperandKind};
use rnir_ir::{Annotation, Attributes, Generic, Operand, Qualifiers};

use super::proofread::decoration_has_rules;
use super::section::{Words, add_string};
use super::{Id, ModuleWriter};

/// What a decoration is attached to.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Id(Id),
    Member(Id, u32),
}

impl ModuleWriter<'_> {
    #[inline]
    pub(super) fn decorate(&mut self, subject: Subject, decoration: Decoration, operands: &[u32]) {
        self.decorate_by(
            [Opcode::DECORATE, Opcode::MEMBER_DECORATE],
            subject,
            decoration,
            operands,
        );
    }

    /// Attaches a decoration that takes a number, if there is one.
    #[inline]
    pub(super) fn decorate_with(
        &mut self,
        subject: Subject,
        decoration: Decoration,
        number: Option<u32>,
    ) {
        if let Some(number) = number {
            self.decorate(subject, decoration, &[number]);
        }
    }

    #[inline]
    fn decorate_by(
        &mut self,
        [on_id, on_member]: [Opcode; 2],
        subject: Subject,
        decoration: Decoration,
        operands: &[u32],
    ) {
        let section = &mut self.sections.decorations;
        match subject {
            Subject::Id(id) => section.add(on_id, [id, decoration.0], operands),
            Subject::Member(id, index) => {
                section.add(on_member, [id, index, decoration.0], operands)
            }
        }
    }

    pub(super) fn attribute(&mut self, subject: Subject, attributes: &Attributes) {
        self.decorate_with(subject, Decoration::LOCATION, attributes.location);
        self.decorate_with(subject, Decoration::COMPONENT, attributes.component);
        if let Some(built_in) = attributes.built_in {
            self.decorate_built_in(subject, built_in);
        }
        self.qualify(subject, attributes.qualifiers);
        self.annotate(subject, &attributes.annotations);
    }

    pub(super) fn decorate_built_in(&mut self, subject: Subject, built_in: BuiltIn) {
        // Compilers declare these in every vertex block, and the capability only with a use.
        let is_distance = matches!(built_in, BuiltIn::CLIP_DISTANCE | BuiltIn::CULL_DISTANCE);
        if self.features.is_built || !is_distance {
            self.require_for(built_in.info());
        }
        self.decorate(subject, Decoration::BUILT_IN, &[built_in.0]);
    }

    #[inline]
    pub(super) fn qualify(&mut self, subject: Subject, qualifiers: Qualifiers) {
        if qualifiers.is_empty() {
            return;
        }
        self.variables.any_invariant |= qualifiers.contains(Qualifiers::INVARIANT);
        for decoration in qualifiers.decorations() {
            self.require_for(decoration.info());
            self.decorate(subject, decoration, &[]);
        }
    }

    #[inline]
    pub(super) fn annotate(&mut self, subject: Subject, annotations: &[Annotation]) {
        for Annotation { decoration, operands } in annotations {
            if self.has_failed() {
                return;
            }
            let opcodes = if operands.iter().any(is_id) {
                [Opcode::DECORATE_ID, Opcode::MEMBER_DECORATE_ID_EXT]
            } else if let [Operand::Text(_)] = operands[..] {
                [Opcode::DECORATE_STRING, Opcode::MEMBER_DECORATE_STRING]
            } else {
                [Opcode::DECORATE, Opcode::MEMBER_DECORATE]
            };
            if decoration.info().is_none() {
                self.fail(format_args!("decoration {decoration} is unknown"));
            }
            self.needs_proofreading |= decoration_has_rules(*decoration);
            self.require_for(decoration.info());
            let words = self.operands(operands);
            self.decorate_by(opcodes, subject, *decoration, &words);
        }
    }

    pub(super) fn write_non_uniform(&mut self) {
        let mut ids = std::mem::take(&mut self.sections.non_uniform);
        ids.sort_unstable();
        ids.dedup();
        for &id in &ids {
            self.require(Capability::SHADER_NON_UNIFORM);
            self.decorate(Subject::Id(id), Decoration::NON_UNIFORM, &[]);
        }
        self.sections.non_uniform = ids;
    }

    /// The words of operands that stand outside any function.
    pub(super) fn operands(&mut self, operands: &[Operand]) -> Words {
        let mut words = Words::new();
        operands.iter().for_each(|&operand| self.add_operand(&mut words, operand));
        words
    }

    pub(super) fn add_operand(&mut self, words: &mut Words, operand: Operand) {
        let word = match operand {
            Operand::Literal(word) => word,

            Operand::Text(text) => return add_string(words, self.module.text(text)),
            Operand::String(text) => self.string(text),
            Operand::Type(ty) => self.type_id(ty),
            Operand::Constant(value, ty) => self.constant(value, ty.into()),
            Operand::Variable(var) => self.use_variable(var),
            Operand::Function(function) => self.use_function(function),
            _ => self.fail("an operand is a value, where there is no instruction to give one"),
        };
        words.push(word);
    }

    /// Requires the capabilities of a generic instruction, and of the enumerants among its operands.
    pub(super) fn require_for_generic(&mut self, generic: &Generic) {
        let Some(info) = generic.opcode.info() else { return };
        self.require_for(Some(info));
        let stand_in =
            |operand: &Operand| if let Operand::Literal(word) = *operand { word } else { 0 };
        let words: Words = generic.operands.iter().map(stand_in).collect();
        _ = info.classify(&words, |kind, position| match kind.category() {
            // AMD's group instructions take the operations without the capabilities that they list.
            _ if kind == OperandKind::GroupOperation && self.declares(Capability::GROUPS) => {}
            Category::ValueEnum => self.require_for(kind.enumerant(words[position])),
            Category::BitEnum => {
                let bits = (0..32).map(|bit| 1 << bit).filter(|bit| words[position] & bit != 0);
                bits.for_each(|bit| self.require_for(kind.enumerant(bit)));
            }
            _ => {}
        });
    }
}

pub(super) fn is_id(operand: &Operand) -> bool {
    !matches!(operand, Operand::Literal(_) | Operand::Text(_))
}

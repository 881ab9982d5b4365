//! What a source debugger needs: the text, functions, scopes and variables of the shader.
//!
//! Each method does nothing unless the options ask for it, and none of them builds an instruction.

use std::path::Path;

use rnir_ir::DebugOperand::{self, Node, Number, Text};
use rnir_ir::spv::{Opcode, SourceLanguage};
use rnir_ir::{
    Anchor, DebugId, DebugNode, DebugOp, DebugRecord, DebugValue, Location, Module, Name, Var,
};
use rustc_hash::FxHashMap;

use super::place::Place;
use super::{FunctionBuilder, Shader};
use crate::token::Span;
use crate::tree::{FunctionId, Statement, StatementKind, VariableId};
use crate::types::Ty;

/// The flags of the set, for what anyone may name, for a local, and for a global's definition.
pub(super) const PUBLIC: DebugOperand = Number(3);
const LOCAL: DebugOperand = Number(4);
const DEFINITION: DebugOperand = Number(8);

/// The nodes that have been made so far.
#[derive(Default)]
pub(super) struct Described {
    unit: Option<DebugId>,
    sources: FxHashMap<Name, DebugId>,
    pub types: FxHashMap<Ty, DebugId>,
    /// The locals that are in scope but have no memory before their first use.
    waiting: FxHashMap<VariableId, (DebugRecord, Option<Anchor>)>,
    /// The records of the function in hand. Added at once, they would end up behind the next instruction.
    records: Vec<(Anchor, DebugRecord)>,
}

pub(super) fn add_node(
    module: &mut Module,
    op: DebugOp,
    operands: impl IntoIterator<Item = DebugOperand>,
) -> DebugId {
    let set = module.intern_name(DebugNode::SHADER_SET);
    module.add_debug_node(DebugNode::new(set, op, operands))
}

/// SPIR-V's strings end at a NUL.
pub(super) fn text(module: &mut Module, text: &str) -> Name {
    module.intern_name(&text.replace('\0', " "))
}

impl Shader<'_> {
    /// Describes every file, even one that has only macros.
    pub(super) fn describe_sources(&mut self, module: &mut Module) {
        if self.options.debug_info {
            let files = self.unit.sources.files();
            let sources: Vec<_> =
                files.map(|(name, written)| self.source(module, name, Some(written)).1).collect();
            let (version, dwarf_version) = (Number(100), Number(4));
            let operands =
                [version, dwarf_version, Node(sources[0]), Number(SourceLanguage::GLSL.0)];
            self.described.unit = Some(add_node(module, DebugOp::COMPILATION_UNIT, operands));
        } else if self.options.source_lines {
            for (name, written) in self.unit.sources.files() {
                self.source(module, name, Some(written));
            }
        }
    }

    /// A name that only `#line` gives has no text.
    fn source(
        &mut self,
        module: &mut Module,
        name: &Path,
        written: Option<&str>,
    ) -> (Name, DebugId) {
        let name = text(module, &name.to_string_lossy());
        let source = self.described.sources.entry(name).or_insert_with(|| {
            let written =
                written.map(|it| Text(text(module, &it.replace("\r\n", "\n").replace('\r', "\n"))));
            let operands = [Text(name)].into_iter().chain(written);
            if self.options.debug_info {
                return add_node(module, DebugOp::SOURCE, operands);
            }
            let (language, version) = module.info.source.expect("the stage has been declared");
            let language = [language.0, version];
            let operands = language.map(DebugOperand::Literal).into_iter().chain(operands);
            module.add_debug_node(DebugNode::core(Opcode::SOURCE, operands))
        });
        (name, *source)
    }

    /// Where a token is, or where the macro that it came from is used.
    fn location(&mut self, module: &mut Module, token: u32) -> (Location, DebugId) {
        let (sources, tokens) = (&self.unit.sources, &self.unit.tokens);
        let at =
            sources.locate_in_text(sources.outside_macros(tokens[token as usize].place()).start);
        let (file, source) = self.source(module, at.name, None);
        (Location::new(Some(file), at.line, at.column()), source)
    }

    /// The source, line and column, as most nodes have them.
    pub(super) fn position(&mut self, module: &mut Module, span: Span) -> [DebugOperand; 3] {
        let (location, source) = self.location(module, span.first);
        [Node(source), Number(location.line), Number(location.column)]
    }

    pub(super) fn compilation_unit(&self) -> DebugOperand {
        self.described.unit.map_or(DebugOperand::None, Node)
    }

    /// The name, type and position with which a variable's node starts.
    fn variable_operands(&mut self, module: &mut Module, id: VariableId) -> Vec<DebugOperand> {
        let variable = self.program[id];
        let head = [Text(text(module, variable.name)), self.describe_type(module, variable.ty, 0)];
        head.into_iter().chain(self.position(module, variable.span)).collect()
    }

    pub(super) fn describe_global(&mut self, module: &mut Module, id: VariableId, var: Var) {
        if self.options.debug_info {
            let mut operands = self.variable_operands(module, id);
            let (unit, name) = (self.compilation_unit(), operands[0]);
            operands.extend([unit, name, DebugOperand::Variable(var), DEFINITION]);
            add_node(module, DebugOp::GLOBAL_VARIABLE, operands);
        }
    }
}

impl FunctionBuilder<'_, '_, '_> {
    /// Gives the instructions that follow the place of a span.
    #[inline]
    pub(super) fn locate(&mut self, span: Span) {
        if self.shader.options.debug_info || self.shader.options.source_lines {
            let scope = self.b.location.scope;
            self.b.location = self.shader.location(self.b.module_mut(), span.first).0;
            self.b.location.scope = scope;
        }
    }

    /// Opens the scope of the function that is being built.
    pub(super) fn describe_function(&mut self, id: FunctionId, body: Span) {
        if !self.shader.options.debug_info {
            return;
        }
        let (built, shader) = (self.b.function(), &mut *self.shader);
        let (module, function) = (self.b.module_mut(), &shader.program[id]);
        let (name, span) = (Text(text(module, function.name)), function.span);
        let types = [function.result].into_iter().chain(function.parameters.iter().map(|it| it.ty));
        let types: Vec<_> = types.map(|ty| shader.describe_type(module, ty, 0)).collect();
        let ty = add_node(module, DebugOp::TYPE_FUNCTION, [PUBLIC].into_iter().chain(types));
        let [source, line, column] = shader.position(module, span);
        let (unit, first_line) = (shader.compilation_unit(), shader.position(module, body)[1]);
        let operands = [name, Node(ty), source, line, column, unit, name, PUBLIC, first_line];
        let scope = add_node(module, DebugOp::FUNCTION, operands);
        add_node(
            module,
            DebugOp::FUNCTION_DEFINITION,
            [Node(scope), DebugOperand::Function(built)],
        );
        if shader.program.main == Some(id) {
            let [compiler, arguments] = ["rnir", ""].map(|it| Text(text(module, it)));
            add_node(module, DebugOp::ENTRY_POINT, [Node(scope), unit, compiler, arguments]);
        }
        self.b.location.scope = Some(scope);
        self.locate(Span { first: body.last, ..body });
        let (end, location) = (self.b.terminator(self.b.root()), self.b.location);
        let location = self.b.module_mut().intern_location(location);
        self.b.set_location_id(end, location);
        self.locate(body);
    }

    /// Opens a scope for statements, if they declare something.
    #[inline]
    pub(super) fn describe_block(&mut self, statements: &[Statement]) {
        let Some(outer) = self.b.location.scope else { return };
        if statements.iter().any(|it| matches!(it.kind, StatementKind::Declare(_))) {
            let position = self.shader.position(self.b.module_mut(), statements[0].span);
            let operands = position.into_iter().chain([Node(outer)]);
            self.b.location.scope =
                Some(add_node(self.b.module_mut(), DebugOp::LEXICAL_BLOCK, operands));
        }
    }

    /// Brings a local into scope, or the parameter with this number from 1.
    #[inline]
    pub(super) fn describe_local(&mut self, id: VariableId, number: Option<u32>) {
        let Some(scope) = self.b.location.scope else { return };
        self.locate(self.shader.program[id].span);
        let mut operands = self.shader.variable_operands(self.b.module_mut(), id);
        operands.extend([Node(scope), LOCAL].into_iter().chain(number.map(Number)));
        let variable = add_node(self.b.module_mut(), DebugOp::LOCAL_VARIABLE, operands);
        let (mut record, location) =
            (DebugRecord::new(variable, DebugValue::Unavailable), self.b.location);
        record.location = self.b.module_mut().intern_location(location);
        let anchor = self.is_reachable.then(|| self.b.anchor_at(self.b.cursor));
        self.shader.described.waiting.insert(id, (record, anchor));
    }

    /// Says where a local is, from where it came into scope.
    #[inline]
    pub(super) fn describe_place(&mut self, id: VariableId, place: Place) {
        if let Some((mut record, anchor)) = self.shader.described.waiting.remove(&id) {
            record.value = match place.is_address {
                true => DebugValue::Address(place.base),
                false => DebugValue::Value(self.b.code().whole(place.base)),
            };
            let anchor = anchor.unwrap_or(self.b.anchor_at(self.b.cursor));
            self.shader.described.records.push((anchor, record));
        }
    }

    pub(super) fn add_records(&mut self) {
        for (anchor, record) in self.shader.described.records.drain(..) {
            self.b.add_records(anchor, [record]);
        }
    }
}

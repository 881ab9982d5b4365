//! The debug nodes of a module.
//!
//! They are written last, when every type and constant that the code needs is settled, so that they
//! cannot change any. Until then, the code's debug instructions hold blanks for what they name.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    DebugId, DebugNode, DebugOp, DebugOperand, FunctionId, LiveDebugNodes, Module, Name, Type,
    Value,
};
use rustc_hash::FxHashMap;

use super::section::{LONGEST_TEXT, Words};
use super::{Id, ModuleWriter};

/// An operand of a debug instruction, before it has an id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Blank {
    Known(Id),
    Set(Name),
    Operand(DebugOperand),
    /// A number or a vector in this type.
    Constant(Value, Type),
    Undefined,
    /// The `DebugInfoNone` of a set.
    Nothing(Name),
    /// The `DebugExpression` of a set that does nothing.
    Identity(Name),
    /// A variable as a `DebugLocalVariable`, since no other can be given a value.
    Local(DebugId),
}

#[derive(Default)]
pub(super) struct DebugWriter {
    /// The words of the code that wait for an id.
    pub blanks: Vec<(usize, Blank)>,
    /// The `DebugSource` of each file whose set has lines of its own.
    pub sources: FxHashMap<Name, DebugId>,
    pub definitions: FxHashMap<FunctionId, DebugId>,
    filled: FxHashMap<Blank, Id>,
    node_ids: Vec<Id>,
}

impl DebugWriter {
    pub fn new(module: &Module) -> Self {
        let mut writer = Self::default();
        for id in module.debug_nodes_of(DebugOp::SOURCE) {
            let node = module.debug_node(id);
            let has_lines = node.set.is_some_and(|set| module.text(set) != DebugNode::OPENCL_SET);
            if let Some(file) = node.text(0).filter(|_| has_lines) {
                writer.sources.entry(file).or_insert(id);
            }
        }
        for id in module.debug_nodes_of(DebugOp::FUNCTION_DEFINITION) {
            if let [_, DebugOperand::Function(function)] = module.debug_node(id).operands[..] {
                writer.definitions.insert(function, id);
            }
        }
        writer
    }
}

/// A text in pieces that each fit an instruction.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let mut is_first = true;
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(LONGEST_TEXT));
        (std::mem::take(&mut is_first) || !piece.is_empty()).then_some(piece)
    })
}

impl ModuleWriter<'_> {
    pub(super) fn write_debug_nodes(&mut self) {
        let (module, live) = (self.module, LiveDebugNodes::new(self.module));
        self.settle_scalar_types();
        self.debug.node_ids = vec![0; module.debug_nodes().len()];
        let is_declaration =
            |id: &DebugId| module.debug_op(*id) != Some(DebugOp::FUNCTION_DEFINITION);
        let nodes: Vec<_> = live.nodes().iter().copied().filter(is_declaration).collect();
        for &id in nodes.iter().filter(|&&id| module.debug_node(id).set.is_some()) {
            self.debug.node_ids[id.index()] = self.new_id();
        }
        for id in nodes {
            let operands: Vec<_> = live.operands(module, id).collect();
            match module.debug_node(id).set {
                _ if self.has_failed() => return,
                Some(set) => self.write_node(id, set, &operands),
                None => self.write_core_node(module.debug_node(id)),
            }
        }
        for (word, blank) in std::mem::take(&mut self.debug.blanks) {
            self.sections.code[word] = self.fill(blank);
        }
    }

    fn write_core_node(&mut self, node: &DebugNode) {
        let (module, opcode) = (self.module, Opcode(node.op.0 as u16));
        match node.operands[..] {
            [
                DebugOperand::Literal(language),
                DebugOperand::Literal(version),
                DebugOperand::Text(file),
                DebugOperand::Text(text),
            ] => {
                let (head, mut pieces) =
                    ([language, version, self.string(file)], pieces(module.text(text)));
                let strings = &mut self.sections.strings;
                strings.add_text(Opcode::SOURCE, head, pieces.next().unwrap_or_default());
                pieces.for_each(|piece| strings.add_text(Opcode::SOURCE_CONTINUED, [], piece));
                self.sections.has_source = true;
            }
            [DebugOperand::Text(text)] if opcode == Opcode::SOURCE_EXTENSION => {
                self.sections.strings.add_text(opcode, [], module.text(text));
            }
            [DebugOperand::Text(text)] if self.minor_version >= 1 => {
                self.sections.processes.add_text(opcode, [], module.text(text));
            }
            _ => {}
        }
    }

    fn write_node(&mut self, id: DebugId, set: Name, operands: &[DebugOperand]) {
        let (module, op) = (self.module, self.module.debug_node(id).op);
        let is_debug = module.debug_op(id).is_some();
        let (mut words, mut rest) = (Words::new(), Vec::new());
        for (position, &operand) in operands.iter().enumerate() {
            words.push(match operand {
                DebugOperand::None => {
                    self.fill(if is_debug { Blank::Nothing(set) } else { Blank::Undefined })
                }
                DebugOperand::Text(text) if is_debug && (op, position) == (DebugOp::SOURCE, 1) => {
                    rest = pieces(module.text(text)).map(|piece| self.new_string(piece)).collect();
                    rest.remove(0)
                }
                _ => self.fill(Blank::Operand(operand)),
            });
        }
        let is_opencl = module.text(set) == DebugNode::OPENCL_SET;
        let looks_ahead =
            |operand: &DebugOperand| matches!(*operand, DebugOperand::Node(other) if other >= id);
        let result = self.debug.node_ids[id.index()];
        let mut opcode = Opcode::EXT_INST;
        if !is_opencl && operands.iter().any(looks_ahead) {
            self.require_extension_before(u8::MAX, "SPV_KHR_relaxed_extended_instruction");
            opcode = Opcode::EXT_INST_WITH_FORWARD_REFS_KHR;
        }
        self.add_node(opcode, result, set, op, &words);
        for piece in rest.into_iter().filter(|_| !is_opencl) {
            self.new_node(set, DebugOp::SOURCE_CONTINUED, &[piece]);
        }
    }

    fn add_node(&mut self, opcode: Opcode, id: Id, set: Name, op: DebugOp, operands: &[u32]) {
        let head = [self.type_id(Type::VOID), id, self.import(set), op.0];
        // Other sets, such as reflection, name functions, and so stand after them.
        match DebugNode::is_debug_set(self.module.text(set)) {
            true => self.sections.declarations.add(opcode, head, operands),
            false => self.sections.code.add(opcode, head, operands),
        }
    }

    fn new_node(&mut self, set: Name, op: DebugOp, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.add_node(Opcode::EXT_INST, id, set, op, operands);
        id
    }

    fn fill(&mut self, blank: Blank) -> Id {
        use DebugOperand as D;
        match blank {
            Blank::Known(word) | Blank::Operand(D::Literal(word)) => word,
            Blank::Set(set) => self.import(set),
            Blank::Operand(D::Node(id)) => self.debug.node_ids[id.index()],
            Blank::Operand(D::Number(number)) => self.scalar(Type::U32, number.into()),
            Blank::Operand(D::Text(text)) => self.string(text),
            Blank::Operand(D::Type(ty)) => self.type_id(ty),
            Blank::Operand(D::Constant(value)) => self.constant(value, self.constant_form(value)),
            Blank::Operand(D::Variable(var)) => self.variables.get(var).id,
            Blank::Operand(D::Function(function)) => self.function_id(function),
            Blank::Constant(value, ty) => self.constant(value, ty.into()),
            Blank::Operand(_) | Blank::Undefined => self.undefined(Type::U32),
            _ if let Some(&id) = self.debug.filled.get(&blank) => id,
            Blank::Nothing(set) => self.remember(blank, set, DebugOp::INFO_NONE, &[]),
            Blank::Identity(set) => self.remember(blank, set, DebugOp::EXPRESSION, &[]),
            Blank::Local(variable) => self.local_variable(variable),
        }
    }

    fn remember(&mut self, blank: Blank, set: Name, op: DebugOp, operands: &[u32]) -> Id {
        let id = self.new_node(set, op, operands);
        self.debug.filled.insert(blank, id);
        id
    }

    /// A global that has left memory becomes a local of its compilation unit, as in spirv-opt.
    fn local_variable(&mut self, variable: DebugId) -> Id {
        let node = self.module.debug_node(variable);
        let (DebugOp::GLOBAL_VARIABLE, Some(set), &[ref common @ .., _, _, flags]) =
            (node.op, node.set, node.operands.get(..9).unwrap_or_default())
        else {
            return self.debug.node_ids[variable.index()];
        };
        let blank = |&operand| match operand {
            DebugOperand::None => Blank::Nothing(set),
            _ => Blank::Operand(operand),
        };
        let words: Words = common.iter().chain([&flags]).map(|it| self.fill(blank(it))).collect();
        self.remember(Blank::Local(variable), set, DebugOp::LOCAL_VARIABLE, &words)
    }
}

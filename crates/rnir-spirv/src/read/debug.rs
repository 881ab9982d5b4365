//! Debug information: the nodes that describe the source, and what variables hold.
//!
//! A node may name later nodes and functions. So each gets its id where it stands, and its operands
//! once all declarations and functions are known.

use rnir_ir::spv::Opcode;
use rnir_ir::{DebugId, DebugNode, DebugOp, DebugOperand, DebugRecord, DebugValue, Name, Type};

use rustc_hash::FxHashMap;

use super::error::operands;
use super::ids::{Definition, Set};
use super::input::Instruction;
use super::{Context, Result};

/// The operation of a `DebugOperation` that reads through an address.
const DEREF: u32 = 0;

/// What waits for the end of the declarations.
#[derive(Default)]
pub(super) struct PendingDebugInfo {
    /// The nodes without operands so far, each with its word offset.
    nodes: Vec<(DebugId, usize)>,
    /// The word offsets of each piece of each source's text. The last source is the one in hand.
    sources: Vec<(DebugId, Vec<(usize, usize)>)>,
    /// The word offsets of OpSourceExtension and OpModuleProcessed.
    remarks: Vec<usize>,
    is_resolved: bool,
    pub skips_text: bool,
}

/// A bit for each operand that `OpenCL.DebugInfo.100` has as a literal, from its grammar.
fn opencl_literals(op: DebugOp) -> u64 {
    match op.0 {
        1 => 0b1011,
        2 => 0b100,
        3 => 0b110,
        4 | 6 | 22 | 32 | 33 => 0b10,
        7 | 16 => 0b1_1000,
        8 | 25 => 0b1,
        9 | 19 => 0b1001_1000,
        10 => 0b1_0001_1010,
        11 | 18 => 0b1_0001_1000,
        12 => 0b1_0000,
        15 => 0b11_0000,
        17 => 0b1100,
        20 => 0b1_1001_1000,
        21 => 0b110,
        26 => 0b1101_1000,
        30 => u64::MAX,
        34 => 0b11_0010,
        36 => 0b1000_1000,
        _ => 0,
    }
}

impl<'a> Context<'a> {
    /// Reads OpSource, and the instructions that go with it.
    pub(super) fn source(&mut self, inst: Instruction<'a>) -> Result {
        match (inst.opcode, inst.operands) {
            (Opcode::SOURCE, &[language, version, file, _, ..]) => {
                let numbers = [language, version].map(DebugOperand::Literal);
                let operands = numbers.into_iter().chain([DebugOperand::Text(self.string(file)?)]);
                let id = self.module.add_debug_node(DebugNode::core(Opcode::SOURCE, operands));
                self.facts.debug.sources.push((id, vec![(self.at, 3)]));
            }
            (Opcode::SOURCE, _) => {}
            (Opcode::SOURCE_CONTINUED, _) => self.continue_source((self.at, 0)),
            _ => self.facts.debug.remarks.push(self.at),
        }
        Ok(())
    }

    fn continue_source(&mut self, piece: (usize, usize)) {
        self.facts.debug.sources.last_mut().into_iter().for_each(|(_, pieces)| pieces.push(piece));
    }

    fn piece_of_text(&self, string: u32) -> Result<(usize, usize)> {
        match self.definition(string) {
            Definition::String(at) => Ok((at as usize, 1)),
            _ => Err(self.not_a("a string", string)),
        }
    }

    /// Reads an OpExtInst of a set that means nothing to a driver.
    pub(super) fn debug_instruction(&mut self, words: &[u32], is_code: bool) -> Result {
        operands!([_, id, set, number, ref operands @ ..] = words);
        let definition = match (self.definition(set), DebugOp(number)) {
            (Definition::Set(Set::Debug(_)), DebugOp::INFO_NONE) => Definition::Other,
            (Definition::Set(Set::Debug(_)), DebugOp::SOURCE_CONTINUED) => {
                operands!([text] = operands);
                self.continue_source(self.piece_of_text(text)?);
                Definition::Other
            }
            (Definition::Set(Set::Debug(_)), op) if self.debug_code(op, operands, is_code)? => {
                Definition::Other
            }
            (Definition::Set(Set::Debug(set)), op) => {
                Definition::Debug(self.node(set, op, operands)?)
            }
            (Definition::Set(Set::NonSemantic(set)), op) if !is_code => {
                Definition::Debug(self.node(set, op, &[])?)
            }
            (Definition::Set(Set::NonSemantic(_) | Set::Dropped), _) => {
                self.facts.dropped_debug_info = true;
                Definition::Other
            }
            _ => return Err(self.not_a("an instruction set that may be used here", set)),
        };
        self.define(id, definition)
    }

    /// Tells whether an instruction speaks of the code around it, and so is no node.
    fn debug_code(&mut self, op: DebugOp, operands: &[u32], is_code: bool) -> Result<bool> {
        match op {
            DebugOp::LINE if is_code => self.debug_line(operands)?,
            DebugOp::NO_LINE => self.no_line(),
            DebugOp::SCOPE if is_code => self.set_scope(operands),
            DebugOp::NO_SCOPE => self.set_scope(&[]),
            DebugOp::DECLARE | DebugOp::VALUE if is_code => self.record(op, operands)?,
            DebugOp::LINE | DebugOp::SCOPE | DebugOp::DECLARE | DebugOp::VALUE => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn node(&mut self, set: Name, op: DebugOp, operands: &[u32]) -> Result<DebugId> {
        let id = self.module.add_debug_node(DebugNode::new(set, op, []));
        if let (DebugOp::SOURCE, &[_, text, ..]) = (op, operands) {
            self.facts.debug.sources.push((id, vec![self.piece_of_text(text)?]));
        }
        self.facts.debug.nodes.push((id, self.at));
        if self.facts.debug.is_resolved {
            self.resolve_debug_nodes()?;
        }
        Ok(id)
    }

    /// Gives the nodes that wait their operands.
    pub(super) fn resolve_debug_nodes(&mut self) -> Result {
        self.facts.debug.is_resolved = true;
        if !self.module.has_debug_info() {
            return Ok(());
        }
        let (here, is_skipped) = (self.at, self.facts.debug.skips_text);
        for (id, at) in std::mem::take(&mut self.facts.debug.nodes) {
            self.at = at;
            let (node, words) = (self.module.debug_node(id), self.input.instruction(at)?.operands);
            let is_opencl =
                node.set.is_some_and(|set| self.module.text(set) == DebugNode::OPENCL_SET);
            let literals = if is_opencl { opencl_literals(node.op) } else { 0 };
            // A source's text is joined below.
            let is_source = self.module.debug_op(id) == Some(DebugOp::SOURCE);
            let words = words[4..].iter().zip(0..).take(if is_source { 1 } else { usize::MAX });
            let operands = words.map(|(&word, position)| match literals >> position.min(63) & 1 {
                0 => self.debug_operand(word),
                _ => Ok(DebugOperand::Literal(word)),
            });
            self.module.debug_node_mut(id).operands = operands.collect::<Result<_>>()?;
        }
        for (id, pieces) in std::mem::take(&mut self.facts.debug.sources) {
            // A piece may end in the middle of a character.
            let mut bytes = Vec::new();
            for (at, start) in pieces.into_iter().filter(|_| !is_skipped) {
                bytes.extend_from_slice(
                    self.input.string_bytes(self.input.instruction(at)?, start)?.0,
                );
                self.spend(bytes.len() / 4096)?;
            }
            // The lossy conversion is ten times slower on text that needs none.
            let text = String::from_utf8(bytes)
                .unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into());
            let text = self.module.intern_name(&text);
            self.module.debug_node_mut(id).operands.push(DebugOperand::Text(text));
        }
        for at in std::mem::take(&mut self.facts.debug.remarks) {
            let inst = self.input.instruction(at)?;
            let text = DebugOperand::Text(self.name_at(inst, 0)?);
            self.module.add_debug_node(DebugNode::core(inst.opcode, [text]));
        }
        self.at = here;
        Ok(())
    }

    /// glslang gives a member of a struct in an included file the wrong source. Where that has no
    /// such place, `spirv-val` refuses the module, so the place becomes unknown.
    pub(super) fn forget_impossible_places(&mut self) {
        const SOURCE: usize = 2;
        let (module, mut lengths) = (&mut self.module, FxHashMap::<DebugId, Vec<usize>>::default());
        for id in module.debug_nodes_of(DebugOp::TYPE_MEMBER).collect::<Vec<_>>() {
            let member = module.debug_node(id);
            let (Some(source), Some(line), Some(column)) =
                (member.node(SOURCE), member.number(SOURCE + 1), member.number(SOURCE + 2))
            else {
                continue;
            };
            let Some(text) = module.debug_node(source).text(1) else { continue };
            let lines = || module.text(text).split('\n').map(str::len).collect();
            let length =
                lengths.entry(source).or_insert_with(lines).get((line as usize).wrapping_sub(1));
            if length.is_none_or(|&length| column as usize > length + 1) {
                for operand in &mut module.debug_node_mut(id).operands[SOURCE + 1..][..2] {
                    if let DebugOperand::Number(number) = operand {
                        *number = 0;
                    }
                }
            }
        }
    }

    fn debug_operand(&mut self, id: u32) -> Result<DebugOperand> {
        Ok(match self.definition(id) {
            Definition::Debug(node) => DebugOperand::Node(node),
            Definition::String(_) => DebugOperand::Text(self.string(id)?),
            Definition::Type(ty) => DebugOperand::Type(ty),
            Definition::Function(function) => DebugOperand::Function(function),
            Definition::Value(typed, _) => match self.module.as_u32(typed.value) {
                Some(number) if typed.ty.same_shape(Type::U32) && typed.ty != Type::F32 => {
                    DebugOperand::Number(number)
                }
                _ if typed.value.is_constant() => DebugOperand::Constant(typed.value),
                _ => self.global(id).map_or(DebugOperand::None, DebugOperand::Variable),
            },
            _ => DebugOperand::None,
        })
    }

    pub(super) fn debug_node(&self, id: u32) -> Option<DebugId> {
        if let Definition::Debug(node) = self.definition(id) { Some(node) } else { None }
    }

    /// Reads DebugDeclare or DebugValue. Nothing is built for it, so a value that would need a phi
    /// to get here is taken for optimized out.
    fn record(&mut self, op: DebugOp, words: &[u32]) -> Result {
        operands!([variable, value, expression, ref indices @ ..] = words);
        // Of a variable that is DebugInfoNone, there is nothing to say.
        let Some(variable) = self.debug_node(variable) else { return Ok(()) };
        let mut record = DebugRecord::new(variable, DebugValue::Unavailable);
        record.location = self.location;
        let part: Option<Vec<u32>> = indices.iter().map(|&index| self.known(index)).collect();
        if let Some((part, value)) = part.zip(self.visible_value(value)) {
            let expression = self.debug_node(expression);
            let steps = expression.map_or(&[][..], |id| &self.module.debug_node(id).operands);
            let is_deref = matches!(*steps, [DebugOperand::Node(only)] if self.module.debug_node(only).number(0) == Some(DEREF));
            let is_address = op == DebugOp::DECLARE || is_deref;
            let is_plain = steps.is_empty() || op == DebugOp::VALUE && is_deref;
            (record.part, record.expression) = (part, expression.filter(|_| !is_plain));
            record.value = match is_address {
                true => DebugValue::Address(value),
                false => {
                    DebugValue::Value(rnir_ir::Code::new(&self.module, &self.body).whole(value))
                }
            };
        }
        self.body.add_records(self.body.anchor_at_end(self.region), [record]);
        Ok(())
    }
}

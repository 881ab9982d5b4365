//! Debug nodes and records.

use super::Printer;
use super::symbols::Quoted;
use crate::spv::Opcode;
use crate::{Code, DebugId, DebugOperand, DebugRecord, DebugValue, Type};

impl Printer<'_> {
    pub(super) fn debug_nodes(&mut self) {
        let (module, mut set) = (self.module, None);
        for id in self.debug.nodes().to_vec() {
            let node = module.debug_node(id);
            if let Some(own) = node.set.filter(|&own| set.replace(own) != Some(own)) {
                put!(self, "debug_set {}\n", Quoted(module.text(own)));
            }
            self.text("debug ");
            self.debug_id(id);
            match (module.debug_op(id), node.set) {
                (Some(op), _) => put!(self, " = {op}"),
                (None, Some(_)) => put!(self, " = {}", node.op.0),
                (None, None) => put!(self, " = {}", Opcode(node.op.0 as u16)),
            }
            let operands: Vec<_> = self.debug.operands(module, id).collect();
            self.spaced_list(operands, Self::debug_operand);
            self.text("\n");
        }
    }

    pub(super) fn debug_id(&mut self, id: DebugId) {
        let number = self.debug.number(id).unwrap_or(id.0);
        put!(self, "!{number}");
    }

    fn debug_operand(&mut self, operand: DebugOperand) {
        match operand {
            DebugOperand::None => self.text("none"),
            DebugOperand::Node(id) => self.debug_id(id),
            DebugOperand::Number(number) => put!(self, "{number}"),
            DebugOperand::Literal(number) => put!(self, "literal {number}"),
            DebugOperand::Text(text) => put!(self, "{}", Quoted(self.module.text(text))),
            DebugOperand::Type(ty) => {
                self.text("type ");
                self.ty(ty);
            }
            DebugOperand::Constant(value) => {
                self.text("const ");
                self.global(value, Type::VOID);
            }
            DebugOperand::Variable(var) => {
                self.text("var ");
                self.global(var.into(), Type::VOID);
            }
            DebugOperand::Function(id) => {
                self.text("fn ");
                self.function_name(id);
            }
        }
    }

    pub(super) fn record(&mut self, code: Code, record: &DebugRecord) {
        let is_address = matches!(record.value, DebugValue::Address(_));
        self.text(if is_address { "debug_address " } else { "debug_value " });
        self.debug_id(record.variable);
        record.part.iter().for_each(|index| put!(self, "[{index}]"));
        self.text(", ");
        match record.named() {
            None => self.text("none"),
            Some(value) if value.is_instruction() => self.local(code, value),
            Some(value) => self.global(value, Type::VOID),
        }
        if let DebugValue::Value(src) = record.value
            && src != code.whole(src.value)
        {
            self.text(".");
            self.components(src.swizzle.iter(), src.swizzle.mask() > 0xf);
        }
        if let Some(expression) = record.expression {
            self.text(", ");
            self.debug_id(expression);
        }
        self.place(record.location);
        let name = self.module.source_name(record.variable, &record.part);
        put!(self, " // {}\n", super::symbols::Word(&name));
    }
}

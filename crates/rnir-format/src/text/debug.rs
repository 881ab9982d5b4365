//! Debug nodes and records.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    Body, Code, DebugId, DebugNode, DebugOp, DebugOperand, DebugRecord, DebugValue, Region, Type,
};

use super::{Kind, Parsed, Parser};

impl Parser<'_> {
    /// Makes a stand-in, since a node may be named ahead of its line.
    pub(super) fn outline_debug_node(&mut self) {
        self.module.add_debug_node(DebugNode::core(Opcode::NOP, []));
    }

    pub(super) fn debug_id(&mut self) -> Parsed<DebugId> {
        let start = self.token;
        self.expect("!")?;
        let number = self.integer()?;
        self.module
            .debug_node_at(number)
            .ok_or_else(|| start.fault(format!("there is no !{number}")))
    }

    pub(super) fn debug_node(&mut self) -> Parsed {
        let (start, id) = (self.token, self.debug_id()?);
        if id.index() != self.debug_nodes as usize {
            return Err(
                start.fault(format!("expected !{}: nodes are numbered in order", self.debug_nodes))
            );
        }
        self.debug_nodes += 1;
        self.expect("=")?;
        let name = self.token;
        let mut node = match (Opcode::from_name(name.text), self.debug_set) {
            (Some(opcode), _) => {
                self.advance();
                DebugNode::core(opcode, [])
            }
            (None, Some(set)) => DebugNode::new(
                set,
                self.enumerant("a debug instruction", DebugOp::from_name, DebugOp)?,
                [],
            ),
            (None, None) => return Err(name.fault("a `debug_set` line must come before this")),
        };
        if !self.at_end_of_line() {
            self.separated(",", |parser| parser.debug_operand().map(|it| node.operands.push(it)))?;
        }
        if !node.is_well_formed() {
            return Err(name.is_not("a source, an extension or a process with its operands"));
        }
        *self.module.debug_node_mut(id) = node;
        Ok(())
    }

    fn debug_operand(&mut self) -> Parsed<DebugOperand> {
        let token = self.token;
        Ok(match token.text {
            "!" if token.kind != Kind::String => DebugOperand::Node(self.debug_id()?),
            _ if token.kind == Kind::String => DebugOperand::Text(self.string()?),
            _ if self.take("none") => DebugOperand::None,
            _ if self.take("literal") => DebugOperand::Literal(self.integer()?),
            _ if self.take("type") => DebugOperand::Type(self.ty()?),
            _ if self.take("const") => DebugOperand::Constant(self.constant(Type::VOID)?),
            _ if self.take("var") => DebugOperand::Variable(self.global_variable()?),
            _ if self.take("fn") => DebugOperand::Function(self.function_name()?),
            _ => DebugOperand::Number(self.integer()?),
        })
    }

    pub(super) fn record(&mut self, body: &mut Body, region: Region) -> Parsed {
        let is_address = self.advance().text == "debug_address";
        let mut record = DebugRecord::new(self.debug_id()?, DebugValue::Unavailable);
        while self.take("[") {
            record.part.push(self.integer()?);
            self.expect("]")?;
        }
        self.expect(",")?;
        if is_address {
            record.value = DebugValue::Address(self.value(Type::VOID)?);
        } else if !self.take("none") {
            let value = self.value(Type::VOID)?;
            let mut src = Code::new(&self.module, body).whole(value);
            if self.take_on_line(".") {
                src.swizzle = self.swizzle()?;
            }
            record.value = DebugValue::Value(src);
        }
        record.expression = self.take(",").then(|| self.debug_id()).transpose()?;
        record.location = self.location()?;
        body.add_records(body.anchor_at_end(region), [record]);
        self.end_of_line()
    }
}

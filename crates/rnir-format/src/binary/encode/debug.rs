//! Debug nodes.

use rnir_ir::{DebugId, DebugOperand};

use super::Encoder;
use crate::binary::codes::debug_operand as kind;
use crate::binary::{MAGIC, VERSION};

impl Encoder<'_> {
    pub(super) fn debug_nodes(&mut self) {
        let (module, nodes) = (self.module, self.debug.nodes().to_vec());
        if nodes.is_empty() {
            return;
        }
        self.bytes[MAGIC.len()] = VERSION;
        self.list(&nodes, |this, &id| {
            let node = module.debug_node(id);
            this.number(u64::from(node.op.0) << 1 | u64::from(node.set.is_some()));
            this.present_name(node.set);
            let operands: Vec<_> = this.debug.operands(module, id).collect();
            this.list(&operands, |this, &operand| this.debug_operand(operand));
        });
    }

    pub(super) fn debug_id(&mut self, id: DebugId) {
        self.number(self.debug.number(id).expect("what the shader names is live"));
    }

    fn debug_operand(&mut self, operand: DebugOperand) {
        match operand {
            DebugOperand::Node(id) => self.tagged(kind::NODE).debug_id(id),
            DebugOperand::Number(number) => self.tagged(kind::NUMBER).number(number),
            DebugOperand::Literal(number) => self.tagged(kind::LITERAL).number(number),
            DebugOperand::Text(text) => self.tagged(kind::TEXT).name(text),
            DebugOperand::Type(ty) => self.tagged(kind::TYPE).ty(ty),
            DebugOperand::Constant(value) => self.tagged(kind::CONSTANT).constant(value, 0),
            DebugOperand::Variable(var) => self.tagged(kind::VARIABLE).constant(var.into(), 0),
            DebugOperand::Function(id) => {
                let number = self.functions.get(id.index());
                self.tagged(kind::FUNCTION).present(number);
            }
            _ => self.byte(kind::NONE),
        }
    }

    fn tagged(&mut self, kind: u8) -> &mut Self {
        self.byte(kind);
        self
    }
}

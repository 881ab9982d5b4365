//! Debug nodes and records.

use rnir_ir::{DebugId, DebugNode, DebugOp, DebugOperand, DebugRecord, DebugValue, Src, Swizzle};

use super::code::BodyDecoder;
use super::{Decoder, Result};
use crate::binary::codes::{debug_operand as kind, record};

impl Decoder<'_> {
    pub(super) fn debug_nodes(&mut self) -> Result<()> {
        // A node may name a later one, so all exist before any is read.
        let blank = DebugNode::core(rnir_ir::spv::Opcode::NOP, []);
        (0..self.count()?).for_each(|_| _ = self.module.add_debug_node(blank.clone()));
        for id in self.module.debug_nodes() {
            let (code, mut node) = (self.wide_number()?, blank.clone());
            node.op = DebugOp(self.narrow(code >> 1)?);
            node.set = self.when(code & 1 == 1, Self::name)?;
            node.operands = self.list(Self::debug_operand)?;
            self.require(node.is_well_formed(), "a source, an extension or a process")?;
            *self.module.debug_node_mut(id) = node;
        }
        Ok(())
    }

    pub(super) fn debug_node(&self, number: u32) -> Result<DebugId> {
        self.found(self.module.debug_node_at(number), "a debug node")
    }

    fn debug_id(&mut self) -> Result<DebugId> {
        let number = self.number()?;
        self.debug_node(number)
    }

    fn debug_operand(&mut self) -> Result<DebugOperand> {
        Ok(match self.byte()? {
            kind::NONE => DebugOperand::None,
            kind::NODE => DebugOperand::Node(self.debug_id()?),
            kind::NUMBER => DebugOperand::Number(self.number()?),
            kind::LITERAL => DebugOperand::Literal(self.number()?),
            kind::TEXT => DebugOperand::Text(self.name()?),
            kind::TYPE => DebugOperand::Type(self.ty()?),
            kind::CONSTANT | kind::VARIABLE => {
                let value = self.constant()?;
                value.as_var().map_or(DebugOperand::Constant(value), DebugOperand::Variable)
            }
            kind::FUNCTION => {
                let number = self.number()? as usize;
                let function = self.known.functions.get(number).copied();
                DebugOperand::Function(self.found(function, "a function")?)
            }
            _ => return Err(self.expected("an operand of a debug node")),
        })
    }
}

impl BodyDecoder<'_> {
    #[cold]
    pub(super) fn record(&mut self) -> Result<()> {
        let (region, fields) = (self.region()?, self.input.fields(record::ALL)?);
        let mut said = DebugRecord::new(self.input.debug_id()?, DebugValue::Unavailable);
        if fields.has(record::VALUE | record::ADDRESS) {
            let named = self.value()?;
            let mut swizzle = Swizzle::whole(named.ty);
            if fields.has(record::SWIZZLE) {
                let lanes = self.input.list(Decoder::number)?;
                let fits = lanes.len() <= 16 && lanes.iter().all(|&lane| lane < 16);
                self.input.require(fits, "a swizzle")?;
                swizzle = lanes.into_iter().collect();
            }
            said.value = match fields.has(record::VALUE) {
                true => DebugValue::Value(Src::new(named.value, swizzle)),
                false => DebugValue::Address(named.value),
            };
        }
        let input = &mut self.input;
        said.part = input
            .when(fields.has(record::PART), |it| it.list(Decoder::number))?
            .unwrap_or_default();
        said.expression = input.when(fields.has(record::EXPRESSION), Decoder::debug_id)?;
        let location = input.location(input.module.location(self.location))?;
        self.location = input.module.intern_location(location);
        said.location = self.location;
        self.body.add_records(self.body.anchor_at_end(region), [said]);
        Ok(())
    }
}

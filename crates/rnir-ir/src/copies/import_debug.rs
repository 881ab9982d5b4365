//! Copying from one module into another: debug information.

use super::import::Importer;
use crate::{Body, DebugId, DebugNode, DebugOperand, Location, LocationId, Value};

impl Importer<'_> {
    /// The copy of a node. The first copies them all, in order, since that order is part of the shader.
    pub(super) fn copy_debug_node(&mut self, id: DebugId) -> DebugId {
        let first = self.first_debug_node.unwrap_or_else(|| self.copy_debug_nodes());
        DebugId(first + id.0)
    }

    fn copy_debug_nodes(&mut self) -> u32 {
        let (source, first) = (self.source, self.target.debug_nodes().len() as u32);
        self.first_debug_node = Some(first);
        for node in source.debug_nodes().map(|id| source.debug_node(id)) {
            let operands = node.operands.iter().map(|&operand| self.copy_debug_operand(operand));
            let operands = operands.collect();
            let set = self.map_debug_name(node.set);
            self.target.add_debug_node(DebugNode { set, op: node.op, operands });
        }
        first
    }

    /// Debug information is no reason to copy a variable or a function.
    fn copy_debug_operand(&mut self, operand: DebugOperand) -> DebugOperand {
        use DebugOperand as D;
        match operand {
            D::None | D::Number(_) | D::Literal(_) => operand,
            D::Node(id) => D::Node(self.copy_debug_node(id)),
            D::Text(text) => D::Text(self.map_name(text)),
            D::Type(ty) => D::Type(self.settle(|this| this.map_type(ty))),
            D::Constant(value) => D::Constant(self.settle(|this| this.map_value(value))),
            D::Variable(var) => self.variables[var.index()].map_or(D::None, D::Variable),
            D::Function(id) => self.functions[id.index()].map_or(D::None, D::Function),
        }
    }

    pub(super) fn copy_location(&mut self, id: LocationId) -> LocationId {
        let location = self.source.location(id);
        let file = self.map_debug_name(location.file);
        let [scope, inlined_at] =
            [location.scope, location.inlined_at].map(|id| Some(self.copy_debug_node(id?)));
        self.target.intern_location(Location { file, scope, inlined_at, ..location })
    }

    /// Turns the records of a copied body, whose locals are mapped, into the target's.
    pub(super) fn copy_records(&mut self, body: &mut Body) {
        // In tree order, so that the target's ids do not depend on a hash table.
        for anchor in body.anchors(body.root()).collect::<Vec<_>>() {
            let mut records = body.take_records(anchor);
            for record in &mut records {
                record.variable = self.copy_debug_node(record.variable);
                record.expression = record.expression.map(|id| self.copy_debug_node(id));
                record.location = self.copy_location(record.location);
                record.rename(record.named().and_then(|value| self.copy_named(value)));
            }
            body.add_records(anchor, records);
        }
    }

    fn copy_named(&mut self, value: Value) -> Option<Value> {
        match value.as_var() {
            Some(var) => self.variables[var.index()].map(Value::from),
            None => Some(self.settle(|this| this.map_value(value))),
        }
    }
}

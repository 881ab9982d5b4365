//! Which nodes are part of the shader.

use super::{DebugOp, DebugOperand};
use crate::{DebugId, LocationId, Module};

/// The nodes that are written and stored: those that stand for themselves, such as sources,
/// compilation units and globals, those that the code names, and all that these refer to.
#[derive(Clone, Debug, Default)]
pub struct LiveDebugNodes {
    nodes: Vec<DebugId>,
    /// By node, its place among the live ones.
    numbers: Vec<Option<u32>>,
    /// By variable.
    is_global: Vec<bool>,
}

impl LiveDebugNodes {
    /// Those of a module.
    pub fn new(module: &Module) -> Self {
        if !module.has_debug_info() {
            return Self::default();
        }
        let mut live = Self {
            nodes: Vec::new(),
            numbers: vec![None; module.debug_nodes().len()],
            is_global: vec![false; module.variable_bound()],
        };
        module.globals().iter().for_each(|var| live.is_global[var.index()] = true);
        let mut pending: Vec<_> = module.debug_nodes().filter(|&id| is_root(module, id)).collect();
        for code in module.functions().filter_map(|id| module.code(id)) {
            let records = code.settled_records();
            let mut last = LocationId::NONE;
            let values =
                code.params().chain(code.definitions()).map(|value| code.location_id(value));
            for id in values.chain(records.iter().map(|record| record.location)) {
                if std::mem::replace(&mut last, id) != id {
                    let location = module.location(id);
                    pending.extend(location.scope.into_iter().chain(location.inlined_at));
                }
            }
            pending.extend(
                records
                    .iter()
                    .flat_map(|record| record.expression.into_iter().chain([record.variable])),
            );
        }
        while let Some(id) = pending.pop() {
            if live.numbers[id.index()].replace(0).is_none() {
                let node = module.debug_node(id);
                pending.extend((0..node.operands.len()).filter_map(|position| node.node(position)));
            }
        }
        live.nodes.extend(module.debug_nodes().filter(|id| live.numbers[id.index()].is_some()));
        live.nodes.iter().zip(0..).for_each(|(id, number)| live.numbers[id.index()] = Some(number));
        live
    }

    /// The live nodes, oldest first.
    pub fn nodes(&self) -> &[DebugId] {
        &self.nodes
    }

    /// The place of a node among the live ones.
    pub fn number(&self, id: DebugId) -> Option<u32> {
        *self.numbers.get(id.index())?
    }

    /// The operands of a node, with `None` for each variable and function that has been removed.
    pub fn operands(&self, module: &Module, id: DebugId) -> impl Iterator<Item = DebugOperand> {
        module.debug_node(id).operands.iter().map(|&operand| match operand {
            DebugOperand::Variable(var) if !self.is_global[var.index()] => DebugOperand::None,
            DebugOperand::Function(id) if !module.has_function(id) => DebugOperand::None,
            _ => operand,
        })
    }
}

/// Whether a node is worth keeping although nothing refers to it.
fn is_root(module: &Module, id: DebugId) -> bool {
    let names_function = || {
        let is_there = |operand: &DebugOperand| matches!(*operand, DebugOperand::Function(id) if module.has_function(id));
        module.debug_node(id).operands.iter().any(is_there)
    };
    match module.debug_op(id) {
        Some(DebugOp::FUNCTION | DebugOp::FUNCTION_DEFINITION) => names_function(),
        Some(
            DebugOp::COMPILATION_UNIT
            | DebugOp::SOURCE
            | DebugOp::GLOBAL_VARIABLE
            | DebugOp::ENTRY_POINT
            | DebugOp::MACRO_DEF
            | DebugOp::MACRO_UNDEF
            | DebugOp::IMPORTED_ENTITY
            | DebugOp::BUILD_IDENTIFIER
            | DebugOp::STORAGE_PATH,
        )
        | None => true,
        Some(op) => op.name().is_none(),
    }
}

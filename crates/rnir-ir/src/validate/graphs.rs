//! Data graphs and their entry points.

use super::{Check, Validator};
use crate::spv::{Capability, Opcode};
use crate::{FunctionId, GraphEntryPoint, Module, Op, Operand, Type, TypeKind};

impl Validator {
    pub(super) fn graph(&mut self, module: &Module, id: FunctionId, ty: Type) -> Check {
        self.check_type(module, ty)?;
        ensure!(port_types(module, ty).is_some(), "the type of a graph is an OpTypeGraphARM");
        super::declarations::runs_alone(module, id, "a graph")?;
        let code = module.code(id).expect("it has a body");
        let is_node = |inst| matches!(code.op(inst), Op::Generic(_) | Op::Return);
        ensure!(
            code.locals().is_empty() && code.walk(code.root()).all(is_node),
            "a graph holds only generic instructions"
        );
        Ok(())
    }

    pub(super) fn graph_entry_point(&mut self, module: &Module, entry: &GraphEntryPoint) -> Check {
        let name = module.text(entry.name);
        let function = module.has_function(entry.function).then(|| module.function(entry.function));
        let Some(ports) = function.and_then(|graph| port_types(module, graph.graph_type?)) else {
            bail!("the graph entry point `{name}` names no graph")
        };
        let held = entry
            .interface
            .iter()
            .map(|&var| self.is_global(var).then(|| Operand::Type(module.variable(var).ty())));
        ensure!(
            held.eq(ports.iter().copied().map(Some)),
            "the graph entry point `{name}` needs a global for each input and output, of its type"
        );
        Ok(())
    }
}

/// Whether a type is an array of tensors, which a graph can take as a value whatever its length.
pub(super) fn is_graph_port(module: &Module, ty: Type) -> bool {
    let element = module.as_array(ty).map(|array| module.kind(array.element));
    matches!(element, Some(TypeKind::Generic(generic)) if generic.opcode == Opcode::TYPE_TENSOR_ARM)
        && module.target.capabilities.contains(&Capability::GRAPH_ARM)
}

/// The types of a graph's inputs and then of its outputs.
fn port_types(module: &Module, ty: Type) -> Option<&[Operand]> {
    match module.kind(ty) {
        // The first operand is the number of inputs.
        TypeKind::Generic(generic) if generic.opcode == Opcode::TYPE_GRAPH_ARM => {
            generic.operands.get(1..)
        }
        _ => None,
    }
}

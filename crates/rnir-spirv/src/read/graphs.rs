//! The data graphs of SPV_ARM_graph, which follow the functions.
//!
//! A graph is a list of operations on tensors, without blocks. It becomes a function of generic
//! instructions, so that no pass turns one into something that a graph cannot hold.

use rnir_ir::spv::Opcode;
use rnir_ir::{Body, Function, GraphEntryPoint, LocationId, Op};

use super::decorations::Remark;
use super::error::{ensure, error, operands};
use super::ids::{Definition, Set};
use super::input::Instruction;
use super::{Context, Result};

impl<'a> Context<'a> {
    /// Reads the graph that `header` opens, and moves past its end.
    pub(super) fn read_graph(&mut self, header: Instruction<'a>, at: &mut usize) -> Result {
        operands!([ty, id] = header.operands);
        let mut function = Function::default();
        function.graph_type = Some(self.ty(ty)?);
        self.for_each_remark(id, |this, _, remark| {
            match remark {
                Remark::Name(name) => function.name = Some(name),
                Remark::Decoration(what) => this.annotate(&mut function.annotations, what)?,
            }
            Ok(())
        })?;
        let graph = self.module.add_function(function);
        self.define(id, Definition::Function(graph))?;

        (self.body, self.location) = (Body::new([]), LocationId::NONE);
        self.open_function();
        loop {
            ensure!(*at < self.input.len(), "the file ends inside a graph");
            let inst = self.step(at)?;
            if inst.opcode == Opcode::GRAPH_END_ARM {
                break;
            }
            self.graph_instruction(inst)?;
        }
        self.end_region(Op::Return, &[]);
        self.close_function();
        let body = std::mem::replace(&mut self.body, Body::hollow());
        self.module.function_mut(graph).body = Some(body);
        Ok(())
    }

    fn graph_instruction(&mut self, inst: Instruction<'a>) -> Result {
        match inst.opcode {
            Opcode::GRAPH_INPUT_ARM | Opcode::GRAPH_SET_OUTPUT_ARM | Opcode::COMPOSITE_EXTRACT => {
                self.generic_instruction(inst)
            }
            Opcode::EXT_INST | Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => {
                operands!([_, _, set, ..] = inst.operands);
                let set = match self.definition(set) {
                    Definition::Set(Set::Generic(name)) => name,
                    Definition::Set(Set::Glsl) => self.module.intern_name("GLSL.std.450"),
                    _ => return self.debug_instruction(inst.operands, true),
                };
                self.generic_extended(set, inst)
            }
            Opcode::NOP | Opcode::LINE | Opcode::NO_LINE => Ok(()),
            _ => Err(error!(Invalid, "the instruction may not stand inside a graph")),
        }
    }

    pub(super) fn graph_entry_point(&mut self, inst: Instruction<'a>) -> Result {
        operands!([graph, ..] = inst.operands);
        let (name, interface) = self.input.string(inst, 1)?;
        let mut entry = GraphEntryPoint::new(self.module.intern_name(&name), self.function(graph)?);
        entry.interface = interface.iter().map(|&id| self.global(id)).collect::<Result<_>>()?;
        self.module.graph_entry_points.push(entry);
        Ok(())
    }
}

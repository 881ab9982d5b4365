//! The data graphs of SPV_ARM_graph, which follow the functions.

use rnir_ir::spv::{Capability, Opcode};
use rnir_ir::{Code, FunctionId, Generic, Op, Operand, Type, Value};
use rustc_hash::FxHashMap;

use super::decorations::Subject;
use super::section::{Words, add_string};
use super::{Id, ModuleWriter};

impl ModuleWriter<'_> {
    pub(super) fn write_graphs(&mut self) {
        let module = self.module;
        for entry in &module.graph_entry_points {
            let (graph, mut words) = (self.function_id(entry.function), Words::new());
            add_string(&mut words, module.text(entry.name));
            words.extend(entry.interface.iter().map(|&var| self.variables.get(var).id));
            self.sections.code.add(Opcode::GRAPH_ENTRY_POINT_ARM, [graph], &words);
        }
        for id in module.functions() {
            if let (Some(ty), Some(code)) = (module.function(id).graph_type, module.code(id)) {
                self.write_graph(id, ty, code);
            }
        }
    }

    fn write_graph(&mut self, graph: FunctionId, ty: Type, code: Code) {
        let (module, function) = (self.module, self.module.function(graph));
        self.require(Capability::GRAPH_ARM);
        self.needs_proofreading = true;
        let (type_id, id) = (self.type_id(ty), self.function_id(graph));
        self.name(id, function.name);
        self.annotate(Subject::Id(id), &function.annotations);
        self.sections.code.add(Opcode::GRAPH_ARM, [type_id, id], &[]);

        let node = |inst| match code.op(inst) {
            Op::Generic(generic) => Some((inst, module.generic(generic))),
            _ => None,
        };
        let mut nodes: Vec<_> = code.walk(code.root()).filter_map(node).collect();
        // SPIR-V wants the inputs first and the outputs last.
        nodes.sort_by_key(|(_, generic)| match generic.opcode {
            Opcode::GRAPH_INPUT_ARM => 0,
            Opcode::GRAPH_SET_OUTPUT_ARM => 2,
            _ => 1,
        });
        let mut results = FxHashMap::default();
        for (inst, generic) in nodes {
            if self.has_failed() {
                return;
            }
            let words = self.node_operands(generic, code.args(inst), &results);
            if generic.opcode.info().is_some_and(|info| info.has_result_type()) {
                let (type_id, id) = (self.type_id(code.result_type(inst)), self.new_id());
                self.name(id, code.value_name(inst));
                self.annotate(Subject::Id(id), &generic.annotations);
                self.sections.code.add(generic.opcode, [type_id, id], &words);
                results.insert(inst, id);
            } else {
                self.sections.code.add(generic.opcode, [], &words);
            }
        }
        self.sections.code.add(Opcode::GRAPH_END_ARM, [], &[]);
    }

    fn node_operands(
        &mut self,
        generic: &Generic,
        mut args: impl Iterator<Item = Value>,
        results: &FxHashMap<Value, Id>,
    ) -> Words {
        self.require_for_generic(generic);
        let mut words = Words::new();
        words.extend(generic.set.map(|set| self.import(set)));
        for &operand in &generic.operands {
            let Operand::Arg(ty) = operand else {
                self.add_operand(&mut words, operand);
                continue;
            };
            let arg = args.next().expect("a valid instruction has all of its arguments");
            words.push(match results.get(&arg) {
                Some(&id) => id,
                None if arg.is_constant() => self.constant(arg, ty.into()),
                None => self.fail("a graph computes only with constants and its inputs"),
            });
        }
        words
    }
}

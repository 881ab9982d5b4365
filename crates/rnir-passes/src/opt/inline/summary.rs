//! What the inliner must know of each function.

use std::ops::{Index, IndexMut};

use rnir_ir::analysis::CallGraph;
use rnir_ir::{Code, FunctionId, Module, Op, Step, Var};

use super::Policy;
use crate::PassError;

#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    /// Its instructions and locals once the policy's calls are inlined. Those with long lists count for more.
    pub inlined_size: u64,
    /// The depth of its most nested region.
    pub depth: u32,
    /// Whether it holds an instruction that ends the invocation.
    pub kills: bool,
    /// Whether it can end in any other way than by a return at the end of its root.
    pub returns_early: bool,
}

#[derive(Debug, Default)]
pub(super) struct Summaries {
    pub graph: CallGraph,
    by_function: Vec<Summary>,
}

impl Summaries {
    pub fn build(&mut self, module: &Module, policy: Policy) -> Result<(), PassError> {
        self.graph.reset(module);
        self.by_function.clear();
        self.by_function.resize(module.function_bound(), Summary::default());
        for id in module.functions() {
            if let Some(code) = module.code(id) {
                self.refresh(code, id);
            }
        }
        if let Some((_, callee)) = self.graph.find_recursion(module) {
            let name = module.function(callee).name.map_or("a function", |name| module.text(name));
            return Err(PassError::new("inline", format!("{name} calls itself")));
        }
        for id in self.graph.post_order(module.functions()) {
            let calls = self.graph.calls(id).iter();
            let inlined = calls.filter(|&&callee| policy.inlines(module.function(callee)));
            let sizes = inlined.map(|&callee| self[callee].inlined_size);
            self[id].inlined_size = sizes.fold(self[id].inlined_size, u64::saturating_add);
        }
        Ok(())
    }

    /// Summarizes one function from its code, as if it had no callees.
    pub fn refresh(&mut self, code: Code, id: FunctionId) {
        let annotations = |&var: &Var| &code.module().variable(var).attributes.annotations;
        let decorated = code.locals().iter().flat_map(annotations);
        let declared =
            code.locals().len() + decorated.map(|found| 1 + found.operands.len()).sum::<usize>();
        let mut summary = Summary { inlined_size: declared as u64, ..Summary::default() };
        self.graph.reset_function(code.module(), id);
        let end = code.terminator(code.root());
        summary.returns_early = code.op(end) != Op::Return;
        let mut depth = 0;
        for step in code.steps(code.root()) {
            match step {
                Step::Enter(region) => {
                    summary.depth = summary.depth.max(depth);
                    summary.inlined_size += code.phis(region.label()).len() as u64;
                    summary.inlined_size += code.case_literals(region).len() as u64 / 8;
                    depth += 1;
                }
                Step::Leave(_) => depth -= 1,
                Step::Exit(construct) => {
                    summary.inlined_size += code.phis(code.exit(construct)).len() as u64
                }
                Step::Instruction(inst) => {
                    summary.inlined_size += 1 + code.arg_count(inst) as u64 / 8;
                    match code.op(inst) {
                        Op::Return => summary.returns_early |= inst != end,
                        op if op.ends_invocation() => summary.kills = true,
                        op => self.graph.add(code.module(), id, op),
                    }
                }
            }
        }
        self[id] = summary;
    }
}

impl Index<FunctionId> for Summaries {
    type Output = Summary;

    fn index(&self, id: FunctionId) -> &Summary {
        &self.by_function[id.index()]
    }
}

impl IndexMut<FunctionId> for Summaries {
    fn index_mut(&mut self, id: FunctionId) -> &mut Summary {
        &mut self.by_function[id.index()]
    }
}

//! What the inliner must know of each function.

use std::ops::{Index, IndexMut};

use rnir_ir::{Code, FunctionId, Module, Op, Operand, Step, Var, spv::Decoration};
use smallvec::SmallVec;

use super::Policy;
use crate::PassError;

#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    /// One entry for each call.
    pub callees: SmallVec<[FunctionId; 4]>,
    /// The functions that it names without calling them.
    pub references: Vec<FunctionId>,
    /// Its instructions and locals once the policy's calls are inlined. Those with long lists count for more.
    pub inlined_size: u64,
    /// The depth of its most nested region.
    pub depth: u32,
    /// Whether it holds an instruction that ends the invocation.
    pub kills: bool,
    /// Whether it can end in any other way than by a return at the end of its root.
    pub returns_early: bool,
    visit: Visit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Visit {
    #[default]
    NotYet,
    Underway,
    Done,
}

#[derive(Debug, Default)]
pub(super) struct CallGraph(Vec<Facts>);

impl CallGraph {
    pub fn build(&mut self, module: &Module, policy: Policy) -> Result<(), PassError> {
        self.0.clear();
        self.0.resize(module.function_bound(), Facts::default());
        for id in module.functions() {
            if let Some(code) = module.code(id) {
                self.refresh(code, id);
            }
        }
        module.functions().try_for_each(|id| self.sum_sizes(module, id, policy))
    }

    /// The functions that stay although nothing calls them. In a library without entry points, all do.
    pub fn roots(&self, module: &Module) -> Vec<FunctionId> {
        let is_linked = |id| {
            let annotations = &module.function(id).annotations;
            annotations.iter().any(|found| found.decoration == Decoration::LINKAGE_ATTRIBUTES)
        };
        let libraries =
            module.functions().filter(|&id| module.entry_points.is_empty() || is_linked(id));
        let in_modes = module
            .entry_points
            .iter()
            .flat_map(|entry| &entry.modes)
            .flat_map(|mode| functions_in(&mode.operands));
        libraries
            .chain(in_modes)
            .chain(module.graph_entry_points.iter().map(|entry| entry.function))
            .chain(module.entry_points.iter().rev().map(|entry| entry.function))
            .collect()
    }

    /// Takes the facts of one function from its code, as if it had no callees.
    pub fn refresh(&mut self, code: Code, id: FunctionId) {
        let annotations = |&var: &Var| &code.module().variable(var).attributes.annotations;
        let decorated = code.locals().iter().flat_map(annotations);
        let declared =
            code.locals().len() + decorated.map(|found| 1 + found.operands.len()).sum::<usize>();
        let mut facts = Facts { inlined_size: declared as u64, ..Facts::default() };
        facts.references.extend(code.module().function(id).preamble);
        let end = code.terminator(code.root());
        facts.returns_early = code.op(end) != Op::Return;
        let mut depth = 0;
        for step in code.steps(code.root()) {
            match step {
                Step::Enter(region) => {
                    facts.depth = facts.depth.max(depth);
                    facts.inlined_size += code.phis(region.label()).len() as u64;
                    facts.inlined_size += code.case_literals(region).len() as u64 / 8;
                    depth += 1;
                }
                Step::Leave(_) => depth -= 1,
                Step::Exit(construct) => {
                    facts.inlined_size += code.phis(code.exit(construct)).len() as u64
                }
                Step::Instruction(inst) => {
                    facts.inlined_size += 1 + code.arg_count(inst) as u64 / 8;
                    match code.op(inst) {
                        Op::Call(callee) => facts.callees.push(callee),
                        Op::Return => facts.returns_early |= inst != end,
                        Op::Kill | Op::Terminate | Op::GenericTerminator(_) => facts.kills = true,
                        Op::Generic(generic) => {
                            facts
                                .references
                                .extend(functions_in(&code.module().generic(generic).operands));
                        }
                        _ => {}
                    }
                }
            }
        }
        self[id] = facts;
    }

    /// Adds the callees' sizes to their callers', from the leaves up.
    fn sum_sizes(
        &mut self,
        module: &Module,
        start: FunctionId,
        policy: Policy,
    ) -> Result<(), PassError> {
        let mut path = SmallVec::<[(FunctionId, usize); 16]>::new();
        if self[start].visit == Visit::NotYet {
            path.push((start, 0));
        }
        while let Some((id, next)) = path.pop() {
            self[id].visit = Visit::Underway;
            let Some(&callee) = self[id].callees.get(next) else {
                self[id].visit = Visit::Done;
                continue;
            };
            match self[callee].visit {
                Visit::NotYet => path.extend([(id, next), (callee, 0)]),
                Visit::Done => {
                    if policy.inlines(module.function(callee)) {
                        self[id].inlined_size =
                            self[id].inlined_size.saturating_add(self[callee].inlined_size);
                    }
                    path.push((id, next + 1));
                }
                Visit::Underway => {
                    let name =
                        module.function(callee).name.map_or("a function", |name| module.text(name));
                    return Err(PassError::new("inline", format!("{name} calls itself")));
                }
            }
        }
        Ok(())
    }
}

fn functions_in(operands: &[Operand]) -> impl Iterator<Item = FunctionId> {
    operands
        .iter()
        .filter_map(|operand| if let Operand::Function(id) = *operand { Some(id) } else { None })
}

impl Index<FunctionId> for CallGraph {
    type Output = Facts;

    fn index(&self, id: FunctionId) -> &Facts {
        &self.0[id.index()]
    }
}

impl IndexMut<FunctionId> for CallGraph {
    fn index_mut(&mut self, id: FunctionId) -> &mut Facts {
        &mut self.0[id.index()]
    }
}

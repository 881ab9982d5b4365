//! Which functions run which.

use crate::{FunctionId, Module, Op, Operand};

/// The functions that each function names in its code.
pub(super) struct Calls(Vec<Vec<FunctionId>>);

impl Calls {
    pub fn new(module: &Module) -> Self {
        let mut all = vec![Vec::new(); module.function_bound()];
        for (id, code) in module.functions().filter_map(|id| Some((id, module.code(id)?))) {
            let callees = &mut all[id.index()];
            callees.extend(module.function(id).preamble);
            for inst in code.walk(code.root()) {
                match code.op(inst) {
                    Op::Call(callee) => callees.push(callee),
                    Op::Generic(generic) => {
                        for operand in &module.generic(generic).operands {
                            if let Operand::Function(callee) = *operand {
                                callees.push(callee);
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        Self(all)
    }

    /// These functions and all that they run, each once and after its callees.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.0.len()]);
        let mut stack: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
        while let Some((id, callees_are_done)) = stack.pop() {
            if callees_are_done {
                order.push(id);
            } else if !std::mem::replace(&mut is_seen[id.index()], true) {
                stack.push((id, true));
                stack.extend(self.0[id.index()].iter().map(|&callee| (callee, false)));
            }
        }
        order
    }

    /// The functions that no other runs.
    pub fn uncalled(&self, module: &Module) -> Vec<FunctionId> {
        let mut is_called = vec![false; self.0.len()];
        self.0.iter().flatten().for_each(|callee| is_called[callee.index()] = true);
        module.functions().filter(|id| !is_called[id.index()]).collect()
    }
}

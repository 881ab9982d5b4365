//! Which functions run which.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::spv::Decoration;
use crate::{FunctionId, Module, Op, Operand};

/// The functions that each function may run.
///
/// One function runs another by a call, as its preamble, or by naming it in a generic instruction,
/// as a reduction of a cooperative matrix does. Only the first kind can be inlined.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::analysis::CallGraph;
/// use rnir::{Module, Stage};
///
/// let module = Module::build_shader(Stage::GL_COMPUTE, "leaf", |_| {});
/// let main = module.entry_points[0].function;
/// assert_eq!(CallGraph::new(&module).post_order(CallGraph::roots(&module)), [main]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct CallGraph {
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    calls: SmallVec<[FunctionId; 4]>,
    references: Vec<FunctionId>,
}

impl CallGraph {
    /// The graph of a module.
    pub fn new(module: &Module) -> Self {
        let mut graph = Self::default();
        graph.reset(module);
        for (id, code) in module.functions().filter_map(|id| Some((id, module.code(id)?))) {
            code.walk(code.root()).for_each(|inst| graph.add(module, id, code.op(inst)));
        }
        graph
    }

    /// Starts afresh with the preambles alone, for a pass that walks the code anyway and
    /// [adds](Self::add) what it meets.
    pub fn reset(&mut self, module: &Module) {
        self.nodes.clear();
        self.nodes.resize_with(module.function_bound(), Node::default);
        module.functions().for_each(|id| self.reset_function(module, id));
    }

    /// As [`reset`](Self::reset), for one function whose code has changed.
    pub fn reset_function(&mut self, module: &Module, function: FunctionId) {
        let references = module.function(function).preamble.into_iter().collect();
        self.nodes[function.index()] = Node { calls: SmallVec::new(), references };
    }

    /// Notes the functions that one instruction of `caller` runs, if any.
    #[inline]
    pub fn add(&mut self, module: &Module, caller: FunctionId, op: Op) {
        match op {
            Op::Call(callee) => self.nodes[caller.index()].calls.push(callee),
            Op::Generic(id) => {
                let named = functions_in(&module.generic(id).operands);
                self.nodes[caller.index()].references.extend(named);
            }
            _ => {}
        }
    }

    /// The functions that stay although nothing runs them: exports, those that an execution mode
    /// names, and last the entry points, from last to first. In a library, all do.
    pub fn roots(module: &Module) -> Vec<FunctionId> {
        let is_linked = |id| {
            let annotations = &module.function(id).annotations;
            annotations.iter().any(|found| found.decoration == Decoration::LINKAGE_ATTRIBUTES)
        };
        let exports =
            module.functions().filter(|&id| module.entry_points.is_empty() || is_linked(id));
        let modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        exports
            .chain(modes.flat_map(|mode| functions_in(&mode.operands)))
            .chain(module.graph_entry_points.iter().map(|entry| entry.function))
            .chain(module.entry_points.iter().rev().map(|entry| entry.function))
            .collect()
    }

    /// The callee of each call in a function, in the order of the code.
    pub fn calls(&self, caller: FunctionId) -> &[FunctionId] {
        &self.nodes[caller.index()].calls
    }

    /// The functions that a function runs without calling them.
    pub fn references(&self, caller: FunctionId) -> &[FunctionId] {
        &self.nodes[caller.index()].references
    }

    /// The [calls](Self::calls), and then the [references](Self::references).
    pub fn callees(&self, caller: FunctionId) -> impl Iterator<Item = FunctionId> {
        self.calls(caller).iter().chain(self.references(caller)).copied()
    }

    /// These functions and all that they run, each once and after its callees.
    pub fn post_order(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut path = SmallVec::<[_; 8]>::new();
        for root in roots {
            path.extend(seen.insert(root).then(|| (root, self.callees(root))));
            while let Some((caller, callees)) = path.last_mut() {
                match callees.find(|&callee| seen.insert(callee)) {
                    Some(callee) => path.push((callee, self.callees(callee))),
                    None => {
                        order.push(*caller);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    /// A caller and a callee that runs that caller in turn, if there are such. Valid IR has none.
    pub fn find_recursion(&self, module: &Module) -> Option<(FunctionId, FunctionId)> {
        // A callee comes before its caller, unless the search was still inside the callee.
        let mut is_done = vec![false; self.nodes.len()];
        self.post_order(module.functions()).into_iter().find_map(|caller| {
            let open = self.callees(caller).find(|callee| !is_done[callee.index()]);
            is_done[caller.index()] = true;
            Some((caller, open?))
        })
    }

    /// The functions that no other runs.
    pub fn uncalled(&self, module: &Module) -> Vec<FunctionId> {
        let called: FxHashSet<_> = module.functions().flat_map(|id| self.callees(id)).collect();
        module.functions().filter(|id| !called.contains(id)).collect()
    }
}

/// Whether an operation runs another function, which may touch any memory.
pub fn runs_other_code(module: &Module, op: Op) -> bool {
    match op {
        Op::Call(_) => true,
        Op::Generic(id) => functions_in(&module.generic(id).operands).next().is_some(),
        _ => false,
    }
}

fn functions_in(operands: &[Operand]) -> impl Iterator<Item = FunctionId> {
    operands.iter().filter_map(Operand::as_function)
}

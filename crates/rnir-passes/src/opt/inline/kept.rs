//! Which functions stay calls when the shader is to be small.
//!
//! At first that is every function with several calls. Once each has been optimized on its own, its
//! size is known, and those whose copies take less room than their calls are given up.

use rnir_ir::analysis::CallGraph;
use rnir_ir::{AluOp, Code, FunctionId, Inlining, Modes, Module, Op, Type, TypeKind, Value};

/// The SPIR-V words of a function's declaration, type, first label and return.
const FUNCTION_WORDS: u64 = 14;
/// Those of a call, and those that each argument adds to it and to the declaration.
const CALL_WORDS: u64 = 4;
const ARGUMENT_WORDS: u64 = 4;
/// What a copy is expected to lose by being optimized together with its caller.
const WORDS_SAVED_BY_CONTEXT: u64 = 8;

/// The functions that are marked [`Inlining::Never`] only for the sake of size.
#[derive(Debug)]
pub(in crate::opt) struct KeptFunctions(Vec<FunctionId>);

impl KeptFunctions {
    /// Marks the functions that have several calls, if there are any.
    pub fn mark(module: &mut Module) -> Option<Self> {
        let calls = Calls::new(module);
        let is_shared = |&id: &FunctionId| {
            let function = module.function(id);
            calls.counts[id.index()] > 1
                && calls.can_stay[id.index()]
                && function.inlining == Inlining::Default
        };
        let kept: Vec<_> = calls.order.iter().copied().filter(is_shared).collect();
        kept.iter().for_each(|&id| module.function_mut(id).inlining = Inlining::Never);
        (!kept.is_empty()).then_some(Self(kept))
    }

    /// Those that are still there, callees first. Only calls refer to them.
    pub fn functions(&mut self, module: &Module) -> &[FunctionId] {
        self.0.retain(|&id| module.has_function(id));
        &self.0
    }

    /// Unmarks those that are not worth keeping, and tells whether there were any.
    pub fn give_up_some(&mut self, module: &mut Module) -> bool {
        let (calls, before) = (Calls::new(module), self.functions(module).len());
        // The words that a call will come to, by callee.
        let mut expanded = vec![None; module.function_bound()];
        self.0.retain(|&id| {
            let code = module.code(id).expect("a kept function has a body");
            let grown = calls.graph.calls(id).iter().filter_map(|callee| expanded[callee.index()]);
            let (size, count) = (words(code) + grown.sum::<u64>(), calls.counts[id.index()]);
            let params = code.params().len() as u64;
            let as_calls =
                size + FUNCTION_WORDS + ARGUMENT_WORDS * params + count * (CALL_WORDS + params);
            let stays = calls.can_stay[id.index()]
                && as_calls < count * size.saturating_sub(WORDS_SAVED_BY_CONTEXT);
            if !stays {
                expanded[id.index()] = Some(size);
                module.function_mut(id).inlining = Inlining::Default;
            }
            stays
        });
        self.0.len() < before
    }

    /// Takes the marks away, since a driver may still want to inline.
    pub fn unmark(mut self, module: &mut Module) {
        for &id in self.functions(module) {
            module.function_mut(id).inlining = Inlining::Default;
        }
    }
}

/// How each function is called.
struct Calls {
    graph: CallGraph,
    /// The functions that can run, callees first.
    order: Vec<FunctionId>,
    counts: Vec<u64>,
    /// Whether only calls refer to it, and Vulkan allows each of them as it is.
    can_stay: Vec<bool>,
}

impl Calls {
    fn new(module: &Module) -> Self {
        let (graph, roots) = (CallGraph::new(module), CallGraph::roots(module));
        let order = graph.post_order(roots.iter().copied());
        let (mut counts, mut can_stay) =
            (vec![0; module.function_bound()], vec![false; module.function_bound()]);
        for &id in &order {
            let function = module.function(id);
            can_stay[id.index()] = function.body.is_some() && is_data(module, function.result);
        }
        for code in order.iter().filter_map(|&id| module.code(id)) {
            for inst in code.walk(code.root()) {
                if let Op::Call(callee) = code.op(inst) {
                    counts[callee.index()] += 1;
                    can_stay[callee.index()] &= code.args(inst).all(|arg| can_be_passed(code, arg));
                }
            }
        }
        let referenced = order.iter().flat_map(|&id| graph.references(id));
        roots.iter().chain(referenced).for_each(|id| can_stay[id.index()] = false);
        Self { graph, order, counts, can_stay }
    }
}

/// Data, a whole local, or a descriptor: what front ends for GLSL pass.
fn can_be_passed(code: Code, arg: Value) -> bool {
    let is_declared = |address| matches!(code.op(address), Op::Variable(_) | Op::Param(_));
    match code.modes(arg) {
        Modes::FUNCTION | Modes::PRIVATE => {
            is_declared(arg) && is_data(code.module(), code.pointee(arg))
        }
        Modes::UNIFORM => is_declared(arg),
        _ => is_data(code.module(), code.ty(arg)),
    }
}

/// Whether a type has only numbers and addresses in device memory.
fn is_data(module: &Module, ty: Type) -> bool {
    let mut pending = vec![ty];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(ty) = pending.pop() {
        match module.kind(ty) {
            TypeKind::Void | TypeKind::Numeric | TypeKind::Matrix => {}
            TypeKind::Pointer(pointer) if pointer.modes == Modes::GLOBAL => {}
            TypeKind::Array(array) => pending.push(array.element),
            TypeKind::Struct(_) if !seen.insert(ty) => {}
            TypeKind::Struct(definition) => {
                pending.extend(definition.members.iter().map(|it| it.ty))
            }
            _ => return false,
        }
    }
    true
}

/// About how many SPIR-V words a module's code comes to.
pub(in crate::opt) fn module_words(module: &Module) -> u64 {
    let bodies = module.functions().filter_map(|id| module.code(id));
    let functions = bodies
        .map(|code| FUNCTION_WORDS + ARGUMENT_WORDS * code.params().len() as u64 + words(code));
    functions.sum::<u64>() + 8 * module.globals().len() as u64
}

fn words(code: Code) -> u64 {
    let of_value = |value: Value| {
        let args = code.arg_count(value) as u64;
        let swizzles =
            || code.srcs(value).filter(|&src| src != code.whole(src.value)).count() as u64;
        match code.op(value) {
            Op::Alu(AluOp::Mov, _) => 4,
            Op::Alu(..) => 3 + args + 2 * swizzles(),
            Op::Phi(label) => 3 + 2 * (args + code.jumps(label).len() as u64),
            Op::DerefStruct(_) | Op::DerefArray | Op::Extract(_) | Op::Jump(_) | Op::STORE => 3,
            Op::If(_) | Op::Loop(_) | Op::Switch(_) => 7 + 2 * code.regions(value).len() as u64,
            Op::Tex(_) => 8 + args,
            Op::Return => 0,
            _ => 3 + args,
        }
    };
    code.definitions().map(of_value).sum::<u64>() + 4 * code.locals().len() as u64
}

//! Simplifies the parameters of functions that stay calls.
//!
//! ```text
//! fn @f(ptr<function, f32> %x, f32 %scale, u32 %unused)    =>    fn @f(f32 %x)
//! call @f @temporary, 2.0, %n                                    call @f %loaded
//! ```
//!
//! glslang passes everything by address, which keeps both the caller's variable and the callee's
//! reads in memory.

use rnir_ir::analysis::{AddressUse, DerefStep};
use rnir_ir::{
    Body, Code, Copier, Cursor, Flags, FunctionId, Modes, Module, Op, Qualifiers, Type, Value,
    Variable,
};
use rustc_hash::FxHashMap;

use crate::opt::tree::Values;

/// How a parameter is passed from now on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Passing {
    AsBefore,
    /// It is an address that is only read, and what it points to takes its place.
    ByValue,
    /// Every call gives this constant or global.
    Fixed(Value),
    Unused,
}

/// What the calls of one function have in common.
struct Arguments {
    /// By parameter, the constant or global that they all give.
    common: Vec<Option<Value>>,
    /// Whether one call may give two addresses in the same memory.
    may_overlap: bool,
}

/// Simplifies the parameters of functions to which only calls refer, and tells whether any changed.
pub(in crate::opt) fn simplify_parameters(module: &mut Module, functions: &[FunctionId]) -> bool {
    let arguments = gather(module);
    let mut plans = FxHashMap::default();
    for &id in functions {
        let Some(plan) = arguments.get(&id).map(|arguments| plan(module, id, arguments)) else {
            continue;
        };
        if plan.iter().any(|&passing| passing != Passing::AsBefore) {
            rebuild(module, id, &plan);
            plans.insert(id, plan);
        }
    }
    !plans.is_empty()
        && module.for_each_body(|b| {
            let calls: Vec<_> = b
                .walk(b.root())
                .filter_map(|inst| match b.op(inst) {
                    Op::Call(callee) => Some((inst, plans.get(&callee)?)),
                    _ => None,
                })
                .collect();
            for &(call, plan) in &calls {
                b.cursor = Cursor::Before(call);
                let old: Values = b.args(call).collect();
                let new = old.iter().zip(plan).filter_map(|(&arg, passing)| match passing {
                    Passing::AsBefore => Some(arg),
                    Passing::ByValue => Some(b.load(arg)),
                    Passing::Fixed(_) | Passing::Unused => None,
                });
                let (new, op): (Values, _) = (new.collect(), b.op(call));
                b.rewrite(call, op, &new);
            }
            !calls.is_empty()
        })
}

fn gather(module: &Module) -> FxHashMap<FunctionId, Arguments> {
    let mut all = FxHashMap::<FunctionId, Arguments>::default();
    for code in module.functions().filter_map(|id| module.code(id)) {
        for call in code.walk(code.root()) {
            let Op::Call(callee) = code.op(call) else { continue };
            let is_fixed = |&arg: &Value| {
                arg.is_constant() || arg.as_var().is_some() && code.modes(arg) == Modes::UNIFORM
            };
            let given: Vec<_> = code.args(call).map(|arg| Some(arg).filter(is_fixed)).collect();
            let known = all
                .entry(callee)
                .or_insert_with(|| Arguments { common: given.clone(), may_overlap: false });
            known
                .common
                .iter_mut()
                .zip(given)
                .filter(|(common, arg)| **common != *arg)
                .for_each(|(common, _)| *common = None);
            let mut locals: Values =
                code.args(call).filter(|&arg| code.modes(arg) == Modes::FUNCTION).collect();
            locals.sort_unstable();
            // A parameter is never one of the caller's own variables, but may be another parameter.
            known.may_overlap |= locals.windows(2).any(|pair| pair[0] == pair[1])
                || locals.iter().filter(|arg| arg.as_var().is_none()).count() > 1;
        }
    }
    all
}

fn plan(module: &Module, id: FunctionId, arguments: &Arguments) -> Vec<Passing> {
    let code = module.code(id).expect("a kept function has a body");
    let mut plan = vec![Passing::Unused; code.params().len()];
    for user in code.definitions() {
        for (position, arg) in code.args(user).enumerate() {
            let root = if code.modes(arg).is_empty() { arg } else { code.deref_root(arg) };
            if let Op::Param(number) = code.op(root) {
                let passing = &mut plan[number as usize];
                let stays = *passing == Passing::AsBefore || !only_reads(code, user, position);
                *passing = if stays { Passing::AsBefore } else { Passing::ByValue };
            }
        }
    }
    let is_written = |(param, &passing): (Value, &Passing)| {
        passing == Passing::AsBefore && code.modes(param) == Modes::FUNCTION
    };
    let may_change = arguments.may_overlap && code.params().zip(&plan).any(is_written);
    for ((passing, param), &common) in
        plan.iter_mut().zip(&module.function(id).params).zip(&arguments.common)
    {
        let attributes = &param.attributes;
        let is_plain = (attributes.qualifiers - Qualifiers::RELAXED_PRECISION).is_empty()
            && attributes.annotations.is_empty();
        *passing = match (*passing, common) {
            (Passing::Unused, _) => Passing::Unused,
            (Passing::ByValue, _) if is_plain && !may_change => Passing::ByValue,
            (_, Some(common)) if is_plain => Passing::Fixed(common),
            _ => Passing::AsBefore,
        };
    }
    plan
}

/// Whether an argument is a local address that is read, or stepped through by a constant. A dynamic
/// index would need the value in memory again.
fn only_reads(code: Code, user: Value, position: usize) -> bool {
    code.modes(code.arg(user, position)) == Modes::FUNCTION
        && match AddressUse::of(code, user, position) {
            AddressUse::Load | AddressUse::CopyFrom => true,
            AddressUse::Step(step) => {
                step != DerefStep::Wildcard && step.known_index(code).is_some()
            }
            _ => false,
        }
}

/// Copies a function's code into a body with the new parameters.
fn rebuild(module: &mut Module, id: FunctionId, plan: &[Passing]) {
    let old = module.function_mut(id).body.take().expect("a kept function has a body");
    let mut params = Vec::new();
    for (mut param, passing) in
        std::mem::take(&mut module.function_mut(id).params).into_iter().zip(plan)
    {
        match (passing, module.as_pointer(param.ty)) {
            (Passing::ByValue, Some(pointer)) => param.ty = pointer.pointee,
            (Passing::AsBefore, _) => {}
            _ => continue,
        }
        params.push(param);
    }
    let function = module.function_mut(id);
    function.body = Some(Body::new(params.iter().map(|param| param.ty)));
    function.params = params.clone();

    let (mut b, mut copier) = (module.build(id), Copier::default());
    copier.reset(&old);
    b.locals_mut().extend(old.locals());
    let mut kept = b.params().zip(params).collect::<Vec<_>>().into_iter();
    for (from, &passing) in old.params().zip(plan) {
        let to = match passing {
            Passing::Fixed(value) => value,
            Passing::Unused => b.undef(old.result_type(from)),
            Passing::AsBefore | Passing::ByValue => {
                let (value, param) = kept.next().expect("each has a parameter");
                b.set_flags(value, old.flags(from));
                b.set_value_name(value, old.value_name(from));
                if passing == Passing::AsBefore {
                    value
                } else {
                    let mut variable = Variable::new(param.ty, Modes::FUNCTION);
                    variable.attributes = param.attributes;
                    let local = b.declare(variable).into();
                    b.emit(Op::STORE, Type::VOID, Flags::empty(), &[local, value]);
                    local
                }
            }
        };
        copier.bind(from, to);
    }
    let cursor = b.cursor;
    copier.copy_region(&old, old.root(), &mut b, cursor, |_, _| {});
}

//! `legalize`: all that it takes to make the output of an HLSL front end valid.
//!
//! HLSL treats textures, samplers and buffers as values. Inlining and optimizing show for nearly
//! every use which descriptor it means. What is really chosen at run time is left to
//! [selectors](super::selectors).

use rnir_ir::{Builder, Modes, Module, Op, Type, Value, Var};
use rustc_hash::FxHashMap;

use super::check::carried_types;
use super::copies::forward_copies;
use super::interlocks::place_interlocks;
use super::resources::{describe, find_leaf, resource_in, split_descriptor_loads};
use super::selectors::replace_by_selectors;
use crate::lower::support::{Job, Splitting, composite_parts, part_of, split_phis};
use crate::pass::PassInfo;
use crate::passes::{analyze_divergence, flatten_descriptor_arrays, inline, unroll};
use crate::{OptimizeOptions, Optimizer, PassError};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Optimizes, and makes valid what HLSL front ends write",
    |module, context| legalize(module, context.options),
)];

const NAME: &str = "legalize";

/// Each round settles a type of resource or a level of copies. This only bounds the time.
const MAX_ROUNDS: u32 = 64;

/// Inlines and optimizes a module, and makes valid what HLSL front ends leave to the optimizer:
/// resources in variables, composites and phis, addresses of the wrong storage class, several
/// interlocks, and arrays of arrays of descriptors.
///
/// # Errors
/// If a resource cannot be traced to descriptors. The message names the variables that hold it.
pub fn legalize(module: &mut Module, options: &OptimizeOptions) -> Result<bool, PassError> {
    // The optimizer dissolves these variables, and their names with them.
    let holders = holders(module);
    let mut optimizer = Optimizer::new();
    let mut progress = inline(module)? | module.for_each_body(localize_privates);
    progress |= optimizer.run_plain(module, options)?;
    // A texture's offsets must be constants, which they may be only in an unrolled loop.
    let mut is_stale = options.optimize_size && unroll(module, 0);
    for _ in 0..MAX_ROUNDS {
        if is_stale {
            optimizer.run_plain(module, options)?;
            progress = true;
        }
        is_stale = forward_copies(module)
            || module.for_each_body(|b| split_phis(b, &Parts))
            || resolve_choices(module)?
            || flatten_descriptor_arrays(module)?;
        if !is_stale {
            break;
        }
    }
    progress |= place_interlocks(module);
    match untraced_resource(module) {
        None => Ok(progress),
        Some(resource) => Err(refusal(module, &holders, resource)),
    }
}

/// The local and private variables that hold resources.
fn holders(module: &Module) -> Vec<(Type, String)> {
    let locals = module.functions().filter_map(|id| module.code(id)).map(|it| it.body().locals());
    let all = module.globals().iter().chain(locals.flatten());
    let holds = |&&var: &&Var| {
        let variable = module.variable(var);
        Modes::LOCAL.contains(variable.mode()) && resource_in(module, variable.ty()).is_some()
    };
    all.filter(holds).map(|&var| (module.variable(var).ty(), describe(module, var))).collect()
}

/// The type of a resource that is still carried, or is used although it was never assigned.
fn untraced_resource(module: &Module) -> Option<Type> {
    module.functions().filter_map(|id| module.code(id)).find_map(|code| {
        let args = code.walk(code.root()).flat_map(|inst| code.body().args(inst));
        let undefined = args.filter(|&arg| module.is_undef(arg)).map(|arg| code.ty(arg));
        let mut addresses = undefined.filter(|&ty| module.as_pointer(ty).is_some());
        let unassigned = addresses.find_map(|ty| resource_in(module, ty));
        unassigned.or(carried_types(code).first().copied())
    })
}

fn refusal(module: &Module, holders: &[(Type, String)], resource: Type) -> PassError {
    let image = module.as_pointer(resource).map(|pointer| pointer.pointee);
    let holds = |ty| find_leaf(module, ty, &|it| it == resource || Some(it) == image).is_some();
    let mut names: Vec<&str> = holders.iter().filter(|it| holds(it.0)).map(|it| &*it.1).collect();
    names.sort_unstable();
    names.dedup();
    let place =
        if names.is_empty() { String::new() } else { format!(" in {}", names.join(" or ")) };
    let resource = module.type_text(resource);
    PassError::new(NAME, format!("the {resource}{place} cannot be traced to a descriptor"))
}

/// Gives an entry point that calls nothing its own copy of each private variable that holds a resource.
fn localize_privates(b: &mut Builder) -> bool {
    let module = b.module();
    let holds_resource = |&var: &Var| {
        let variable = module.variable(var);
        variable.mode() == Modes::PRIVATE && resource_in(module, variable.ty()).is_some()
    };
    let privates: Vec<Var> = module.globals().iter().copied().filter(holds_resource).collect();
    if privates.is_empty()
        || !module.is_entry(b.function())
        || b.walk(b.root()).any(|inst| matches!(b.op(inst), Op::Call(_)))
    {
        return false;
    }
    let mut copies = FxHashMap::<Value, Value>::default();
    for var in privates {
        let variable = b.module().variable(var).clone();
        let ty = variable.ty();
        copies.insert(var.into(), b.declare(variable.retyped(ty, Modes::FUNCTION)).into());
    }
    let escapes = b.definitions().any(|user| {
        let is_copied = |arg| copies.contains_key(&b.deref_root(arg));
        let is_access = |position| match b.op(user) {
            Op::STORE => position == 0,
            Op::Intrinsic(..) | Op::Tex(_) => true,
            op => op.is_deref(),
        };
        b.args(user).enumerate().any(|(position, arg)| is_copied(arg) && !is_access(position))
    });
    for user in b.definitions().filter(|_| !escapes).collect::<Vec<_>>() {
        for position in 0..b.arg_count(user) {
            if let Some(&copy) = copies.get(&b.arg(user, position)) {
                b.set_arg(user, position, copy);
            }
        }
        if matches!(b.op(user), Op::DerefArray | Op::DerefStruct(_) | Op::DerefWildcard)
            && b.modes(user) != b.modes(b.arg(user, 0))
        {
            let pointee = b.pointee(user);
            let ty = b.module_mut().pointer_to(pointee, Modes::FUNCTION);
            b.set_result_type(user, ty);
        }
    }
    true
}

/// Replaces one type of resource by selectors, in each function that carries any.
fn resolve_choices(module: &mut Module) -> Result<bool, PassError> {
    if module.functions().filter_map(|id| module.code(id)).all(|it| carried_types(it).is_empty()) {
        return Ok(false);
    }
    Job::all_or_nothing(NAME, module, |module, job| {
        let split = module.try_for_each_body(|b| split_descriptor_loads(b, job, |_| true))?;
        let mut analyzed = module.clone();
        analyze_divergence(&mut analyzed);
        let replaced = module.try_for_each_body(|b| {
            let Some(analyzed) = &analyzed.function(b.function()).body else { return Ok(false) };
            for resource in carried_types(b.code()) {
                if replace_by_selectors(b, analyzed, resource, job)? {
                    return Ok(true);
                }
            }
            Ok(false)
        })?;
        Ok(split | replaced)
    })
}

/// A composite that holds a resource crosses jumps as its parts, so that each is traced alone.
struct Parts;

impl Parts {
    fn count(b: &Builder, ty: Type) -> u32 {
        composite_parts(b.module(), ty).unwrap_or_default()
    }
}

impl Splitting for Parts {
    fn piece_types(&self, b: &Builder, ty: Type) -> Option<Vec<Type>> {
        resource_in(b.module(), ty)?;
        (0..composite_parts(b.module(), ty)?).map(|index| b.module().part_type(ty, index)).collect()
    }

    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>) {
        pieces.extend((0..Self::count(b, b.ty(value))).map(|index| part_of(b, value, index)));
    }

    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value {
        let parts = pieces.split_off(..Self::count(b, ty) as usize).unwrap_or_default();
        b.construct(ty, parts)
    }
}

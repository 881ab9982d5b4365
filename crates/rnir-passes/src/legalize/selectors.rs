//! A resource that is chosen at run time is replaced by a selector: the number of a descriptor, and
//! its indices. Selectors are plain data, so they may be stored, merged and indexed.
//!
//! ```text
//! %t = select %c, %day, %night    =>    %s = bcsel %c, (0, 0, 0, 0), (1, 0, 0, 0)
//! %0 = txf texture=%t, ...              switch %s.x { case 0: txf texture=@day, ... }
//! ```

use rnir_ir::{
    AluOp, BaseType, Body, Builder, Constant, Cursor, Flags, Intrinsic, Modes, Module, Op, Src,
    Swizzle, Type, TypeKind, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::branching::{branch, find_source, make_gradients_explicit, repeat_with};
use super::choices::Choices;
use super::resources::{is_derivation, remove_unused_derivations};
use crate::PassError;
use crate::lower::support::Job;

const SELECTOR: Type = Type::UVEC4;

/// Replaces the resources of one type wherever a function carries them, if that can be done.
/// `analyzed` is the same body with its divergence marked.
pub fn replace_by_selectors(
    b: &mut Builder,
    analyzed: &Body,
    resource: Type,
    job: &mut Job,
) -> Result<bool, PassError> {
    let Some(mut choices) = Choices::find(b.code(), analyzed, resource) else { return Ok(false) };
    for (user, position) in std::mem::take(&mut choices.addressed) {
        b.cursor = Cursor::Before(user);
        let address = b.arg(user, position);
        let load = b.load(address);
        b.set_arg(user, position, load);
        choices.unite(load, address);
        choices.carriers.push(load);
    }
    let is_chosen = |&carrier: &Value| b.ty(carrier) == resource;
    let chosen: FxHashSet<Value> = choices.carriers.iter().copied().filter(is_chosen).collect();
    let retyped = retype(b, &choices.carriers, resource);
    for entry in &choices.entries {
        b.cursor = Cursor::Before(place_of(b, entry.user));
        let mut components = [entry.number, 0, 0, 0].map(|word| b.module_mut().const_u32(word));
        for (component, &index) in components[1..].iter_mut().zip(&entry.indices) {
            *component = b.convert(index, BaseType::Int, BaseType::Int, 32);
        }
        let selector = b.vec(components);
        if selector.is_instruction() {
            b.set_result_type(selector, SELECTOR);
        }
        b.set_arg(entry.user, entry.position, selector);
    }
    for &inst in &choices.carriers {
        if b.op(inst) == Op::Select && b.ty(inst) == SELECTOR {
            let whole = |position| b.whole(b.arg(inst, position));
            let sources = [Src::new(b.arg(inst, 0), Swizzle::splat(0, 4)), whole(1), whole(2)];
            b.rewrite_alu(inst, AluOp::Bcsel, &sources);
        }
    }
    rewrite_uses(b, &mut choices, &chosen, resource, job)?;
    remove_unused_derivations(b);
    Ok(retyped)
}

/// The instruction before which the arguments of an instruction or phi are wanted.
fn place_of(b: &Builder, user: Value) -> Value {
    if let Op::Phi(label) = b.op(user) { b.owner(label).unwrap_or(user) } else { user }
}

/// Whether an instruction hands an argument on, where others look at what it names.
fn hands_on(b: &Builder, user: Value, position: usize) -> bool {
    match b.op(user) {
        Op::Phi(_) | Op::Select | Op::Construct | Op::Insert(_) => true,
        Op::Intrinsic(Intrinsic::StoreDeref, _) => position == 1,
        op => op.is_terminator(),
    }
}

fn rewrite_uses(
    b: &mut Builder,
    choices: &mut Choices,
    chosen: &FxHashSet<Value>,
    resource: Type,
    job: &mut Job,
) -> Result<(), PassError> {
    let carriers: FxHashSet<Value> = choices.carriers.iter().copied().collect();
    let (mut pending, is_chosen) = (Vec::new(), |value: Value| chosen.contains(&value));
    for user in b.definitions().filter(|user| !carriers.contains(user)) {
        if !is_derivation(b.code(), user) && !hands_on(b, user, 0) {
            pending.push(user);
        }
    }
    // What derives from a choice and is handed on becomes a choice of its own type, for a later round.
    for user in b.definitions() {
        let args = b.args(user).enumerate();
        let handed =
            args.filter(|&(at, arg)| hands_on(b, user, at) && is_derivation(b.code(), arg));
        pending.extend(handed.map(|(_, arg)| arg));
    }
    while let Some(user) = pending.pop() {
        let source = b.region_of(user).and_then(|_| find_source(b, user, &is_chosen));
        let Some(selector) = source else { continue };
        let class = choices.class_mut(selector);
        job.grow(8 * class.origins.len() as u64)?;
        let marks = (class.marks | b.flags(user)) & Flags::NON_UNIFORM;
        if class.origins.len() > 1 && (class.is_divergent || !marks.is_empty()) {
            make_gradients_explicit(b, user);
        }
        b.cursor = Cursor::Before(user);
        let number = b.channel(selector, 0);
        pending.extend(branch(b, user, number, class.origins.len().max(1), |b, number| {
            let named = match class.origins.get(number) {
                Some(origin) => origin.build(b, selector, marks),
                None => b.undef(resource),
            };
            let copy = repeat_with(b, user, selector, named);
            let flags = b.flags(copy) | b.flags(named) & Flags::NON_UNIFORM;
            b.set_flags(copy, flags);
            copy
        }));
    }
    Ok(())
}

/// Gives the locals and the carriers types that hold selectors, and tells whether there were any.
fn retype(b: &mut Builder, carriers: &[Value], resource: Type) -> bool {
    let mut known = FxHashMap::from_iter([(resource, SELECTOR)]);
    let mut progress = !carriers.is_empty();
    for var in b.locals().to_vec() {
        let (module, _) = b.parts();
        let old = module.variable(var).ty();
        let new = with_selectors(module, old, &mut known);
        if new != old {
            module.retype_variable(var, new, Modes::FUNCTION);
            module.variable_mut(var).initializer = None;
            progress = true;
        }
    }
    for &inst in carriers {
        let (module, body) = b.parts();
        let ty = match module.as_pointer(body.result_type(inst)) {
            Some(pointer) if body.op(inst).is_deref() => {
                let pointee = with_selectors(module, pointer.pointee, &mut known);
                module.pointer_to(pointee, Modes::FUNCTION)
            }
            _ => with_selectors(module, body.result_type(inst), &mut known),
        };
        body.set_result_type(inst, ty);
        for position in 0..body.arg_count(inst) {
            let arg = body.arg(inst, position);
            if arg.is_constant() {
                let new = constant_with_selectors(module, arg, &mut known);
                body.set_arg(inst, position, new);
            }
        }
    }
    progress
}

/// No constant names a resource, so any selector serves for one.
fn constant_with_selectors(
    module: &mut Module,
    constant: Value,
    known: &mut FxHashMap<Type, Type>,
) -> Value {
    let ty = with_selectors(module, module.constant_type(constant), known);
    match module.constant(constant) {
        _ if ty == module.constant_type(constant) => constant,
        Constant::Composite(parts) => {
            let mut parts = parts.to_vec();
            parts.iter_mut().for_each(|part| *part = constant_with_selectors(module, *part, known));
            module.const_composite(ty, &parts)
        }
        _ => module.const_null(ty),
    }
}

fn with_selectors(module: &mut Module, ty: Type, known: &mut FxHashMap<Type, Type>) -> Type {
    if let Some(&new) = known.get(&ty) {
        return new;
    }
    let new = match module.kind(ty) {
        TypeKind::Array(array) => {
            let mut array = array.clone();
            array.element = with_selectors(module, array.element, known);
            module.array_type(array)
        }
        TypeKind::Struct(old) => {
            let mut new = old.clone();
            new.members.iter_mut().for_each(|it| it.ty = with_selectors(module, it.ty, known));
            if module.as_struct(ty) == Some(&new) { ty } else { module.add_struct(new) }
        }
        _ => ty,
    };
    known.insert(ty, new);
    new
}

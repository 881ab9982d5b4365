//! Resources are the values that SPIR-V lets no variable, phi or composite hold: images, samplers,
//! acceleration structures and most addresses. Each use must name one in terms of a descriptor.

use rnir_ir::spv::{Capability, Opcode};
use rnir_ir::{
    Builder, Code, Flags, Intrinsic, Modes, Module, Op, Rewrite, Type, TypeKind, Value, Var,
};

use crate::PassError;
use crate::lower::support::{Job, part_of, remove_unused};

/// The modes of the variables that a descriptor set holds.
pub const DESCRIPTOR_MODES: Modes = Modes::UNIFORM.union(Modes::UBO).union(Modes::SSBO);

/// Whether a type is an image, a sampler, both, or an acceleration structure.
pub fn is_handle(module: &Module, ty: Type) -> bool {
    match module.kind(ty) {
        TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_) => true,
        TypeKind::Generic(generic) => generic.opcode == Opcode::TYPE_ACCELERATION_STRUCTURE_KHR,
        _ => false,
    }
}

/// Whether a type is a handle or an address that the module's capabilities do not make plain data.
pub fn is_resource(module: &Module, ty: Type) -> bool {
    let has = |capability| module.target.capabilities.contains(&capability);
    match module.as_pointer(ty).map(|pointer| pointer.modes) {
        None => is_handle(module, ty) && !has(Capability::BINDLESS_TEXTURE_NV),
        Some(Modes::GLOBAL) => false,
        Some(Modes::SSBO) if has(Capability::VARIABLE_POINTERS_STORAGE_BUFFER) => false,
        Some(Modes::SSBO | Modes::SHARED) => !has(Capability::VARIABLE_POINTERS),
        Some(_) => true,
    }
}

/// The first type that passes a test, among a type and all that its arrays and structs hold.
pub fn find_leaf(module: &Module, ty: Type, test: &impl Fn(Type) -> bool) -> Option<Type> {
    ty.index()?;
    let ty = module.innermost_element(ty);
    match module.as_struct(ty) {
        // No value is so large, and the walk could take exponential time.
        Some(_) if module.scalar_count(ty) > module.limits.type_size => None,
        Some(it) => it.members.iter().find_map(|member| find_leaf(module, member.ty, test)),
        None => test(ty).then_some(ty),
    }
}

/// The first [resource](is_resource) in a type.
pub fn resource_in(module: &Module, ty: Type) -> Option<Type> {
    find_leaf(module, ty, &|leaf| is_resource(module, leaf))
}

/// Whether a type is a struct that describes the bytes of a buffer, and is no group of descriptors.
pub fn is_buffer(module: &Module, ty: Type) -> bool {
    module.as_struct(ty).is_some_and(|it| {
        it.block != rnir_ir::BlockKind::None || it.members.iter().any(|m| m.offset.is_some())
    })
}

/// Whether an address is that of several descriptors: an array or a struct of them.
pub fn is_descriptor_group(code: Code, mut address: Value) -> bool {
    let module = code.module();
    loop {
        let ty = code.pointee(address);
        let is_group = matches!(module.kind(ty), TypeKind::Array(_) | TypeKind::Struct(_));
        if !is_group || is_buffer(module, ty) {
            return false;
        }
        match code.op(address) {
            Op::DerefArray | Op::DerefStruct(_) => address = code.arg(address, 0),
            Op::Variable(var) if module.variable(var).mode() == Modes::UNIFORM => {
                return find_leaf(module, ty, &|leaf| is_handle(module, leaf)).is_some();
            }
            Op::Variable(var) => return DESCRIPTOR_MODES.contains(module.variable(var).mode()),
            _ => return false,
        }
    }
}

/// Whether an instruction only names a resource in terms of others, so that it can be repeated anywhere.
pub fn is_derivation(code: Code, value: Value) -> bool {
    match code.op(value) {
        Op::DerefStruct(_) | Op::DerefArray | Op::DerefTexel => true,
        Op::Intrinsic(Intrinsic::SampledImage | Intrinsic::ImageOf, _) => true,
        // The address may be a selector by now, which has no modes.
        Op::Intrinsic(Intrinsic::LoadDeref, _) => {
            is_handle(code.module(), code.ty(value))
                && Modes::UNIFORM.contains(code.modes(code.arg(value, 0)))
        }
        _ => false,
    }
}

/// Removes the derivations, and the composites of them, that nothing uses.
pub fn remove_unused_derivations(b: &mut Builder) {
    remove_unused(b, |b, inst| {
        is_derivation(b.code(), inst)
            || matches!(b.op(inst), Op::Construct | Op::Extract(_))
            || b.op(inst) == Op::LOAD && DESCRIPTOR_MODES.contains(b.modes(b.arg(inst, 0)))
    });
}

/// Makes each load of several descriptors at once, from the variables that are `wanted`, a load of
/// each one. A copy of resources becomes a load and a store.
pub fn split_descriptor_loads(
    b: &mut Builder,
    job: &mut Job,
    wanted: impl Fn(Var) -> bool,
) -> Result<bool, PassError> {
    let is_group = |b: &Builder, address: Value| {
        is_descriptor_group(b.code(), address)
            && b.deref_root(address).as_var().is_some_and(&wanted)
    };
    let first_new = Some(b.bound());
    let is_new_composite =
        |b: &Builder, value: Value| b.op(value) == Op::Construct && value.index() >= first_new;
    let progress = b.try_rewrite_each(|b, inst| {
        let flags = b.flags(inst) & Flags::NON_UNIFORM;
        Ok(match b.op(inst) {
            Op::Intrinsic(Intrinsic::LoadDeref, _) if is_group(b, b.arg(inst, 0)) => {
                job.grow(2 * u64::from(b.module().scalar_count(b.ty(inst))))?;
                load_each(b, b.arg(inst, 0), flags).into()
            }
            Op::Intrinsic(Intrinsic::CopyDeref, _) => {
                let (to, from) = (b.arg(inst, 0), b.arg(inst, 1));
                let ty = b.pointee(from);
                if ty != b.pointee(to) || resource_in(b.module(), ty).is_none() {
                    return Ok(Rewrite::Keep);
                }
                job.grow(2 * u64::from(b.module().scalar_count(ty)))?;
                let value = load_each(b, from, flags);
                b.store(to, value);
                Rewrite::Remove
            }
            Op::Extract(index) if is_new_composite(b, b.arg(inst, 0)) => {
                part_of(b, b.arg(inst, 0), index).into()
            }
            _ => Rewrite::Keep,
        })
    })?;
    if progress {
        remove_unused_derivations(b);
    }
    Ok(progress)
}

fn load_each(b: &mut Builder, address: Value, flags: Flags) -> Value {
    let ty = b.pointee(address);
    match b.module().part_count(ty).filter(|_| is_descriptor_group(b.code(), address)) {
        None => b.emit(Op::LOAD, ty, flags, &[address]),
        Some(count) => {
            let load_part = |index| {
                let part = b.deref_part(address, index);
                load_each(b, part, flags)
            };
            let parts: Vec<Value> = (0..count).map(load_part).collect();
            b.construct(ty, &parts)
        }
    }
}

/// A variable as a message names it.
pub fn describe(module: &Module, var: Var) -> String {
    let variable = module.variable(var);
    let name = variable.name.map(|name| module.text(name)).filter(|name| !name.is_empty());
    match (name, variable.binding) {
        (Some(name), _) => format!("`{name}`"),
        (None, Some(binding)) => {
            format!("set {}, binding {binding}", variable.set.unwrap_or_default())
        }
        (None, None) => format!("a nameless {}", module.type_text(variable.ty())),
    }
}

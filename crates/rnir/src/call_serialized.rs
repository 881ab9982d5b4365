//! Inlines a stored function into the shader that is being built.

use std::collections::HashSet;

use crate::{Builder, Error, Importer, Modes, Module, Type, TypeKind, Value, Var, Variable};

/// Decodes a function that [`encode_function`](crate::encode_function) stored, inlines it at the
/// builder's cursor, and returns its result if it has one.
///
/// What it refers to comes with it, and the functions that it calls stay functions. Its structs stand for the arguments' structs, and its inputs,
/// outputs, bindings and push constants for those that the shader has in the same place.
///
/// ```
/// use rnir::{Function, Module, Stage, Type};
///
/// let mut library = Module::new();
/// let square = library.add_function(Function::new([Type::F32], Type::F32));
/// let mut b = library.build(square);
/// let x = b.param(0);
/// let product = b.fmul(x, x);
/// b.return_with(product);
/// drop(b);
/// let stored = rnir::encode_function(&library, square)?;
///
/// let shader = Module::build_shader(Stage::FRAGMENT, "nine", |b| {
///     let three = b.imm(3.0);
///     let nine = rnir::call_serialized(b, &stored, &[three]).unwrap().unwrap();
///     let output = b.output("brightness", Type::F32, 0);
///     b.store(output, nine);
/// });
/// assert_eq!(shader.functions().count(), 1);
/// # Ok::<(), rnir::Error>(())
/// ```
///
/// # Errors
/// If the bytes are no stored function, or it does not fit the arguments or the shader. No code
/// is added then.
pub fn call_serialized(
    b: &mut Builder,
    bytes: &[u8],
    args: &[Value],
) -> Result<Option<Value>, Error> {
    let (stored, function) = rnir_format::decode_function(bytes, &b.module().limits)?;
    let params = &stored.function(function).params;
    if params.len() != args.len() {
        return Err(misfit(format!("takes {} arguments, not {}", params.len(), args.len())));
    }
    let (theirs, ours) = (&stored.info, &b.module().info);
    let has_other_data =
        !ours.constant_data.is_empty() && ours.constant_data != theirs.constant_data;
    if !theirs.constant_data.is_empty() && has_other_data
        || theirs.scratch_size.min(ours.scratch_size) > 0
    {
        return Err(misfit("and the shader each have scratch memory or constant data"));
    }

    let arg_types: Vec<Type> = args.iter().map(|&arg| b.ty(arg)).collect();
    let mut importer = Importer::new(&stored, b.module_mut());
    for (position, (param, &arg)) in params.iter().zip(&arg_types).enumerate() {
        if !unify(&mut importer, &stored, param.ty, arg) {
            let expected = param.ty;
            return Err(misfit(format!(
                "takes a {expected:?} as argument {position}, not a {arg:?}"
            )));
        }
    }
    for &global in stored.globals() {
        share_global(&mut importer, &stored, global)?;
    }
    let callee = importer.function(function);

    let module = b.module_mut();
    module.widen_target(&stored);
    module.info.scratch_size += stored.info.scratch_size;
    if module.info.constant_data.is_empty() {
        module.info.constant_data.clone_from(&stored.info.constant_data);
    }
    let result = rnir_passes::inline_call(b, callee, args);
    b.module_mut().remove_function(callee);
    Ok(result?)
}

fn misfit(how: impl AsRef<str>) -> Error {
    Error::Argument(format!("the stored function {}", how.as_ref()))
}

/// Makes a global of the shader stand for a stored one that is in the same place.
fn share_global(importer: &mut Importer, stored: &Module, global: Var) -> Result<(), Error> {
    let place = |variable: &Variable| {
        let slot = variable.attributes.location.map(|at| (at, variable.attributes.component));
        let binding = variable.binding.map(|binding| (variable.set, binding));
        let (mode, built_in) = (variable.mode(), variable.attributes.built_in);
        (slot.is_some() || binding.is_some() || built_in.is_some() || mode == Modes::PUSH_CONSTANT)
            .then_some((mode, slot, binding, built_in))
    };
    let Some(wanted) = place(stored.variable(global)) else { return Ok(()) };
    let shader = importer.target();
    let is_there = |&var: &Var| place(shader.variable(var)) == Some(wanted);
    let Some(own) = shader.globals().iter().copied().find(is_there) else { return Ok(()) };
    let address = shader.address_type(own);
    if !unify(importer, stored, stored.address_type(global), address) {
        return Err(misfit(
            "has a variable in the place of one of the shader's, with another type",
        ));
    }
    importer.bind_variable(global, own);
    Ok(())
}

/// Binds the structs in a stored type to those in a type of the shader, and tells whether the two
/// then have one shape. Structs are nominal, so a copy of one would fit nothing.
fn unify(importer: &mut Importer, stored: &Module, theirs: Type, ours: Type) -> bool {
    let (mut pairs, mut seen, mut next) = (vec![(theirs, ours)], HashSet::new(), 0);
    while let Some(&(theirs, ours)) = pairs.get(next) {
        next += 1;
        match (stored.kind(theirs), importer.target().kind(ours)) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => pairs.push((a.pointee, b.pointee)),
            (TypeKind::Array(a), TypeKind::Array(b)) => pairs.push((a.element, b.element)),
            (TypeKind::Struct(a), TypeKind::Struct(b)) if seen.insert(theirs) => {
                let layout = |member: &crate::Member| {
                    (member.offset, member.matrix_stride, member.row_major)
                };
                if !a.members.iter().map(layout).eq(b.members.iter().map(layout)) {
                    return false;
                }
                pairs.extend(a.members.iter().zip(&b.members).map(|(a, b)| (a.ty, b.ty)));
                if !importer.bind_type(theirs, ours) {
                    return false;
                }
            }
            _ => {}
        }
    }
    importer.ty(theirs).same_shape(ours)
        && pairs[1..].iter().all(|&(theirs, ours)| importer.ty(theirs) == ours)
}

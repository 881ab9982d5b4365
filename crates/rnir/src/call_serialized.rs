//! Inlines a stored function into the shader that is being built.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::spv::{BuiltIn, Decoration};
use crate::{
    Builder, Constant, Error, Importer, Modes, Module, Operand, Type, TypeKind, Value, Var,
    Variable,
};

/// Decodes a function that [`encode_function`](crate::encode_function) stored, inlines it at the
/// builder's cursor, and returns its result if it has one.
///
/// What it refers to comes with it, and the functions that it calls stay functions. But it does
/// not bring what the shader has already:
///
/// | Its | Stand for the shader's |
/// |---|---|
/// | structs | in the arguments' types |
/// | inputs, outputs, bindings and push constants | in the same place |
/// | specialization constants | with the same id |
/// | private, shared and other writable globals | with the same name and mode |
///
/// So all calls, also of different functions, share one such global. One without a name is given
/// a name that only the same stored bytes lead to.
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
    let (mut stored, function) = rnir_format::decode_function(bytes, &b.module().limits)?;
    name_state(&mut stored, bytes);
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
    share_spec_constants(&mut importer, &stored);
    for (position, (param, &arg)) in params.iter().zip(&arg_types).enumerate() {
        if !unify(&mut importer, &stored, param.ty, arg) {
            let (expected, arg) = (stored.type_text(param.ty), importer.target().type_text(arg));
            return Err(misfit(format!("takes a {expected} as argument {position}, not a {arg}")));
        }
    }
    share_globals(&mut importer, &stored)?;
    let callee = importer.function(function);

    let module = b.module_mut();
    module.widen_target(&stored);
    module.info.scratch_size += stored.info.scratch_size;
    if module.info.constant_data.is_empty() {
        module.info.constant_data.clone_from(&stored.info.constant_data);
    }
    let result = crate::passes::inline_call(b, callee, args);
    b.module_mut().remove_function(callee);
    Ok(result?)
}

fn misfit(how: impl AsRef<str>) -> Error {
    Error::Argument(format!("the stored function {}", how.as_ref()))
}

/// What makes two globals of one mode the same variable.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    BuiltIn(BuiltIn),
    Binding { set: u32, binding: u32 },
    Slot { location: u32, component: u32, index: Vec<Operand> },
    PushConstants,
    Name(String),
}

impl Identity {
    fn of(module: &Module, variable: &Variable) -> Option<Self> {
        let attributes = &variable.attributes;
        if let Some(built_in) = attributes.built_in {
            return Some(Self::BuiltIn(built_in));
        }
        if let Some(binding) = variable.binding {
            return Some(Self::Binding { set: variable.set.unwrap_or(0), binding });
        }
        if let Some(location) = attributes.location {
            let index = attributes.annotation(Decoration::INDEX).unwrap_or_default().into();
            return Some(Self::Slot {
                location,
                component: attributes.component.unwrap_or(0),
                index,
            });
        }
        match variable.mode() {
            Modes::PUSH_CONSTANT => Some(Self::PushConstants),
            // A copy of a table serves as well as the table.
            Modes::CONSTANT => None,
            _ => {
                let name = module.text(variable.name?);
                (!name.is_empty()).then(|| Self::Name(name.into()))
            }
        }
    }
}

/// Names the globals that have no identity, so that a later call of the same function finds them.
fn name_state(stored: &mut Module, bytes: &[u8]) {
    let hash = LazyCell::new(|| blake3::hash(bytes).to_hex());
    for (position, var) in stored.globals().to_vec().into_iter().enumerate() {
        let variable = stored.variable(var);
        if variable.mode() != Modes::CONSTANT && Identity::of(stored, variable).is_none() {
            let name = stored.intern_name(&format!("stored_{}_{position}", &hash[..16]));
            stored.variable_mut(var).name = Some(name);
        }
    }
}

fn share_spec_constants(importer: &mut Importer, stored: &Module) {
    let key = |module: &Module, value| match module.constant(value) {
        Constant::Spec { id: Some(id), .. } => Some((id, module.constant_type(value))),
        _ => None,
    };
    for theirs in stored.constants() {
        let (Some(wanted), shader) = (key(stored, theirs), &*importer.target()) else { continue };
        if let Some(own) = shader.constants().find(|&own| key(shader, own) == Some(wanted)) {
            importer.bind_constant(theirs, own);
        }
    }
}

/// Makes the shader's globals stand for the stored ones that have their identities. Several with
/// one identity, such as two views of a binding, pair off in order.
fn share_globals(importer: &mut Importer, stored: &Module) -> Result<(), Error> {
    let key = |module: &Module, var| {
        let variable = module.variable(var);
        Some((variable.mode(), Identity::of(module, variable)?))
    };
    let (shader, mut candidates) = (&*importer.target(), HashMap::<_, Vec<Var>>::new());
    for &own in shader.globals().iter().rev() {
        key(shader, own).into_iter().for_each(|key| candidates.entry(key).or_default().push(own));
    }
    for &global in stored.globals() {
        let own = key(stored, global).and_then(|key| candidates.get_mut(&key)?.pop());
        let Some(own) = own else { continue };
        let variable = stored.variable(global);
        let clash = |what| {
            let name =
                variable.name.map_or("a variable".into(), |it| format!("`{}`", stored.text(it)));
            misfit(format!("has {name} in the place of one of the shader's, with another {what}"))
        };
        let address = importer.target().address_type(own);
        if !unify(importer, stored, stored.address_type(global), address) {
            return Err(clash("type"));
        }
        let initializer = variable.initializer.map(|value| importer.constant(value));
        if initializer.is_some() && initializer != importer.target().variable(own).initializer {
            return Err(clash("initializer"));
        }
        importer.bind_variable(global, own);
    }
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

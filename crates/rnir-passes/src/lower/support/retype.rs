//! Changing image types throughout a module.

use rnir_ir::spv::Capability;
use rnir_ir::{Builder, Constant, ImageType, Modes, Module, Op, Operand, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

/// Gives each variable, signature and value that holds or points to an image the type that
/// `change` asks for, and tells whether there was any. Texture instructions are the caller's to mend.
pub fn retype_images(module: &mut Module, change: impl Fn(ImageType) -> Option<ImageType>) -> bool {
    let mut types = Retyping { change, known: FxHashMap::default(), progress: false };
    for var in module.globals().to_vec() {
        let (ty, mode) = (module.variable(var).ty(), module.variable(var).mode());
        let ty = types.used(module, ty);
        module.retype_variable(var, ty, mode);
    }
    for id in module.functions().collect::<Vec<_>>() {
        for position in 0..module.function(id).params.len() {
            let ty = module.function(id).params[position].ty;
            module.function_mut(id).params[position].ty = types.used(module, ty);
        }
        module.function_mut(id).result = types.used(module, module.function(id).result);
    }
    module.for_each_body(|b| {
        for var in b.locals().to_vec() {
            let ty = b.module().variable(var).ty();
            let ty = types.used(b.module_mut(), ty);
            b.module_mut().retype_variable(var, ty, Modes::FUNCTION);
        }
        for value in b.params().chain(b.definitions()).collect::<Vec<_>>() {
            types.retype_value(b, value);
        }
        false
    });
    types.progress
}

/// Declares `new` in place of `old`, if the module has that.
pub fn replace_capability(module: &mut Module, old: Capability, new: Option<Capability>) {
    let declared = &mut module.target.capabilities;
    if declared.contains(&old) {
        declared.retain(|&capability| capability != old && Some(capability) != new);
        declared.extend(new);
    }
}

struct Retyping<F> {
    change: F,
    known: FxHashMap<Type, Type>,
    progress: bool,
}

impl<F: Fn(ImageType) -> Option<ImageType>> Retyping<F> {
    fn retype_value(&mut self, b: &mut Builder, value: Value) {
        let (module, body) = b.parts();
        body.set_result_type(value, self.used(module, body.result_type(value)));
        let args: Vec<Value> = body.args(value).map(|arg| self.argument(module, arg)).collect();
        body.set_args(value, &args);
        if let Op::Generic(id) = body.op(value) {
            let mut generic = module.generic(id).clone();
            for operand in &mut generic.operands {
                if let Operand::Arg(ty) | Operand::Type(ty) = operand {
                    *ty = self.used(module, *ty);
                }
            }
            body.rewrite(value, Op::Generic(module.intern_generic(generic)), &args);
        }
    }

    /// Constants are shared, so one that holds an image is made anew.
    fn argument(&mut self, module: &mut Module, arg: Value) -> Value {
        if !arg.is_constant() {
            return arg;
        }
        let ty = self.used(module, module.constant_type(arg));
        match module.constant(arg) {
            _ if ty == module.constant_type(arg) => arg,
            Constant::Null => module.const_null(ty),
            Constant::Composite(parts) => {
                let mut parts = parts.to_vec();
                parts.iter_mut().for_each(|part| *part = self.argument(module, *part));
                module.const_composite(ty, &parts)
            }
            Constant::Undef => module.undef(ty),
            _ => arg,
        }
    }

    fn used(&mut self, module: &mut Module, ty: Type) -> Type {
        if ty.index().is_none() {
            return ty;
        }
        let new = self.known.get(&ty).copied().unwrap_or_else(|| self.rebuilt(module, ty));
        self.known.insert(ty, new);
        self.progress |= new != ty;
        new
    }

    fn rebuilt(&mut self, module: &mut Module, ty: Type) -> Type {
        // A struct that points to itself meets this entry, and stays as it is there.
        self.known.insert(ty, ty);
        match module.kind(ty) {
            TypeKind::Image(&image) => {
                (self.change)(image).map_or(ty, |image| module.image_type(image))
            }
            TypeKind::SampledImage(image) => {
                let image = self.used(module, image);
                module.sampled_image_type(image)
            }
            TypeKind::Pointer(&(mut pointer)) if pointer.modes != Modes::GLOBAL => {
                pointer.pointee = self.used(module, pointer.pointee);
                module.pointer_type(pointer)
            }
            TypeKind::Array(array) => {
                let mut array = array.clone();
                array.element = self.used(module, array.element);
                module.array_type(array)
            }
            TypeKind::Struct(old) => {
                let mut new = old.clone();
                new.members.iter_mut().for_each(|member| member.ty = self.used(module, member.ty));
                if module.as_struct(ty) == Some(&new) { ty } else { module.add_struct(new) }
            }
            _ => ty,
        }
    }
}

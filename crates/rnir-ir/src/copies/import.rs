//! Copying from one module into another: types, constants and variables.

use crate::{
    Annotation, ArrayType, Attributes, Body, Constant, FunctionId, Generic, Length, Module, Name,
    Operand, PointerType, StructType, Type, TypeKind, Value, Var, Variable,
};

/// Copies types, constants, variables and functions from one module into another, with all that
/// they refer to. Each is copied once, and a `bind` method can name a substitute beforehand.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::{Importer, Module, Type};
///
/// let mut source = Module::new();
/// let open = source.add_spec_constant(Type::U32, Some(0), 1);
/// let pair = source.const_composite(Type::U32.with_components(2), &[open, open]);
///
/// let mut target = Module::new();
/// let seven = target.const_u32(7);
/// let mut importer = Importer::new(&source, &mut target);
/// importer.bind_constant(open, seven);
/// let pair = importer.constant(pair);
/// assert_eq!(target.as_bits(pair), Some(&[7, 7][..]));
/// ```
#[derive(Debug)]
pub struct Importer<'a> {
    pub(super) source: &'a Module,
    pub(super) target: &'a mut Module,
    types: Vec<Progress>,
    constants: Vec<Option<Value>>,
    pub(super) variables: Vec<Option<Var>>,
    pub(super) functions: Vec<Option<FunctionId>>,
    pub(super) bodies: Vec<(FunctionId, Body)>,
    /// What must be copied before the item in hand can be. No chain of references is followed by
    /// recursion, since nothing bounds its length.
    missing: Vec<Item>,
    /// What has an id in the target, but no contents yet.
    pub(super) hollow: Vec<Hollow>,
    /// The number in the target of the source's first debug node, once they are copied.
    pub(super) first_debug_node: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Progress {
    Unseen,
    /// A struct that only pointers have mentioned.
    Declared(Type),
    Defining(Type),
    Done(Type),
}

#[derive(Clone, Copy, Debug)]
enum Item {
    Type(Type),
    Constant(Value),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Hollow {
    Struct(Type),
    Variable(Var, Var),
    Function(FunctionId, FunctionId),
}

impl<'a> Importer<'a> {
    /// An importer that has copied nothing yet.
    pub fn new(source: &'a Module, target: &'a mut Module) -> Self {
        Self {
            source,
            target,
            types: vec![Progress::Unseen; source.types().len()],
            constants: vec![None; source.constants().len()],
            variables: vec![None; source.variable_bound()],
            functions: vec![None; source.function_bound()],
            bodies: Vec::new(),
            missing: Vec::new(),
            hollow: Vec::new(),
            first_debug_node: None,
        }
    }

    /// The module that it copies into.
    pub fn target(&mut self) -> &mut Module {
        self.target
    }

    /// Makes a type of the target stand for an equally built one of the source, unless another
    /// does already. Tells whether it now does.
    pub fn bind_type(&mut self, from: Type, to: Type) -> bool {
        if let Some(index) = from.index()
            && let Progress::Unseen = self.types[index]
        {
            self.types[index] = Progress::Done(to);
        }
        self.ty(from) == to
    }

    /// Makes a constant of the target stand for one of the source that has the same shape. An
    /// array whose length becomes a positive number gets that as its known length.
    pub fn bind_constant(&mut self, from: Value, to: Value) {
        self.constants[from.constant_index().expect("expected a constant")] = Some(to);
    }

    /// Makes a global of the target stand for one of the source that has the same type and mode.
    pub fn bind_variable(&mut self, from: Var, to: Var) {
        self.variables[from.index()] = Some(to);
    }

    /// Makes a body stand for that of a function of the source. It names the source's types and
    /// constants, and has nothing removed, as a [pruned copy](crate::Copier::copy_pruned) has. It keeps its ids.
    pub fn bind_body(&mut self, function: FunctionId, body: Body) {
        self.bodies.push((function, body));
    }

    /// The copy of a type.
    pub fn ty(&mut self, ty: Type) -> Type {
        self.complete(|this| this.map_type(ty))
    }

    /// The copy of a constant, or of a variable's address.
    pub fn constant(&mut self, constant: Value) -> Value {
        self.complete(|this| this.map_value(constant))
    }

    /// The copy of a variable. That of a local is the caller's to list in a body.
    pub fn variable(&mut self, var: Var) -> Var {
        self.complete(|this| this.map_variable(var))
    }

    /// The copy of a function, and so of those that it calls.
    pub fn function(&mut self, function: FunctionId) -> FunctionId {
        self.complete(|this| this.map_function(function))
    }

    /// As [`settle`](Self::settle), and leaves nothing hollow.
    pub(super) fn complete<T>(&mut self, map: impl FnMut(&mut Self) -> T) -> T {
        let result = self.settle(map);
        while let Some(hollow) = self.hollow.pop() {
            match hollow {
                Hollow::Struct(ty) => _ = self.settle(|this| this.map_type(ty)),
                Hollow::Variable(from, to) => self.fill_variable(from, to),
                Hollow::Function(from, to) => self.fill_function(from, to),
            }
        }
        result
    }

    /// Runs a mapping. If it missed types or constants, copies those and runs it again.
    #[inline]
    pub(super) fn settle<T>(&mut self, mut map: impl FnMut(&mut Self) -> T) -> T {
        let result = map(self);
        if self.missing.is_empty() {
            return result;
        }
        self.copy_missing();
        map(self)
    }

    fn copy_missing(&mut self) {
        while let Some(&item) = self.missing.last() {
            let waiting = self.missing.len();
            match item {
                Item::Type(ty) => _ = self.copy_type(ty, waiting),
                Item::Constant(value) => _ = self.copy_constant(value, waiting),
            }
            if self.missing.len() == waiting {
                self.missing.pop();
            }
        }
    }

    /// The target, unless the item in hand has missed something and must wait.
    fn ready(&mut self, waiting: usize) -> Option<&mut Module> {
        (self.missing.len() == waiting).then_some(self.target)
    }

    fn copy_type(&mut self, ty: Type, waiting: usize) -> Option<()> {
        let index = ty.index()?;
        if let Progress::Done(_) = self.types[index] {
            return None;
        }
        let copy = match self.source.kind(ty) {
            TypeKind::Array(array) => {
                let array = ArrayType {
                    element: self.map_type(array.element),
                    length: self.map_length(array.length),
                    stride: array.stride,
                    annotations: self.map_annotations(&array.annotations),
                };
                self.ready(waiting)?.array_type(array)
            }
            TypeKind::Struct(definition) => {
                let copy = self.declare_struct(ty, index);
                self.types[index] = Progress::Defining(copy);
                let definition = self.map_struct(definition);
                self.ready(waiting)?.define_struct(copy, definition);
                copy
            }
            TypeKind::Pointer(&pointer) => {
                let pointee = match (self.source.kind(pointer.pointee), pointer.pointee.index()) {
                    (TypeKind::Struct(_), Some(at)) => self.declare_struct(pointer.pointee, at),
                    _ => self.map_type(pointer.pointee),
                };
                self.ready(waiting)?.pointer_type(PointerType { pointee, ..pointer })
            }
            TypeKind::Image(&image) => self.target.image_type(image),
            TypeKind::Sampler => self.target.sampler_type(),
            TypeKind::SampledImage(image) => {
                let image = self.map_type(image);
                self.ready(waiting)?.sampled_image_type(image)
            }
            TypeKind::Generic(generic) => {
                let generic = self.map_generic(generic);
                self.ready(waiting)?.generic_type(generic)
            }
            TypeKind::Void | TypeKind::Numeric | TypeKind::Matrix => ty,
        };
        self.types[index] = Progress::Done(copy);
        Some(())
    }

    fn declare_struct(&mut self, ty: Type, index: usize) -> Type {
        match self.types[index] {
            Progress::Declared(copy) | Progress::Defining(copy) | Progress::Done(copy) => copy,
            Progress::Unseen => {
                let copy = self.target.add_struct(StructType::default());
                self.types[index] = Progress::Declared(copy);
                self.hollow.push(Hollow::Struct(ty));
                copy
            }
        }
    }

    fn copy_constant(&mut self, value: Value, waiting: usize) -> Option<()> {
        let (source, index) = (self.source, value.constant_index()?);
        if self.constants[index].is_some() {
            return None;
        }
        let ty = self.map_type(source.constant_type(value));
        let copy = match source.constant(value) {
            Constant::Bits(lanes) => self.target.const_bits(ty, lanes),
            Constant::Undef => self.ready(waiting)?.undef(ty),
            Constant::Null => self.ready(waiting)?.const_null(ty),
            Constant::Spec { id, default } => {
                self.ready(waiting)?.add_spec_constant(ty, id, default)
            }
            Constant::Composite(parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.map_value(part)).collect();
                self.ready(waiting)?.const_composite(ty, &parts)
            }
            Constant::Operation(operation, args) => {
                let operation = self.map_generic(source.generic(operation));
                let args: Vec<_> = args.iter().map(|&arg| self.map_value(arg)).collect();
                let operation = self.ready(waiting)?.intern_generic(operation);
                self.target.const_operation(ty, operation, &args)
            }
        };
        if self.target.is_open(copy) && source.constant_name(value).is_some() {
            let name = self.map_debug_name(source.constant_name(value));
            self.target.set_constant_name(copy, name);
        }
        self.constants[index] = Some(copy);
        Some(())
    }

    fn fill_variable(&mut self, from: Var, to: Var) {
        let original = self.source.variable(from);
        let copy = self.settle(|this| {
            let mut copy = original.clone().retyped(this.map_type(original.ty()), original.mode());
            copy.name = this.map_debug_name(original.name);
            copy.initializer = original.initializer.map(|value| this.map_value(value));
            copy.attributes = this.map_attributes(&original.attributes);
            copy
        });
        let (ty, mode) = (copy.ty(), copy.mode());
        *self.target.variable_mut(to) = copy;
        self.target.retype_variable(to, ty, mode);
    }
}

/// Mappings from the source's ids to the target's. One that meets a type or a constant which is
/// not copied yet notes it as missing, and gives a result that must be thrown away.
impl Importer<'_> {
    #[inline]
    pub(super) fn map_type(&mut self, ty: Type) -> Type {
        match ty.index().map(|index| self.types[index]) {
            None => ty,
            Some(Progress::Done(copy) | Progress::Defining(copy)) => copy,
            Some(Progress::Unseen | Progress::Declared(_)) => {
                self.missing.push(Item::Type(ty));
                Type::VOID
            }
        }
    }

    /// An instruction stands for itself.
    #[inline]
    pub(super) fn map_value(&mut self, value: Value) -> Value {
        match value.constant_index() {
            Some(index) => self.constants[index].unwrap_or_else(|| {
                self.missing.push(Item::Constant(value));
                Value::NONE
            }),
            None => value.as_var().map_or(value, |var| self.map_variable(var).into()),
        }
    }

    pub(super) fn map_variable(&mut self, var: Var) -> Var {
        *self.variables[var.index()].get_or_insert_with(|| {
            let original = self.source.variable(var);
            let new = if original.is_untyped() { Variable::new_untyped } else { Variable::new };
            let copy = self.target.add_variable(new(Type::VOID, original.mode()));
            self.hollow.push(Hollow::Variable(var, copy));
            copy
        })
    }

    pub(super) fn map_name(&mut self, name: Name) -> Name {
        self.target.intern_name(self.source.text(name))
    }

    pub(super) fn map_debug_name(&mut self, name: Option<Name>) -> Option<Name> {
        name.map(|name| self.map_name(name))
    }

    fn map_length(&mut self, length: Length) -> Length {
        let Length::Spec(value) = length else { return length };
        let copy = self.map_value(value);
        let known = copy.some().and_then(|copy| self.target.as_u32(copy));
        known.filter(|&known| known > 0).map_or(Length::Spec(copy), Length::Known)
    }

    fn map_struct(&mut self, definition: &StructType) -> StructType {
        let mut copy = definition.clone();
        copy.name = self.map_debug_name(copy.name);
        copy.annotations = self.map_annotations(&copy.annotations);
        for member in &mut copy.members {
            member.name = self.map_debug_name(member.name);
            member.ty = self.map_type(member.ty);
            member.attributes = self.map_attributes(&member.attributes);
        }
        copy
    }

    pub(super) fn map_attributes(&mut self, attributes: &Attributes) -> Attributes {
        Attributes { annotations: self.map_annotations(&attributes.annotations), ..*attributes }
    }

    pub(super) fn map_annotations(&mut self, annotations: &[Annotation]) -> Vec<Annotation> {
        let copies = annotations.iter().map(|annotation| Annotation {
            decoration: annotation.decoration,
            operands: self.map_operands(&annotation.operands),
        });
        copies.collect()
    }

    pub(super) fn map_generic(&mut self, generic: &Generic) -> Generic {
        Generic {
            opcode: generic.opcode,
            set: generic.set.map(|set| self.map_name(set)),
            operands: self.map_operands(&generic.operands),
            annotations: self.map_annotations(&generic.annotations),
        }
    }

    pub(super) fn map_operands(&mut self, operands: &[Operand]) -> Vec<Operand> {
        let copies = operands.iter().map(|&operand| match operand {
            Operand::Literal(_) => operand,
            Operand::Arg(ty) => Operand::Arg(self.map_type(ty)),
            Operand::Text(text) => Operand::Text(self.map_name(text)),
            Operand::String(text) => Operand::String(self.map_name(text)),
            Operand::Type(ty) => Operand::Type(self.map_type(ty)),
            Operand::Constant(value, ty) => {
                Operand::Constant(self.map_value(value), self.map_type(ty))
            }
            Operand::Variable(var) => Operand::Variable(self.map_variable(var)),
            Operand::Function(function) => Operand::Function(self.map_function(function)),
        });
        copies.collect()
    }
}

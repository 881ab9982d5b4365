//! Functions and their calls.
//!
//! An `in` argument is passed as a value. An `out` or `inout` one is copied through a local of the
//! caller, and a texture, image or ray query is passed by its address.

use rnir_ir::spv::Decoration;
use rnir_ir::{Annotation, Flags, Function, Modes, Module, Op, Param, Type, Value};
use smallvec::SmallVec;

use super::place::Place;
use super::{FunctionBuilder, Shader, relaxed};
use crate::report::Result;
use crate::tree::{Direction, FunctionId, Node, VariableId};
use crate::types::Contents;

/// A function as some calls need it. The type of an image's address has the image's format, which
/// GLSL's parameter does not say, so one function may be built for several.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    pub function: FunctionId,
    /// For each opaque parameter: its type, and whether it is non-uniform.
    pub handles: Vec<(Type, bool)>,
}

impl Shader<'_> {
    /// The IR's function for an instance, which is built later if it is new.
    pub(super) fn instance(
        &mut self,
        module: &mut Module,
        instance: Instance,
    ) -> Result<rnir_ir::FunctionId> {
        if let Some(&id) = self.instances.get(&instance) {
            return Ok(id);
        }
        let declared = &self.program[instance.function];
        let (name, parameters, result, precision) =
            (declared.name, declared.parameters, declared.result, declared.qualifiers.precision);
        let mut function = Function::new([], self.program.types.lower(module, result)?);
        function.name = Some(module.intern_name(name));
        if precision.is_relaxed() {
            function.annotations.push(Annotation {
                decoration: Decoration::RELAXED_PRECISION,
                operands: Vec::new(),
            });
        }
        let mut handles = instance.handles.iter();
        for parameter in parameters {
            let (is_memory, mut ty) = (
                parameter.direction != Direction::In,
                self.program.types.lower(module, parameter.ty)?,
            );
            if self.program.types.has(parameter.ty, Contents::OPAQUE) {
                ty = handles.next().map_or(ty, |handle| handle.0);
            } else if is_memory {
                ty = module.pointer_to(ty, Modes::FUNCTION);
            }
            let mut param = Param::new(ty);
            param.attributes =
                self.holder_attributes(&parameter.qualifiers, parameter.ty, is_memory);
            function.params.push(param);
            self.computed |= self.program.types.summary(parameter.ty).contents;
        }
        self.computed |= self.program.types.summary(result).contents;
        let id = module.add_function(function);
        self.instances.insert(instance.clone(), id);
        self.unbuilt.push((instance, id));
        Ok(id)
    }
}

impl<'a> FunctionBuilder<'_, '_, 'a> {
    pub(super) fn function(mut self, instance: &Instance) -> Result {
        let function = &self.shader.program[instance.function];
        let (parameters, body) =
            (function.parameters, function.body.expect("the checker asks for a body"));
        self.describe_function(instance.function, body.span);
        let mut handles = instance.handles.iter();
        for ((position, &id), parameter) in (0..).zip(body.parameters).zip(parameters) {
            let value = self.b.param(position);
            let is_opaque = self.types().has(parameter.ty, Contents::OPAQUE);
            let is_address = match is_opaque {
                true => self.b.module().as_pointer(self.b.ty(value)).is_some(),
                false => parameter.direction != Direction::In,
            };
            let mut place = if is_address { Place::at(value) } else { Place::of_value(value) };
            place.is_non_uniform = is_opaque && handles.next().is_some_and(|handle| handle.1);
            self.describe_local(id, Some(position + 1));
            self.bind_parameter(id, place)?;
        }
        if Some(instance.function) == self.shader.program.main {
            let initializers = std::mem::take(&mut self.shader.program.initializers);
            self.statements_in_scope(&initializers)?;
        }
        self.statements_in_scope(body.statements)?;
        self.add_records();
        self.shader.instructions += self.b.bound();
        Ok(())
    }

    fn bind_parameter(&mut self, id: VariableId, place: Place) -> Result {
        let variable = self.shader.program[id];
        if variable.needs_memory && !place.is_address {
            let local = self.declare(id)?;
            self.b.store(local.base, place.base);
            return Ok(());
        }
        let name =
            (!variable.name.is_empty()).then(|| self.b.module_mut().intern_name(variable.name));
        self.b.set_value_name(place.base, name);
        self.describe_place(id, place);
        self.shader.slots[id.0 as usize] = Some(place);
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        expr: Node<'a>,
        function: FunctionId,
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let parameters = self.shader.program[function].parameters;
        let (mut values, mut handles, mut outputs) =
            (SmallVec::<[Value; 8]>::new(), Vec::new(), Vec::new());
        for (&argument, parameter) in arguments.iter().zip(parameters) {
            if self.types().has(parameter.ty, Contents::OPAQUE) {
                let place = self.place(argument)?;
                handles.push((self.b.ty(place.base), place.is_non_uniform));
                values.push(place.base);
            } else if parameter.direction == Direction::In {
                values.push(self.value(argument)?);
            } else {
                let place = self.place(argument)?;
                let local = self.temporary("param", parameter.ty, &parameter.qualifiers)?;
                if parameter.direction == Direction::InOut {
                    let value = self.read(place, argument)?;
                    self.b.store(local, value);
                }
                values.push(local.into());
                outputs.push((local, parameter, place, argument));
            }
        }
        self.locate(expr.span);
        let callee = self.shader.instance(self.b.module_mut(), Instance { function, handles })?;
        let ty = self.lower(expr.ty)?;
        let result = self.b.emit(Op::Call(callee), ty, relaxed(expr), &values);
        for (local, parameter, place, argument) in outputs {
            let value = self.b.load(local);
            if parameter.qualifiers.precision.is_relaxed() && parameter.ty.number().is_some() {
                self.add_flags(value, Flags::RELAXED_PRECISION);
            }
            let value = self.convert(value, parameter.ty, argument.ty, Flags::empty())?;
            self.write(place, argument, value)?;
        }
        Ok(result)
    }
}

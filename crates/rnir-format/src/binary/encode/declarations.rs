//! The module, its variables, functions and entry points.

use rnir_ir::spv::{AddressingModel, MemoryModel};
use rnir_ir::{
    Attributes, EntryPoint, Function, FunctionId, GraphEntryPoint, Inlining, Var, Variable,
};

use super::{Encoder, bit};
use crate::binary::codes::{SHORT_BITS, SHORT_ESCAPE, attributes, function, module, variable};

impl Encoder<'_> {
    pub(super) fn module(&mut self) {
        let module = self.module;
        self.preface();
        module.functions().for_each(|id| self.functions.add(id.index()));
        self.number(self.functions.count);
        self.variables(module.globals());
        if let Some(size) = module.workgroup_size {
            self.constant(size, 0);
        }
        if !module.spec_constants.is_empty() {
            self.list(&module.spec_constants, |this, &spec| this.constant(spec, 0));
        }
        self.list(&module.entry_points, Self::entry_point);
        if !module.graph_entry_points.is_empty() {
            self.list(&module.graph_entry_points, Self::graph_entry_point);
        }
        self.debug_nodes();
        module.functions().for_each(|id| self.function(module.function(id)));
    }

    fn preface(&mut self) {
        let (info, target) = (&self.module.info, &self.module.target);
        let models = (target.addressing_model, target.memory_model);
        let has_models = models != (AddressingModel::LOGICAL, MemoryModel::GLSL450);
        let sizes = [
            info.input_size,
            info.output_size,
            info.uniform_size,
            info.shared_size,
            info.scratch_size,
        ];
        self.number(
            bit(module::EXTENSIONS, !target.extensions.is_empty())
                | bit(module::MODELS, has_models)
                | bit(module::WORKGROUP_SIZE, self.module.workgroup_size.is_some())
                | bit(module::SPEC_CONSTANTS, !self.module.spec_constants.is_empty())
                | bit(module::SOURCE, info.source.is_some())
                | bit(module::NAME, info.name.is_some())
                | bit(module::LABEL, info.label.is_some())
                | bit(module::INTERNAL, info.internal)
                | bit(module::SIZES, sizes != [0; 5])
                | bit(module::CONSTANT_DATA, !info.constant_data.is_empty())
                | bit(module::DEBUG_INFO, !self.debug.nodes().is_empty())
                | bit(module::HANDLE_BITS, target.handle_bits.is_some())
                | bit(module::GRAPH_ENTRY_POINTS, !self.module.graph_entry_points.is_empty()),
        );
        self.bytes.extend_from_slice(&[target.version.0, target.version.1]);
        self.list(&target.capabilities, |this, capability| this.number(capability.0));
        if !target.extensions.is_empty() {
            self.list(&target.extensions, |this, &extension| this.name(extension));
        }
        if has_models {
            self.number(models.0.0);
            self.number(models.1.0);
        }
        if let Some((language, version)) = info.source {
            self.number(language.0);
            self.number(version);
        }
        self.present_name(info.name);
        self.present_name(info.label);
        if sizes != [0; 5] {
            sizes.into_iter().for_each(|size| self.number(size));
        }
        if !info.constant_data.is_empty() {
            self.number(info.constant_data.len() as u64);
            self.bytes.extend_from_slice(&info.constant_data);
        }
        self.present(target.handle_bits);
    }

    /// Initializers and annotations come after the whole list, since they may name any variable.
    fn variables(&mut self, variables: &[Var]) {
        let module = self.module;
        self.list(variables, |this, &var| {
            this.variable(module.variable(var));
            this.variables.add(var.index());
        });
        for variable in variables.iter().map(|&var| module.variable(var)) {
            if let Some(initializer) = variable.initializer {
                self.constant(initializer, 0);
            }
            self.present_annotations(&variable.attributes.annotations);
        }
    }

    fn variable(&mut self, variable: &Variable) {
        let mode = variable.mode().bits().trailing_zeros();
        let has_other_set = variable.set != variable.binding.map(|_| 0);
        let fields = bit(variable::BINDING, variable.binding.is_some())
            | bit(variable::NAME, variable.name.is_some())
            | (attribute_fields(&variable.attributes) * variable::LOCATION)
            | bit(variable::SET, has_other_set)
            | bit(variable::INITIALIZER, variable.initializer.is_some())
            | bit(variable::UNTYPED, variable.is_untyped())
            | bit(variable::DRIVER_LOCATION, variable.driver_location.is_some())
            | bit(variable::STATE_SLOTS, !variable.state_slots.is_empty())
            | bit(variable::ADDRESS_STRIDE, variable.address_stride.is_some());
        self.number(fields << SHORT_BITS | mode.min(SHORT_ESCAPE));
        self.present((mode >= SHORT_ESCAPE).then_some(mode));
        self.ty(variable.ty());
        self.present(variable.binding);
        self.present_name(variable.name);
        self.plain_attributes(&variable.attributes);
        if has_other_set {
            self.optional(variable.set);
        }
        self.present(variable.driver_location);
        if !variable.state_slots.is_empty() {
            self.list(&variable.state_slots, |this, slot| {
                slot.iter().for_each(|&token| this.number(token));
            });
        }
        self.present(variable.address_stride);
    }

    pub(super) fn attributes(&mut self, attributes: &Attributes) {
        self.number(attribute_fields(attributes));
        self.plain_attributes(attributes);
        self.present_annotations(&attributes.annotations);
    }

    #[inline]
    fn plain_attributes(&mut self, attributes: &Attributes) {
        self.present(attributes.location);
        self.present(attributes.built_in.map(|built_in| built_in.0));
        self.present(Some(attributes.qualifiers.bits()).filter(|&bits| bits != 0));
        self.present(attributes.component);
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        self.name(entry.name);
        self.number(entry.stage.0);
        self.function_number(entry.function);
        self.list(&entry.modes, |this, mode| {
            this.number(mode.mode.0);
            this.operands(&mode.operands);
        });
        self.interface(&entry.interface);
    }

    fn graph_entry_point(&mut self, entry: &GraphEntryPoint) {
        self.name(entry.name);
        self.function_number(entry.function);
        self.interface(&entry.interface);
    }

    fn interface(&mut self, interface: &[Var]) {
        self.list(interface, |this, &var| {
            let number = this.variable_number(var);
            this.number(number);
        });
    }

    fn function(&mut self, function: &Function) {
        let locals = function.body.as_ref().map_or(&[][..], |body| body.locals());
        self.number(
            bit(function::NAME, function.name.is_some())
                | bit(function::LOCALS, !locals.is_empty())
                | bit(function::PARAMS, !function.params.is_empty())
                | bit(function::RESULT, !function.result.is_void())
                | bit(function::ALWAYS_INLINE, function.inlining == Inlining::Always)
                | bit(function::NEVER_INLINE, function.inlining == Inlining::Never)
                | bit(function::NO_BODY, function.body.is_none())
                | bit(function::ANNOTATIONS, !function.annotations.is_empty())
                | bit(function::PREAMBLE, function.preamble.is_some())
                | bit(function::GRAPH, function.graph_type.is_some()),
        );
        self.present_name(function.name);
        if !function.params.is_empty() {
            self.list(&function.params, |this, param| {
                this.ty(param.ty);
                this.attributes(&param.attributes);
            });
        }
        if !function.result.is_void() {
            self.ty(function.result);
        }
        self.present_annotations(&function.annotations);
        if let Some(preamble) = function.preamble {
            self.function_number(preamble);
        }
        if let Some(ty) = function.graph_type {
            self.ty(ty);
        }
        let Some(body) = &function.body else { return };
        let globals = self.variables.count;
        if !locals.is_empty() {
            self.variables(locals);
        }
        self.body(&function.params, body);
        self.variables.count = globals;
    }

    #[inline]
    pub(super) fn variable_number(&mut self, var: Var) -> u32 {
        self.variables.get(var.index()).unwrap_or_else(|| {
            self.refuse("a reference to a variable that is not declared before it");
            0
        })
    }

    pub(super) fn function_number(&mut self, function: FunctionId) {
        match self.functions.get(function.index()) {
            Some(number) => self.number(number),
            None => self.refuse("a reference to a function that was removed"),
        }
    }
}

#[inline]
pub(super) fn attribute_fields(attributes: &Attributes) -> u32 {
    bit(attributes::LOCATION, attributes.location.is_some())
        | bit(attributes::BUILT_IN, attributes.built_in.is_some())
        | bit(attributes::QUALIFIERS, !attributes.qualifiers.is_empty())
        | bit(attributes::COMPONENT, attributes.component.is_some())
        | bit(attributes::ANNOTATIONS, !attributes.annotations.is_empty())
}

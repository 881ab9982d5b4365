//! Declaring variables, with their decorations.

use rnir_ir::spv::{BuiltIn, Capability, Decoration, ImageFormat};
use rnir_ir::{Annotation, Attributes, Modes, Module, Operand, Qualifiers as Ir, Stage, Var};

use super::features::require;
use super::place::Place;
use super::{FunctionBuilder, Shader};
use crate::dialect::stages;
use crate::qualifiers::{Key, Marks, Qualifiers};
use crate::report::Result;
use crate::tree::{Variable, VariableId};
use crate::types::{Contents, Dimension, ImageKind, Size, Ty};

/// What a ray tracing shader is handed. It may declare several of each, and use one.
const RECEIVED: Modes =
    Modes::HIT_ATTRIBUTE.union(Modes::INCOMING_RAY_PAYLOAD).union(Modes::INCOMING_CALLABLE_DATA);

impl<'a> Shader<'a> {
    /// Declares the variables that an application or another stage sees, whether they are used or not.
    /// The others wait for their first use, since naming a built-in can change how a shader runs.
    pub(super) fn declare_interface(&mut self, module: &mut Module) -> Result<Vec<Var>> {
        let mut interface = Vec::new();
        for id in (0..self.program.variables.len() as u32).map(VariableId) {
            let variable = self.program[id];
            if !variable.mode.intersects(Modes::LOCAL | Modes::SHARED | RECEIVED)
                && !self.is_built_in(&variable)
            {
                let lowered = self.lower_variable(module, id)?;
                let var = module.add_variable(lowered);
                self.slots[id.0 as usize] = Some(Place::at(var.into()));
                self.describe_global(module, id, var);
                interface.push(var);
            }
        }
        Ok(interface)
    }

    fn is_built_in(&self, variable: &Variable) -> bool {
        let types = &self.program.types;
        variable.built_in.is_some()
            || types.block(variable.ty).is_some_and(|id| types[id].name.starts_with("gl_"))
    }

    fn lower_variable(&mut self, module: &mut Module, id: VariableId) -> Result<rnir_ir::Variable> {
        let variable = self.program[id];
        let Variable { name, ty, mode, qualifiers, .. } = variable;
        let format = ImageFormat(qualifiers.layout.get(Key::Format).unwrap_or(0));
        let mut lowered =
            rnir_ir::Variable::new(self.program.types.lower_in(module, ty, None, format)?, mode);
        (lowered.name, lowered.initializer) =
            (Some(module.intern_name(name)), variable.initializer);
        lowered.attributes = self.holder_attributes(&qualifiers, ty, true);
        if mode.intersects(Modes::UNIFORM | Modes::UBO | Modes::SSBO) {
            lowered.set = Some(qualifiers.layout.get(Key::Set).unwrap_or(0));
            lowered.binding = qualifiers.layout.get(Key::Binding);
        }
        match mode {
            Modes::FUNCTION => {}
            Modes::PUSH_CONSTANT => lowered.attributes.qualifiers -= Ir::NON_WRITABLE,
            Modes::OUTPUT => self.decorate_output(&variable, &mut lowered.attributes),
            Modes::SHARED if self.program.types.block(ty).is_some() => {
                require(module, Capability::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_KHR);
                // All shared blocks lie in the same memory.
                lowered.attributes.qualifiers = Ir::ALIASED;
            }
            Modes::SHARED => lowered.attributes.qualifiers -= Ir::COHERENT | Ir::VOLATILE,
            _ => self.require_for_global(module, &variable),
        }
        // A payload's location only ties it to the calls that pass it.
        if !mode.intersects(Modes::INPUT | Modes::OUTPUT | Modes::UNIFORM) {
            lowered.attributes.location = None;
        }
        if let Some(built_in) = variable.built_in {
            self.require_built_in(module, built_in);
            self.decorate_built_in(&variable, built_in, &mut lowered.attributes);
        }
        self.require_storage(module, mode, ty);
        Ok(lowered)
    }

    /// The decorations of a variable or parameter. It `is_memory` unless it is passed by value.
    pub(super) fn holder_attributes(
        &self,
        qualifiers: &Qualifiers,
        ty: Ty,
        is_memory: bool,
    ) -> Attributes {
        let mut attributes = self.program.types.attributes(qualifiers, ty);
        if let Ty::Reference(_) = self.program.types.innermost(ty) {
            attributes.qualifiers |= match (qualifiers.marks.contains(Marks::RESTRICT), is_memory) {
                (true, true) => Ir::RESTRICT_POINTER,
                (false, true) => Ir::ALIASED_POINTER,
                _ if !matches!(ty, Ty::Reference(_)) => Ir::empty(),
                (true, false) => Ir::RESTRICT,
                (false, false) => Ir::ALIASED,
            };
        }
        attributes
    }

    fn require_for_global(&self, module: &mut Module, variable: &Variable) {
        let types = &self.program.types;
        if types.size(variable.ty) == Some(Size::Runtime) {
            require(module, Capability::RUNTIME_DESCRIPTOR_ARRAY);
        }
        if variable.qualifiers.marks.contains(Marks::PER_VERTEX) {
            require(module, Capability::FRAGMENT_BARYCENTRIC_KHR);
        }
        let fields = types.block(variable.ty).map_or(&[][..], |block| &types[block].fields);
        let mut qualifiers =
            fields.iter().map(|field| &field.qualifiers).chain([&variable.qualifiers]);
        if qualifiers.any(|qualifiers| qualifiers.marks.contains(Marks::PER_PRIMITIVE)) {
            require(module, Capability::MESH_SHADING_EXT);
        }
        match types.innermost(variable.ty) {
            Ty::AccelerationStructure => self.require_scenes(module),
            Ty::Image(image)
                if image.is_arrayed
                    && image.dimension == Dimension::Cube
                    && image.kind != ImageKind::Storage =>
            {
                require(module, Capability::SAMPLED_CUBE_ARRAY)
            }
            Ty::RayQuery => require(module, Capability::RAY_QUERY_KHR),
            _ => {}
        }
    }

    fn decorate_output(&self, variable: &Variable, attributes: &mut Attributes) {
        let layout = variable.qualifiers.layout;
        let mut decorate = |decoration, number| {
            attributes
                .annotations
                .push(Annotation { decoration, operands: vec![Operand::Literal(number)] });
        };
        let buffer = layout.get(Key::XfbBuffer).unwrap_or(0);
        if let Some(stride) = self.program.feedback_strides[buffer as usize] {
            decorate(Decoration::XFB_BUFFER, buffer);
            decorate(Decoration::XFB_STRIDE, stride);
            layout
                .get(Key::XfbOffset)
                .into_iter()
                .for_each(|offset| decorate(Decoration::OFFSET, offset));
        }
        if self.program.has_streams {
            decorate(Decoration::STREAM, layout.get(Key::Stream).unwrap_or(0));
        }
    }

    fn decorate_built_in(
        &self,
        variable: &Variable,
        built_in: BuiltIn,
        attributes: &mut Attributes,
    ) {
        let (types, dialect) = (&self.program.types, self.program.dialect);
        attributes.built_in = Some(built_in);
        if variable.mode == Modes::INPUT
            && dialect.stage == Stage::FRAGMENT
            && types.has(variable.ty, Contents::INTEGER)
        {
            attributes.qualifiers |= Ir::FLAT;
        }
        if self.is_volatile(built_in) && !types.uses_vulkan_memory_model {
            attributes.qualifiers |= Ir::VOLATILE;
        }
    }

    /// Whether a built-in input can change while the shader runs.
    pub(super) fn is_volatile(&self, built_in: BuiltIn) -> bool {
        let dialect = self.program.dialect;
        let is_of_subgroup =
            matches!(built_in, BuiltIn::SUBGROUP_SIZE | BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID)
                || (BuiltIn::SUBGROUP_EQ_MASK..=BuiltIn::SUBGROUP_LT_MASK).contains(&built_in);
        is_of_subgroup && dialect.is_in(stages::RAY - stages::ANY_HIT)
            || built_in == BuiltIn::RAY_TMAX_KHR && dialect.is_in(stages::INTERSECTION)
            || built_in == BuiltIn::HELPER_INVOCATION && dialect.spirv >= 6
    }
}

impl FunctionBuilder<'_, '_, '_> {
    /// Where a variable is. It is declared if this is its first use.
    #[inline]
    pub(super) fn variable(&mut self, id: VariableId) -> Result<Place> {
        match self.shader.slots[id.0 as usize] {
            Some(place) => Ok(place),
            None => self.declare(id),
        }
    }

    pub(super) fn declare(&mut self, id: VariableId) -> Result<Place> {
        let (Variable { mode, span, .. }, module) = (self.shader.program[id], self.b.module());
        let is_second = RECEIVED.contains(mode)
            && module.globals().iter().any(|&var| module.variable(var).mode() == mode);
        ensure!(!is_second, span, "a shader can use only one variable of this storage");
        let variable = self.shader.lower_variable(self.b.module_mut(), id)?;
        let var = self.b.declare(variable);
        let mut place = Place::at(var.into());
        match self.shader.program[id].mode {
            Modes::FUNCTION => self.describe_place(id, place),
            _ => self.shader.describe_global(self.b.module_mut(), id, var),
        }
        place.is_volatile =
            self.shader.program[id].built_in.is_some_and(|it| self.shader.is_volatile(it));
        Ok(*self.shader.slots[id.0 as usize].insert(place))
    }

    /// A local that the source does not declare.
    pub(super) fn temporary(&mut self, name: &str, ty: Ty, qualifiers: &Qualifiers) -> Result<Var> {
        let mut variable = rnir_ir::Variable::new(self.lower(ty)?, Modes::FUNCTION);
        variable.name = Some(self.b.module_mut().intern_name(name));
        variable.attributes = self.shader.holder_attributes(qualifiers, ty, true);
        self.shader.computed |= self.types().summary(ty).contents;
        Ok(self.b.declare(variable))
    }
}

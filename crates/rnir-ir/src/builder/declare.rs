//! Declaring variables: inputs, outputs, buffers and textures.

use super::Builder;
use crate::spv::Dim;
use crate::{
    ArrayType, BaseType, BlockKind, ImageType, Length, Member, Modes, Packing, Qualifiers, Stage,
    StructType, Type, Var, Variable,
};

/// Declarations. Whatever they leave unsaid can be set through
/// [`Module::variable_mut`](crate::Module::variable_mut).
impl Builder<'_> {
    /// Declares a variable. One of [`Modes::FUNCTION`] becomes a local of this function.
    pub fn declare(&mut self, variable: Variable) -> Var {
        let is_local = variable.mode() == Modes::FUNCTION;
        let var = self.module.add_variable(variable);
        if is_local {
            self.locals_mut().push(var);
        }
        var
    }

    /// A named variable of any mode.
    pub fn variable(&mut self, name: &str, ty: Type, mode: Modes) -> Var {
        let mut variable = Variable::new(ty, mode);
        variable.name = Some(self.module.intern_name(name));
        self.declare(variable)
    }

    /// A local of this function.
    pub fn local(&mut self, name: &str, ty: Type) -> Var {
        self.variable(name, ty, Modes::FUNCTION)
    }

    /// A variable that the invocations of a workgroup share.
    pub fn shared(&mut self, name: &str, ty: Type) -> Var {
        self.variable(name, ty, Modes::SHARED)
    }

    /// An input at a location. In a fragment shader, one that cannot be interpolated is flat.
    pub fn input(&mut self, name: &str, ty: Type, location: u32) -> Var {
        let var = self.variable(name, ty, Modes::INPUT);
        self.module.variable_mut(var).attributes.location = Some(location);
        self.flatten_if_needed(var);
        var
    }

    /// An output at a location.
    pub fn output(&mut self, name: &str, ty: Type, location: u32) -> Var {
        let var = self.variable(name, ty, Modes::OUTPUT);
        self.module.variable_mut(var).attributes.location = Some(location);
        var
    }

    /// A uniform buffer of named members, laid out by std140.
    ///
    /// # Panics
    /// If a member has no size.
    #[track_caller]
    pub fn uniform_buffer(
        &mut self,
        name: &str,
        set: u32,
        binding: u32,
        members: &[(&str, Type)],
    ) -> Var {
        let ty = self.block_type(name, members, Packing::Std140);
        self.resource(name, set, binding, ty, Modes::UBO)
    }

    /// A storage buffer of named members, laid out by std430. The last may be a
    /// [runtime array](Self::runtime_array_of).
    ///
    /// # Panics
    /// If another member has no size.
    #[track_caller]
    pub fn storage_buffer(
        &mut self,
        name: &str,
        set: u32,
        binding: u32,
        members: &[(&str, Type)],
    ) -> Var {
        let ty = self.block_type(name, members, Packing::Std430);
        self.resource(name, set, binding, ty, Modes::SSBO)
    }

    /// Push constants of named members, laid out by std430.
    ///
    /// # Panics
    /// If a member has no size.
    #[track_caller]
    pub fn push_constants(&mut self, name: &str, members: &[(&str, Type)]) -> Var {
        let ty = self.block_type(name, members, Packing::Std430);
        self.variable(name, ty, Modes::PUSH_CONSTANT)
    }

    /// An image combined with a sampler: GLSL's `sampler2D` and its kin.
    pub fn texture(&mut self, name: &str, set: u32, binding: u32, image: ImageType) -> Var {
        let image = self.module.image_type(image);
        let ty = self.module.sampled_image_type(image);
        self.resource(name, set, binding, ty, Modes::UNIFORM)
    }

    /// A two-dimensional [`texture`](Self::texture) of floats.
    pub fn texture_2d(&mut self, name: &str, set: u32, binding: u32) -> Var {
        self.texture(name, set, binding, ImageType::new(Type::F32, Dim::D2))
    }

    /// An image without a sampler: a separate texture, a storage image or a subpass input.
    pub fn image(&mut self, name: &str, set: u32, binding: u32, image: ImageType) -> Var {
        let ty = self.module.image_type(image);
        self.resource(name, set, binding, ty, Modes::UNIFORM)
    }

    /// A sampler without an image.
    pub fn sampler(&mut self, name: &str, set: u32, binding: u32) -> Var {
        let ty = self.module.sampler_type();
        self.resource(name, set, binding, ty, Modes::UNIFORM)
    }

    /// The type of an array.
    pub fn array_of(&mut self, element: Type, length: u32) -> Type {
        self.module.array_of(element, length)
    }

    /// The type of an array that is as long as its buffer allows.
    pub fn runtime_array_of(&mut self, element: Type) -> Type {
        self.module.array_type(ArrayType::new(element, Length::Runtime))
    }

    /// A new struct type of named members, without a layout.
    pub fn struct_of(&mut self, name: &str, members: &[(&str, Type)]) -> Type {
        let definition = self.struct_definition(name, members);
        self.module.add_struct(definition)
    }

    pub(super) fn flatten_if_needed(&mut self, input: Var) {
        let element = self.module.innermost_element(self.module.variable(input).ty());
        let is_number =
            matches!(element.base(), BaseType::Int | BaseType::Uint) || element.bits() == 64;
        if is_number && self.stage() == Some(Stage::FRAGMENT) {
            self.module.variable_mut(input).attributes.qualifiers |= Qualifiers::FLAT;
        }
    }

    fn resource(&mut self, name: &str, set: u32, binding: u32, ty: Type, mode: Modes) -> Var {
        let var = self.variable(name, ty, mode);
        let variable = self.module.variable_mut(var);
        (variable.set, variable.binding) = (Some(set), Some(binding));
        var
    }

    fn struct_definition(&mut self, name: &str, members: &[(&str, Type)]) -> StructType {
        let member = |&(name, ty): &(&str, Type)| Member {
            name: Some(self.module.intern_name(name)),
            ..Member::new(ty)
        };
        let definition = StructType::new(members.iter().map(member));
        StructType { name: Some(self.module.intern_name(name)), ..definition }
    }

    #[track_caller]
    fn block_type(&mut self, name: &str, members: &[(&str, Type)], packing: Packing) -> Type {
        let definition =
            StructType { block: BlockKind::Interface, ..self.struct_definition(name, members) };
        let plain = self.module.add_struct(definition);
        match self.module.laid_out(plain, packing) {
            Ok(ty) => ty,
            Err(error) => panic!("expected members with a size in `{name}`, but {error}"),
        }
    }
}

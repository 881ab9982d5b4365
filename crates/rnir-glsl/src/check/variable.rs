//! Declarations of variables and constants, and redeclarations.

use rnir_ir::spv::{BuiltIn, ImageFormat};
use rnir_ir::{Modes, Value};

use super::scope::Entity;
use super::{Checker, Declarator, Initializer, Name};
use crate::dialect::{Need, ext, stages};
use crate::qualifiers::{FORMATS, Key, Marks, Qualifiers, Storage, format_base};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Node, Statement, StatementKind, Variable, VariableId};
use crate::types::{Contents, Image, ImageKind, Size, Ty};

impl<'a> Checker<'a, '_> {
    /// Declares one name, and adds what that takes to the statements.
    pub fn declare_variable(
        &mut self,
        mut it: Declarator<'a>,
        initializer: Option<Initializer<'a>>,
    ) -> Result {
        let span = it.name.span;
        ensure!(it.ty != Ty::Void, span, "a variable cannot be `void`");
        self.check_storage(&it.qualifiers)?;
        if self.scopes.is_global() && initializer.is_none() && self.redeclare(&it)? {
            return Ok(());
        }
        self.check_new_name(it.name)?;
        self.settle_precision(&mut it.qualifiers, it.ty, span)?;
        let value =
            initializer.map(|initializer| self.initial_value(it.ty, initializer)).transpose()?;
        it.ty = value.map_or(it.ty, |value| value.ty);
        let may_be_implicit = self.scopes.is_global() && !self.dialect().is_es
            || it.qualifiers.storage == Storage::Uniform
            || it.qualifiers.marks.contains(Marks::PER_VERTEX)
            || matches!(it.qualifiers.storage, Storage::In | Storage::Out)
                && !self.dialect().is_in(stages::VERTEX | stages::FRAGMENT);
        self.check_sized(it.ty, may_be_implicit, span)?;
        if it.qualifiers.storage == Storage::Plain {
            return self.declare_plain(it, value);
        }

        let is_zeroed = matches!(initializer, Some(Initializer::List([], _)));
        let may_start = value.is_none() || is_zeroed && it.qualifiers.storage == Storage::Shared;
        ensure!(may_start, span, "a variable of this storage cannot have an initializer");
        match it.qualifiers.storage {
            Storage::Uniform => self.check_resource(&it)?,
            Storage::Buffer => bail!(span, "a buffer must be a block"),
            Storage::In | Storage::Out => self.check_interface_variable(&mut it)?,
            _ => self.check_exchanged(&it)?,
        }
        let id = self.add_variable(it.name.text, it.ty, it.qualifiers, span);
        self.program[id].initializer = value.and_then(|value| value.constant());
        self.scopes.set(it.name.symbol, Entity::Variable(id), span);
        self.join_interface(id)
    }

    pub(super) fn add_variable(
        &mut self,
        name: &'a str,
        ty: Ty,
        qualifiers: Qualifiers<'a>,
        span: Span,
    ) -> VariableId {
        let mode = match qualifiers.storage {
            // A ray query is private wherever it is declared, as in glslang's output.
            Storage::Plain
                if self.scopes.is_global() || self.types().has(ty, Contents::RAY_QUERY) =>
            {
                Modes::PRIVATE
            }
            Storage::Plain | Storage::InOut => Modes::FUNCTION,
            Storage::In => Modes::INPUT,
            Storage::Out => Modes::OUTPUT,
            Storage::Uniform if qualifiers.layout.has(Key::PushConstant) => Modes::PUSH_CONSTANT,
            Storage::Uniform if self.types().block(ty).is_some() => Modes::UBO,
            Storage::Uniform => Modes::UNIFORM,
            Storage::Buffer if qualifiers.layout.has(Key::ShaderRecord) => Modes::SHADER_RECORD,
            Storage::Buffer => Modes::SSBO,
            Storage::Shared => Modes::SHARED,
            Storage::RayPayload => Modes::RAY_PAYLOAD,
            Storage::RayPayloadIn => Modes::INCOMING_RAY_PAYLOAD,
            Storage::HitAttribute => Modes::HIT_ATTRIBUTE,
            Storage::CallableData => Modes::CALLABLE_DATA,
            Storage::CallableDataIn => Modes::INCOMING_CALLABLE_DATA,
            Storage::TaskPayload => Modes::TASK_PAYLOAD,
        };
        let (built_in, initializer, used_length) = (None, None, 0);
        let (is_used, needs_memory) = (false, false);
        let variable = Variable {
            name,
            ty,
            qualifiers,
            mode,
            built_in,
            span,
            initializer,
            used_length,
            is_used,
            needs_memory,
        };
        self.program.variables.push(variable);
        VariableId(self.program.variables.len() as u32 - 1)
    }

    /// The memory qualifiers that a variable or parameter of a type can have.
    pub(super) fn memory_marks(&self, ty: Ty) -> Marks {
        match self.types().innermost(ty) {
            Ty::Reference(_) | Ty::Image(Image { kind: ImageKind::Storage, .. }) => Marks::MEMORY,
            Ty::Image(_) => Marks::ORDERING,
            _ => Marks::empty(),
        }
    }

    /// Declares a constant, a local or a private global.
    fn declare_plain(&mut self, it: Declarator<'a>, value: Option<Node<'a>>) -> Result {
        let Declarator { name, ty, mut qualifiers } = it;
        let (span, is_const) = (name.span, qualifiers.marks.contains(Marks::CONST));
        let memory = if self.scopes.is_global() { self.memory_marks(ty) } else { Marks::MEMORY };
        let marks = Marks::CONST | Marks::PRECISE | Marks::NON_UNIFORM | memory;
        let keys: &[Key] = if is_const { &[Key::ConstantId] } else { &[] };
        self.allow_only(&qualifiers, marks, keys, "this variable")?;
        qualifiers.marks -= Marks::MEMORY - self.memory_marks(ty);
        if self.types().has(ty, Contents::OPAQUE) {
            let is_query = self.types().innermost(ty) == Ty::RayQuery;
            ensure!(is_query, span, "`{}` must be a uniform or a parameter", self.show(ty));
            ensure!(value.is_none(), span, "a ray query is initialized by `rayQueryInitializeEXT`");
        }
        self.computable(ty, span)?;
        self.fits_a_value(ty, span)?;
        ensure!(!is_const || value.is_some(), span, "a constant needs an initializer");
        ensure!(
            !is_const || !matches!(ty, Ty::Reference(_)),
            span,
            "a reference cannot be `const`"
        );
        let constant = value.and_then(|value| value.constant());
        if let (true, Some(constant)) = (is_const, constant) {
            return self.declare_constant(it, constant);
        }
        if let Some(value) = value.filter(|_| constant.is_none()) {
            let is_global = self.scopes.is_global();
            let must_be_constant = is_const && (is_global || !self.dialect().has(Need::PACK_420))
                || is_global && self.dialect().is_es
                || qualifiers.layout.has(Key::ConstantId);
            ensure!(
                !must_be_constant,
                value.span,
                "the initializer of `{}` must be a constant",
                name.text
            );
        }

        let id = self.add_variable(name.text, ty, qualifiers, span);
        self.scopes.set(name.symbol, Entity::Variable(id), span);
        if !self.scopes.is_global() {
            self.statements.push(Statement { kind: StatementKind::Declare(id), span });
        } else if constant.is_some() {
            self.program[id].initializer = constant;
            return Ok(());
        }
        if let Some(value) = value {
            let target = self.variable(id, span);
            let assignment = self.store(target, value)?;
            self.statements.push(Statement {
                kind: StatementKind::Expression(assignment),
                span: assignment.span,
            });
        }
        Ok(())
    }

    fn declare_constant(&mut self, it: Declarator<'a>, mut value: Value) -> Result {
        if let Some(entry) = it.qualifiers.layout.entry(Key::ConstantId) {
            value = self.specialization_constant(it.ty, value, entry.value, entry.span)?;
        }
        let module = &mut self.program.module;
        if module.is_open(value) && module.constant_name(value).is_none() {
            let name = module.intern_name(it.name.text);
            module.set_constant_name(value, Some(name));
        }
        let entity = Entity::Constant(value, it.ty, it.qualifiers.precision);
        self.scopes.set(it.name.symbol, entity, it.name.span);
        Ok(())
    }

    fn specialization_constant(
        &mut self,
        ty: Ty,
        default: Value,
        id: u32,
        span: Span,
    ) -> Result<Value> {
        let Some(ty) = ty.number().filter(|ty| ty.is_scalar()) else {
            bail!(span, "a specialization constant is a scalar, not `{}`", self.show(ty));
        };
        let Some(default) = self.program.module.as_u64(default) else {
            bail!(span, "the default of a specialization constant cannot depend on another");
        };
        ensure!(self.spec_ids.insert(id), span, "another specialization constant has the id {id}");
        let value = self.program.module.add_spec_constant(ty, Some(id), default);
        self.program.module.spec_constants.push(value);
        Ok(value)
    }

    /// Checks a uniform that is no block.
    fn check_resource(&self, it: &Declarator<'a>) -> Result {
        let (layout, span, element) =
            (it.qualifiers.layout, it.name.span, self.types().innermost(it.ty));
        if !element.is_opaque() || element == Ty::RayQuery {
            return Err(error!(
                span,
                "in Vulkan, a uniform of the type `{}` must be in a block",
                self.show(it.ty)
            )
            .help("write `layout(binding = 0) uniform Name { ... };`"));
        }
        let image = if let Ty::Image(image) = element { Some(image) } else { None };
        let keys: &[Key] = match image.map(|image| image.kind) {
            Some(ImageKind::Storage) => &[Key::Binding, Key::Set, Key::Location, Key::Format],
            Some(ImageKind::Subpass) => {
                &[Key::Binding, Key::Set, Key::Location, Key::InputAttachmentIndex]
            }
            _ => &[Key::Binding, Key::Set, Key::Location],
        };
        self.allow_only(&it.qualifiers, self.memory_marks(it.ty), keys, "this uniform")?;
        match (image, layout.entry(Key::Format)) {
            (Some(image), Some(entry)) => {
                let (word, texel) = (FORMATS[entry.value as usize - 1], image.texel.ty());
                let suits = format_base(ImageFormat(entry.value)) == texel.base()
                    && word.starts_with("r64") == (texel.bits() == 64);
                ensure!(suits, entry.span, "the format `{word}` does not suit `{image}`");
                let is_one_way =
                    it.qualifiers.marks.intersects(Marks::READ_ONLY | Marks::WRITE_ONLY);
                let is_allowed = !self.dialect().is_es
                    || word.starts_with("r32")
                    || word.starts_with("r64")
                    || is_one_way;
                ensure!(
                    is_allowed,
                    span,
                    "in GLSL ES an image of this format is `readonly` or `writeonly`"
                );
            }
            (Some(Image { kind: ImageKind::Storage, .. }), None)
                if !it.qualifiers.marks.contains(Marks::WRITE_ONLY) =>
            {
                let need = Need::extension(ext::EXT_shader_image_load_formatted);
                self.dialect().require(
                    need,
                    span,
                    "an image that has no format and is not `writeonly`",
                )?;
            }
            (Some(Image { kind: ImageKind::Subpass, .. }), _) => {
                ensure!(
                    layout.has(Key::InputAttachmentIndex),
                    span,
                    "a subpass input needs an `input_attachment_index`"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks a variable in shared memory, or one that passes between stages of ray tracing or meshes.
    fn check_exchanged(&self, it: &Declarator<'a>) -> Result {
        let (storage, span) = (it.qualifiers.storage, it.name.span);
        let has_location =
            !matches!(storage, Storage::Shared | Storage::TaskPayload | Storage::HitAttribute);
        let keys: &[Key] = if has_location { &[Key::Location] } else { &[] };
        let marks = Marks::PRECISE
            | if storage == Storage::Shared { Marks::ORDERING } else { self.memory_marks(it.ty) };
        self.allow_only(&it.qualifiers, marks, keys, "this variable")?;
        let is_data = !self.types().has(it.ty, Contents::OPAQUE | Contents::COOPERATIVE);
        ensure!(is_data, span, "`{}` cannot have this storage", self.show(it.ty));
        self.computable(it.ty, span)
    }

    /// Gives a size to an array that had none, or qualifiers to a built-in, if that is what a
    /// declaration does.
    fn redeclare(&mut self, it: &Declarator<'a>) -> Result<bool> {
        let (name, span) = (it.name.text, it.name.span);
        let is_built_in = name.starts_with("gl_");
        let entity = match self.scopes.get(it.name.symbol) {
            Some(binding) => binding.entity,
            None if is_built_in => match self.entity(it.name) {
                Ok(entity) => entity,
                Err(_) => return Ok(false),
            },
            None => return Ok(false),
        };
        let types = &self.program.types;
        let (old, storage, used) = match entity {
            Entity::Variable(id) => (
                self.program[id].ty,
                self.program[id].qualifiers.storage,
                self.program[id].used_length,
            ),
            Entity::Member(id, position)
                if let (true, Ty::Struct(block)) = (is_built_in, self.program[id].ty) =>
            {
                let field = &types[block].fields[position as usize];
                (field.ty, field.qualifiers.storage, field.used_length)
            }
            _ => return Ok(false),
        };
        let is_implicit = types.size(old) == Some(Size::Implicit);
        if !is_built_in && !is_implicit {
            return Ok(false);
        }
        let ty = self.sized_like(it.ty, old);
        let fits = self.sized_like(old, ty) == ty && storage == it.qualifiers.storage;
        ensure!(fits, span, "`{name}` is declared with another type or storage before");
        let is_long_enough =
            self.types().part_count(ty).is_none_or(|length| !is_implicit || length >= used);
        ensure!(is_long_enough, span, "`{name}` has been indexed beyond this size");
        if is_built_in {
            self.qualify_built_in(entity, it)?;
        }
        let (slot, qualifiers) = self.declaration_mut(entity, span)?;
        *slot = ty;
        qualifiers.marks |= it.qualifiers.marks;
        qualifiers.precision = qualifiers.precision.max(it.qualifiers.precision);
        Ok(true)
    }

    fn qualify_built_in(&mut self, entity: Entity, it: &Declarator<'a>) -> Result {
        let variable =
            if let Entity::Variable(id) = entity { Some(self.program[id]) } else { None };
        let keys: &[Key] = match variable.and_then(|variable| variable.built_in) {
            Some(BuiltIn::FRAG_COORD) => &[Key::OriginUpperLeft, Key::PixelCenterInteger],
            Some(BuiltIn::FRAG_DEPTH) => &[Key::Depth],
            _ => &[],
        };
        self.allow_only(
            &it.qualifiers,
            Marks::INTERFACE | Marks::PRECISE,
            keys,
            "this built-in variable",
        )?;
        for &entry in it.qualifiers.layout.0 {
            let is_late =
                variable.is_some_and(|it| it.is_used) && self.program.setting(entry.key).is_none();
            ensure!(!is_late, entry.span, "`{}` has been used before this", it.name.text);
            self.set(entry)?;
        }
        Ok(())
    }

    /// The type and the qualifiers of a variable, or of a member that stands alone.
    fn declaration_mut(
        &mut self,
        entity: Entity,
        span: Span,
    ) -> Result<(&mut Ty, &mut Qualifiers<'a>)> {
        match entity {
            Entity::Variable(id) => {
                let variable = &mut self.program[id];
                Ok((&mut variable.ty, &mut variable.qualifiers))
            }
            Entity::Member(id, position) if let Ty::Struct(block) = self.program[id].ty => {
                let field = &mut self.program.types[block].fields[position as usize];
                Ok((&mut field.ty, &mut field.qualifiers))
            }
            _ => bail!(span, "only a variable can get these qualifiers"),
        }
    }

    /// Obeys a declaration without a type, such as `invariant gl_Position;`.
    pub fn requalify(&mut self, qualifiers: &Qualifiers<'a>, name: Name<'a>) -> Result {
        if qualifiers.layout.has(Key::BufferReference) {
            return self.declare_reference(qualifiers, name).map(drop);
        }
        let (entity, span) = (self.entity(name)?, name.span);
        let is_bare =
            qualifiers.storage == Storage::Plain && qualifiers.precision == Default::default();
        ensure!(
            is_bare,
            qualifiers.span,
            "the storage and precision of `{}` cannot be changed",
            name.text
        );
        if let (Entity::Constant(default, ty, precision), Some(entry), true) =
            (entity, qualifiers.layout.entry(Key::ConstantId), name.text.starts_with("gl_"))
        {
            let value = self.specialization_constant(ty, default, entry.value, entry.span)?;
            self.scopes.set(name.symbol, Entity::Constant(value, ty, precision), span);
            return Ok(());
        }
        self.allow_only(
            qualifiers,
            Marks::INVARIANT | Marks::PRECISE,
            &[],
            "a variable that is declared already",
        )?;
        if qualifiers.marks.contains(Marks::INVARIANT) {
            let storage = self.declaration_mut(entity, span)?.1.storage;
            ensure!(self.scopes.is_global(), span, "`invariant` must be outside any function");
            self.check_invariant(storage, span)?;
        }
        self.declaration_mut(entity, span)?.1.marks |= qualifiers.marks;
        Ok(())
    }
}

//! Variables: the module's own, and those that stand in for scratch memory and system values.

use rnir_ir::spv::{BuiltIn, Capability, Decoration, Opcode, StorageClass};
use rnir_ir::{Length, Modes, Module, PointerType, Qualifiers, Stage, Type, Var, Variable};

use super::decorations::Subject;
use super::section::Words;
use super::types::SpirvType;
use super::{Id, ModuleWriter};

/// A declared variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Declared {
    pub id: Id,
    /// Whether its address has the twin of its pointer type.
    pub twin: bool,
    class: u32,
}

/// A built-in input that `load_system_value` reads.
#[derive(Clone, Copy)]
pub(super) struct SystemValue {
    pub variable: Id,
    /// The scalar or vector type of the variable, or else of its elements or columns.
    pub part: Type,
    pub is_indexed: bool,
}

/// The variables that are declared so far.
#[derive(Default)]
pub(super) struct Variables {
    declared: Vec<Declared>,
    system_values: Vec<(BuiltIn, SystemValue)>,
    scratch: Id,
    pub splits_scratch_words: bool,
    constant_data: Id,
    pub any_invariant: bool,
}

impl Variables {
    pub fn reset(&mut self, module: &Module) {
        self.declared.clear();
        self.declared.resize(module.variable_bound(), Declared::default());
        self.system_values.clear();
        self.splits_scratch_words = false;
        (self.scratch, self.constant_data, self.any_invariant) = (0, 0, false);
    }

    #[inline]
    pub fn get(&self, var: Var) -> Declared {
        self.declared[var.index()]
    }
}

impl ModuleWriter<'_> {
    /// Declares the globals and the specialization constants that stay even if they are unused.
    pub(super) fn declare_globals(&mut self) {
        let module = self.module;
        for &var in module.globals() {
            self.variables.declared[var.index()].id = self.new_id();
        }
        // One that starts as the address of another must come after it.
        let holds_address =
            |var| module.variable(var).initializer.is_some_and(|value| !value.is_constant());
        for late in [false, true] {
            for &var in module.globals().iter().filter(|&&var| holds_address(var) == late) {
                self.declare_variable(var);
            }
        }
        for &value in &module.spec_constants {
            self.constant(value, self.constant_form(value));
        }
    }

    pub(super) fn declare_local(&mut self, var: Var) {
        self.variables.declared[var.index()].id = self.new_id();
        self.declare_variable(var);
    }

    /// The id of a variable, which thereby joins the interface of whatever runs the current function.
    #[inline]
    pub(super) fn use_variable(&mut self, var: Var) -> Id {
        let Declared { id, class, .. } = self.variables.get(var);
        if id == 0 {
            return self.fail("a variable is used but not declared");
        }
        self.use_global(id, StorageClass(class));
        id
    }

    fn declare_variable(&mut self, var: Var) {
        let (variable, id) = (self.module.variable(var), self.variables.get(var).id);
        let address_type = self.module.address_type(var);
        let held = PointerType::new(variable.ty(), variable.mode());
        let twin = self.is_buffer_block(held);
        let class = self.storage_class(held, twin);
        self.variables.declared[var.index()] = Declared { id, twin, class: class.0 };

        self.check_descriptor_array(variable);
        let head = [self.type_id(SpirvType { ty: address_type, twin }), id, class.0];
        let mut tail = Words::new();
        let pointee = self.pointee_form(held);
        if variable.is_untyped() && !pointee.ty.is_void() {
            tail.push(self.type_id(pointee));
        }
        tail.extend(variable.initializer.map(|value| match value.as_var() {
            Some(other) => self.use_variable(other),
            // Shared memory takes no other spelling of zero.
            None if variable.mode() == Modes::SHARED && self.is_zero(value) => {
                let type_id = self.type_id(pointee);
                self.declare(Opcode::CONSTANT_NULL, type_id, &[])
            }
            None => self.constant(value, pointee),
        }));
        self.name(id, variable.name);
        self.decorate_with(Subject::Id(id), Decoration::DESCRIPTOR_SET, variable.set);
        self.decorate_with(Subject::Id(id), Decoration::BINDING, variable.binding);
        self.attribute(Subject::Id(id), &variable.attributes);
        if self.features.is_built {
            self.complete_built_variable(id, variable);
        }
        let opcode =
            if variable.is_untyped() { Opcode::UNTYPED_VARIABLE_KHR } else { Opcode::VARIABLE };
        match class {
            StorageClass::FUNCTION => self.sections.code.add(opcode, head, &tail),
            _ => self.sections.declarations.add(opcode, head, &tail),
        }
    }

    fn check_descriptor_array(&mut self, variable: &Variable) {
        let element = self.module.as_array(variable.ty()).map(|array| array.element);
        if (Modes::UNIFORM | Modes::UBO | Modes::SSBO).contains(variable.mode())
            && element.is_some_and(|element| self.module.as_array(element).is_some())
            && (variable.mode() != Modes::UNIFORM || self.holds_handle(variable.ty()))
        {
            let name = variable.name.map_or("", |name| self.module.text(name));
            self.fail(format_args!(
                "the variable `{name}` is an array of arrays of descriptors, which have one dimension"
            ));
        }
    }

    /// Adds what Vulkan demands of a variable and leaves no choice about.
    fn complete_built_variable(&mut self, id: Id, variable: &Variable) {
        let (ty, mode) = (variable.ty(), variable.mode());
        if variable.binding.is_some() && variable.set.is_none() {
            self.decorate(Subject::Id(id), Decoration::DESCRIPTOR_SET, &[0]);
        }
        if self.module.as_array(ty).is_some_and(|array| array.length == Length::Runtime) {
            self.require(Capability::RUNTIME_DESCRIPTOR_ARRAY);
        }
        if mode.intersects(Modes::INPUT | Modes::SYSTEM_VALUE)
            && !variable.attributes.qualifiers.intersects(Qualifiers::FLAT | Qualifiers::PER_VERTEX)
        {
            self.make_flat_if_needed(id, self.innermost(ty));
        }
        let capability = match (mode, self.narrowest_scalar(ty)) {
            (Modes::SSBO, 8) => Capability::STORAGE_BUFFER8_BIT_ACCESS,
            (Modes::UBO, 8) => Capability::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS,
            (Modes::PUSH_CONSTANT, 8) => Capability::STORAGE_PUSH_CONSTANT8,
            (Modes::SSBO, 16) => Capability::STORAGE_BUFFER16_BIT_ACCESS,
            (Modes::UBO, 16) => Capability::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS,
            (Modes::PUSH_CONSTANT, 16) => Capability::STORAGE_PUSH_CONSTANT16,
            (Modes::INPUT | Modes::OUTPUT, 16) => Capability::STORAGE_INPUT_OUTPUT16,
            _ => return,
        };
        self.require(capability);
    }

    fn narrowest_scalar(&self, ty: Type) -> u32 {
        self.scalar_sizes(ty).into_iter().filter(|&bits| bits > 1).min().unwrap_or(32)
    }

    /// The distinct bit sizes of the scalars and pointers in a type.
    pub(super) fn scalar_sizes(&self, ty: Type) -> Words {
        let (mut sizes, mut pending) = (Words::new(), vec![ty]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(ty) = pending.pop().map(|ty| self.innermost(ty)) {
            let bits = if self.module.as_pointer(ty).is_some() { 64 } else { ty.bits() };
            match self.module.as_struct(ty) {
                Some(definition) if seen.insert(ty) => {
                    pending.extend(definition.members.iter().map(|member| member.ty));
                }
                _ if bits != 0 && !sizes.contains(&bits) => sizes.push(bits),
                _ => {}
            }
        }
        sizes
    }

    /// A fragment shader can interpolate neither integers nor doubles.
    fn make_flat_if_needed(&mut self, id: Id, ty: Type) {
        let interpolates = ty.base() == rnir_ir::BaseType::Float && ty.bits() < 64;
        let entries = &self.module.entry_points;
        if ty.bits() > 1
            && !interpolates
            && entries.iter().all(|entry| entry.stage == Stage::FRAGMENT)
        {
            self.decorate(Subject::Id(id), Decoration::FLAT, &[]);
        }
    }

    /// The input for a built-in that is read with this shape: the module's own, or a new one.
    pub(super) fn system_value(&mut self, built_in: BuiltIn, shape: Type) -> SystemValue {
        let known = self.variables.system_values.iter().find(|(known, _)| *known == built_in);
        let value = known.map(|&(_, value)| value).unwrap_or_else(|| {
            let value = self
                .declared_system_value(built_in)
                .unwrap_or_else(|| self.new_system_value(built_in, shape));
            self.variables.system_values.push((built_in, value));
            value
        });
        self.use_global(value.variable, StorageClass::INPUT);
        value
    }

    fn declared_system_value(&self, built_in: BuiltIn) -> Option<SystemValue> {
        let module = self.module;
        let &var = module.globals().iter().find(|&&var| {
            let variable = module.variable(var);
            variable.attributes.built_in == Some(built_in) && variable.mode() != Modes::OUTPUT
        })?;
        let ty = module.variable(var).ty();
        let part = if ty.is_numeric() { ty } else { module.part_type(ty, 0)? };
        let variable = self.variables.get(var).id;
        part.is_numeric().then_some(SystemValue { variable, part, is_indexed: part != ty })
    }

    fn new_system_value(&mut self, built_in: BuiltIn, shape: Type) -> SystemValue {
        use BuiltIn as B;
        let (ty, length) = match built_in {
            B::FRAG_COORD => (Type::VEC4, None),
            B::POINT_COORD | B::SAMPLE_POSITION => (Type::VEC2, None),
            B::RAY_TMIN_KHR | B::RAY_TMAX_KHR | B::HIT_TNV | B::CURRENT_RAY_TIME_NV => {
                (Type::F32, None)
            }
            B::TESS_COORD | B::BARY_COORD_KHR | B::BARY_COORD_NO_PERSP_KHR => (Type::VEC3, None),
            B::WORLD_RAY_ORIGIN_KHR | B::WORLD_RAY_DIRECTION_KHR => (Type::VEC3, None),
            B::OBJECT_RAY_ORIGIN_KHR | B::OBJECT_RAY_DIRECTION_KHR => (Type::VEC3, None),
            B::OBJECT_TO_WORLD_KHR | B::WORLD_TO_OBJECT_KHR => (Type::matrix(Type::VEC3, 4), None),
            B::HIT_TRIANGLE_VERTEX_POSITIONS_KHR => (Type::VEC3, Some(3)),
            B::TESS_LEVEL_OUTER => (Type::F32, Some(4)),
            B::TESS_LEVEL_INNER => (Type::F32, Some(2)),
            B::SAMPLE_MASK => (Type::U32, Some(1)),
            B::NUM_WORKGROUPS
            | B::WORKGROUP_ID
            | B::LOCAL_INVOCATION_ID
            | B::GLOBAL_INVOCATION_ID
            | B::LAUNCH_ID_KHR
            | B::LAUNCH_SIZE_KHR => (Type::U32.with_components(3), None),
            B::POSITION | B::POINT_SIZE | B::CLIP_DISTANCE | B::CULL_DISTANCE => {
                self.fail(format_args!("the system value {built_in} needs an input variable"));
                (shape.shape(), None)
            }
            _ => (shape.shape(), None),
        };
        let mut pointee = self.type_id(ty);
        if let Some(length) = length {
            let length = self.array_length(length);
            pointee = self.declare(Opcode::TYPE_ARRAY, 0, &[pointee, length]);
        }
        let variable = self.new_global(StorageClass::INPUT, pointee, None);
        self.decorate_built_in(Subject::Id(variable), built_in);
        if matches!(built_in, B::TESS_LEVEL_OUTER | B::TESS_LEVEL_INNER) {
            self.qualify(Subject::Id(variable), Qualifiers::PATCH);
        }
        self.make_flat_if_needed(variable, ty);
        SystemValue { variable, part: ty.column(), is_indexed: length.is_some() || ty.is_matrix() }
    }

    /// The private array of words that is scratch memory.
    pub(super) fn scratch_memory(&mut self) -> Id {
        if self.variables.scratch == 0 {
            self.variables.scratch = self.new_id();
        }
        self.use_global(self.variables.scratch, StorageClass::PRIVATE);
        self.variables.scratch
    }

    pub(super) fn declare_scratch_memory(&mut self) {
        if self.variables.scratch == 0 {
            return;
        }
        let array = self.word_array(self.module.info.scratch_size.div_ceil(4));
        // Storing a part of a word reads the rest, which must not be undefined.
        let zeros = self
            .variables
            .splits_scratch_words
            .then(|| self.declare(Opcode::CONSTANT_NULL, array, &[]));
        let head = [
            self.pointer_id(StorageClass::PRIVATE, array),
            self.variables.scratch,
            StorageClass::PRIVATE.0,
        ];
        self.sections.declarations.add(Opcode::VARIABLE, head, zeros.as_slice());
    }

    /// The private array of words that holds the module's constant data.
    pub(super) fn constant_data(&mut self) -> Id {
        if self.variables.constant_data == 0 {
            let mut words = Words::new();
            for bytes in self.module.info.constant_data.chunks(4) {
                let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
                words.push(self.scalar(Type::U32, word));
            }
            let array = self.word_array(words.len() as u32);
            let data = (!words.is_empty())
                .then(|| self.declare(Opcode::CONSTANT_COMPOSITE, array, &words));
            self.variables.constant_data = self.new_global(StorageClass::PRIVATE, array, data);
        }
        self.use_global(self.variables.constant_data, StorageClass::PRIVATE);
        self.variables.constant_data
    }

    fn word_array(&mut self, length: u32) -> Id {
        let operands = [self.type_id(Type::U32), self.array_length(length.max(1))];
        self.declare(Opcode::TYPE_ARRAY, 0, &operands)
    }

    fn new_global(&mut self, class: StorageClass, pointee: Id, initializer: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer_id(class, pointee), self.new_id());
        self.sections.declarations.add(
            Opcode::VARIABLE,
            [pointer, id, class.0],
            initializer.as_slice(),
        );
        id
    }
}

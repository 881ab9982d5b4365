//! New shaders, their execution modes and their built-in variables.

use super::Builder;
use crate::spv::{BuiltIn, ExecutionMode as Mode};
use crate::{
    BaseType, EntryMode, EntryPoint, Function, Index, Intrinsic, Modes, Module, Operand, Stage,
    Type, Value, Var,
};

/// An entry point has at most one execution mode from each of these.
const RIVALS: [&[Mode]; 3] = [
    &[
        Mode::INPUT_POINTS,
        Mode::INPUT_LINES,
        Mode::INPUT_LINES_ADJACENCY,
        Mode::INPUT_TRIANGLES_ADJACENCY,
        Mode::TRIANGLES,
        Mode::QUADS,
        Mode::ISOLINES,
    ],
    &[
        Mode::OUTPUT_POINTS,
        Mode::OUTPUT_LINE_STRIP,
        Mode::OUTPUT_TRIANGLE_STRIP,
        Mode::OUTPUT_LINES_EXT,
        Mode::OUTPUT_TRIANGLES_EXT,
    ],
    &[Mode::SPACING_EQUAL, Mode::SPACING_FRACTIONAL_EVEN, Mode::SPACING_FRACTIONAL_ODD],
];

/// The least that SPIR-V asks of a stage.
fn required_modes(stage: Stage) -> &'static [(Mode, &'static [u32])] {
    const WORKGROUP: (Mode, &[u32]) = (Mode::LOCAL_SIZE, &[1, 1, 1]);
    const POINT: (Mode, &[u32]) = (Mode::OUTPUT_POINTS, &[]);
    const VERTEX: (Mode, &[u32]) = (Mode::OUTPUT_VERTICES, &[1]);
    match stage {
        Stage::FRAGMENT => &[(Mode::ORIGIN_UPPER_LEFT, &[])],
        Stage::GL_COMPUTE | Stage::TASK_EXT | Stage::TASK_NV => &[WORKGROUP],
        Stage::MESH_EXT | Stage::MESH_NV => {
            &[WORKGROUP, POINT, VERTEX, (Mode::OUTPUT_PRIMITIVES_EXT, &[1])]
        }
        Stage::GEOMETRY => &[(Mode::INPUT_POINTS, &[]), (Mode::INVOCATIONS, &[1]), POINT, VERTEX],
        Stage::TESSELLATION_CONTROL => &[VERTEX],
        Stage::TESSELLATION_EVALUATION => &[(Mode::TRIANGLES, &[]), (Mode::SPACING_EQUAL, &[])],
        _ => &[],
    }
}

/// The type that Vulkan fixes for a common built-in.
fn fixed_type(built_in: BuiltIn) -> Option<Type> {
    use BuiltIn as B;
    Some(match built_in {
        B::POSITION | B::FRAG_COORD => Type::VEC4,
        B::TESS_COORD | B::BARY_COORD_KHR | B::BARY_COORD_NO_PERSP_KHR => Type::VEC3,
        B::POINT_COORD | B::SAMPLE_POSITION => Type::VEC2,
        B::POINT_SIZE | B::FRAG_DEPTH => Type::F32,
        B::FRONT_FACING | B::HELPER_INVOCATION => Type::BOOL,
        B::NUM_WORKGROUPS
        | B::WORKGROUP_ID
        | B::LOCAL_INVOCATION_ID
        | B::GLOBAL_INVOCATION_ID
        | B::LAUNCH_ID_KHR
        | B::LAUNCH_SIZE_KHR => Type::U32.with_components(3),
        B::LOCAL_INVOCATION_INDEX
        | B::SUBGROUP_SIZE
        | B::NUM_SUBGROUPS
        | B::SUBGROUP_ID
        | B::SUBGROUP_LOCAL_INVOCATION_ID => Type::U32,
        B::VERTEX_INDEX
        | B::INSTANCE_INDEX
        | B::BASE_VERTEX
        | B::BASE_INSTANCE
        | B::DRAW_INDEX
        | B::PRIMITIVE_ID
        | B::INVOCATION_ID
        | B::PATCH_VERTICES
        | B::LAYER
        | B::VIEWPORT_INDEX
        | B::VIEW_INDEX
        | B::SAMPLE_ID
        | B::FRAG_STENCIL_REF_EXT => Type::I32,
        _ => return None,
    })
}

impl Module {
    /// A new internal shader, whose entry point `main` is what `build` makes.
    ///
    /// It has the least that its stage needs to be valid: a workgroup of 1x1x1, a fragment origin
    /// at the upper left, and one point in and out of a geometry or mesh shader.
    pub fn build_shader(stage: Stage, name: &str, build: impl FnOnce(&mut Builder)) -> Self {
        let Ok(module) = Self::try_build_shader(stage, name, |b| {
            build(b);
            Ok::<(), std::convert::Infallible>(())
        });
        module
    }

    /// As [`build_shader`](Self::build_shader), for building that may fail.
    pub fn try_build_shader<E>(
        stage: Stage,
        name: &str,
        build: impl FnOnce(&mut Builder) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut module = Self::new();
        (module.info.name, module.info.internal) = (Some(module.intern_name(name)), true);
        if stage > Stage::KERNEL {
            module.target.version = (1, 4);
        }
        let main = module.intern_name("main");
        let function = module.add_function(Function { name: Some(main), ..Function::default() });
        module.entry_points.push(EntryPoint::new(main, stage, function));
        let mut b = module.build(function);
        for &(mode, operands) in required_modes(stage) {
            b.set_execution_mode(mode, operands);
        }
        build(&mut b)?;
        drop(b);
        Ok(module)
    }
}

/// The stage, and what it provides.
impl Builder<'_> {
    /// The stage of the entry point that runs this function, or else of the module's first.
    pub fn stage(&self) -> Option<Stage> {
        Some(self.module.entry_points.get(self.entry_position())?.stage)
    }

    /// Gives that entry point an execution mode, in place of any that contradicts it.
    ///
    /// # Panics
    /// If the module has no entry point.
    #[track_caller]
    pub fn set_execution_mode(&mut self, mode: Mode, operands: &[u32]) {
        let rivals = RIVALS.into_iter().find(|rivals| rivals.contains(&mode)).unwrap_or(&[]);
        let modes = &mut self.entry_mut().modes;
        modes.retain(|old| old.mode != mode && !rivals.contains(&old.mode));
        modes.push(EntryMode {
            mode,
            operands: operands.iter().copied().map(Operand::Literal).collect(),
        });
    }

    /// Sets that entry point's workgroup size.
    ///
    /// # Panics
    /// If the module has no entry point.
    #[track_caller]
    pub fn set_workgroup_size(&mut self, size: [u32; 3]) {
        self.entry_mut().set_workgroup_size(size);
    }

    /// The input or output variable of a built-in, which is declared with this type unless the
    /// module has it.
    pub fn built_in(&mut self, built_in: BuiltIn, mode: Modes, ty: Type) -> Var {
        let declared = self.module.globals().iter().copied().find(|&var| {
            let variable = self.module.variable(var);
            let fits = !ty.is_numeric() || variable.ty().same_shape(ty) && !variable.is_untyped();
            variable.mode() == mode && variable.attributes.built_in == Some(built_in) && fits
        });
        let var = declared.unwrap_or_else(|| self.variable(&built_in.to_string(), ty, mode));
        self.module.variable_mut(var).attributes.built_in = Some(built_in);
        if mode == Modes::INPUT {
            self.flatten_if_needed(var);
        } else if built_in == BuiltIn::FRAG_DEPTH && self.stage().is_some() {
            self.set_execution_mode(Mode::DEPTH_REPLACING, &[]);
        }
        var
    }

    /// The value of a common built-in input.
    ///
    /// # Panics
    /// On an array or a rare built-in, whose type [`built_in`](Self::built_in) must be told.
    #[track_caller]
    pub fn load_built_in(&mut self, built_in: BuiltIn) -> Value {
        let var = self.common_built_in(built_in, Modes::INPUT);
        self.load(var)
    }

    /// Writes a common built-in output. Panics as [`load_built_in`](Self::load_built_in) does.
    #[track_caller]
    pub fn store_built_in(&mut self, built_in: BuiltIn, value: impl Into<super::Arg>) -> Value {
        let var = self.common_built_in(built_in, Modes::OUTPUT);
        self.store(var, value)
    }

    /// A built-in input as lowered code reads it, without a variable. `index` picks an element.
    ///
    /// # Panics
    /// If the built-in has another number of components than `ty`.
    #[track_caller]
    pub fn load_system_value(&mut self, built_in: BuiltIn, index: u32, ty: Type) -> Value {
        if let Some(fixed) = fixed_type(built_in) {
            assert!(
                fixed.components() == ty.components(),
                "expected a {} for {built_in}, found a {}",
                self.type_text(fixed),
                self.type_text(ty)
            );
        }
        let indices = [(Index::BuiltIn, built_in.0), (Index::Base, index)];
        self.intrinsic(Intrinsic::LoadSystemValue, ty, &[], &indices)
    }

    /// The position of a corner of the viewport, in a triangle strip of four vertices: (-1, -1),
    /// (-1, 1), (1, -1) and (1, 1). `z` is 0 and `w` is 1 unless they are given.
    ///
    /// With [`vertex_id_zero_based`](crate::CompilerOptions), vertices count from the draw's first.
    #[track_caller]
    pub fn rectangle(&mut self, z: impl Into<Option<Value>>, w: impl Into<Option<Value>>) -> Value {
        let mut id = self.load_built_in(BuiltIn::VERTEX_INDEX);
        if self.module.options.vertex_id_zero_based {
            let first = self.load_built_in(BuiltIn::BASE_VERTEX);
            id = self.isub(id, first);
        }
        let masks = self.vec([2, 1]);
        let bits = self.iand(id, masks);
        let far = self.convert(bits, BaseType::Uint, BaseType::Bool, 1);
        let corner = self.bcsel(far, 1.0, -1.0);
        let z = z.into().unwrap_or_else(|| self.imm(0.0));
        let w = w.into().unwrap_or_else(|| self.imm(1.0));
        self.vec([corner, z, w])
    }

    #[track_caller]
    fn common_built_in(&mut self, built_in: BuiltIn, mode: Modes) -> Var {
        match fixed_type(built_in) {
            Some(ty) => self.built_in(built_in, mode, ty),
            None => panic!("expected a built-in of a known type, found {built_in}"),
        }
    }

    fn entry_position(&self) -> usize {
        let mut entries = self.module.entry_points.iter();
        entries.position(|entry| entry.function == self.function).unwrap_or(0)
    }

    #[track_caller]
    fn entry_mut(&mut self) -> &mut EntryPoint {
        let position = self.entry_position();
        self.module.entry_points.get_mut(position).expect("expected a module with an entry point")
    }
}

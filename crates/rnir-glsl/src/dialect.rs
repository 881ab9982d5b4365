//! Which GLSL a shader is written in: its version, profile, stage and extensions.

use rnir_ir::Stage;

use crate::options::STAGES;
use crate::report::{Anchor, Report, Result};

/// A set of the extensions in [`ext`].
pub type Extensions = u128;

macro_rules! extensions {
    ($($name:ident)*) => {
        /// The extensions, each as a set of one, by their names without `GL_`.
        #[allow(non_upper_case_globals, reason = "they are spelled as in shaders")]
        #[allow(dead_code, reason = "some add nothing to the versions that Vulkan takes")]
        pub mod ext {
            #[allow(non_camel_case_types)]
            enum Number {
                $($name,)*
            }
            $(pub const $name: super::Extensions = 1 << Number::$name as u32;)*
        }

        /// In alphabetical order, which is that of their bits.
        const NAMES: &[&str] = &[$(concat!("GL_", stringify!($name))),*];
    };
}

extensions! {
    ARB_compute_shader ARB_derivative_control ARB_enhanced_layouts ARB_fragment_shader_interlock
    ARB_gpu_shader5 ARB_gpu_shader_fp64 ARB_gpu_shader_int64 ARB_post_depth_coverage
    ARB_separate_shader_objects ARB_shader_clock ARB_shader_draw_parameters
    ARB_shader_stencil_export ARB_shader_viewport_layer_array ARB_shading_language_420pack
    ARB_shading_language_include ARB_sparse_texture2 ARB_sparse_texture_clamp
    ARB_texture_cube_map_array ARB_texture_gather ARB_viewport_array EXT_buffer_reference
    EXT_buffer_reference2 EXT_buffer_reference_uvec2 EXT_control_flow_attributes
    EXT_debug_printf EXT_demote_to_helper_invocation EXT_device_group
    EXT_fragment_invocation_density EXT_fragment_shader_barycentric EXT_fragment_shading_rate
    EXT_geometry_shader EXT_gpu_shader5 EXT_integer_dot_product EXT_maximal_reconvergence
    EXT_mesh_shader EXT_multiview EXT_nonuniform_qualifier EXT_null_initializer
    EXT_post_depth_coverage EXT_ray_cull_mask EXT_ray_flags_primitive_culling EXT_ray_query
    EXT_ray_tracing EXT_ray_tracing_position_fetch EXT_samplerless_texture_functions
    EXT_scalar_block_layout EXT_shader_16bit_storage EXT_shader_8bit_storage
    EXT_shader_atomic_float EXT_shader_atomic_int64 EXT_shader_explicit_arithmetic_types
    EXT_shader_explicit_arithmetic_types_float16 EXT_shader_explicit_arithmetic_types_float32
    EXT_shader_explicit_arithmetic_types_float64 EXT_shader_explicit_arithmetic_types_int16
    EXT_shader_explicit_arithmetic_types_int32 EXT_shader_explicit_arithmetic_types_int64
    EXT_shader_explicit_arithmetic_types_int8 EXT_shader_image_int64
    EXT_shader_image_load_formatted EXT_shader_io_blocks EXT_shader_quad_control
    EXT_shader_realtime_clock EXT_shader_subgroup_extended_types_float16
    EXT_shader_subgroup_extended_types_int16 EXT_shader_subgroup_extended_types_int64
    EXT_shader_subgroup_extended_types_int8 EXT_shared_memory_block
    EXT_subgroup_uniform_control_flow EXT_terminate_invocation EXT_tessellation_shader
    EXT_texture_buffer EXT_texture_cube_map_array EXT_texture_shadow_lod
    GOOGLE_cpp_style_line_directive GOOGLE_include_directive KHR_compute_shader_derivatives
    KHR_cooperative_matrix KHR_memory_scope_semantics KHR_shader_subgroup_arithmetic
    KHR_shader_subgroup_ballot KHR_shader_subgroup_basic KHR_shader_subgroup_clustered
    KHR_shader_subgroup_quad KHR_shader_subgroup_rotate KHR_shader_subgroup_shuffle
    KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_vote KHR_vulkan_glsl
    OES_sample_variables OES_shader_image_atomic OES_shader_multisample_interpolation
}

/// The names of the extensions that this front end has, in alphabetical order.
pub fn extensions() -> &'static [&'static str] {
    NAMES
}

pub fn extension_named(name: &str) -> Option<Extensions> {
    NAMES.binary_search(&name).ok().map(|number| 1 << number)
}

/// An extension together with those that enabling it enables.
pub fn with_implied(extension: Extensions) -> Extensions {
    use ext::*;
    const SUBGROUP: Extensions = KHR_shader_subgroup_arithmetic
        | KHR_shader_subgroup_ballot
        | KHR_shader_subgroup_clustered
        | KHR_shader_subgroup_quad
        | KHR_shader_subgroup_rotate
        | KHR_shader_subgroup_shuffle
        | KHR_shader_subgroup_shuffle_relative
        | KHR_shader_subgroup_vote;
    const IMPLIED: [(Extensions, Extensions); 9] = [
        (SUBGROUP, KHR_shader_subgroup_basic),
        (EXT_geometry_shader | EXT_tessellation_shader, EXT_shader_io_blocks),
        (EXT_buffer_reference2 | EXT_buffer_reference_uvec2, EXT_buffer_reference),
        (EXT_shader_subgroup_extended_types_int8, EXT_shader_explicit_arithmetic_types_int8),
        (EXT_shader_subgroup_extended_types_int16, EXT_shader_explicit_arithmetic_types_int16),
        (EXT_shader_subgroup_extended_types_int64, EXT_shader_explicit_arithmetic_types_int64),
        (EXT_shader_subgroup_extended_types_float16, EXT_shader_explicit_arithmetic_types_float16),
        (EXT_shader_quad_control, KHR_shader_subgroup_vote | KHR_shader_subgroup_basic),
        (KHR_cooperative_matrix, KHR_memory_scope_semantics),
    ];
    let implied = IMPLIED.iter().filter(|(any, _)| any & extension != 0);
    implied.fold(extension, |all, (_, more)| all | more)
}

/// A set of stages, with a bit for each row of [`STAGES`].
pub type Stages = u16;

pub mod stages {
    use super::Stages;

    pub const VERTEX: Stages = 1 << 0;
    pub const CONTROL: Stages = 1 << 1;
    pub const EVALUATION: Stages = 1 << 2;
    pub const GEOMETRY: Stages = 1 << 3;
    pub const FRAGMENT: Stages = 1 << 4;
    pub const COMPUTE: Stages = 1 << 5;
    pub const MESH: Stages = 1 << 6;
    pub const TASK: Stages = 1 << 7;
    pub const RAY_GENERATION: Stages = 1 << 8;
    pub const INTERSECTION: Stages = 1 << 9;
    pub const ANY_HIT: Stages = 1 << 10;
    pub const CLOSEST_HIT: Stages = 1 << 11;
    pub const MISS: Stages = 1 << 12;
    pub const CALLABLE: Stages = 1 << 13;

    pub const TESSELLATION: Stages = CONTROL | EVALUATION;
    /// The stages that may be the last before rasterization, and write `gl_Position` for it.
    pub const POSITIONING: Stages = VERTEX | EVALUATION | GEOMETRY;
    pub const GRAPHICS: Stages = POSITIONING | CONTROL | FRAGMENT | MESH | TASK;
    pub const WORKGROUP: Stages = COMPUTE | MESH | TASK;
    pub const HIT: Stages = ANY_HIT | CLOSEST_HIT;
    /// The stages that may trace a ray.
    pub const TRACING: Stages = RAY_GENERATION | CLOSEST_HIT | MISS;
    pub const RAY: Stages = TRACING | INTERSECTION | ANY_HIT | CALLABLE;
    pub const ALL: Stages = GRAPHICS | COMPUTE | RAY;
}

/// A version that no shader has.
pub const NEVER: u16 = u16::MAX;

/// What a shader needs in order to use a feature: one of some stages, and either a version or one of
/// some extensions.
#[derive(Clone, Copy)]
pub struct Need {
    extensions: Extensions,
    desktop: u16,
    es: u16,
    pub stages: Stages,
}

impl Need {
    pub const NOTHING: Self = Self::version(0, 0);
    pub const DESKTOP: Self = Self::version(0, NEVER);

    pub const INT8: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_int8);
    pub const INT16: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_int16);
    pub const INT32: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_int32);
    pub const INT64: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_int64)
        .or(ext::ARB_gpu_shader_int64);
    pub const FLOAT16: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_float16);
    pub const FLOAT32: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_float32);
    pub const FLOAT64: Self = Self::arithmetic(ext::EXT_shader_explicit_arithmetic_types_float64);
    pub const DOUBLE: Self = Self::version(400, NEVER).or(ext::ARB_gpu_shader_fp64);
    /// Any of the explicit arithmetic types, each of which brings the conversions of all.
    pub const EXPLICIT_TYPES: Self = Self::INT8
        .or(Self::INT16.extensions | Self::INT32.extensions)
        .or(Self::FLOAT16.extensions | Self::FLOAT32.extensions | Self::FLOAT64.extensions)
        .or(ext::EXT_shader_explicit_arithmetic_types_int64);
    /// What GLSL 4.20 added to the syntax, less what ES has too.
    pub const PACK_420: Self = Self::version(420, NEVER).or(ext::ARB_shading_language_420pack);
    pub const GPU_SHADER5: Self =
        Self::version(400, 320).or(ext::ARB_gpu_shader5 | ext::EXT_gpu_shader5);
    pub const MEMORY_SCOPES: Self = Self::extension(ext::KHR_memory_scope_semantics);
    pub const RAY_TRACING: Self = Self::extension(ext::EXT_ray_tracing);
    pub const MESH: Self = Self::extension(ext::EXT_mesh_shader);

    pub const fn version(desktop: u16, es: u16) -> Self {
        Self { extensions: 0, desktop, es, stages: stages::ALL }
    }

    pub const fn extension(any: Extensions) -> Self {
        Self::version(NEVER, NEVER).or(any)
    }

    pub const fn stage(any: Stages) -> Self {
        Self::NOTHING.within(any)
    }

    const fn arithmetic(extension: Extensions) -> Self {
        Self::extension(extension | ext::EXT_shader_explicit_arithmetic_types)
    }

    pub const fn or(self, any: Extensions) -> Self {
        Self { extensions: self.extensions | any, ..self }
    }

    pub const fn extensions(self) -> Extensions {
        self.extensions
    }

    pub const fn within(self, stages: Stages) -> Self {
        Self { stages, ..self }
    }
}

/// The GLSL that holds at one point of a shader.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub version: u16,
    pub is_es: bool,
    pub stage: Stage,
    stages: Stages,
    pub extensions: Extensions,
    /// The minor version of SPIR-V.
    pub spirv: u8,
}

impl Dialect {
    pub fn new(version: u16, is_es: bool, stage: Stage, spirv: u8) -> Option<Self> {
        let stages = 1 << STAGES.iter().position(|row| row.0 == stage)?;
        Some(Self { version, is_es, stage, stages, extensions: 0, spirv })
    }

    #[inline]
    pub fn is_in(&self, any: Stages) -> bool {
        self.stages & any != 0
    }

    #[inline]
    pub fn enables(&self, any: Extensions) -> bool {
        self.extensions & any != 0
    }

    fn first_version(&self, need: Need) -> u16 {
        if self.is_es { need.es } else { need.desktop }
    }

    #[inline]
    pub fn has(&self, need: Need) -> bool {
        self.is_in(need.stages)
            && (self.version >= self.first_version(need) || self.enables(need.extensions))
    }

    /// An error unless the shader has what a feature needs. `what` starts the message.
    #[inline]
    pub fn require(
        &self,
        need: Need,
        at: impl Into<Anchor>,
        what: impl std::fmt::Display,
    ) -> Result {
        if self.has(need) { Ok(()) } else { Err(self.lack(need, at.into(), &what)) }
    }

    #[cold]
    pub fn lack(&self, need: Need, at: Anchor, what: &dyn std::fmt::Display) -> Report {
        if !self.is_in(need.stages) {
            let rows = STAGES.iter().enumerate().filter(|(bit, _)| need.stages >> bit & 1 == 1);
            let names: Vec<&str> = rows.map(|(_, row)| row.1).collect();
            return error!(at, "{what} cannot be used in this stage")
                .note(format!("it belongs to these stages: {}", names.join(", ")));
        }
        let names = NAMES.iter().enumerate().filter(|(bit, _)| need.extensions >> bit & 1 == 1);
        let profile = if self.is_es { " es" } else { "" };
        let foreign = if self.is_es { "GL_ARB_" } else { "GL_OES_" };
        match (
            self.first_version(need),
            names.map(|(_, name)| name).rfind(|name| !name.starts_with(foreign)),
        ) {
            (NEVER, None) => error!(at, "{what} cannot be used in this profile of GLSL"),
            (NEVER, Some(name)) => error!(at, "{what} needs an extension")
                .help(format!("add `#extension {name} : require`")),
            (version, _) => error!(at, "{what} needs a newer version of GLSL")
                .help(format!("use `#version {version}{profile}` or later")),
        }
    }
}

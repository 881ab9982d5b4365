//! The capabilities and extensions that a shader declares.
//!
//! The SPIR-V writer adds those that follow from an instruction alone. These are the ones that it
//! cannot see, or where it would have several to choose from.

use rnir_ir::spv::{BuiltIn, Capability as C, MemoryModel, SourceLanguage};
use rnir_ir::{Modes, Module, Stage};

use super::Shader;
use crate::dialect::{Need, ext, stages};
use crate::qualifiers::Key;
use crate::report::Result;
use crate::types::{Contents, Dimension, ImageKind, Ty};

/// A version that no extension has been taken into.
const NEVER: u8 = u8::MAX;

pub fn require_extension(module: &mut Module, name: &str) {
    let name = module.intern_name(name);
    if !module.target.extensions.contains(&name) {
        module.target.extensions.push(name);
    }
}

/// Declares a capability, and its extension unless the module's version has taken that in.
pub fn require(module: &mut Module, capability: C) {
    if module.target.capabilities.contains(&capability) {
        return;
    }
    module.target.capabilities.push(capability);
    let within = |first: C, last: C| (first..=last).contains(&capability);
    let (extension, since) = match capability {
        C::RAY_TRACING_KHR => ("SPV_KHR_ray_tracing", NEVER),
        C::RAY_QUERY_KHR => ("SPV_KHR_ray_query", NEVER),
        C::COOPERATIVE_MATRIX_LAYOUTS_ARM => ("SPV_ARM_cooperative_matrix_layouts", NEVER),
        C::MESH_SHADING_EXT => ("SPV_EXT_mesh_shader", NEVER),
        C::FRAGMENT_BARYCENTRIC_KHR => ("SPV_KHR_fragment_shader_barycentric", NEVER),
        C::SHADER_VIEWPORT_INDEX_LAYER_EXT => ("SPV_EXT_shader_viewport_index_layer", NEVER),
        C::VULKAN_MEMORY_MODEL => ("SPV_KHR_vulkan_memory_model", 5),
        C::COMPUTE_DERIVATIVE_GROUP_QUADS_KHR | C::COMPUTE_DERIVATIVE_GROUP_LINEAR_KHR => {
            ("SPV_KHR_compute_shader_derivatives", NEVER)
        }
        C::FRAGMENT_SHADER_PIXEL_INTERLOCK_EXT | C::FRAGMENT_SHADER_SAMPLE_INTERLOCK_EXT => {
            ("SPV_EXT_fragment_shader_interlock", NEVER)
        }
        _ if within(
            C::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_KHR,
            C::WORKGROUP_MEMORY_EXPLICIT_LAYOUT16_BIT_ACCESS_KHR,
        ) =>
        {
            ("SPV_KHR_workgroup_memory_explicit_layout", NEVER)
        }
        _ if within(C::STORAGE_BUFFER16_BIT_ACCESS, C::STORAGE_INPUT_OUTPUT16) => {
            ("SPV_KHR_16bit_storage", 3)
        }
        _ if within(C::STORAGE_BUFFER8_BIT_ACCESS, C::STORAGE_PUSH_CONSTANT8) => {
            ("SPV_KHR_8bit_storage", 5)
        }
        _ if within(C::DOT_PRODUCT_INPUT_ALL, C::DOT_PRODUCT) => ("SPV_KHR_integer_dot_product", 6),
        _ if within(C::SHADER_NON_UNIFORM, C::STORAGE_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING) => {
            ("SPV_EXT_descriptor_indexing", 5)
        }
        _ => return,
    };
    if module.target.version.1 < since {
        require_extension(module, extension);
    }
}

/// Declares what indexing an array of resources by a variable needs.
pub fn require_indexing(module: &mut Module, mode: Modes, element: Ty, is_non_uniform: bool) {
    let image =
        if let Ty::Image(image) = element { Some((image.dimension, image.kind)) } else { None };
    let (dynamic, non_uniform) = match (mode, image) {
        (Modes::UBO, _) => (None, C::UNIFORM_BUFFER_ARRAY_NON_UNIFORM_INDEXING),
        (Modes::SSBO, _) => (None, C::STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING),
        (_, Some((Dimension::Subpass, _))) => (
            Some(C::INPUT_ATTACHMENT_ARRAY_DYNAMIC_INDEXING),
            C::INPUT_ATTACHMENT_ARRAY_NON_UNIFORM_INDEXING,
        ),
        (_, Some((Dimension::Buffer, ImageKind::Storage))) => (
            Some(C::STORAGE_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING),
            C::STORAGE_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        ),
        (_, Some((Dimension::Buffer, _))) => (
            Some(C::UNIFORM_TEXEL_BUFFER_ARRAY_DYNAMIC_INDEXING),
            C::UNIFORM_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
        ),
        (_, Some((_, ImageKind::Storage))) => (None, C::STORAGE_IMAGE_ARRAY_NON_UNIFORM_INDEXING),
        _ if element == Ty::AccelerationStructure => return,
        _ => (None, C::SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING),
    };
    if let Some(capability) = if is_non_uniform { Some(non_uniform) } else { dynamic } {
        require(module, capability);
    }
}

impl Shader<'_> {
    pub(super) fn declare_stage(&self, module: &mut Module) {
        let dialect = self.program.dialect;
        module.target.version = (1, dialect.spirv);
        let language = if dialect.is_es { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        module.info.source = Some((language, dialect.version.into()));
        require(module, C::SHADER);
        let by_stage = [
            (stages::GEOMETRY, C::GEOMETRY),
            (stages::TESSELLATION, C::TESSELLATION),
            (stages::MESH | stages::TASK, C::MESH_SHADING_EXT),
            (stages::RAY, C::RAY_TRACING_KHR),
        ];
        by_stage
            .into_iter()
            .filter(|row| dialect.is_in(row.0))
            .for_each(|row| require(module, row.1));
        let flags = ["gl_RayFlagsSkipTrianglesEXT", "gl_RayFlagsSkipAABBEXT"];
        let culls = dialect.enables(ext::EXT_ray_flags_primitive_culling)
            && (self.program.setting(Key::PrimitiveCulling).is_some()
                || flags.iter().any(|flag| self.unit.names.find(flag).is_some()));
        if culls && (dialect.is_in(stages::RAY) || dialect.enables(ext::EXT_ray_query)) {
            self.require_scenes(module);
            require(module, C::RAY_TRAVERSAL_PRIMITIVE_CULLING_KHR);
        }
        if self.program.types.uses_vulkan_memory_model {
            require(module, C::VULKAN_MEMORY_MODEL);
            module.target.memory_model = MemoryModel::VULKAN;
        }
    }

    /// Declares what an acceleration structure needs.
    pub(super) fn require_scenes(&self, module: &mut Module) {
        let dialect = self.program.dialect;
        let traces = dialect.is_in(stages::RAY) || !dialect.enables(ext::EXT_ray_query);
        require(module, if traces { C::RAY_TRACING_KHR } else { C::RAY_QUERY_KHR });
    }

    /// Declares what using a built-in variable or member needs in this stage.
    pub(super) fn require_built_in(&self, module: &mut Module, built_in: BuiltIn) {
        let (stage, has_own_layer) = (self.program.dialect.stage, self.program.dialect.spirv >= 5);
        let capability = match (built_in, stage) {
            (BuiltIn::CLIP_DISTANCE, _) => C::CLIP_DISTANCE,
            (BuiltIn::CULL_DISTANCE, _) => C::CULL_DISTANCE,
            (BuiltIn::POINT_SIZE, Stage::GEOMETRY) => C::GEOMETRY_POINT_SIZE,
            (BuiltIn::POINT_SIZE, Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION) => {
                C::TESSELLATION_POINT_SIZE
            }
            (BuiltIn::PRIMITIVE_ID | BuiltIn::LAYER, Stage::FRAGMENT) => C::GEOMETRY,
            (BuiltIn::VIEWPORT_INDEX, Stage::FRAGMENT | Stage::GEOMETRY) => C::MULTI_VIEWPORT,
            (
                BuiltIn::LAYER | BuiltIn::VIEWPORT_INDEX,
                Stage::VERTEX | Stage::TESSELLATION_EVALUATION,
            ) => match built_in {
                _ if !has_own_layer => C::SHADER_VIEWPORT_INDEX_LAYER_EXT,
                BuiltIn::LAYER => C::SHADER_LAYER,
                _ => C::SHADER_VIEWPORT_INDEX,
            },
            (BuiltIn::BARY_COORD_KHR | BuiltIn::BARY_COORD_NO_PERSP_KHR, _) => {
                C::FRAGMENT_BARYCENTRIC_KHR
            }
            _ if (BuiltIn::SUBGROUP_EQ_MASK..=BuiltIn::SUBGROUP_LT_MASK).contains(&built_in) => {
                C::GROUP_NON_UNIFORM_BALLOT
            }
            _ => return,
        };
        require(module, capability);
    }

    /// Declares what keeping a type's 8- and 16-bit numbers in a mode needs.
    pub(super) fn require_storage(&mut self, module: &mut Module, mode: Modes, ty: Ty) {
        let types = &self.program.types;
        let contents = types.summary(ty).contents & Contents::NARROW;
        let (bytes, halves) = match mode {
            _ if contents.is_empty() => return,
            Modes::SSBO if !types.uses_storage_buffer_class => (
                Some(C::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS),
                Some(C::STORAGE_BUFFER16_BIT_ACCESS),
            ),
            Modes::SSBO | Modes::GLOBAL => {
                (Some(C::STORAGE_BUFFER8_BIT_ACCESS), Some(C::STORAGE_BUFFER16_BIT_ACCESS))
            }
            Modes::UBO => (
                Some(C::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS),
                Some(C::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS),
            ),
            Modes::PUSH_CONSTANT => {
                (Some(C::STORAGE_PUSH_CONSTANT8), Some(C::STORAGE_PUSH_CONSTANT16))
            }
            Modes::INPUT | Modes::OUTPUT => (None, Some(C::STORAGE_INPUT_OUTPUT16)),
            Modes::SHARED if types.block(ty).is_some() => (
                Some(C::WORKGROUP_MEMORY_EXPLICIT_LAYOUT8_BIT_ACCESS_KHR),
                Some(C::WORKGROUP_MEMORY_EXPLICIT_LAYOUT16_BIT_ACCESS_KHR),
            ),
            _ => (None, None),
        };
        for (size, capability) in [(Contents::INT8, bytes), (Contents::BITS_16, halves)] {
            match capability {
                Some(capability) if contents.intersects(size) => require(module, capability),
                Some(_) => {}
                None => self.computed |= contents & size,
            }
        }
    }

    pub(super) fn define_referents(&mut self, module: &mut Module) -> Result {
        for block in self.program.types.define_referents(module)? {
            self.require_storage(module, Modes::GLOBAL, Ty::Struct(block));
        }
        Ok(())
    }

    /// Declares the narrow types that the shader computes in. Without that, the writer takes a type
    /// that has a capability of storage as one that may only be loaded, stored and converted.
    pub(super) fn declare_arithmetic(&self, module: &mut Module) {
        let types = [
            (Contents::INT8, Need::INT8, C::INT8),
            (Contents::INT16, Need::INT16, C::INT16),
            (Contents::FLOAT16, Need::FLOAT16, C::FLOAT16),
        ];
        // These have no form in a type that is only stored.
        let specialized =
            module.spec_constants.iter().map(|&constant| module.constant_type(constant));
        let forced: Contents = specialized
            .chain(self.program.types.cooperative_components())
            .map(Contents::of_number)
            .collect();
        for (contents, need, capability) in types {
            if forced.contains(contents)
                || self.computed.contains(contents) && self.program.dialect.has(need)
            {
                require(module, capability);
            }
        }
    }
}

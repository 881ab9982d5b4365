//! The built-in variables and blocks.

use rnir_ir::Type;
use rnir_ir::spv::BuiltIn as B;

use crate::dialect::stages::*;
use crate::dialect::{NEVER, Need, Stages, ext};
use crate::qualifiers::{Marks, Precision, Storage};
use crate::types::Size;

/// A built-in variable or member as some stages have it.
#[derive(Clone, Copy)]
pub struct Row {
    pub built_in: B,
    pub storage: Storage,
    pub ty: Type,
    /// The size, if it is an array of `ty`.
    pub array: Option<Size>,
    pub need: Need,
    pub marks: Marks,
    /// Its precision in GLSL ES.
    pub es_precision: Precision,
    /// Whether it has that precision in every profile, and not `highp`.
    pub is_always_relaxed: bool,
}

const fn input(built_in: B, ty: Type, stages: Stages) -> Row {
    let (need, marks) = (Need::stage(stages), Marks::empty());
    Row {
        built_in,
        storage: Storage::In,
        ty,
        array: None,
        need,
        marks,
        es_precision: Precision::High,
        is_always_relaxed: false,
    }
}

const fn output(built_in: B, ty: Type, stages: Stages) -> Row {
    Row { storage: Storage::Out, ..input(built_in, ty, stages) }
}

const fn ray(built_in: B, ty: Type, stages: Stages) -> Row {
    input(built_in, ty, stages).needs(Need::RAY_TRACING)
}

const fn subgroup(built_in: B, stages: Stages) -> Row {
    input(built_in, Type::U32, stages).needs(Need::extension(ext::KHR_shader_subgroup_basic))
}

const fn mask(built_in: B) -> Row {
    input(built_in, Type::U32.with_components(4), ALL)
        .needs(Need::extension(ext::KHR_shader_subgroup_ballot))
}

const fn indices(built_in: B, components: u32) -> Row {
    output(built_in, Type::U32.with_components(components), MESH).needs(Need::MESH).implicit()
}

impl Row {
    const fn needs(self, need: Need) -> Self {
        Self { need: need.within(self.need.stages), ..self }
    }

    const fn array(self, length: u32) -> Self {
        Self { array: Some(Size::Known(length)), ..self }
    }

    const fn implicit(self) -> Self {
        Self { array: Some(Size::Implicit), ..self }
    }

    const fn marked(self, marks: Marks) -> Self {
        Self { marks, ..self }
    }

    const fn relaxed(self) -> Self {
        Self { is_always_relaxed: true, ..self.in_es(Precision::Medium) }
    }

    const fn in_es(self, es_precision: Precision) -> Self {
        Self { es_precision, ..self }
    }
}

const INT: Type = Type::I32;
const UINT: Type = Type::U32;
const FLOAT: Type = Type::F32;
const UVEC3: Type = UINT.with_components(3);
const MAT4X3: Type = Type::matrix(Type::VEC3, 4);

/// The stages that know which primitive a ray has met.
const AT_PRIMITIVE: Stages = HIT | INTERSECTION;
const WITH_RAY: Stages = AT_PRIMITIVE | MISS;
const SAMPLES: Need = Need::version(400, 320).or(ext::OES_sample_variables);
const DRAW: Need = Need::version(460, NEVER);
const DRAW_ARB: Need = Need::extension(ext::ARB_shader_draw_parameters);
const EARLY_LAYER: Need = Need::extension(ext::ARB_shader_viewport_layer_array);
const SHADING_RATE: Need = Need::extension(ext::EXT_fragment_shading_rate);
const DENSITY: Need = Need::extension(ext::EXT_fragment_invocation_density);
const BARYCENTRIC: Need = Need::extension(ext::EXT_fragment_shader_barycentric);
const GEOMETRY_IN_ES: Need = Need::version(150, 320).or(ext::EXT_geometry_shader);
const CULLING: Need = Need::version(450, NEVER);

table! { NAMES, find, Row;
    "gl_VertexIndex" => input(B::VERTEX_INDEX, INT, VERTEX);
    "gl_InstanceIndex" => input(B::INSTANCE_INDEX, INT, VERTEX);
    "gl_BaseVertex" => input(B::BASE_VERTEX, INT, VERTEX).needs(DRAW);
    "gl_BaseInstance" => input(B::BASE_INSTANCE, INT, VERTEX).needs(DRAW);
    "gl_DrawID" => input(B::DRAW_INDEX, INT, VERTEX | MESH | TASK).needs(DRAW);
    "gl_BaseVertexARB" => input(B::BASE_VERTEX, INT, VERTEX).needs(DRAW_ARB);
    "gl_BaseInstanceARB" => input(B::BASE_INSTANCE, INT, VERTEX).needs(DRAW_ARB);
    "gl_DrawIDARB" => input(B::DRAW_INDEX, INT, VERTEX | MESH | TASK).needs(DRAW_ARB);
    "gl_DeviceIndex" => input(B::DEVICE_INDEX, INT, ALL).needs(Need::extension(ext::EXT_device_group));
    "gl_ViewIndex" => input(B::VIEW_INDEX, INT, GRAPHICS).needs(Need::extension(ext::EXT_multiview));

    "gl_PatchVerticesIn" => input(B::PATCH_VERTICES, INT, TESSELLATION);
    "gl_InvocationID" => input(B::INVOCATION_ID, INT, CONTROL | GEOMETRY);
    "gl_TessCoord" => input(B::TESS_COORD, Type::VEC3, EVALUATION);
    "gl_TessLevelOuter" => output(B::TESS_LEVEL_OUTER, FLOAT, CONTROL).array(4).marked(Marks::PATCH),
        input(B::TESS_LEVEL_OUTER, FLOAT, EVALUATION).array(4).marked(Marks::PATCH);
    "gl_TessLevelInner" => output(B::TESS_LEVEL_INNER, FLOAT, CONTROL).array(2).marked(Marks::PATCH),
        input(B::TESS_LEVEL_INNER, FLOAT, EVALUATION).array(2).marked(Marks::PATCH);
    "gl_PrimitiveIDIn" => input(B::PRIMITIVE_ID, INT, GEOMETRY);
    "gl_PrimitiveID" => input(B::PRIMITIVE_ID, INT, TESSELLATION | AT_PRIMITIVE),
        input(B::PRIMITIVE_ID, INT, FRAGMENT).needs(GEOMETRY_IN_ES),
        output(B::PRIMITIVE_ID, INT, GEOMETRY);
    "gl_Layer" => input(B::LAYER, INT, FRAGMENT).needs(GEOMETRY_IN_ES),
        output(B::LAYER, INT, GEOMETRY),
        output(B::LAYER, INT, VERTEX | EVALUATION).needs(EARLY_LAYER);
    "gl_ViewportIndex" => input(B::VIEWPORT_INDEX, INT, FRAGMENT).needs(Need::version(430, NEVER)),
        output(B::VIEWPORT_INDEX, INT, GEOMETRY)
            .needs(Need::version(410, NEVER).or(ext::ARB_viewport_array)),
        output(B::VIEWPORT_INDEX, INT, VERTEX | EVALUATION).needs(EARLY_LAYER);
    "gl_PrimitiveShadingRateEXT" =>
        output(B::PRIMITIVE_SHADING_RATE_KHR, INT, VERTEX | GEOMETRY).needs(SHADING_RATE);

    "gl_FragCoord" => input(B::FRAG_COORD, Type::VEC4, FRAGMENT);
    "gl_FrontFacing" => input(B::FRONT_FACING, Type::BOOL, FRAGMENT);
    "gl_PointCoord" => input(B::POINT_COORD, Type::VEC2, FRAGMENT).in_es(Precision::Medium);
    "gl_HelperInvocation" =>
        input(B::HELPER_INVOCATION, Type::BOOL, FRAGMENT).needs(Need::version(450, 0));
    "gl_ClipDistance" => input(B::CLIP_DISTANCE, FLOAT, FRAGMENT).implicit().needs(Need::DESKTOP);
    "gl_CullDistance" => input(B::CULL_DISTANCE, FLOAT, FRAGMENT).implicit().needs(CULLING);
    "gl_SampleID" => input(B::SAMPLE_ID, INT, FRAGMENT).needs(SAMPLES).in_es(Precision::Low);
    "gl_SamplePosition" =>
        input(B::SAMPLE_POSITION, Type::VEC2, FRAGMENT).needs(SAMPLES).in_es(Precision::Medium);
    "gl_SampleMaskIn" =>
        input(B::SAMPLE_MASK, INT, FRAGMENT).array(1).needs(SAMPLES.or(ext::ARB_gpu_shader5));
    "gl_SampleMask" => output(B::SAMPLE_MASK, INT, FRAGMENT).array(1).needs(SAMPLES);
    "gl_FragDepth" => output(B::FRAG_DEPTH, FLOAT, FRAGMENT);
    "gl_FragStencilRefARB" => output(B::FRAG_STENCIL_REF_EXT, INT, FRAGMENT)
        .needs(Need::extension(ext::ARB_shader_stencil_export));
    "gl_FragSizeEXT" => input(B::FRAG_SIZE_EXT, INT.with_components(2), FRAGMENT).needs(DENSITY);
    "gl_FragInvocationCountEXT" => input(B::FRAG_INVOCATION_COUNT_EXT, INT, FRAGMENT).needs(DENSITY);
    "gl_ShadingRateEXT" => input(B::SHADING_RATE_KHR, INT, FRAGMENT).needs(SHADING_RATE);
    "gl_BaryCoordEXT" => input(B::BARY_COORD_KHR, Type::VEC3, FRAGMENT).needs(BARYCENTRIC);
    "gl_BaryCoordNoPerspEXT" =>
        input(B::BARY_COORD_NO_PERSP_KHR, Type::VEC3, FRAGMENT).needs(BARYCENTRIC);

    "gl_NumWorkGroups" => input(B::NUM_WORKGROUPS, UVEC3, WORKGROUP);
    "gl_WorkGroupID" => input(B::WORKGROUP_ID, UVEC3, WORKGROUP);
    "gl_LocalInvocationID" => input(B::LOCAL_INVOCATION_ID, UVEC3, WORKGROUP);
    "gl_GlobalInvocationID" => input(B::GLOBAL_INVOCATION_ID, UVEC3, WORKGROUP);
    "gl_LocalInvocationIndex" => input(B::LOCAL_INVOCATION_INDEX, UINT, WORKGROUP);
    "gl_PrimitivePointIndicesEXT" => indices(B::PRIMITIVE_POINT_INDICES_EXT, 1);
    "gl_PrimitiveLineIndicesEXT" => indices(B::PRIMITIVE_LINE_INDICES_EXT, 2);
    "gl_PrimitiveTriangleIndicesEXT" => indices(B::PRIMITIVE_TRIANGLE_INDICES_EXT, 3);

    "gl_NumSubgroups" => subgroup(B::NUM_SUBGROUPS, WORKGROUP);
    "gl_SubgroupID" => subgroup(B::SUBGROUP_ID, WORKGROUP);
    "gl_SubgroupSize" => subgroup(B::SUBGROUP_SIZE, ALL).relaxed();
    "gl_SubgroupInvocationID" =>
        subgroup(B::SUBGROUP_LOCAL_INVOCATION_ID, ALL).relaxed();
    "gl_SubgroupEqMask" => mask(B::SUBGROUP_EQ_MASK);
    "gl_SubgroupGeMask" => mask(B::SUBGROUP_GE_MASK);
    "gl_SubgroupGtMask" => mask(B::SUBGROUP_GT_MASK);
    "gl_SubgroupLeMask" => mask(B::SUBGROUP_LE_MASK);
    "gl_SubgroupLtMask" => mask(B::SUBGROUP_LT_MASK);

    "gl_LaunchIDEXT" => ray(B::LAUNCH_ID_KHR, UVEC3, RAY);
    "gl_LaunchSizeEXT" => ray(B::LAUNCH_SIZE_KHR, UVEC3, RAY);
    "gl_InstanceID" => ray(B::INSTANCE_ID, INT, AT_PRIMITIVE);
    "gl_InstanceCustomIndexEXT" => ray(B::INSTANCE_CUSTOM_INDEX_KHR, INT, AT_PRIMITIVE);
    "gl_GeometryIndexEXT" => ray(B::RAY_GEOMETRY_INDEX_KHR, INT, AT_PRIMITIVE);
    "gl_WorldRayOriginEXT" => ray(B::WORLD_RAY_ORIGIN_KHR, Type::VEC3, WITH_RAY);
    "gl_WorldRayDirectionEXT" => ray(B::WORLD_RAY_DIRECTION_KHR, Type::VEC3, WITH_RAY);
    "gl_ObjectRayOriginEXT" => ray(B::OBJECT_RAY_ORIGIN_KHR, Type::VEC3, AT_PRIMITIVE);
    "gl_ObjectRayDirectionEXT" => ray(B::OBJECT_RAY_DIRECTION_KHR, Type::VEC3, AT_PRIMITIVE);
    "gl_RayTminEXT" => ray(B::RAY_TMIN_KHR, FLOAT, WITH_RAY);
    "gl_RayTmaxEXT" => ray(B::RAY_TMAX_KHR, FLOAT, WITH_RAY);
    "gl_HitTEXT" => ray(B::RAY_TMAX_KHR, FLOAT, HIT);
    "gl_IncomingRayFlagsEXT" => ray(B::INCOMING_RAY_FLAGS_KHR, UINT, WITH_RAY);
    "gl_HitKindEXT" => ray(B::HIT_KIND_KHR, UINT, HIT);
    "gl_ObjectToWorldEXT" | "gl_ObjectToWorld3x4EXT" =>
        ray(B::OBJECT_TO_WORLD_KHR, MAT4X3, AT_PRIMITIVE);
    "gl_WorldToObjectEXT" | "gl_WorldToObject3x4EXT" =>
        ray(B::WORLD_TO_OBJECT_KHR, MAT4X3, AT_PRIMITIVE);
    "gl_CullMaskEXT" =>
        input(B::CULL_MASK_KHR, UINT, WITH_RAY).needs(Need::extension(ext::EXT_ray_cull_mask));
    "gl_HitTriangleVertexPositionsEXT" => input(B::HIT_TRIANGLE_VERTEX_POSITIONS_KHR, Type::VEC3, HIT)
        .array(3).needs(Need::extension(ext::EXT_ray_tracing_position_fetch));
}

/// A built-in block as some stages have it.
pub struct Block {
    pub name: &'static str,
    /// The name of the array of it, or empty if its members stand alone.
    pub instance: &'static str,
    pub storage: Storage,
    pub stages: Stages,
    pub marks: Marks,
    pub members: &'static [(&'static str, Row)],
}

const PER_VERTEX: &[(&str, Row)] = &[
    ("gl_Position", output(B::POSITION, Type::VEC4, ALL)),
    ("gl_PointSize", output(B::POINT_SIZE, FLOAT, ALL)),
    ("gl_ClipDistance", output(B::CLIP_DISTANCE, FLOAT, ALL).implicit().needs(Need::DESKTOP)),
    ("gl_CullDistance", output(B::CULL_DISTANCE, FLOAT, ALL).implicit().needs(CULLING)),
];

const PER_PRIMITIVE: &[(&str, Row)] = &[
    ("gl_PrimitiveID", output(B::PRIMITIVE_ID, INT, ALL)),
    ("gl_Layer", output(B::LAYER, INT, ALL)),
    ("gl_ViewportIndex", output(B::VIEWPORT_INDEX, INT, ALL)),
    ("gl_CullPrimitiveEXT", output(B::CULL_PRIMITIVE_EXT, Type::BOOL, ALL)),
    (
        "gl_PrimitiveShadingRateEXT",
        output(B::PRIMITIVE_SHADING_RATE_KHR, INT, ALL).needs(SHADING_RATE),
    ),
];

const fn per_vertex(instance: &'static str, storage: Storage, stages: Stages) -> Block {
    let marks = Marks::empty();
    Block { name: "gl_PerVertex", instance, storage, stages, marks, members: PER_VERTEX }
}

pub static BLOCKS: [Block; 5] = [
    per_vertex("", Storage::Out, POSITIONING),
    per_vertex("gl_in", Storage::In, TESSELLATION | GEOMETRY),
    per_vertex("gl_out", Storage::Out, CONTROL),
    Block { name: "gl_MeshPerVertexEXT", ..per_vertex("gl_MeshVerticesEXT", Storage::Out, MESH) },
    Block {
        name: "gl_MeshPerPrimitiveEXT",
        marks: Marks::PER_PRIMITIVE,
        members: PER_PRIMITIVE,
        ..per_vertex("gl_MeshPrimitivesEXT", Storage::Out, MESH)
    },
];

impl Block {
    /// The names that it brings into scope.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let members =
            self.members.iter().map(|member| member.0).filter(|_| self.instance.is_empty());
        members.chain([self.instance])
    }
}

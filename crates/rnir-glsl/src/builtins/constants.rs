//! The built-in constants.

use rnir_ir::Type;

use crate::dialect::{Need, ext};

pub struct Row {
    pub ty: Type,
    pub lanes: [i32; 3],
    pub need: Need,
    /// Whether it is one of a device's limits, which GLSL ES declares as `mediump`.
    pub is_limit: bool,
}

const fn int(value: i32, need: Need) -> Row {
    Row { ty: Type::I32, lanes: [value; 3], need, is_limit: false }
}

const fn uint(value: i32, need: Need) -> Row {
    Row { ty: Type::U32, ..int(value, need) }
}

/// No device is known here, so the limits have the values that glslang gives them.
const fn limit(value: i32) -> Row {
    Row { is_limit: true, ..int(value, Need::NOTHING) }
}

const fn limits(lanes: [i32; 3]) -> Row {
    Row { ty: Type::I32.with_components(3), lanes, ..int(0, Need::NOTHING) }
}

const SCOPES: Need = Need::MEMORY_SCOPES;
const RAYS: Need = Need::RAY_TRACING.or(ext::EXT_ray_query);
const CULLING: Need = Need::extension(ext::EXT_ray_flags_primitive_culling);
const QUERIES: Need = Need::extension(ext::EXT_ray_query);
const MATRICES: Need = Need::extension(ext::KHR_cooperative_matrix);
const RATES: Need = Need::extension(ext::EXT_fragment_shading_rate);

table! { NAMES, find, Row;
    "gl_ScopeDevice" => int(1, SCOPES);
    "gl_ScopeWorkgroup" => int(2, SCOPES);
    "gl_ScopeSubgroup" => int(3, SCOPES);
    "gl_ScopeInvocation" => int(4, SCOPES);
    "gl_ScopeQueueFamily" => int(5, SCOPES);
    "gl_ScopeShaderCallEXT" => int(6, Need::RAY_TRACING);
    "gl_SemanticsRelaxed" | "gl_StorageSemanticsNone" => int(0, SCOPES);
    "gl_SemanticsAcquire" => int(0x2, SCOPES);
    "gl_SemanticsRelease" => int(0x4, SCOPES);
    "gl_SemanticsAcquireRelease" => int(0x8, SCOPES);
    "gl_SemanticsMakeAvailable" => int(0x2000, SCOPES);
    "gl_SemanticsMakeVisible" => int(0x4000, SCOPES);
    "gl_SemanticsVolatile" => int(0x8000, SCOPES);
    "gl_StorageSemanticsBuffer" => int(0x40, SCOPES);
    "gl_StorageSemanticsShared" => int(0x100, SCOPES);
    "gl_StorageSemanticsImage" => int(0x800, SCOPES);
    "gl_StorageSemanticsOutput" => int(0x1000, SCOPES);

    "gl_RayFlagsNoneEXT" => uint(0, RAYS);
    "gl_RayFlagsOpaqueEXT" => uint(1, RAYS);
    "gl_RayFlagsNoOpaqueEXT" => uint(2, RAYS);
    "gl_RayFlagsTerminateOnFirstHitEXT" => uint(4, RAYS);
    "gl_RayFlagsSkipClosestHitShaderEXT" => uint(8, RAYS);
    "gl_RayFlagsCullBackFacingTrianglesEXT" => uint(16, RAYS);
    "gl_RayFlagsCullFrontFacingTrianglesEXT" => uint(32, RAYS);
    "gl_RayFlagsCullOpaqueEXT" => uint(64, RAYS);
    "gl_RayFlagsCullNoOpaqueEXT" => uint(128, RAYS);
    "gl_RayFlagsSkipTrianglesEXT" => uint(256, CULLING);
    "gl_RayFlagsSkipAABBEXT" => uint(512, CULLING);
    "gl_HitKindFrontFacingTriangleEXT" => uint(254, RAYS);
    "gl_HitKindBackFacingTriangleEXT" => uint(255, RAYS);
    "gl_RayQueryCandidateIntersectionEXT" | "gl_RayQueryCommittedIntersectionNoneEXT"
        | "gl_RayQueryCandidateIntersectionTriangleEXT" => uint(0, QUERIES);
    "gl_RayQueryCommittedIntersectionEXT" | "gl_RayQueryCommittedIntersectionTriangleEXT"
        | "gl_RayQueryCandidateIntersectionAABBEXT" => uint(1, QUERIES);
    "gl_RayQueryCommittedIntersectionGeneratedEXT" => uint(2, QUERIES);

    "gl_MatrixUseA" | "gl_CooperativeMatrixLayoutRowMajor" => int(0, MATRICES);
    "gl_MatrixUseB" | "gl_CooperativeMatrixLayoutColumnMajor" => int(1, MATRICES);
    "gl_MatrixUseAccumulator" => int(2, MATRICES);
    "gl_CooperativeMatrixLayoutRowBlockedInterleavedARM" => int(4202, MATRICES);
    "gl_CooperativeMatrixLayoutColumnBlockedInterleavedARM" => int(4203, MATRICES);
    "gl_MatrixOperandsSaturatingAccumulation" => int(0x10, MATRICES);

    "gl_ShadingRateFlag2VerticalPixelsEXT" => int(1, RATES);
    "gl_ShadingRateFlag4VerticalPixelsEXT" => int(2, RATES);
    "gl_ShadingRateFlag2HorizontalPixelsEXT" => int(4, RATES);
    "gl_ShadingRateFlag4HorizontalPixelsEXT" => int(8, RATES);

    "gl_MaxComputeWorkGroupCount" => limits([65535; 3]);
    "gl_MaxComputeWorkGroupSize" => limits([1024, 1024, 64]);
    "gl_MinProgramTexelOffset" => limit(-8);
    "gl_MaxImageSamples" | "gl_MaxVertexImageUniforms" | "gl_MaxTessControlImageUniforms" |
        "gl_MaxTessEvaluationImageUniforms" | "gl_MaxGeometryImageUniforms" |
        "gl_MaxVertexAtomicCounters" | "gl_MaxTessControlAtomicCounters" |
        "gl_MaxTessEvaluationAtomicCounters" | "gl_MaxGeometryAtomicCounters" |
        "gl_MaxVertexAtomicCounterBuffers" | "gl_MaxTessControlAtomicCounterBuffers" |
        "gl_MaxTessEvaluationAtomicCounterBuffers" | "gl_MaxGeometryAtomicCounterBuffers" =>
        limit(0);
    "gl_MaxComputeAtomicCounterBuffers" | "gl_MaxAtomicCounterBindings" |
        "gl_MaxFragmentAtomicCounterBuffers" | "gl_MaxCombinedAtomicCounterBuffers" => limit(1);
    "gl_MaxTransformFeedbackBuffers" | "gl_MaxSamples" => limit(4);
    "gl_MaxProgramTexelOffset" => limit(7);
    "gl_MaxVaryingVectors" | "gl_MaxClipDistances" | "gl_MaxComputeImageUniforms" |
        "gl_MaxComputeAtomicCounters" | "gl_MaxImageUnits" |
        "gl_MaxCombinedImageUnitsAndFragmentOutputs" | "gl_MaxCombinedShaderOutputResources" |
        "gl_MaxFragmentImageUniforms" | "gl_MaxCombinedImageUniforms" |
        "gl_MaxFragmentAtomicCounters" | "gl_MaxCombinedAtomicCounters" | "gl_MaxCullDistances" |
        "gl_MaxCombinedClipAndCullDistances" => limit(8);
    "gl_MaxFragmentInputVectors" => limit(15);
    "gl_MaxFragmentUniformVectors" | "gl_MaxVertexOutputVectors" |
        "gl_MaxComputeTextureImageUnits" | "gl_MaxGeometryTextureImageUnits" |
        "gl_MaxTessControlTextureImageUnits" | "gl_MaxTessEvaluationTextureImageUnits" |
        "gl_MaxViewports" => limit(16);
    "gl_MaxVertexTextureImageUnits" | "gl_MaxTextureImageUnits" | "gl_MaxDrawBuffers" |
        "gl_MaxPatchVertices" => limit(32);
    "gl_MaxVaryingComponents" => limit(60);
    "gl_MaxVertexAttribs" | "gl_MaxVaryingFloats" | "gl_MaxVertexOutputComponents" |
        "gl_MaxGeometryInputComponents" | "gl_MaxGeometryVaryingComponents" | "gl_MaxTessGenLevel"
        | "gl_MaxTransformFeedbackInterleavedComponents" => limit(64);
    "gl_MaxCombinedTextureImageUnits" => limit(80);
    "gl_MaxTessPatchComponents" => limit(120);
    "gl_MaxVertexUniformVectors" | "gl_MaxGeometryOutputComponents" |
        "gl_MaxFragmentInputComponents" | "gl_MaxTessControlInputComponents" |
        "gl_MaxTessControlOutputComponents" | "gl_MaxTessEvaluationInputComponents" |
        "gl_MaxTessEvaluationOutputComponents" => limit(128);
    "gl_MaxGeometryOutputVertices" => limit(256);
    "gl_MaxComputeUniformComponents" | "gl_MaxGeometryTotalOutputComponents" |
        "gl_MaxGeometryUniformComponents" | "gl_MaxTessControlUniformComponents" |
        "gl_MaxTessEvaluationUniformComponents" => limit(1024);
    "gl_MaxVertexUniformComponents" | "gl_MaxFragmentUniformComponents" |
        "gl_MaxTessControlTotalOutputComponents" => limit(4096);
    "gl_MaxAtomicCounterBufferSize" => limit(16384);
}

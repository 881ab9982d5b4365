//! Each stage and each family of built-in functions gives valid SPIR-V with the instructions that it is for.

use rnir_glsl::{Error, NoIncludes, Options};

use crate::support::{assembly, compile_with, source, valid_spirv};

/// Compiles a shader with some extensions, each without its `GL_`, and looks for words in its assembly.
#[track_caller]
fn has(stage: &str, extensions: &str, text: &str, wanted: &str) {
    let lines: String =
        extensions.split_whitespace().map(|it| format!("#extension GL_{it} : require\n")).collect();
    let assembly = assembly(stage, &format!("#version 460\n{lines}{text}"));
    for word in wanted.split_whitespace() {
        let (word, is_wanted) = word.strip_prefix('!').map_or((word, true), |word| (word, false));
        assert_eq!(
            assembly.split(['|', ' ', '\n']).any(|it| it == word),
            is_wanted,
            "{word} in:\n{assembly}"
        );
    }
}

#[test]
fn textures() {
    has(
        "frag",
        "ARB_sparse_texture2 ARB_sparse_texture_clamp EXT_samplerless_texture_functions EXT_nonuniform_qualifier",
        "layout(binding = 0) uniform sampler2D s; layout(binding = 1) uniform sampler2DShadow z;
        layout(binding = 2) uniform texture2D all[]; layout(binding = 3) uniform sampler how;
        layout(binding = 4) uniform samplerCubeArrayShadow cubes; layout(binding = 5) uniform itexture2DMS ms;
        layout(location = 0) in vec4 p; layout(location = 0) out vec4 o;
        void main() {
            o = textureProj(s, p, 1.0) + textureGradOffset(s, p.xy, p.zw, p.zw, ivec2(1)) + textureProjLod(z, p, 0.0);
            o += textureGatherOffsets(s, p.xy, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)), 2) + textureGather(z, p.xy, p.z);
            o += texture(nonuniformEXT(sampler2D(all[int(p.x)], how)), p.xy) + texture(cubes, p, 0.5);
            o += texelFetch(ms, textureSize(ms), textureSamples(ms)) + textureQueryLod(s, p.xy).y;
            vec4 texel; if (sparseTexelsResidentARB(sparseTextureClampARB(s, p.xy, 1.0, texel))) o += texel;
        }",
        "OpImageSampleProjImplicitLod Bias Grad OpImageSampleProjDrefExplicitLod ConstOffsets OpImageDrefGather
        OpImageSampleDrefImplicitLod SampledImageArrayNonUniformIndexing NonUniform Sample OpImageQueryLod
        OpImageSparseSampleImplicitLod MinLod SampledCubeArray",
    );
    let sample = "layout(binding = 0) uniform sampler2D s; void main() { gl_Position = texture(s, vec2(0)); }";
    has("vert", "", sample, "OpImageSampleExplicitLod");
}

#[test]
fn one_function_serves_images_of_several_formats() {
    has(
        "comp",
        "",
        "layout(binding = 0, r32ui) uniform uimage2D a; layout(binding = 1, rgba8ui) uniform uimage2D b;
        void clear(uimage2D image) { imageStore(image, ivec2(0), uvec4(0)); }
        void main() { clear(a); clear(b); imageAtomicMax(a, imageSize(b), 1u); }",
        "OpImageWrite OpImageTexelPointer OpAtomicUMax !StorageImageWriteWithoutFormat",
    );
}

#[test]
fn subgroups_atomics_and_the_memory_model() {
    has(
        "comp",
        "KHR_shader_subgroup_clustered KHR_shader_subgroup_ballot KHR_shader_subgroup_arithmetic KHR_shader_subgroup_rotate
        KHR_memory_scope_semantics EXT_shader_atomic_float EXT_integer_dot_product",
        "#pragma use_vulkan_memory_model
        layout(local_size_x_id = 0) in;
        layout(binding = 0) devicecoherent buffer B { int i; float f; }; shared uint total;
        void main() {
            total = subgroupBallotExclusiveBitCount(subgroupBallot(i > 0) & gl_SubgroupLtMask);
            barrier();
            atomicAdd(f, subgroupClusteredMax(f, 4) + subgroupInclusiveAdd(subgroupRotate(f, 1)));
            atomicStore(i, dotPacked4x8EXT(total, i), gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        }",
        "Vulkan LocalSizeId MakePointerVisible ClusteredReduce InclusiveScan OpGroupNonUniformRotateKHR OpAtomicFAddEXT
        OpSUDot OpAtomicStore !Coherent",
    );
}

#[test]
fn buffer_references() {
    has(
        "comp",
        "EXT_buffer_reference2 EXT_buffer_reference_uvec2 ARB_gpu_shader_int64",
        "layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; int value; };
        layout(push_constant) uniform Push { uvec2 address; };
        const uint64_t SIZE = uint64_t(Node(0ul) + 1);
        int check[SIZE == 16 ? 1 : -1];
        void main() { for (Node n = Node(address); uint64_t(n) != 0; n = n.next) n[1].value++; }",
        "PhysicalStorageBuffer64 Aligned OpConvertPtrToU OpConvertUToPtr",
    );
}

#[test]
fn narrow_types_need_arithmetic_only_if_they_are_computed_with() {
    let text = "layout(binding = 0) buffer B { float16_t h; uint8_t b; };";
    let storage = "EXT_shader_16bit_storage EXT_shader_8bit_storage";
    let converts = format!("{text} void main() {{ h = float16_t(float(h) * float(uint(b))); }}");
    for extensions in [storage, "EXT_shader_explicit_arithmetic_types"] {
        has(
            "comp",
            extensions,
            &converts,
            "StorageBuffer16BitAccess StorageBuffer8BitAccess !Float16 !Int8",
        );
    }
    has(
        "comp",
        "EXT_shader_explicit_arithmetic_types",
        &format!("{text} void main() {{ h *= h; }}"),
        "Float16 !Int8",
    );
}

#[test]
fn rays() {
    let scene = "layout(binding = 0) uniform accelerationStructureEXT scene;";
    let trace = "layout(location = 0) rayPayloadEXT float other; layout(location = 3) rayPayloadEXT vec3 color;
        layout(location = 3) callableDataEXT int data; layout(shaderRecordEXT) buffer Record { uint mask; };
        void main() {
            traceRayEXT(scene, gl_RayFlagsOpaqueEXT, mask, 0, 1, 0, vec3(gl_LaunchIDEXT), 0.0, vec3(1), 9.0, 3);
            executeCallableEXT(0, 3);
        }";
    has(
        "rgen",
        "EXT_ray_tracing",
        &format!("{scene}{trace}"),
        "OpTraceRayKHR OpExecuteCallableKHR ShaderRecordBufferKHR",
    );
    has(
        "rahit",
        "EXT_ray_tracing",
        "hitAttributeEXT vec2 uv; layout(location = 0) rayPayloadInEXT vec4 row;
        void main() { row = gl_ObjectToWorld3x4EXT[2] * gl_HitTEXT * gl_RayTmaxEXT; if (uv.x > 0.5) ignoreIntersectionEXT; terminateRayEXT; }",
        "OpTranspose OpIgnoreIntersectionKHR OpTerminateRayKHR",
    );
    let query = "layout(location = 0) out float t;
        float finish(rayQueryEXT q) { while (rayQueryProceedEXT(q)) {} return rayQueryGetIntersectionTEXT(q, true); }
        void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 0xff, vec3(0), 0.0, vec3(1), 9.0); t = finish(q); }";
    has(
        "frag",
        "EXT_ray_query",
        &format!("{scene}{query}"),
        "RayQueryKHR OpRayQueryGetIntersectionTKHR !RayTracingKHR",
    );
}

#[test]
fn meshes() {
    let payload = "taskPayloadSharedEXT uint first;";
    has(
        "task",
        "EXT_mesh_shader",
        &format!("{payload} void main() {{ first = 1; EmitMeshTasksEXT(2, 1, 1); }}"),
        "OpEmitMeshTasksEXT",
    );
    let mesh = "layout(triangles, max_vertices = 3, max_primitives = 1) out; layout(location = 0) perprimitiveEXT out vec3 flat_color[];
        void main() {
            SetMeshOutputsEXT(3, 1); gl_MeshVerticesEXT[first].gl_Position = vec4(1); flat_color[0] = vec3(1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2); gl_MeshPrimitivesEXT[0].gl_CullPrimitiveEXT = false;
        }";
    has(
        "mesh",
        "EXT_mesh_shader",
        &format!("{payload}{mesh}"),
        "OutputTrianglesEXT PerPrimitiveEXT OpSetMeshOutputsEXT",
    );
}

#[test]
fn cooperative_matrices() {
    has(
        "comp",
        "KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types_float16",
        "layout(local_size_x = 32) in; layout(binding = 0) buffer B { float16_t data[]; };
        #define MATRIX(T, USE) coopmat<T, gl_ScopeSubgroup, 16, 16, gl_MatrixUse##USE>
        void main() {
            MATRIX(float16_t, A) a; coopMatLoad(a, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
            MATRIX(float, Accumulator) c = coopMatMulAdd(a, MATRIX(float16_t, B)(2.0), MATRIX(float, Accumulator)(0.0));
            for (int i = 0; i < c.length(); i++) c[i] += 1.0;
            coopMatStore(MATRIX(float16_t, Accumulator)(-c * 0.5), data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        }",
        "OpCooperativeMatrixLoadKHR OpCooperativeMatrixMulAddKHR OpMatrixTimesScalar OpFConvert OpCooperativeMatrixStoreKHR",
    );
}

#[test]
fn fragments() {
    has(
        "frag",
        "ARB_fragment_shader_interlock EXT_debug_printf EXT_control_flow_attributes EXT_fragment_shader_barycentric EXT_maximal_reconvergence ARB_shader_stencil_export",
        "layout(location = 0) in vec4 v; layout(location = 1) pervertexEXT in float corners[]; layout(location = 0) out float o;
        void main() [[maximally_reconverges]] {
            beginInvocationInterlockARB(); endInvocationInterlockARB(); gl_FragStencilRefARB = 1;
            o = interpolateAtOffset(v.zw, vec2(0.1)).y + dFdxFine(corners[2] * gl_BaryCoordEXT.z);
            [[dont_unroll]] for (int i = 0; i < 2; i++) debugPrintfEXT(\"%d\\n\", i);
        }",
        "PixelInterlockOrderedEXT MaximallyReconvergesKHR InterpolateAtOffset OpDPdxFine DontUnroll PerVertexKHR StencilRefReplacingEXT",
    );
}

#[test]
fn the_version_of_spirv_picks_the_forms() {
    let text = "#version 450\nlayout(binding = 0) buffer B { int i; };\nvoid main() { if (i > 0) discard; }";
    for (minor, wanted) in
        [(0, ["BufferBlock", "OpKill"]), (6, ["StorageBuffer", "OpDemoteToHelperInvocation"])]
    {
        let mut options = Options::default();
        options.spirv_version = (1, minor);
        let assembly =
            rnir_testkit::disassemble(&valid_spirv(&compile_with("frag", text, &options)));
        assert!(wanted.iter().all(|word| assembly.contains(word)), "{assembly}");
    }
}

#[test]
fn another_extension_is_told_apart_from_an_error() {
    let compile = |text: &str| {
        rnir_glsl::compile(&source("comp", text), &Options::default(), &NoIncludes).map(drop)
    };
    let asks = "#version 460\nnonsense\n#extension GL_NV_cooperative_vector : enable\n";
    assert_eq!(compile(asks), Err(Error::Extension("GL_NV_cooperative_vector".into())));
    let may_ask = "#version 460\n#ifdef GL_AMD_gcn_shader\n#extension GL_AMD_gcn_shader : enable\n#endif\nvoid main() {}";
    assert_eq!(compile(may_ask), Ok(()));
    assert!(rnir_glsl::extensions().is_sorted());
}

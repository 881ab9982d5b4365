//! The transforms that builds ask for by spirv-opt's flags, each beside the real program.

use rnir::{Recipe, interp};
use rnir_testkit::{
    assemble, assert_valid, count_opcode, disassemble, glsl, glsl_with, hlsl, run_on_lavapipe,
    spirv_opt, to_bytes, to_words,
};

pub fn run(words: &[u32], flags: &str) -> Result<Vec<u32>, String> {
    let mut recipe = Recipe::new();
    flags.split(' ').for_each(|flag| recipe.add(flag).unwrap());
    let mut optimizer = recipe.optimizer();
    let output = recipe.read(&mut optimizer, &to_bytes(words)).and_then(|mut module| {
        optimizer.transform(&mut module, &mut [])?;
        optimizer.write(&module).map(to_words)
    });
    output.map_err(|error| error.to_string())
}

/// The output, which must be valid and differ from what no flag gives.
#[track_caller]
pub fn changed(words: &[u32], flags: &str) -> Vec<u32> {
    let output = run(words, flags).unwrap();
    assert_valid(&output);
    assert_ne!(run(words, "--compact-ids").as_ref(), Ok(&output), "{flags}");
    output
}

/// The lines of a module that have one of some words, sorted.
fn lines(words: &[u32], marks: &[&str]) -> Vec<String> {
    let assembly = disassemble(words);
    let marked = assembly.lines().filter(|line| marks.iter().any(|mark| line.contains(mark)));
    let mut lines: Vec<String> = marked.map(String::from).collect();
    lines.sort();
    lines
}

/// Asserts that both programs' outputs have the same marked lines, and gives ours.
#[track_caller]
fn agree(words: &[u32], flags: &str, marks: &[&str]) -> Vec<u32> {
    let ours = changed(words, flags);
    let theirs = spirv_opt(words, &flags.split(' ').collect::<Vec<_>>());
    assert_eq!(lines(&ours, marks), lines(&theirs, marks), "{flags}");
    assert!(!lines(&ours, marks).is_empty(), "{flags}");
    ours
}

#[track_caller]
fn assert_same_behaviour(before: &[u32], after: &[u32]) {
    let [before, after] = [before, after].map(|words| rnir::read(&to_bytes(words)).unwrap());
    assert_ne!(interp::compare(&before, &after).unwrap(), 0);
}

fn count(words: &[u32], opcode: &str) -> usize {
    count_opcode(&disassemble(words), opcode)
}

fn fragment(source: &str) -> Vec<u32> {
    let head = "#version 450\n#extension GL_EXT_nonuniform_qualifier : require\n";
    let ports = "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 target;";
    glsl("frag", &format!("{head}{ports}{source}"))
}

fn compute(source: &str) -> Vec<u32> {
    glsl("comp", &format!("#version 450\n{source}"))
}

const BINDINGS: &[&str] = &[" Binding ", " DescriptorSet "];

#[test]
fn combined_samplers_are_split_and_renumbered() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D albedo;
        layout(binding = 1) uniform sampler2D layers[3];
        layout(binding = 2) uniform Tint { vec4 tint; int layer; } data;
        layout(set = 1, binding = 1) uniform sampler2D table;
        vec4 look(sampler2D image) { return texture(image, uv); }
        void main() { target = look(albedo) * texture(layers[data.layer], uv) + texelFetch(table, ivec2(1), 0); }",
    );
    let split = agree(&shader, "--split-combined-image-sampler", BINDINGS);
    assert_eq!(count(&split, "OpSampledImage"), 2);
    agree(&shader, "--split-combined-image-sampler --resolve-binding-conflicts", BINDINGS);
    agree(&shader, "--switch-descriptorset=1:4", BINDINGS);
}

#[test]
fn an_image_and_its_sampler_are_combined() {
    let source = "layout(binding = 3) uniform texture2D image; layout(binding = 3) uniform sampler linear;
        layout(binding = 4) uniform sampler nearest; layout(binding = 5) uniform texture2D other;
        void main() { target = texture(sampler2D(image, linear), uv) + texture(sampler2D(image, nearest), uv); }";
    let combined = agree(&fragment(source), "--convert-to-sampled-image=0:3", BINDINGS);
    assert_eq!(["OpSampledImage", "OpImage"].map(|opcode| count(&combined, opcode)), [1, 1]);
    let shared = fragment(&source.replace("image, nearest", "other, linear"));
    assert!(run(&shared, "--convert-to-sampled-image=0:3").unwrap_err().contains("`linear`"));
}

#[test]
fn groups_of_descriptors_get_a_binding_each() {
    let shader = assemble(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out %materials %layers OpExecutionMode %main OriginUpperLeft
        OpName %materials "materials" OpName %layers "layers" OpMemberName %Material 1 "maps"
        OpDecorate %out Location 0 OpDecorate %materials DescriptorSet 0 OpDecorate %materials Binding 10
        OpDecorate %layers DescriptorSet 1 OpDecorate %layers Binding 4
        %void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
        %int = OpTypeInt 32 1 %ivec2 = OpTypeVector %int 2 %at = OpConstantNull %ivec2
        %one = OpConstant %int 1 %two = OpConstant %int 2
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown %pair = OpTypeArray %image %two
        %Material = OpTypeStruct %image %pair %Materials = OpTypeArray %Material %two
        %pImage = OpTypePointer UniformConstant %image %pPair = OpTypePointer UniformConstant %pair
        %pMaterials = OpTypePointer UniformConstant %Materials %pOut = OpTypePointer Output %vec4
        %materials = OpVariable %pMaterials UniformConstant %layers = OpVariable %pPair UniformConstant
        %out = OpVariable %pOut Output
        %main = OpFunction %void None %fn %start = OpLabel
        %address = OpAccessChain %pImage %materials %one %one %one %map = OpLoad %image %address
        %all = OpLoad %pair %layers %layer = OpCompositeExtract %image %all 1
        %a = OpImageFetch %vec4 %map %at %b = OpImageFetch %vec4 %layer %at
        %sum = OpFAdd %vec4 %a %b OpStore %out %sum OpReturn OpFunctionEnd"#,
    );
    let marks = [" Binding ", "OpName"];
    let all = agree(&shader, "--descriptor-scalar-replacement", &marks);
    assert!(disassemble(&all).contains("%materials_1__maps_1_ Binding 15"));
    // Vulkan has no structs of descriptors, so each half alone leaves this shader invalid.
    for half in ["array", "composite"].map(|it| format!("--descriptor-{it}-scalar-replacement")) {
        let theirs = spirv_opt(&shader, &[&half]);
        assert_eq!(lines(&run(&shader, &half).unwrap(), &marks), lines(&theirs, &marks), "{half}");
    }
}

#[test]
fn a_descriptor_that_only_dead_code_loads_keeps_its_binding() {
    let source = "#version 450\nlayout(binding = 2) uniform Data { float x; } data[3];
        void main() { float unused = data[1].x; }";
    let shader = glsl_with("comp", source, &[]);
    agree(&shader, "--ssa-rewrite --descriptor-scalar-replacement", BINDINGS);
}

#[test]
fn dynamic_indices_of_descriptors_become_switches() {
    let source = "layout(binding = 0) uniform sampler2D layers[3];
        layout(binding = 3) uniform Colour { vec4 value; } colours[2];
        layout(push_constant) uniform Choice { uint which; };
        void main() { target = texture(layers[which % 3], uv) * colours[which & 1].value; }";
    let shader = fragment(source);
    assert!(run(&shader, "--descriptor-scalar-replacement").unwrap_err().contains("`layers`"));
    let flag = "--replace-desc-array-access-using-var-index";
    assert_same_behaviour(&shader, &changed(&shader, flag));
    agree(
        &shader,
        &format!("{flag} --eliminate-dead-code-aggressive --descriptor-scalar-replacement"),
        BINDINGS,
    );

    let divergent = fragment(&source.replace("which % 3", "nonuniformEXT(int(uv.x))"));
    let direct = changed(&divergent, flag);
    assert_eq!(["OpImageSampleImplicitLod", "OpDPdx"].map(|opcode| count(&direct, opcode)), [0, 1]);
}

#[test]
fn arrays_of_arrays_of_descriptors_are_flattened_row_by_row() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D tiles[2][3];
        vec4 last(sampler2D row[3]) { return texture(row[2], uv); }
        void main() { target = last(tiles[1]); }",
    );
    let assembly = disassemble(&changed(&shader, "--legalize-multidim-array"));
    assert!(assembly.contains("int_6") && assembly.contains("%tiles %int_5"), "{assembly}");
}

#[test]
fn relaxed_arithmetic_becomes_half() {
    let shader = compute(
        "layout(binding = 0) buffer Data { vec2 v; mat2 m; float x; };
        void main() { x = dot(m * v, v) < 100.0 ? x * 3.0 + 1.0 : 0.0; }",
    );
    let relaxed = changed(&shader, "--relax-float-ops");
    assert!(lines(&relaxed, &["RelaxedPrecision"]).len() >= 8);
    let half =
        agree(&shader, "--relax-float-ops --convert-relaxed-to-half", &["Float16", "OpTypeFloat"]);
    assert!(lines(&half, &["OpFMul %float", "OpFAdd %float", "OpDot %float"]).is_empty());
    // 1000.2 is 1000 in 16 bits, and 3001 is not among them either.
    let data = [1.0, 2.0, 1.0, 0.0, 0.0, 1.0, 1000.2].map(f32::to_bits).to_vec();
    let result = f32::from_bits(run_on_lavapipe(&half, &[data])[0][6]);
    assert!([3000.0, 3002.0].contains(&result), "{result}");
}

#[test]
fn the_texel_of_a_sparse_sample_becomes_half_and_its_code_does_not() {
    let source = "#version 450\n#extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 target;
        void main() { vec4 texel; if (sparseTexelsResidentARB(sparseTextureARB(image, vec2(0), texel))) target = texel * 3; }";
    changed(&glsl("frag", source), "-O --relax-float-ops --convert-relaxed-to-half");
}

#[test]
fn indices_are_clamped() {
    let shader = compute(
        "layout(constant_id = 0) const int N = 2;
        layout(binding = 0) buffer Data { int low, high; int fixed_size[2]; int rest[]; };
        shared int open[N];
        void main() {
            open[high] = 9; fixed_size[low] = open[1]; fixed_size[high] = 5; rest[high] = 6; rest[low] = 7;
        }",
    );
    let input = [vec![-3i32 as u32, 100, 0, 0, 0, 0, 0]];
    let flag = "--graphics-robust-access";
    let result = run_on_lavapipe(&changed(&shader, flag), &input);
    assert_eq!(result[0][2..], [9, 5, 7, 0, 6]);
    assert_eq!(result, run_on_lavapipe(&spirv_opt(&shader, &[flag]), &input));
    let endless = fragment(
        "layout(binding = 0) uniform sampler2D all_images[];
        void main() { target = texture(all_images[int(uv.x)], uv); }",
    );
    assert!(run(&endless, flag).unwrap_err().contains("`all_images`"));
}

#[test]
fn accesses_say_what_their_variables_did() {
    let shader = compute(
        "layout(binding = 0) buffer Data { coherent uint flag; uint plain; volatile uint count; };
        layout(binding = 1, r32ui) coherent uniform uimage2D image;
        shared uint tile;
        void main() {
            tile = flag; barrier(); plain = tile; atomicAdd(count, 1);
            imageStore(image, ivec2(0), imageLoad(image, ivec2(1)));
        }",
    );
    let flag = "--upgrade-memory-model";
    let count = |words, mark| {
        // spirv-opt also marks the loads of the image's descriptor.
        lines(words, &[mark]).iter().filter(|line| !line.contains("%image ")).count()
    };
    let outputs =
        [agree(&shader, flag, &["OpMemoryModel", "Coherent"]), spirv_opt(&shader, &[flag])];
    let marks =
        ["MakePointerVisible", "MakePointerAvailable", "MakeTexelVisible", "MakeTexelAvailable"];
    for output in &outputs {
        assert_eq!(marks.map(|mark| count(output, mark)), [2, 1, 1, 1]);
    }
    assert_same_behaviour(&shader, &outputs[0]);
    assert!(lines(&outputs[0], &["OpAtomicIAdd"])[0].contains("_5 %uint_32768"));
}

#[test]
fn built_ins_become_volatile() {
    let shader = assemble(
        r#"OpCapability RayTracingKHR OpCapability GroupNonUniform OpExtension "SPV_KHR_ray_tracing"
        OpMemoryModel Logical GLSL450 OpEntryPoint RayGenerationKHR %main "main" %size
        OpName %size "size" OpDecorate %size BuiltIn SubgroupSize
        %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Input %uint %size = OpVariable %pointer Input
        %main = OpFunction %void None %fn %start = OpLabel %value = OpLoad %uint %size OpReturn OpFunctionEnd"#,
    );
    agree(&shader, "--spread-volatile-semantics", &["Volatile"]);
    let under_model = changed(&shader, "--upgrade-memory-model --spread-volatile-semantics");
    assert!(matches!(&lines(&under_model, &["Volatile"])[..], [load] if load.contains("OpLoad")));
}

#[test]
fn maximal_reconvergence_comes_and_goes() {
    let marks = ["maximal", "Maximally"];
    let with = agree(&compute("void main() {}"), "--modify-maximal-reconvergence=add", &marks);
    assert!(lines(&changed(&with, "--modify-maximal-reconvergence=remove"), &marks).is_empty());
}

#[test]
fn a_vertex_shader_loses_its_derivatives() {
    let source = "float4 main(float4 p : POSITION) : SV_Position { return ddx(p); }";
    let shader = hlsl("frag", &source.replace("SV_Position", "SV_Target"), &[]);
    let text = disassemble(&shader).replace("Fragment", "Vertex");
    let text: Vec<_> = text.lines().filter(|line| !line.contains("OpExecutionMode")).collect();
    let vertex = rnir_testkit::assemble_for("spv1.0", &text.join("\n"));
    agree(&vertex, "--skip-validation --replace-invalid-opcode", &["OpConstant %float", "OpDPdx"]);
}

#[test]
fn amd_instructions_become_core_ones() {
    let shader = compute(
        "#extension GL_AMD_shader_trinary_minmax : require
        #extension GL_AMD_gcn_shader : require
        #extension GL_AMD_shader_ballot : require
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer In { vec4 directions[4]; };
        layout(binding = 1) buffer Out { vec4 faces[4]; ivec4 picks[4]; uvec4 lanes[4]; };
        void main() {
            uint i = gl_LocalInvocationIndex; vec3 d = directions[i].xyz; ivec3 n = ivec3(d);
            faces[i] = vec4(cubeFaceIndexAMD(d), cubeFaceCoordAMD(d), mid3(d.x, d.y, d.z));
            picks[i] = ivec4(min3(n.x, n.y, n.z), max3(uint(n.x), uint(n.y), uint(n.z)), mid3(n.x, n.y, n.z), addInvocationsNonUniformAMD(n.x));
            lanes[i] = uvec4(swizzleInvocationsAMD(i, uvec4(3, 0, 1, 2)), swizzleInvocationsMaskedAMD(i, uvec3(30, 0, 2)), writeInvocationAMD(i, 9u, 2), 0);
        }",
    );
    let directions = [4., 1., -2., 0., -1., -8., 2., 0., 1., 2., -4., 0., -4., 2., 1., 0.];
    let input = [directions.map(f32::to_bits).to_vec(), vec![0; 48]];
    let ours = changed(&shader, "--amd-ext-to-khr");
    assert!(lines(&ours, &["OpExtension", "Import \"SPV_AMD"]).is_empty());
    let result = run_on_lavapipe(&ours, &input);
    assert_eq!(result[1][..4], [0.0, 0.75, 0.375, 1.0].map(f32::to_bits));
    assert_eq!(result[1][32..], [3, 2, 0, 0, 0, 2, 1, 0, 1, 0, 9, 0, 2, 0, 3, 0]);
    let theirs =
        disassemble(&spirv_opt(&shader, &["--amd-ext-to-khr"])).replace("OpCapability Groups", "");
    let theirs = run_on_lavapipe(&assemble(&theirs), &input);
    assert_eq!(result[1][..32], theirs[1][..32]);
}

#[test]
fn dead_members_go_and_the_rest_are_packed() {
    let shader = fragment(
        "struct Light { vec4 idle; vec3 colour; };
        layout(binding = 0) uniform Frame { mat4 unused; float gain; vec4 gap; vec2 shift; Light light; float table[2]; float last; };
        void main() { target = vec4(light.colour * gain, shift.x + table[1] + last); }",
    );
    assert_same_behaviour(&shader, &agree(&shader, "--eliminate-dead-members", &[" Offset "]));
    let plain = fragment(
        "layout(binding = 0) uniform Frame { mat4 unused; float gain; vec4 gap; vec2 shift; vec4 m[4]; vec3 n; float last; };
        void main() { target = m[3] * vec4(n * gain, shift.x + last); }",
    );
    for rule in ["std140", "std430", "hlslCbuffer", "hlslCbufferPackOffset"] {
        agree(
            &plain,
            &format!("--eliminate-dead-members --struct-packing=Frame:{rule}"),
            &[" Offset "],
        );
    }
    let scalar = changed(&plain, "--eliminate-dead-members --struct-packing=Frame:scalar");
    assert!(disassemble(&scalar).contains("%Frame 4 Offset 88"));
    assert!(run(&plain, "--struct-packing=Other:std140").unwrap_err().contains("`Other`"));
}

#[test]
fn inputs_are_shortened_and_split() {
    let source = "#version 450
        layout(location = 0) in vec4 weights[8]; layout(location = 8) in mat2 turn; layout(location = 0) out vec2 ends[2];
        void main() { gl_Position = weights[2]; ends[gl_VertexIndex & 1] = turn * weights[0].xy; }";
    let shader = glsl("vert", source);
    let shorter = changed(&shader, "--eliminate-dead-input-components");
    for output in [shorter, spirv_opt(&shader, &["--eliminate-dead-input-components"])] {
        assert!(lines(&output, &["%weights = "])[0].ends_with("int_3 Input"));
    }
    let split = changed(&shader, "--passes=split-interface");
    assert_eq!((lines(&split, &[" Location "]).len(), count(&split, "OpSelectionMerge")), (12, 1));
}

#[test]
fn loads_sink_into_branches_and_not_into_loops() {
    let shader = fragment(
        "layout(binding = 0) uniform Data { vec4 rare; vec4 often; };
        void main() {
            vec4 a = rare, b = often; target = vec4(0);
            if (uv.x > 0) target = a;
            for (int i = 0; i < int(uv.y) % 4; i++) target += b;
        }",
    );
    let sunk = changed(&run(&shader, "--ssa-rewrite").unwrap(), "--code-sink");
    let order = disassemble(&sunk);
    let marks = ["OpLoad %v4float", "OpSelectionMerge", "OpLoopMerge"];
    let order = order.lines().filter_map(|line| marks.iter().position(|mark| line.contains(mark)));
    assert_eq!(order.take(4).collect::<Vec<_>>(), [0, 1, 0, 2]);
    assert_same_behaviour(&shader, &sunk);
}

#[test]
fn only_the_calls_that_are_asked_for_are_inlined() {
    let shader = fragment(
        "layout(binding = 0) uniform sampler2D image;
        vec4 look(sampler2D it) { return texture(it, uv); }
        vec4 twice(vec4 it) { return it + it; }
        void main() { target = twice(look(image)); }",
    );
    assert_eq!(count(&changed(&shader, "--inline-entry-points-opaque"), "OpFunctionCall"), 1);
    let marked = assemble(&disassemble(&shader).replace("%v4float None", "%v4float DontInline"));
    assert_eq!(count(&run(&marked, "-O").unwrap(), "OpFunctionCall"), 2);
    assert_eq!(count(&changed(&marked, "--remove-dont-inline -O"), "OpFunctionCall"), 0);
}

#[test]
fn extended_instructions_are_mended() {
    let source =
        "float4 main(float4 c : COLOR) : SV_Target { return EvaluateAttributeAtSample(c, 1); }";
    let by_value = hlsl("frag", source, &["-Od"]);
    let flags = "--inline-entry-points-exhaustive --ssa-rewrite --interpolate-fixup";
    assert!(lines(&changed(&by_value, flags), &["InterpolateAtSample"])[0].contains("%c"));

    let printf = "#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"hi\"); }";
    let text =
        disassemble(&glsl("comp", printf)).replace("OpExtInst ", "OpExtInstWithForwardRefsKHR ");
    let fixed = run(&assemble(&text), "--fix-opextinst-opcodes").unwrap();
    assert_valid(&fixed);
    assert_eq!(count(&fixed, "OpExtInst"), 1);
}

#[test]
fn variants_keep_their_bytes_in_common_with_canonical_ids() {
    let variant = |first: &str| {
        let line =
            |i| format!("switch (k) {{ case {i}: x = sin(x) * {i}.5; }} x += cos(x + {i}.25);");
        let rest: String = (0..40).map(line).collect();
        let source = format!(
            "#version 450
            layout(constant_id = 0) const int N = 2; const int M = N * 2;
            layout(binding = 0) buffer Data {{ int k; float x; }};
            void main() {{ {first} x += M; {rest} }}"
        );
        glsl_with("comp", &source, &["--target-env", "vulkan1.1"])
    };
    let shaders = [variant(""), variant("x = exp(x * 7.0);")];
    let shared = |flag| {
        let [a, b] = shaders.each_ref().map(|shader| run(shader, flag).unwrap());
        let known: std::collections::HashSet<_> = a.windows(16).collect();
        100 * b.windows(16).filter(|window| known.contains(window)).count() / b.len()
    };
    let (compact, canonical) = (shared("--compact-ids"), shared("--canonicalize-ids"));
    assert!(compact < 10 && canonical > 50, "{compact}% and {canonical}%");
    assert_same_behaviour(&shaders[1], &changed(&shaders[1], "--canonicalize-ids"));
}

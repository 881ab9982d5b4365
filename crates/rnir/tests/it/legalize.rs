//! Legalization of what HLSL front ends write.

use rnir_testkit::{
    assemble, assert_valid, count_opcode, disassemble, hlsl, run_on_lavapipe, validate,
};

use crate::transforms::run;

/// The legal form of a shader that is not, which `-O` must find too if the shader says that it is HLSL.
#[track_caller]
fn legal(illegal: &[u32]) -> Vec<u32> {
    assert!(validate(illegal).is_err());
    if disassemble(illegal).contains("OpSource HLSL") {
        assert_valid(&run(illegal, "-O").unwrap());
    }
    let output = run(illegal, "--legalize-hlsl").unwrap();
    assert_valid(&output);
    output
}

/// A fragment shader whose `main` has this body.
fn pixel(declarations: &str, body: &str) -> Vec<u32> {
    let source = format!(
        "Texture2D wood : register(t0), stone : register(t1), maps[4] : register(t2);
        SamplerState smooth : register(s6), sharp : register(s7);
        cbuffer Choice : register(b8) {{ uint k; float4 table[6]; }};
        {declarations}
        float4 main(float2 uv : TEXCOORD) : SV_Target {{ {body} }}"
    );
    hlsl("frag", &source, &["-Od"])
}

fn counts<const N: usize>(words: &[u32], opcodes: [&str; N]) -> [usize; N] {
    let assembly = disassemble(words);
    opcodes.map(|opcode| count_opcode(&assembly, opcode))
}

const SAMPLES: [&str; 2] = ["OpImageSampleImplicitLod", "OpImageSampleExplicitLod"];

#[test]
fn a_choice_of_textures_and_samplers_becomes_a_choice_of_samples() {
    let body = "Texture2D t = wood; SamplerState s = smooth;
        if (k > 1) t = maps[k & 3]; if (k == 7) s = sharp;
        return t.Sample(s, uv);";
    assert_eq!(counts(&legal(&pixel("", body)), SAMPLES), [4, 0]);
    // Where a quad may disagree, the gradients are taken before it parts.
    let divergent =
        legal(&pixel("", &body.replace("k > 1", "uv.x > 0.5").replace("k == 7", "false")));
    assert_eq!((counts(&divergent, SAMPLES), counts(&divergent, ["OpDPdx"])), ([0, 2], [1]));
}

#[test]
fn textures_may_live_in_arrays_structs_statics_and_loops() {
    for (declarations, body, samples) in [
        ("", "Texture2D all[3]; all[0] = wood; all[1] = stone; all[2] = maps[2];
            return all[k % 3].Sample(smooth, uv);", 3),
        (
            "static Texture2D current; void pick() { if (k > 2) current = wood; else current = stone; }",
            "pick(); return current.Sample(smooth, uv);",
            2,
        ),
        (
            "struct Layer { float gain; Texture2D image; };
            Layer make() { Layer it = { 1, stone }; if (k > 4) { it.gain = 5; return it; } return it; }",
            "Layer it = make(); return it.image.Sample(sharp, uv) * it.gain;",
            1,
        ),
        (
            "",
            "Texture2D a = wood, b = stone; float4 sum = 0;
            for (uint i = 0; i < k; i++) { sum += a.Sample(smooth, uv); Texture2D c = a; a = b; b = c; }
            return sum;",
            2,
        ),
    ] {
        assert_eq!(counts(&legal(&pixel(declarations, body)), SAMPLES), [samples, 0], "{body}");
    }
}

#[test]
fn copies_of_uniforms_and_descriptors_are_not_made() {
    let shader = pixel(
        "float4 look(Texture2D images[4], float2 at) { return images[k & 3].Sample(smooth, at); }",
        "float4 mine[6]; [loop] for (int i = 0; i < 6; i++) mine[i] = table[i];
        return look(maps, uv) * mine[k % 6];",
    );
    let assembly = disassemble(&legal(&shader));
    assert!(!assembly.contains("_ptr_Function") && !assembly.contains("OpSwitch"), "{assembly}");
}

#[test]
fn a_copy_that_differs_from_its_original_stays() {
    for change in ["mine[k & 1] = 9;", "mine[2] = table[3];", "mine[3].y = table[3].x;"] {
        let body = format!("float4 mine[6] = table; {change} return mine[(k >> 1) % 6];");
        let shader = pixel("", &body);
        let [before, after] = ["--compact-ids", "--legalize-hlsl"]
            .map(|flag| rnir::read(&rnir_testkit::to_bytes(&run(&shader, flag).unwrap())).unwrap());
        assert_ne!(rnir::interp::compare(&before, &after).unwrap(), 0);
    }
}

#[test]
fn atomics_find_their_image_through_a_choice() {
    let source = "RWTexture2D<uint> even : register(u0), odd : register(u1);
        void mark(RWTexture2D<uint> image, uint2 at) { InterlockedOr(image[at], 4); }
        [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            RWTexture2D<uint> chosen = even; if (id.z & 1) chosen = odd; mark(chosen, id.xy);
        }";
    let output = legal(&hlsl("comp", source, &["-Od"]));
    assert_eq!(counts(&output, ["OpImageTexelPointer", "OpAtomicOr"]), [2, 2]);
}

/// Two buffers of three integers, as DXC declares them, and a `main` with this code.
fn buffers(declarations: &str, code: &str) -> Vec<u32> {
    assemble(&format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %a %b OpExecutionMode %main LocalSize 1 1 1
        OpSource HLSL 600 OpName %alias "alias"
        OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0 OpDecorate %Array ArrayStride 4
        OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 0 OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 1
        %void = OpTypeVoid %fn = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %two = OpConstant %uint 2 %three = OpConstant %uint 3
        %Array = OpTypeArray %uint %three %Data = OpTypeStruct %Array
        %pData = OpTypePointer StorageBuffer %Data %pUint = OpTypePointer StorageBuffer %uint
        %pArray = OpTypePointer StorageBuffer %Array %pAlias = OpTypePointer Function %pData
        %a = OpVariable %pData StorageBuffer %b = OpVariable %pData StorageBuffer
        {declarations}
        %main = OpFunction %void None %fn %start = OpLabel %alias = OpVariable %pAlias Function
        {code} OpReturn OpFunctionEnd"#
    ))
}

#[test]
fn a_choice_of_buffers_reaches_the_right_one() {
    let shader = buffers(
        "",
        "%first = OpAccessChain %pUint %a %zero %zero %k = OpLoad %uint %first %c = OpIEqual %bool %k %one
        OpStore %alias %a OpSelectionMerge %merge None OpBranchConditional %c %then %merge
        %then = OpLabel OpStore %alias %b OpBranch %merge
        %merge = OpLabel %chosen = OpLoad %pData %alias
        %cell = OpAccessChain %pUint %chosen %zero %k %last = OpAccessChain %pUint %b %zero %two
        %d = OpIEqual %bool %k %two %target = OpSelect %pUint %d %last %cell OpStore %target %three",
    );
    let output = legal(&shader);
    let after = |k| run_on_lavapipe(&output, &[vec![k, 0, 0], vec![0; 3]]);
    assert_eq!(after(0), [[3, 0, 0], [0, 0, 0]]);
    assert_eq!(after(1), [[1, 0, 0], [0, 3, 0]]);
    assert_eq!(after(2), [[2, 0, 0], [0, 0, 3]]);
}

#[test]
fn a_buffer_that_is_never_assigned_is_named() {
    let code = "%chosen = OpLoad %pData %alias %cell = OpAccessChain %pUint %chosen %zero %one OpStore %cell %two";
    let error = run(&buffers("", code), "--legalize-hlsl").unwrap_err();
    assert!(error.contains("in `alias` cannot be traced to a descriptor"), "{error}");
}

#[test]
fn a_parameter_takes_the_storage_class_and_layout_of_its_argument() {
    let shader = buffers(
        "%Plain = OpTypeArray %uint %three %pPlain = OpTypePointer Function %Plain
        %pLocal = OpTypePointer Function %uint %turnFn = OpTypeFunction %void %pPlain
        %turn = OpFunction %void DontInline %turnFn %p = OpFunctionParameter %pPlain %entry = OpLabel
        %old = OpLoad %Plain %p %x = OpCompositeExtract %uint %old 0 %new = OpCompositeInsert %Plain %x %old 2
        OpStore %p %new %cell = OpAccessChain %pLocal %p %zero OpStore %cell %three OpReturn OpFunctionEnd",
        "%array = OpAccessChain %pArray %b %zero %call = OpFunctionCall %void %turn %array",
    );
    assert!(run(&shader, "--compact-ids").is_err());
    for flags in ["--legalize-hlsl", "-O", "--fix-storage-class -O"] {
        let output = run(&shader, flags).unwrap();
        assert_eq!(run_on_lavapipe(&output, &[vec![0; 3], vec![7, 8, 9]])[1], [3, 8, 7], "{flags}");
    }
}

#[test]
fn critical_sections_merge_and_end_before_each_return() {
    let section = "OpBeginInvocationInterlockEXT OpStore %out %half OpEndInvocationInterlockEXT";
    let shader = assemble(&format!(
        r#"OpCapability Shader OpCapability FragmentShaderPixelInterlockEXT
        OpExtension "SPV_EXT_fragment_shader_interlock" OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out %front
        OpExecutionMode %main OriginUpperLeft OpExecutionMode %main PixelInterlockOrderedEXT
        OpDecorate %out Location 0 OpDecorate %front BuiltIn FrontFacing
        %void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32 %half = OpConstant %float 0.5
        %bool = OpTypeBool %pIn = OpTypePointer Input %bool %pOut = OpTypePointer Output %float
        %front = OpVariable %pIn Input %out = OpVariable %pOut Output
        %main = OpFunction %void None %fn %start = OpLabel %c = OpLoad %bool %front
        OpSelectionMerge %merge None OpBranchConditional %c %then %merge
        %then = OpLabel {section} OpReturn
        %merge = OpLabel {section} {section} OpReturn OpFunctionEnd"#
    ));
    let assembly = disassemble(&run(&shader, "--passes=place-interlocks").unwrap());
    let marks = ["OpBeginInvocation", "OpBranchConditional", "OpEndInvocation", "OpReturn"];
    let order = assembly.lines().filter_map(|line| marks.iter().position(|it| line.contains(it)));
    assert_eq!(order.collect::<Vec<_>>(), [0, 1, 2, 3, 2, 3]);
}

#[test]
fn what_glslang_gets_wrong_in_dead_code_and_integer_matrices_is_mended() {
    let source = "cbuffer Idle : register(b1) { float1x1 single; }; RWStructuredBuffer<int> data : register(u0);
        Texture2D image : register(t2); SamplerState smooth : register(s3);
        [numthreads(1, 1, 1)] void main() {
            float3x3 m = 1; float3 unused = m._21_12_31;
            int2 shift = data[1]; image.GatherRed(smooth, 0, shift, shift, shift, shift);
            int2x2 table = { 5, 6, 7, 8 }; data[0] = table[data[0]][1];
        }";
    let shader = hlsl("comp", source, &["-Od"]);
    assert!(run(&shader, "--compact-ids").is_err());
    let output = run(&shader, "--legalize-hlsl").unwrap();
    assert_eq!(run_on_lavapipe(&output, &[vec![1, 0]]), [[8, 0]]);
}

#[test]
fn a_type_may_stand_for_one_with_another_layout() {
    let shader = buffers(
        "%Plain = OpTypeArray %uint %three %pPlain = OpTypePointer Function %Plain",
        "%from = OpAccessChain %pPlain %a %zero %all = OpLoad %Plain %from
        %to = OpAccessChain %pArray %b %zero OpStore %to %all",
    );
    assert_eq!(run_on_lavapipe(&legal(&shader), &[vec![4, 5, 6], vec![0; 3]])[1], [4, 5, 6]);
}

#[test]
fn an_atomic_on_an_image_that_is_never_assigned_is_named() {
    let source =
        "[numthreads(1, 1, 1)] void main() { RWBuffer<uint> lost; InterlockedOr(lost[0], 4); }";
    let error = run(&hlsl("comp", source, &["-Od"]), "--legalize-hlsl").unwrap_err();
    assert!(error.contains("in `lost` cannot be traced"), "{error}");
}

#[test]
fn a_static_alias_of_old_style_buffers_serves_several_entry_points() {
    let entry = |name: &str, buffer: &str| {
        format!(
            "%{name} = OpFunction %void None %fn %{name}0 = OpLabel OpStore %alias %{buffer}
            %{name}1 = OpFunctionCall %void %bump OpReturn OpFunctionEnd"
        )
    };
    let text = format!(
        r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpEntryPoint GLCompute %other "other"
        OpExecutionMode %main LocalSize 1 1 1 OpExecutionMode %other LocalSize 1 1 1
        OpDecorate %Data BufferBlock OpMemberDecorate %Data 0 Offset 0
        OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 0 OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 1
        %void = OpTypeVoid %fn = OpTypeFunction %void %uint = OpTypeInt 32 0 %bool = OpTypeBool
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %Data = OpTypeStruct %uint
        %pData = OpTypePointer Uniform %Data %pUint = OpTypePointer Uniform %uint %pAlias = OpTypePointer Private %pData
        %a = OpVariable %pData Uniform %b = OpVariable %pData Uniform %alias = OpVariable %pAlias Private
        %bump = OpFunction %void None %fn %start = OpLabel
        %flag = OpAccessChain %pUint %a %zero %k = OpLoad %uint %flag %c = OpIEqual %bool %k %zero
        OpSelectionMerge %merge None OpBranchConditional %c %then %merge
        %then = OpLabel OpStore %alias %b OpBranch %merge
        %merge = OpLabel %chosen = OpLoad %pData %alias %cell = OpAccessChain %pUint %chosen %zero
        %old = OpAtomicIAdd %uint %cell %one %zero %one OpReturn OpFunctionEnd {} {}"#,
        entry("main", "a"),
        entry("other", "b")
    );
    let output = legal(&rnir_testkit::assemble_for("spv1.0", &text));
    assert_eq!(run_on_lavapipe(&output, &[vec![0], vec![5]]), [[0], [6]]);
    assert_eq!(run_on_lavapipe(&output, &[vec![2], vec![5]]), [[3], [5]]);
}

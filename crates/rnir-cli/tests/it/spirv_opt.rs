//! spirv-opt's command line, beside the real program.

use rnir_testkit::{count_opcode, hlsl, to_bytes};

use crate::flags::OPTIONAL_PARTS;
use crate::sandbox::{LIGHTING, Sandbox};

/// Has `./spirv-opt`, which is rnir, while `spirv-opt` is the real one.
fn linked() -> Sandbox {
    let s = Sandbox::new();
    s.ok("ln -s \"$(command -v rnir)\" spirv-opt");
    s
}

/// Asserts that each of `marks` is in both programs' outputs or in neither, and returns which are.
#[track_caller]
fn agree(s: &Sandbox, flags: &str, marks: &[&'static str]) -> Vec<&'static str> {
    s.ok(&format!("./spirv-opt {flags} in.spv -o ours && spirv-opt {flags} in.spv -o theirs 2>&1"));
    let [ours, theirs] = ["ours", "theirs"].map(|name| {
        let assembly = s.assembly(name);
        marks.iter().copied().filter(|mark| assembly.contains(mark)).collect::<Vec<_>>()
    });
    assert_eq!(ours, theirs, "{flags}");
    ours
}

#[test]
fn flags_keep_and_remove_what_the_real_ones_do() {
    let s = linked();
    s.put("a.frag", OPTIONAL_PARTS).ok("glslang -V --quiet a.frag -o in.spv");
    let marks = [
        "Binding 0",
        "%idle_input",
        "SpecId 0",
        "SpecId 2",
        "OpName",
        "OpSpecConstantOp",
        "OpFunctionCall",
    ];
    assert_eq!(agree(&s, "", &marks), marks);
    for flags in [
        "-O",
        "-Os --target-env=vulkan1.0 --scalar-block-layout --validate-after-all",
        "-O --preserve-bindings",
        "--preserve-interface -O",
        "-O --preserve-spec-constants",
        "--strip-debug --skip-validation",
        "--inline-entry-points-exhaustive",
        "--eliminate-dead-code-aggressive",
        "--eliminate-dead-code-aggressive --preserve-bindings",
        "--eliminate-dead-const",
        "--freeze-spec-const --fold-spec-const-op-composite",
        "--ccp --ssa-rewrite --scalar-replacement=0 --simplify-instructions --compact-ids",
    ] {
        agree(&s, flags, &marks);
    }
    let listed = |flags| {
        s.ok(&format!("./spirv-opt {flags} in.spv -o ours"));
        s.assembly("ours")
            .lines()
            .any(|line| line.starts_with("OpEntryPoint") && line.contains("%idle_input"))
    };
    assert!(listed("") && !listed("--remove-unused-interface-variables"));
}

#[test]
fn defaults_of_specialization_constants_can_be_set_and_frozen() {
    let s = linked();
    s.put("a.frag", OPTIONAL_PARTS).ok("glslang -V --quiet a.frag -o in.spv");
    let set = "--set-spec-const-default-value '0:true 1:-2 9:1'";
    let marks = ["OpSpecConstantTrue", "OpSpecConstant %int -2", "Exp", "%float_n14"];
    assert_eq!(agree(&s, set, &marks), marks[..3]);
    assert_eq!(
        agree(&s, &format!("{set} --freeze-spec-const --fold-spec-const-op-composite -O"), &marks),
        marks[2..]
    );
    // The order counts.
    assert_eq!(agree(&s, &format!("--freeze-spec-const {set} -O"), &marks), [""; 0]);
}

#[test]
fn stripping_drops_what_the_real_one_drops() {
    let s = linked();
    let source = "#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"hi\"); }";
    s.put("a.comp", source).ok("glslang -V --quiet a.comp -o in.spv");
    let marks = ["NonSemantic.DebugPrintf", "SPV_KHR_non_semantic_info", "OpName"];
    assert_eq!(agree(&s, "--strip-debug", &marks), marks[..2]);
    assert_eq!(agree(&s, "--strip-nonsemantic", &marks), marks[2..]);

    let source = "RWStructuredBuffer<uint> counted;\nfloat4 main(float4 c : COLOR) : SV_Target { counted[counted.IncrementCounter()] = 1; return c; }";
    s.put(
        "in.spv",
        to_bytes(&hlsl("frag", source, &["-fhlsl_functionality1", "--auto-map-bindings"])),
    );
    let marks = ["UserSemantic", "CounterBuffer", "SPV_GOOGLE_hlsl_functionality1"];
    // glslang declares the counter after its buffer, which spirv-val refuses.
    let kept = s.ok("./spirv-opt --strip-debug in.spv -o - | spirv-dis");
    assert!(marks.iter().all(|mark| kept.contains(mark)), "{kept}");
    assert_eq!(agree(&s, "--strip-reflect --skip-validation", &marks), [""; 0]);
}

#[test]
fn debug_information_stays_unless_it_is_stripped() {
    let s = linked();
    s.put("a.frag", OPTIONAL_PARTS).ok("glslang -V -gVS --quiet a.frag -o in.spv");
    s.ok("./spirv-opt -O in.spv -o a.spv && ./spirv-opt --strip-nonsemantic in.spv -o b.spv");
    assert!(s.assembly("a.spv").contains("DebugLine"));
    assert!(!s.assembly("b.spv").contains("Debug") && !s.assembly("b.spv").contains("OpLine"));
}

#[test]
fn unused_declarations_go_when_asked() {
    let s = linked();
    let source = "OpCapability Shader OpCapability Float64 OpCapability Int64 OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
        OpName %idle \"idle_function\" OpName %spare \"idle_variable\"
        %void = OpTypeVoid %fn = OpTypeFunction %void %long = OpTypeInt 64 0 %one = OpConstant %long 1
        %pointer = OpTypePointer Workgroup %long %used = OpVariable %pointer Workgroup %spare = OpVariable %pointer Workgroup
        %idle = OpFunction %void None %fn %a = OpLabel OpReturn OpFunctionEnd
        %main = OpFunction %void None %fn %b = OpLabel OpStore %used %one OpReturn OpFunctionEnd";
    s.put("in.spv", to_bytes(&rnir_testkit::assemble_for("spv1.3", source)));
    let marks = ["Float64", "idle_function", "idle_variable", "Int64"];
    for (gone, flag) in
        ["--trim-capabilities", "--eliminate-dead-functions", "--eliminate-dead-variables"]
            .iter()
            .enumerate()
    {
        let left = agree(&s, flag, &marks);
        assert!(left.len() == 3 && !left.contains(&marks[gone]), "{flag}: {left:?}");
    }
}

#[test]
fn hlsl_becomes_legal() {
    let source = "Texture2D images[2] : register(t0); SamplerState smooth : register(s1);
        RWStructuredBuffer<float> totals : register(u2);
        struct Material { Texture2D image; SamplerState filter; float gain; };
        Material pick(int i) { Material m; m.image = images[i]; m.filter = smooth; m.gain = i + 2; return m; }
        float4 shade(Material m, float2 uv) { return m.image.Sample(m.filter, uv) * m.gain; }
        void note(RWStructuredBuffer<float> sums, float x) { sums[0] += x; }
        float4 main(float2 uv : TEXCOORD) : SV_Target {
            Material both[2] = { pick(0), pick(1) };
            float4 sum = 0;
            [unroll] for (int i = 0; i < 2; i++) sum += shade(both[i], uv);
            note(totals, sum.x);
            return sum;
        }";
    let illegal = hlsl("frag", source, &["-Od"]);
    assert!(rnir_testkit::validate(&illegal).is_err());
    let s = linked();
    s.put("in.spv", to_bytes(&illegal)).ok("./spirv-opt --legalize-hlsl in.spv -o out.spv");
    assert_eq!(count_opcode(&s.assembly("out.spv"), "OpImageSampleImplicitLod"), 2);
}

#[test]
fn streams_configuration_files_and_the_subcommand_give_the_same() {
    let s = linked();
    s.put("a.spv", LIGHTING).put("flags", "\u{feff}# Release.\r\n-O\t--strip-debug\r\n");
    s.ok("./spirv-opt -O --strip-debug a.spv -o expected && rnir spirv-opt -Oconfig=flags - -o - < a.spv > b");
    s.ok("./spirv-opt -o c.nir -Oconfig=flags < a.spv && ./spirv-opt a.spv -o a.spv --strip-debug -O");
    for name in ["a.spv", "b", "c.nir"] {
        assert_eq!(s.get(name), s.get("expected"), "{name}");
    }
}

#[test]
fn mistakes_end_with_status_1() {
    let s = linked();
    s.put("a.frag", OPTIONAL_PARTS).put("again", "-Oconfig=again");
    s.ok("glslang -V --quiet --target-env vulkan1.3 a.frag -o a.spv");
    for (arguments, message) in [
        ("a.spv", "-o required"),
        ("a.spv a.spv -o b", "more than one input"),
        ("a.spv -o b -O3", "unknown flag -O3"),
        ("a.spv -o b --strip-debug=1 --fine", "unknown flag"),
        ("a.spv -o b --target-env=vulkan1.1", "SPIR-V 1.6 is too new for vulkan1.1"),
        ("a.spv -o b --max-id-bound=5", "bound"),
        ("a.spv -o b -Oconfig=again", "inside a configuration file"),
        ("a.spv -o b --set-spec-const-default-value STEPS:1", "ID:VALUE"),
        ("a.frag -o b", "GLSL"),
    ] {
        s.fails(&format!("./spirv-opt {arguments}"), &[message]);
        assert!(!s.path("b").exists());
        s.fails(&format!("spirv-opt {arguments}"), &[]);
        s.ok("rm -f b");
    }
    s.fails(
        "rnir spirv-opt a.spv -o b --workaround-1209",
        &["cannot give the effect of --workaround-1209"],
    );
    assert!(!s.path("b").exists());
}

#[test]
fn every_flag_of_the_real_one_is_known_and_documented() {
    let s = linked();
    s.put("a.spv", LIGHTING);
    let (help, manual) =
        (s.ok("rnir spirv-opt --help"), include_str!("../../../../docs/spirv-opt.md"));
    let theirs = s.ok("spirv-opt --help");
    let flags = theirs.lines().filter(|line| line.starts_with("  --"));
    for flag in flags.filter_map(|line| line.trim().split([' ', '=', '[']).next()) {
        assert!(help.contains(flag) && manual.contains(flag), "{flag}");
        let run = s.sh(&format!("./spirv-opt a.spv -o b.spv {flag}"));
        assert!(
            matches!(run.status, Some(0 | 1)) && !run.stderr.contains("unknown"),
            "{flag}: {run:#?}"
        );
    }
}

#[test]
fn default_values_are_read_as_spirv_opt_reads_them() {
    let s = Sandbox::new();
    s.put(
        "a.comp",
        "#version 450
        layout(constant_id = 0) const int count = 1;
        layout(constant_id = 17) const float scale = 1.0;
        layout(binding = 0) buffer Result { float result; };
        void main() { result = scale * count; }",
    );
    s.ok("rnir convert a.comp -o a.spv");
    for values in ["0:017 17:010", "0:0xfffffffe 0x11:-0", "0:-0x7f 021:0x1.8p-3", "0:-0 17:1e3"] {
        let flag = format!("--set-spec-const-default-value '{values}' a.spv");
        s.ok(&format!("spirv-opt {flag} -o theirs.spv && rnir spirv-opt {flag} -o ours.spv"));
        let [theirs, ours] = ["theirs.spv", "ours.spv"].map(|name| {
            let assembly = s.assembly(name);
            let lines = assembly.lines().filter(|line| line.contains("OpSpecConstant "));
            lines.map(String::from).collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!((&ours, ours.len()), (&theirs, 2), "{values}");
    }
    let too_large = "rnir spirv-opt --set-spec-const-default-value 0:4294967295 a.spv -o b.spv";
    s.fails(too_large, &["cannot hold 4294967295"]);
}

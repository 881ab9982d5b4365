//! GLSL, HLSL and WGSL as input.

use crate::sandbox::Sandbox;

const USES_HEADER: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"base.glsl\"
layout(location = 0) out float color;
void main() { color = BASE * GAIN; }";

#[test]
fn glsl_takes_macros_includes_and_a_depfile() {
    let s = Sandbox::new();
    s.put("a b.FRAG", USES_HEADER).put("inc $/base.glsl", "const float BASE = 3.0;\n");
    s.ok("rnir opt 'a b.FRAG' -DGAIN=7.0 -I 'inc $' -o 'o#.spv' --depfile o.d --target-env vulkan1.1");
    assert!(s.assembly("o#.spv").contains("OpStore %color %float_21"));
    assert_eq!(s.get("o#.spv")[4..8], [0, 3, 1, 0]);
    assert_eq!(s.get("o.d"), b"o\\#.spv: a\\ b.FRAG inc\\ $$/base.glsl\n");
}

#[test]
fn the_output_holds_no_path() {
    let s = Sandbox::new();
    for folder in ["here", "over/there"] {
        s.put(format!("{folder}/a.frag"), USES_HEADER)
            .put(format!("{folder}/base.glsl"), "#define BASE 2.0\n");
        s.ok(&format!("rnir opt $PWD/{folder}/a.frag -D GAIN=1.0 -o {folder}/a.spv"));
    }
    assert_eq!(s.get("here/a.spv"), s.get("over/there/a.spv"));
    assert_eq!(s.get("here/a.spv")[4..8], [0, 6, 1, 0]);
}

#[test]
fn stage_and_entry_can_be_given() {
    let s = Sandbox::new();
    s.put("a.hlsl", "float4 shade(float2 uv : TEXCOORD) : SV_Target { return uv.xyxy; }");
    s.fails("rnir opt a.hlsl -o a.spv", &["a.hlsl", "does not say the stage"]);
    s.fails("rnir opt a.hlsl --stage frag -o a.spv", &["no function `main`"]);
    assert_eq!(s.sh("rnir opt a.hlsl --stage frag --entry shade -o a.spv").status, Some(0));
    assert!(s.assembly("a.spv").contains("OpEntryPoint Fragment %shade \"shade\""));

    s.put("kernel.txt", "#version 450\nvoid main() {}");
    s.ok("rnir opt kernel.txt --stage comp --entry go -o b.spv");
    assert!(s.assembly("b.spv").contains("\"go\""));
}

#[test]
fn glslang_speaks_for_itself() {
    let s = Sandbox::new();
    s.put("a.vert", "#version 450\nvoid main() { nonsense = 1; }");
    s.fails(
        "rnir opt a.vert --front-end glslang -o a.spv",
        &["ERROR: a.vert:2: 'nonsense' : undeclared identifier"],
    );
    s.fails(
        "r=$(command -v rnir); PATH=/nowhere $r opt a.vert --front-end glslang -o a.spv",
        &["cannot find glslang", "install"],
    );
    assert_eq!(s.list(""), ["a.vert"]);
}

#[test]
fn wgsl_depends_on_its_feature() {
    let s = Sandbox::new();
    s.put(
        "a.wgsl",
        "override gain: f32 = 1; @fragment fn paint() -> @location(0) f32 { return gain * 3; }",
    );
    if cfg!(feature = "wgsl") {
        s.ok("rnir opt a.wgsl -D gain=7 --entry paint -o a.spv");
        assert!(s.assembly("a.spv").contains("%float_21"));
        s.put("b.wgsl", "fn f() { g(); }").fails("rnir opt b.wgsl -o b.spv", &["b.wgsl:1:10"]);
    } else {
        s.fails("rnir opt a.wgsl -o a.spv", &["--features wgsl"]);
    }
}

#[test]
#[cfg(feature = "wgsl")]
fn wgsl_clamps_indices_and_names_overrides_that_have_an_id() {
    let s = Sandbox::new();
    s.put(
        "a.wgsl",
        "@id(12) override gain: f32 = 1;
        @fragment fn paint(@location(0) @interpolate(flat) at: u32) -> @location(0) f32 {
            var table = array(1.0, 2.0, 3.0, 4.0, 5.0, gain * 3);
            return table[at];
        }",
    );
    for name in ["gain", "12"] {
        s.ok(&format!("rnir opt a.wgsl -D {name}=7 -o a.spv"));
        let assembly = s.assembly("a.spv");
        let is_clamp = |line: &str| line.contains("UMin") && line.contains("%uint_5");
        assert!(assembly.contains("%float_21") && assembly.lines().any(is_clamp), "{assembly}");
    }
}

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
fn a_backslash_in_an_include_separates_folders() {
    let s = Sandbox::new();
    s.put("a.frag", USES_HEADER.replace("base.glsl", r"lib\base.glsl"));
    s.put("lib/base.glsl", "const float BASE = 3.0;\n");
    s.ok("rnir opt a.frag -DGAIN=7.0 -o a.spv --depfile a.d");
    assert_eq!(s.get("a.d"), b"a.spv: a.frag lib/base.glsl\n");
}

#[test]
fn a_macro_without_a_value_is_empty_in_both_front_ends() {
    let s = Sandbox::new();
    s.put("a.comp", "#version 450\nEXPORT void main() {}\n");
    s.ok("rnir opt a.comp -DEXPORT -o a.spv && rnir opt a.comp -DEXPORT --front-end glslang -o b.spv");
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

#[test]
fn only_a_foreign_extension_needs_glslang() {
    let s = Sandbox::new();
    s.put("a.frag", USES_HEADER).put("base.glsl", "#define BASE 2.0\n");
    s.put(
        "b.frag",
        "#version 450
        #extension GL_AMD_shader_trinary_minmax : require
        #include <base.glsl>
        layout(location = 0) in vec2 p;
        layout(location = 0) out float color;
        void main() { color = mid3(p.x, p.y, BASE); }",
    );
    s.ok("RNIR_GLSLANG=/nowhere rnir opt a.frag -D GAIN=1.0 -o a.spv");
    s.fails("RNIR_GLSLANG=/nowhere rnir opt b.frag -I . -o b.spv", &["cannot find"]);
    s.ok("rnir opt b.frag -I . -o b.spv");
    assert!(s.assembly("b.spv").contains("FMid3AMD"));
}

#[test]
fn a_folder_without_compiled_shaders_means_its_sources() {
    let s = Sandbox::new();
    s.put("src/lit.frag", USES_HEADER).put("src/sub/fog.frag.glsl", USES_HEADER);
    s.put("src/lit.comp", "#version 450\nvoid main() {}").put("src/mesh.glsl", "included");
    s.put("inc/base.glsl", "#define BASE 3.0\n");
    let line = "rnir opt src -I inc -D GAIN=7.0";
    s.ok(&format!("{line} -o one -j1 && {line} -o many -j3 && diff -r one many"));
    assert_eq!(s.list("one"), ["lit.comp.spv", "lit.frag.spv", "sub/fog.frag.spv"]);
    assert!(s.assembly("one/sub/fog.frag.spv").contains("%float_21"));

    s.put("inc/base.glsl", "#define BASE 4.0\n");
    let changed = s.ok(&format!(
        "touch -t 200001010000 old one/lit.*; {line} -o one; find one/lit.* -newer old"
    ));
    assert_eq!(changed, "one/lit.frag.spv\n");

    s.ok(&format!(
        "cp one/lit.comp.spv src/old.spv && {line} -o compiled && {line} -o both --sources"
    ));
    assert_eq!(s.list("compiled"), ["old.spv"]);
    assert_eq!(s.list("both"), s.list("one"));
    s.fails("rnir opt one --sources -o none", &["no sources"]);
}

#[test]
fn a_bad_source_in_a_folder_shows_its_errors_and_stops_no_other() {
    let s = Sandbox::new();
    s.put("src/a.comp", "#version 450\nvoid main() { oops(); }");
    s.put("src/b.comp", "#version 450\nvoid main() {}");
    s.fails("rnir opt src -o out", &["src/a.comp:2:15", "void main() { oops(); }"]);
    assert_eq!(s.list("out"), ["b.comp.spv"]);
}

#[test]
fn a_header_holds_the_words_for_c() {
    let s = Sandbox::new();
    s.put("a.comp", "#version 450\nvoid main() {}");
    s.ok("for o in a.spv default.h 2d.comp.spv.h; do rnir opt a.comp -o $o; done");
    s.ok("rnir opt a.comp --array kWords -o - > named.inc");
    s.put(
        "main.c",
        "#include <stdio.h>
        #include \"default.h\"
        #include \"default.h\"
        #include \"2d.comp.spv.h\"
        #include \"named.inc\"
        int main(void) {
            fwrite(default_spv, sizeof default_spv, 1, stdout);
            fwrite(shader_2d_comp_spv, sizeof shader_2d_comp_spv, 1, stdout);
            fwrite(kWords, sizeof kWords, 1, stdout);
        }",
    );
    s.ok("cc -Wall -Werror main.c -o main && ./main > words");
    assert_eq!(s.get("words"), s.get("a.spv").repeat(3));
    assert_eq!(s.sh("rnir opt a.comp --array 1st -o a.h").status, Some(2));
}

//! `rnir glslc`. The names, rules and formats that are expected here are those of shaderc 2026.3.

use crate::sandbox::Sandbox;

const SHADER: &str = "#version 450
#include \"gain.glsl\"
layout(binding = 3) uniform Unused { float unused; };
layout(location = 0) out float color;
void main() { float local = GAIN; color = local * 3.0; }";

const WARNS: &str = "#version 450
layout(binding = 0) writeonly buffer B { int i; };
void main() { i += 1; }";

fn project() -> Sandbox {
    let s = Sandbox::new();
    s.put("src/a.frag", SHADER).put("b.frag", SHADER).put("inc/gain.glsl", "#define GAIN 7.0");
    s
}

#[test]
fn outputs_and_rules_have_glslc_s_names() {
    for (flags, outputs, rule) in [
        ("src/a.frag", "a.spv", None),
        ("-c src/a.frag b.frag", "a.frag.spv b.frag.spv", None),
        ("-c -fshader-stage=fragment c.glsl", "c.spv", None),
        ("-fshader-stage=frag - -oout < b.frag", "out", None),
        ("-c -MD src/a.frag", "a.frag.spv a.frag.spv.d", Some("a.frag.spv")),
        ("-MD src/a.frag -o o.spv", "o.spv o.spv.d", Some("o.spv")),
        ("-MD -MF z.d -MT 'x $(y)' src/a.frag -o o.spv", "o.spv z.d", Some("x $(y)")),
    ] {
        let s = project();
        let before = s.put("c.glsl", SHADER).list("");
        s.ok(&format!("rnir glslc -I inc {flags}"));
        let mut new = s.list("");
        new.retain(|name| !before.contains(name));
        assert_eq!(new.join(" "), outputs, "{flags}");
        assert!(s.assembly(&new[0]).contains("OpEntryPoint Fragment"));
        if let Some(target) = rule {
            assert_eq!(s.get(&new[1]), format!("{target}: src/a.frag inc/gain.glsl\n").as_bytes());
        }
    }
}

#[test]
fn optimizing_strips_unless_g_is_given() {
    let s = project();
    for (flags, expected) in [
        ("", [false, true, false, true]),
        ("-O -O0", [false, true, false, true]),
        ("-g", [false, true, true, true]),
        ("-O", [true, false, false, false]),
        ("-Os -fpreserve-bindings", [true, false, false, true]),
        ("-g -O", [true, true, true, false]),
    ] {
        s.ok(&format!("rnir glslc -Iinc b.frag {flags}"));
        let assembly = s.assembly("a.spv");
        let found = ["%float_21", "OpName", "OpLine", "Binding 3"].map(|it| assembly.contains(it));
        assert_eq!(found, expected, "{flags}: {assembly}");
        assert_eq!(assembly.contains("float local = GAIN"), flags.contains("-g"), "{flags}");
        assert_eq!(assembly.contains("OpSource GLSL 450 %"), flags.contains("-g"), "{flags}");
        assert!(!assembly.contains("OpExtension"), "{flags}: {assembly}");
    }
}

#[test]
fn the_target_is_vulkan_1_0_by_default() {
    let s = project();
    for (flags, minor) in [
        ("", 0),
        ("--target-env=vulkan", 0),
        ("--target-env=vulkan1.2", 5),
        ("--target-spv=spv1.4 --target-env=vulkan1.3", 4),
    ] {
        s.ok(&format!("rnir glslc -Iinc -O b.frag {flags}"));
        assert_eq!(s.get("a.spv")[4..8], [0, minor, 1, 0], "{flags}");
    }
}

#[test]
fn words_can_be_text() {
    let s = project();
    let numbers =
        s.ok("rnir glslc -Iinc b.frag -mfmt=num -o - && rnir glslc -Iinc b.frag -mfmt=bin");
    assert!(numbers.starts_with("0x07230203,0x00010000,") && numbers.ends_with("0x00010038\n"));
    assert_eq!(numbers.lines().next().unwrap().matches(',').count(), 4);
    assert_eq!(numbers.split(',').count() * 4, s.get("a.spv").len());
    assert_eq!(s.ok("rnir glslc -Iinc b.frag -mfmt=c -o -"), format!("{{{}}}\n", numbers.trim()));
}

#[test]
fn a_macro_is_empty_without_a_value_and_the_last_definition_holds() {
    let s = Sandbox::new();
    let text = s.put("a.glsl", "#version 450\n[X] [Y]").ok("rnir glslc -E -DX -DY=1 -DY=2 a.glsl");
    assert!(text.replace(' ', "").ends_with("[][2]\n"), "{text}");
}

#[test]
fn preprocessed_text_compiles_to_the_same() {
    let s = project();
    s.ok("rnir glslc -Iinc -E b.frag -o e.frag && rnir glslc -O e.frag -o e.spv");
    s.ok("rnir glslc -Iinc -O b.frag && cmp a.spv e.spv");
}

#[test]
fn warnings_can_be_hidden_or_refused() {
    let s = Sandbox::new();
    s.put("a.comp", WARNS).fails("rnir glslc -Werror a.comp", &["warning", "-Werror"]);
    assert_eq!(s.list(""), ["a.comp"]);
    let run = s.sh("rnir glslc a.comp");
    assert!(run.status == Some(0) && run.stderr.starts_with("warning"), "{run:?}");
    s.ok("rnir glslc -w a.comp && rnir glslc -w -Werror a.comp");
}

#[test]
fn bindings_and_locations_can_be_given_out() {
    let s = Sandbox::new();
    s.put("a.frag", "#version 450\nuniform sampler2D t; in vec2 p; out vec4 c; void main() { c = texture(t, p); }");
    s.fails("rnir glslc -fauto-map-locations a.frag", &["binding"]);
    s.fails("rnir glslc -fauto-bind-uniforms a.frag", &["location"]);
    s.ok("rnir glslc -fauto-bind-uniforms -fauto-map-locations a.frag");
    assert!(s.assembly("a.spv").contains("%t Binding 0"));
}

#[test]
fn the_entry_point_is_for_hlsl() {
    let s = project();
    s.put("h.hlsl", "float4 shade(float2 uv : TEXCOORD) : SV_Target { return uv.xyxy; }");
    s.ok("rnir glslc -w -c -Iinc -fshader-stage=frag -fentry-point=shade h.hlsl b.frag");
    assert!(s.assembly("h.spv").contains("\"shade\""));
    assert!(s.assembly("b.frag.spv").contains("\"main\""));
}

#[test]
fn a_bad_file_stops_no_other() {
    let s = project();
    s.put("bad.frag", "#version 450\nvoid main() { x; }");
    s.fails("rnir glslc -Iinc -c bad.frag none.frag b.frag", &["bad.frag:2:15", "none.frag"]);
    assert!(s.path("b.frag.spv").exists() && !s.path("bad.frag.spv").exists());
}

#[test]
fn mistakes_in_the_flags_are_errors() {
    let s = project();
    let before = s.list("");
    for (flags, words) in [
        ("", "no input files"),
        ("b.frag -S", "-S: rnir does not take this flag"),
        ("b.frag -D X", "without a space"),
        ("b.frag -o", "needs a value"),
        ("b.frag -MF x", "need -MD"),
        ("b.frag -E -mfmt=c", "-mfmt"),
        ("b.frag --target-env=opengl", "vulkan1.0"),
        ("b.frag --target-spv=spv2.0", "spv1.6"),
        ("-fshader-stage=pixel b.frag", "no such stage"),
        ("b.frag src/a.frag", "-c compiles each"),
        ("-c b.frag src/a.frag -o x", "single input"),
        ("b.frag -o inc/gain.glsl", "source code"),
    ] {
        s.fails(&format!("rnir glslc -Iinc {flags}"), &[words]);
    }
    assert_eq!(s.list(""), before);
}

#[test]
#[cfg(unix)]
fn the_program_goes_by_its_name() {
    let s = project();
    s.ok("ln -s \"$(command -v rnir)\" glslc && ./glslc -Iinc -O b.frag -o b.spv");
    assert!(s.assembly("b.spv").contains("%float_21"));
    assert!(s.ok("./glslc --help").contains("-fshader-stage"));
    assert!(s.ok("./glslc --version").starts_with("rnir "));
}

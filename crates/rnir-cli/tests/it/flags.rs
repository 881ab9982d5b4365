//! The flags of `opt`, and the commands that describe rnir itself.

use rnir_testkit::count_opcode;

use crate::sandbox::{LIGHTING, Sandbox};

/// Has one of everything that the optimizer removes or fixes only as the user says.
pub const OPTIONAL_PARTS: &str = "#version 450
layout(constant_id = 0) const bool FOG = false;
layout(constant_id = 1) const int STEPS = 3;
layout(constant_id = 2) const float idle_constant = 1.0;
layout(binding = 0) uniform sampler2D idle_image;
layout(location = 0) in float idle_input;
layout(location = 1) in float depth;
layout(location = 0) out vec2 color;
float fog(float d) { return FOG ? exp(-d) : 1.0; }
void main() { color = vec2(fog(depth), STEPS * 7); }";

fn optimized(flags: &str) -> String {
    let s = Sandbox::new();
    s.put("a.frag", OPTIONAL_PARTS).ok(&format!("rnir opt a.frag -o a.spv {flags}"));
    s.assembly("a.spv")
}

#[test]
fn each_keep_flag_keeps_its_own() {
    let parts = ["%idle_image", "%idle_input", "%idle_constant"];
    let kept = |flags| {
        let assembly = optimized(flags);
        parts.map(|part| assembly.contains(part))
    };
    assert_eq!(kept(""), [false, false, false]);
    assert_eq!(kept("--keep-bindings"), [true, false, false]);
    assert!(kept("--keep-interface")[1]);
    assert_eq!(kept("--keep-spec-constants -Os --fast-math"), [false, false, true]);
}

#[test]
fn spec_fixes_some_constants_and_removes_what_dies() {
    let by_id = optimized("--spec 0=false");
    assert!(!by_id.contains("Exp") && !by_id.contains("%depth") && by_id.contains("SpecId 1"));
    let by_name = optimized("--spec STEPS=-2 --strip");
    assert!(
        by_name.contains("%float_n14")
            && by_name.contains("SpecId 0")
            && !by_name.contains("SpecId 1")
    );
    assert_eq!(count_opcode(&by_name, "OpName"), 0);

    let s = Sandbox::new();
    s.put("a.frag", OPTIONAL_PARTS)
        .fails("rnir opt a.frag -o a.spv --spec 1=0.5", &["cannot hold 0.5"]);
    assert!(s.sh("rnir opt a.frag -o a.spv --spec STEP=1").stderr.contains("constant `STEP`"));
}

#[test]
fn passes_replace_the_default_pipeline_and_can_be_watched() {
    let s = Sandbox::new();
    s.put("a.spv", LIGHTING);
    assert_eq!(s.ok("rnir opt a.spv --passes= --emit nir"), s.ok("rnir convert a.spv --emit nir"));
    let run = s.sh(
        "rnir opt a.spv --passes inline,optimize --print-after optimize --time-passes --emit nir",
    );
    assert!(run.stderr.starts_with(&format!("// after optimize\n{}", run.stdout)), "{run:#?}");
    assert!(run.stderr.contains("      1       1  inline\n"), "{run:#?}");

    assert!(s.sh("rnir opt a.spv -o b --passes inlin").stderr.contains("did you mean `inline`?"));
    s.fails("rnir opt a.spv -o b --print-after inline", &["`inline` is not among"]);
}

#[test]
fn rnir_describes_itself() {
    let s = Sandbox::new();
    let listing = s.ok("rnir passes");
    assert!(rnir::passes::registered().iter().all(|pass| listing.contains(pass.summary())));
    assert!(listing.contains(":freeze"));
    assert_eq!(s.ok("rnir --version").trim(), concat!("rnir ", env!("CARGO_PKG_VERSION")));
    assert!(s.ok("rnir --help").contains("Examples:") && s.ok("rnir opt -h").contains("Examples:"));
    assert!(s.ok("rnir completions fish").contains("keep-bindings"));
}

/// util-linux's `script` supplies the terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_progress_bar_that_spares_errors_and_is_cleared() {
    let s = Sandbox::new();
    s.put("in/a.spv", LIGHTING).put("in/b.spv", LIGHTING).put("in/bad.spv", "no shader");
    let run = s.sh("TERM=xterm script -qec 'rnir opt in -o out -j 1' /dev/null");
    let clear_line = "\r\x1b[2K";
    assert_eq!(run.status, Some(1), "{run:#?}");
    assert!(run.stdout.contains(" 1/3 ") && run.stdout.ends_with(clear_line), "{run:#?}");
    assert!(run.stdout.contains(&format!("{clear_line}error: in/bad.spv")), "{run:#?}");
    assert_eq!(s.list("out"), ["a.spv", "b.spv"]);
}

#[test]
fn entry_picks_one_entry_point_of_a_compiled_shader() {
    let s = Sandbox::new();
    s.put("in/a.nir", "entry Vertex @near\nentry Vertex @far\nfn @near() {}\nfn @far() {}");
    for name in ["near", "far"] {
        s.ok(&format!("rnir opt in -o out --entry {name} --cache cache"));
        let assembly = s.assembly("out/a.spv");
        assert!(assembly.matches("OpEntryPoint").count() == 1 && assembly.contains(name));
    }
    s.fails("rnir convert in/a.nir --entry main -o b.spv", &["`main`; it has near, far"]);
}

//! What an output may and may not replace.

use crate::sandbox::{LIGHTING, Sandbox};

const SOURCE: &str = "#version 450
#extension GL_GOOGLE_include_directive : require
#include \"level.h\"
layout(location = 0) out float color;
void main() { color = LEVEL; }";
const HEADER: &str = "#define LEVEL 0.5\n";

#[test]
fn a_descriptor_is_appended_to() {
    let s = Sandbox::new();
    let text = s.put("a.spv", LIGHTING).ok("rnir convert a.spv --emit nir");
    for (path, descriptor) in
        [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/7", 7), ("link", 1)]
    {
        s.put("log", "before\n").ok("ln -sf /dev/stdout link");
        s.ok(&format!("rnir convert a.spv --emit nir -o {path} {descriptor}>> log"));
        assert_eq!(s.get("log"), format!("before\n{text}").as_bytes(), "{path}");
    }
    s.ok("{ echo before; rnir convert a.spv --emit nir -o /dev/stdout; echo after; } > log");
    assert_eq!(s.get("log"), format!("before\n{text}after\n").as_bytes());
}

#[test]
fn a_link_is_written_through_also_when_it_dangles() {
    let s = Sandbox::new();
    s.put("in/a.spv", LIGHTING).ok("mkdir out real && ln -s ../real/b.spv out/a.spv");
    s.ok("ln -s out/a.spv first.spv && rnir opt in/a.spv -o first.spv && test -L first.spv");
    s.assembly("real/b.spv");
    s.ok("rm real/b.spv && rnir opt in -o out && test -L out/a.spv");
    s.assembly("real/b.spv");
    s.fails("ln -s loop loop && rnir opt in/a.spv -o loop", &["too many levels"]);
}

#[test]
fn source_code_is_never_replaced() {
    let s = Sandbox::new();
    s.put("a.frag", SOURCE).put("level.h", HEADER).ok("ln -s level.h a.svg");
    for command in [
        "opt a.frag -o a.frag --depfile a.d",
        "convert a.frag -o ./level.h",
        "opt a.frag -o a.spv --depfile level.h",
        "graph a.frag -o a.svg",
    ] {
        s.fails(&format!("rnir {command}"), &["it is source code"]);
    }
    s.fails("rnir opt a.frag -o a.spv --depfile ./a.spv", &["also the input or output"]);
    assert_eq!(s.list(""), ["a.frag", "a.svg", "level.h"]);
    assert_eq!([s.get("a.frag"), s.get("level.h")], [SOURCE.as_bytes(), HEADER.as_bytes()]);
}

#[test]
fn another_language_is_not_given_a_binary() {
    let s = Sandbox::new();
    s.put("a.spv", LIGHTING);
    for name in ["a.metal", "a.wgsl", "a.GLSL", "a.hlsl", "a.spvasm"] {
        s.fails(&format!("rnir opt a.spv -o {name}"), &[name, "rnir writes SPIR-V"]);
    }
    assert_eq!(s.list(""), ["a.spv"]);
}

#[test]
fn a_folder_with_nothing_to_do_is_an_error() {
    let s = Sandbox::new();
    s.put("in/notes.txt", "");
    for command in ["opt in -o out", "convert in -o out", "validate in", "hash in", "stats in"] {
        s.fails(&format!("rnir {command}"), &["in: no .spv"]);
    }
    assert!(!s.path("out").exists());
}

#[test]
fn a_depfile_escapes_what_make_would_misread() {
    let s = Sandbox::new();
    s.put("c:d/a.frag", SOURCE).put("c:d/level.h", HEADER);
    s.ok(r"rnir opt c:d/a.frag -o 'x:\ y.spv' --depfile a.d");
    assert_eq!(s.get("a.d"), concat!(r"x\:\\\ y.spv: c\:d/a.frag c\:d/level.h", "\n").as_bytes());
}

#[test]
fn an_output_that_would_not_change_keeps_its_time() {
    let s = Sandbox::new();
    s.put("in/a.spv", LIGHTING).ok("rnir opt in -o out && touch -t 200101010000 old");
    let is_touched = |command: &str| {
        s.ok(&format!("touch -r old out/a.spv && rnir {command}"));
        !s.ok("find out/a.spv -newer old").is_empty()
    };
    assert!(!is_touched("opt in -o out") && !is_touched("opt in/a.spv -o out/a.spv"));
    assert!(is_touched("opt in -o out --strip"));
    assert!(is_touched("spirv-opt in/a.spv -o out/a.spv"));
    assert!(is_touched("spirv-opt in/a.spv -o out/a.spv"));
}

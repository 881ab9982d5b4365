//! The examples that put rnir into a build.

use std::fs;

use crate::sandbox::{ROOT, Sandbox};

#[test]
fn ninja_rebuilds_a_shader_when_an_included_file_changes() {
    let s = Sandbox::new();
    s.ok(&format!(
        "cp -R '{ROOT}/examples/cmake' 'my game' && cmake -S 'my game' -B build -G Ninja"
    ));
    s.ok("cmake --build build");
    assert!(s.assembly("build/tonemap.frag.spv").contains("OpFDiv"));
    assert!(s.ok("cmake --build build").contains("no work to do"));

    // Some file systems keep times in whole seconds.
    s.ok("sleep 1");
    s.put("my game/shaders/curve.glsl", "vec3 tone_curve(vec3 light) { return sqrt(light); }\n");
    let log = s.ok("cmake --build build");
    assert!(log.contains("tonemap.frag.spv") && !log.contains("fullscreen"), "{log}");
    assert!(s.assembly("build/tonemap.frag.spv").contains("Sqrt"));
}

#[test]
fn a_build_script_compiles_and_optimizes_a_shader() {
    let s = Sandbox::new();
    s.ok(&format!("cp -R '{ROOT}/examples/build-script/.' '{ROOT}/Cargo.lock' ."));
    let manifest = fs::read_to_string(s.path("Cargo.toml")).unwrap();
    s.put("Cargo.toml", manifest.replace("../..", ROOT));
    let (cargo, target) = (env!("CARGO"), env!("CARGO_TARGET_TMPDIR"));
    let run =
        s.sh(&format!("'{cargo}' run --offline --target-dir '{target}/build-script' > out.spv"));
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let assembly = s.assembly("out.spv");
    assert!(assembly.contains("%float_2_5") && !assembly.contains("OpFunctionCall"), "{assembly}");
}

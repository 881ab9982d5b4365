//! The header, and a C program under AddressSanitizer's leak checker.

mod packages;
mod spirv_tools;

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use rnir_testkit::{assert_valid, count_opcode, disassemble, glsl, to_bytes, to_words};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

const SHADER: &str = "#version 450
layout(constant_id = 0) const bool DOUBLE = false;
layout(constant_id = 1) const uint COUNT = 1;
layout(constant_id = 2) const uint IDLE_CONSTANT = 1;
layout(binding = 0) buffer Results { uint value; } results;
layout(binding = 1) uniform sampler2D idle_image;
void main() { if (DOUBLE) results.value = COUNT * 2; else results.value += 1; }";

#[track_caller]
fn succeeds(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let said = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text)).concat();
    assert!(output.status.success(), "{command:?}: {said}");
    output
}

/// The folder of the libraries, which Cargo does not build for a test.
fn built_libraries() -> String {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    succeeds(
        Command::new(env!("CARGO")).args(["build", "-p", "rnir-c", "--target-dir"]).arg(target),
    );
    target.join("debug").display().to_string()
}

fn shared_library(folder: &str) -> [String; 3] {
    [format!("-L{folder}"), "-lrnir_c".into(), format!("-Wl,-rpath,{folder}")]
}

#[track_caller]
fn compile(source: &Path, library: [String; 3], program: &Path) {
    let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    compiler.args(["-std=c99", "-Wall", "-Werror", "-pthread", "-fsanitize=address", "-Iinclude"]);
    succeeds(compiler.current_dir(CRATE).arg(source).arg("-o").arg(program).args(library));
}

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_root_or_default(CRATE);
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{CRATE}/src/lib.rs"));
    let changed = builder.generate().unwrap().write_to_file(format!("{CRATE}/include/rnir.h"));
    assert!(!changed, "include/rnir.h was stale, and has been rewritten");
}

#[test]
fn a_c_program_works_with_both_libraries_and_leaks_nothing() {
    let libraries = built_libraries();
    let folder = tempfile::tempdir().unwrap();
    let [client, input, output] =
        ["client", "in.spv", "out.spv"].map(|name| folder.path().join(name));
    fs::write(&input, to_bytes(&glsl("comp", SHADER))).unwrap();
    let fixed = [format!("{libraries}/librnir_c.a"), "-lm".into(), "-ldl".into()];
    for library in [shared_library(&libraries), fixed] {
        compile("tests/it/client.c".as_ref(), library, &client);

        let mut run = Command::new(&client);
        run.env("ASAN_OPTIONS", "detect_leaks=1").args([&input, &output]);
        assert_eq!(succeeds(&mut run).stdout.trim_ascii(), env!("CARGO_PKG_VERSION").as_bytes());
        let specialized = to_words(&fs::read(&output).unwrap());
        assert_valid(&specialized);
        let assembly = disassemble(&specialized);
        assert!(assembly.contains("OpStore") && assembly.contains("%uint_42"), "{assembly}");
        assert_eq!(count_opcode(&assembly, "OpBranchConditional"), 0);

        let leaky = run.arg("leak").output().unwrap();
        assert!(String::from_utf8_lossy(&leaky.stderr).contains("detected memory leaks"));
    }
}

#[test]
fn the_example_in_the_manual_specializes_a_shader() {
    let manual = include_str!("../../../../docs/c-library.md");
    let example = manual.split("```").find_map(|block| block.strip_prefix('c')).unwrap();
    let words = glsl("comp", SHADER).iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let text = format!(
        "#include <stdio.h>
        #include <rnir.h>
        #define create_shader_module(data, size) fwrite(data, 1, size, stdout)
        const uint32_t spirv[] = {{{words}}};
        const size_t spirv_size = sizeof spirv;
        int main(void) {{{example}}}"
    );
    let folder = tempfile::tempdir().unwrap();
    let [source, program] = ["example.c", "example"].map(|name| folder.path().join(name));
    fs::write(&source, text).unwrap();
    compile(&source, shared_library(&built_libraries()), &program);

    let assembly = disassemble(&to_words(&succeeds(&mut Command::new(program)).stdout));
    assert_eq!(["OpBranchConditional", "OpLoad"].map(|op| count_opcode(&assembly, op)), [0, 0]);
    assert!(assembly.contains("Binding 1") && !assembly.contains("OpName"), "{assembly}");
}

//! `bindings/spirv-tools`, under unchanged compilers and under a C++ program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rnir_testkit::{glsl, run_on_lavapipe, to_bytes, to_words, tool, tools_folder};

use crate::{CRATE, built_libraries, succeeds};

static BUILD: LazyLock<PathBuf> = LazyLock::new(|| {
    let build = Path::new(env!("CARGO_TARGET_TMPDIR")).join("spirv-tools");
    let tools = tools_folder().canonicalize().unwrap();
    let mut configure = tool("cmake");
    configure.args(["--fresh", "-GNinja", "-S", &format!("{CRATE}/../../bindings/spirv-tools")]);
    configure.arg(format!("-DCMAKE_MAKE_PROGRAM={}", tools.join("ninja").display()));
    configure.arg(format!("-DCMAKE_PREFIX_PATH={}", tools.parent().unwrap().display()));
    configure.arg(format!("-DRNIR_LIBRARY_DIR={}", built_libraries()));
    succeeds(configure.arg("-DCMAKE_CXX_FLAGS=-Werror").arg("-B").arg(&build));
    succeeds(tool("cmake").arg("--build").arg(&build).args(["--target", "all", "client"]));
    build
});

const GLSL: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint values[]; };
uint steps(uint n) { uint count = 0; while (n > 1) { n = n % 2 == 0 ? n / 2 : 3 * n + 1; count++; } return count; }
void main() { uint i = gl_LocalInvocationIndex; values[i] = steps(values[i]); }";

const HLSL: &str = "RWStructuredBuffer<uint> values : register(u0);
struct Job { uint index; uint start; };
void run(RWStructuredBuffer<uint> data, Job job) {
    uint count = 0;
    for (uint n = job.start; n > 1; count++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    data[job.index] = count;
}
[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) { Job job = { i, values[i] }; run(values, job); }";

#[test]
fn unchanged_compilers_give_working_shaders_with_the_library_preloaded() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.comp"), GLSL).unwrap();
    fs::write(folder.path().join("a.hlsl"), HLSL).unwrap();
    for line in [
        "glslc -O a.comp",
        "glslc -Os -g a.comp",
        "glslc -O -x hlsl -fshader-stage=comp a.hlsl",
        "glslang -V -Os a.comp",
        "glslang -V -D -e main -S comp a.hlsl",
    ] {
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut compiler = tool(program);
        compiler.args(arguments.split(' ')).args(["-o", "a.spv"]).current_dir(&folder);
        let output = succeeds(compiler.env("LD_PRELOAD", BUILD.join("libSPIRV-Tools-opt.so")));
        let words = to_words(&fs::read(folder.path().join("a.spv")).unwrap());
        // The real library keeps the compiler's number in the header.
        assert_eq!(words[2], 0, "{line}: {output:?}");
        assert_eq!(run_on_lavapipe(&words, &[vec![1, 6, 7, 27]]), [[0, 8, 16, 111]], "{line}");
    }
}

#[test]
fn a_program_works_with_the_static_library() {
    let vertex = "#version 450
        layout(location = 0) out vec4 colour;
        layout(location = 1) out vec4 unread;
        layout(location = 2) out vec4 pair[2];
        void main() { gl_Position = colour = unread = pair[0] = pair[1] = vec4(gl_VertexIndex); }";
    let fragment = "#version 450
        layout(constant_id = 7) const float GAIN = 1;
        layout(binding = 9) uniform sampler2D idle;
        layout(location = 0) in vec4 colour;
        layout(location = 2) in vec4 pair[2];
        layout(location = 0) out vec4 target;
        void main() { vec4 sum = colour + pair[1]; target = sum * GAIN; }";
    let folder = tempfile::tempdir().unwrap();
    let paths = [("vert", vertex), ("frag", fragment)].map(|(stage, source)| {
        let path = folder.path().join(stage);
        fs::write(&path, to_bytes(&glsl(stage, source))).unwrap();
        path
    });
    succeeds(Command::new(BUILD.join("client")).args(paths));
}

#[test]
fn every_function_of_the_real_headers_is_defined() {
    let mut nm = Command::new("nm");
    let symbols =
        succeeds(nm.args(["-DC", "--defined-only"]).arg(BUILD.join("libSPIRV-Tools-opt.so")));
    let symbols = String::from_utf8(symbols.stdout).unwrap();
    let header =
        |name| fs::read_to_string(tools_folder().join("../include/spirv-tools").join(name));
    let text = header("optimizer.hpp").unwrap() + &header("libspirv.h").unwrap();
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    let names = code.filter_map(|line| line.split_once('(')?.0.rsplit(' ').next());
    let names: Vec<_> =
        names.filter(|it| it.starts_with("Create") || it.starts_with("spvOptimizer")).collect();
    assert!(names.len() > 100, "{names:?}");
    for name in names {
        assert!(symbols.contains(name), "{name}");
    }
}

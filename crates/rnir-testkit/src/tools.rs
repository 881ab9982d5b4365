//! Runs glslang and SPIRV-Tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

fn workspace_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The folder of `glslang`, the `spirv-*` programs, `cmake` and `ninja`, which are installed on first use.
pub fn tools_folder() -> &'static Path {
    static FOLDER: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| match std::env::var_os("RNIR_TOOLS") {
        Some(folder) => Ok(folder.into()),
        None => {
            output_of(Command::new("sh").arg(workspace_root().join("scripts/install-tools.sh")))
                .map(|printed| printed.trim_end().into())
        }
    });
    folder.as_deref().unwrap_or_else(|why| {
        panic!("cannot install glslang and SPIRV-Tools (set RNIR_TOOLS to a folder that has them): {why}")
    })
}

/// A command that runs one of the programs in [`tools_folder`].
pub fn tool(name: &str) -> Command {
    Command::new(tools_folder().join(name))
}

/// The standard output of a command, or everything that it printed if it fails.
pub(crate) fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(printed + &String::from_utf8_lossy(&output.stderr))
    }
}

/// Runs `name FLAGS... INPUT -o OUTPUT` in a folder of its own, so that no path ends up in debug information.
fn transform(
    name: &str,
    flags: &[&str],
    input_name: &str,
    input: &[u8],
) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    fs::write(folder.path().join(input_name), input).expect("a writable temporary folder");
    output_of(tool(name).current_dir(&folder).args(flags).args([input_name, "-o", "output"]))?;
    fs::read(folder.path().join("output")).map_err(|error| format!("no output: {error}"))
}

fn compile(name: &str, flags: &[&str], input_name: &str, source: &str) -> Vec<u32> {
    match transform(name, flags, input_name, source.as_bytes()) {
        Ok(bytes) => to_words(&bytes),
        Err(why) => panic!("{name} refuses this source:\n{source}\n{why}"),
    }
}

/// Compiles GLSL for Vulkan 1.3. `stage` is glslang's file extension: `vert`, `frag`, `comp`, `rgen`...
pub fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_with(stage, source, &["--target-env", "vulkan1.3"])
}

/// Compiles GLSL with glslang's `flags`, such as `-g`. Without `--target-env`, the result is SPIR-V 1.0.
pub fn glsl_with(stage: &str, source: &str, flags: &[&str]) -> Vec<u32> {
    compile("glslang", &[&["-V"], flags].concat(), &format!("shader.{stage}"), source)
}

/// Compiles HLSL whose entry point is `main`, to SPIR-V 1.0 unless `flags` say otherwise. `-Od` leaves it unlegalized.
pub fn hlsl(stage: &str, source: &str, flags: &[&str]) -> Vec<u32> {
    glsl_with(stage, source, &[&["-D", "-e", "main"], flags].concat())
}

/// Assembles SPIR-V 1.6.
pub fn assemble(source: &str) -> Vec<u32> {
    assemble_for("spv1.6", source)
}

/// Assembles for a target environment, such as `spv1.0`.
pub fn assemble_for(target: &str, source: &str) -> Vec<u32> {
    compile("spirv-as", &["--target-env", target], "shader.spvasm", source)
}

/// The module as assembly: one instruction a line, with no header or indentation.
pub fn disassemble(words: &[u32]) -> String {
    match transform("spirv-dis", &["--no-header", "--no-indent"], "shader.spv", &to_bytes(words)) {
        Ok(text) => String::from_utf8_lossy(&text).into_owned(),
        Err(why) => format!("; spirv-dis refuses the module: {why}"),
    }
}

/// How often `opcode`, such as `OpPhi`, occurs in the output of [`disassemble`].
pub fn count_opcode(assembly: &str, opcode: &str) -> usize {
    assembly.split_whitespace().filter(|word| *word == opcode).count()
}

/// What `spirv-val` objects to in the module, for Vulkan 1.3 with scalar block layout.
pub fn validate(words: &[u32]) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, to_bytes(words)).expect("a writable temporary file");
    output_of(
        tool("spirv-val")
            .args(["--target-env", "vulkan1.3", "--scalar-block-layout"])
            .arg(file.path()),
    )
    .map(drop)
}

/// Panics with the module's assembly unless it passes [`validate`].
#[track_caller]
pub fn assert_valid(words: &[u32]) {
    if let Err(why) = validate(words) {
        panic!("{}\nspirv-val refuses the module above: {why}", disassemble(words));
    }
}

/// Runs `spirv-opt` with `flags`, such as `-O`.
pub fn spirv_opt(words: &[u32], flags: &[&str]) -> Vec<u32> {
    match transform("spirv-opt", flags, "shader.spv", &to_bytes(words)) {
        Ok(bytes) => to_words(&bytes),
        Err(why) => panic!("spirv-opt {flags:?} fails: {why}"),
    }
}

/// The file name and SPIR-V of each GLSL shader in `examples/shaders`, by name.
pub fn example_shaders() -> Vec<(String, Vec<u32>)> {
    let mut shaders = Vec::new();
    for entry in
        fs::read_dir(workspace_root().join("examples/shaders")).expect("the example shaders")
    {
        let path = entry.expect("a readable folder").path();
        if let Some(stage @ ("vert" | "frag" | "comp")) =
            path.extension().and_then(|extension| extension.to_str())
        {
            let name = path.file_name().expect("a file").to_string_lossy().into_owned();
            shaders
                .push((name, glsl(stage, &fs::read_to_string(&path).expect("a readable shader"))));
        }
    }
    shaders.sort();
    shaders
}

/// The contents of a `.spv` file.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The words of a `.spv` file.
pub fn to_words(bytes: &[u8]) -> Vec<u32> {
    let (words, rest) = bytes.as_chunks();
    assert!(rest.is_empty(), "SPIR-V is a whole number of words");
    words.iter().copied().map(u32::from_le_bytes).collect()
}

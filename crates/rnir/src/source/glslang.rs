//! GLSL and HLSL, through the `glslang` program.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::{Compiled, Language, STAGES, SourceOptions};

const HOW_TO_INSTALL: &str = "GLSL and HLSL need the glslang program. Install the Vulkan SDK, or \
    run `apt install glslang-tools`, `brew install glslang` or `conda install -c conda-forge glslang`. \
    If it is not on the PATH as `glslang`, set RNIR_GLSLANG to it";

pub(super) fn compile(
    path: &Path,
    language: Language,
    options: &SourceOptions,
) -> Result<Compiled, String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("no room for glslang: {error}"))?;
    let (spirv, rule) = (scratch.path().join("spv"), scratch.path().join("d"));
    let mut command = command(path, language, options)?;
    command.arg("-o").arg(&spirv).arg("--depfile").arg(&rule).stdin(Stdio::null());

    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        match error.kind() {
            ErrorKind::NotFound => format!("cannot find {program}. {HOW_TO_INSTALL}"),
            _ => format!("cannot run {program}: {error}"),
        }
    })?;
    let messages =
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().to_owned();
    if !output.status.success() {
        return Err(format!("glslang failed ({}):\n{messages}", output.status));
    }
    // For HLSL this is only a warning, and glslang goes on to write an empty shader.
    if messages.contains("Entry point not found") {
        let entry = options.entry.as_deref().unwrap_or("main");
        return Err(format!("there is no function `{entry}`; name the entry point that it has"));
    }
    let read = |path| fs::read(path).map_err(|error| format!("glslang wrote no output: {error}"));
    let dependencies = prerequisites(&String::from_utf8_lossy(&read(rule)?));
    Ok(Compiled { spirv: read(spirv)?, dependencies, warnings: messages })
}

fn command(path: &Path, language: Language, options: &SourceOptions) -> Result<Command, String> {
    let program =
        options.glslang.clone().or_else(|| env::var_os("RNIR_GLSLANG").map(PathBuf::from));
    let mut command = Command::new(program.unwrap_or("glslang".into()));
    command.args(["-V", "--quiet", "--target-env", &options.target_env.to_string()]);
    command.args(["-S", stage(path, options)?]);
    match (language, options.entry.as_deref()) {
        (Language::Hlsl, entry) => drop(command.args(["-D", "-e", entry.unwrap_or("main")])),
        // GLSL's function is always `main`; the name is what the pipeline will ask for.
        (_, Some(entry)) => drop(command.args(["--source-entrypoint", "main", "-e", entry])),
        (_, None) => {}
    }
    for define in &options.defines {
        command.args(["--define-macro", define]);
    }
    for folder in &options.include_folders {
        command.arg(OsString::from_iter(["-I".as_ref(), folder.as_os_str()]));
    }
    let looks_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    command.arg(if looks_like_flag { Path::new(".").join(path) } else { path.into() });
    Ok(command)
}

fn stage(path: &Path, options: &SourceOptions) -> Result<&'static str, String> {
    let known = |word: &str| STAGES.into_iter().find(|stage| stage.eq_ignore_ascii_case(word));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stage, problem) = match &options.stage {
        Some(stage) => (known(stage), format!("`{stage}` is no stage")),
        None => {
            (name.rsplit('.').take(2).find_map(known), "the name does not say the stage".into())
        }
    };
    stage.ok_or_else(|| format!("{problem}; give one of: {}", STAGES.join(", ")))
}

/// The files after the target of a rule that glslang wrote, each once.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let mut words = vec![String::new()];
    let mut characters = rule.trim_end().chars();
    while let Some(character) = characters.next() {
        let word = words.last_mut().expect("never empty");
        match character {
            '\\' | '$' => word.extend(characters.next()),
            ' ' => words.push(String::new()),
            _ => word.push(character),
        }
    }
    let mut files: Vec<PathBuf> = words.into_iter().skip(1).map(Into::into).collect();
    files.sort();
    files.dedup();
    files
}

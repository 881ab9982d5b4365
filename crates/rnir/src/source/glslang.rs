//! GLSL and HLSL, through the `glslang` program.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use rnir_glsl::{Include, Includer, Source, stages};
use rnir_ir::Stage;

use super::{Compiled, Language, SourceOptions, files, glsl};

const HOW_TO_INSTALL: &str = "HLSL needs the glslang program, and so does GLSL with an extension \
    that rnir's own front end lacks. Install the Vulkan SDK, or \
    run `apt install glslang-tools`, `brew install glslang` or `conda install -c conda-forge glslang`. \
    If it is not on the PATH as `glslang`, set RNIR_GLSLANG to it";

pub(super) fn compile_hlsl(path: &Path, options: &SourceOptions) -> Result<Compiled, String> {
    run(command(path, Language::Hlsl, stage_of(path, options)?, options), options)
}

/// Compiles a file by its path if glslang can find its includes, and else the text that rnir's
/// preprocessor makes of it. The former is better, since glslang defines the macros of more extensions.
pub(super) fn compile_glsl(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
    is_on_disk: bool,
) -> Result<Compiled, String> {
    let (includes, has_brackets) = (Cell::new(false), Cell::new(false));
    let preprocessed = glsl::preprocess(source, options, &|include: Include| {
        includes.set(true);
        has_brackets.set(has_brackets.get() || !include.is_relative);
        includer.include(include)
    });
    let stated = preprocessed.as_ref().ok().and_then(|preprocessed| preprocessed.stage);
    let stage = stated.map_or_else(|| stage_of(&source.name, options), Ok)?;
    let compile = |path: &Path| {
        let mut command = command(path, Language::Glsl, stage, options);
        if includes.get() {
            command.arg("-P#extension GL_GOOGLE_include_directive : enable\n");
        }
        run(command, options)
    };
    if is_on_disk && !has_brackets.get() {
        return compile(&source.name);
    }
    if !includes.get() {
        return files::with_copy(source, compile);
    }
    let preprocessed = preprocessed?;
    let compiled =
        files::with_copy(&Source::new(&source.name, preprocessed.text.into_bytes()), compile)?;
    Ok(Compiled { dependencies: glsl::dependencies(source, preprocessed.included), ..compiled })
}

fn run(mut command: Command, options: &SourceOptions) -> Result<Compiled, String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("no room for glslang: {error}"))?;
    let (spirv, rule) = (scratch.path().join("spv"), scratch.path().join("d"));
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

fn command(path: &Path, language: Language, stage: Stage, options: &SourceOptions) -> Command {
    let program =
        options.glslang.clone().or_else(|| env::var_os("RNIR_GLSLANG").map(PathBuf::from));
    let mut command = Command::new(program.unwrap_or("glslang".into()));
    command.args(["-V", "--quiet", "--target-env", &options.target_env.to_string()]);
    if let Some((major, minor)) = options.spirv_version {
        command.args(["--target-env", &format!("spirv{major}.{minor}")]);
    }
    command.arg("-S").args(stages().find(|known| known.0 == stage).map(|known| known.1));
    command.args(options.auto_bind_uniforms.then_some("--auto-map-bindings"));
    command.args(options.auto_map_locations.then_some("--auto-map-locations"));
    command.args(options.debug_info.then_some("-gVS").or(options.source_lines.then_some("-g")));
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
    command
}

pub(super) fn stage_named(name: &str) -> Result<Stage, String> {
    rnir_glsl::stage_of_name(name).ok_or_else(|| no_stage(&format!("`{name}` is no stage")))
}

fn stage_of(path: &Path, options: &SourceOptions) -> Result<Stage, String> {
    match &options.stage {
        Some(name) => stage_named(name),
        None => rnir_glsl::stage_of_path(path)
            .ok_or_else(|| no_stage("the name does not say the stage")),
    }
}

fn no_stage(problem: &str) -> String {
    format!(
        "{problem}; give one of: {}",
        stages().map(|stage| stage.1).collect::<Vec<_>>().join(", ")
    )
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

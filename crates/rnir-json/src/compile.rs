//! Source code to SPIR-V.

use std::path::PathBuf;

use rnir::glsl::{self, Include, Includer, Source};
use rnir::{Form, Language, SourceFiles, SourceOptions};
use serde::Deserialize;
use serde_json::json;

use crate::reply::{Diagnostic, Failure, Reply};

/// WebAssembly cannot start glslang, which compiles what rnir's own front end does not.
const CAN_RUN_PROGRAMS: bool = cfg!(not(target_family = "wasm"));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    name: PathBuf,
    stage: Option<String>,
    entry: Option<String>,
    defines: Vec<String>,
    target_env: Option<String>,
    debug_info: bool,
    auto_bind_uniforms: bool,
    auto_map_locations: bool,
    /// Where on the disk includes are. Without this they come from the caller's includer.
    include_folders: Option<Vec<PathBuf>>,
}

/// The reply's value has the warnings, and the names of the source and its includes.
pub fn run(request: Options, input: &[u8], includer: &dyn Includer) -> Result<Reply, Failure> {
    let reads_files = CAN_RUN_PROGRAMS && request.include_folders.is_some();
    let mut options = SourceOptions::default();
    options.stage = request.stage;
    options.entry = request.entry;
    options.defines = request.defines;
    options.target_env = request.target_env.map(|it| it.parse()).transpose()?.unwrap_or_default();
    options.debug_info = request.debug_info;
    options.auto_bind_uniforms = request.auto_bind_uniforms;
    options.auto_map_locations = request.auto_map_locations;
    options.include_folders = request.include_folders.unwrap_or_default();

    let (source, files) = (Source::new(request.name, input), SourceFiles::new());
    let from_disk = |include: Include| files.find(include, &options.include_folders);
    let includer = if reads_files { &from_disk } else { includer };

    if Language::of_path(&source.name).is_none_or(|language| language == Language::Glsl) {
        match glsl::compile(&source, &options.glsl_options()?, includer) {
            Ok(mut compiled) => {
                let warnings = compiled.warnings.iter().map(Diagnostic::from).collect();
                compiled.included.insert(0, source.name);
                let spirv = rnir::write(&compiled.module, Form::Spv)?;
                return Ok(reply(spirv, warnings, &compiled.included));
            }
            Err(glsl::Error::Extension(_)) if CAN_RUN_PROGRAMS => {}
            Err(error) => return Err(Failure::of_glsl(&error)),
        }
    }
    if !CAN_RUN_PROGRAMS {
        return Err(Failure::new("only GLSL can be compiled in WebAssembly".into()));
    }
    // glslang reads a source by its name where it can, which is right only if that holds this text.
    let compiled = if reads_files && std::fs::read(&source.name).is_ok_and(|it| it == input) {
        files.compile(&source, &options)?
    } else {
        rnir::compile_source(&source, &options, includer)?
    };
    let warnings = Some(compiled.warnings).filter(|it| !it.is_empty()).map(Diagnostic::warning);
    Ok(reply(compiled.spirv, Vec::from_iter(warnings), &compiled.dependencies))
}

fn reply(spirv: Vec<u8>, warnings: Vec<Diagnostic>, dependencies: &[PathBuf]) -> Reply {
    let dependencies: Vec<_> = dependencies.iter().map(|path| path.to_string_lossy()).collect();
    Reply::new(json!({ "warnings": warnings, "dependencies": dependencies }), spirv)
}

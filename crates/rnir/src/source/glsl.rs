//! GLSL, through rnir's own front end.

use std::path::PathBuf;

use rnir_glsl::{Diagnostic, Error, Includer, Options, Preprocessed, Source};

use super::{Compiled, SourceOptions, glslang};

pub(super) fn options_for(options: &SourceOptions) -> Result<Options, String> {
    let mut own = Options::default();
    own.stage = options.stage.as_deref().map(glslang::stage_named).transpose()?;
    own.defines = options.defines.clone();
    own.entry_name = options.entry.clone();
    own.spirv_version = options.spirv_version.unwrap_or(options.target_env.spirv_version());
    own.auto_bind_uniforms = options.auto_bind_uniforms;
    own.auto_map_locations = options.auto_map_locations;
    own.debug_info = options.debug_info;
    own.source_lines = options.source_lines;
    Ok(own)
}

/// Gives nothing for a shader that asks for an extension which the front end does not have.
pub(super) fn compile(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
) -> Result<Option<Compiled>, String> {
    let compiled = match rnir_glsl::compile(source, &options_for(options)?, includer) {
        Ok(compiled) => compiled,
        Err(Error::Extension(_)) => return Ok(None),
        Err(error) => return Err(error.to_string()),
    };
    let words = rnir_spirv::write(&compiled.module).map_err(|error| error.to_string())?;
    Ok(Some(Compiled {
        spirv: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
        dependencies: dependencies(source, compiled.included),
        warnings: drawn(&compiled.warnings),
    }))
}

pub(super) fn preprocess(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
) -> Result<Preprocessed, String> {
    rnir_glsl::preprocess(source, &options_for(options)?, includer)
        .map_err(|error| error.to_string())
}

/// A source's name and those of the files that it includes, sorted, each once.
pub(super) fn dependencies(source: &Source, mut included: Vec<PathBuf>) -> Vec<PathBuf> {
    included.push(source.name.clone());
    included.sort();
    included.dedup();
    included
}

pub(super) fn drawn(warnings: &[Diagnostic]) -> String {
    warnings.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n")
}

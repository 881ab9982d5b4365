//! Reads a shader in any form, or compiles its source.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use rnir::glsl::Source;
use rnir::{
    Compiled, Form, FrontEnd, Language, Limits, Module, Preprocessed, SourceFiles, SourceOptions,
    TargetEnv,
};

use super::{is_stream, name, sources};
use crate::report;

/// The files that sources include, which a run reads only once.
static INCLUDES: LazyLock<SourceFiles> = LazyLock::new(SourceFiles::new);

/// The flags for input that is source code.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Source input")]
pub struct SourceArgs {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Search a folder for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Keep what a source debugger needs: the text, lines, scopes, types and variables
    #[arg(short = 'g')]
    debug_info: bool,
    /// The stage, if the file's name does not say: vert, frag, comp, ...
    #[arg(long)]
    stage: Option<String>,
    /// The one entry point to compile or keep [default: main in GLSL and HLSL, else all of them]
    #[arg(long, value_name = "NAME")]
    pub entry: Option<String>,
    /// The Vulkan version to compile for
    #[arg(long, value_name = "ENV", default_value_t)]
    target_env: TargetEnv,
    /// What compiles GLSL: rnir, which leaves to glslang only the extensions that it lacks, or glslang
    #[arg(long, value_name = "NAME", default_value_t)]
    front_end: FrontEnd,
}

impl SourceArgs {
    /// Whether a file with these contents is to be compiled.
    pub fn is_source(&self, path: &Path, bytes: &[u8]) -> bool {
        let is_binary = matches!(Form::of_bytes(bytes), Some(Form::Spv | Form::Nirb));
        let has_stage = self.stage.is_some() && Form::of_path(path).is_none();
        !is_binary && (has_stage || Language::of_path(path).is_some())
    }

    fn options(&self) -> SourceOptions {
        let mut options = SourceOptions::default();
        options.defines = self.defines.clone();
        options.include_folders = self.include_folders.clone();
        options.stage = self.stage.clone();
        options.entry = self.entry.clone();
        options.target_env = self.target_env;
        options.front_end = self.front_end;
        options.debug_info = self.debug_info;
        options
    }
}

/// A shader in one of the three forms.
pub struct Input {
    pub bytes: Vec<u8>,
    /// The files that it was made from.
    pub dependencies: Vec<PathBuf>,
}

impl Input {
    /// Reads a file, and compiles it if it is source code.
    pub fn open(path: &Path, source: &SourceArgs) -> Result<Self> {
        let mut bytes = Vec::new();
        read_into(path, &mut bytes)?;
        Self::new(path, bytes, source)
    }

    /// As [`open`](Self::open), for a file that has been read.
    pub fn new(path: &Path, bytes: Vec<u8>, source: &SourceArgs) -> Result<Self> {
        if !source.is_source(path, &bytes) {
            let dependencies = if is_stream(path) { Vec::new() } else { vec![path.into()] };
            return Ok(Self { bytes, dependencies });
        }
        ensure!(!is_stream(path), "source code must be in a file, not on standard input");
        let compiled = compile(&Source::new(path, bytes), &source.options())?;
        report::compiler_warnings(&compiled.warnings);
        Ok(Self { bytes: compiled.spirv, dependencies: compiled.dependencies })
    }
}

/// Compiles a source, and keeps this run's outputs from replacing it or what it includes.
pub fn compile(source: &Source, options: &SourceOptions) -> Result<Compiled> {
    Ok(INCLUDES.compile(source, options).inspect(|result| sources::add(&result.dependencies))?)
}

/// As [`compile`], with only the preprocessor.
pub fn preprocess(source: &Source, options: &SourceOptions) -> Result<Preprocessed> {
    Ok(INCLUDES.preprocess(source, options).inspect(|result| sources::add(&result.dependencies))?)
}

/// Reads a shader in any form, or compiles it with default flags. An error names the file.
pub fn load(path: &Path) -> Result<Module> {
    load_with(path, &SourceArgs::default())
}

/// As [`load`], but source code gets debug information.
pub fn load_to_debug(path: &Path) -> Result<Module> {
    load_with(path, &SourceArgs { debug_info: true, ..SourceArgs::default() })
}

fn load_with(path: &Path, source: &SourceArgs) -> Result<Module> {
    let input = Input::open(path, source);
    input.and_then(|input| Ok(rnir::read(&input.bytes)?)).with_context(|| name(path))
}

/// Appends a file's contents to `bytes`, or just enough of them for the reader to refuse their size.
pub fn read_into(path: &Path, bytes: &mut Vec<u8>) -> io::Result<()> {
    /// Holds most shaders, so that one call reads them.
    const USUAL_SIZE: usize = 64 << 10;
    let enough = Limits::default().file_size as u64 + 1;
    bytes.reserve(USUAL_SIZE);
    if is_stream(path) {
        io::stdin().take(enough).read_to_end(bytes)?;
    } else {
        File::open(path)?.take(enough).read_to_end(bytes)?;
    }
    Ok(())
}

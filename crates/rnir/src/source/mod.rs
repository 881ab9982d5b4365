//! Compiles source code to SPIR-V: GLSL with rnir's own front end, and the rest with other projects'.

mod files;
mod glsl;
mod glslang;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use files::SourceFiles;
use rnir_glsl::{Includer, Source};

use crate::Error;

/// A shading language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// GLSL, compiled by the [`FrontEnd`].
    Glsl,
    /// HLSL, compiled by the `glslang` program.
    Hlsl,
    /// WGSL, compiled by naga if the Cargo feature `wgsl` is on.
    Wgsl,
}

impl Language {
    /// The language that a path's extension stands for, in any case. A stage, as in `.frag`, means GLSL.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "hlsl" => Some(Self::Hlsl),
            "wgsl" => Some(Self::Wgsl),
            other => (other == "glsl" || rnir_glsl::stages().any(|stage| stage.1 == other))
                .then_some(Self::Glsl),
        }
    }
}

/// What compiles GLSL. It displays and parses as `rnir` or `glslang`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrontEnd {
    /// [rnir's own](crate::glsl). A shader that asks for an extension which that does not have goes
    /// to the `glslang` program.
    #[default]
    Rnir,
    /// The `glslang` program.
    Glslang,
}

impl fmt::Display for FrontEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Rnir { "rnir" } else { "glslang" })
    }
}

impl FromStr for FrontEnd {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "rnir" => Ok(Self::Rnir),
            "glslang" => Ok(Self::Glslang),
            _ => Err(Error::Argument("the front ends are rnir and glslang".into())),
        }
    }
}

/// A version of Vulkan to compile for. It displays and parses as `vulkan1.3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TargetEnv {
    /// Vulkan 1.0, with SPIR-V 1.0.
    Vulkan1_0,
    /// Vulkan 1.1, with SPIR-V 1.3.
    Vulkan1_1,
    /// Vulkan 1.2, with SPIR-V 1.5.
    Vulkan1_2,
    /// Vulkan 1.3, with SPIR-V 1.6.
    #[default]
    Vulkan1_3,
    /// Vulkan 1.4, with SPIR-V 1.6.
    Vulkan1_4,
}

impl TargetEnv {
    /// The major and minor version of the newest SPIR-V that it takes.
    pub fn spirv_version(self) -> (u8, u8) {
        match self {
            Self::Vulkan1_0 => (1, 0),
            Self::Vulkan1_1 => (1, 3),
            Self::Vulkan1_2 => (1, 5),
            Self::Vulkan1_3 | Self::Vulkan1_4 => (1, 6),
        }
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "vulkan1.{}", *self as u8)
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "vulkan1.0" => Ok(Self::Vulkan1_0),
            "vulkan1.1" => Ok(Self::Vulkan1_1),
            "vulkan1.2" => Ok(Self::Vulkan1_2),
            "vulkan1.3" => Ok(Self::Vulkan1_3),
            "vulkan1.4" => Ok(Self::Vulkan1_4),
            _ => Err(Error::Argument("the environments are vulkan1.0 to vulkan1.4".into())),
        }
    }
}

/// How to [`compile`] a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The language. By default the extension says, and an unknown one means GLSL.
    pub language: Option<Language>,
    /// Macros, or in WGSL the values of overrides, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Folders to search for included files.
    pub include_folders: Vec<PathBuf>,
    /// The stage: `vert`, `frag`, `comp` and so on. By default `#pragma shader_stage` says, or else
    /// the name, as in `lit.frag.hlsl`.
    pub stage: Option<String>,
    /// The function that is the entry point. By default it is `main`; in WGSL, all entry points are kept.
    pub entry: Option<String>,
    /// The version of Vulkan.
    pub target_env: TargetEnv,
    /// The `glslang` program. By default it is `$RNIR_GLSLANG`, or else found on the `PATH`.
    pub glslang: Option<PathBuf>,
    /// What compiles GLSL.
    pub front_end: FrontEnd,
    /// The major and minor version of SPIR-V for GLSL and HLSL. By default it is the newest that
    /// `target_env` takes.
    pub spirv_version: Option<(u8, u8)>,
    /// Whether a resource without a binding gets the lowest free one of its set.
    pub auto_bind_uniforms: bool,
    /// Whether an input or output without a location gets the next free one.
    pub auto_map_locations: bool,
    /// Whether GLSL and HLSL get what a source debugger needs: the text, lines, scopes, types and variables.
    pub debug_info: bool,
    /// Whether, without `debug_info`, they get just the text and the lines, which need no extension of Vulkan.
    pub source_lines: bool,
}

impl SourceOptions {
    /// The same options for [`glsl::compile`](crate::glsl::compile), which gives each error as a value.
    pub fn glsl_options(&self) -> Result<rnir_glsl::Options, Error> {
        glsl::options_for(self).map_err(Error::Argument)
    }

    fn language_of(&self, path: &Path) -> Language {
        self.language.or(Language::of_path(path)).unwrap_or(Language::Glsl)
    }
}

/// The result of [`compile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The SPIR-V, for [`read`](crate::read) or an [`Optimizer`](crate::Optimizer).
    pub spirv: Vec<u8>,
    /// The source file and all that it includes.
    pub dependencies: Vec<PathBuf>,
    /// The compiler's warnings, in its own words.
    pub warnings: String,
}

/// The result of [`preprocess_source`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preprocessed {
    /// The text, with no directives but `#version`, `#extension`, `#pragma` and `#line`.
    pub text: String,
    /// The source file and all that it includes.
    pub dependencies: Vec<PathBuf>,
    /// The warnings.
    pub warnings: String,
}

/// Compiles a GLSL, HLSL or WGSL file to SPIR-V. An error holds the compiler's own messages.
///
/// ```no_run
/// let mut options = rnir::SourceOptions::default();
/// options.defines.push("SHADOWS=1".into());
/// let compiled = rnir::compile("lit.frag", &options)?;
/// std::fs::write("lit.spv", rnir::Optimizer::new().run(&compiled.spirv)?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile(path: impl AsRef<Path>, options: &SourceOptions) -> Result<Compiled, Error> {
    let path = path.as_ref();
    let source = files::read(path)
        .map_err(|error| Error::Compile(format!("cannot read {}: {error}", path.display())))?;
    SourceFiles::new().compile(&source, options)
}

/// Compiles a source in memory. Its name says the language and the stage, unless the options do.
///
/// GLSL gets every included file from `includer`, even if it goes on to glslang. HLSL gets them from
/// the options' folders.
///
/// ```
/// use rnir::glsl::{Include, Source};
///
/// let text = "#version 450
///     #include \"tint.glsl\"
///     layout(location = 0) out vec4 color;
///     void main() { color = TINT; }";
/// let includer = |include: Include| match include.path {
///     "tint.glsl" => Ok(Source::new(include.path, *b"const vec4 TINT = vec4(0.5);")),
///     _ => Err("it is not in the archive".to_owned()),
/// };
/// let source = Source::new("flat.frag", text.as_bytes());
/// let compiled = rnir::compile_source(&source, &Default::default(), &includer)?;
/// assert_eq!(compiled.dependencies, ["flat.frag", "tint.glsl"].map(std::path::Path::new));
/// # Ok::<(), rnir::Error>(())
/// ```
pub fn compile_source(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
) -> Result<Compiled, Error> {
    compile_from(source, options, includer, false).map_err(Error::Compile)
}

/// Runs only the preprocessor on GLSL, with any extensions.
pub fn preprocess_source(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
) -> Result<Preprocessed, Error> {
    let preprocessed = glsl::preprocess(source, options, includer).map_err(Error::Compile)?;
    Ok(Preprocessed {
        dependencies: glsl::dependencies(source, preprocessed.included),
        warnings: glsl::drawn(&preprocessed.warnings),
        text: preprocessed.text,
    })
}

/// A source that `is_on_disk` can be given to another front end by its name.
fn compile_from(
    source: &Source,
    options: &SourceOptions,
    includer: &dyn Includer,
    is_on_disk: bool,
) -> Result<Compiled, String> {
    let language = options.language_of(&source.name);
    if language == Language::Glsl {
        if options.front_end == FrontEnd::Rnir
            && let Some(compiled) = glsl::compile(source, options, includer)?
        {
            return Ok(compiled);
        }
        return glslang::compile_glsl(
            source,
            options,
            includer,
            is_on_disk && source.name.is_file(),
        );
    }
    let compile = |path: &Path| match language {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::compile(path, options),
        #[cfg(not(feature = "wgsl"))]
        Language::Wgsl => Err("WGSL needs rnir to be built with `--features wgsl`".into()),
        _ => glslang::compile_hlsl(path, options),
    };
    if is_on_disk && source.name.is_file() {
        compile(&source.name)
    } else {
        files::with_copy(source, compile)
    }
}

//! Compiles source code to SPIR-V with other projects' front ends.

mod glslang;
#[cfg(feature = "wgsl")]
mod wgsl;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::Error;

/// The extensions by which glslang knows a shader's stage.
const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "mesh", "task", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall",
];

/// A shading language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// GLSL, compiled by the `glslang` program.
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
            other => (other == "glsl" || STAGES.contains(&other)).then_some(Self::Glsl),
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
    /// The stage: `vert`, `frag`, `comp` and so on. By default the name says, as in `lit.frag.hlsl`.
    pub stage: Option<String>,
    /// The function that is the entry point. By default it is `main`; in WGSL, all entry points are kept.
    pub entry: Option<String>,
    /// The version of Vulkan.
    pub target_env: TargetEnv,
    /// The `glslang` program. By default it is `$RNIR_GLSLANG`, or else found on the `PATH`.
    pub glslang: Option<PathBuf>,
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
    let compiled = match options.language.or(Language::of_path(path)).unwrap_or(Language::Glsl) {
        #[cfg(feature = "wgsl")]
        Language::Wgsl => wgsl::compile(path, options),
        #[cfg(not(feature = "wgsl"))]
        Language::Wgsl => Err("WGSL needs rnir to be built with `--features wgsl`".into()),
        language => glslang::compile(path, language, options),
    };
    compiled.map_err(Error::Compile)
}

//! What a caller can ask of the compiler.

use std::path::Path;

use rnir_ir::Stage;

/// How to compile a shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The stage. By default `#pragma shader_stage` says it, or else the source's name.
    pub stage: Option<Stage>,
    /// Macros, each `NAME` or `NAME=VALUE`. One without a value is empty, as in glslang.
    pub defines: Vec<String>,
    /// The name that the pipeline knows the entry point by. The function is always `main`.
    pub entry_name: Option<String>,
    /// The major and minor version of SPIR-V, from 1.0 to 1.6, which is the default.
    pub spirv_version: (u8, u8),
    /// Whether a resource without a `binding` gets the lowest free one of its set.
    pub auto_bind_uniforms: bool,
    /// Whether an input or output without a `location` gets the next free one.
    pub auto_map_locations: bool,
    /// Whether the module gets what a source debugger needs: the text, lines, scopes, types and variables.
    pub debug_info: bool,
    /// Whether, without `debug_info`, it gets just the text and the lines, which need no extension of Vulkan.
    pub source_lines: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: None,
            defines: Vec::new(),
            entry_name: None,
            spirv_version: (1, 6),
            auto_bind_uniforms: false,
            auto_map_locations: false,
            debug_info: false,
            source_lines: false,
        }
    }
}

/// Each stage with its file extension and its name in `#pragma shader_stage`.
pub(crate) const STAGES: [(Stage, &str, &str); 14] = [
    (Stage::VERTEX, "vert", "vertex"),
    (Stage::TESSELLATION_CONTROL, "tesc", "tesscontrol"),
    (Stage::TESSELLATION_EVALUATION, "tese", "tesseval"),
    (Stage::GEOMETRY, "geom", "geometry"),
    (Stage::FRAGMENT, "frag", "fragment"),
    (Stage::GL_COMPUTE, "comp", "compute"),
    (Stage::MESH_EXT, "mesh", "mesh"),
    (Stage::TASK_EXT, "task", "task"),
    (Stage::RAY_GENERATION_KHR, "rgen", "raygen"),
    (Stage::INTERSECTION_KHR, "rint", "intersect"),
    (Stage::ANY_HIT_KHR, "rahit", "anyhit"),
    (Stage::CLOSEST_HIT_KHR, "rchit", "closest"),
    (Stage::MISS_KHR, "rmiss", "miss"),
    (Stage::CALLABLE_KHR, "rcall", "callable"),
];

/// Each stage of GLSL with its file extension, such as `frag`.
pub fn stages() -> impl Iterator<Item = (Stage, &'static str)> {
    STAGES.iter().map(|&(stage, extension, _)| (stage, extension))
}

/// The stage of a file extension such as `frag`, or of a name such as `fragment`, in any case.
pub fn stage_of_name(name: &str) -> Option<Stage> {
    let is_named = |word: &str| word.eq_ignore_ascii_case(name);
    STAGES.iter().find(|(_, short, long)| is_named(short) || is_named(long)).map(|row| row.0)
}

/// The stage that one of a file name's last two extensions says, as in `lit.frag.glsl`.
pub fn stage_of_path(path: &Path) -> Option<Stage> {
    let name = path.file_name()?.to_string_lossy();
    let stage = |word: &str| STAGES.iter().find(|row| row.1.eq_ignore_ascii_case(word));
    name.rsplit('.').take(2).find_map(stage).map(|row| row.0)
}

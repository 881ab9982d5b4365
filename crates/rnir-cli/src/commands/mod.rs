//! The subcommands, one in each file.

mod check_rules;
mod completions;
mod convert;
mod glslc;
mod graph;
mod hash;
mod link;
mod opt;
mod passes;
mod reflect;
mod run;
mod spirv_opt;
mod stats;
mod validate;
mod variants;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;
use glslc::Glslc;
use spirv_opt::SpirvOpt;

/// Optimizes, converts and inspects Vulkan shaders.
///
/// A shader is SPIR-V (.spv), rnir's text (.nir) or its binary form (.nirb), and is known by its
/// content. GLSL is compiled by rnir itself, and HLSL with glslang.
#[derive(Parser)]
#[command(name = "rnir", version, after_help = EXAMPLES)]
pub enum Cli {
    Opt(opt::Opt),
    Convert(convert::Convert),
    Run(run::Run),
    Validate(validate::Validate),
    Hash(hash::Hash),
    Variants(variants::Variants),
    Link(link::Link),
    Reflect(reflect::Reflect),
    Stats(stats::Stats),
    Graph(graph::Graph),
    Glslc(Glslc),
    SpirvOpt(SpirvOpt),
    Passes(passes::Passes),
    CheckRules(check_rules::CheckRules),
    Completions(completions::Completions),
}

const EXAMPLES: &str = "\
Examples:
  rnir opt lit.frag -o lit.spv           Compile and optimize a shader
  rnir opt shader.spv -o small.spv       Optimize a shader
  rnir opt shaders/ -o out/ --strip      Optimize a folder, on all cores
  rnir convert shader.spv --emit nir     Show a shader as text";

impl Cli {
    pub fn from_arguments(arguments: &[OsString]) -> Self {
        let as_glslc = Glslc::by_program_name(arguments).map(Self::Glslc);
        let by_name = as_glslc.or_else(|| SpirvOpt::by_program_name(arguments).map(Self::SpirvOpt));
        by_name.unwrap_or_else(|| Self::parse_from(arguments))
    }

    pub fn run(self) -> Result<()> {
        match self {
            Self::Opt(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Validate(command) => command.run(),
            Self::Hash(command) => command.run(),
            Self::Variants(command) => command.run(),
            Self::Link(command) => command.run(),
            Self::Reflect(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Graph(command) => command.run(),
            Self::Glslc(command) => command.run(),
            Self::SpirvOpt(command) => command.run(),
            Self::Passes(command) => command.run(),
            Self::CheckRules(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}

//! The interpreter, against values that were worked out by hand.

mod compare;
mod compute;
mod lowered;
mod stages;
mod textures;
mod undefined;

use rnir::interp::{Binding, Inputs, Interpreter, Outputs, Port};
use rnir::{Lanes, Module, Type};
use rnir_testkit::{glsl_with, to_bytes, to_words};

const DATA: Binding = Binding::new(0, 0);

/// GLSL with line numbers, which count from the line after the `#version`.
fn shader(stage: &str, source: &str) -> Module {
    let extensions = [
        "KHR_shader_subgroup_arithmetic",
        "KHR_shader_subgroup_ballot",
        "KHR_shader_subgroup_clustered",
        "KHR_shader_subgroup_quad",
        "KHR_shader_subgroup_shuffle",
        "KHR_shader_subgroup_shuffle_relative",
        "KHR_shader_subgroup_vote",
        "EXT_buffer_reference2",
        "EXT_demote_to_helper_invocation",
        "EXT_shader_explicit_arithmetic_types",
        "EXT_samplerless_texture_functions",
    ];
    let header: String =
        extensions.iter().map(|name| format!("#extension GL_{name} : enable\n")).collect();
    let words = glsl_with(
        stage,
        &format!("#version 460\n{header}#line 1\n{source}"),
        &["-g", "--target-env", "vulkan1.3"],
    );
    rnir::read(&to_bytes(&words)).unwrap()
}

/// A compute shader of one workgroup that has `uint data[]`, and its index in `i`.
fn kernel(size: u32, declarations: &str, body: &str) -> Module {
    let head = format!(
        "layout(local_size_x = {size}) in; layout(binding = 0) buffer Data {{ uint data[]; }};"
    );
    shader(
        "comp",
        &format!(
            "{head} {declarations} void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
        ),
    )
}

fn with_data(words: &[u32]) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.buffers.insert(DATA, to_bytes(words));
    inputs
}

/// Runs a shader whose behaviour must be defined.
#[track_caller]
fn run(module: &Module, inputs: &Inputs) -> Outputs {
    let outputs = Interpreter::new().watch_races().run(module, inputs).unwrap();
    assert_eq!(outputs.undefined(), []);
    outputs
}

#[track_caller]
fn data_after(module: &Module, inputs: &Inputs) -> Vec<u32> {
    to_words(run(module, inputs).buffer(DATA).unwrap())
}

fn floats(values: &[f64]) -> Lanes {
    Lanes::from_floats(Type::F32.with_components(values.len() as u32), values.iter().copied())
}

/// The `vec4` at location 0 of one vertex or pixel.
fn color(outputs: &Outputs, item: usize) -> Option<[f64; 4]> {
    let lanes = outputs.stage_outputs()[item].values.get(Port::location(0), Type::VEC4)?;
    Some([0, 1, 2, 3].map(|lane| lanes.float(lane)))
}

//! Stage inputs and outputs, and the quads of fragments.

use rnir::interp::{Inputs, Port, StageValues};
use rnir::spv::BuiltIn;
use rnir::{Lanes, Type};

use super::{color, data_after, floats, run, shader, with_data};

fn at(location: u32, values: &[f64]) -> StageValues {
    StageValues::default().with(Port::location(location), floats(values))
}

#[test]
fn one_stage_feeds_the_next() {
    let vertex = shader(
        "vert",
        "layout(location = 1) in mat2 m; layout(location = 0, component = 2) out vec2 high;
         layout(location = 0) out float low; layout(location = 1) out dvec3 wide;
         void main() { high = m[1]; low = gl_VertexIndex; wide = dvec3(1, 2, 3); gl_Position = vec4(m[0], 0, 1); }",
    );
    let mut inputs = Inputs::default();
    inputs.stage_inputs = vec![at(1, &[1.0, 2.0]).with(Port::location(2), floats(&[3.0, 4.0])); 2];
    let passed = run(&vertex, &inputs).stage_outputs()[1].values.clone();
    assert_eq!(
        passed.get(Port::built_in(BuiltIn::POSITION), Type::VEC4),
        Some(floats(&[1.0, 2.0, 0.0, 1.0]))
    );
    assert_eq!(
        passed.get(Port::location(2), Type::F64),
        Some(Lanes::from_floats(Type::F64, [3.0]))
    );
    assert_eq!(passed.get(Port::location(0), Type::VEC4), None);

    let fragment = shader(
        "frag",
        "layout(location = 0, component = 2) in vec2 high; layout(location = 0) in float low;
         layout(location = 1) flat in dvec3 wide; layout(location = 0) out vec4 color;
         void main() { color = vec4(low, high, wide.z); }",
    );
    inputs.stage_inputs = vec![passed];
    assert_eq!(color(&run(&fragment, &inputs), 0), Some([1.0, 3.0, 4.0, 3.0]));
}

#[test]
fn derivatives_and_interpolation_span_the_quad() {
    let module = shader(
        "frag",
        "layout(location = 0) in float u; layout(location = 0) out vec4 color;
         void main() {
             float area = gl_FragCoord.x * gl_FragCoord.y;
             color = vec4(dFdxFine(area), dFdxCoarse(area), fwidth(u), interpolateAtOffset(u, vec2(0.25, -0.5)));
         }",
    );
    let mut inputs = Inputs::default();
    inputs.extent = [2, 2];
    inputs.stage_inputs = [0.0, -4.0, 10.0, 6.0].map(|u| at(0, &[u])).into();
    assert_eq!(color(&run(&module, &inputs), 3), Some([1.5, 0.5, 14.0, 0.0]));
}

#[test]
fn helpers_compute_but_do_not_write() {
    let module = shader(
        "frag",
        "layout(binding = 0) buffer Data { uint count; }; layout(location = 0) out vec4 color;
         void main() {
             if (gl_FragCoord.x == 1.5) demote;
             color = vec4(dFdx(gl_FragCoord.x), dFdx(float(helperInvocationEXT())), 0, 0);
             atomicAdd(count, 1);
         }",
    );
    let mut inputs = with_data(&[0]);
    inputs.extent = [3, 1];
    assert_eq!(data_after(&module, &inputs), [2]);
    let outputs = run(&module, &inputs);
    let drawn = Some([1.0, 1.0, 0.0, 0.0]);
    assert_eq!([0, 1, 2].map(|pixel| color(&outputs, pixel)), [drawn, None, drawn]);
    assert!(outputs.stage_outputs()[1].discarded);
}

#[test]
fn a_patch_shares_its_outputs() {
    let module = shader(
        "tesc",
        "layout(vertices = 2) out; layout(location = 0) in float a[]; layout(location = 0) out float b[];
         void main() { b[gl_InvocationID] = 2 * a[gl_InvocationID]; barrier(); if (gl_InvocationID == 0) gl_TessLevelOuter[2] = b[1]; }",
    );
    let mut inputs = Inputs::default();
    inputs.stage_inputs = vec![at(0, &[1.0]).with(Port::location(0).vertex(1), floats(&[4.0]))];
    let outputs = run(&module, &inputs);
    let values = &outputs.stage_outputs()[0].values;
    assert_eq!(values.get(Port::location(0), Type::F32), Some(floats(&[2.0])));
    assert_eq!(
        values.get(Port::built_in(BuiltIn::TESS_LEVEL_OUTER).component(2), Type::F32),
        Some(floats(&[8.0]))
    );
}

#[test]
fn geometry_emits_strips() {
    let module = shader(
        "geom",
        "layout(points, invocations = 2) in; layout(line_strip, max_vertices = 3) out; layout(location = 0) out int n;
         void main() { for (int k = 0; k < 3; k++) { n = 10 * gl_InvocationID + k; EmitVertex(); if (k == 1) EndPrimitive(); } }",
    );
    let outputs = run(&module, &Inputs::default());
    let number = |vertex: &StageValues| vertex.get(Port::location(0), Type::I32).unwrap().signed(0);
    let strips: Vec<Vec<_>> = outputs.stage_outputs()[0]
        .strips
        .iter()
        .map(|strip| strip.iter().map(number).collect())
        .collect();
    assert_eq!(strips, [&[0, 1][..], &[2], &[10, 11], &[12]]);
}

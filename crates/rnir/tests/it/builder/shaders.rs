//! New shaders and their declarations.

use rnir::interp::{Binding, Inputs, Port, StageValues};
use rnir::spv::{BuiltIn, ExecutionMode};
use rnir::{Lanes, Module, Stage, Type};

use super::shader_of;
use crate::support::{assert_writes_valid_spirv, floats, output_of, run};

#[test]
fn a_new_shader_is_internal_with_one_invocation() {
    let module =
        Module::build_shader(Stage::GL_COMPUTE, "clear", |b| assert!(b.alu_flags.is_empty()));
    let entry = &module.entry_points[0];
    assert!(module.info.internal);
    assert_eq!(
        [module.text(module.info.name.unwrap()), module.text(entry.name)],
        ["clear", "main"]
    );
    assert_eq!(module.workgroup_size_of(entry), Some([1, 1, 1]));
}

#[test]
fn every_stage_is_valid_with_no_more_set_up() {
    use Stage as S;
    let graphics =
        [S::VERTEX, S::TESSELLATION_CONTROL, S::TESSELLATION_EVALUATION, S::GEOMETRY, S::FRAGMENT];
    for stage in
        graphics.into_iter().chain([S::GL_COMPUTE, S::TASK_EXT, S::MESH_EXT, S::RAY_GENERATION_KHR])
    {
        assert_writes_valid_spirv(&Module::build_shader(stage, "empty", |_| {}));
    }
    assert_writes_valid_spirv(&Module::build_shader(S::GEOMETRY, "triangles", |b| {
        b.set_execution_mode(ExecutionMode::TRIANGLES, &[]);
        b.set_execution_mode(ExecutionMode::OUTPUT_TRIANGLE_STRIP, &[]);
        b.emit_vertex();
    }));
    assert_writes_valid_spirv(&Module::build_shader(S::FRAGMENT, "depth", |b| {
        let id = b.input("id", Type::U32, 0);
        let (id, layer) = (b.load(id), b.load_built_in(BuiltIn::LAYER));
        let sum = b.iadd(id, layer);
        let depth = b.u2f(sum, 32);
        b.store_built_in(BuiltIn::FRAG_DEPTH, depth);
    }));
}

#[test]
fn uniform_buffers_are_std140_and_push_constants_std430() {
    let module = shader_of(Type::VEC2, |b| {
        let list = b.array_of(Type::F32, 2);
        let members = [("first", Type::F32), ("list", list)];
        let blocks =
            [b.uniform_buffer("uniforms", 0, 0, &members), b.push_constants("push", &members)];
        let lasts = blocks.map(|block| {
            let list = b.deref_member(block, "list");
            let last = b.deref_array(list, 1);
            b.load(last)
        });
        b.vec(lasts)
    });
    assert_writes_valid_spirv(&module);
    let mut inputs = Inputs::default();
    inputs.push_constants = (0..12u8).flat_map(|word| f32::from(word).to_le_bytes()).collect();
    inputs.buffers.insert(Binding::new(0, 0), inputs.push_constants.clone());
    assert_eq!(output_of(&module, &inputs, Type::VEC2), floats(&[8.0, 2.0]));
}

fn corners(first_vertex: u64, z: Option<f64>) -> Vec<Lanes> {
    let module = Module::build_shader(Stage::VERTEX, "rectangle", |b| {
        b.module_mut().options.vertex_id_zero_based = first_vertex != 0;
        let z = z.map(|z| b.imm(z));
        let position = b.rectangle(z, None);
        b.store_built_in(BuiltIn::POSITION, position);
    });
    assert_writes_valid_spirv(&module);
    let with = |values: StageValues, built_in, number| {
        values.with(Port::built_in(built_in), Lanes::splat(Type::I32, number))
    };
    let draw = with(StageValues::default(), BuiltIn::BASE_VERTEX, first_vertex);
    let mut inputs = Inputs::default();
    inputs.stage_inputs =
        (0..4).map(|id| with(draw.clone(), BuiltIn::VERTEX_INDEX, first_vertex + id)).collect();
    let outputs = run(&module, &inputs);
    let vertices = outputs.stage_outputs().iter();
    vertices
        .map(|vertex| vertex.values.get(Port::built_in(BuiltIn::POSITION), Type::VEC4).unwrap())
        .collect()
}

#[test]
fn the_rectangle_has_four_corners() {
    let expected = |z| {
        [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|[x, y]| floats(&[x, y, z, 1.0]))
    };
    assert_eq!(corners(0, None), expected(0.0));
    assert_eq!(corners(7, Some(0.5)), expected(0.5));
}

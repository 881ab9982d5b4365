//! The programs in `examples/`.

#[expect(dead_code, reason = "its `main` takes the command line")]
#[path = "../../examples/blit.rs"]
mod blit;
#[expect(dead_code, reason = "its `main` takes the command line")]
#[path = "../../examples/c_backend/main.rs"]
mod c_backend;
#[path = "../../examples/custom_pass.rs"]
mod custom_pass;
#[path = "../../examples/library.rs"]
mod library;
#[path = "../../examples/reduction.rs"]
mod reduction;
#[expect(dead_code, reason = "its `main` takes the command line")]
#[path = "../../examples/toy_gpu/main.rs"]
mod toy_gpu;

use std::process::Command;
use std::{env, fs};

use rnir::interp::{Binding, Image, Inputs, Port, StageValues};
use rnir::{Lanes, Module, Type};
use rnir_testkit::{RANDOM_BUFFER_WORDS, assert_valid, glsl, random_program, to_bytes, to_words};

use crate::support::{assert_writes_valid_spirv, count, floats, output_of, run};

#[test]
fn the_blit_is_valid_and_copies_its_texture() {
    let folder = tempfile::tempdir().unwrap();
    blit::write_into(folder.path()).unwrap();
    for name in ["blit.vert.spv", "blit.frag.spv"] {
        assert_valid(&to_words(&fs::read(folder.path().join(name)).unwrap()));
    }

    let mut inputs = Inputs::default();
    inputs.stage_inputs = vec![StageValues::default(); 4];
    let vertices = run(&blit::vertex_shader(), &inputs);
    let uv =
        |vertex: usize| vertices.stage_outputs()[vertex].values.get(Port::location(0), Type::VEC2);
    assert_eq!([uv(1), uv(2)], [Some(floats(&[0.0, 1.0])), Some(floats(&[1.0, 0.0]))]);

    let image = Image::new([2, 2, 1], |[x, y, _]| floats(&[x.into(), y.into(), 0.25, 1.0]));
    inputs.images.insert(Binding::new(0, 0), image);
    inputs.stage_inputs =
        vec![StageValues::default().with(Port::location(0), floats(&[0.75, 0.25]))];
    let texel = output_of(&blit::fragment_shader(true), &inputs, Type::VEC4);
    assert_eq!(texel, floats(&[0.25, 0.0, 1.0, 1.0]));
}

#[test]
fn the_reduction_is_valid_and_sums() {
    reduction::main().unwrap();
    assert_writes_valid_spirv(&reduction::shader());
    let squares: Vec<u32> = (1..=100).map(|number| number * number).collect();
    assert_eq!(reduction::sum(&reduction::shader(), &squares).unwrap(), 338_350);
}

#[test]
fn the_custom_pass_shares_one_reciprocal() {
    custom_pass::main().unwrap();
    let mut module = custom_pass::shader();
    assert!(custom_pass::lower(&mut module).unwrap());
    assert_eq!(["fdiv", "fmul"].map(|op| count(&module, op)), [0, 3]);
    assert_eq!(module.to_string().matches("= intrinsic @rcp").count(), 1);
    assert!(!custom_pass::lower_division(&mut module));

    let outputs =
        custom_pass::interpreter().run(&module, &with_color(&[0.5, 0.25, 0.125, 0.5])).unwrap();
    let color = outputs.stage_outputs()[0].values.get(Port::location(0), Type::VEC3);
    assert_eq!(color, Some(floats(&[1.0, 0.5, 0.25])));
}

#[test]
fn the_stored_function_is_inlined() {
    library::main().unwrap();
    let module = library::shader(&library::stored_to_srgb().unwrap()).unwrap();
    assert_eq!((module.functions().count(), count(&module, "call")), (1, 0));
    assert_writes_valid_spirv(&module);
    let color = output_of(&module, &with_color(&[0.001, 0.5, 1.0]), Type::VEC3);
    for (lane, expected) in [0.01292, 0.735_357, 1.0].into_iter().enumerate() {
        assert!((color.float(lane) - expected).abs() < 1e-5, "{color:?}");
    }
    assert!(library::shader(b"no function").is_err());
}

fn with_color(color: &[f64]) -> Inputs {
    let (mut inputs, color): (_, Lanes) = (Inputs::default(), floats(color));
    inputs.stage_inputs = vec![StageValues::default().with(Port::location(0), color)];
    inputs
}

/// Compiles a shader to C, and demands the interpreter's bits in every buffer.
fn assert_c_agrees(module: &Module, workgroups: u32, buffers: &[Vec<u32>]) {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("shader.c"), folder.path().join("shader"));
    fs::write(&source, c_backend::compile(module.clone()).unwrap()).unwrap();
    let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    compiler.arg(&source).args(["-ffp-contract=off", "-pthread", "-lm", "-o"]).arg(&program);
    assert!(compiler.status().unwrap().success());

    let (mut inputs, mut files) = (Inputs::default(), Vec::new());
    inputs.workgroups = [workgroups, 1, 1];
    for (binding, words) in (0..).zip(buffers) {
        files.push(folder.path().join(format!("{binding}.bin")));
        fs::write(&files[binding as usize], to_bytes(words)).unwrap();
        inputs.buffers.insert(Binding::new(0, binding), to_bytes(words));
    }
    assert!(
        Command::new(program).arg(workgroups.to_string()).args(&files).status().unwrap().success()
    );

    let expected: Vec<_> =
        run(module, &inputs).buffers().map(|(_, bytes)| to_words(bytes)).collect();
    let found: Vec<_> = files.iter().map(|file| to_words(&fs::read(file).unwrap())).collect();
    assert_eq!(found, expected);
    assert_ne!(found, buffers, "the shader wrote nothing");
}

#[test]
fn c_runs_barriers_and_atomics() {
    assert_c_agrees(&reduction::shader(), 3, &[(0..150).map(|number| number * 7).collect()]);
}

#[test]
fn c_runs_random_programs() {
    for seed in 0..4 {
        let module = rnir::read(&to_bytes(&glsl("comp", &random_program(seed)))).unwrap();
        let words = |step: u32| {
            (0..RANDOM_BUFFER_WORDS as u32).map(|at| (at + 1).wrapping_mul(step)).collect()
        };
        assert_c_agrees(&module, 1, &[words(0x9e37_79b9), words(13)]);
    }
}

#[test]
fn the_c_back_end_names_what_it_lacks() {
    let source =
        "#version 450\nlayout(binding = 0) buffer B { double x; }; void main() { x *= x; }";
    let error =
        c_backend::compile(rnir::read(&to_bytes(&glsl("comp", source))).unwrap()).unwrap_err();
    assert!(error.to_string().contains("no C for `f64"), "{error}");
}

#[test]
fn the_toy_gpu_computes_what_the_interpreter_does() {
    assert_eq!(toy_gpu::rules().unwrap().check(1000), []);
    let sum = "#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer B { uint total; float v[]; };
        shared float part[8];
        void main() {
            uint i = gl_LocalInvocationIndex;
            part[i] = clamp(atan(float(i), 3.0), 0.0, 1.0);
            barrier();
            v[gl_GlobalInvocationID.x] = part[7 - i] / 3.0;
            atomicAdd(total, 1000 / (i + 1));
        }";
    let mut all = String::new();
    for source in (0..6).map(random_program).chain([sum.into()]) {
        let module = rnir::read(&to_bytes(&glsl("comp", &source))).unwrap();
        let inputs = Inputs::seeded(&module, &module.entry_points[0], 1).unwrap();
        all += &toy_gpu::compile_and_compare(&module, inputs).unwrap();
    }
    for mnemonic in ["imad", "fsat", "barrier", "atomic.iadd", "store.scratch+"] {
        assert!(all.contains(mnemonic), "no program has {mnemonic}");
    }
}

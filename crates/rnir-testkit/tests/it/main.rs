//! The test kit's own checks: a validator that accepted anything would hide every other fault.

use rnir_testkit::{
    assemble, assert_valid, count_opcode, disassemble, example_shaders, glsl, random_program,
    run_on_lavapipe, validate,
};

#[test]
fn an_invalid_module_is_refused() {
    let without_entry_point = assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450");
    assert!(validate(&without_entry_point).unwrap_err().contains("OpEntryPoint"));
}

#[test]
fn lavapipe_runs_one_invocation_of_each_stage() {
    let source = "#version 450
        layout(binding = 0) buffer Factors { uint a; uint b; };
        layout(binding = 1) buffer Sum { uint sum; };
        void main() { atomicAdd(sum, a * b); }";
    for stage in ["comp", "frag"] {
        let results = run_on_lavapipe(&glsl(stage, source), &[vec![6, 7], vec![100]]);
        assert_eq!(results, [vec![6, 7], vec![142]], "{stage}");
    }
}

#[test]
fn the_example_shaders_are_valid() {
    let shaders = example_shaders();
    assert!(shaders.len() >= 4);
    for (_, words) in &shaders {
        assert_valid(words);
    }
    assert_valid(&rnir_testkit::to_words(include_bytes!(
        "../../../../examples/shaders/lighting.frag.spv"
    )));
}

#[test]
fn random_programs_are_valid_and_varied() {
    let mut assembly = String::new();
    for seed in 0..12 {
        assert_eq!(random_program(seed), random_program(seed));
        let words = glsl("comp", &random_program(seed));
        assert_valid(&words);
        assembly += &disassemble(&words);
    }
    for opcode in ["OpSwitch", "OpLoopMerge", "OpFunctionCall", "OpVectorShuffle", "OpDot"] {
        assert!(count_opcode(&assembly, opcode) > 0, "no {opcode}");
    }
}

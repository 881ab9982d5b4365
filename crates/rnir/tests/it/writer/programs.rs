//! Whole programs: the output does the same, and depends on the shader alone.

use rnir::{Form, Module};
use rnir_testkit::{disassemble, glsl_with, random_program, to_bytes, to_words};

use super::{Assembly, write};

/// A program as it is read and as it is optimized, for an old and a new version in turn.
fn modules(seed: u64) -> [Module; 2] {
    let target = if seed.is_multiple_of(2) { "vulkan1.0" } else { "vulkan1.3" };
    let words = glsl_with("comp", &random_program(seed), &["--target-env", target]);
    let read = rnir::read(&to_bytes(&words)).unwrap();
    let mut optimized = read.clone();
    rnir::optimize(&mut optimized).unwrap();
    [read, optimized]
}

#[test]
fn the_output_is_valid_and_does_the_same() {
    for module in (100..108).flat_map(modules) {
        Assembly::of(&module);
        let back = rnir::read(&write(&module)).unwrap();
        assert!(rnir::interp::compare(&module, &back).unwrap() > 0);
    }
}

#[test]
fn the_output_depends_on_neither_ids_nor_earlier_modules() {
    let mut reused = rnir_spirv::Writer::new();
    for module in (108..114).flat_map(modules) {
        let expected = write(&module);
        assert!(to_bytes(&reused.write(&module).unwrap()) == expected);
        for form in [Form::Nir, Form::Nirb] {
            let stored = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
            assert!(write(&stored) == expected, "a trip through {form:?} changes the SPIR-V");
        }
    }
}

/// Each of these once grew or moved with every run.
#[test]
fn a_second_run_leaves_the_writers_own_choices_alone() {
    let source = "#version 460
        #extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_shader_16bit_storage : require
        struct Hit { vec4 color; vec4 normal; };
        layout(binding = 0) uniform sampler2D textures[];
        layout(binding = 1) buffer Data { f16vec4 halves; Hit hit; uint table[]; };
        layout(location = 0) flat in uint index;
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(table[index + 1], table[index + 2], vec4(halves).zx);
            uint picked = table[index];
            color += textureLod(textures[nonuniformEXT(picked)], color.xy, 0.0);
            float weight = 0.0;
            switch (index) {
                case 1: weight = 0.5; break;
                case 2: weight = 0.25; break;
                default: weight = color.x * color.y; table[0] = 1;
            }
            Hit copy = hit;
            for (uint i = 0; i < index; i++) {
                if (table[i] == 0) color *= copy.color; else color += copy.normal * weight;
            }
        }";
    let mut optimizer = rnir::Optimizer::new().with_strip(true);
    let once = optimizer.run(&to_bytes(&rnir_testkit::glsl("frag", source))).unwrap().to_vec();
    let twice = optimizer.run(&once).unwrap();
    assert_eq!(disassemble(&to_words(&once)), disassemble(&to_words(twice)));
}

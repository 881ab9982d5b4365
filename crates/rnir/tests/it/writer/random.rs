//! Random programs.

use rnir::{Form, Module};
use rnir_testkit::{glsl_with, random_program, to_bytes};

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

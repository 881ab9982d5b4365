//! The lowering passes on whole shaders. Their exact outputs are in `tests/passes/lower`.

mod classic;
mod declarations;
mod divergence;
mod expansions;
mod interface;
mod memory;
mod targets;
mod textures;
mod values;

use rnir::interp::{Baseline, Binding, Inputs, Interpreter};
use rnir::{Module, Pipeline};
use rnir_testkit::{glsl, to_bytes, to_words};

use crate::support::{count, run};

/// Compiles GLSL with the extensions that these tests use, and optimizes it.
fn shader(stage: &str, source: &str) -> Module {
    let extensions = [
        "KHR_shader_subgroup_arithmetic",
        "KHR_shader_subgroup_ballot",
        "EXT_buffer_reference2",
        "EXT_nonuniform_qualifier",
        "EXT_null_initializer",
        "EXT_multiview",
        "EXT_terminate_invocation",
        "EXT_samplerless_texture_functions",
        "EXT_shader_explicit_arithmetic_types",
    ];
    let header = extensions.map(|name| format!("#extension GL_{name} : enable\n")).concat();
    let mut module =
        rnir::read(&to_bytes(&glsl(stage, &format!("#version 460\n{header}{source}")))).unwrap();
    rnir::optimize(&mut module).unwrap();
    module
}

fn run_passes(module: &mut Module, passes: &str) -> bool {
    passes.parse::<Pipeline>().unwrap().with_validation(true).run(module).unwrap()
}

#[track_caller]
fn assert_same(before: &Module, after: &Module) {
    let mut baseline = Baseline::new(Interpreter::new(), before, 0..4);
    let compared =
        baseline.check(after).unwrap_or_else(|difference| panic!("{difference}\n{after}"));
    assert!(compared > 0, "nothing was compared: {:?}", baseline.skipped().next());
}

/// Runs passes, which must make progress once and only once, and leave none of the instructions
/// that are to be `gone`.
#[track_caller]
fn changed(module: &Module, passes: &str, gone: &[&str]) -> Module {
    let mut after = module.clone();
    assert!(run_passes(&mut after, passes), "no progress:\n{module}");
    for op in gone {
        assert!(count(module, op) > 0, "the input has no {op}:\n{module}");
        assert_eq!(count(&after, op), 0, "{op} is left:\n{after}");
    }
    let mut again = after.clone();
    assert!(!run_passes(&mut again, passes), "progress again:\n{after}\n{again}");
    assert_eq!(again.to_string(), after.to_string());
    after
}

/// As [`changed`], for passes whose result must do what their input does.
#[track_caller]
fn lowered(module: &Module, passes: &str, gone: &[&str]) -> Module {
    let after = changed(module, passes, gone);
    assert_same(module, &after);
    after
}

/// Runs passes that must fail with this text, and leave the module alone.
#[track_caller]
fn assert_refused(module: &Module, passes: &str, text: &str) {
    let mut after = module.clone();
    let error = passes.parse::<Pipeline>().unwrap().run(&mut after).expect_err("an error");
    assert!(error.to_string().contains(text), "{error}");
    assert_eq!(after.to_string(), module.to_string());
}

/// The words of the first buffer after a run.
fn words_after(module: &Module, words: &[u32]) -> Vec<u32> {
    let mut inputs = Inputs::default();
    inputs.buffers.insert(Binding::new(0, 0), to_bytes(words));
    to_words(run(module, &inputs).buffer(Binding::new(0, 0)).unwrap())
}

//! Random programs keep their results through every pass, in any order, and through SPIR-V.
#![no_main]

use rnir::interp::{Baseline, Interpreter};
use rnir::{Form, Module, Pipeline};

/// The passes that take any module and keep every bit.
const PASSES: [&str; 22] = [
    "optimize",
    "inline",
    "split-vars",
    "promote-vars",
    "opt-arrays",
    "copy-prop",
    "forward-loads",
    "constant-fold",
    "algebraic",
    "unroll",
    "licm",
    "cse",
    "simplify-branches",
    "peephole-select",
    "dce",
    "remove-dead-functions",
    "remove-dead-variables",
    "split-var-copies",
    "lower-var-copies",
    "lower-indirect-derefs",
    "lower-vars-to-scratch",
    "scalarize",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choices, bytes)) = bytes.split_first_chunk::<4>() else { return };
    let mut module = rnir_fuzz::program::build(bytes);
    module.validate().expect("the generator builds valid IR");
    let mut baseline = Baseline::new(Interpreter::new(), &module, 0..1).exact();
    let mut check = |step: &str, before: &Module, after: &Module| {
        let fault = match after.validate() {
            Ok(()) => baseline.check(after).err().map(|difference| difference.to_string()),
            Err(error) => Some(error.to_string()),
        };
        if let Some(fault) = fault {
            panic!("{before}\n// After {step}:\n{after}\n// {step}: {fault}");
        }
    };
    let chosen = choices.iter().filter_map(|&choice| PASSES.get(usize::from(choice) % 32));
    for &name in chosen.chain(&["optimize"]) {
        let before = module.clone();
        let mut pipeline = Pipeline::new().then_named(name).unwrap().with_validation(false);
        // A pass may refuse, which leaves the module valid and its results as they were.
        if pipeline.run(&mut module) != Ok(false) {
            check(name, &before, &module);
        }
    }
    let spirv = rnir::write(&module, Form::Spv).unwrap_or_else(|error| panic!("{module}\n{error}"));
    let read = rnir::read(&spirv).unwrap_or_else(|error| panic!("{module}\n{error}"));
    check("writing SPIR-V", &module, &read);
    let before = module.clone();
    Pipeline::new()
        .then_named("classic")
        .unwrap()
        .run(&mut module)
        .unwrap_or_else(|error| panic!("{before}\n{error}"));
    check("classic", &before, &module);
});

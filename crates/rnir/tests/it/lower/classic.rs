//! The `classic` pipeline and its checker.

use rnir::Module;
use rnir::interp::{Baseline, Interpreter};
use rnir::passes::check_classic;
use rnir_testkit::{example_shaders, glsl, random_program, to_bytes};

use super::{assert_same, run_passes, shader};
use crate::support::{assert_writes_valid_spirv, count};

fn classic(module: &Module) -> Module {
    let mut after = module.clone();
    assert!(check_classic(&after).is_err() && run_passes(&mut after, "classic"));
    after
}

#[test]
fn the_example_shaders_do_the_same() {
    for (_, words) in example_shaders() {
        let module = rnir::read(&to_bytes(&words)).unwrap();
        assert_same(&module, &classic(&module));
    }
}

#[test]
fn random_programs_give_the_same_bits() {
    for seed in 0..3 {
        let module = rnir::read(&to_bytes(&glsl("comp", &random_program(seed)))).unwrap();
        let mut baseline = Baseline::new(Interpreter::new(), &module, 0..2).exact();
        let after = classic(&module);
        assert!(baseline.check(&after).unwrap() > 0, "seed {seed}");
        assert_eq!(count(&after, "load_deref") + count(&after, "phi"), 0);

        // Without the optimizer, the passes meet calls, whole arrays and every local.
        for passes in ["lower-indirect-derefs,scalarize", "lower-vars-to-scratch,lower-composites"]
        {
            let mut after = module.clone();
            assert!(run_passes(&mut after, passes));
            assert!(baseline.check(&after).unwrap() > 0, "seed {seed}");
            assert_writes_valid_spirv(&after);
        }
        let mut after = module.clone();
        assert!(run_passes(&mut after, "lower-explicit-io:modes=ssbo+function+private+shared"));
        assert!(baseline.check(&after).unwrap() > 0, "seed {seed}");
    }
}

#[test]
fn a_callee_that_kills_stays_a_call_without_derefs() {
    let module = shader(
        "frag",
        "layout(location = 0) in float limit; layout(location = 0) out float color;
         void advance(inout float x) { if (x > 1e6) terminateInvocation; x += 0.75; }
         void main() { float x = 0; for (; x < limit; advance(x)) {} color = x; }",
    );
    let after = classic(&module);
    assert_same(&module, &after);
    assert_eq!([count(&after, "call"), count(&after, "load_deref")], [1, 0], "{after}");
}

#[test]
fn the_checker_names_each_missing_pass() {
    let mut module = shader(
        "vert",
        "layout(constant_id = 0) const int STEPS = 3;
         layout(binding = 0) uniform U { mat2 turn; int count; }; layout(location = 0) in vec2 start; layout(location = 0) out vec2 end;
         void main() { vec2 at = start; for (int i = 0; i < count * STEPS; i++) at = turn * at; end = at; }",
    );
    let mut asked = Vec::new();
    while let Err(error) = check_classic(&module) {
        let pass = error.to_string().split('`').nth(1).unwrap().to_owned();
        assert!(run_passes(&mut module, &pass), "{error}");
        asked.push(pass);
    }
    asked.sort();
    assert_eq!(
        asked,
        [
            "from-ssa",
            "lower-composites",
            "lower-explicit-io",
            "lower-io",
            "scalarize",
            "specialize:freeze"
        ]
    );
}

//! `divergence`: what it leaves unmarked must agree across the invocations of a subgroup.

use rnir::interp::{Inputs, Interpreter};
use rnir::{Flags, Module};
use rnir_testkit::{glsl, random_program, to_bytes};

use super::{changed, shader};

/// Runs a marked module, and tells how many values did differ.
#[track_caller]
fn assert_marks_hold(module: &Module) -> usize {
    let inputs = Inputs::seeded(module, &module.entry_points[0], 1).unwrap();
    let outputs = Interpreter::new().watch_divergence().run(module, &inputs).unwrap();
    let check = |&(function, value): &_| {
        let code = module.code(function).unwrap();
        assert!(
            code.flags(value).contains(Flags::DIVERGENT),
            "`{}` differs:\n{module}",
            code.quote(value)
        );
    };
    outputs.divergent_values().inspect(check).count()
}

/// Whether the value that a body leaves in `x` is marked.
fn is_divergent(body: &str) -> bool {
    let source = format!(
        "layout(local_size_x = 8) in; layout(binding = 0) readonly buffer In {{ uint n; uint list[8]; }};
         layout(binding = 1) buffer Out {{ uint counter; uint results[8]; }};
         void main() {{ uint i = gl_LocalInvocationIndex, x = 0; {body} results[i] = x; }}"
    );
    let module = changed(&shader("comp", &source), "divergence", &[]);
    assert!(assert_marks_hold(&module) > 0);
    let code = module.code(module.entry_points[0].function).unwrap();
    let store =
        code.instructions(code.root()).filter(|&inst| code.op(inst) == rnir::Op::STORE).last();
    code.flags(code.arg(store.unwrap(), 1)).contains(Flags::DIVERGENT)
}

#[test]
fn uniform_values_are_not_marked() {
    for body in [
        "x = list[n % 8] + gl_WorkGroupID.x;",
        "x = subgroupAdd(i) + subgroupBroadcastFirst(i) + subgroupBallot(i > 2).x;",
        "if (n > 5) x = list[n % 8]; else counter = n;",
        "for (uint k = 0; k < n % 9; k++) { if (i > k) atomicAdd(counter, 1); x += k; }",
    ] {
        assert!(!is_divergent(body), "{body}");
    }
}

#[test]
fn divergence_spreads_through_data_and_control() {
    for body in [
        "x = list[i];",
        "x = atomicAdd(counter, 1);",
        "x = subgroupInclusiveAdd(1);",
        "if (i > 2) { x = 1; atomicAdd(counter, 1); }",
        "while (x < i) x++;",
        "uint y = 0, z = 0; for (uint k = 0; k < 3 + n % 9; k++) { x = y; y = z; z = i; }",
        "for (uint k = 0; k < 3 + n % 9; k++) { if (i == k) continue; x += list[k % 8]; }",
        "for (;; x++) { if (x < i) continue; if (list[x % 8] != 12345) break; }",
        "switch (i) { case 1: x = 5; atomicAdd(counter, 1); case 2: x += n; break; }",
    ] {
        assert!(is_divergent(body), "{body}");
    }
}

#[test]
fn marks_hold_in_random_programs() {
    for seed in 0..4 {
        // Eight invocations, each with words of its own.
        let mut source = random_program(seed).replace("local_size_x = 1", "local_size_x = 8");
        for name in ["front", "back"] {
            let own = format!("{name}[gl_LocalInvocationIndex]");
            source = source
                .replace(name, &own)
                .replace(&format!("uint {own}"), &format!("uint {name}[8]"));
        }
        let mut module = rnir::read(&to_bytes(&glsl("comp", &source))).unwrap();
        rnir::optimize(&mut module).unwrap();
        assert!(assert_marks_hold(&changed(&module, "divergence", &[])) > 0, "seed {seed}");
    }
}

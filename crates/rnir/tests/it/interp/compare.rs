//! Comparing versions of a shader: changes are found, and what Vulkan allows is let through.

use rnir::interp::{Baseline, CheckEachPass, Interpreter, compare};
use rnir::{AluOp, Module, Op, Pipeline};

use super::{kernel, shader};

fn fragment(body: &str) -> Module {
    let declarations = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;
        layout(binding = 0) uniform sampler2D t; layout(binding = 1, rgba32f) uniform image2D target;";
    shader("frag", &format!("{declarations} void main() {{ {body} }}"))
}

#[test]
fn changed_results_are_found() {
    let cases = [
        ("color = v * 1.001;", "color = v;", "location 0"),
        ("color = texture(t, v.xy);", "color = textureLod(t, v.xy, 0);", "location 0"),
        ("color = vec4(0);", "vec4 unset; color = unset;", "is undefined"),
        ("color = v; if (v.x > 0) discard;", "color = v;", "discarding"),
        ("", "imageStore(target, ivec2(1), v);", "texel 17"),
        ("", "while (v.x < 9) {}", "still running"),
    ];
    for (before, after, expected) in cases {
        let message = compare(&fragment(before), &fragment(after)).unwrap_err().to_string();
        assert!(message.contains(expected), "{before} {after}: {message}");
    }
    let [before, after] =
        ["data[i] = data[i] / 2;", "data[i] = data[i] / 3;"].map(|body| kernel(4, "", body));
    assert!(
        compare(&before, &after).unwrap_err().to_string().contains("of set 0 binding 0 was u32")
    );
}

#[test]
fn rounding_and_undefined_results_are_let_through() {
    let cases = [
        ("color = v / 3;", "color = v * (1.0 / 3);"),
        (
            "color = vec4(fract(v.xyz / 3 * 43758.5), 1);",
            "color = vec4(fract(v.xyz * (43758.5 / 3)), 1);",
        ),
        ("vec4 c; c.x = v.x; color = c;", "color = v;"),
        ("color = sqrt(v);", "color = sqrt(abs(v));"),
    ];
    for (before, after) in cases {
        assert!(compare(&fragment(before), &fragment(after)).unwrap() > 0, "{before}");
    }
    let mut exact = Baseline::new(Interpreter::new(), &fragment(cases[0].0), 0..4).exact();
    assert!(exact.check(&fragment(cases[0].1)).is_err());
}

#[test]
fn seeds_with_undefined_behaviour_are_skipped() {
    let module = fragment("bool unset; if (unset) color = v;");
    let mut baseline = Baseline::new(Interpreter::new(), &module, 0..2);
    assert!(
        baseline.is_empty() && baseline.skipped().all(|reason| reason.contains("decides a branch"))
    );
    assert_eq!(baseline.check(&module), Ok(0));
}

#[test]
fn a_load_at_an_undefined_index_may_become_branches() {
    let [load, branches, constant] = ["v[unset]", "unset < 1 ? sin(v.x) : v.y", "0"]
        .map(|read| fragment(&format!("int unset; color = vec4({read}, v.yzw);")));
    assert_eq!(compare(&load, &branches), Ok(0));
    assert!(compare(&load, &constant).unwrap() > 0);
    assert!(compare(&constant, &branches).unwrap_err().to_string().contains("decides a branch"));
}

#[test]
fn rays_are_stood_in_for() {
    let tracing = |far: &str, after: &str| {
        let source = format!(
            "#extension GL_EXT_ray_tracing : require
             layout(binding = 0) uniform accelerationStructureEXT scene; layout(location = 0) rayPayloadEXT float hit;
             layout(location = 1) rayPayloadInEXT float result;
             void main() {{ hit = 0; traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, gl_WorldRayDirectionEXT, {far}, 0); result = {after}; }}"
        );
        shader("rchit", &source)
    };
    let module = tracing("9", "hit");
    assert!(compare(&module, &module).unwrap() > 0);
    assert!(compare(&module, &tracing("8", "hit")).is_err());
    assert!(compare(&module, &tracing("9", "0")).is_err());
}

#[test]
fn the_first_wrong_pass_is_named() {
    let swap_operands = |opcode: AluOp| {
        move |module: &mut Module| {
            module.for_each_body(|b| {
                let found: Vec<_> = b
                    .walk(b.root())
                    .filter(|&inst| matches!(b.op(inst), Op::Alu(op, _) if op == opcode))
                    .collect();
                found.iter().for_each(|&inst| {
                    b.rewrite_alu(inst, opcode, &[b.src(inst, 1), b.src(inst, 0)])
                });
                !found.is_empty()
            })
        }
    };
    let mut pipeline = Pipeline::new()
        .then("swap-sums", swap_operands(AluOp::Fadd))
        .then("swap-differences", swap_operands(AluOp::Fsub))
        .then("swap-products", swap_operands(AluOp::Fmul));
    let mut module = fragment("color = (v + v.yzwx) * (v - v.wzyx);");
    let error =
        pipeline.run_observed(&mut module, &mut [&mut CheckEachPass::default()]).unwrap_err();
    assert_eq!(error.pass(), "swap-differences", "{error}");
}

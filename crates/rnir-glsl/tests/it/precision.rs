//! RelaxedPrecision and NoContraction, on the instructions that glslang puts them on.

use rnir_ir::{AluOp, Flags, Module};

use crate::support::{by_glslang, compile, valid_spirv};

/// The arithmetic of a module that has a mark, by name, sorted.
fn marked(module: &Module, mark: Flags) -> Vec<&'static str> {
    let mut names = Vec::new();
    for code in module.functions().filter_map(|function| module.code(function)) {
        let ops = code
            .walk(code.root())
            .filter(|&inst| code.flags(inst).contains(mark))
            .filter_map(|inst| code.op(inst).alu());
        names.extend(ops.filter(|op| !matches!(op, AluOp::Mov | AluOp::Vec)).map(AluOp::name));
    }
    names.sort_unstable();
    names
}

#[track_caller]
fn check(text: &str, mark: Flags, expected: &[&str]) {
    let module = compile("frag", text);
    valid_spirv(&module);
    assert_eq!(marked(&module, mark), expected);
    assert_eq!(marked(&by_glslang("frag", text), mark), expected, "by glslang");
}

#[test]
fn an_operation_has_the_highest_precision_of_its_operands() {
    check(
        "#version 320 es
        precision mediump float;
        layout(location = 0) in float m;
        layout(location = 1) in highp float h;
        layout(location = 2) flat in int i;
        layout(location = 0) out highp vec4 o;
        layout(binding = 0) uniform sampler2D low;
        void main() {
            o.x = m * 2.0 + h;
            o.y = sin(m) - cos(h);
            o.z = abs(texture(low, vec2(h)).x);
            { precision highp float; float inner = m; o.w = floor(inner); }
            o.w /= float(i << 2) > 1.0 ? ceil(float(m > 0.0)) : h;
        }",
        Flags::RELAXED_PRECISION,
        &["fabs", "fmul", "fsin", "i2f", "ishl"],
    );
}

#[test]
fn precise_spreads_backward_through_assignments_and_members() {
    check(
        "#version 450
        layout(location = 0) in float a;
        layout(location = 0) precise out float exact;
        layout(location = 1) out float loose;
        struct S { float wanted, other; };
        void main() {
            float t = a * a;
            S s = S(t - 1.0, a / 3.0);
            S copy = s;
            exact = sqrt(copy.wanted + 2.0);
            loose = -copy.other + t * 5.0;
        }",
        Flags::EXACT,
        &["fadd", "fmul", "fsub"],
    );
}

#[test]
fn an_invariant_output_forbids_regrouping() {
    let text = "#version 450\nlayout(location = 0) in vec4 p;\ninvariant gl_Position;\nvoid main() { gl_Position = p + p; }";
    assert_eq!(marked(&compile("vert", text), Flags::NO_REASSOC), ["fadd"]);
    assert!(
        marked(&compile("vert", &text.replace("invariant gl_Position;", "")), Flags::NO_REASSOC)
            .is_empty()
    );
}

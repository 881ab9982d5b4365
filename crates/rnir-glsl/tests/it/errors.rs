//! What is refused, and how the errors read.

use rnir_glsl::{NoIncludes, Options, Severity};

use crate::support::{errors, source};

#[test]
fn errors_show_the_source_and_what_was_meant() {
    let text = "#version 450
#define BRIGHTER(c) (c * boost)
layout(location = 0) out vec4 colour;
void main() {
    color = vec4(1);
    colour = BRIGHTER(colour);
    colour = mix(colour, colour.rgb, 0.5);
    colour.x = 1.0
}";
    let drawn: Vec<String> = errors("frag", text).iter().map(ToString::to_string).collect();
    let expected = "\
error: there is no name `color`
 --> test.frag:5:5
  |
5 |     color = vec4(1);
  |     ^^^^^
  |
  = help: did you mean `colour`?

error: there is no name `boost`
 --> test.frag:6:14
  |
6 |     colour = BRIGHTER(colour);
  |              ^^^^^^^^^^^^^^^^
  |
note: in the macro `BRIGHTER`
 --> test.frag:2:26
  |
2 | #define BRIGHTER(c) (c * boost)
  |                          ^^^^^";
    assert_eq!(drawn[..2].join("\n\n"), expected);
    assert!(
        drawn[2].starts_with("error: no overload of `mix` takes (vec4, vec3, float)"),
        "{}",
        drawn[2]
    );
    assert!(drawn[2].contains("vec4 mix(vec4, vec4, float)"), "{}", drawn[2]);
    assert!(
        drawn[3].starts_with("error: expected `;`, found `}`\n --> test.frag:8:19"),
        "{}",
        drawn[3]
    );
    assert_eq!(drawn.len(), 4);
}

#[test]
fn one_mistake_is_one_error() {
    for text in [
        "void main() { vec3 v = 1.0; v.x = v.y; }",
        "struct S { flaot x; }; S f(S s) { return s; } void main() { S s; f(s); }",
        "layout(binding = 0) uniform B { sampler2D s; float x; } b; void main() { b.x; }",
        "float f() { return vec2(1); } void main() { f(); }",
        "void main() { for (int i = 0; i < n; i++) { i++; } if (true) {} else {} }",
    ] {
        let errors = errors("comp", &format!("#version 450\n{text}"));
        assert_eq!(errors.len(), 1, "{errors:#?}");
    }
}

#[test]
fn warnings_do_not_stop_a_shader() {
    let text =
        "#version 450\nlayout(binding = 0) writeonly buffer B { int i; };\nvoid main() { i += 1; }";
    let compiled =
        rnir_glsl::compile(&source("comp", text), &Options::default(), &NoIncludes).unwrap();
    let [warning] = &compiled.warnings[..] else { panic!("{:?}", compiled.warnings) };
    assert_eq!((warning.severity, warning.line), (Severity::Warning, 3));
}

/// Each row is a stage, declarations, the body of `main`, and a part of the error.
#[track_caller]
fn refuses(version: &str, rows: &[(&str, &str, &str, &str)]) {
    for (stage, globals, body, message) in rows {
        let error =
            &errors(stage, &format!("#version {version}\n{globals}\nvoid main() {{ {body} }}"))[0];
        assert!(error.message.contains(message), "expected {message:?}, found:\n{error}");
    }
}

#[test]
fn wrong_expressions_and_statements() {
    let rows = [
        ("int i = 1.0;", "expected `int`, found `float`"),
        ("vec2(1) + vec3(1);", "`+` cannot be applied to `vec2` and `vec3`"),
        ("1.0 % 2.0;", "`%` cannot be applied"),
        ("mat2(1) * vec3(1);", "`*` cannot be applied"),
        ("int i; i += 1.0;", "`+=` cannot be applied"),
        ("vec2 v; v.z;", "no component `z`"),
        ("vec2 v; v.xg;", "no member `xg`"),
        ("vec2 v; v.xx = v;", "a component twice"),
        ("int a[2]; a[2];", "no element 2"),
        ("int n = 2; int a[n];", "must be a constant"),
        ("vec3(1, 2);", "needs 3 components"),
        ("vec2(1, 2, 3);", "is full"),
        ("const int c = 1; c = 2;", "cannot be assigned"),
        ("int i; +i = 1;", "can be assigned"),
        ("gl_LocalInvocationIndex = 0;", "it is an input"),
        ("int i; int i;", "declared twice"),
        ("for (int i;;) { int i; }", "declared twice"),
        ("if (1) {}", "expected `bool`"),
        ("break;", "must be in a loop"),
        ("return 1;", "returns nothing"),
        ("switch (1) { case 1: case 1: break; }", "label twice"),
        ("switch (1) { int i; case 1: break; }", "starts with a label"),
        ("discard;", "in this stage"),
        ("gl_FragCoord;", "in this stage"),
        ("subgroupElect();", "needs an extension"),
        ("float16_t h;", "needs an extension"),
        ("int i; atomicAdd(i, 1);", "a buffer or shared memory"),
        ("float sin; sin(1.0);", "not a function"),
        ("09;", "no number"),
        ("4294967296;", "no number"),
        ("int input;", "reserved word"),
        ("int é;", "no use for the character"),
    ];
    refuses("450", &rows.map(|(body, message)| ("comp", "", body, message)));
}

#[test]
fn wrong_declarations() {
    refuses(
        "450",
        &[
            ("frag", "in vec4 v;", "", "needs a location"),
            ("frag", "layout(location = 0) in int i;", "", "cannot be interpolated"),
            (
                "frag",
                "layout(location = 0) in mat2 a; layout(location = 1) in float b;",
                "",
                "location 1 is taken",
            ),
            ("frag", "layout(location = 0) out bool b;", "", "cannot be an input or output"),
            ("frag", "uniform sampler2D s;", "", "needs a binding"),
            ("frag", "layout(binding = 0) uniform float f;", "", "must be in a block"),
            ("frag", "layout(bindng = 0) uniform sampler2D s;", "", "no layout qualifier"),
            ("frag", "layout(binding = 0, r32i) uniform image2D i;", "", "does not suit"),
            (
                "frag",
                "layout(binding = 0) uniform B { layout(offset = 4) vec4 v; };",
                "",
                "multiple of 16",
            ),
            ("frag", "layout(binding = 0) uniform B { float f; };", "f = 1.0;", "it is uniform"),
            ("frag", "layout(binding = 0) readonly buffer B { float f; };", "f++;", "`readonly`"),
            (
                "frag",
                "layout(binding = 0) writeonly buffer B { float f; };",
                "f = f + 1.0;",
                "`writeonly`",
            ),
            (
                "frag",
                "layout(binding = 0) uniform sampler2D s;",
                "ivec2 o; textureOffset(s, vec2(0), o);",
                "must be a constant",
            ),
            (
                "frag",
                "layout(constant_id = 0) const float F = 1.0; const float G = F * 2.0;",
                "",
                "must be a constant",
            ),
            ("vert", "layout(location = 0) flat in int i;", "", "`flat` cannot be applied"),
            ("vert", "shared int i;", "", "in this stage"),
            ("geom", "layout(points) in;", "", "needs a layout"),
            ("geom", "layout(lines) in; layout(location = 0) in float f[3];", "", "has 2 elements"),
            (
                "tesc",
                "layout(vertices = 3) out;",
                "gl_out[0].gl_Position = vec4(0);",
                "`gl_InvocationID`",
            ),
            (
                "comp",
                "layout(local_size_x = 2) in; layout(local_size_x = 4) in;",
                "",
                "contradicts",
            ),
            ("comp", "void f(); void g() { f(); } void f() { g(); }", "", "no recursion"),
            ("comp", "void f();", "f();", "never defined"),
            ("comp", "int f() {}", "", "has no `return`"),
            (
                "comp",
                "void f(int a, float b) {} void f(float a, int b) {}",
                "f(1, 1);",
                "more than one overload",
            ),
            ("comp", "void f(out int i) {}", "f(1);", "cannot be assigned"),
        ],
    );
}

#[test]
fn glsl_es_is_stricter() {
    refuses(
        "310 es",
        &[
            ("frag", "", "float f;", "no default precision"),
            ("vert", "", "float f = 1;", "expected `float`, found `int`"),
            ("vert", "", "int a[] = {1};", "cannot be used in this profile"),
            ("vert", "float sin(int i) { return 0.0; }", "", "cannot be overloaded"),
            ("geom", "", "", "this stage needs"),
        ],
    );
    refuses("300 es", &[("vert", "", "", "no such version")]);
}

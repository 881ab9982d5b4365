//! `rnir run` and `--check-each-pass`.

use crate::sandbox::Sandbox;

const SCALE: &str = "#version 450
layout(local_size_x = 2) in;
layout(constant_id = 0) const float BIAS = 0;
layout(push_constant) uniform Push { float factor; };
layout(binding = 1) buffer Data { int count; float values[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    values[i] = values[i] * factor + BIAS;
    atomicAdd(count, -1);
}";

const INPUT: &str = r#"{"workgroups": [2, 1, 1], "push_constants": {"f32": [0.5]},
    "buffers": [{"set": 0, "binding": 1, "parts": [{"hex": "01000000"}, {"f32": [1, 3, 5]}], "size": 20}]}"#;

fn scaling() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.put("scale.comp", SCALE).put("in.json", INPUT);
    sandbox
}

#[test]
fn buffers_go_in_and_come_out_as_numbers_or_hex() {
    let sandbox = scaling();
    let table = sandbox.ok(
        "rnir run scale.comp --input in.json --spec BIAS=0.1 --passes optimize --check-each-pass",
    );
    assert_eq!(table, "set 0 binding 1\n  count: i32 -3\n  values: f32 0.6 1.6 2.6 0.1\n");
    let json = sandbox.ok("rnir run scale.comp --entry main --input - --json < in.json");
    assert!(json.contains(r#""hex":"fdffffff0000003f0000c03f0000204000000000""#), "{json}");
    assert_eq!(
        sandbox.ok("rnir run scale.comp --seed 3"),
        sandbox.ok("rnir run scale.comp --seed 3")
    );
}

#[test]
fn mistakes_are_explained() {
    let sandbox = scaling();
    sandbox.fails("rnir run scale.comp", &["no buffer", "set 0 binding 1"]);
    sandbox.fails("rnir run scale.comp --entry other", &["no such entry point", "main"]);
    sandbox.fails("rnir run scale.comp --seed 0 --max-steps 5", &["after 5 steps"]);
    let cases = [
        (r#"{"workgroup": [1, 1, 1]}"#, "unknown field `workgroup`"),
        (r#"{"buffers": [{"binding": 1, "u8": [256]}]}"#, "256 is no u8"),
        (r#"{"buffers": [{"binding": 1, "float": [1]}]}"#, "unknown key `float`"),
        (r#"{"buffers": [{"binding": 1, "size": 99999999999}]}"#, "`size` must be"),
        (r#"{"images": [{"binding": 1, "size": [0], "f32": []}]}"#, "`size` must be"),
        (r#"{"workgroups": [4000000000, 4000000000, 9]}"#, "too large"),
        ("{\n  \"buffers\": [", "line 2"),
    ];
    for (input, message) in cases {
        sandbox.put("bad.json", input).fails("rnir run scale.comp --input bad.json", &[message]);
    }
    sandbox.put("short.json", INPUT.replace("20", "16"));
    sandbox
        .fails("rnir run scale.comp --input short.json --strict", &["out of bounds loses a write"]);
}

#[test]
fn a_rendered_picture_can_be_a_texture() {
    let head =
        "#version 450\nlayout(location = 0) in vec2 uv; layout(location = 0) out vec4 color;";
    let sandbox = Sandbox::new();
    sandbox
        .put("paint.frag", format!("{head} void main() {{ if (uv.y > 0.5) discard; color = vec4(uv.x * 0.8, -1, 7, 1); }}"))
        .put("copy.frag", format!("{head} layout(binding = 0) uniform sampler2D t; void main() {{ color = texture(t, uv); }}"))
        .put(
            "in.json",
            r#"{"images": [{"binding": 0, "png": "a.png"}], "samplers": [{"filter": "nearest"}], "extent": [2, 1],
                "inputs": [{"0": {"f32": [0.6, 0.4]}}, {"0": {"f32": [0.1, 0.6]}}]}"#,
        );
    sandbox.ok("rnir run paint.frag --png a.png --size 2x2");
    let table = sandbox.ok("rnir run copy.frag --input in.json");
    assert_eq!(table, "outputs 0\n  0: 0.6 0.0 1.0 1.0\noutputs 1\n  0: 0.0 0.0 0.0 0.0\n");
}

#[test]
fn a_shader_that_cannot_be_checked_is_not_passed_in_silence() {
    let sandbox = scaling();
    sandbox.ok("rnir opt scale.comp -o out.spv --check-each-pass");
    sandbox.put("unset.comp", SCALE.replace("atomicAdd", "bool unset; if (unset) atomicAdd"));
    let said = sandbox.ok("rnir opt unset.comp -o out.spv --check-each-pass 2>&1");
    assert!(said.contains("could not check") && said.contains("uninitialized"), "{said}");
}

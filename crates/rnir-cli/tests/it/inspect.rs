//! `rnir reflect`, `rnir stats` and `rnir graph`.

use serde_json::{Value, json};

use crate::sandbox::{LIGHTING, Sandbox};

fn json_of(sandbox: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&sandbox.ok(line)).unwrap()
}

/// A function with so many ALU instructions.
fn negations(count: usize) -> String {
    let code: String = (0..count).map(|number| format!("%v{number:04} = fneg 1.0\n")).collect();
    format!("fn @f() {{\n{code}}}")
}

#[test]
fn reflect_prints_json_and_a_table() {
    let sandbox = Sandbox::new();
    sandbox.put("a.spv", LIGHTING);
    let entry = &json_of(&sandbox, "rnir reflect a.spv --json")["entry_points"][0];
    assert_eq!((&entry["name"], &entry["stage"]), (&json!("main"), &json!("fragment")));
    let map = json!({
        "set": 1, "binding": 0, "kind": "combined_image_sampler", "name": "albedo_map",
        "type": "sampled<image<f32, 2D>>", "count": 1, "used": true, "writable": false,
    });
    assert_eq!(entry["bindings"][1], map);
    assert_eq!(entry["bindings"][0]["members"][3]["array_stride"], 32);
    assert_eq!(entry["inputs"][2]["name"], "uv");
    let fog = json!([{ "id": 0, "name": "FOG", "type": "bool", "default": true }]);
    assert_eq!(entry["spec_constants"], fog);

    let table = sandbox.ok("rnir reflect a.spv | tr -s ' '");
    assert!(table.contains("set 0 binding 0 scene Scene size 288, uniform_buffer\n"), "{table}");
    sandbox.fails("rnir reflect missing.spv", &["missing.spv"]);
}

#[test]
fn stats_list_a_folder_and_go_on_past_a_bad_file() {
    let sandbox = Sandbox::new();
    sandbox.put("in/a.nir", negations(2)).put("in/sub/b.nir", negations(3));
    let stats = json_of(&sandbox, "rnir stats in --json");
    assert_eq!(stats["shaders"][1]["name"], "sub/b.nir");
    assert_eq!(stats["shaders"][1]["bytes"], negations(3).len());
    assert_eq!(stats["total"]["alu"], 5);

    sandbox.put("in/bad.nir", "fn");
    let run = sandbox.sh("rnir stats in");
    assert!(run.status == Some(1) && run.stderr.contains("bad.nir"), "{run:?}");
    assert!(run.stdout.contains("sub/b.nir") && run.stdout.contains("total"), "{run:?}");
}

#[test]
fn stats_compare_builds_and_fail_over_a_limit() {
    let sandbox = Sandbox::new();
    sandbox.put("old/a.nir", negations(190)).put("old/b.nir", negations(10));
    sandbox.put("new/a.nir", negations(189)).put("new/b.nir", negations(15));
    sandbox.put("old/gone.nir", negations(1)).put("new/fresh.nir", negations(50));
    let stats = json_of(&sandbox, "rnir stats old new --json");
    assert_eq!(
        (&stats["total"]["old"]["alu"], &stats["total"]["new"]["alu"]),
        (&json!(200), &json!(204))
    );
    assert_eq!(stats["shaders"][0]["better"], json!(["alu", "bytes"]));
    assert_eq!((&stats["added"], &stats["removed"]), (&json!(["fresh.nir"]), &json!(["gone.nir"])));

    let table = sandbox.ok("rnir stats old new --fail-over 2% | tr -s ' '");
    assert!(table.contains("worse b.nir alu 10 -> 15 (+50.0%)"), "{table}");
    assert!(table.contains("alu 200 204 +2.0% 1 1\n"), "{table}");
    sandbox.fails("rnir stats old new --fail-over 1.9%", &["total", "alu 200 -> 204"]);
    sandbox.fails("rnir stats old new --fail-over 2% --each", &["b.nir", "alu 10 -> 15"]);
    sandbox.ok("rnir stats new/b.nir old/b.nir --fail-over 0");
    sandbox.fails("rnir stats old new/a.nir", &["two files, or two folders"]);
    sandbox.put("other/c.nir", negations(1));
    sandbox.fails("rnir stats old other --fail-over 2%", &["no shader in common"]);
}

#[test]
fn graph_writes_svg() {
    let sandbox = Sandbox::new();
    sandbox.put("a.spv", LIGHTING).ok("rnir graph a.spv -o a.svg");
    let picture = sandbox.ok("rnir graph - < a.spv");
    assert!(picture.starts_with("<svg") && picture.contains("tex texture=@albedo_map"));
    assert_eq!(sandbox.get("a.svg"), picture.as_bytes());
    sandbox.fails("rnir graph a.spv -o a.png", &["SVG"]);
}

#[test]
fn reflection_has_the_indices_and_kinds_that_a_pipeline_needs() {
    let s = Sandbox::new();
    s.put(
        "a.frag",
        "#version 460
        #extension GL_QCOM_image_processing : require
        layout(binding = 0, input_attachment_index = 3) uniform subpassInput behind;
        layout(binding = 1) uniform texture2DArray kernel;
        layout(binding = 2) uniform texture2D picture;
        layout(binding = 3) uniform sampler plain;
        layout(location = 0, index = 1) out vec4 factor;
        layout(location = 0) out vec4 color;
        void main() {
            factor = subpassLoad(behind);
            color = textureWeightedQCOM(sampler2D(picture, plain), vec2(1), sampler2DArray(kernel, plain));
        }",
    );
    let text = s.ok("rnir reflect a.frag");
    for words in ["input attachment index 3", "sample_weight_image", "location 0, index 1"] {
        assert!(text.contains(words), "{text}");
    }
    let json: serde_json::Value = s.ok("rnir reflect a.frag --json").parse().unwrap();
    let entry = &json["entry_points"][0];
    assert_eq!(entry["bindings"][0]["input_attachment_index"], 3);
    assert_eq!(entry["bindings"][1]["kind"], "sample_weight_image");
    assert_eq!(entry["bindings"][2]["kind"], "sampled_image");
    assert_eq!(entry["outputs"][1]["index"], 1);
}

//! `rnir link`.

use crate::sandbox::Sandbox;

const VERTEX: &str = "#version 450
layout(location = 0) out float gain; layout(location = 1) out float unread;
void main() { gain = 3.0; unread = gl_VertexIndex; }";

fn fragment(location: u32) -> String {
    format!(
        "#version 450
        layout(location = {location}) in float gain; layout(location = 0) out float color;
        void main() {{ color = gain * 7.0; }}"
    )
}

#[test]
fn the_stages_keep_their_names() {
    let s = Sandbox::new();
    s.put("a.vert", VERTEX)
        .put("b.frag", fragment(0))
        .ok("mkdir in && rnir convert b.frag -o in/b.SPV");
    let run = s.sh("rnir link in/b.SPV a.vert -o out --verbose");
    assert_eq!(run.stderr, "removed 2 outputs; moved 1 constant and 0 duplicate components\n");
    assert_eq!(s.list("out"), ["a.vert.spv", "b.SPV"]);
    assert!(!s.assembly("out/a.vert.spv").contains("OpStore"));
    assert!(s.assembly("out/b.SPV").contains("OpStore %color %float_21"));
}

#[test]
fn a_mismatch_writes_nothing() {
    let s = Sandbox::new();
    s.put("a.vert", VERTEX).put("b.frag", fragment(4));
    s.fails("rnir link a.vert b.frag -o out", &["a.vert, b.frag", "location 4"]);
    assert_eq!(s.list(""), ["a.vert", "b.frag"]);
}

#[test]
fn no_stage_is_replaced_unless_all_can_be() {
    let s = Sandbox::new();
    s.put("a.vert", VERTEX).put("b.frag", fragment(0));
    s.put("out/a.vert.spv", "old").put("out/b.frag.spv/in-the-way", "");
    s.fails("rnir link a.vert b.frag -o out", &["cannot write out/b.frag.spv"]);
    assert_eq!(s.list("out"), ["a.vert.spv", "b.frag.spv/in-the-way"]);
    assert_eq!(s.get("out/a.vert.spv"), b"old");
}

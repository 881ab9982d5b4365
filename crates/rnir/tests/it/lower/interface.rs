//! `lower-io`, in each stage.

use rnir::Module;

use super::{assert_refused, lowered, shader};
use crate::support::count;

fn lower(stage: &str, source: &str) -> Module {
    let after = lowered(&shader(stage, source), "lower-io", &["store_deref"]);
    assert_eq!(count(&after, "load_deref") + count(&after, "deref_array"), 0, "{after}");
    after
}

#[test]
fn doubles_take_two_slots_and_clip_distances_share_them() {
    let after = lower(
        "vert",
        "layout(location = 0) in dvec3 wide; layout(location = 2) in mat3 basis; layout(location = 5, component = 2) in vec2 uv;
         layout(location = 0) out dvec4 wider[2]; out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[6]; };
         void main() {
             wider[gl_VertexIndex % 2] = wide.zxyz; wider[1 - gl_VertexIndex % 2].z = 3;
             gl_Position = vec4(basis[gl_VertexIndex % 3], uv.y);
             gl_ClipDistance[gl_VertexIndex % 5] = uv[gl_VertexIndex % 2]; gl_ClipDistance[5] = 1;
         }",
    );
    assert_eq!((after.info.input_size, after.info.output_size), (6, 7));
    assert!(count(&after, "load_system_value") > 0);
}

#[test]
fn the_vertex_is_no_offset() {
    let after = lower(
        "tesc",
        "layout(vertices = 3) out;
         layout(location = 0) in vec2 uv[][2]; layout(location = 0) out vec2 moved[]; layout(location = 1) patch out float sizes[2];
         void main() {
             moved[gl_InvocationID] = uv[2 - gl_InvocationID][gl_InvocationID % 2];
             gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
             barrier();
             if (gl_InvocationID == 0) { sizes[1] = moved[1].y; gl_TessLevelOuter[2] = moved[2].x; }
         }",
    );
    for op in [
        "load_per_vertex_input",
        "load_per_vertex_output",
        "store_per_vertex_output",
        "store_output",
    ] {
        assert!(count(&after, op) > 0, "{op}:\n{after}");
    }
}

#[test]
fn fragment_inputs_are_interpolated_unless_flat() {
    let after = lower(
        "frag",
        "layout(location = 0) in Block { noperspective vec2 uv; flat int id; centroid float fog[2]; };
         layout(location = 0) out vec4 color;
         void main() {
             color = vec4(uv + interpolateAtOffset(uv, vec2(0)), fog[id & 1], gl_FragCoord[id & 3]);
             color.x += interpolateAtCentroid(uv.y) + interpolateAtSample(fog[0], 0);
         }",
    );
    let counts = ["load_input", "load_barycentric_at_offset", "load_barycentric_at_sample"]
        .map(|op| count(&after, op));
    assert_eq!(counts, [1, 1, 1], "{after}");
}

#[test]
fn an_address_that_is_passed_asks_for_inlining() {
    let module = rnir::read(
        b"entry Fragment @main (OriginUpperLeft)
          var output f32 @color (location=0)
          fn @main() {
              call @paint @color
          }
          fn @paint(ptr<output, f32> %target) {
              store_deref %target, 1.0
          }",
    );
    assert_refused(&module.unwrap(), "lower-io", "run `inline`");
}

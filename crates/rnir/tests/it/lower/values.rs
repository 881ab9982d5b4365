//! `lower-composites` and `scalarize`.

use super::{assert_refused, lowered, run_passes, shader, words_after};
use crate::support::{assert_writes_valid_spirv, count};

#[test]
fn every_matrix_operation_becomes_vectors() {
    let module = shader(
        "comp",
        "layout(binding = 0) readonly buffer In { mat4 a; mat3 b; mat2 c; mat3x2 d; layout(row_major) mat2x4 e; vec4 v; };
         layout(binding = 1) writeonly buffer Out { mat4 ia; mat3 ib; mat2 ic; mat3x4 de; mat2x3 td; mat3x2 outer; vec4 dets; vec4 av; vec2 ve; };
         void main() {
             ia = inverse(a); ib = inverse(b); ic = inverse(c) * v.x;
             de = e * d; td = transpose(d); outer = outerProduct(v.wy, v.xzy);
             dets = vec4(determinant(a), determinant(b), determinant(c), 0);
             av = a * v.yxwz; ve = v * e;
         }",
    );
    let gone = "inverse determinant transpose outer_product mat_times_mat mat_times_vec vec_times_mat mat_times_scalar";
    let after = lowered(&module, "lower-composites", &gone.split(' ').collect::<Vec<_>>());
    assert_eq!(count(&after, "construct") + count(&after, "extract"), 0);
    assert_writes_valid_spirv(&after);
}

#[test]
fn every_function_of_vectors_expands() {
    let module = shader(
        "comp",
        "layout(binding = 0) buffer B { vec3 a, b, c; float eta; uint i; vec3 results[8]; };
         void main() {
             vec3 n = normalize(a), changed = c;
             changed[i % 3] = b[(i + 1) % 3];
             results[0] = cross(a, b); results[1] = faceforward(a, b, c); results[2] = reflect(b, n);
             results[3] = refract(normalize(b), n, eta); results[4] = refract(normalize(c), n, eta * 8);
             results[5] = vec3(dot(a, c), length(b), distance(a, c));
             results[6] = vec3(any(lessThan(a, b)), all(lessThan(b, c)), length(eta));
             results[7] = changed + bitfieldExtract(floatBitsToUint(a), 20, 3);
         }",
    );
    let gone = [
        "fnormalize",
        "fcross",
        "ffaceforward",
        "freflect",
        "frefract",
        "fdot",
        "flength",
        "fdistance",
        "any",
        "all",
    ];
    assert_writes_valid_spirv(&lowered(&module, "scalarize", &gone));
}

#[test]
fn precise_code_stays_precise() {
    let module = shader(
        "vert",
        "layout(binding = 0) uniform U { mat4 transform; }; layout(location = 0) in vec4 position;
         void main() { precise vec4 moved = transform * position; gl_Position = moved; }",
    );
    let text = lowered(&module, "lower-composites,scalarize", &["mat_times_vec"]).to_string();
    let arithmetic: Vec<_> =
        text.lines().filter(|line| line.contains("= fmul") || line.contains("= fadd")).collect();
    assert_eq!(arithmetic.len(), 28);
    assert!(arithmetic.iter().all(|line| line.contains("exact")), "{text}");
}

#[test]
fn a_product_is_fused_only_without_restrictions() {
    // 4097 * 4097 is 16785409, which a float rounds to 16785408.
    for (qualifier, expected) in [("", 1.0f32), ("precise", 0.0)] {
        let source = format!(
            "layout(binding = 0) buffer B {{ mat2 m; vec2 v; }};
             void main() {{ {qualifier} vec2 product = m * v; v = product; }}"
        );
        let mut module = shader("comp", &source);
        assert!(run_passes(&mut module, "lower-composites"));
        let words = [4097.0, 0.0, -16785408.0, 0.0, 4097.0, 1.0].map(f32::to_bits);
        assert_eq!(words_after(&module, &words)[4], expected.to_bits(), "{qualifier}");
    }
}

#[test]
fn growth_stops_at_the_limit() {
    let mut module = rnir::read(
        b"entry GLCompute @main (LocalSize(1, 1, 1))
          var shared array<f32, 5000> @large
          fn @main() {
              store_deref @large, array<f32, 5000> null
          }",
    )
    .unwrap();
    module.limits.instructions = 1000;
    assert_refused(&module, "lower-composites", "limit of 1000 instructions");
    assert_refused(&module, "lower-explicit-io", "limit of 1000 instructions");
}

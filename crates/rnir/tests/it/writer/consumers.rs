//! What comes after rnir: a driver, naga and SPIRV-Cross must make the same of the output as of the input.

use rnir_testkit::{
    RANDOM_BUFFER_WORDS, disassemble, glsl, glsl_with, random_program, run_on_lavapipe,
    spirv_cross, through_naga,
};

use super::{Assembly, optimized};

/// The words of the buffer that each shader here is given. Some are negative as `int`.
const WORDS: [i32; 12] = [3, -7, 1, 100, -2, 0, 5, -64, 2, 9, 4, -1];

fn compiled(stage: &str, source: &str) -> Vec<u32> {
    glsl_with(stage, source, &["--target-env", "vulkan1.1"])
}

/// A shader whose buffer has the members `int i[6]` and `uint u[]`.
fn with_buffer(stage: &str, code: &str) -> Vec<u32> {
    let head = "#version 450
        #extension GL_EXT_control_flow_attributes : require
        layout(binding = 0, std430) buffer Data { int i[6]; uint u[]; };";
    compiled(stage, &format!("{head}\n{code}"))
}

/// Asserts that a module gives the expected buffers as it is and after SPIRV-Cross.
#[track_caller]
fn assert_survives_cross(stage: &str, words: &[u32], buffers: &[Vec<u32>], expected: &[Vec<u32>]) {
    let translated = |flags: &[&str]| {
        spirv_cross(words, flags).unwrap_or_else(|why| panic!("{}\n{why}", disassemble(words)))
    };
    assert_eq!(run_on_lavapipe(words, buffers), expected, "on lavapipe:\n{}", disassemble(words));
    let source = translated(&["--vulkan-semantics"]);
    let results = run_on_lavapipe(&compiled(stage, &source), buffers);
    assert_eq!(results, expected, "after SPIRV-Cross:\n{source}");
    translated(&["--msl"]);
    translated(&["--hlsl", "--shader-model", "50"]);
}

#[track_caller]
fn assert_survives_naga(words: &[u32], buffers: &[Vec<u32>], expected: &[Vec<u32>]) {
    let translated =
        through_naga(words).unwrap_or_else(|why| panic!("{}\n{why}", disassemble(words)));
    let results = run_on_lavapipe(&translated, buffers);
    assert_eq!(results, expected, "after naga:\n{}", disassemble(words));
}

/// Optimizes a shader, and asserts that every consumer gives the results of the original.
#[track_caller]
fn survives(stage: &str, code: &str) -> Assembly {
    let (input, buffers) = (with_buffer(stage, code), [WORDS.map(i32::cast_unsigned).to_vec()]);
    let (expected, output) = (run_on_lavapipe(&input, &buffers), optimized(&input));
    assert_ne!(expected, buffers, "the shader changes nothing");
    assert_survives_cross(stage, &output, &buffers, &expected);
    assert_survives_naga(&output, &buffers, &expected);
    Assembly(disassemble(&output))
}

#[test]
fn random_programs_survive_every_consumer() {
    let programs = (200..240).map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let buffers = [(); 2].map(|()| (0..RANDOM_BUFFER_WORDS).map(|_| rng.u32(..)).collect());
        (compiled("comp", &random_program(seed)), buffers)
    });
    // naga refuses or misreads many of the inputs themselves, such as a default that falls through.
    let suitable = programs.filter_map(|(input, buffers)| {
        let after_naga = run_on_lavapipe(&through_naga(&input).ok()?, &buffers);
        (run_on_lavapipe(&input, &buffers) == after_naga).then_some((input, buffers, after_naga))
    });
    let mut count = 0;
    for (input, buffers, expected) in suitable.take(6) {
        let output = optimized(&input);
        assert_survives_cross("comp", &output, &buffers, &expected);
        assert_survives_naga(&output, &buffers, &expected);
        count += 1;
    }
    assert_eq!(count, 6, "too few programs suit naga");
}

#[test]
fn signed_operations_on_unsigned_words_stay_signed() {
    survives(
        "comp",
        "void main() {
            int n = int(u[1]), d = int(u[0]);
            u[0] = uint(n / d) ^ uint(n >> 2);
            u[1] = uint(max(n, d) + abs(n) + sign(n) + clamp(n, -3, 3));
            u[2] = uint(findMSB(n) + bitfieldExtract(n, 4, 4));
            u[3] = floatBitsToUint(float(n));
            u[4] = n >= d ? 1u : 2u;
            u[5] = uint(int(float(d) - 20.0));
        }",
    );
}

#[test]
fn unsigned_operations_on_signed_words_stay_unsigned() {
    survives(
        "comp",
        "void main() {
            uint n = uint(i[1]), d = uint(i[0]);
            i[0] = int(n / d) ^ int(n >> 2);
            i[1] = int(min(n, d) + n % d + -d);
            i[2] = findMSB(n) + int(bitfieldExtract(n, 4, 4)) + bitCount(n);
            i[3] = floatBitsToInt(float(n));
            i[4] = n < d ? 1 : 2;
        }",
    );
}

#[test]
fn a_counter_that_starts_below_zero_stays_signed() {
    survives(
        "frag",
        "void main() {
            float sum = 0.0;
            for (int k = -4; k < i[0]; k++) sum += float(k);
            u[0] = floatBitsToUint(sum);
        }",
    );
}

#[test]
fn a_return_from_a_switch_leaves_no_break_of_a_loop_in_it() {
    survives(
        "comp",
        "int weight(int kind) {
            switch (kind) {
                case 1: return i[3];
                case 3: if (i[1] < 0) return i[4]; break;
            }
            u[0]++;
            return 77;
        }
        int find() {
            for (int k = 0; k < 6; k++) {
                switch (i[k]) { case 100: return k; case -7: continue; }
                u[1]++;
            }
            return -1;
        }
        void main() { u[2] = uint(weight(i[0]) + 3 * weight(i[2]) + 9 * weight(i[5]) + 27 * find()); }",
    );
}

#[test]
fn a_conditional_jump_in_a_switch_has_a_merge() {
    survives(
        "frag",
        "void main() {
            for (int k = 0; k < i[0] + 3; k++) {
                switch (k) {
                    case 1: if (i[k] < 0) continue; u[0] += 5u; break;
                    case 2: if (i[k] > 0) break; u[1] *= 3u; break;
                    case 4: u[2] = 8u;
                }
                u[3] += uint(k);
            }
        }",
    );
}

#[test]
fn a_case_still_falls_through_to_the_default() {
    survives(
        "comp",
        "void main() {
            switch (i[0]) {
                case 1: break;
                case 3: u[0] = 30u;
                default: u[1] = 40u;
            }
        }",
    );
}

#[test]
fn no_address_is_used_outside_its_construct() {
    survives(
        "comp",
        "void main() {
            while (i[2] < 9) i[2] += 2;
            i[2] *= 5;
            for (int k = 0; k < i[0]; k++) {
                if (u[k] == 9u) break;
                u[k] += 4u;
            }
        }",
    );
}

#[test]
fn inlining_and_unrolling_leave_no_switch_on_a_constant() {
    let early_returns = "int grade(int n) {
            if (n > 0) { if (n > 50) return 1; u[0]++; }
            u[1] += 2u;
            return n;
        }
        void main() { i[5] = grade(i[0]) + grade(i[1]) + grade(i[3]); }";
    let continues_and_breaks = "void main() {
            [[unroll]] for (int k = 0; k < 5; k++) {
                if (i[k] > 0) { if (i[k] < 2) continue; if (i[k] > 50) break; u[0]++; }
                u[1] += uint(k);
            }
        }";
    for code in [early_returns, continues_and_breaks] {
        survives("comp", code).has(&[("OpSwitch", 0), ("OpFunctionCall", 0)]);
    }
}

#[test]
fn many_elements_of_a_runtime_array_need_no_pointer_to_it() {
    let terms: Vec<_> = (0..12).map(|k| format!("u[(i[0] + {k}) % 6]")).collect();
    let code = format!("void main() {{ i[5] = int({}); }}", terms.join(" * 3u + "));
    let Assembly(assembly) = survives("comp", &code);
    assert!(!assembly.contains("StorageBuffer__runtimearr"), "{assembly}");
}

#[test]
fn an_index_that_is_out_of_range_where_it_never_runs_is_no_constant() {
    let code = "void main() {
        [[unroll]] for (int k = 0; k < 6; k++) {
            if (k > i[5]) u[0] += uint(i[k - 1]);
            if (k < i[0]) u[1] += uint(i[k + 1]);
        }
    }";
    let (input, buffers) = (with_buffer("comp", code), [WORDS.map(i32::cast_unsigned).to_vec()]);
    let (output, expected) = (optimized(&input), run_on_lavapipe(&input, &buffers));
    assert_eq!(run_on_lavapipe(&output, &buffers), expected);
    assert_survives_naga(&output, &buffers, &expected);
}

#[test]
fn a_shader_without_uint_still_suits_glsl_es_100() {
    let source = "#version 450
        layout(binding = 0) uniform Palette { vec4 shades[8]; } palette;
        layout(location = 0) in float height;
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(0.0);
            for (int k = 0; k < int(height); k++) color += palette.shades[k] * float(k / 2);
            color.a = float((int(height) >> 24) & 255);
        }";
    let output = optimized(&compiled("frag", source));
    let assembly = disassemble(&output);
    assert!(!assembly.contains("OpTypeInt 32 0"), "{assembly}");
    spirv_cross(&output, &["--es", "--version", "100"]).unwrap();
}

#[test]
fn an_array_that_is_copied_from_a_device_address_still_suits_metal() {
    let source = "#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference, std430) buffer Source { vec4 corners[3]; };
        layout(binding = 0, std430) buffer Data { vec4 corners[3]; Source source; };
        void main() { vec4 kept[3] = source.corners; corners = kept; }";
    let output = optimized(&glsl("comp", source));
    spirv_cross(&output, &["--msl", "--msl-version", "20300"]).unwrap();
    Assembly(disassemble(&output)).has(&[("OpCopyObject", 1)]);
}

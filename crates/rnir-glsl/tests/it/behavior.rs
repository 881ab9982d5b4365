//! What shaders compute, in the interpreter.

use rnir_glsl::Options;

use crate::support::{by_glslang, compile, compile_with, run, valid_spirv};

/// A shader that can `put` numbers. `one` is 1, and is no constant.
fn shader(globals: &str, body: &str) -> String {
    format!(
        "#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data {{ int one; int count; int results[]; }};
        void put(int value) {{ results[count++] = value; }}
        void put(uint value) {{ put(int(value)); }}
        void put(bool value) {{ put(int(value)); }}
        void put(float value) {{ put(int(value)); }}
        {globals}
        void main() {{ {body} }}"
    )
}

#[track_caller]
fn results(module: &rnir_ir::Module) -> Vec<i32> {
    let mut words = vec![0; 64];
    words[0] = 1;
    let words = run(module, &words);
    words[2..][..words[1] as usize].iter().map(|&word| word as i32).collect()
}

/// Checks the numbers that a shader puts, for the newest and the oldest SPIR-V.
#[track_caller]
fn puts_alone(globals: &str, body: &str, expected: &[i32]) {
    for minor in [6, 0] {
        let mut options = Options::default();
        options.spirv_version = (1, minor);
        let module = compile_with("comp", &shader(globals, body), &options);
        valid_spirv(&module);
        assert_eq!(results(&module), expected);
    }
}

/// As [`puts_alone`], and checks that glslang agrees.
#[track_caller]
fn puts(globals: &str, body: &str, expected: &[i32]) {
    puts_alone(globals, body, expected);
    assert_eq!(results(&by_glslang("comp", &shader(globals, body))), expected, "by glslang");
}

#[test]
fn operators_bind_and_convert_as_specified() {
    puts(
        "",
        "put(one + 2 * 3 << 1); put(-7 / (one + 1)); put(7u % (2 * one + 1)); put(-8 >> one);
        put(0x80000000u >> 31 * one); put(one - 2 < 1u); put(one / 2 + 0.5 == 0.5);
        put(one > 0 ^^ one > 1); put(~one & 0xF | 16 ^ 1); put(one == 1 ? 2 : 3.5);
        put((one, 5)); put(010 + 0x10); put(1e2 + .5e1); put(int(int8_t(200 * one)));",
        &[14, -3, 1, -4, 1, 0, 1, 1, 31, 2, 5, 24, 105, -56],
    );
}

#[test]
fn operands_are_evaluated_once_and_in_order() {
    puts(
        "int n = 0; int next() { return ++n; } bool says(bool b) { put(9); return b; }",
        "int a[4] = int[](0, 0, 0, 0); a[next()] += 5; put(a[1]); put(n);
        put(next() > next()); put(next() - next());
        n += next(); put(n);
        put(says(false) && says(true)); put(says(true) || says(true));
        int i = 1; put(i++); put(++i); put(one == 1 ? next() : next() + 100);",
        &[5, 1, 0, -1, 12, 9, 0, 9, 1, 1, 3, 13],
    );
}

#[test]
fn arguments_are_copied_in_from_left_to_right() {
    puts_alone(
        "int pair(int a, int b) { return a * 10 + b; }",
        "int i = one; put(pair(i, i++));",
        &[11],
    );
}

#[test]
fn outputs_are_copied_back_and_converted() {
    puts(
        "int g; void swap(inout int a, inout int b) { int t = a; a = b; b = t; put(g); }
        void give(out int a) { a = 7; } void spoil(int a[2]) { a[one] = 0; }",
        "g = 3; ivec2 v = ivec2(4, 5); swap(g, v.y); put(g); put(v.y);
        float f; give(f); put(f * 2.0); int a[2] = {1, 2}; spoil(a); put(a[1]);
        float whole; put(modf(2.5 * one, whole) * 10.0); put(whole);
        uint carry; put(uaddCarry(~0u, uint(one) + 1u, carry)); put(carry);",
        &[3, 5, 3, 14, 2, 5, 2, 1, 1],
    );
}

#[test]
fn overloads_take_the_nearest_types() {
    puts(
        "int f(float x) { return 1; } int f(double x) { return 2; } int f(uvec2 x) { return 3; }
        int sin(int x) { return 4; }",
        "put(f(1.0)); put(f(1.0lf)); put(f(ivec2(one))); put(sin(one)); put(sin(0.0));
        put(max(one, 2.5) * 2.0); put(max(one - 2, 1u) > 5u);",
        &[1, 2, 3, 4, 0, 5, 1],
    );
}

#[test]
fn control_flow() {
    puts(
        "int find(int x) { for (int i = 0;; i++) { if (i * i >= x) return i; } }",
        "for (int i = 0; i < 6; i++) {
            switch (i) {
                case 0: int late; late = 1; put(late);
                default: late = 2; put(late); break;
                case 2: case 3: if (i == 2) continue; while (true) break; put(3); break;
            }
            if (i == 3) break;
        }
        int n = 0; do { n++; if (n < 3) continue; put(n); } while (n < 3);
        while (bool more = n-- > 2) put(more);
        put(find(17 * one)); return; put(0);",
        &[1, 2, 2, 3, 3, 1, 5],
    );
}

#[test]
fn constructors_and_swizzles_are_the_same_folded_or_not() {
    for k in ["1", "one"] {
        let body = format!(
            "const float k = {k}; const mat3 m = mat3(mat2(k, 2, 3, 4));
            put(m[1][0]); put(m[2][2]); put(m[2][0]); put(ivec3(mat2(k * 5.0)).x);
            put((mat2(m) * vec2(k, 10)).y); put((vec2(k, 10) * mat2(m)).y); put((2.0 * m - m / 2.0)[1][1]);
            put(vec4(vec2(k, 2), ivec3(3, 4, 5)).wzyx.yx.x); put(bvec2(k, 0).y); put(k.xxx.z);
            put(transpose(outerProduct(vec2(k, 2), vec3(3, 4, 5)))[1][2]); put(m == mat3(m)); put(m != m * k * 2.0);
            vec4 v = vec4(0); v.wx = vec2(k, 2); v.zy[one] = 7.0; v.xw *= 3.0; put(v.x); put(v.y); put(v.w);"
        );
        puts("", &body, &[3, 1, 0, 5, 42, 43, 6, 3, 0, 1, 10, 1, 1, 6, 7, 3]);
    }
}

#[test]
fn structs_and_arrays_are_values() {
    puts(
        "struct S { int a[2]; vec2 v; }; const S TABLE[] = {{{1, 2}, {3, 4}}, S(int[2](5, 6), vec2(7))};
        S make() { return TABLE[one]; } float[2][3] grid; int sized[]; int global = one + 10;",
        "S s = make(); put(s == TABLE[1]); s.a[one] = 0; put(s != TABLE[1]); put(make().a[one]);
        put(TABLE.length()); put(grid[0].length()); sized[3] = 8; put(sized[3]); put(global);
        put(results.length()); put((one > 0 ? TABLE[0] : s).v.y);",
        &[1, 1, 6, 2, 3, 8, 11, 62, 4],
    );
}

#[test]
fn specialization_constants_stay_open() {
    let globals = "layout(constant_id = 3) const int N = 4; layout(constant_id = 5) const bool ON = true;
        const uint M = uint(N) * 2u + (ON ? 1u : 0u); const ivec2 V = ivec2(N, 7).yx + 1; int a[M];";
    let body = "put(M); put(V.y); put(a.length()); put(V == ivec2(8, 5));";
    // glslang makes an invalid constant of the comparison.
    puts_alone(globals, body, &[9, 5, 9, 1]);
    let mut module = compile("comp", &shader(globals, body));
    module.set_spec_default(module.spec_constants[0], 10);
    assert_eq!(results(&module), [21, 11, 21, 0]);
}

#[test]
fn bits_are_found_in_integers_of_every_size() {
    puts_alone(
        "",
        "int64_t big = int64_t(one) << 40;
        put(int(findLSB(big))); put(int(findMSB(big + 2))); put(int(findLSB(big + 2))); put(int(findMSB(-big)));
        put(int(findLSB(big - big))); put(int(findMSB(uint64_t(-big))));
        put(int(findMSB(uint8_t(200 * one)))); put(int(findMSB(int16_t(-3 * one))));",
        &[40, 40, 1, 39, -1, 63, 7, 1],
    );
}

#[test]
fn blocks_hold_bools_and_row_major_matrices() {
    let text = "#version 450
        struct S { bool flag; mat2 m; };
        layout(binding = 0, row_major) buffer Data { S from; layout(column_major) S to; bvec2 pair; };
        void main() { S s = from; s.flag = !s.flag; to = s; pair.y = from.flag; }";
    let [a, b, c, d] = [1f32, 2.0, 3.0, 4.0].map(f32::to_bits);
    let before = [7, 0, a, b, c, d, 9, 9, 9, 9, 9, 9, 9, 9];
    let module = compile("comp", text);
    valid_spirv(&module);
    assert_eq!(run(&module, &before)[6..], [0, 9, a, c, b, d, 9, 1]);
}

#[test]
fn random_programs_do_what_glslang_makes_of_them() {
    let mut random = fastrand::Rng::with_seed(1);
    for seed in 0..8 {
        let text = rnir_testkit::random_program(seed);
        let words: Vec<u32> =
            (0..rnir_testkit::RANDOM_BUFFER_WORDS).map(|_| random.u32(..)).collect();
        let ours = valid_spirv(&compile("comp", &text));
        let [ours, theirs] = [ours, rnir_testkit::glsl("comp", &text)]
            .map(|spirv| rnir_testkit::run_on_lavapipe(&spirv, &[words.clone(), words.clone()]));
        assert_eq!(ours, theirs, "seed {seed}");
    }
}

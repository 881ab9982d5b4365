//! The optimizer from SPIR-V to SPIR-V: it never changes what a shader does.

use rnir::{Limits, OptimizeOptions, Optimizer, interp};
use rnir_testkit::{
    assert_valid, count_opcode, disassemble, glsl, glsl_with, random_program, to_bytes, to_words,
};

const BUFFER: &str = "layout(local_size_x = 4) in;
layout(binding = 0, std430) buffer Data { uint n[16]; float f[16]; };";

fn compute(extensions: &str, body: &str) -> Vec<u32> {
    let source = format!("#version 460\n{extensions}\n{BUFFER}\n{body}");
    glsl_with("comp", &source, &["--target-env", "vulkan1.3"])
}

/// Optimizes, and checks that the result is valid, computes the same and is a fixed point.
/// Returns its assembly, and the number of defined results that were compared.
fn checked(words: &[u32], options: OptimizeOptions) -> (String, usize) {
    let (mut optimizer, input) = (Optimizer::new().with_options(options), to_bytes(words));
    let output = optimizer.run(&input).unwrap().to_vec();
    assert_valid(&to_words(&output));
    let compared = interp::compare(&rnir::read(&input).unwrap(), &rnir::read(&output).unwrap());
    let assembly = disassemble(&to_words(&output));
    assert_eq!(disassemble(&to_words(optimizer.run(&output).unwrap())), assembly);
    (assembly, compared.unwrap())
}

fn optimized_with(words: &[u32], options: OptimizeOptions) -> String {
    let (assembly, compared) = checked(words, options);
    assert!(compared > 0, "the shader has no result to compare");
    assembly
}

fn optimized(words: &[u32]) -> String {
    optimized_with(words, OptimizeOptions::default())
}

fn options(set: impl FnOnce(&mut OptimizeOptions)) -> OptimizeOptions {
    let mut options = OptimizeOptions::default();
    set(&mut options);
    options
}

#[test]
fn random_programs_keep_their_results_and_settle_in_one_run() {
    let mut observed = 0;
    for seed in 0..24 {
        let (assembly, compared) =
            checked(&glsl("comp", &random_program(seed)), OptimizeOptions::default());
        observed += usize::from(compared > 0);
        assert_eq!(count_opcode(&assembly, "OpFunctionCall"), 0, "seed {seed}");
    }
    // A few programs change no word of their buffers on the seeded inputs.
    assert!(observed >= 20, "only {observed} programs had a result");
}

#[test]
fn a_second_run_reports_no_progress() {
    for seed in 24..32 {
        let mut module = rnir::read(&to_bytes(&glsl("comp", &random_program(seed)))).unwrap();
        assert!(rnir::optimize(&mut module).unwrap());
        let first = module.to_string();
        let progress = rnir::optimize(&mut module).unwrap();
        assert!(
            !progress,
            "seed {seed}: {}",
            similar::TextDiff::from_lines(&first, &module.to_string()).unified_diff()
        );
    }
}

#[test]
fn a_call_in_a_continue_region_is_inlined_once_its_kill_is_dead() {
    let source = "#version 450
        layout(location = 0) in float limit;
        layout(location = 0) out float sum;
        float stride() { bool fails = false; if (fails) discard; return 1.0; }
        void main() { for (sum = 0.0; sum < limit; sum += stride()) {} }";
    let shader = glsl("frag", source);
    let assembly = optimized(&shader);
    assert!(!assembly.contains("OpFunctionCall") && !assembly.contains("OpKill"), "{assembly}");
}

#[test]
fn precise_arithmetic_keeps_every_step_even_with_fast_math() {
    let shader = |qualifier| {
        compute("", &format!(
            "float round_trip(float x) {{ {qualifier} float y = (x + 4.0) - 4.0; return y; }}
             void main() {{ f[gl_LocalInvocationIndex] = round_trip(f[gl_LocalInvocationIndex + 4]); }}"
        ))
    };
    let fast = || options(|options| options.fast_math = true);
    assert_eq!(count_opcode(&optimized_with(&shader(""), fast()), "OpFSub"), 0);
    let kept = optimized_with(&shader("precise"), fast());
    assert_eq!((count_opcode(&kept, "OpFSub"), kept.matches("NoContraction").count()), (1, 2));
}

#[test]
fn signed_zeros_stay_where_the_shader_asks() {
    let body = "void main() { uint i = gl_LocalInvocationIndex; float zero = 0.0; f[i] = f[i + 4] + zero; }";
    let asks = "#extension GL_EXT_spirv_intrinsics : require
spirv_execution_mode(capabilities = [4466], 4461, 32);";
    assert_eq!(count_opcode(&optimized(&compute("", body)), "OpFAdd"), 0);
    assert_eq!(count_opcode(&optimized(&compute(asks, body)), "OpFAdd"), 1);
}

#[test]
fn a_subgroup_operation_is_not_merged_across_control_flow() {
    let assembly = optimized(&compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require",
        "void main() {
            uint i = gl_LocalInvocationIndex, all = subgroupAdd(i) + subgroupAdd(i);
            if (i == 1) return;
            n[i] = all * 16 + subgroupAdd(i);
        }",
    ));
    assert_eq!(count_opcode(&assembly, "OpGroupNonUniformIAdd"), 2);
}

#[test]
fn a_specialization_constant_is_not_its_default() {
    let assembly = optimized(&compute(
        "layout(constant_id = 3) const uint STEPS = 1;",
        "void main() {
            uint sum = n[8];
            for (uint k = 0; k < STEPS; k++) sum *= 3;
            n[gl_LocalInvocationIndex] = sum;
        }",
    ));
    assert!(assembly.contains("SpecId 3"));
    assert_eq!(count_opcode(&assembly, "OpLoopMerge"), 1);
}

#[test]
fn non_uniform_survives_inlining() {
    let source = "#version 460
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D layers[4];
        layout(binding = 1) uniform sampler nearest;
        layout(location = 0) flat in uint layer;
        layout(location = 0) out vec4 color;
        vec4 fetch(uint which) { return textureLod(nonuniformEXT(sampler2D(layers[which & 3], nearest)), vec2(0.5), 0); }
        void main() { color = fetch(layer); }";
    let assembly = optimized(&glsl_with("frag", source, &["--target-env", "vulkan1.2"]));
    let sampled = assembly.lines().find(|line| line.contains("OpSampledImage")).unwrap();
    let id = sampled.split_whitespace().next().unwrap();
    assert!(assembly.contains(&format!("OpDecorate {id} NonUniform")));
}

#[test]
fn size_mode_leaves_a_loop_that_asks_to_be_unrolled() {
    let shader = compute(
        "#extension GL_EXT_control_flow_attributes : require",
        "void main() {
            uint x = n[8];
            [[unroll]] for (uint k = 0; k < 8; k++) x = (x * x ^ n[k + 8]) + (x >> 3);
            n[gl_LocalInvocationIndex] = x;
        }",
    );
    assert_eq!(count_opcode(&optimized(&shader), "OpLoopMerge"), 0);
    let small = optimized_with(&shader, options(|options| options.optimize_size = true));
    assert_eq!(count_opcode(&small, "OpLoopMerge"), 1);
}

#[test]
fn unused_bindings_go_unless_they_are_kept() {
    let shader = compute(
        "layout(binding = 5) uniform Unused { float gain; };",
        "void main() { n[gl_LocalInvocationIndex] = 1; }",
    );
    assert!(!optimized(&shader).contains("Binding 5"));
    let kept = optimized_with(&shader, options(|options| options.keep_bindings = true));
    assert!(kept.contains("Binding 5"));
}

#[test]
fn calls_that_double_at_each_level_meet_the_limit() {
    let levels: String =
        (1..12).map(|i| format!("void f{i}() {{ f{0}(); f{0}(); }}\n", i - 1)).collect();
    let shader =
        compute("", &format!("void f0() {{ n[0] += 1; }}\n{levels}void main() {{ f11(); }}"));
    let mut limits = Limits::default();
    limits.instructions = 1000;
    let error = Optimizer::new().with_limits(limits).run(&to_bytes(&shader)).unwrap_err();
    assert!(error.to_string().contains("limit of 1000 instructions"), "{error}");
}

#[test]
fn the_result_keeps_any_limit_on_nesting() {
    let shader = to_bytes(&compute(
        "#extension GL_EXT_control_flow_attributes : require",
        "void main() {
            uint x = n[8];
            switch (0) { default:
                if (x == 1) { n[9] = 1; break; }
                if (x == 2) { n[10] = 2; break; }
                switch (0) { default:
                    if (x == 3) { n[11] = 3; break; }
                    if (x == 4) { n[12] = 4; break; }
                    if (x == 5) { n[13] = 5; break; }
                    [[unroll]] for (uint k = 0; k < 3; k++) if (n[k + 4] > x) x = atomicAdd(n[14], x);
                }
            }
            n[gl_LocalInvocationIndex] = x;
        }",
    ));
    let mut shapes = Vec::new();
    for nesting in 1..16 {
        let mut limits = Limits::default();
        limits.nesting = nesting;
        if rnir::read_with_limits(&shader, &limits).is_ok() {
            let output = Optimizer::new().with_limits(limits).run(&shader).unwrap().to_vec();
            rnir::read_with_limits(&output, &limits).unwrap();
            let assembly = disassemble(&to_words(&output));
            shapes.push(["OpSwitch", "OpLoopMerge"].map(|opcode| count_opcode(&assembly, opcode)));
        }
    }
    assert_ne!(shapes.first(), Some(&[0, 0]), "the tightest limit must hold something back");
    assert_eq!(shapes.last(), Some(&[0, 0]));
}

fn with_fast_math() -> OptimizeOptions {
    let mut options = OptimizeOptions::default();
    options.fast_math = true;
    options
}

#[test]
fn fast_math_shares_a_reciprocal_unless_the_result_is_precise() {
    let divisions = |qualifier: &str, options| {
        let body = format!(
            "void main() {{ float w = abs(f[0]) + 1.0; {qualifier} float a = f[1] / w, b = f[2] / w, c = f[3] / w;
             f[4] = a; f[5] = b; f[6] = c; }}"
        );
        count_opcode(&optimized_with(&compute("", &body), options), "OpFDiv")
    };
    assert_eq!(divisions("", OptimizeOptions::default()), 3);
    assert_eq!(divisions("", with_fast_math()), 1);
    assert_eq!(divisions("precise", with_fast_math()), 3);
}

#[test]
fn fast_math_groups_uniform_work() {
    let shader = compute(
        "",
        "layout(push_constant) uniform P { float gain, exposure; };
         void main() { f[1] = f[0] * gain * exposure; }",
    );
    let multiplies_two_loads_of_constants = |options| {
        let output = Optimizer::new().with_options(options).run(&to_bytes(&shader)).map(rnir::read);
        let module = output.unwrap().unwrap();
        let code = module.code(module.entry_points[0].function).unwrap();
        let is_pushed = |arg| {
            code.op(arg) == rnir::Op::LOAD
                && code.modes(code.arg(arg, 0)) == rnir::Modes::PUSH_CONSTANT
        };
        code.walk(code.root())
            .any(|inst| code.op(inst).alu().is_some() && code.args(inst).all(is_pushed))
    };
    assert!(multiplies_two_loads_of_constants(with_fast_math()));
    assert!(!multiplies_two_loads_of_constants(OptimizeOptions::default()));
}

#[test]
fn invariants_leave_a_long_loop_but_not_one_that_a_driver_unrolls() {
    let is_hoisted = |trips: u32| {
        let body = format!(
            "void main() {{ float x = fract(f[0]), sum = 0.0;
             for (uint i = 0; i < {trips}; i++) sum = max(sum, f[i & 15] + exp2(x)); f[1] = sum; }}"
        );
        let (assembly, _) = checked(&compute("", &body), OptimizeOptions::default());
        assembly.find("Exp2").unwrap() < assembly.find("OpLoopMerge").unwrap()
    };
    assert!(is_hoisted(100) && !is_hoisted(6));
}

fn for_size() -> OptimizeOptions {
    let mut options = OptimizeOptions::default();
    options.optimize_size = true;
    options
}

const LONG: &str =
    "for (uint i = 0; i < (x & 3u); i++) { y = (y ^ x) * 747796405u + n[i]; y ^= y >> 13; }
    y = (y >> ((y >> 28) + 4u) ^ y) * 277803737u; y += n[y & 15u] * x;";

#[test]
fn a_small_shader_keeps_its_long_functions_and_passes_values() {
    let body = format!(
        "uint tiny(uint x) {{ return x + 1u; }}
         uint scramble(uint x, uint seed, uint unused) {{ uint y = seed; {LONG} return tiny(y); }}
         void main() {{ if (gl_LocalInvocationIndex == 0u) {{
            n[8] = scramble(n[0], 7u, n[1]) + scramble(tiny(n[2]), 7u, 0u) + scramble(n[3], 7u, 1u); }} }}"
    );
    let assembly = optimized_with(&compute("", &body), for_size());
    let counts = ["OpFunction", "OpFunctionCall", "OpFunctionParameter"]
        .map(|it| count_opcode(&assembly, it));
    assert_eq!(counts, [2, 3, 1], "{assembly}");
    assert!(
        !assembly.contains("DontInline") && !assembly.contains("OpTypePointer Function"),
        "{assembly}"
    );
}

#[test]
fn an_argument_that_is_also_written_stays_an_address() {
    let text = "var ssbo $B @out (set=0, binding=0)
        entry GLCompute @main (LocalSize(1, 1, 1))
        fn @main() {
            var function u32 @v
            store_deref @v, 3
            call @twice @v, @v
            call @twice @v, @v
            call @twice @v, @v
            u32 %result = load_deref @v
            %place = deref_struct @out, 0
            store_deref %place, %result
        }
        fn @twice(ptr<function, u32> %to, ptr<function, u32> %from) {
            %place = deref_struct @out, 0
        ";
    let step = |n| {
        format!(
        "u32 %s{n} = load_deref %place\n u32 %a{n} = load_deref %from\n u32 %b{n} = imul %a{n}, %a{n}
         u32 %c{n} = iadd %b{n}, %s{n}\n store_deref %to, %c{n}\n"
    )
    };
    let text = format!(
        "struct $B (block) {{\n u32 x (offset=0)\n}}\n{text}{}}}",
        (0..8).map(step).collect::<String>()
    );
    let spirv = rnir::write(&rnir::read(text.as_bytes()).unwrap(), rnir::Form::Spv).unwrap();
    optimized_with(&to_words(&spirv), for_size());
}

#[test]
fn random_programs_compute_the_same_when_calls_stay() {
    for seed in 0..8 {
        let (mut optimizer, input) = (
            Optimizer::new().with_options(for_size()),
            to_bytes(&glsl("comp", &random_program(seed))),
        );
        let output = optimizer.run(&input).unwrap();
        assert_valid(&to_words(output));
        interp::compare(&rnir::read(&input).unwrap(), &rnir::read(output).unwrap()).unwrap();
    }
}

//! What the optimizer must leave alone by default, although lavapipe and `spirv-val` cannot tell.

use rnir::interp::{Inputs, Interpreter, Port};
use rnir::{Lanes, Module, OptimizeOptions, Optimizer, Specialization, Type};
use rnir_testkit::{assert_valid, count_opcode, disassemble, glsl_with, to_bytes, to_words};

use crate::support::{count, floats};

fn compile(stage: &str, source: &str) -> Vec<u8> {
    to_bytes(&glsl_with(stage, source, &["--target-env", "vulkan1.2"]))
}

fn optimized_module(stage: &str, source: &str) -> Module {
    let mut module = rnir::read(&compile(stage, source)).unwrap();
    rnir::optimize(&mut module).unwrap();
    module
}

fn optimized(stage: &str, source: &str) -> String {
    let words = to_words(Optimizer::new().run(&compile(stage, source)).unwrap());
    assert_valid(&words);
    disassemble(&words)
}

/// The colour that a mediump shader gives on a phone, for one input.
fn on_a_phone(module: &Module, input: [f64; 4]) -> Lanes {
    let mut inputs = Inputs::default();
    inputs.stage_inputs.push(Default::default());
    inputs.stage_inputs[0].set(Port::location(0), floats(&input));
    let outputs = Interpreter::new().with_relaxed_precision().run(module, &inputs).unwrap();
    outputs.stage_outputs()[0].values.get(Port::location(0), Type::VEC4).unwrap()
}

fn mediump(body: &str) -> String {
    format!(
        "#version 310 es\nprecision mediump float; precision mediump int;
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 o; void main() {{ {body} }}"
    )
}

#[test]
fn the_interpreter_can_give_mediump_16_bits() {
    let body = "o = vec4(v.x + 1.0, dot(v.yy, v.yy), float(int(v.y) * 200), v.w);";
    let module = rnir::read(&compile("frag", &mediump(body))).unwrap();
    let expected = [2048.0, f64::INFINITY, -5536.0, 0.099_975_585_937_5];
    assert_eq!(on_a_phone(&module, [2048.0, 300.0, 0.0, 0.1]), floats(&expected));
}

#[test]
fn scales_that_keep_mediump_in_range_stay_where_they_are() {
    for body in [
        "vec4 s = v * 0.001; o = vec4(dot(s, s));",
        "o = normalize(v * 0.001);",
        "o = vec4(dot(v * 0.001, v.wzyx));",
        "o = (v * 0.001) * (v.wzyx * 0.5);",
        "o = v * 0.0001 * v.x * v.y;",
        "o = vec4(v.x / v.y * v.y - v.x);",
    ] {
        let before = rnir::read(&compile("frag", &mediump(body))).unwrap();
        let (after, input) = (optimized_module("frag", &mediump(body)), [501.0, 610.0, 433.0, 7e2]);
        assert!(on_a_phone(&before, input).float(0).is_finite(), "{body}");
        assert_eq!(on_a_phone(&after, input), on_a_phone(&before, input), "{body}");
    }
}

#[test]
fn only_fast_math_regroups_a_position() {
    let source = "#version 450
        layout(binding = 0) uniform Camera { mat4 clip, eye; }; layout(location = 0) in vec4 at;
        void main() { gl_Position = clip * eye * at; }";
    assert_eq!(count_opcode(&optimized("vert", source), "OpMatrixTimesMatrix"), 1);
    let mut options = OptimizeOptions::default();
    options.fast_math = true;
    let fast =
        Optimizer::new().with_options(options).run(&compile("vert", source)).unwrap().to_vec();
    assert_eq!(count_opcode(&disassemble(&to_words(&fast)), "OpMatrixTimesMatrix"), 0);
}

const EXTRAS: &str = "#version 450
    layout(push_constant) uniform Push { int taps; float fallback; };
    layout(binding = 0) uniform Extras { float bias, gain; };
    layout(location = 0) out float o;";

#[test]
fn a_uniform_buffer_is_read_early_only_where_it_is_read_anyway() {
    let branches = |body: &str| {
        count(&optimized_module("frag", &format!("{EXTRAS} void main() {{ {body} }}")), "if")
    };
    assert_eq!(branches("float x = 1.0; if (taps > 0) x = bias; o = x;"), 1);
    assert_eq!(branches("float x = 1.0; if (taps > 0) x = fallback; o = x;"), 0);
    assert_eq!(branches("float x = gain; if (taps > 0) x = bias; o = x;"), 0);
    assert_eq!(branches("float x = 1.0; if (taps > 0) x = bias; o = x * gain;"), 0);
    assert_eq!(branches("float x; if (taps > 0) x = bias; else x = gain; o = x;"), 0);
    assert_eq!(
        branches("float x = 1.0; if (taps > 0) x = bias; if (taps < 0) discard; o = x * gain;"),
        2
    );
}

#[test]
fn a_load_stays_in_a_loop_that_may_not_run() {
    let body = "float x = 0.5; for (int i = 0; i < taps; i++) x = x * x + bias; o = x;";
    let text = optimized_module("frag", &format!("{EXTRAS} void main() {{ {body} }}")).to_string();
    let (_, in_loop) = text.split_once("loop").unwrap();
    assert!(in_loop.contains("load_deref"), "{text}");
}

#[test]
fn a_conversion_stays_under_its_guard() {
    let body = "uint n = 7u; if (fallback >= 0.0) n = uint(fallback); o = uintBitsToFloat(n);";
    assert_eq!(
        count(&optimized_module("frag", &format!("{EXTRAS} void main() {{ {body} }}")), "if"),
        1
    );
}

#[test]
fn an_aliased_uniform_buffer_is_read_again_after_a_store() {
    let loads = |qualifier: &str| {
        let text = format!(
            "struct $S (block) {{ u32 n (offset=0) }}
            var ubo $S @seen (set=0, binding=0{qualifier})
            var ssbo $S @written (set=0, binding=1{qualifier})
            entry GLCompute @main (LocalSize(1,1,1))
            fn @main() {{
                %from = deref_struct @seen, 0
                %to = deref_struct @written, 0
                %a = load_deref %from
                store_deref %to, 5
                %b = load_deref %from
                %c = imul %a, %b
                store_deref %to, %c
            }}"
        );
        let mut module = rnir::read(text.as_bytes()).unwrap();
        rnir::optimize(&mut module).unwrap();
        (count(&module, "load_deref"), count(&module, "store_deref"))
    };
    assert_eq!((loads(""), loads(", aliased")), ((1, 1), (2, 2)));
}

#[test]
fn a_volatile_parameter_holds_after_inlining() {
    let source = "#version 460
        #extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) uniform iimage1D counter; layout(binding = 1) buffer Out { int change; };
        int poll(volatile iimage1D from) { return imageLoad(from, 2).x - imageLoad(from, 2).x; }
        void main() { change = poll(counter); }";
    let assembly = optimized("comp", source);
    assert_eq!(count_opcode(&assembly, "OpImageRead"), 2);
    assert!(assembly.contains("Volatile"));
}

#[test]
fn a_loop_that_waits_for_coherent_memory_stays() {
    let loops = |pragma: &str, qualifier: &str| {
        let source = format!(
            "#version 460\n#extension GL_KHR_memory_scope_semantics : require\n{pragma}
            layout(binding = 0) {qualifier} buffer Lock {{ int held; }};
            layout(binding = 1) buffer Out {{ int done; }};
            void main() {{ while (held != 0) {{}} done = 1; }}"
        );
        count_opcode(&optimized("comp", &source), "OpLoopMerge")
    };
    assert_eq!(loops("", "coherent"), 1);
    assert_eq!(loops("#pragma use_vulkan_memory_model", "coherent"), 1);
    assert_eq!(loops("", ""), 0);
}

#[test]
fn callable_data_that_is_named_by_location_stays() {
    let source = "#version 460
        #extension GL_NV_ray_tracing : require
        layout(location = 3) callableDataNV int job;
        void main() { job; executeCallableNV(1, 3); }";
    assert!(optimized("rgen", source).contains("Location 3"));
}

#[test]
fn an_unread_block_member_still_forces_sample_shading() {
    let source = "#version 450
        layout(location = 0) in Edge { float near; sample float coverage; };
        layout(location = 0) out float o;
        void main() { float unused = near; o = gl_FragCoord.x; }";
    assert!(optimized("frag", source).contains("1 Sample"));
}

const TOWARD_ZERO: &str = "#version 450
    #extension GL_EXT_spirv_intrinsics : require
    #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
    spirv_execution_mode(capabilities = [4468], 4463, 16);
    layout(binding = 0) buffer Out { float16_t half_result; int turns; };";

#[test]
fn nothing_is_computed_for_a_device_that_rounds_toward_zero() {
    let counts = "void main() { int n = 0; for (float16_t x = 0.0hf; x < 2.0hf; x += 0.2hf) n++; turns = n; }";
    assert_eq!(
        count_opcode(&optimized("comp", &format!("{TOWARD_ZERO}{counts}")), "OpLoopMerge"),
        1
    );

    let converts = "layout(constant_id = 0) const float wide = 1.0;
        const float16_t narrow = float16_t(wide); void main() { half_result = narrow; }";
    let mut module = rnir::read(&compile("comp", &format!("{TOWARD_ZERO}{converts}"))).unwrap();
    rnir::specialize(&mut module, &Specialization::new().set(0, 2.0019f32)).unwrap();
    let words = to_words(&rnir::write(&module, rnir::Form::Spv).unwrap());
    assert_valid(&words);
    assert!(disassemble(&words).contains("FConvert"));
}

#[test]
fn variables_stay_in_memory_where_their_phis_would_outgrow_the_shader() {
    let sizes = |cases: usize| {
        let each =
            |line: &str| (0..cases).map(|i| line.replace('#', &i.to_string())).collect::<String>();
        let source = format!(
            "#version 450\nlayout(binding = 0) buffer Data {{ int pick; int n[]; }};
            void main() {{ {} switch (pick) {{ {} }} {} }}",
            each("int v# = n[#];"),
            each("case #: { int twice = 2 * pick; v# *= twice; break; }"),
            each("n[#] = v#;"),
        );
        let output = Optimizer::new().run(&compile("comp", &source)).unwrap().to_vec();
        let module = rnir::read(&output).unwrap();
        let locals = module.code(module.entry_points[0].function).unwrap().locals().len();
        (locals, output.len() <= compile("comp", &source).len())
    };
    assert_eq!(sizes(20).0, 0);
    assert_eq!(sizes(400), (400, true));
}

#[test]
fn a_copy_of_a_uniform_array_is_not_read_where_it_was_not_made() {
    let locals = |guard: &str| {
        let source = format!(
            "#version 450
            layout(push_constant) uniform Push {{ int has_table, at; }};
            layout(binding = 0) uniform Table {{ vec4 rows[8]; }}; layout(location = 0) out vec4 o;
            void main() {{ vec4 copy[8]; {guard} copy = rows; o = has_table != 0 ? copy[at] * 2.0 : vec4(0); }}"
        );
        let module = optimized_module("frag", &source);
        module.code(module.entry_points[0].function).unwrap().locals().len()
    };
    assert_eq!((locals(""), locals("if (has_table > 0)")), (0, 1));
}

#[test]
fn a_volatile_member_keeps_its_variable_in_memory() {
    let text = "struct $S { u32 n (volatile) }
        var private $S @state
        entry GLCompute @main (LocalSize(1,1,1))
        fn @main() {
            %n = deref_struct @state, 0
            store_deref %n, 1
            store_deref %n, 2
        }";
    let mut module = rnir::read(text.as_bytes()).unwrap();
    rnir::optimize(&mut module).unwrap();
    assert_eq!(count(&module, "store_deref"), 2);
}

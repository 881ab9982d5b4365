//! Targets, users' rules and intrinsics, and the analyses that lowering asks.

use rnir::analysis::{Ranges, ShaderUsage};
use rnir::interp::{Baseline, Inputs, Interpreter};
use rnir::spv::BuiltIn;
use rnir::{AluOp, CompilerOptions, Form, Modes, Module, Op, OptimizeOptions, Pipeline, RuleSet};
use rnir_testkit::random_program;

use super::{assert_same, changed, lowered, run_passes, shader};
use crate::support::{assert_writes_valid_spirv, count, run};

const BUFFER: &str = "layout(local_size_x = 40) in; layout(binding = 0) buffer B { uint v[40]; float f[40]; uint r[]; };";

fn compute(body: &str) -> Module {
    let extensions = ["vote", "shuffle", "shuffle_relative", "clustered", "quad"]
        .map(|name| format!("#extension GL_KHR_shader_subgroup_{name} : enable\n"))
        .concat();
    let types = ["int64", "int8"]
        .map(|name| format!("#extension GL_EXT_shader_subgroup_extended_types_{name} : enable\n"));
    let start = "uint i = gl_LocalInvocationIndex; uint x = v[i]; float y = f[i];";
    shader(
        "comp",
        &format!("{extensions}{}{BUFFER} void main() {{ {start} {body} }}", types.concat()),
    )
}

fn for_target(module: &Module, target: &str) -> Module {
    let mut after = module.clone();
    after.options = target.parse().unwrap();
    run_passes(&mut after, "classic:target=module");
    after
}

#[test]
fn a_target_is_read_from_text_as_people_save_it() {
    let minimal = CompilerOptions::minimal();
    assert_eq!(minimal.to_string().parse(), Ok(minimal));
    assert_eq!("\u{feff}// Ours.\r\n\tlike\tminimal \r\n".parse(), Ok(minimal));
    for (text, message) in [
        ("\nlacks fdvi", "line 2: `fdvi` is no opcode, intrinsic or feature"),
        ("ballot-words 3", "line 1: `ballot-words` is 1, 2 or 4, not `3`"),
        ("colour red", "line 1: a target has no `colour`"),
    ] {
        assert_eq!(text.parse::<CompilerOptions>().unwrap_err().to_string(), message);
    }
}

#[test]
fn a_pipeline_reads_a_target_from_a_file_and_its_key_has_the_contents() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let list = format!("classic:target={}", file.path().display());
    let keys = ["like minimal", "like minimal\nhas fdiv"].map(|text| {
        std::fs::write(&file, text).unwrap();
        let (mut pipeline, mut module) =
            (list.parse::<Pipeline>().unwrap(), compute("f[i] = 3.0 / y;"));
        pipeline.run(&mut module).unwrap();
        (format!("{pipeline:?}"), count(&module, "fdiv"))
    });
    assert_eq!((keys[0].1, keys[1].1), (0, 1));
    assert_ne!(keys[0].0, keys[1].0);
    let error = "classic:target=minimul".parse::<Pipeline>().unwrap_err().to_string();
    assert!(error.contains("`minimal`, `module` or a file"), "{error}");
}

#[test]
fn the_optimizer_makes_nothing_that_the_target_lacks() {
    let text = "fn @least(u32 %a, u32 %b) -> u32 {\n %0 = ult %a, %b\n %1 = bcsel %0, %a, %b\n return %1\n}";
    for (passes, minima) in [("algebraic", 1), ("set-target:target=minimal,algebraic", 0)] {
        let mut module = rnir::read(text.as_bytes()).unwrap();
        run_passes(&mut module, passes);
        assert_eq!(count(&module, "umin"), minima);
    }
}

#[test]
fn random_programs_survive_other_targets() {
    let targets = [
        "",
        "like minimal",
        "like minimal\nlacks bools derived-ids bounds-checks ffma fneg fabs ineg inot\nhas fdiv fsat isub\nlacks frcp\nmax-offset 255",
        "like minimal\nvector-width 4\naccess-width 2\nssbo-format global\nubo-format descriptor",
    ];
    for (seed, target) in (0..8).zip(targets.iter().cycle()) {
        let module = shader_of(seed);
        assert_same(&module, &for_target(&module, target));
    }
}

fn shader_of(seed: u64) -> Module {
    rnir::read(&rnir_testkit::to_bytes(&rnir_testkit::glsl("comp", &random_program(seed)))).unwrap()
}

#[test]
fn subgroup_operations_agree_with_inactive_invocations_at_each_size() {
    let expressions = [
        "uint(subgroupAll(x > 1)) + 2 * uint(subgroupAny(x > 5)) + 4 * uint(subgroupAllEqual(uvec2(x / 99, 1)))",
        "subgroupAdd(x) + subgroupInclusiveMul(x | 1) + subgroupExclusiveMin(x) + subgroupClusteredXor(x, 4)",
        "uint(subgroupExclusiveMax(int(x) - 3)) + floatBitsToUint(subgroupMin(y)) + uint(subgroupOr(x > 3))",
        "uint(subgroupAdd(uint64_t(x) << 30) >> 20) + uint(subgroupBroadcastFirst(u8vec2(x, i)).y)",
        "subgroupBallotBitCount(subgroupBallot(x > 2)) + 64 * subgroupBallotExclusiveBitCount(uvec4(~5))",
        "subgroupBallotFindLSB(subgroupBallot(true)) + 64 * subgroupBallotFindMSB(subgroupBallot(true))",
        "uint(subgroupInverseBallot(uvec4(0x5a5a5a5a))) + 2 * uint(subgroupBallotBitExtract(uvec4(6), 2))",
        "gl_SubgroupEqMask.x ^ 3 * gl_SubgroupGeMask.y ^ 5 * gl_SubgroupGtMask.x ^ 7 * gl_SubgroupLeMask.x ^ gl_SubgroupLtMask.y",
    ];
    let inside = expressions.map(|it| format!("if (i % 3 != 1) r[i] = {it};"));
    let moves = "r[i] = subgroupShuffleXor(x, 1) + 3 * subgroupQuadSwapDiagonal(x) + 9 * subgroupQuadBroadcast(x, 2) + subgroupBroadcast(i, 1);
        uint up = subgroupShuffleUp(x, 1), down = subgroupShuffleDown(x, 1); if (i % 4 == 1) r[i] += up * down;";
    for body in inside.iter().map(String::as_str).chain([moves]) {
        let module = compute(body);
        for (size, words) in [(8, 1), (32, 1), (64, 2)] {
            let after = for_target(&module, &format!("like minimal\nballot-words {words}"));
            let mut inputs = Inputs::default();
            let words: Vec<u32> = (0..120)
                .map(|it| if it / 40 == 1 { (it as f32).sin().to_bits() } else { it * 5 % 7 })
                .collect();
            inputs.buffers.insert(rnir::interp::Binding::new(0, 0), rnir_testkit::to_bytes(&words));
            inputs.subgroup_size = size;
            let [old, new] = [&module, &after].map(|it| run(it, &inputs));
            assert!(old.buffers().eq(new.buffers()), "{body} in subgroups of {size}");
        }
    }
}

#[test]
fn robust_access_drops_what_is_out_of_bounds() {
    let after = for_target(
        &compute("r[x] = r[x + 1] + 1; atomicAdd(r[0x3fffffaf - i], 1);"),
        "lacks bounds-checks",
    );
    let mut words: Vec<u32> = (0..83).map(|it| 3 * it + 2).collect();
    let found = super::words_after(&after, &words);
    words[82] = 1;
    assert_eq!(found[80..], words[80..]);
}

#[test]
fn lowered_arithmetic_is_still_spirv() {
    let module = compute(
        "int64_t w = int64_t(x) * -0x123456789l; i16vec2 s = i16vec2(x, i) * int16_t(300);
         for (uint k = 0; k < x % 4; k++) { w = w / int64_t(i + 3) + (w << k); s += s.yx; }
         r[i] = uint(w >> 9) + uint(s.x / int16_t(i + 1)) + x % (i + 1); f[i] = atan(y, 2.0) + float(float16_t(y) * 0.5hf);",
    );
    let after = lowered(
        &module,
        "lower-bit-size,lower-int64,lower-idiv,lower-alu",
        &["idiv", "umod", "fatan2"],
    );
    assert_writes_valid_spirv(&after);
    let mut masks = after.clone();
    run_passes(
        &mut masks,
        "set-target:target=module,lower-bool-to-int32,lower-switch,lower-continue,vectorize",
    );
    assert_same(&module, &masks);
    assert_writes_valid_spirv(&masks);
}

#[test]
fn texture_forms_give_the_same_texels() {
    let cases = [
        (
            "offset",
            "texelFetchOffset(t, ivec3(1, 1, 1), 0, ivec2(1, -1)) + textureLodOffset(t, p.xyz, 0, ivec2(1, 2))",
            "offset=",
        ),
        (
            "gather-offsets",
            "textureGatherOffsets(t, p.xyz, ivec2[](ivec2(0), ivec2(1, 0), ivec2(-1, 2), ivec2(2)), 1)",
            "gather_offsets",
        ),
        ("implicit-lod", "texture(t, p.xyz) + texture(t, p.zyx, 1.0)", "= txb"),
        ("size-lod", "textureSize(t, 1), 0", "lod=1"),
    ];
    let fragment = |expression: &str| {
        let ports = "layout(location = 0) in vec4 p; layout(location = 0) out vec4 color;";
        shader(
            "frag",
            &format!(
                "{ports} layout(set = 1, binding = 2) uniform sampler2DArray t; void main() {{ color = vec4({expression}); }}"
            ),
        )
    };
    for (option, expression, gone) in cases {
        let module = fragment(expression);
        let after = lowered(&module, &format!("lower-tex:{option}"), &[]);
        assert!(module.to_string().contains(gone) && !after.to_string().contains(gone), "{after}");
        assert_writes_valid_spirv(&after);
        lowered(&after, "lower-tex-handles", &[]);
    }
    for (option, before, by_hand) in [
        ("swizzle=bg01", "textureLod(t, p.xyz, 0)", "textureLod(t, p.xyz, 0).bg, 0, 1"),
        (
            "swizzle=bg01",
            "textureGather(t, p.xyz, 0) + textureGather(t, p.xyz, 3)",
            "textureGather(t, p.xyz, 2) + 1",
        ),
        (
            "saturate=y",
            "textureLod(t, 3 * p.xyz, 0)",
            "textureLod(t, vec3(3 * p.x, clamp(3 * p.y, 0, 1), 3 * p.z), 0)",
        ),
    ] {
        let mut after = fragment(before);
        assert!(run_passes(&mut after, &format!("lower-tex:{option}")));
        assert_same(&fragment(by_hand), &after);
    }
}

#[test]
fn a_non_uniform_descriptor_gets_a_loop() {
    let module = shader(
        "frag",
        "layout(location = 0) in vec2 p; layout(location = 1) flat in uint i; layout(location = 0) out vec4 color;
         layout(binding = 0) uniform sampler2D t[4]; layout(binding = 1) buffer B { vec4 v; } b[4];
         void main() { color = texture(t[nonuniformEXT(i & 3)], p) + b[nonuniformEXT(i & 1)].v; }",
    );
    for first in ["", "lower-tex-handles,lower-explicit-io,"] {
        let after = lowered(&module, &format!("{first}lower-non-uniform"), &["tex"]);
        assert_eq!((count(&after, "loop"), count(&after, "read_first_invocation")), (2, 2));
    }
}

#[test]
fn stages_agree_on_slots_and_usage_names_them() {
    let vertex = shader(
        "vert",
        "layout(location = 1) out vec4 a; layout(location = 5) out vec2 b[2]; void main() { a = vec4(gl_VertexIndex); b[1] = vec2(2); }",
    );
    let fragment = shader(
        "frag",
        "layout(location = 5) in vec2 b[2]; layout(location = 0) out vec2 c; void main() { if (b[1].x < 0) discard; c = b[1]; }",
    );
    let [vertex, fragment] = [vertex, fragment].map(|module| {
        let after = lowered(&module, "assign-io-locations,lower-io,fold-io-offsets", &[]);
        assert!(after.to_string().contains("location=6"), "{after}");
        ShaderUsage::of(&after, &after.entry_points[0])
    });
    assert_eq!((vertex.outputs_written, fragment.inputs_read), (0b100_0010, 0b100_0000));
    assert_eq!(
        (vertex.system_values, vertex.discards, fragment.discards),
        (vec![BuiltIn::VERTEX_INDEX], false, true)
    );
}

#[test]
fn a_geometry_shader_writes_its_temporaries_before_each_vertex() {
    let module = shader(
        "geom",
        "layout(points) in; layout(points, max_vertices = 3) out; layout(location = 0) out float o[2];
         void main() { for (int k = 0; k < 2; k++) { o[0] = k; o[1] = 5; o[gl_PrimitiveIDIn & 1] += 2; EmitVertex(); } }",
    );
    let after = for_target(&module, "like minimal");
    assert_eq!(count(&after, "load_output"), 0);
    assert_same(&module, &after);
}

#[test]
fn ranges_hold_and_give_up_where_a_sum_may_wrap() {
    let text = "fn @f(u32 %i, f32 %x) {
        %a = iand %i, 0xff\n %b = imul %a, 8\n %c = iadd %b, 4\n %d = iadd %i, %c
        %s = fsat %x\n %t = fadd %s, 1.0\n %m = fmax %x, 0.0\n}";
    let module = rnir::read(text.as_bytes()).unwrap();
    let code = module.code(module.functions().next().unwrap()).unwrap();
    let (ranges, values) = (Ranges::new(code), code.walk(code.root()).collect::<Vec<_>>());
    let [c, d] = [2, 3].map(|at| ranges.known_bits(code, values[at].x()));
    assert_eq!((c.upper_bound, c.known_low_bits(), c.ones), (2044, 3, 4));
    assert_eq!((d.upper_bound, d.known_low_bits()), (u32::MAX.into(), 0));
    let [t, m] = [5, 6].map(|at| ranges.float_range(code, values[at].x()));
    assert!(
        t.is_finite() && (0.99..=1.0).contains(&t.low) && (2.0..2.01).contains(&t.high),
        "{t:?}"
    );
    assert!(m.may_be_nan && m.low < 0.0);
}

#[test]
fn a_wrong_rule_is_shown_an_input_and_a_bad_one_its_line() {
    let check = |text: &str| text.parse::<RuleSet>().unwrap().check(2000);
    assert_eq!(check("\u{feff}let\t@neg(a) = ineg(a)\r\nisub(a, b) => iadd(a, @neg(b))\r\n"), []);
    for (rule, message) in [
        ("fadd(a, 0.0) => a", "-0.0"),
        ("fmul(a, 0.0) => 0.0 [zero]", "NaN"),
        ("udiv(a, #b) => ushr(a, 1)", "b = "),
        ("fexp(a) => fexp2(a) [approx]", "the replacement is"),
        ("iadd(a, b) => @sum(a, b)", "say what `@sum` computes"),
        ("iadd(a, b) => ieq(a, b)", "never applies"),
    ] {
        let faults = check(rule);
        assert!(faults.len() == 1 && faults[0].to_string().contains(message), "{faults:?}");
    }
    let deep = format!("{}a{} => a", "ineg(".repeat(9999), ")".repeat(9999));
    let wide = (1..40).fold("let f0(a) = iadd(a, a)".to_owned(), |all, it| {
        format!("{all}\nlet f{it}(a) = f{0}(f{0}(a))", it - 1)
    });
    for (text, message) in [
        ("\nfadd(a) => a", "rules:2: fadd(a) => a\n    `fadd` takes 2 operands"),
        ("fadd(a, b) => fsbu(a, b)", "did you mean `fsub`?"),
        ("fneg(a) => b", "the pattern does not bind `b`"),
        ("fneg(a) => a [zreo]", "did you mean `zero`?"),
        ("fneg(a) => 1.2.3", "`1.2.3` is no number"),
        (&deep, "too deep"),
        (&wide, "too large"),
    ] {
        let error = text.parse::<RuleSet>().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn rules_make_and_match_intrinsics_and_must_end() {
    let apply = |module: &mut Module, text: &str| {
        text.parse::<RuleSet>().unwrap().apply(module, &OptimizeOptions::default())
    };
    let original = compute("r[i] = x - i;");
    let mut module = original.clone();
    assert_eq!(apply(&mut module, "isub(a, b) => @minus(a, b)"), Ok(true));
    assert_eq!((count(&module, "isub"), count(&module, "intrinsic")), (0, 2));
    assert_eq!(apply(&mut module, "@minus(a, b) => iadd(a, ineg(b))"), Ok(true));
    assert_same(&original, &module);
    module.options.set_opcode(AluOp::Isub, false);
    assert_eq!(apply(&mut module, "iadd(a, ineg(b)) => isub(a, b)"), Ok(false));
    let error = apply(&mut module, "iadd(a, b) => iadd(b, a)").unwrap_err();
    assert!(error.to_string().contains("never end, at rules:1"), "{error}");
    module.validate().unwrap();
}

#[test]
fn a_users_accesses_are_joined_folded_and_uniform() {
    let text = "intrinsic @load(u32) -> u32 (reads, divergence=sources, memory=shared, offset=0, index=base)
        entry GLCompute @main (LocalSize(1, 1, 1))
        fn @main() {
            %b = resource_index 0
            u32 %at = load_ssbo %b, 0
            %near = iadd %at, 8\n %far = iadd %at, 12
            %x = intrinsic @load %far\n %y = intrinsic @load %near
            %d = isub %x, %y
            store_ssbo %d, %b, 4
        }";
    let mut module = rnir::read(text.replace("entry ", "struct $B (block) {\n u32x2 v (offset=0)\n}\nvar ssbo $B @b (set=0, binding=0)\nentry ").as_bytes()).unwrap();
    for form in [Form::Nirb, Form::Nir] {
        module = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
    }
    let after = changed(&module, "join-accesses,fold-offsets:max=64,divergence", &["iadd"]);
    let code = after.code(after.entry_points[0].function).unwrap();
    let loads: Vec<_> =
        code.walk(code.root()).filter(|&it| matches!(code.op(it), Op::Custom(..))).collect();
    assert_eq!((loads.len(), code.flags(loads[0])), (1, rnir::Flags::empty()));
    assert_eq!(
        ShaderUsage::of(&after, &after.entry_points[0]).modes_read,
        Modes::SHARED | Modes::SSBO
    );
    let interpreter = Interpreter::new().on_intrinsic("load", |call| {
        let start = call.sources[0].get(0) + u64::from(call.indices[0]);
        Some(rnir::Lanes::new(call.result, (0..).map(|lane| (start + 4 * lane).pow(2))))
    });
    assert!(Baseline::new(interpreter, &module, 0..4).check(&after).unwrap() > 0);
}

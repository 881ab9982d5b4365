//! Capabilities, interfaces, modes, decorations and debug information.

use rnir_testkit::{disassemble, glsl_with, to_bytes, to_words};

use super::{Assembly, parse, refusal, shader, write, written};

#[test]
fn a_built_shader_needs_no_set_up() {
    let text = "
        var input u32 @material (location=0)
        var output f32 @depth (built_in=FragDepth)
        entry Fragment @main
        fn @main() {
            f32x4 %position = load_system_value (built_in=FragCoord)
            f32x4 %again = load_system_value (built_in=FragCoord)
            u32 %mask = load_system_value (built_in=SampleMask)
            u32 %sample = load_system_value (built_in=SampleId)
            %material = load_deref @material
            %total = reduce %material (reduction_op=iadd)
            %slope = ddx_fine %position
            f64 %wide = f2f %slope.z
            f32 %narrow = f2f %wide
            store_deref @depth, %narrow
            demote
        }";
    Assembly::of(&parse(text)).has(&[
        ("FragCoord", 1),
        ("SampleRateShading", 1),
        ("GroupNonUniformArithmetic", 1),
        ("DerivativeControl", 1),
        ("Float64", 1),
        ("\"SPV_EXT_demote_to_helper_invocation\"", 1),
        ("OriginUpperLeft", 1),
        ("DepthReplacing", 1),
    ]);
}

#[test]
fn every_subgroup_operation_takes_operands_of_any_hint() {
    let body = "
        %f = mov %a.x
        %n = mov %i.x
        %c = flt %f, 0.0
        %0 = elect
        %1 = vote_all %c
        %2 = vote_ieq %f
        %3 = vote_feq %n
        %4 = read_invocation %a, %n
        %5 = ballot %c
        %6 = inverse_ballot %a
        %7 = ballot_bit_extract %i, %n
        i32 %8 = ballot_bit_count %i (group_operation=ExclusiveScan)
        %9 = shuffle_xor %i, %f
        %10 = shuffle_up %c, 1
        %11 = reduce %i (reduction_op=fmax, cluster_size=4)
        %12 = inclusive_scan %i (reduction_op=umin)
        %13 = exclusive_scan %c (reduction_op=ixor)
        %14 = quad_broadcast %a, 3
        %15 = quad_swap %a (direction=2)
        store_deref @color, %9";
    Assembly::of(&parse(&shader("", body)))
        .has(&[("OpGroupNonUniformShuffle", 1), ("ClusteredReduce", 1)]);
    assert!(refusal(&shader("spirv 1.0", "%0 = elect")).contains("needs SPIR-V 1.3"));
}

#[test]
fn each_entry_point_lists_what_its_version_asks_for() {
    for (version, first, second) in [("1.3", "%own", "%other"), ("1.4", "%state %own", "%other")] {
        let text = format!(
            "spirv {version}
            var private f32 @state = 1.0
            var output f32 @own (location=0)
            var output f32 @other (location=0)
            entry Vertex @first
            entry Fragment @second
            fn @first() {{
                call @inner
            }}
            fn @inner() {{
                copy_deref @own, @state
            }}
            fn @second() {{
                store_deref @other, 2.0
            }}"
        );
        let assembly = written(&text).0;
        assert!(assembly.contains(&format!("\"first\" {first}\n")), "{assembly}");
        assert!(assembly.contains(&format!("\"second\" {second}\n")), "{assembly}");
    }
}

#[test]
fn trimming_drops_only_what_is_unused() {
    let declarations = "
        capability Shader
        capability Float64
        capability Int64
        capability GroupNonUniformBallot
        capability DemoteToHelperInvocation
        capability SampledImageArrayDynamicIndexing
        extension \"SPV_EXT_demote_to_helper_invocation\"";
    let module = parse(&shader(declarations, "u64 %long = u2u %u.x\n%0 = elect"));
    Assembly::of(&module).has(&[("OpCapability", 6), ("OpExtension", 1)]);
    let words = rnir_spirv::Writer::new().trim_capabilities(true).write(&module).unwrap();
    rnir_testkit::assert_valid(&words);
    Assembly(disassemble(&words)).has(&[
        ("OpCapability", 4),
        ("Int64", 1),
        ("GroupNonUniform", 1),
        ("SampledImageArrayDynamicIndexing", 1),
        ("OpExtension", 0),
    ]);
}

#[test]
fn float_restrictions_become_decorations_or_modes() {
    let body = |marks: &str| {
        format!("%x = fmul %a, %b ({marks})\n%y = fadd %x, %a\nstore_deref @color, %y")
    };
    written(&shader("", &body("exact"))).has(&[("NoContraction", 1)]);
    written(&shader("", &body("no_transform"))).has(&[("NoContraction", 0)]);
    written(&shader("", &body("relaxed_precision"))).has(&[("RelaxedPrecision", 1)]);
    written(&shader("", &body("keep_nan")))
        .has(&[("SignedZeroInfNanPreserve", 2), ("NoContraction", 0)]);
    let controls = "capability FloatControls2\nextension \"SPV_KHR_float_controls2\"";
    written(&shader(controls, &body("keep_nan, no_reassoc")))
        .has(&[("FPFastMathMode", 1), ("NotInf|NSZ|AllowRecip|AllowContract", 1)]);
}

#[test]
fn an_open_constant_may_be_wanted_with_the_other_sign() {
    let declarations = "
        const u32 @count = spec 4 (id=0)
        var private array<i32, 2> @pair = [@count, 1]";
    let body = "%first = deref_array @pair, 0\ncopy_deref @int, %first\nstore_deref @uint, @count";
    written(&shader(declarations, body)).has(&[("SpecId", 1), ("OpSpecConstantOp", 1)]);
}

#[test]
fn names_and_lines_change_no_other_word() {
    let source = rnir_testkit::random_program(3);
    let mut module = rnir::read(&to_bytes(&glsl_with("comp", &source, &["-g"]))).unwrap();
    let with_debug = Assembly::of(&module).0;
    assert!(with_debug.contains("OpLine") && with_debug.contains("OpName %state \"state\""));

    let words = to_words(&write(&module));
    module.strip();
    let mut kept = Vec::new();
    let mut rest = &words[5..];
    while let Some(instruction) =
        rest.first().and_then(|first| rest.split_off(..(first >> 16) as usize))
    {
        if !matches!(instruction[0] & 0xffff, 3 | 5..=8 | 317) {
            kept.extend_from_slice(instruction);
        }
    }
    assert_eq!(kept, to_words(&write(&module))[5..]);
}

#[test]
fn a_module_past_a_limit_is_refused() {
    let module = parse(&shader("", "store_deref @color, %a"));
    let (mut few_ids, mut few_bytes) = (module.clone(), module);
    (few_ids.limits.id_bound, few_bytes.limits.file_size) = (12, 40);
    for (module, limit) in [(few_ids, "limit of 12"), (few_bytes, "limit of 40")] {
        let message = rnir::write(&module, rnir::Form::Spv).unwrap_err().to_string();
        assert!(message.contains(limit), "{message}");
    }
}

#[test]
fn features_of_kernels_are_refused() {
    let mut module = parse(&shader("", "store_deref @color, %a"));
    module.target.capabilities.push(rnir::spv::Capability::KERNEL);
    let message = rnir::write(&module, rnir::Form::Spv).unwrap_err().to_string();
    assert!(message.contains("only OpenCL kernels"), "{message}");
}

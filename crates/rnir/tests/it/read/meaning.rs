//! What decorations and modes say must reach the instructions, and operands must keep their roles.

use rnir::{AluOp, Flags, Modes, Module, Op, Qualifiers};
use rnir_testkit::{glsl, glsl_with};

use super::{Compute, flags_of, read, run};

const SPECIAL: Flags = Flags::KEEP_SIGNED_ZERO.union(Flags::KEEP_INF).union(Flags::KEEP_NAN);

fn sums(module: &Module) -> Vec<Flags> {
    flags_of(module, |op| op.alu() == Some(AluOp::Fadd))
}

/// Two float sums, `%a` and `%b`.
fn two_sums(shader: Compute) -> Vec<Flags> {
    let code =
        "%f = OpBitcast %float %x  %a = OpFAdd %float %f %f  %b = OpFAdd %float %a %f  OpReturn";
    sums(&read(&Compute { code, ..shader }.assemble()))
}

#[test]
fn no_contraction_marks_only_its_instruction_also_through_a_group() {
    let direct = "OpDecorate %b NoContraction";
    let grouped = "OpDecorate %g NoContraction  %g = OpDecorationGroup  OpGroupDecorate %g %b";
    for decorations in [direct, grouped] {
        let found = two_sums(Compute { decorations, ..Compute::default() });
        assert_eq!(found, [Flags::empty(), Flags::EXACT]);
    }
}

#[test]
fn a_float_control_mode_holds_for_its_bit_size() {
    for (bits, expected) in [(32, SPECIAL), (16, Flags::empty())] {
        let modes = &format!("OpExecutionMode %main SignedZeroInfNanPreserve {bits}");
        assert_eq!(two_sums(Compute { modes, ..Compute::default() }), [expected; 2]);
    }
}

#[test]
fn a_fast_math_decoration_overrides_the_default() {
    let found = two_sums(Compute {
        modes: "OpExecutionModeId %main FPFastMathDefault %float %u8",
        decorations: "OpDecorate %b FPFastMathMode NotNaN|NotInf|NSZ|AllowContract|AllowReassoc",
        ..Compute::default()
    });
    let all_but_reciprocals = Flags::FLOAT_RESTRICTIONS - Flags::EXACT - Flags::NO_RECIP;
    assert_eq!(found, [all_but_reciprocals, Flags::NO_RECIP | Flags::NO_TRANSFORM]);
}

#[test]
fn an_invariant_output_restricts_the_float_code() {
    let sum = |declaration| {
        let source = format!(
            "#version 450\n{declaration} layout(location = 0) in vec4 p;
             void main() {{ gl_Position = p + p; }}"
        );
        sums(&read(&glsl("vert", &source)))[0]
    };
    assert_eq!(sum(""), Flags::empty());
    assert!(sum("invariant gl_Position;").contains(Flags::NO_CONTRACT | Flags::NO_REASSOC));
}

#[test]
fn non_uniform_reaches_the_final_operands() {
    let source = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D images[];
        layout(binding = 1) uniform sampler linear;
        layout(binding = 2) buffer B { uint n; } counters[];
        layout(location = 0) flat in int i;
        layout(location = 0) out vec4 colour;
        void main() {
            colour = texture(sampler2D(images[nonuniformEXT(i)], linear), vec2(0));
            colour += texture(sampler2D(images[0], linear), vec2(0));
            atomicAdd(counters[nonuniformEXT(i)].n, 1u);
        }";
    let module = read(&glsl("frag", source));
    let is_access =
        |op: Op| matches!(op, Op::Tex(_) | Op::Intrinsic(rnir::Intrinsic::DerefAtomic, _));
    assert_eq!(
        flags_of(&module, is_access),
        [Flags::NON_UNIFORM, Flags::empty(), Flags::NON_UNIFORM]
    );
}

#[test]
fn a_buffer_block_is_a_storage_buffer() {
    let source = "#version 450
        layout(binding = 0) readonly buffer B { uint b; };
        layout(binding = 1) uniform U { uint u; };
        shared uint s;
        void main() { s = b + u; }";
    let module = read(&glsl_with("comp", source, &[]));
    let variables = || module.globals().iter().map(|&var| module.variable(var));
    assert!(variables().map(|variable| variable.mode()).eq([
        Modes::SHARED,
        Modes::SSBO,
        Modes::UBO
    ]));
    let block = module.as_struct(variables().nth(1).unwrap().ty()).unwrap();
    assert_eq!(block.members[0].attributes.qualifiers, Qualifiers::NON_WRITABLE);
}

#[test]
fn operands_keep_their_roles() {
    let declarations = "%Pair = OpTypeStruct %uint %uint  %uvec2 = OpTypeVector %uint 2
        %uvec3 = OpTypeVector %uint 3  %Nest = OpTypeStruct %Pair %uvec3
        %nest = OpConstantNull %Nest  %v = OpConstantComposite %uvec2 %u20 %u21";
    // Each defines `%r` from `%x`, which is 5, and may update the second word, which is 7.
    let cases = [
        ("%c = OpUGreaterThan %bool %x %u4  %r = OpSelect %uint %c %u1 %u2", [1, 7]),
        ("%c = OpSLessThanEqual %bool %x %u4  %r = OpSelect %uint %c %u1 %u2", [2, 7]),
        ("%s = OpISubBorrow %Pair %u4 %x  %r = OpCompositeExtract %uint %s 1", [1, 7]),
        ("%s = OpUMulExtended %Pair %x %u3  %r = OpCompositeExtract %uint %s 0", [15, 7]),
        ("%s = OpCompositeInsert %Nest %x %nest 1 2  %r = OpCompositeExtract %uint %s 1 2", [5, 7]),
        ("%s = OpCompositeInsert %Nest %x %nest 0 1  %r = OpCompositeExtract %uint %s 0 0", [0, 7]),
        ("%s = OpCompositeConstruct %uvec3 %x %v  %r = OpCompositeExtract %uint %s 2", [21, 7]),
        (
            "%w = OpCompositeConstruct %uvec2 %u1 %x  %s = OpVectorShuffle %uvec3 %v %w 0 0xffffffff 3
             %r = OpCompositeExtract %uint %s 2",
            [5, 7],
        ),
        ("%r = OpAtomicCompareExchange %uint %p %u1 %u0 %u0 %x %u7", [7, 5]),
        ("%r = OpAtomicIDecrement %uint %p %u1 %u0", [7, 6]),
        ("%r = OpArrayLength %uint %data 0", [2, 7]),
        ("OpCopyMemory %p %out Volatile  %r = OpCopyObject %uint %u3", [3, 5]),
    ];
    for (code, expected) in cases {
        let code =
            &format!("%p = OpAccessChain %Word %data %u0 %u1  {code}  OpStore %out %r  OpReturn");
        let module = read(&Compute { declarations, code, ..Compute::default() }.assemble());
        assert_eq!(run(&module, &[5, 7]), expected, "{code}");
    }
}

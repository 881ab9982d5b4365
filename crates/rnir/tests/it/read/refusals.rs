//! Input that is refused, and what the error says.

use rnir::spv::Opcode;
use rnir::{Error, Limits, ReadError, ReadErrorKind};
use rnir_testkit::{assemble, to_bytes};

use super::{Compute, compute};

#[track_caller]
fn refusal_within(words: &[u32], limits: &Limits) -> ReadError {
    match rnir::read_with_limits(&to_bytes(words), limits) {
        Err(Error::Read(error)) => error,
        other => panic!("expected a refusal by the SPIR-V reader, found {other:?}"),
    }
}

#[track_caller]
fn assert_refused(words: &[u32], opcode: Option<Opcode>, reason: &str) {
    let error = refusal_within(words, &Limits::default());
    assert!(error.to_string().contains(reason), "`{error}` does not say `{reason}`");
    assert_eq!(error.opcode(), opcode, "{error}");
    assert_eq!(error.word_offset().map(|offset| Opcode(words[offset] as u16)), opcode);
}

#[test]
fn wrong_code_is_blamed_on_its_instruction() {
    let cases = [
        ("%y = OpIAdd %uint %y %x", Opcode::I_ADD, "is not defined"),
        ("%y = OpIAdd %uint %x %out", Opcode::I_ADD, "must be shaped like"),
        ("%y = OpIAdd %uint %x %uint", Opcode::I_ADD, "is not a value"),
        ("%y = OpLoad %uint %x", Opcode::LOAD, "is not a pointer"),
        ("%y = OpLoad %bool %out", Opcode::LOAD, "the result must be"),
        ("OpStore %out %out", Opcode::STORE, "`value` must be"),
        ("%y = OpAccessChain %Word %data %u1 %u0", Opcode::ACCESS_CHAIN, "selects no part"),
        ("%y = OpAccessChain %Word %data %u0", Opcode::ACCESS_CHAIN, "do not lead to"),
        ("%y = OpCompositeExtract %uint %x 0", Opcode::COMPOSITE_EXTRACT, "has no part 0"),
        ("%y = OpFunctionCall %void %main %x", Opcode::FUNCTION_CALL, "expected 0 arguments"),
        ("OpReturnValue %x  %b = OpLabel", Opcode::RETURN_VALUE, "expected 0 arguments"),
        ("OpBranch %a  %a = OpLabel  OpBranch %a  %b = OpLabel", Opcode::BRANCH, "no loop"),
        ("OpSwitch %x %a  %a = OpLabel", Opcode::SWITCH, "no OpSelectionMerge"),
        ("OpBranch %a  %a = OpLabel  %y = OpPhi %uint %x %a", Opcode::PHI, "has no value for"),
        ("%t = OpTypeInt 16 0", Opcode::TYPE_INT, "may not stand inside a block"),
    ];
    for (code, opcode, reason) in cases {
        assert_refused(&compute(&format!("{code}  OpReturn")), Some(opcode), reason);
    }
}

#[test]
fn a_value_from_the_other_arm_is_refused() {
    let words = compute(
        "%c = OpIEqual %bool %x %u0  OpSelectionMerge %m None  OpBranchConditional %c %a %b
         %a = OpLabel  %y = OpNot %uint %x  OpBranch %m
         %b = OpLabel  OpStore %out %y  OpBranch %m  %m = OpLabel  OpReturn",
    );
    assert_refused(&words, Some(Opcode::STORE), "does not dominate");
}

#[test]
fn a_break_out_of_two_loops_is_refused() {
    let words = compute(
        "OpBranch %outer  %outer = OpLabel  OpLoopMerge %end %again None  OpBranch %inner
         %inner = OpLabel  OpLoopMerge %after %latch None  OpBranch %end
         %latch = OpLabel  OpBranch %inner  %after = OpLabel  OpBranch %again
         %again = OpLabel  OpBranch %outer  %end = OpLabel  OpReturn",
    );
    assert_refused(&words, Some(Opcode::BRANCH), "crosses no other loop");
}

#[test]
fn wrong_declarations_are_blamed_on_their_instruction() {
    let cases = [
        ("%t = OpTypeStruct %t", Opcode::TYPE_STRUCT, "is not defined"),
        ("%t = OpTypeVector %uint 1000", Opcode::TYPE_VECTOR, "no vector has 1000"),
        ("%t = OpTypeArray %uint %u0", Opcode::TYPE_ARRAY, "length"),
        ("%t = OpTypeInt 7 0", Opcode::TYPE_INT, "no integer has 7 bits"),
        (
            "%t = OpTypeVector %uint 2  %c = OpConstantComposite %t %u0",
            Opcode::CONSTANT_COMPOSITE,
            "parts",
        ),
        ("OpTypeForwardPointer %p PhysicalStorageBuffer", Opcode::TYPE_FORWARD_POINTER, "never"),
    ];
    for (declarations, opcode, reason) in cases {
        let words = Compute { declarations, code: "OpReturn", ..Compute::default() }.assemble();
        assert_refused(&words, Some(opcode), reason);
    }
}

#[test]
fn recursion_is_refused() {
    let code = "%a = OpFunctionCall %void %f  OpReturn  OpFunctionEnd
                %f = OpFunction %void None %Main  %l = OpLabel  %b = OpFunctionCall %void %f  OpReturn";
    assert_refused(&compute(code), None, "recursion");
}

#[test]
fn kernels_and_unknown_opcodes_and_versions_are_unsupported() {
    let kernel =
        assemble("OpCapability Addresses  OpCapability Kernel  OpMemoryModel Physical64 OpenCL");
    let mut unknown = compute("OpReturn");
    unknown.insert(unknown.len() - 2, 1 << 16 | 60000);
    let mut future = compute("OpReturn");
    future[1] = 0x0002_0000;
    for (words, reason) in [(kernel, "OpenCL"), (unknown, "opcode 60000"), (future, "SPIR-V 2.0")] {
        let error = refusal_within(&words, &Limits::default());
        assert_eq!(error.kind(), ReadErrorKind::Unsupported);
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn each_limit_is_named() {
    let shader = Compute {
        declarations: "%a = OpTypeArray %uint %u9  %b = OpTypeArray %a %u9  %c = OpTypeArray %b %u9
                       %zero = OpConstantNull %c  %yes = OpConstantTrue %bool",
        code: "OpSelectionMerge %m None  OpBranchConditional %yes %in %m
               %in = OpLabel  OpSelectionMerge %n None  OpBranchConditional %yes %n %n
               %n = OpLabel  OpBranch %m  %m = OpLabel  OpReturn",
        ..Compute::default()
    };
    let words = shader.assemble();
    super::read(&words);
    let lowered = |change: fn(&mut Limits)| {
        let mut limits = Limits::default();
        change(&mut limits);
        refusal_within(&words, &limits).to_string()
    };
    assert!(lowered(|limits| limits.id_bound = 10).contains("`id_bound` of 10"));
    assert!(lowered(|limits| limits.nesting = 1).contains("`nesting` of 1"));
    assert!(lowered(|limits| limits.type_depth = 2).contains("`type_depth` of 2"));
    assert!(lowered(|limits| limits.type_size = 700).contains("type size limit of 700"));
}

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    let nested = |depth: u32| {
        let open = (0..depth).map(|n| {
            format!("OpBranch %h{n}  %h{n} = OpLabel  OpLoopMerge %m{n} %c{n} None  OpBranch %b{n}  %b{n} = OpLabel\n")
        });
        let close = (0..depth)
            .rev()
            .map(|n| format!("OpBranch %m{n}  %c{n} = OpLabel  OpBranch %h{n}  %m{n} = OpLabel\n"));
        let (open, close): (String, String) = (open.collect(), close.collect());
        compute(&format!("{open} %y = OpNot %uint %x {close} OpStore %out %y  OpReturn"))
    };
    let limit = Limits::default().nesting;
    super::read(&nested(limit));
    assert_eq!(refusal_within(&nested(limit + 1), &Limits::default()).kind(), ReadErrorKind::Limit);
}

#[test]
fn values_times_exits_is_bounded() {
    let values: String = (0..300).map(|n| format!("%v{n} = OpNot %uint %x\n")).collect();
    let exits: String =
        (0..300).map(|n| format!("OpBranchConditional %c %end %n{n}  %n{n} = OpLabel\n")).collect();
    let uses: String = (0..300).map(|n| format!("OpStore %out %v{n}\n")).collect();
    let words = compute(&format!(
        "%c = OpIEqual %bool %x %u0  OpBranch %head  %head = OpLabel  {values}
         OpLoopMerge %end %latch None  {exits}  OpBranch %latch
         %latch = OpLabel  OpBranch %head  %end = OpLabel  {uses}  OpReturn"
    ));
    let mut limits = Limits::default();
    limits.instructions = 10_000;
    assert!(refusal_within(&words, &limits).to_string().contains("`instructions` of 10000"));
}

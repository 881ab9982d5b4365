//! Shapes of control flow.

use rnir::Op;
use rnir_testkit::assert_valid;

use super::flow_graph::Graph;
use super::{Compute, compute, flags_of, read, run, written};

#[test]
fn random_graphs_compute_the_same_as_read_written_and_optimized() {
    let count = std::env::var("RNIR_SEEDS").map_or(60, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..count {
        println!("seed {seed}");
        let graph = Graph::new(seed);
        let module = read(&compute(&graph.assembly()));
        let mut optimized = module.clone();
        rnir::optimize(&mut optimized).unwrap();
        let forms = [read(&written(&module)), read(&written(&optimized)), module];
        for input in (0..6).map(|input| [input * 1009, 1, 2, 3, 4]) {
            let Some(expected) = graph.run(input) else { continue };
            for (form, module) in forms.iter().enumerate().rev() {
                assert_eq!(run(module, &input), expected, "form {form} of seed {seed}");
            }
            compared += 1;
        }
    }
    assert!(compared > 4 * count, "most runs must end");
}

#[test]
fn a_row_of_breaks_without_merges_nests_no_deeper() {
    let tests: String = (0..2000)
        .map(|n| format!("OpBranchConditional %small %exit %n{n}  %n{n} = OpLabel\n"))
        .collect();
    let module = read(&compute(&format!(
        "%small = OpULessThan %bool %x %u5  OpBranch %head
         %head = OpLabel  OpLoopMerge %exit %latch None  {tests}
         OpStore %out %u1  OpBranch %exit
         %latch = OpLabel  OpBranch %head  %exit = OpLabel  OpReturn"
    )));
    assert_eq!([run(&module, &[3]), run(&module, &[9])], [[3], [1]]);
}

#[test]
fn an_address_that_leaves_a_loop_is_made_again_and_gets_no_phi() {
    let words = compute(
        "OpBranch %head
         %head = OpLabel  %i = OpPhi %uint %u0 %top %next %head
         %p = OpAccessChain %Word %data %u0 %i  %next = OpIAdd %uint %i %u1
         %more = OpULessThan %bool %i %x
         OpLoopMerge %exit %head None  OpBranchConditional %more %head %exit
         %exit = OpLabel  OpStore %p %u9  OpReturn",
    );
    assert_valid(&words);
    let module = read(&words);
    assert_eq!(run(&module, &[2, 0, 0, 0]), [2, 0, 9, 0]);
    let code = module.code(module.entry_points[0].function).unwrap();
    let mut phis = code.definitions().filter(|&value| matches!(code.op(value), Op::Phi(_)));
    assert!(phis.all(|phi| code.ty(phi).is_scalar()));
    written(&module);
}

#[test]
fn a_switch_on_64_bits_has_wide_literals() {
    let shader = Compute {
        capabilities: "OpCapability Int64",
        declarations: "%ulong = OpTypeInt 64 0",
        code: "%narrow = OpUConvert %ulong %x  %wide = OpShiftLeftLogical %ulong %narrow %u31
               OpSelectionMerge %end None  OpSwitch %wide %end 0x100000000 %hit 2 %end
               %hit = OpLabel  OpStore %out %u7  OpBranch %end  %end = OpLabel  OpReturn",
        ..Compute::default()
    };
    let module = read(&shader.assemble());
    assert_eq!([run(&module, &[2]), run(&module, &[1])], [[7], [1]]);
    written(&module);
}

#[test]
fn three_narrow_cases_are_not_taken_for_two_wide_ones() {
    let shader = Compute {
        capabilities: "OpCapability Int64",
        declarations: "%ulong = OpTypeInt 64 0",
        code: "OpSelectionMerge %end None  OpSwitch %x %end 2 %hit 3 %end 4 %hit
               %hit = OpLabel  OpStore %out %u7  OpBranch %end  %end = OpLabel  OpReturn",
        ..Compute::default()
    };
    let module = read(&shader.assemble());
    assert_eq!([2, 3, 4].map(|selector| run(&module, &[selector])), [[7], [3], [7]]);
}

#[test]
fn a_continue_construct_that_never_ends_still_leads_back() {
    let words = compute(
        "OpBranch %head
         %head = OpLabel  %done = OpULessThan %bool %x %u5
         OpLoopMerge %exit %latch None  OpBranchConditional %done %exit %latch
         %latch = OpLabel  OpBranch %spin
         %spin = OpLabel  OpLoopMerge %never %spin None  OpBranch %spin
         %never = OpLabel  OpBranch %head
         %exit = OpLabel  OpStore %out %u8  OpReturn",
    );
    assert_valid(&words);
    let module = read(&words);
    assert_eq!(run(&module, &[1]), [8]);
    written(&module);
}

#[test]
fn blocks_that_nothing_reaches_are_left_out() {
    let module = read(&compute("OpReturn  %lost = OpLabel  OpStore %out %u1  OpReturn"));
    assert_eq!(flags_of(&module, |op| op == Op::STORE), []);
}

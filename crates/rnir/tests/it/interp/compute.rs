//! Control flow, memory and cooperation between invocations.

use rnir::interp::{Binding, Error, Interpreter};
use rnir_testkit::{to_bytes, to_words};

use super::{DATA, data_after, kernel, run, shader, with_data};

#[test]
fn control_flow_and_calls() {
    let module = kernel(
        4,
        "uint total = 100;
         uint find(uint n, inout uint tries) {
             for (uint a = 0; ; a++) for (uint b = 0; b <= a; b++) { tries++; if (a * b == n) return a; }
         }",
        "uint tries = 0, x = 0;
         switch (i) { case 0: x += 1; case 1: x += 2; break; default: x += 4; case 3: x += 8; }
         for (uint k = 0; k < 5; k++) { if (k == 1) continue; if (k == 4) break; total += k; }
         data[i] = 1000000 * find(i + 2, tries) + 1000 * total + x;
         data[i + 4] = tries;",
    );
    let expected = [2105003, 3105002, 2105012, 5105008, 5, 8, 6, 17];
    let mut optimized = module.clone();
    rnir::optimize(&mut optimized).unwrap();
    for module in [module, optimized] {
        assert_eq!(data_after(&module, &with_data(&[0; 8])), expected);
    }
}

#[test]
fn buffers_keep_their_layouts() {
    let module = kernel(
        1,
        "struct Pair { uint16_t low; uvec2 wide; };
         layout(binding = 1, std140) uniform U { uint spaced[2]; layout(row_major) mat2x3 m; Pair pair; };
         layout(push_constant) uniform P { layout(offset = 8) uint pushed; };",
        "Pair copy = pair;
         data[0] = spaced[1]; data[1] = floatBitsToUint(m[1][2]); data[2] = floatBitsToUint(m[data[2]].y);
         data[3] = copy.wide.y; data[4] = pushed; data[5] = data.length(); data[6] = uint(copy.low);",
    );
    let mut inputs = with_data(&[0; 7]);
    inputs.buffers.insert(Binding::new(0, 1), to_bytes(&(0..24).collect::<Vec<_>>()));
    inputs.push_constants = to_bytes(&[0, 0, 77]);
    assert_eq!(data_after(&module, &inputs), [4, 17, 12, 23, 77, 7, 20]);
}

#[test]
fn descriptor_arrays_and_device_addresses() {
    let module = kernel(
        1,
        "layout(binding = 1) buffer Many { uint word; } many[2];
         layout(buffer_reference, buffer_reference_align = 4) buffer Node { uint value; };
         layout(push_constant) uniform P { Node node; };",
        "data[0] = many[data[0]].word; (node + 2).value = node.value + Node(uint64_t(node) + 4).value;",
    );
    let mut inputs = with_data(&[1]);
    for (element, word) in [(0, 10), (1, 11)] {
        inputs.buffers.insert(Binding::new(0, 1).element(element), to_bytes(&[word]));
    }
    let address = inputs.add_device_memory(to_bytes(&[3, 4, 0]));
    inputs.push_constants = address.to_le_bytes().into();
    let outputs = run(&module, &inputs);
    assert_eq!(to_words(outputs.buffer(DATA).unwrap()), [11]);
    assert_eq!(to_words(outputs.device_memory(address).unwrap()), [3, 4, 7]);
}

#[test]
fn specialization_sizes_arrays_and_workgroups() {
    let module = shader(
        "comp",
        "layout(local_size_x_id = 0) in; layout(constant_id = 1) const uint N = 1;
         layout(binding = 0) buffer Data { uint data[]; };
         void main() { uint a[N * 2]; a[N] = N > 2 ? 5 : 6; data[gl_GlobalInvocationID.x] = a[N] + 10 * a.length(); }",
    );
    let mut inputs = with_data(&[0; 5]);
    assert_eq!(data_after(&module, &inputs), [26, 0, 0, 0, 0]);
    inputs.specialization.extend([(0, 2), (1, 3)]);
    inputs.workgroups = [2, 1, 1];
    assert_eq!(data_after(&module, &inputs), [65, 65, 65, 65, 0]);
}

#[test]
fn barriers_and_atomics() {
    let module = kernel(
        32,
        "shared uint sums[32];",
        "sums[i] = i + gl_WorkGroupID.x;
         for (uint step = 16; step > 0; step /= 2) { barrier(); if (i < step) sums[i] += sums[i + step]; }
         if (i == 0) data[gl_WorkGroupID.x] = sums[0];
         atomicAdd(data[2], 2); atomicMax(data[3], i); atomicCompSwap(data[4], i, i + 2);",
    );
    let mut inputs = with_data(&[0; 5]);
    inputs.workgroups = [2, 1, 1];
    assert_eq!(data_after(&module, &inputs), [496, 528, 128, 31, 32]);
}

#[test]
fn subgroup_operations() {
    let cases: [(&str, [u32; 8]); 12] = [
        ("subgroupAdd(i)", [6, 6, 6, 6, 22, 22, 22, 22]),
        ("subgroupInclusiveMul(i + 1)", [1, 2, 6, 24, 5, 30, 210, 1680]),
        ("subgroupExclusiveMin(i)", [!0, 0, 0, 0, !0, 4, 4, 4]),
        ("subgroupClusteredMax(i, 2)", [1, 1, 3, 3, 5, 5, 7, 7]),
        ("subgroupBallot(i % 3 == 0).x", [9, 9, 9, 9, 4, 4, 4, 4]),
        ("subgroupBallotExclusiveBitCount(uvec4(0xfb))", [0, 1, 2, 2, 0, 1, 2, 2]),
        ("subgroupShuffleXor(i, 3)", [3, 2, 1, 0, 7, 6, 5, 4]),
        ("subgroupQuadSwapVertical(i)", [2, 3, 0, 1, 6, 7, 4, 5]),
        ("uint(subgroupElect()) + 2 * uint(subgroupAny(i == 5))", [1, 0, 0, 0, 3, 2, 2, 2]),
        ("uint(subgroupAllEqual(i < 5))", [1, 1, 1, 1, 0, 0, 0, 0]),
        ("gl_SubgroupLtMask.x + 100 * gl_SubgroupID", [0, 1, 3, 7, 100, 101, 103, 107]),
        ("i % 2 == 1 ? subgroupBroadcastFirst(i) : subgroupAdd(i)", [2, 1, 2, 1, 10, 5, 10, 5]),
    ];
    let body: String = cases
        .iter()
        .enumerate()
        .map(|(row, (value, _))| format!("data[{row} * 8 + i] = {value};"))
        .collect();
    let mut inputs = with_data(&[0; 96]);
    inputs.subgroup_size = 4;
    for (found, (value, expected)) in
        data_after(&kernel(8, "", &body), &inputs).chunks(8).zip(cases)
    {
        assert_eq!(found, expected, "{value}");
    }
}

#[test]
fn invocations_meet_in_the_same_iteration_and_after_the_loop() {
    let module = kernel(
        4,
        "uint count() { return subgroupAdd(1); }",
        "for (uint k = 0; ; k++) if (k == i / 3) { data[i] = count(); break; }
         data[i + 4] = count();",
    );
    assert_eq!(data_after(&module, &with_data(&[0; 8])), [3, 3, 3, 1, 4, 4, 4, 4]);
}

#[test]
fn what_cannot_run_is_an_error() {
    let error = |module, inputs| {
        Interpreter::new().with_step_limit(1000).run(&module, &inputs).unwrap_err()
    };
    let endless = error(kernel(1, "", "while (data[0] == 0) {}"), with_data(&[0]));
    assert!(matches!(endless, Error::StepLimit { limit: 1000, .. }), "{endless}");
    let unbound = error(kernel(1, "", "data[0] = 1;"), Default::default());
    assert_eq!(unbound.to_string(), "no buffer was given for set 0 binding 0");
    let huge = error(kernel(1, "shared uint huge[1 << 28];", "huge[i] = 1;"), Default::default());
    assert!(matches!(huge, Error::TooLarge(_)), "{huge}");
    let mut inputs = with_data(&[]);
    inputs.entry = Some("other".into());
    assert!(error(kernel(1, "", ""), inputs).to_string().contains("main (GLCompute)"));
}

//! Copies, indirect derefs, scratch and explicit addresses.

use rnir::Module;
use rnir::interp::{Binding, Inputs};
use rnir_testkit::{to_bytes, to_words};

use super::{assert_refused, changed, lowered, run_passes, shader, words_after};
use crate::support::{assert_writes_valid_spirv, count, run};

#[test]
fn split_and_lowered_copies_are_valid_spirv() {
    let module = rnir::read(include_bytes!("../../passes/lower/split-var-copies.nir")).unwrap();
    let split = lowered(&module, "split-var-copies", &[]);
    assert_writes_valid_spirv(&split);
    assert_writes_valid_spirv(&lowered(
        &split,
        "lower-var-copies",
        &["copy_deref", "deref_wildcard"],
    ));
}

fn tables() -> Module {
    shader(
        "comp",
        "layout(binding = 0) buffer B { uint i, j; vec3 v; float results[8]; };
         struct Item { bool on; vec3 place; float16_t weight; uint8_t tag; double wide; mat2 turn; };
         void main() {
             Item items[3]; float grid[4][5];
             for (uint k = 0; k < 3; k++)
                 items[k] = Item(k == i % 2, v * k, float16_t(k), uint8_t(j + k), v.x, mat2(v.y + k));
             for (uint k = 0; k < 20; k++) grid[k / 5][k % 5] = k;
             items[j % 3].place.y = 9; grid[i % 4][j % 5] = -1;
             Item item = items[i % 3];
             results = float[](item.on ? 1 : 2, item.place.y, item.place.z, item.weight, item.tag, float(item.wide),
                               item.turn[1][1], grid[j % 4][i % 5]);
         }",
    )
}

fn dynamic_indices(module: &Module) -> usize {
    let code = module.code(module.entry_points[0].function).unwrap();
    let is_dynamic = |&inst: &rnir::Value| {
        code.op(inst) == rnir::Op::DerefArray
            && code.modes(inst).may_be(rnir::Modes::LOCAL)
            && !code.arg(inst, 1).is_constant()
    };
    code.definitions().filter(is_dynamic).count()
}

#[test]
fn indirect_derefs_are_limited_by_the_product_of_lengths() {
    let module = tables();
    let (small, all) = (
        lowered(&module, "lower-indirect-derefs:max-length=19", &[]),
        lowered(&module, "lower-indirect-derefs:max-length=20", &[]),
    );
    assert!((1..dynamic_indices(&module)).contains(&dynamic_indices(&small)));
    assert_eq!(dynamic_indices(&all), 0);
    assert_writes_valid_spirv(&all);
}

#[test]
fn a_stray_index_picks_an_end() {
    let module = shader(
        "comp",
        "layout(binding = 0) buffer B { int below, above, a, b, c; };
         void main() { int list[3] = int[](a, b, c); below = list[below]; above = list[above]; }",
    );
    let after = changed(&module, "lower-indirect-derefs", &[]);
    assert_eq!(words_after(&after, &[-4i32 as u32, 99, 10, 20, 30]), [10, 30, 10, 20, 30]);
}

#[test]
fn scratch_holds_every_kind_of_scalar() {
    let module = tables();
    let after = lowered(&module, "lower-vars-to-scratch", &[]);
    assert_eq!(dynamic_indices(&after), 0);
    assert_writes_valid_spirv(&after);
    super::assert_same(
        &module,
        &rnir::read(&rnir::write(&after, rnir::Form::Spv).unwrap()).unwrap(),
    );

    assert!(!run_passes(&mut module.clone(), "lower-vars-to-scratch:threshold=1000"));
}

#[test]
fn an_index_out_of_range_reaches_no_other_variable_in_scratch() {
    let mut module = shader(
        "comp",
        "layout(binding = 0) buffer S { uint i, j, result; };
         void main() {
             uint first[2] = uint[](1, 2), second[2] = uint[](3, 4);
             first[i] = 9;
             result = second[j];
         }",
    );
    assert!(run_passes(&mut module, "lower-vars-to-scratch"));
    assert_eq!(words_after(&module, &[2, 0, 0]), [2, 0, 3]);
}

#[test]
fn explicit_addresses_obey_every_layout() {
    let module = shader(
        "comp",
        "layout(local_size_x = 4) in;
         layout(binding = 0, std140) uniform U { vec3 u; float list[3]; } uniforms[2];
         layout(binding = 1, row_major) buffer S { uint count; mat3x2 m[4]; bool flags[4]; vec2 rest[]; };
         layout(push_constant) uniform P { layout(offset = 8) uint pick; };
         shared bool marks[4]; shared vec3 places[4]; shared uint total = {};
         void main() {
             uint i = gl_LocalInvocationIndex;
             marks[i] = flags[i]; places[i] = uniforms[pick % 2].u + uniforms[1].list[i % 3];
             atomicAdd(total, i + 1); atomicCompSwap(count, 77, 78);
             barrier();
             m[i][i % 3] = places[3 - i].zx; m[i][2].y += total;
             rest[i] = marks[3 - i] ? m[i][0] : vec2(rest.length());
         }",
    );
    let gone = [
        "store_deref",
        "deref_array",
        "deref_struct",
        "deref_atomic",
        "deref_atomic_swap",
        "array_length",
    ];
    let after = lowered(&module, "lower-explicit-io", &gone);
    assert_eq!((after.info.shared_size, after.info.uniform_size), (68, 12));
}

#[test]
fn global_pointers_are_followed_through_memory_and_loops() {
    let module = shader(
        "comp",
        "layout(buffer_reference) buffer Node;
         layout(buffer_reference, std430) buffer Node { Node next; uint value; };
         layout(binding = 0) buffer B { Node first; uint sum; };
         void main() { for (Node node = first; uint64_t(node) != 0; node = node.next) sum += node.value; }",
    );
    let after = changed(&module, "lower-explicit-io", &["load_deref", "deref_struct"]);
    assert_eq!(count(&after, "deref_cast"), 0);
    let mut inputs = Inputs::default();
    let mut next = 0;
    for value in [300, 20, 1] {
        next = inputs.add_device_memory(to_bytes(&[next as u32, (next >> 32) as u32, value]));
    }
    inputs.buffers.insert(Binding::new(0, 0), to_bytes(&[next as u32, (next >> 32) as u32, 4000]));
    assert_eq!(to_words(run(&after, &inputs).buffer(Binding::new(0, 0)).unwrap())[2], 4321);
}

#[test]
fn a_generic_pointer_reaches_each_kind_of_memory() {
    let module = rnir::read(include_bytes!("../../passes/lower/explicit-io-generic.nir")).unwrap();
    let after = changed(
        &module,
        "lower-explicit-io:modes=ssbo+shared+global+function",
        &["deref_cast", "load_deref"],
    );
    for (choice, expected) in [(0, 11), (1, 22), (2, 33)] {
        let mut inputs = Inputs::default();
        let address = inputs.add_device_memory(to_bytes(&[0, 33]));
        inputs.buffers.insert(
            Binding::new(0, 0),
            to_bytes(&[address as u32, (address >> 32) as u32, choice]),
        );
        assert_eq!(to_words(run(&after, &inputs).buffer(Binding::new(0, 0)).unwrap())[2], expected);
    }
    assert_refused(&module, "lower-explicit-io", "a generic pointer");
}

#[test]
fn a_push_constant_has_no_global_address() {
    let module = rnir::read(
        b"entry GLCompute @main (LocalSize(1, 1, 1))
          struct $Push (block) {
              u32 word (offset=0)
          }
          var push_constant $Push @push
          fn @main() {
              ptr<global, u32> %far = deref_cast @push
              store_deref %far, 1 (align=4)
          }",
    );
    assert_refused(&module.unwrap(), "lower-explicit-io", "can be cast to another mode");
}

#[test]
fn pointer_operations_of_the_wrong_shape_stay() {
    let whole = "ptr<ssbo, $Data> @data";
    for operation in [
        format!("bool %result = OpPtrNotEqual type u32, {whole}"),
        format!("bool %result = OpConvertPtrToU {whole}"),
        format!("bool %result = OpPtrDiff {whole}, {whole}"),
        format!("f32x2x2 %result = OpBitcast {whole}"),
    ] {
        let text = format!(
            "entry GLCompute @main (LocalSize(1, 1, 1))
             struct $Data (block) {{
                 u32 word (offset=0)
             }}
             var ssbo $Data @data (set=0, binding=0)
             fn @main() {{
                 {operation}
             }}"
        );
        let mut module = rnir::read(text.as_bytes()).unwrap();
        run_passes(&mut module, "lower-explicit-io");
        assert!(module.to_string().contains(" = Op"), "{module}");
    }
}

#[test]
fn an_open_length_asks_for_specialization() {
    let module = shader(
        "comp",
        "layout(constant_id = 0) const uint SIZE = 4; shared uint list[SIZE]; layout(binding = 0) buffer B { uint i; };
         void main() { list[i % SIZE] = 3; barrier(); i = list[i % SIZE]; }",
    );
    assert_refused(&module, "lower-explicit-io", "run `specialize:freeze` first");
    assert_refused(&module, "lower-explicit-io:modes=input", "has no addresses");
    assert_eq!(
        lowered(&module, "specialize:freeze,lower-explicit-io", &["store_deref"]).info.shared_size,
        16
    );
}

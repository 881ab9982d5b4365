//! Specialization constants.

use rnir::interp::compare;
use rnir::{
    Form, Limits, Module, SpecValue, Specialization, Specializer, set_spec_defaults, specialize,
    specialized,
};
use rnir_testkit::{assert_valid, count_opcode, disassemble, glsl, spirv_opt, to_bytes, to_words};

const SHADER: &str = "#version 450
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int COUNT = 3;
layout(constant_id = 2) const bool NEGATE = false;
layout(constant_id = 3) const float SCALE = 0.5;
layout(constant_id = 4) const uint BITS = 9u;
const int TWICE = COUNT * 2 + 1;
const ivec3 V = ivec3(COUNT, -TWICE, 5);
const ivec2 W = V.zy / 2 - V.xx % 2;
const bool BIG = COUNT > 3 && !NEGATE || BITS <= 2u;
const uint MIXED = (BIG ? BITS << 3 : ~BITS) ^ uint(W.y >> 1);
layout(binding = 0) buffer Data { int values[16]; float scaled; } data;
void main() {
    if (gl_LocalInvocationIndex != 0u) return;
    int local[TWICE];
    for (int i = 0; i < TWICE; i++) local[i] = data.values[i & 15] + i;
    data.values[0] = local[TWICE - 1] + W.x;
    data.values[1] = int(MIXED + gl_WorkGroupSize.x);
    if (NEGATE) data.scaled = -sqrt(abs(data.scaled));
    data.scaled *= SCALE;
}";

fn read(words: &[u32]) -> Module {
    rnir::read(&to_bytes(words)).unwrap()
}

#[track_caller]
fn assembly(module: &Module) -> String {
    module.validate().unwrap();
    let words = to_words(&rnir::write(module, Form::Spv).unwrap());
    assert_valid(&words);
    disassemble(&words)
}

#[test]
fn frozen_constants_mean_what_spirv_opt_makes_of_them() {
    let words = glsl("comp", SHADER);
    for (size, count, negate, bits) in [(1, 3, false, 9), (8, 4, false, 1), (2, 7, true, 77)] {
        let values =
            Specialization::new().set(0, size).set("COUNT", count).set(2, negate).set(4, bits);
        let ours = specialized(&read(&words), &values.freeze_rest()).unwrap();
        assert!(!assembly(&ours).contains("Spec"), "{ours}");
        assert!(ours.to_string().contains(&format!("array<i32, {}>", count * 2 + 1)));
        assert_eq!(ours.workgroup_size_of(&ours.entry_points[0]), Some([size, 1, 1]));

        let defaults =
            format!("--set-spec-const-default-value=0:{size} 1:{count} 2:{negate} 4:{bits}");
        let flags = [&defaults, "--freeze-spec-const", "--fold-spec-const-op-composite"];
        assert!(compare(&read(&spirv_opt(&words, &flags)), &ours).unwrap() > 0);
    }
}

#[test]
fn the_other_constants_stay_open() {
    let mut module = read(&glsl("comp", SHADER));
    let values = Specialization::new().set(1, 5).set(99, 1).set("ABSENT", true);
    assert!(specialize(&mut module, &values).unwrap());
    let text = assembly(&module);
    assert_eq!(
        [0, 1, 2, 3, 4].map(|id| text.contains(&format!("SpecId {id}"))),
        [true, false, true, true, true]
    );
    assert!(text.contains("\"SCALE\"") && module.to_string().contains("array<i32, 11>"));
    assert!(!specialize(&mut module, &values).unwrap());
}

#[test]
fn defaults_change_and_stay_open() {
    let mut module = read(&glsl("comp", SHADER));
    let values = Specialization::new().set("SCALE", 4).set(1, 9).set(1, -2);
    assert!(set_spec_defaults(&mut module, &values).unwrap());
    let text = assembly(&module);
    assert!(
        text.contains("OpSpecConstant %float 4") && text.contains("OpSpecConstant %int -2"),
        "{text}"
    );
    assert!(!set_spec_defaults(&mut module, &values).unwrap());
}

#[test]
fn values_that_do_not_suit_are_refused() {
    let mut module = read(&glsl("comp", SHADER));
    let before = module.to_string();
    for (key, value, words) in [
        ("COUNT", "0.5", "COUNT is a i32, and cannot hold 0.5"),
        ("COUNT", "0x80000000", "cannot hold"),
        ("BITS", "-1", "cannot hold"),
        ("NEGATE", "2", "cannot hold"),
        ("SCALE", "true", "cannot hold"),
        ("COUNT", "-1", "array's length"),
        ("COUNT", "100000000", "type size limit"),
    ] {
        let values = Specialization::new().set(key, value.parse::<SpecValue>().unwrap());
        let error = specialize(&mut module, &values).unwrap_err().to_string();
        assert!(error.contains(words), "{key}={value}: {error}");
    }
    assert!("maybe".parse::<SpecValue>().is_err());
    assert_eq!(module.to_string(), before);
}

#[test]
fn composite_operations_fold_and_equal_arrays_merge() {
    let text = "spirv 1.4
        const u32 @n = spec 2 (id=0)
        const u32 @open = spec 1 (id=1)
        const array<u32x2, 2> @put = OpCompositeInsert u32 @n, array<u32x2, 2> null, 1, 0
        const u32x2 @row = OpCompositeExtract array<u32x2, 2> @put, 1
        const u32x2 @pair = [@open, 8]
        const u32x2 @mixed = OpVectorShuffle u32x2 @row, u32x2 @pair, 3, 0
        const u32 @never = OpUDiv u32 @n, u32 0
        var private u32x2 @out = @mixed
        var private u32 @any = @never
        var private array<u32, @n> @a
        fn @f() {
            %a = load_deref @a
            array<u32, @n, stride=4> %b = copy_logical %a
        }";
    let module = rnir::read(text.as_bytes()).unwrap();
    let module = specialized(&module, &Specialization::new().set(0, 6)).unwrap();
    module.validate().unwrap();
    let initializer = |at: usize| module.variable(module.globals()[at]).initializer.unwrap();
    assert_eq!(module.as_bits(initializer(0)), Some(&[8, 6][..]));
    assert!(!module.is_open(initializer(1)));
    assert!(module.to_string().contains("array<u32, 6, stride=4>"));
}

#[test]
fn a_specializer_serves_many_threads() {
    let module = read(&glsl("comp", SHADER));
    let specializer = Specializer::new(module.clone()).unwrap();
    std::thread::scope(|scope| {
        for (count, negate) in [(1, false), (2, true), (6, false), (6, true)] {
            let (module, specializer) = (&module, &specializer);
            scope.spawn(move || {
                let values = Specialization::new().set("COUNT", count).set("NEGATE", negate);
                let bytes = specializer.specialize(&values).unwrap();
                assert_eq!(bytes, specializer.specialize(&values).unwrap());
                assert_valid(&to_words(&bytes));
                let roots = count_opcode(&disassemble(&to_words(&bytes)), "Sqrt");
                assert_eq!(roots, usize::from(negate), "what dies is gone");
                let expected = specialized(module, &values).unwrap();
                assert!(compare(&expected, &rnir::read(&bytes).unwrap()).unwrap() > 0);
            });
        }
    });
}

#[test]
fn too_many_combinations_are_refused_at_once() {
    let choices: Vec<_> = (0..64).map(|id| (id.into(), vec![false.into(), true.into()])).collect();
    let error = rnir::combinations(&choices, &Limits::default()).unwrap_err();
    assert!(error.to_string().contains("limit of 65536 variants"));
}

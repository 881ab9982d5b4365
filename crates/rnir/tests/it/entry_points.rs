//! Modules with several entry points.

use std::fmt::Write;

use rnir::{Form, Limits, Optimizer};
use rnir_testkit::{assert_valid, count_opcode, disassemble, to_words};

/// Entry points that each call one function of `size` stores, which must not be inlined.
fn callers(count: usize, size: usize) -> Vec<u8> {
    let mut text = String::from("var shared u32 @cell\nfn @work() (dont_inline) {\n");
    (0..size).for_each(|n| writeln!(text, "store_deref @cell, {n}").unwrap());
    text += "}\n";
    for n in 0..count {
        writeln!(text, "entry GLCompute @e{n} (LocalSize(1, 1, 1))").unwrap();
        writeln!(text, "fn @e{n}() {{ call @work }}").unwrap();
    }
    rnir::write(&rnir::read(text.as_bytes()).unwrap(), Form::Spv).unwrap()
}

#[test]
fn many_of_them_cost_only_what_they_hold() {
    let mut limits = Limits::default();
    limits.instructions = 2000;
    let mut optimizer = Optimizer::new().with_limits(limits);
    let words = to_words(optimizer.run(&callers(300, 300)).unwrap());
    assert_valid(&words);
    let assembly = disassemble(&words);
    let counts = ["OpExecutionMode", "OpFunctionCall"].map(|op| count_opcode(&assembly, op));
    assert_eq!(counts, [300, 300]);
}

#[test]
fn one_is_kept_with_only_what_it_uses() {
    let mut module = rnir::read(
        br#"entry Fragment "red" @a (OriginUpperLeft)
        entry Fragment "blue" @b (OriginUpperLeft)
        var output f32 @of_red (location=0)
        var output f32 @of_blue (location=0)
        var private f32 @of_neither
        fn @a() { call @helper }
        fn @helper() { store_deref @of_red, 0.25 }
        fn @b() { store_deref @of_blue, 0.75 }"#,
    )
    .unwrap();
    let error = rnir::keep_entry_point(&mut module, "green").unwrap_err().to_string();
    assert_eq!(error, "no entry point is named `green`; it has red, blue");
    rnir::keep_entry_point(&mut module, "blue").unwrap();
    module.validate().unwrap();
    let text = module.to_string();
    assert!(!text.contains("red") && !text.contains("helper"), "{text}");
    assert!(text.contains("@of_blue, 0.75") && text.contains("@of_neither"), "{text}");
}

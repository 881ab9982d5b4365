//! The SPIR-V writer: what it writes is valid, does the same, and spends no needless word.

mod consumers;
mod control;
mod declarations;
mod legality;
mod memory;
mod numbers;
mod precision;
mod programs;

use rnir::{Form, Module};
use rnir_testkit::{assert_valid, count_opcode, disassemble, to_bytes, to_words};

/// Inputs and outputs of each base type, for a fragment shader whose `main` follows.
const INTERFACE: &str = "
    var input f32x4 @floats (location=0)
    var input f32x4 @more_floats (location=1)
    var input i32x4 @ints (location=2, flat)
    var input u32x4 @uints (location=3, flat)
    var output f32x4 @color (location=0)
    var output i32 @int (location=1)
    var output u32 @uint (location=2)
    entry Fragment @main
";

/// A fragment shader in which `%a` and `%b` are floats, `%i` is signed and `%u` is unsigned, each of four components.
fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n{INTERFACE}\nfn @main() {{
            %a = load_deref @floats
            %b = load_deref @more_floats
            %i = load_deref @ints
            %u = load_deref @uints
            {body}
        }}"
    )
}

#[track_caller]
fn parse(text: &str) -> Module {
    rnir::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn write(module: &Module) -> Vec<u8> {
    rnir::write(module, Form::Spv).unwrap_or_else(|error| panic!("{module}\n{error}"))
}

/// Optimizes SPIR-V, and asserts that the result is valid.
#[track_caller]
fn optimized(words: &[u32]) -> Vec<u32> {
    let output = to_words(rnir::Optimizer::new().run(&to_bytes(words)).unwrap());
    assert_valid(&output);
    output
}

/// The assembly of valid SPIR-V.
struct Assembly(String);

impl Assembly {
    #[track_caller]
    fn of(module: &Module) -> Self {
        let words = to_words(&write(module));
        assert_valid(&words);
        Self(disassemble(&words))
    }

    /// Asserts how often each word occurs.
    #[track_caller]
    fn has(&self, counts: &[(&str, usize)]) -> &Self {
        for &(word, count) in counts {
            assert_eq!(count_opcode(&self.0, word), count, "the count of {word} in:\n{}", self.0);
        }
        self
    }
}

/// Writes IR text, and asserts that the SPIR-V is valid and computes the same.
#[track_caller]
fn written(text: &str) -> Assembly {
    let module = parse(text);
    let assembly = Assembly::of(&module);
    let back =
        rnir::read(&write(&module)).unwrap_or_else(|error| panic!("{}\n{error}", assembly.0));
    match rnir::interp::compare(&module, &back) {
        Ok(compared) => assert!(compared > 0, "no result of this shader is defined:\n{text}"),
        Err(difference) => panic!("{module}\n{}\n{difference}", assembly.0),
    }
    assembly
}

/// The message with which the writer refuses IR text.
#[track_caller]
fn refusal(text: &str) -> String {
    rnir::write(&parse(text), Form::Spv).expect_err("the writer should refuse this").to_string()
}

#[test]
fn what_the_reader_would_not_take_back_is_refused() {
    for (text, words) in [
        ("entry Vertex @f\nvar output f32 @x (9999) = 0.0\nfn @f() {}", "decoration 9999"),
        ("entry Vertex @f (9999)\nfn @f() {}", "execution mode 9999"),
        ("entry Vertex @f\nvar output f32 @x (Component(7))\nfn @f() {}", "components 0 to 3"),
        ("entry Vertex @f\nfn @f() { OpExtInst<\"Mine\"> 1 }", "set \"Mine\""),
        ("entry Vertex @f\nfn @f() { f32x2 %a = OpFAdd f32 1.0, f32 2.0 }", "(OpFAdd)"),
        (
            "entry Vertex @f\nconst f32 @c = OpFAdd f32 1.0, f32 2.0\nvar output f32 @x = @c\nfn @f() {}",
            "may not stand in a constant",
        ),
        ("entry Vertex @f\nfn @f() { f32 %a = OpIsHelperInvocationEXT }", "HelperInvocation"),
        ("entry Vertex @f\nfn @f() { f32 %a = OpExtInst<\"GLSL.std.450\"> 999 }", "999"),
        ("entry Vertex @f\ntype $T = OpTypeFloat 7\nvar private $T @x\nfn @f() {}", "7 bits"),
        (
            "entry Vertex @f\nfn @f() { f16 %a = OpFConvert[FPRoundingMode(2)] f32 1.0 }",
            "round only to even",
        ),
    ] {
        assert!(refusal(text).contains(words), "{text}");
    }
}

//! Faults of spelling and grammar: each is reported at its place.

use rnir_format::parse;
use rnir_ir::Limits;

use crate::refused;

#[test]
fn an_error_shows_the_place_and_the_source() {
    let text = "\u{feff}fn @\"é\"(f32 %x) {\r\n\t%\"é\" = fadd %x, %y // \u{1b}[2J\r\n}\r\n";
    assert_eq!(
        parse(text, &Limits::default()).unwrap_err().to_string(),
        "line 2, column 18: `%y` is no value that is defined above
    %\"é\" = fadd %x, %y //  [2J
                    ^"
    );
    let long = format!("name \"{0}\" ! // {0}", "x".repeat(10_000));
    assert!(parse(long, &Limits::default()).unwrap_err().to_string().len() < 400);
    let error = parse(b"name \"a\"\nlabel \"\xe9\"", &Limits::default()).unwrap_err();
    assert_eq!((error.line(), error.column(), error.message()), (2, 8, "the text is not UTF-8"));
}

#[test]
fn declarations() {
    refused(
        &Limits::default(),
        [
            ("// nothing|^", "found the end of the text"),
            ("^#version 450", "expected a declaration"),
            ("^nir 3", "version 3 of the format"),
            ("spirv ^1.7", "1.0 to 1.6"),
            ("internal ^internal", "the end of the line"),
            ("capability ^Shadr", "a capability"),
            ("name^|internal", "expected a string"),
            ("name ^\"open|", "does not end on its line"),
            ("name ^\"\\q\"", "the escapes are"),
            ("name ^\"\\u{d800}\"", "the escapes are"),
            ("name ^\"\\u{0}\"", "U+0000"),
            ("name ^\u{201c}x\"", "U+201C"),
            ("scratch_size ^4294967296", "out of range"),
            ("constant_data 00 ^100", "a byte"),
            ("var ^function f32 @x", "the mode of a global"),
            ("var input ^f32x7 @x", "a type"),
            ("var input f32 @x (^locaton=0)", "an attribute"),
            ("var input f32 @x (location=0, ^location=1)", "given twice"),
            ("var input f32 @x|var input f32 ^@x", "defined twice"),
            ("var input f32 @x|const f32 ^@x = 1.0", "defined twice"),
            ("var private f32 @x = ^2", "as in `2.0`"),
            ("var private f32 @x = ^1e39", "fits in 32 bits"),
            ("var private u8 @x = ^256", "fits in 8 bits"),
            ("var private i8 @x = ^-129", "fits in 8 bits"),
            ("var private u32 @x = ^1u7", "a number"),
            ("var private f16x2 @x = ^[1.0f32, 2.0f32]", "like f16"),
            ("var private ptr<private, f32> @p = ^@x|var private f32 @x", "declared above"),
            ("var input ^$S @x|struct $S {}", "declared above"),
            ("var private ptr<global, ^$S> @p", "never declared"),
            ("struct $S { ptr<global, $S>, ^$S }", "only a pointer"),
            ("struct $S {}|struct ^$S {}", "defined twice"),
            ("var private ptr<global, $T> @p|type ^$T = f32", "is no struct"),
            ("const f32x2 @c = spec ^1.0", "a scalar"),
            ("keep ^1", "a specialization constant"),
            ("workgroup_size ^[1, 1]", "expected 3 parts"),
            ("entry Vertex ^@main", "is no function"),
            ("entry Vertex ^@0|fn @0() {}", "needs a name"),
            ("fn @f()|fn ^@f()", "defined twice"),
            ("fn @f() ^{|if true {|}", "lacks a `}`"),
        ],
    );
}

#[test]
fn instructions() {
    let cases = [
        ("^fad %x", "an instruction"),
        ("%y = fadd %x ^%x", "the end of the line"),
        ("^%x = fneg %x", "defined twice"),
        ("%y = fneg ^%y", "defined above"),
        ("%y = fmul %x, ^2", "as in `2.0`"),
        ("%y = mov %x.^xq", "components"),
        ("%y = mov %x.^xxxxxxxxxxxxxxxxx", "up to 16"),
        ("%y = mov ^undef", "needs a type"),
        ("%y = mov ^[1, 2, 3, 4, 5, 6]", "needs a type"),
        ("%y = ^load_scratch 0", "needs its type"),
        ("%y = ^deref_struct %x, 0", "such a part"),
        ("^%y = demote", "has no result"),
        ("demote (^base=1)", "an attribute"),
        ("memory_barrier (scope=^Everyone)", "a value of `scope`"),
        ("f32x4 %y = tex coord=%x, ^coord=%x", "given twice"),
        ("f32x4 %y = ^tex texture=%x", "must be an image"),
        ("demote|f32 %y = ^phi", "at the start of a region"),
        ("^break", "only in a loop"),
        ("loop { ^yield }", "an arm of an `if`"),
        ("loop { ^repeat }", "a continue region"),
        ("^break_switch", "in a switch"),
        ("switch 0 { case default { if true { ^fallthrough } } }", "the end of a case"),
        ("switch 0 { case default { fallthrough } ^}", "`case`"),
        ("switch 0u8 { case ^-129 {} }", "does not fit"),
        ("var ^private f32 @v", "`function`"),
        ("demote at 1^", "expected `:`"),
    ];
    refused(
        &Limits::default(),
        cases.map(|(code, words)| (format!("fn @f(f32 %x) {{|{code}|}}"), words)),
    );
}

#[test]
fn limits() {
    let mut limits = Limits::default();
    (limits.file_size, limits.nesting, limits.instructions) = (100, 2, 10);
    (limits.type_depth, limits.type_size) = (2, 8);
    refused(
        &limits,
        [
            (format!("^internal{}", " ".repeat(100)), "file size limit of 100"),
            (
                "fn @f() { loop { if true { ^switch 0 { case default {} } } } }".into(),
                "nesting limit of 2",
            ),
            (format!("fn @f() {{|{}^demote|}}", "demote|".repeat(10)), "instruction limit of 10"),
            ("type $T = array<array<array<^f32, 1>, 1>, 1>".into(), "type depth limit of 2"),
            ("type $T = array<array<f32, 1>, 1>|struct ^$S { $T }".into(), "type depth limit of 2"),
            ("workgroup_size [[[^[".into(), "type depth limit of 2"),
            ("var private array<f32, 9> ^@x".into(), "type size limit of 8"),
        ],
    );
}

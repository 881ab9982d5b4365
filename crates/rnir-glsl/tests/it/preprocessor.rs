//! Macros, conditionals and includes, and files as people really save them.

use rnir_glsl::{Error, NoIncludes, Options, Source};
use rnir_ir::Stage;

use crate::support::{errors, files, source};

/// The tokens that a text becomes, without any white space.
#[track_caller]
fn tokens(text: &str) -> String {
    let preprocessed =
        rnir_glsl::preprocess(&source("frag", text), &Options::default(), &NoIncludes);
    let text = preprocessed.unwrap_or_else(|error| panic!("{error}")).text;
    text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

#[test]
fn macros_follow_the_rules_of_c() {
    for (text, expected) in [
        ("#define A B\n#define B A + 1\nA B", "A+1B+1"),
        ("#define F(x) x * F(x)\nF(F(1))", "1*F(1)*F(1*F(1))"),
        ("#define F(a, b) b a\nF((1, 2),\n[3]) F", "[3](1,2)F"),
        ("#define G F\n#define F(x) <x>\nG(1) G (G)(2)", "<1><F>(2)"),
        ("#define F (x) x\nF(1)", "(x)x(1)"),
        (
            "#define CAT(a, b) a##b\n#define N 1\n#define X(a, b) CAT(a, b)\nCAT(N, 2) X(N, 2) CAT(, c) CAT(+, =)",
            "N212c+=",
        ),
        ("#define S(x) #x\nS(a+b)", "\"a+b\""),
        ("#define E()\n#define A 1\n#undef A\nE() A", "A"),
        ("#version 450\n__VERSION__ __LINE__\n#line 20 7\n__LINE__ __FILE__ VULKAN", "4502207100"),
    ] {
        assert_eq!(tokens(text), expected, "{text}");
    }
}

#[test]
fn conditionals_take_one_group() {
    for (condition, holds) in [
        ("defined A && !defined(B)", true),
        ("A * 3 - 1 == 5 && (A << 4 | 1) == 0x21", true),
        ("UNDEFINED", false),
        ("-1 < 0 || 1 / 0", true),
        ("HAS_A", true),
        ("defined GL_EXT_ray_query && GL_FRAGMENT_SHADER && !defined GL_ES", true),
    ] {
        let text = format!(
            "#version 450\n#define A 2\n#define HAS_A defined(A)\n#if 0\n#if ?\n#else\n'\n#endif\n/*\n#endif */\n\
            #elif {condition}\nyes\n#elif 1\nno\n#else\n#error never\n#endif"
        );
        assert_eq!(tokens(&text), if holds { "yes" } else { "no" }, "{condition}");
    }
}

#[test]
fn wrong_directives_are_errors_on_their_line() {
    for (line, message) in [
        ("#defne A", "no directive `#defne`"),
        ("#endif", "has no `#if`"),
        ("#if 1", "has no `#endif`"),
        ("#error two  words // and a comment", "#error two  words"),
        ("#version 460", "must come before"),
        ("#define GL_MINE", "reserved"),
        ("#define F(a, a)", "two parameters"),
        ("#include \"a.glsl\"", "cannot include `a.glsl`"),
        ("#extension all : require", "`all` can only be"),
        ("/* open", "never ends"),
    ] {
        let error = &errors("frag", &format!("#version 450\n{line}\nvoid main() {{}}"))[0];
        assert!(error.line == 2 && error.message.contains(message), "{error}");
    }
}

const FILES: &[(&str, &str)] = &[
    ("guarded", "#ifndef GUARD\n#define GUARD\nconst float A = GAIN;\n#endif"),
    ("once", "#pragma once\n#include <guarded>\nconst float B = A;"),
    ("wrong", "\nfloat f() { return missing; }"),
    ("outer", "#include \"wrong\"\n"),
];

const INCLUDES: &str = "#version 450
#pragma shader_stage(fragment)
#include \"once\"
#include \"guarded\" // again
#include \"once\"
#define SUM(a, b) ((a) + \\
    (b))
layout(location = 0) out float color; /* a comment */
void main() {
    color = SUM(A,
        B) - -1.0; // the end
}
";

fn spirv(bytes: &[u8]) -> Vec<u32> {
    let mut options = Options::default();
    options.defines = vec!["GAIN=2.0".into()];
    let compiled = rnir_glsl::compile(&Source::new("a.glsl", bytes), &options, &files(FILES));
    rnir_spirv::write(&compiled.unwrap_or_else(|error| panic!("{error}")).module).unwrap()
}

#[test]
fn includes_are_listed_and_their_text_compiles_alike() {
    let mut options = Options::default();
    options.defines = vec!["GAIN=2.0".into()];
    let preprocessed =
        rnir_glsl::preprocess(&Source::new("a.glsl", INCLUDES.as_bytes()), &options, &files(FILES))
            .unwrap();
    assert_eq!(preprocessed.included, ["once", "guarded"].map(std::path::Path::new));
    assert_eq!(preprocessed.stage, Some(Stage::FRAGMENT));
    assert_eq!(spirv(preprocessed.text.as_bytes()), spirv(INCLUDES.as_bytes()));
}

#[test]
fn how_a_file_is_saved_changes_nothing() {
    let clean = spirv(INCLUDES.as_bytes());
    for text in [
        format!("\u{feff}{INCLUDES}"),
        INCLUDES.replace('\n', "\r\n"),
        INCLUDES.replace('\n', "\r"),
        INCLUDES.replace(' ', "\t \x0c"),
        INCLUDES
            .replace("color", "co\\\nl\\\r\nor")
            .replace("1.0", "1\\\n.0")
            .replace("#define", "#\\\n def\\\nine"),
        INCLUDES.replace("// the end", "// the end \\\n goes on"),
        INCLUDES.trim_end().to_owned(),
    ] {
        assert_eq!(spirv(text.as_bytes()), clean, "{text:?}");
    }
    let (before, after) = INCLUDES.split_once("a comment").unwrap();
    let any: Vec<u8> = (0..=255).collect();
    assert_eq!(spirv(&[before.as_bytes(), &any, after.as_bytes()].concat()), clean);
}

#[test]
fn an_error_names_the_line_as_it_was_saved() {
    let text = "\u{feff}#version 450\r\n#define A \\\r\n 1\r\nvoid main() {\r\n\t/* é */ int x = \\\r\n  A + y;\r\n}";
    let error = &errors("comp", text)[0];
    assert_eq!((error.line, error.column), (6, 7));
    let error = &errors("comp", "#version 450\n#line 70 \"other.glsl\"\n\n/* é */ wrong x;")[0];
    assert_eq!((error.file.to_str(), error.line, error.column), (Some("other.glsl"), 71, 9));
}

#[test]
fn an_error_in_an_include_shows_the_chain() {
    let text = "#version 450\n\n#include \"outer\"\nvoid main() {}";
    let error =
        rnir_glsl::compile(&source("comp", text), &Options::default(), &files(FILES)).unwrap_err();
    let Error::Invalid(errors) = &error else { panic!("{error}") };
    assert_eq!((errors[0].file.to_str(), errors[0].line), (Some("wrong"), 2));
    let text = error.to_string();
    assert!(
        text.contains("included from outer:1") && text.contains("included from test.comp:3"),
        "{text}"
    );
}

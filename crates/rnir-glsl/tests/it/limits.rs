//! Any bytes get a module or an error, in bounded time and stack.

use rnir_glsl::{Error, Include, NoIncludes, Options, Source};

use crate::support::{compile, errors, source};

/// Runs a test with the stack that the manual asks for.
fn with_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

fn in_main(body: &str) -> String {
    format!("#version 450\nint x; bool b; int f(int a) {{ return a; }}\nvoid main() {{ {body} }}")
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

#[test]
fn nesting_works_up_to_its_limits_and_is_an_error_beyond() {
    with_stack(|| {
        for (open, inner, close, end, allowed) in [
            ("{", "x++;", "}", "", 990),
            ("if (b) x++; else ", "x++;", "", "", 990),
            ("while (b) ", "x++;", "", "", 990),
            ("switch (x) { default: ", "x++;", "}", "", 990),
            ("(", "x", ")", ";", 190),
            ("f(x + ", "x", ")", ";", 190),
            ("- ", "x", "", ";", 190),
            ("x = ", "x", "", ";", 190),
            ("b ? f(x) : ", "x", "", ";", 190),
            ("", "b", " && f(x) > 0", ";", 490),
        ] {
            compile("comp", &in_main(&(nest(open, inner, close, allowed) + end)));
            let error = &errors("comp", &in_main(&(nest(open, inner, close, 20_000) + end)))[0];
            assert!(error.message.contains("more than"), "{open}: {}", error.message);
        }
    });
}

#[test]
fn a_long_sum_is_not_nested() {
    compile(
        "comp",
        &in_main(&format!("precise float y = 1.0; y = y{};", " + y * 2.0".repeat(20_000))),
    );
}

#[test]
fn macros_types_and_values_cannot_explode() {
    with_stack(|| {
        let doubling: String = (0..40).map(|n| format!("#define M{} M{n} M{n}\n", n + 1)).collect();
        let structs: String =
            (0..40).map(|n| format!("struct S{} {{ S{n} a, b; }};\n", n + 1)).collect();
        for (text, message) in [
            (format!("#define M0\n{doubling}M40"), "tokens"),
            (format!("#define F(x) x\n{}", nest("F(", "1", ")", 1000)), "nested more than 200"),
            (format!("#if {}\n#endif", nest("(", "1", ")", 1000)), "nested more than 200"),
            (format!("int a{};", "[1]".repeat(1000)), "nested more than 100"),
            (format!("struct S0 {{ int i; }};\n{structs}S40 s;"), "scalars"),
            (
                format!(
                    "struct S0 {{ int i; }};\n{structs}layout(binding = 0) buffer B {{ S40 s; }};"
                ),
                "4 GiB",
            ),
        ] {
            let error = &errors("comp", &format!("#version 450\n{text}\nvoid main() {{}}"))[0];
            assert!(error.message.contains(message), "{}", error.message);
        }
    });
}

#[test]
fn a_file_that_includes_itself_ends() {
    let itself =
        |_: Include| Ok(Source::new("itself", *b"#include \"itself\"\n#include \"itself\"\n"));
    let text = source("comp", "#version 450\n#include \"itself\"");
    let error = rnir_glsl::compile(&text, &Options::default(), &itself).unwrap_err();
    assert!(error.to_string().contains("nested more than 200"), "{error}");
}

#[test]
fn errors_stop_at_twenty() {
    assert_eq!(errors("comp", &in_main(&"x = 1.0;".repeat(100))).len(), 20);
}

#[test]
fn damaged_shaders_get_a_module_or_an_error() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut modules, mut refusals) = (0, 0);
    for round in 0..300 {
        let text = rnir_testkit::random_program(round % 4);
        let mut words: Vec<&str> = text.split_inclusive([' ', '(', ')', ';', '\n']).collect();
        let (from, to) = (random.usize(..words.len()), random.usize(..words.len()));
        words[to] = words[from];
        match rnir_glsl::compile(&source("comp", &words.concat()), &Options::default(), &NoIncludes)
        {
            Ok(compiled) => modules += usize::from(compiled.module.validate().is_ok()),
            Err(Error::Invalid(errors)) => {
                refusals += usize::from(!errors[0].message.contains("as IR"))
            }
            Err(error) => panic!("{error}"),
        }
    }
    assert!(modules > 0 && refusals > 0 && modules + refusals == 300, "{modules} and {refusals}");
}

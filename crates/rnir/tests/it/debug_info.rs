//! What a source debugger shows of a shader, before and after the optimizer.

use rnir::glsl::{Include, Source};
use rnir::interp::{Binding, Inputs, Interpreter};
use rnir::{Form, Module, Optimizer, SourceOptions};
use rnir_testkit::{assert_valid, disassemble, glsl_with, random_program, to_bytes, to_words};

const SHADER: &str = "#version 450
layout(binding = 0) buffer B { uint d[]; };
struct S { vec2 a; int b; };
uint triple(uint x) {
    uint y = x * 3u;
    d[y] = y;
    return y;
}
void main() {
    S s;
    s.b = -int(d[0]);
    uint unused = d[1] * 7u;
    uint v = triple(d[0]);
    d[1] = v + uint(s.b);
}
";

fn own(text: &str, debug_info: bool) -> Vec<u8> {
    let mut options = SourceOptions::default();
    options.debug_info = debug_info;
    let source = Source::new("a.comp", text.as_bytes());
    rnir::compile_source(&source, &options, &|_: Include| Err(String::new())).unwrap().spirv
}

fn both_front_ends(text: &str) -> [Vec<u8>; 2] {
    [own(text, true), to_bytes(&glsl_with("comp", text, &["-gVS"]))]
}

fn optimized(spirv: &[u8]) -> Vec<u8> {
    let output = Optimizer::new().run(spirv).unwrap().to_vec();
    assert_valid(&to_words(&output));
    output
}

fn inputs(words: &[u32]) -> Inputs {
    let mut inputs = Inputs::default();
    inputs.buffers.insert(Binding::new(0, 0), to_bytes(words));
    inputs
}

/// Each change as `line depth: name = value`.
fn changes(module: &Module, words: &[u32]) -> Vec<String> {
    let mut changes = Vec::new();
    let listener = |line: rnir::interp::TraceLine| {
        let place = format!("{} {}", line.location.line, line.depth);
        changes.extend(line.changes.iter().map(|change| format!("{place}: {change}")));
    };
    Interpreter::new().on_line(0, 0, listener).run(module, &inputs(words)).unwrap();
    changes
}

#[test]
fn a_trace_gives_each_assignment_at_its_line() {
    let module = rnir::read(&own(SHADER, true)).unwrap();
    let expected = [
        "11 0: s.b = -1",
        "12 0: unused = 35",
        "4 1: x = 1",
        "5 1: y = 3",
        "6 1: d[3] = 3",
        "13 0: v = 3",
        "14 0: d[1] = 2",
    ];
    assert_eq!(changes(&module, &[1, 5, 0, 0]), expected);
}

#[test]
fn values_survive_the_optimizer_and_every_form() {
    for spirv in both_front_ends(SHADER) {
        let module = rnir::read(&optimized(&spirv)).unwrap();
        for form in [Form::Spv, Form::Nir, Form::Nirb] {
            let module = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
            let seen = changes(&module, &[1, 5, 0, 0]);
            for change in ["5 1: y = 3", "13 0: v = 3", "12 0: unused = <optimized out>"] {
                assert!(seen.iter().any(|it| it == change), "{change} in {seen:#?}");
            }
            let again = rnir::write(&module, Form::Spv).unwrap();
            assert!(again.windows(SHADER.len()).any(|text| text == SHADER.as_bytes()));
        }
    }
}

#[test]
fn a_variable_shows_only_values_that_it_had() {
    let values = |spirv: &[u8], inputs: &Inputs| {
        let module = rnir::read(spirv).unwrap();
        // No line assigns what the global starts as.
        let mut seen = std::collections::BTreeSet::from([("state".to_owned(), "1".to_owned())]);
        let listener = |line: rnir::interp::TraceLine| {
            seen.extend(line.changes.into_iter().map(|change| (change.name, change.value)));
        };
        Interpreter::new().on_line(0, 0, listener).run(&module, inputs).unwrap();
        seen
    };
    for seed in 0..12 {
        let spirv = own(&random_program(seed), true);
        let module = rnir::read(&spirv).unwrap();
        let inputs = Inputs::seeded(&module, &module.entry_points[0], 1).unwrap();
        let (before, after) = (values(&spirv, &inputs), values(&optimized(&spirv), &inputs));
        // What is written part by part has whole values that no line shows.
        let is_whole = |name: &str| {
            let is_part = |other: &str| other.split_once(['.', '[']).is_some_and(|it| it.0 == name);
            !name.contains(['.', '[']) && !before.iter().any(|(other, _)| is_part(other))
        };
        let is_known = |value: &str| !value.contains("optimized") && !value.contains("undefined");
        let invented: Vec<_> = after
            .difference(&before)
            .filter(|(name, value)| is_whole(name) && is_known(value))
            .collect();
        assert!(after.len() > 1 && invented.is_empty(), "seed {seed}: {invented:?}");
    }
}

#[test]
fn it_changes_no_instruction() {
    let opcodes = |spirv: &[u8]| -> Vec<String> {
        let assembly = disassemble(&to_words(&optimized(spirv)));
        let code = assembly.lines().skip_while(|line| !line.contains("OpFunction "));
        let code = code.filter(|line| !line.contains(" Debug") && !line.contains("Line"));
        code.flat_map(str::split_whitespace)
            .filter(|it| it.starts_with("Op"))
            .map(Into::into)
            .collect()
    };
    for seed in 0..3 {
        let text = random_program(seed);
        assert_eq!(opcodes(&own(&text, true)), opcodes(&own(&text, false)));
        let built = |flags: &[&str]| opcodes(&to_bytes(&glsl_with("comp", &text, flags)));
        assert_eq!([built(&["-g"]), built(&["-gVS"])], [built(&[]), built(&[])]);
    }
}

#[test]
fn a_warning_names_the_calls_even_when_they_are_inlined() {
    for spirv in both_front_ends(SHADER) {
        for spirv in [optimized(&spirv), spirv] {
            let outputs = Interpreter::new().run(&rnir::read(&spirv).unwrap(), &inputs(&[9, 0]));
            let warning = outputs.unwrap().undefined()[0].to_string();
            let (inner, outer) = warning.split_once(", called from ").expect(&warning);
            assert!(inner.contains(":6") && inner.ends_with(" in triple"), "{warning}");
            assert!(outer.contains(":13") && outer.contains(" in main: "), "{warning}");
        }
    }
}

#[test]
fn stripping_and_the_hash_leave_none_of_it() {
    let stripped = |spirv: &[u8]| Optimizer::new().with_strip(true).run(spirv).unwrap().to_vec();
    assert_eq!(stripped(&own(SHADER, true)), stripped(&own(SHADER, false)));
    let hash = |debug_info| rnir::hash(&rnir::read(&own(SHADER, debug_info)).unwrap()).unwrap();
    assert_eq!(hash(true), hash(false));
}

#[test]
fn the_embedded_text_is_the_same_however_the_file_was_saved() {
    let saved = format!("\u{feff}{}", SHADER.replace('\n', "\r\n"));
    assert_eq!(own(&saved, true), own(SHADER, true));
}

#[test]
fn lines_are_those_of_the_embedded_text() {
    let renumbered = SHADER.replace("    S s;", "#line 5000\n    S s;");
    let module = rnir::read(&optimized(&own(&renumbered, true))).unwrap();
    assert!(changes(&module, &[1, 5, 0, 0]).contains(&"14 0: v = 3".into()));
}

#[test]
fn a_member_at_a_place_that_its_source_lacks_is_mended() {
    let text = rnir::read(&own(SHADER, true)).unwrap().to_string();
    let misplaced = text.replace(", 3, 24, 0, 0, 3", ", 3, 99, 0, 0, 3");
    assert_ne!(text, misplaced);
    optimized(&rnir::write(&rnir::read(misplaced.as_bytes()).unwrap(), Form::Spv).unwrap());
}

#[test]
fn a_value_of_no_variable_is_left_out() {
    let text = rnir::read(&own(SHADER, true)).unwrap().to_string();
    let unknown = text.replace("DebugLocalVariable \"y\"", "DebugInfoNone \"y\"");
    let spirv = rnir::write(&rnir::read(unknown.as_bytes()).unwrap(), Form::Spv).unwrap();
    let seen = changes(&rnir::read(&spirv).unwrap(), &[1, 5, 0, 0]).join("\n");
    assert!(seen.contains("v = 3") && !seen.contains("y = 3"), "{seen}");
}

#[test]
fn a_node_that_spirv_cannot_declare_is_refused() {
    let text = rnir::read(&own(SHADER, true)).unwrap().to_string();
    for (good, bad, words) in [
        ("NonSemantic.Shader.DebugInfo.100", "GLSL.std.450", "has no debug nodes"),
        ("DebugTypeVector", "DebugLine", "cannot be a debug node"),
    ] {
        let error = rnir::read(text.replace(good, bad).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_list_of_references_and_a_long_text_are_described() {
    let text = "#version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Link;
        layout(buffer_reference) buffer Link { Link next; mat2 m[2]; };
        layout(push_constant) uniform P { Link first; };
        void main() { Link link = first.next; link.m[1] = mat2(1); }
        // "
    .to_owned()
        + &"é".repeat(200_000);
    let module = rnir::read(&optimized(&own(&text, true))).unwrap();
    let file =
        module.debug_nodes().find_map(|id| module.source_text(module.debug_node(id).text(0)?));
    assert_eq!(file, Some(&*text));
}

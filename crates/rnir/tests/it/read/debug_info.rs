//! Names and source lines.

use rnir::{AluOp, Module};
use rnir_testkit::glsl_with;

use super::read;

const SOURCE: &str = "#version 450
layout(location = 0) out vec4 colour;
layout(location = 0) in vec4 shade;
vec4 halve(vec4 v) { return v - 0.5; }
void main() {
    colour = shade;
    for (int i = 0; i < 3; i++)
        colour *= halve(shade);
}";

fn build(flags: &[&str]) -> Module {
    read(&glsl_with("frag", SOURCE, flags))
}

fn line_of(module: &Module, op: AluOp) -> (&str, u32) {
    let mut codes = module.functions().filter_map(|id| module.code(id));
    let id = codes.find_map(|code| {
        let inst = code.walk(code.root()).find(|&inst| code.op(inst).alu() == Some(op))?;
        Some(code.location_id(inst))
    });
    let location = module.location(id.unwrap());
    (module.text(location.file.unwrap()), location.line)
}

#[test]
fn both_kinds_of_lines_become_locations() {
    for flag in ["-g", "-gVS"] {
        let module = build(&[flag]);
        assert_eq!(line_of(&module, AluOp::Fsub), ("shader.frag", 4), "{flag}");
        assert_eq!(line_of(&module, AluOp::Fmul), ("shader.frag", 8), "{flag}");
    }
}

#[test]
fn debug_builds_have_the_code_of_a_plain_build() {
    let stripped = |flags| {
        let mut module = build(flags);
        module.strip();
        module.to_string()
    };
    assert_eq!(stripped(&["-g"]), stripped(&[]));
    assert_eq!(stripped(&["-gVS"]), stripped(&[]));
}

#[test]
fn variables_and_functions_keep_their_names() {
    let module = build(&[]);
    let globals = module.globals().iter().map(|&var| module.variable(var).name);
    let functions = module.functions().map(|id| module.function(id).name);
    let names: Vec<_> = globals.chain(functions).map(|name| module.text(name.unwrap())).collect();
    assert_eq!(names, ["colour", "shade", "main", "halve(vf4;"]);
}

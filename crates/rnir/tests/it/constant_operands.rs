//! Any operand may become `undef` or null, as when a variable is read before it is written. Passes
//! and writers must then not take it for an instruction.

use std::fs;
use std::path::Path;

use rnir::{Form, FunctionId, Module, Pipeline, Value};
use walkdir::WalkDir;

const OPERANDS_PER_SHADER: usize = 12;

#[test]
fn passes_and_writers_take_undef_and_null_for_any_operand() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tried = 0;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes");
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if !path.to_string_lossy().ends_with(".expected.nir") {
            continue;
        }
        let input = path.with_extension("").with_extension("nir");
        let module = rnir::read(&fs::read(input).unwrap()).unwrap();
        for operand in random.choose_multiple(operands(&module), OPERANDS_PER_SHADER) {
            let constant = if random.bool() { Module::undef } else { Module::const_null };
            let mut changed = module.clone();
            let mut b = changed.build(operand.function);
            let ty = b.ty(b.arg(operand.user, operand.position));
            let value = constant(b.module_mut(), ty);
            b.set_arg(operand.user, operand.position, value);
            drop(b);
            if changed.validate().is_ok() {
                check(&changed);
                tried += 1;
            }
        }
    }
    assert!(tried > 300, "only {tried} shaders were valid");
}

struct Operand {
    function: FunctionId,
    user: Value,
    position: usize,
}

fn operands(module: &Module) -> Vec<Operand> {
    let mut found = Vec::new();
    for function in module.functions() {
        let Some(code) = module.code(function) else { continue };
        for user in code.walk(code.root()) {
            let positions = 0..code.args(user).len();
            found.extend(positions.map(|position| Operand { function, user, position }));
        }
    }
    found
}

/// A pass or the writer may refuse the shader, but what they give must be valid.
fn check(input: &Module) {
    for passes in ["optimize", "classic"] {
        let mut module = input.clone();
        if passes.parse::<Pipeline>().unwrap().with_validation(false).run(&mut module).is_err() {
            continue;
        }
        module.validate().unwrap_or_else(|error| panic!("{passes}: {error}\n{input}"));
        if let Ok(bytes) = rnir::write(&module, Form::Spv) {
            rnir::read(&bytes).unwrap_or_else(|error| panic!("{passes}: {error}\n{input}"));
        }
    }
}

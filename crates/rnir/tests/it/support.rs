//! What the tests of the builder, the lowering passes and the examples share.

use rnir::interp::{Inputs, Interpreter, Outputs, Port};
use rnir::{Form, Lanes, Module, Type};
use rnir_testkit::{assert_valid, to_words};

/// Runs a valid shader whose behaviour must be defined.
#[track_caller]
pub fn run(module: &Module, inputs: &Inputs) -> Outputs {
    module.validate().unwrap();
    let outputs = Interpreter::new().watch_races().run(module, inputs).unwrap();
    assert_eq!(outputs.undefined(), []);
    outputs
}

/// What the first vertex or pixel writes to location 0.
#[track_caller]
pub fn output_of(module: &Module, inputs: &Inputs, ty: Type) -> Lanes {
    run(module, inputs).stage_outputs()[0].values.get(Port::location(0), ty).expect("an output")
}

pub fn floats(values: &[f64]) -> Lanes {
    Lanes::from_floats(Type::F32.with_components(values.len() as u32), values.iter().copied())
}

#[track_caller]
pub fn assert_writes_valid_spirv(module: &Module) {
    assert_valid(&to_words(&rnir::write(module, Form::Spv).unwrap()));
}

/// How many instructions start with this word in the module's text.
pub fn count(module: &Module, op: &str) -> usize {
    let text = module.to_string();
    let statements = text.lines().map(|line| line.split_once(" = ").map_or(line, |(_, rest)| rest));
    statements.filter(|statement| statement.split_whitespace().next() == Some(op)).count()
}

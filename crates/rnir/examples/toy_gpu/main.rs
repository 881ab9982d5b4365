//! A back end for a small made-up GPU, with its own simulator.
//!
//! ```sh
//! cargo run --example toy_gpu -- shader.spv
//! ```
//!
//! `toy.target` says what the machine has and `toy.rules` forms its own instruction. `classic` does
//! the lowering, which leaves instruction selection and register allocation. The example prints the
//! assembly, runs it on seeded inputs, and compares the buffers with the interpreter's.
//!
//! It takes compute shaders that use buffers, shared memory, atomics and barriers. The machine has
//! no textures, subgroups, doubles or half floats, and names whatever it cannot run.

mod allocate;
mod isa;
mod select;
mod simulate;

use std::error::Error;

use rnir::interp::{Baseline, Inputs, Interpreter};
use rnir::{Lanes, Module, Pipeline, RuleSet, Stage, Type};

/// The rules that form the machine's own instructions.
pub fn rules() -> Result<RuleSet, rnir::RuleError> {
    RuleSet::parse("toy.rules", include_str!("toy.rules"))
}

/// Lowers a module, and gives the machine's program for its compute shader.
pub fn compile(module: &mut Module) -> Result<isa::Program, Box<dyn Error>> {
    module.options = include_str!("toy.target").parse()?;
    "classic:target=module".parse::<Pipeline>()?.with_rules(rules()?).run(module)?;
    let entry = module.entry_points.iter().find(|entry| entry.stage == Stage::GL_COMPUTE);
    let entry = entry.ok_or("there is no compute shader")?;
    let mut program = isa::Program {
        instructions: select::select(module.code(entry.function).ok_or("there is no code")?)?,
        workgroup_size: module.workgroup_size_of(entry).ok_or("there is no workgroup size")?,
        shared_size: module.info.shared_size,
        scratch_size: module.info.scratch_size,
        constant_data: module.info.constant_data.clone(),
    };
    allocate::allocate(&mut program);
    Ok(program)
}

fn interpreter() -> Interpreter<'static> {
    Interpreter::new().on_intrinsic("imad", |call| {
        let [a, b, c] = [0, 1, 2].map(|source| call.sources[source].get(0));
        Some(Lanes::splat(Type::U32, a * b + c))
    })
}

/// Compiles a shader and gives its assembly, if the lowered shader does what the original does, up
/// to rounding, and the machine leaves exactly what the lowered one does.
pub fn compile_and_compare(
    original: &Module,
    mut inputs: Inputs,
) -> Result<String, Box<dyn Error>> {
    let mut lowered = original.clone();
    let program = compile(&mut lowered)?;
    Baseline::new(interpreter(), original, 0..1).check(&lowered)?;
    let expected = interpreter().run(&lowered, &inputs)?;
    simulate::run(&program, &mut inputs)?;
    match expected.buffers().find(|(binding, bytes)| inputs.buffers[binding] != *bytes) {
        Some((binding, _)) => {
            Err(format!("the simulator and the interpreter differ in {binding}").into())
        }
        None => Ok(program.to_string()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: toy_gpu SHADER")?;
    let module = rnir::read(&std::fs::read(path)?)?;
    let entry = module.entry_points.first().ok_or("there is no entry point")?;
    let assembly = compile_and_compare(&module, Inputs::seeded(&module, entry, 0)?)?;
    println!("{assembly}// The simulator agrees with the interpreter.");
    Ok(())
}

//! A back end that turns a compute shader into a C program.
//!
//! ```sh
//! cargo run --example c_backend -- shader.spv > shader.c
//! cc shader.c -pthread -lm -o shader
//! ./shader WORKGROUPS BINDING0.bin BINDING1.bin
//! ```
//!
//! The `classic` pipeline does the hard part. What is left maps to C a line at a time: regions are
//! blocks, jumps are `goto`s, and every scalar is a `uint32_t`. It takes 32-bit shaders that use
//! the buffers of set 0, shared memory, atomics and barriers, and names whatever else it meets.

mod alu;
mod emit;

use std::error::Error;

use rnir::{Module, Pipeline, Stage};

/// The C program for a module's compute shader.
pub fn compile(mut module: Module) -> Result<String, Box<dyn Error>> {
    "classic".parse::<Pipeline>()?.run(&mut module)?;
    let entry = module.entry_points.iter().find(|entry| entry.stage == Stage::GL_COMPUTE);
    let entry = entry.ok_or("there is no compute shader")?;
    let [x, y, z] = module.workgroup_size_of(entry).ok_or("there is no workgroup size")?;
    let code = module.code(entry.function).ok_or("the entry point has no code")?;
    let info = &module.info;
    let data: String = info.constant_data.iter().map(|byte| format!("{byte}, ")).collect();
    Ok(format!(
        "enum {{ SIZE_X = {x}, SIZE_Y = {y}, SIZE_Z = {z}, SHARED_SIZE = {}, SCRATCH_SIZE = {} }};\n\
         static _Alignas(4) unsigned char constant_data[] = {{{data}0}};\n\n\
         {}\n\
         static void shader(struct invocation *self) {{\n{}}}\n",
        info.shared_size,
        info.scratch_size,
        include_str!("runtime.c"),
        emit::body(code)?,
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: c_backend SHADER")?;
    print!("{}", compile(rnir::read(&std::fs::read(path)?)?)?);
    Ok(())
}

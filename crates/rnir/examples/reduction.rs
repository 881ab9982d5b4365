//! Builds a compute shader that sums a buffer, and runs it without a GPU.
//!
//! ```sh
//! cargo run --example reduction
//! ```

use std::error::Error;

use rnir::interp::{Binding, Inputs, Interpreter};
use rnir::spv::BuiltIn;
use rnir::{AtomicOp, Module, Stage, Type};

const WORKGROUP_SIZE: u32 = 64;

/// Each workgroup sums its numbers pairwise in shared memory, and adds the result to the total.
pub fn shader() -> Module {
    Module::build_shader(Stage::GL_COMPUTE, "reduction", |b| {
        b.set_workgroup_size([WORKGROUP_SIZE, 1, 1]);
        let (list, slots) = (b.runtime_array_of(Type::U32), b.array_of(Type::U32, WORKGROUP_SIZE));
        let data = b.storage_buffer("data", 0, 0, &[("total", Type::U32), ("numbers", list)]);
        let sums = b.shared("sums", slots);

        let local = b.load_built_in(BuiltIn::LOCAL_INVOCATION_INDEX);
        let global = b.load_built_in(BuiltIn::GLOBAL_INVOCATION_ID).x();
        let numbers = b.deref_member(data, "numbers");
        let count = b.array_length(numbers);
        let is_inside = b.ult(global, count);
        let load_number = |b: &mut rnir::Builder| {
            let number = b.deref_array(numbers, global);
            b.load(number)
        };
        let number = b.if_else(is_inside, load_number, |b| b.imm(0));
        let own = b.deref_array(sums, local);
        b.store(own, number);

        let half = b.imm(WORKGROUP_SIZE / 2);
        b.repeat_with([half], |b, [distance]| {
            b.barrier();
            let is_done = b.ieq(distance, 0);
            b.break_if(is_done);
            let is_adding = b.ult(local, distance);
            b.if_then(is_adding, |b| {
                let partner = b.iadd(local, distance);
                let partner = b.deref_array(sums, partner);
                let (ours, theirs) = (b.load(own), b.load(partner));
                let sum = b.iadd(ours, theirs);
                b.store(own, sum);
            });
            [b.ushr(distance, 1)]
        });

        let is_first = b.ieq(local, 0);
        b.if_then(is_first, |b| {
            let (total, sum) = (b.deref_member(data, "total"), b.load(own));
            b.atomic(AtomicOp::Iadd, total, sum);
        });
    })
}

/// Runs the shader in the interpreter.
pub fn sum(shader: &Module, numbers: &[u32]) -> Result<u32, Box<dyn Error>> {
    let (data, mut inputs) = (Binding::new(0, 0), Inputs::default());
    inputs
        .buffers
        .insert(data, [0].iter().chain(numbers).flat_map(|word| word.to_le_bytes()).collect());
    inputs.workgroups = [(numbers.len() as u32).div_ceil(WORKGROUP_SIZE), 1, 1];
    let outputs = Interpreter::new().run(shader, &inputs)?;
    let total = outputs.buffer(data).and_then(<[u8]>::first_chunk).ok_or("the buffer is gone")?;
    Ok(u32::from_le_bytes(*total))
}

/// Sums the numbers from 1 to 1,000.
pub fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<u32> = (1..=1000).collect();
    println!("1 + 2 + ... + 1000 = {}", sum(&shader(), &numbers)?);
    Ok(())
}

//! The machine. It shares no arithmetic with rnir's evaluators.

use std::collections::HashMap;

use rnir::interp::Inputs;
use rnir::spv::BuiltIn;
use rnir::{AluOp, AtomicOp};

use super::isa::{Instruction, Memory, Opcode, Operand, Program, REGISTERS, descriptor};

const MAX_STEPS: u64 = 1 << 28;

struct Thread {
    next: usize,
    registers: [u32; REGISTERS as usize],
    scratch: Vec<u8>,
    local_id: [u32; 3],
    workgroup_id: [u32; 3],
}

struct Machine<'a> {
    program: &'a Program,
    labels: HashMap<usize, usize>,
    workgroups: [u32; 3],
    /// By descriptor.
    buffers: HashMap<u32, Vec<u8>>,
    push: Vec<u8>,
    constant: Vec<u8>,
    shared: Vec<u8>,
    steps: u64,
}

fn cells([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..x * y * z).map(move |cell| [cell % x, cell / x % y, cell / x / y])
}

/// Runs a dispatch, and leaves its results in the buffers of `inputs`.
pub fn run(program: &Program, inputs: &mut Inputs) -> Result<(), String> {
    let place = |it: &rnir::interp::Binding| descriptor(it.set, it.binding) + it.element;
    let label = |(at, it): (usize, &Instruction)| match it.opcode {
        Opcode::Label(label) => Some((label, at)),
        _ => None,
    };
    let mut machine = Machine {
        program,
        labels: program.instructions.iter().enumerate().filter_map(label).collect(),
        workgroups: inputs.workgroups,
        buffers: inputs.buffers.iter().map(|(it, bytes)| (place(it), bytes.clone())).collect(),
        push: inputs.push_constants.clone(),
        constant: program.constant_data.clone(),
        shared: vec![0; program.shared_size as usize],
        steps: 0,
    };
    for workgroup_id in cells(inputs.workgroups) {
        let thread = |local_id| {
            let scratch = vec![0; program.scratch_size as usize];
            Thread { next: 0, registers: [0; _], scratch, local_id, workgroup_id }
        };
        let mut threads: Vec<Thread> = cells(program.workgroup_size).map(thread).collect();
        while !threads.is_empty() {
            for mut thread in std::mem::take(&mut threads) {
                if machine.resume(&mut thread)? == Opcode::Barrier {
                    threads.push(thread);
                }
            }
        }
    }
    inputs
        .buffers
        .iter_mut()
        .for_each(|(it, bytes)| bytes.clone_from(&machine.buffers[&place(it)]));
    Ok(())
}

impl Machine<'_> {
    /// Runs a thread to its next barrier or its end, and tells which.
    fn resume(&mut self, thread: &mut Thread) -> Result<Opcode, String> {
        while self.steps < MAX_STEPS {
            let Instruction { opcode, results, sources } = &self.program.instructions[thread.next];
            (thread.next, self.steps) = (thread.next + 1, self.steps + 1);
            let read = |source: &Operand| match *source {
                Operand::Register(register) => thread.registers[register as usize],
                Operand::Number(number) => number,
            };
            let words: Vec<u32> = sources.iter().map(read).collect();
            let values = match *opcode {
                Opcode::Barrier | Opcode::End => return Ok(*opcode),
                Opcode::JumpUnless(_) if words[0] != 0 => continue,
                Opcode::Label(_) => continue,
                Opcode::Jump(label) | Opcode::JumpUnless(label) => {
                    thread.next = self.labels[&label];
                    continue;
                }
                Opcode::Alu(op) => {
                    vec![alu(op, &words).ok_or_else(|| format!("there is no {op}"))?]
                }
                Opcode::MultiplyAdd => vec![words[0].wrapping_mul(words[1]).wrapping_add(words[2])],
                Opcode::BufferSize => vec![self.buffers.get(&words[0]).map_or(0, Vec::len) as u32],
                Opcode::Special(BuiltIn::LOCAL_INVOCATION_ID) => thread.local_id.into(),
                Opcode::Special(BuiltIn::WORKGROUP_ID) => thread.workgroup_id.into(),
                Opcode::Special(_) => self.workgroups.into(),
                Opcode::Load(memory, base)
                | Opcode::Store(memory, base)
                | Opcode::Atomic(memory, base, _)
                | Opcode::CompareExchange(memory, base) => {
                    let (bytes, words) = match memory {
                        Memory::Buffer => (self.buffers.get_mut(&words[0]), &words[1..]),
                        Memory::Push => (Some(&mut self.push), &words[..]),
                        Memory::Constant => (Some(&mut self.constant), &words[..]),
                        Memory::Shared => (Some(&mut self.shared), &words[..]),
                        Memory::Scratch => (Some(&mut thread.scratch), &words[..]),
                    };
                    let start = words[0].wrapping_add(base) as usize;
                    let rest = bytes
                        .and_then(|bytes| bytes.get_mut(start..))
                        .filter(|_| start.is_multiple_of(4));
                    access(
                        *opcode,
                        rest.unwrap_or_default().as_chunks_mut().0,
                        &words[1..],
                        results.len(),
                    )
                    .ok_or_else(|| format!("a fault at byte {start} of {memory:?} memory"))?
                }
            };
            results
                .iter()
                .zip(values)
                .for_each(|(&it, value)| thread.registers[it as usize] = value);
        }
        Err("the shader does not end".into())
    }
}

fn access(opcode: Opcode, memory: &mut [[u8; 4]], data: &[u32], count: usize) -> Option<Vec<u32>> {
    let old: Vec<u32> = memory.get(..count)?.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let new = match opcode {
        Opcode::CompareExchange(..) => vec![if old[0] == data[0] { data[1] } else { old[0] }],
        Opcode::Atomic(_, _, op) => vec![match op {
            AtomicOp::Exchange => data[0],
            AtomicOp::Umin => old[0].min(data[0]),
            AtomicOp::Umax => old[0].max(data[0]),
            AtomicOp::Imin => (old[0] as i32).min(data[0] as i32) as u32,
            AtomicOp::Imax => (old[0] as i32).max(data[0] as i32) as u32,
            _ => alu(AluOp::from_name(op.name())?, &[old[0], data[0]])?,
        }],
        _ => data.to_vec(),
    };
    memory
        .get_mut(..new.len())?
        .iter_mut()
        .zip(new)
        .for_each(|(word, new)| *word = new.to_le_bytes());
    Some(old)
}

fn alu(op: AluOp, words: &[u32]) -> Option<u32> {
    use AluOp::*;
    let [a, b, c] = [0, 1, 2].map(|position| words.get(position).copied().unwrap_or(0));
    let [x, y, z] = [a, b, c].map(f32::from_bits);
    let function = |function: fn(f64) -> f64| (function(x.into()) as f32).to_bits();
    Some(match op {
        Mov => a,
        Bcsel => [c, b][usize::from(a != 0)],
        Fadd => (x + y).to_bits(),
        Fmul => (x * y).to_bits(),
        Ffma => x.mul_add(y, z).to_bits(),
        Fneg => a ^ 1 << 31,
        Fabs => a & !(1 << 31),
        Fmin => x.min(y).to_bits(),
        Fmax => x.max(y).to_bits(),
        Fsat => if x > 0.0 { x.min(1.0) } else { 0.0 }.to_bits(),
        Frcp => x.recip().to_bits(),
        Frsq => x.sqrt().recip().to_bits(),
        Ffloor => function(f64::floor),
        Fsqrt => function(f64::sqrt),
        Fexp2 => function(f64::exp2),
        Flog2 => function(f64::log2),
        Fsin => function(f64::sin),
        Fcos => function(f64::cos),
        Flt => (x < y).into(),
        Fge => (x >= y).into(),
        Feq => (x == y).into(),
        Fneu => (x != y).into(),
        Iadd => a.wrapping_add(b),
        Isub => a.wrapping_sub(b),
        Ineg => a.wrapping_neg(),
        Imul => a.wrapping_mul(b),
        UmulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Iand => a & b,
        Ior => a | b,
        Ixor => a ^ b,
        Inot => !a,
        Ieq => (a == b).into(),
        Ine => (a != b).into(),
        Ilt => ((a as i32) < b as i32).into(),
        Ige => (a as i32 >= b as i32).into(),
        Ult => (a < b).into(),
        Uge => (a >= b).into(),
        Ishl => a.wrapping_shl(b),
        Ishr => (a as i32).wrapping_shr(b) as u32,
        Ushr => a.wrapping_shr(b),
        UfindMsb => a.checked_ilog2().unwrap_or(u32::MAX),
        F2i => x as i32 as u32,
        F2u => x as u32,
        I2f => (a as i32 as f32).to_bits(),
        U2f => (a as f32).to_bits(),
        _ => return None,
    })
}

//! The instructions of the made-up GPU, and their assembly.

use std::fmt;

use rnir::spv::BuiltIn;
use rnir::{AluOp, AtomicOp};

/// The registers of one thread. Each holds a word, and a bool is 0 or 1.
pub const REGISTERS: u32 = 24;

/// A register: any number before allocation, and one below [`REGISTERS`] after it.
pub type Register = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Register),
    Number(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    /// An access has the buffer's descriptor before its offset.
    Buffer,
    Push,
    Constant,
    Shared,
    Scratch,
}

/// An access has its address first and its data last, and adds the number in its opcode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opcode {
    Alu(AluOp),
    MultiplyAdd,
    Load(Memory, u32),
    Store(Memory, u32),
    Atomic(Memory, u32, AtomicOp),
    CompareExchange(Memory, u32),
    BufferSize,
    Special(BuiltIn),
    Barrier,
    Label(usize),
    Jump(usize),
    JumpUnless(usize),
    End,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    pub results: Vec<Register>,
    pub sources: Vec<Operand>,
}

impl Instruction {
    pub fn registers(&mut self) -> impl Iterator<Item = &mut Register> {
        let sources = self.sources.iter_mut().filter_map(|source| match source {
            Operand::Register(register) => Some(register),
            Operand::Number(_) => None,
        });
        sources.chain(&mut self.results)
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    pub workgroup_size: [u32; 3],
    pub shared_size: u32,
    pub scratch_size: u32,
    pub constant_data: Vec<u8>,
}

/// The descriptor of a binding's first buffer. Those of its other elements follow.
pub fn descriptor(set: u32, binding: u32) -> u32 {
    set << 28 | binding << 16
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Instruction { opcode, results, sources } in &self.instructions {
            let name = match *opcode {
                Opcode::Label(label) => {
                    writeln!(f, "L{label}:")?;
                    continue;
                }
                Opcode::Alu(op) => op.to_string(),
                Opcode::MultiplyAdd => "imad".into(),
                Opcode::Load(memory, base) => format!("load.{memory:?}+{base}"),
                Opcode::Store(memory, base) => format!("store.{memory:?}+{base}"),
                Opcode::Atomic(memory, base, op) => {
                    format!("atomic.{}.{memory:?}+{base}", op.name())
                }
                Opcode::CompareExchange(memory, base) => format!("atomic.swap.{memory:?}+{base}"),
                Opcode::Special(built_in) => format!("special.{built_in}"),
                Opcode::Jump(label) => format!("jump.L{label}"),
                Opcode::JumpUnless(label) => format!("jump.unless.L{label}"),
                Opcode::BufferSize | Opcode::Barrier | Opcode::End => format!("{opcode:?}"),
            };
            let operands = results.iter().map(|&it| Operand::Register(it)).chain(sources.clone());
            let operands: Vec<String> = operands
                .map(|operand| match operand {
                    Operand::Register(register) => format!("r{register}"),
                    Operand::Number(number) => format!("{number:#x}"),
                })
                .collect();
            writeln!(f, "    {:<28}{}", name.to_lowercase(), operands.join(", "))?;
        }
        Ok(())
    }
}

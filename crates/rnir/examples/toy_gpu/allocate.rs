//! Register allocation by linear scan. What does not fit lives in scratch memory.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use super::isa::{Instruction, Memory, Opcode, Operand, Program, REGISTERS, Register};

/// As many as one instruction can name. Spilled values pass through them.
const RESERVED: u32 = 6;

#[derive(Clone, Copy)]
enum Home {
    Register(Register),
    /// An offset in scratch memory.
    Spilled(u32),
}

/// Gives the program's values the machine's registers.
pub fn allocate(program: &mut Program) {
    let mut lives: Vec<_> = lives(&mut program.instructions).into_iter().collect();
    lives.sort_by_key(|(_, life)| *life.start());
    let mut homes = HashMap::new();
    // For each register, the value in it and where that one's life ends.
    let mut holders: Vec<Option<(Register, usize)>> = vec![None; (REGISTERS - RESERVED) as usize];
    for (value, life) in lives {
        let free = holders.iter().position(|it| it.is_none_or(|(_, end)| end < *life.start()));
        let mut spilled = None;
        let chosen = free.or_else(|| {
            // Whichever is wanted longest gives way.
            let longest = (0..holders.len()).max_by_key(|&it| holders[it].map(|(_, end)| end))?;
            let yields = holders[longest].filter(|&(_, end)| end > *life.end());
            spilled = Some(yields.map_or(value, |(holder, _)| holder));
            yields.map(|_| longest)
        });
        if let Some(register) = chosen {
            holders[register] = Some((value, *life.end()));
            homes.insert(value, Home::Register(RESERVED + register as u32));
        }
        if let Some(spilled) = spilled {
            homes.insert(spilled, Home::Spilled(program.scratch_size));
            program.scratch_size += 4;
        }
    }
    let instructions = std::mem::take(&mut program.instructions);
    program.instructions = instructions.into_iter().flat_map(|it| rewrite(it, &homes)).collect();
}

/// From each value's first instruction to its last, and over every loop that it must survive.
fn lives(instructions: &mut [Instruction]) -> BTreeMap<Register, RangeInclusive<usize>> {
    let (mut lives, mut labels, mut loops) = (BTreeMap::new(), HashMap::new(), Vec::new());
    let mut is_copied_to = HashMap::new();
    for (now, instruction) in instructions.iter_mut().enumerate() {
        match instruction.opcode {
            Opcode::Label(label) => _ = labels.insert(label, now),
            Opcode::Jump(label) => loops.extend(labels.get(&label).map(|&start| start..=now)),
            _ => {}
        }
        for &result in &instruction.results {
            is_copied_to.insert(result, instruction.opcode == Opcode::Alu(rnir::AluOp::Mov));
        }
        for &mut register in instruction.registers() {
            let life: &mut RangeInclusive<usize> = lives.entry(register).or_insert(now..=now);
            *life = *life.start()..=now;
        }
    }
    for (register, life) in &mut lives {
        // A phi's register may carry a value around a loop that it never leaves.
        let may_carry = is_copied_to.get(register) == Some(&true) && life.end() - life.start() > 1;
        for around in &loops {
            let (starts, ends) = (around.contains(life.start()), around.contains(life.end()));
            let must_survive = if may_carry { starts || ends } else { ends && !starts };
            if must_survive {
                *life = *life.start().min(around.start())..=*life.end().max(around.end());
            }
        }
    }
    lives
}

fn rewrite(mut instruction: Instruction, homes: &HashMap<Register, Home>) -> Vec<Instruction> {
    let (mut before, mut after, mut reserved) = (Vec::new(), Vec::new(), 0);
    let sources = instruction.registers().count() - instruction.results.len();
    for (position, register) in instruction.registers().enumerate() {
        let offset = match homes[register] {
            Home::Spilled(offset) => offset,
            Home::Register(own) => {
                *register = own;
                continue;
            }
        };
        (*register, reserved) = (reserved, reserved + 1);
        let (opcode, results, data) = match position < sources {
            true => (Opcode::Load(Memory::Scratch, offset), vec![*register], None),
            false => {
                (Opcode::Store(Memory::Scratch, offset), vec![], Some(Operand::Register(*register)))
            }
        };
        let access = Instruction {
            opcode,
            results,
            sources: [Operand::Number(0)].into_iter().chain(data).collect(),
        };
        if position < sources { &mut before } else { &mut after }.push(access);
    }
    [before, vec![instruction], after].concat()
}

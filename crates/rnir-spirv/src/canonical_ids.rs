//! Renumbers a module so that what it has in common with similar ones has the same bytes.
//!
//! The writer counts ids up, so one more instruction changes every id after it, and a compressor
//! finds no long matches between two variants of a shader. Here a declaration's id is a hash of
//! what it declares. Code is cut into runs where its content says so, as a deduplicating file
//! system cuts files. Each run counts up from a hash of its first instructions, so two variants
//! are in step again soon after a difference, and neighbouring ids stay near each other.

use std::ops::Range;

use rnir_ir::spv::{Category, Opcode, OperandKind, leading_literals};
use rustc_hash::FxHashMap;

const HEADER: usize = 5;
const BOUND: usize = 3;

/// The ids of a module of ordinary size keep to two bytes.
const LEAST_RANGE: usize = 1 << 16;
/// Drivers need accept no larger bound.
const GREATEST_RANGE: usize = (1 << 22) - 1;
/// The instructions that say where a run starts, and its first id.
const WINDOW: usize = 4;
/// About as many instructions as a run has.
const RUN: u32 = 8;

struct Instruction {
    opcode: Opcode,
    words: Range<usize>,
    result: Option<u32>,
    /// The part of the list of places that holds those of its ids, the result's too.
    ids: Range<usize>,
}

/// Gives new ids to a module that [`write`](crate::write) has made. One with an instruction that the
/// grammar cannot take apart, or with millions of ids, stays as it is.
pub fn canonicalize_ids(words: &mut [u32]) {
    let bound = words[BOUND] as usize;
    let range = (4 * bound).next_power_of_two().clamp(LEAST_RANGE, GREATEST_RANGE);
    let Some((instructions, places)) = parse(words).filter(|_| 2 * bound < range) else { return };
    let code = instructions.iter().position(|inst| inst.opcode == Opcode::FUNCTION);
    let (declarations, code) = instructions.split_at(code.unwrap_or(instructions.len()));

    // Names and decorations come first, so they tell apart what is otherwise declared alike.
    let (mut hashes, mut numbers) = (vec![0; bound], Numbers::new(bound, range));
    for inst in declarations {
        let hash = content(inst, words, &places, &hashes);
        match (inst.result, inst.opcode) {
            (Some(id), _) => {
                hashes[id as usize] = hash;
                numbers.assign(id, hash as usize);
            }
            (None, Opcode::NAME | Opcode::DECORATE | Opcode::MEMBER_DECORATE) => {
                hashes[words[inst.words.start + 1] as usize] = hash;
            }
            _ => {}
        }
    }
    let contents: Vec<u32> = code.iter().map(|it| content(it, words, &places, &hashes)).collect();
    let mut next = 0;
    for (position, inst) in code.iter().enumerate() {
        let window = contents[position..].iter().take(WINDOW).fold(0, |hash, &it| mix(hash, it));
        if inst.opcode == Opcode::FUNCTION || (window >> 24).is_multiple_of(RUN) {
            next = window as usize;
        }
        if let Some(id) = inst.result {
            next = numbers.assign(id, next) + 1;
        }
    }
    places.iter().for_each(|&place| words[place] = numbers.new_ids[words[place] as usize]);
    words[BOUND] = numbers.new_ids.iter().max().map_or(1, |last| last + 1);
}

fn mix(hash: u32, word: u32) -> u32 {
    let product = u64::from(hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (product >> 32) as u32 ^ product as u32
}

/// A hash of an instruction, in which each id stands for the hash that it has so far.
fn content(inst: &Instruction, words: &[u32], places: &[usize], hashes: &[u32]) -> u32 {
    let mut ids = places[inst.ids.clone()].iter().peekable();
    inst.words.clone().fold(0, |hash, place| {
        let is_id = ids.next_if_eq(&&place).is_some();
        mix(hash, if is_id { hashes[words[place] as usize] } else { words[place] })
    })
}

/// The new ids that have been given out.
struct Numbers {
    new_ids: Vec<u32>,
    /// For each number itself if it is free, and else a later one to try.
    next_free: Vec<u32>,
}

impl Numbers {
    fn new(bound: usize, range: usize) -> Self {
        let mut next_free: Vec<u32> = (0..range as u32).collect();
        // No id is 0.
        next_free[0] = 1;
        Self { new_ids: vec![0; bound], next_free }
    }

    /// Gives an id the first free number from the wanted one on, and returns that.
    fn assign(&mut self, id: u32, wanted: usize) -> usize {
        let range = self.next_free.len();
        let mut number = wanted % range;
        while self.next_free[number] as usize != number {
            self.next_free[number] = self.next_free[self.next_free[number] as usize];
            number = self.next_free[number] as usize;
        }
        self.next_free[number] = ((number + 1) % range) as u32;
        self.new_ids[id as usize] = number as u32;
        number
    }
}

/// The instructions, and the place of each id in the module, in order.
fn parse(words: &[u32]) -> Option<(Vec<Instruction>, Vec<usize>)> {
    let (mut instructions, mut places, mut at) = (Vec::new(), Vec::new(), HEADER);
    // The literals that start an instruction of each set, and those of a case of each selector.
    let mut literals = FxHashMap::<u32, usize>::default();
    while let Some(&first) = words.get(at) {
        let (opcode, end) = (Opcode(first as u16), at + (first >> 16).max(1) as usize);
        let info = opcode.info()?;
        let start = at + 1 + usize::from(info.has_result_type()) + usize::from(info.has_result());
        let (operands, first_id) = (words.get(start..end)?, places.len());
        let result = info.has_result().then(|| words[start - 1]);
        places.extend(at + 1..start);
        let mut classify = |info: &rnir_ir::spv::Info, skipped: usize| {
            let visit = |kind: OperandKind, position| {
                places.extend(
                    (kind.category() == Category::Id).then_some(start + skipped + position),
                );
            };
            info.classify(&operands[skipped..], visit).ok()
        };
        match opcode {
            Opcode::CONSTANT | Opcode::SPEC_CONSTANT => {}
            Opcode::SPEC_CONSTANT_OP => classify(Opcode(operands[0] as u16).info()?, 1)?,
            Opcode::SWITCH => {
                let width = literals.get(&operands[0]).copied().unwrap_or(1);
                places.extend([start].into_iter().chain((start + 1..end).step_by(width + 1)));
            }
            Opcode::EXT_INST | Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => {
                let skipped = literals.get(&operands[0]).copied().unwrap_or(0);
                places.extend([start].into_iter().chain(start + 2 + skipped..end));
            }
            _ => classify(info, 0)?,
        }
        let count = match opcode {
            Opcode::TYPE_INT => (operands[0] == 64).then_some(2),
            Opcode::EXT_INST_IMPORT => {
                let name: Vec<u8> = operands.iter().flat_map(|word| word.to_le_bytes()).collect();
                leading_literals(&String::from_utf8_lossy(&name))
            }
            _ => info.has_result_type().then(|| literals.get(&words[at + 1]).copied()).flatten(),
        };
        literals.extend(result.zip(count));
        instructions.push(Instruction {
            opcode,
            words: at..end,
            result,
            ids: first_id..places.len(),
        });
        at = end;
    }
    Some((instructions, places))
}

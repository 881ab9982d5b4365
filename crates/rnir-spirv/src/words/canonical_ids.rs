//! Renumbers a module so that what it has in common with similar ones has the same bytes.
//!
//! The writer counts ids up, so one more instruction changes every id after it, and a compressor
//! finds no long matches between two variants of a shader. Here an id is a hash of its instruction
//! and of those that its operands come from, a few levels deep, so a difference spreads no further
//! than that. An instruction whose hash occurs more than once takes the number after that of the
//! one before it, which does not depend on how many of its kind came earlier.

use rnir_ir::spv::Opcode;
use rustc_hash::FxHashMap;

use super::{BOUND, Instruction, parse};

/// The ids of a module of ordinary size keep to two bytes.
const LEAST_RANGE: usize = 1 << 16;
/// Drivers need accept no larger bound.
const GREATEST_RANGE: usize = (1 << 22) - 1;
/// The levels of instructions that a hash covers. More of them compress no better.
const DEPTH: usize = 3;

/// Gives new ids to a module that [`write`](crate::write) has made. One with an instruction that the
/// grammar cannot take apart, or with millions of ids, stays as it is.
pub fn canonicalize_ids(words: &mut [u32]) {
    let bound = words[BOUND] as usize;
    let range = (4 * bound).next_power_of_two().clamp(LEAST_RANGE, GREATEST_RANGE);
    let Some((instructions, places)) = parse(words).filter(|_| 2 * bound < range) else { return };
    let code = instructions.iter().position(|inst| inst.opcode == Opcode::FUNCTION);
    let (declarations, code) = instructions.split_at(code.unwrap_or(instructions.len()));

    let (mut hashes, mut numbers) = (vec![0; bound], Numbers::new(bound, range));
    for inst in declarations {
        let hash = content(inst, words, &places, &hashes);
        // Names and decorations come first, so they tell apart what is otherwise declared alike.
        if matches!(inst.opcode, Opcode::NAME | Opcode::DECORATE | Opcode::MEMBER_DECORATE) {
            hashes[words[inst.words.start + 1] as usize] = hash;
        } else if let Some(id) = inst.result {
            hashes[id as usize] = hash;
            numbers.assign(id, hash as usize);
        }
    }
    let mut contents = Vec::new();
    for _ in 0..DEPTH {
        contents = code.iter().map(|inst| content(inst, words, &places, &hashes)).collect();
        for (inst, &hash) in code.iter().zip(&contents) {
            if let Some(id) = inst.result {
                hashes[id as usize] = hash;
            }
        }
    }
    let mut counts = FxHashMap::<u32, u32>::default();
    contents.iter().for_each(|&hash| *counts.entry(hash).or_default() += 1);
    let mut next = 0;
    for (inst, hash) in code.iter().zip(contents) {
        if counts[&hash] == 1 || inst.opcode == Opcode::FUNCTION {
            next = hash as usize;
        }
        next = inst.result.map_or(next, |id| numbers.assign(id, next) + 1);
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

//! A run of SPIR-V instructions, and an index that finds equal ones in it.

use std::ops::{Deref, DerefMut};

use hashbrown::HashTable;
use rnir_ir::spv::Opcode;
use smallvec::SmallVec;

use super::Id;

/// The operands of one instruction.
pub(super) type Words = SmallVec<[u32; 16]>;

/// Whole instructions, unless one was too long for its word count.
#[derive(Default)]
pub(super) struct Section {
    words: Vec<u32>,
    pub overflowed: bool,
}

impl Section {
    pub fn reset(&mut self) {
        self.words.clear();
        self.overflowed = false;
    }

    /// Adds an instruction whose operands are `head` and then `tail`.
    #[inline]
    pub fn add<const N: usize>(&mut self, opcode: Opcode, head: [u32; N], tail: &[u32]) {
        let count = 1 + N + tail.len();
        self.overflowed |= count > usize::from(u16::MAX);

        self.words.push(first_word(opcode, count));
        self.words.extend_from_slice(&head);
        // Most tails are too short to be worth a call to `memcpy`.
        match *tail {
            [] => {}
            [a] => self.words.push(a),
            [a, b] => self.words.extend_from_slice(&[a, b]),
            [a, b, c] => self.words.extend_from_slice(&[a, b, c]),
            _ => self.words.extend_from_slice(tail),
        }
    }

    /// Adds an instruction that ends in a string.
    pub fn add_text<const N: usize>(&mut self, opcode: Opcode, head: [u32; N], text: &str) {
        // A name that is cut short is still a name.
        let text = if text.len() > LONGEST_TEXT {
            &text[..text.floor_char_boundary(LONGEST_TEXT)]
        } else {
            text
        };
        self.words.push(first_word(opcode, 1 + N + text.len() / 4 + 1));
        self.words.extend_from_slice(&head);
        add_string(&mut self.words, text);
    }
}

pub(super) const LONGEST_TEXT: usize = 4 * 65_000;

impl Deref for Section {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.words
    }
}

impl DerefMut for Section {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }
}

#[inline]
fn first_word(opcode: Opcode, count: usize) -> u32 {
    (count as u32) << 16 | u32::from(opcode.0)
}

/// Appends a literal string with its closing zero.
#[inline]
pub(super) fn add_string(words: &mut impl Extend<u32>, text: &str) {
    let (whole, rest) = text.as_bytes().as_chunks();
    words.extend(whole.iter().copied().map(u32::from_le_bytes));
    words.extend([rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte))]);
}

/// An instruction of a [`Section`] that others may share.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    hash: u32,
    /// Where its operands start.
    operands: u32,
    opcode: Opcode,
    count: u16,
    result_type: Id,
    pub id: Id,
    /// The number of the block that holds it, if it is code.
    pub block: u32,
    /// The index of the region that it was written for, if it is code.
    pub region: u32,
}

/// Finds instructions of one [`Section`] by their opcode, result type and operands.
#[derive(Default)]
pub(super) struct Index {
    table: HashTable<Shared>,
}

impl Index {
    pub fn reset(&mut self) {
        // Clearing takes time by capacity, which one large module must not leave to all later ones.
        self.table.clear();
        self.table.shrink_to(1024, |shared| spread(shared.hash));
    }

    /// The entry for an instruction. A new one has the id 0. Whenever the caller gives an entry an
    /// id, the instruction must be in `section` by the next call.
    #[inline]
    pub fn entry(
        &mut self,
        section: &Section,
        opcode: Opcode,
        result_type: Id,
        operands: &[u32],
    ) -> &mut Shared {
        let new = Shared::new(opcode, result_type, operands);
        let equal = |known: &Shared| known.is(&new, section, operands);
        self.table
            .entry(spread(new.hash), equal, |known| spread(known.hash))
            .or_insert(new)
            .into_mut()
    }

    /// The entry for an instruction, if there is one.
    pub fn find(
        &self,
        section: &Section,
        opcode: Opcode,
        result_type: Id,
        operands: &[u32],
    ) -> Option<&Shared> {
        let wanted = Shared::new(opcode, result_type, operands);
        self.table.find(spread(wanted.hash), |known| known.is(&wanted, section, operands))
    }
}

impl Shared {
    #[inline]
    fn new(opcode: Opcode, result_type: Id, operands: &[u32]) -> Self {
        let mix = |hash: u32, &word: &u32| (hash.rotate_left(7) ^ word).wrapping_mul(0x9e37_79b1);
        let hash = operands.iter().fold(mix(opcode.0.into(), &result_type), mix);
        let count = operands.len() as u16;
        Self { hash, operands: 0, opcode, count, result_type, id: 0, block: 0, region: 0 }
    }

    /// Whether it is the instruction that `other` was made for, with those operands.
    #[inline]
    fn is(&self, other: &Self, section: &Section, operands: &[u32]) -> bool {
        (self.hash, self.opcode, self.count, self.result_type)
            == (other.hash, other.opcode, other.count, other.result_type)
            && section[self.operands as usize..].iter().zip(operands).all(|(a, b)| a == b)
    }

    /// Adds the instruction to the end of its section, under a new id.
    #[inline]
    pub fn write(&mut self, section: &mut Section, id: Id, operands: &[u32]) {
        match self.result_type {
            0 => section.add(self.opcode, [id], operands),
            result_type => section.add(self.opcode, [result_type, id], operands),
        }
        (self.id, self.operands) = (id, (section.len() - operands.len()) as u32);
    }
}

/// The table takes its bucket from the low bits and its tag from the top; a product's best are its high ones.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash.rotate_left(20))
}

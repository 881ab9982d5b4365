//! The bytes of a module as a header, instructions and strings.

use std::borrow::Cow;

use rnir_ir::Limits;
use rnir_ir::spv::Opcode;

use super::error::{beyond, ensure, error};
use super::{ReadError, Result};

const MAGIC: u32 = 0x0723_0203;
const NEWEST_MINOR_VERSION: u8 = 6;
pub(super) const HEADER_WORDS: usize = 5;

/// A module as words, and as little-endian bytes, in which its strings can be read in place.
type Loaded<'a> = (Cow<'a, [u32]>, Cow<'a, [u8]>);

/// Checks the header. It copies nothing if the bytes are aligned and in the host's order.
pub(super) fn load<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Loaded<'a>> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let swapped = match chunks.first().copied().map(u32::from_le_bytes) {
        Some(MAGIC) => false,
        Some(first) if first.swap_bytes() == MAGIC => true,
        _ => return Err(error!(NotSpirv, "the input does not start with SPIR-V's magic number")),
    };
    // Word offsets are kept in 32 bits.
    let most_bytes = limits.file_size.min(u32::MAX as usize);
    if bytes.len() > most_bytes {
        return Err(beyond("file_size", most_bytes));
    }
    ensure!(rest.is_empty(), "the file is cut short: {} bytes are no whole words", bytes.len());
    ensure!(chunks.len() >= HEADER_WORDS, "the file is cut short inside its header");

    let words: Cow<[u32]> = match bytemuck::try_cast_slice(bytes) {
        Ok(words @ [MAGIC, ..]) => Cow::Borrowed(words),
        _ if swapped => chunks.iter().copied().map(u32::from_be_bytes).collect(),
        _ => chunks.iter().copied().map(u32::from_le_bytes).collect(),
    };
    let mut bytes = Cow::Borrowed(bytes);
    if swapped {
        bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    }

    let input = Input::new(&words, &bytes);
    let (major, minor) = input.version();
    if major != 1 || minor > NEWEST_MINOR_VERSION {
        return Err(error!(
            Unsupported,
            "the module is SPIR-V {major}.{minor}, and rnir reads 1.0 to 1.{NEWEST_MINOR_VERSION}"
        ));
    }
    if input.id_bound() > limits.id_bound {
        return Err(beyond("id_bound", limits.id_bound as usize));
    }
    Ok((words, bytes))
}

/// One instruction.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub opcode: Opcode,
    /// The words after the first.
    pub operands: &'a [u32],
    /// The word offset of what follows.
    pub end: usize,
}

/// A module with a whole header, as words and as little-endian bytes.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    words: &'a [u32],
    bytes: &'a [u8],
}

impl<'a> Input<'a> {
    pub fn new(words: &'a [u32], bytes: &'a [u8]) -> Self {
        Self { words, bytes }
    }

    pub fn len(self) -> usize {
        self.words.len()
    }

    pub fn version(self) -> (u8, u8) {
        ((self.words[1] >> 16) as u8, (self.words[1] >> 8) as u8)
    }

    pub fn id_bound(self) -> u32 {
        self.words[3]
    }

    /// The instruction at an offset below [`len`](Self::len).
    #[inline(always)]
    pub fn instruction(self, at: usize) -> Result<Instruction<'a>> {
        let first = self.words[at];
        let end = at + (first >> 16) as usize;
        match self.words.get(at + 1..end) {
            Some(operands) => Ok(Instruction { opcode: Opcode(first as u16), operands, end }),
            None if end == at => Err(error!(Invalid, "the instruction has a length of zero")),
            None => Err(error!(Invalid, "the instruction runs past the end of the file")),
        }
    }

    /// Moves an offset past the instructions whose opcodes are below one, perhaps beyond the end of
    /// the module, and counts them.
    #[inline(always)]
    pub fn skip_below(self, opcode: Opcode, at: &mut usize) -> usize {
        let (mut next, mut count) = (*at, 0);
        while let Some(&first) = self.words.get(next)
            && (first as u16) < opcode.0
            && first >> 16 != 0
        {
            next += (first >> 16) as usize;
            count += 1;
        }
        *at = next;
        count
    }

    /// The string that starts at one of an instruction's operands, and the operands after it.
    #[inline(always)]
    pub fn string(self, inst: Instruction<'a>, start: usize) -> Result<(Cow<'a, str>, &'a [u32])> {
        let (bytes, rest) = self.string_bytes(inst, start)?;
        let text =
            str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        Ok((text, rest))
    }

    /// As [`string`](Self::string), whatever its encoding.
    #[inline(always)]
    pub fn string_bytes(
        self,
        inst: Instruction<'a>,
        start: usize,
    ) -> Result<(&'a [u8], &'a [u32])> {
        let operands = inst.operands.get(start..).unwrap_or_default();
        // The lowest byte that this marks in a word is the first that is zero.
        let zeros = |word: u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080;
        let last = operands.iter().position(|&word| zeros(word) != 0);
        let last = last.ok_or_else(|| error!(Invalid, "a string has no end"))?;
        let length = 4 * last + zeros(operands[last]).trailing_zeros() as usize / 8;
        let bytes = &self.bytes[4 * (inst.end - operands.len())..][..length];
        Ok((bytes, &operands[last + 1..]))
    }

    /// Blames an error on the instruction at an offset, if one starts there.
    pub fn locate(self, error: ReadError, at: usize) -> ReadError {
        match self.words.get(at) {
            Some(&first) if at >= HEADER_WORDS => error.at(at, Opcode(first as u16)),
            _ => error,
        }
    }
}

//! Work on the words of a module, for what the IR has no place for: ids, and code that is invalid.

mod canonical_ids;
mod salvage;

use std::ops::Range;

pub use canonical_ids::canonicalize_ids;
use rnir_ir::spv::{Category, Info, Opcode, OperandKind, leading_literals};
use rustc_hash::FxHashMap;
pub use salvage::salvage;

/// The words of the header, and the place of the id bound among them.
const HEADER: usize = 5;
const BOUND: usize = 3;

struct Instruction {
    opcode: Opcode,
    words: Range<usize>,
    result: Option<u32>,
    /// The part of the list of places that holds those of its ids, the result's too.
    ids: Range<usize>,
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
        let mut classify = |info: &Info, skipped: usize| {
            let visit = |kind: OperandKind, position| {
                places.extend(
                    (kind.category() == Category::Id).then_some(start + skipped + position),
                );
            };
            info.classify(&operands[skipped..], visit).ok()
        };
        match opcode {
            Opcode::CONSTANT | Opcode::SPEC_CONSTANT => {}
            Opcode::SPEC_CONSTANT_OP => classify(Opcode(*operands.first()? as u16).info()?, 1)?,
            Opcode::SWITCH => {
                let width = literals.get(operands.first()?).copied().unwrap_or(1);
                places.extend([start].into_iter().chain((start + 1..end).step_by(width + 1)));
            }
            Opcode::EXT_INST | Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => {
                let skipped = literals.get(operands.first()?).copied().unwrap_or(0);
                places.extend([start].into_iter().chain(start + 2 + skipped..end));
            }
            _ => classify(info, 0)?,
        }
        let count = match opcode {
            Opcode::TYPE_INT => (operands.first() == Some(&64)).then_some(2),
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

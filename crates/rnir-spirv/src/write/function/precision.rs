//! RelaxedPrecision.
//!
//! It belongs to a type, since a relaxed integer is extended from 16 bits by its type's sign. So an
//! instruction that is written in another type than its own is written at full precision.
//!
//! Glue has no flags. It is relaxed if it only moves relaxed values, so that a driver need not widen
//! them on the way, and relaxed glue is never shared with a use at full precision.

use rnir_ir::spv::{Decoration, Opcode};

use crate::write::decorations::Subject;
use crate::write::{Id, ModuleWriter};

/// The results that are decorated RelaxedPrecision so far.
#[derive(Default)]
pub(in crate::write) struct Relaxed(Vec<bool>);

impl Relaxed {
    pub fn reset(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.0.get(id as usize) == Some(&true)
    }

    /// Whether an instruction only moves components of relaxed values.
    pub fn covers_move(&self, opcode: Opcode, operands: &[u32]) -> bool {
        let sources = match opcode {
            Opcode::COMPOSITE_EXTRACT => &operands[..1],
            Opcode::VECTOR_SHUFFLE | Opcode::COMPOSITE_INSERT => &operands[..2],
            Opcode::COMPOSITE_CONSTRUCT if !operands.is_empty() => operands,
            _ => return false,
        };
        sources.iter().all(|&source| self.contains(source))
    }
}

impl ModuleWriter<'_> {
    pub(super) fn relax(&mut self, id: Id) {
        let marks = &mut self.relaxed.0;
        if marks.len() <= id as usize {
            marks.resize(id as usize + 64, false);
        }
        if !std::mem::replace(&mut marks[id as usize], true) {
            self.decorate(Subject::Id(id), Decoration::RELAXED_PRECISION, &[]);
        }
    }
}

//! Tells the words of an instruction apart by the grammar.

use std::fmt;

use super::{Category, Info, Operand, OperandKind, Quantifier};

/// Why the words of an instruction do not fit the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandMismatch {
    /// The words end where an operand of this kind must follow.
    Missing(OperandKind),
    /// Words are left after the last operand.
    Surplus,
    /// The grammar lacks this value or bit, so its parameters are unknown.
    Unknown(OperandKind, u32),
}

impl fmt::Display for OperandMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(kind) => write!(f, "an operand ({kind:?}) is missing"),
            Self::Surplus => f.write_str("there are too many operands"),
            Self::Unknown(kind, value) => write!(f, "{value} is not a known {kind:?}"),
        }
    }
}

impl std::error::Error for OperandMismatch {}

impl Info {
    /// Calls `visit` with the kind and the index of each word, in order. `words` are the operands
    /// after the result type and result, or the parameters of an enumerant. The value of an id
    /// is never looked at.
    pub fn classify(
        &self,
        words: &[u32],
        mut visit: impl FnMut(OperandKind, usize),
    ) -> Result<(), OperandMismatch> {
        let mut walk = OperandParser { words, at: 0, visit: &mut visit };
        walk.operands(self.operands())?;
        if walk.at == words.len() { Ok(()) } else { Err(OperandMismatch::Surplus) }
    }
}

struct OperandParser<'a> {
    words: &'a [u32],
    at: usize,
    visit: &'a mut dyn FnMut(OperandKind, usize),
}

impl OperandParser<'_> {
    fn operands(&mut self, operands: &[Operand]) -> Result<(), OperandMismatch> {
        for &Operand(kind, quantifier) in operands {
            if quantifier == Quantifier::One || self.at < self.words.len() {
                self.operand(kind)?;
            }
            while quantifier == Quantifier::Many && self.at < self.words.len() {
                self.operand(kind)?;
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind) -> Result<(), OperandMismatch> {
        use OperandKind::{IdRef, LiteralInteger};
        match (kind, kind.category()) {
            (OperandKind::PairLiteralIntegerIdRef, _) => self.pair(LiteralInteger, IdRef)?,
            (OperandKind::PairIdRefLiteralInteger, _) => self.pair(IdRef, LiteralInteger)?,
            (OperandKind::PairIdRefIdRef, _) => self.pair(IdRef, IdRef)?,
            (OperandKind::LiteralString, _) => {
                while !self.word(kind)?.to_le_bytes().contains(&0) {}
            }
            (_, Category::ValueEnum) => {
                let value = self.word(kind)?;
                self.parameters(kind, value)?;
            }
            (_, Category::BitEnum) => {
                let mut mask = self.word(kind)?;
                while mask != 0 {
                    self.parameters(kind, 1 << mask.trailing_zeros())?;
                    mask &= mask - 1;
                }
            }
            _ => _ = self.word(kind)?,
        }
        Ok(())
    }

    fn pair(&mut self, first: OperandKind, second: OperandKind) -> Result<(), OperandMismatch> {
        self.operand(first)?;
        self.operand(second)
    }

    fn parameters(&mut self, kind: OperandKind, value: u32) -> Result<(), OperandMismatch> {
        let info = kind.enumerant(value).ok_or(OperandMismatch::Unknown(kind, value))?;
        self.operands(info.operands())
    }

    fn word(&mut self, kind: OperandKind) -> Result<u32, OperandMismatch> {
        let word = *self.words.get(self.at).ok_or(OperandMismatch::Missing(kind))?;
        (self.visit)(kind, self.at);
        self.at += 1;
        Ok(word)
    }
}

/// For an extended instruction set that is carried without a grammar, the number of literals that
/// each instruction starts with. All operands after those are ids.
pub fn leading_literals(set: &str) -> Option<usize> {
    const FAMILIES: [(&str, usize); 4] = [
        ("SPV_AMD_", 0),
        ("TOSA.", 0),
        ("Arm.MotionEngine.", 0),
        ("Arm.ExperimentalMLOperations.", 1),
    ];
    FAMILIES.iter().find(|(family, _)| set.starts_with(family)).map(|&(_, count)| count)
}

//! How freely each float instruction may be rewritten.

use rnir_ir::spv::{Decoration, ExecutionMode, fp_fast_math_mode as fast};
use rnir_ir::{AluOp, EntryMode, Flags, Module, Operand, Type};

use crate::read::decorations::Remark;
use crate::read::error::error;
use crate::read::{Context, Result};

const SPECIAL_VALUES: Flags = Flags::KEEP_SIGNED_ZERO.union(Flags::KEEP_INF).union(Flags::KEEP_NAN);
const REWRITES: Flags =
    Flags::NO_CONTRACT.union(Flags::NO_REASSOC).union(Flags::NO_RECIP).union(Flags::NO_TRANSFORM);

/// The restrictions that a fast-math mask does not lift.
fn restrictions(mask: u32) -> Flags {
    const LIFTS: [(u32, Flags); 7] = [
        (fast::NOT_NAN, Flags::KEEP_NAN),
        (fast::NOT_INF, Flags::KEEP_INF),
        (fast::NSZ, Flags::KEEP_SIGNED_ZERO),
        (fast::ALLOW_RECIP, Flags::NO_RECIP),
        (fast::ALLOW_CONTRACT, Flags::NO_CONTRACT),
        (fast::ALLOW_REASSOC, Flags::NO_REASSOC),
        (fast::ALLOW_TRANSFORM, Flags::NO_TRANSFORM),
    ];
    let kept = LIFTS.into_iter().filter(|&(bit, _)| mask & (bit | fast::FAST) == 0);
    kept.map(|(_, flag)| flag).collect()
}

/// What a module asks of all its float code, for 16, 32 and 64 bits. Entry points can share
/// functions, so what one of them asks holds for all.
#[derive(Default)]
pub(in crate::read) struct FloatDefaults {
    /// What an FPFastMathMode decoration overrides.
    by_mode: [Flags; 3],
    /// The sizes that have an FPFastMathDefault.
    stated: [bool; 3],
    /// What holds whatever the decorations say.
    always: [Flags; 3],
    is_restricted: bool,
}

fn slot(bits: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&size| size == bits)
}

impl FloatDefaults {
    /// Makes equal expressions give equal bits in every shader, as an Invariant output needs.
    pub fn keep_invariant(&mut self) {
        self.always.iter_mut().for_each(|flags| *flags |= REWRITES);
        self.is_restricted = true;
    }

    pub fn obey(&mut self, module: &Module, mode: &EntryMode) {
        match (mode.mode, &mode.operands[..]) {
            (ExecutionMode::SIGNED_ZERO_INF_NAN_PRESERVE, &[Operand::Literal(bits)]) => {
                slot(bits).into_iter().for_each(|slot| self.by_mode[slot] |= SPECIAL_VALUES);
            }
            // Identities of real numbers would skip a flush, or round another way.
            (
                ExecutionMode::DENORM_FLUSH_TO_ZERO | ExecutionMode::ROUNDING_MODE_RTZ,
                &[Operand::Literal(bits)],
            ) => slot(bits).into_iter().for_each(|slot| self.always[slot] |= Flags::NO_TRANSFORM),
            (
                ExecutionMode::FP_FAST_MATH_DEFAULT,
                &[Operand::Type(ty), Operand::Constant(mask, _)],
            ) => {
                if let Some(slot) = slot(ty.bits()) {
                    self.by_mode[slot] |= restrictions(module.as_u32(mask).unwrap_or_default());
                    self.stated[slot] = true;
                }
            }
            _ => return,
        }
        self.is_restricted = true;
    }

    fn of(&self, ty: Type, decorated: Option<Flags>) -> Flags {
        let Some(slot) = slot(ty.bits()) else { return Flags::empty() };
        // Once any size has a default, the others allow nothing.
        let is_left_out = self.stated.contains(&true) && !self.stated[slot];
        let by_mode = if is_left_out { restrictions(0) } else { self.by_mode[slot] };
        decorated.unwrap_or(by_mode) | self.always[slot]
    }
}

impl Context<'_> {
    /// The marks of the ALU instruction that defines an id, given its result and first operand.
    #[inline(always)]
    pub(super) fn alu_flags(&mut self, id: u32, op: AluOp, types: [Type; 2]) -> Result<Flags> {
        if self.facts.floats.is_restricted || self.has_notes(id) {
            return self.restricted_flags(id, op, types);
        }
        Ok(Flags::empty())
    }

    #[inline(never)]
    fn restricted_flags(&mut self, id: u32, op: AluOp, types: [Type; 2]) -> Result<Flags> {
        let (mut flags, decorated) = (self.flags(id), self.stated_restrictions(id)?);
        for (ty, class) in types.into_iter().zip([op.result_class(), op.operand_class(0)]) {
            if class == rnir_ir::AluClass::Float {
                flags |= self.facts.floats.of(ty, decorated);
            }
        }
        Ok(flags)
    }

    /// The restrictions of an id's FPFastMathMode decoration, if it has one.
    pub(in crate::read) fn stated_restrictions(&mut self, id: u32) -> Result<Option<Flags>> {
        let mask = self.decoration(id, Decoration::FP_FAST_MATH_MODE)?;
        Ok(mask.map(restrictions))
    }

    /// The conversion between floats that rounds as an id's decorations say.
    pub(super) fn float_conversion(&mut self, id: u32) -> Result<AluOp> {
        match self.decoration(id, Decoration::FP_ROUNDING_MODE)? {
            None => Ok(AluOp::F2f),
            Some(0) => Ok(AluOp::F2fRtne),
            Some(1) => Ok(AluOp::F2fRtz),
            Some(_) => Err(error!(Unsupported, "shaders round only to even or toward zero")),
        }
    }

    /// The first parameter of one of an id's decorations, or zero if it takes none.
    pub(in crate::read) fn decoration(
        &mut self,
        id: u32,
        wanted: Decoration,
    ) -> Result<Option<u32>> {
        let mut found = None;
        self.for_each_remark(id, |_, _, remark| {
            if let Remark::Decoration(what) = remark
                && what.decoration == wanted
            {
                found = Some(what.parameters.first().copied().unwrap_or_default());
            }
            Ok(())
        })?;
        Ok(found)
    }
}

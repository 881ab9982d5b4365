//! Names and decorations. They come before what they speak of, so each id collects notes of where
//! they stand, and its definition reads them.

use rnir_ir::spv::{BuiltIn, Decoration, Opcode};
use rnir_ir::{Annotation, Attributes, Flags, Generic, Name, Qualifiers};

use super::error::{ensure, error, operands};
use super::input::Instruction;
use super::{Context, Result};

const WHOLE: u32 = u32::MAX;

/// A name or decoration of one id, in a list that runs from the newest to the oldest.
#[derive(Clone, Copy)]
pub(super) struct Note {
    /// The word offset of the instruction.
    at: u32,
    /// The member that it speaks of, or [`WHOLE`].
    member: u32,
    /// As [`Entry::notes`](super::ids::Entry).
    older: u32,
}

/// What a note says.
#[derive(Clone, Copy)]
pub(super) enum Remark<'a> {
    Name(Name),
    Decoration(Decorated<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Decorated<'a> {
    pub decoration: Decoration,
    pub parameters: &'a [u32],
    inst: Instruction<'a>,
}

impl Decorated<'_> {
    /// The only parameter.
    #[inline]
    pub fn number(self) -> Result<u32> {
        match *self.parameters {
            [number] => Ok(number),
            _ => Err(error!(Invalid, "the decoration {} takes one number", self.decoration)),
        }
    }

    /// Whether the parameters are ids.
    pub fn has_ids(self) -> bool {
        self.inst.opcode == Opcode::DECORATE_ID
    }
}

#[inline(always)]
fn flag_of(decoration: Decoration) -> Option<Flags> {
    Some(match decoration {
        Decoration::RELAXED_PRECISION => Flags::RELAXED_PRECISION,
        Decoration::NON_UNIFORM => Flags::NON_UNIFORM,
        Decoration::NO_CONTRACTION => Flags::EXACT,
        Decoration::NO_SIGNED_WRAP => Flags::NO_SIGNED_WRAP,
        Decoration::NO_UNSIGNED_WRAP => Flags::NO_UNSIGNED_WRAP,
        _ => return None,
    })
}

impl<'a> Context<'a> {
    /// Notes an OpName or OpDecorate.
    #[inline(always)]
    pub(super) fn note_whole(&mut self, inst: Instruction) -> Result {
        operands!([target, first, ..] = inst.operands);
        if inst.opcode != Opcode::NAME {
            self.mark(target, Decoration(first))?;
        }
        self.note(target, self.at as u32, WHOLE)
    }

    /// Notes an OpMemberName or OpMemberDecorate.
    #[inline(always)]
    pub(super) fn note_member(&mut self, inst: Instruction) -> Result {
        operands!([target, member, _, ..] = inst.operands);
        ensure!(member != WHOLE, "no struct has a member {member}");
        self.note(target, self.at as u32, member)
    }

    /// Gives the decorations of a group to an id, or to one of its members.
    pub(super) fn apply_group(&mut self, group: u32, target: u32, member: Option<u32>) -> Result {
        let (mut next, mut offsets) = (self.scratch.ids.get(group).notes, Vec::new());
        while let Some(note) = self.older_note(&mut next) {
            self.spend(1)?;
            let opcode = self.input.instruction(note.at as usize)?.opcode;
            offsets.extend((note.member == WHOLE && opcode != Opcode::NAME).then_some(note.at));
        }
        for at in offsets.into_iter().rev() {
            self.note(target, at, member.unwrap_or(WHOLE))?;
        }
        if member.is_none() {
            let flags = self.flags(group);
            self.scratch.ids.get_mut(target)?.flags |= flags;
        }
        Ok(())
    }

    #[inline(always)]
    fn note(&mut self, target: u32, at: u32, member: u32) -> Result {
        let entry = self.scratch.ids.get_mut(target)?;
        self.scratch.notes.push(Note { at, member, older: entry.notes });
        entry.notes = self.scratch.notes.len() as u32;
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self, target: u32, decoration: Decoration) -> Result {
        if let Some(flag) = flag_of(decoration) {
            self.scratch.ids.get_mut(target)?.flags |= flag;
        }
        Ok(())
    }

    #[inline(always)]
    fn older_note(&self, next: &mut u32) -> Option<Note> {
        let note = *self.scratch.notes.get((*next as usize).wrapping_sub(1))?;
        *next = note.older;
        Some(note)
    }

    #[inline(always)]
    pub(super) fn has_notes(&self, id: u32) -> bool {
        self.scratch.ids.get(id).notes != 0
    }

    /// Visits what is said of an id, with the member that it is said of, from the last remark in
    /// the file to the first. An error is blamed on the remark.
    #[inline(always)]
    pub(super) fn for_each_remark(
        &mut self,
        id: u32,
        mut visit: impl FnMut(&mut Self, Option<u32>, Remark<'a>) -> Result,
    ) -> Result {
        let (at, mut next) = (self.at, self.scratch.ids.get(id).notes);
        while let Some(note) = self.older_note(&mut next) {
            self.at = note.at as usize;
            let remark = self.remark()?;
            visit(self, (note.member != WHOLE).then_some(note.member), remark)?;
        }
        self.at = at;
        Ok(())
    }

    #[inline(always)]
    fn remark(&mut self) -> Result<Remark<'a>> {
        let inst = self.input.instruction(self.at)?;
        let start = match inst.opcode {
            Opcode::NAME => return self.name_at(inst, 1).map(Remark::Name),
            Opcode::MEMBER_NAME => return self.name_at(inst, 2).map(Remark::Name),
            Opcode::DECORATE | Opcode::DECORATE_ID | Opcode::DECORATE_STRING => 1,
            _ => 2,
        };
        operands!([decoration, ref parameters @ ..] = &inst.operands[start..]);
        Ok(Remark::Decoration(Decorated { decoration: Decoration(decoration), parameters, inst }))
    }

    /// Interns the string that starts at an operand.
    pub(super) fn name_at(&mut self, inst: Instruction<'a>, start: usize) -> Result<Name> {
        Ok(self.module.intern_name(&self.input.string(inst, start)?.0))
    }

    /// Applies a decoration that variables, members and parameters have in common.
    #[inline]
    pub(super) fn attribute(&mut self, to: &mut Attributes, what: Decorated<'a>) -> Result {
        match what.decoration {
            Decoration::LOCATION => to.location = Some(what.number()?),
            Decoration::COMPONENT => to.component = Some(what.number()?),
            Decoration::BUILT_IN => to.built_in = Some(BuiltIn(what.number()?)),
            decoration => match Qualifiers::from_decoration(decoration) {
                Some(qualifier) => to.qualifiers |= qualifier,
                None => self.annotate(&mut to.annotations, what)?,
            },
        }
        Ok(())
    }

    /// Gives a generic instruction or constant the decorations of its id that have no other place.
    /// Those with ids are only hints.
    pub(super) fn annotate_result(&mut self, id: u32, generic: &mut Generic) -> Result {
        let has_a_place = |decoration| {
            flag_of(decoration).is_some()
                || matches!(decoration, Decoration::FP_FAST_MATH_MODE | Decoration::BUILT_IN)
        };
        self.for_each_remark(id, |this, _, remark| match remark {
            Remark::Decoration(what) if !what.has_ids() && !has_a_place(what.decoration) => {
                this.annotate(&mut generic.annotations, what)
            }
            _ => Ok(()),
        })
    }

    /// Keeps a decoration that the IR has no field for, in the order of the file.
    pub(super) fn annotate(&mut self, list: &mut Vec<Annotation>, what: Decorated<'a>) -> Result {
        let decoration = what.decoration;
        let info = decoration.info();
        let info = info.ok_or_else(|| error!(Unsupported, "decoration {decoration} is unknown"))?;
        let operands = self.static_operands(info, what.inst, what.parameters)?;
        self.spend(list.len() + what.parameters.len())?;
        list.insert(0, Annotation { decoration, operands });
        Ok(())
    }
}

//! The long tail: instructions, types and constants that are decoded by the grammar alone.

use rnir_ir::spv::{Category, Info, Opcode, OperandKind, OperandMismatch, leading_literals};
use rnir_ir::{Flags, Generic, Name, Op, Operand, Type, Value};
use smallvec::SmallVec;

use super::error::{ensure, error, operands};
use super::ids::{Definition, Typed};
use super::input::Instruction;
use super::{Context, Result};

pub(super) type Values = SmallVec<[Value; 8]>;

/// What the grammar says of an opcode.
pub(super) fn grammar(opcode: Opcode) -> Result<&'static Info> {
    opcode.info().ok_or_else(|| error!(Unsupported, "the opcode is not in the SPIR-V grammar"))
}

impl<'a> Context<'a> {
    /// The operands of a type, decoration or execution mode. `words` end the instruction.
    pub(super) fn static_operands(
        &mut self,
        info: &Info,
        inst: Instruction<'a>,
        words: &[u32],
    ) -> Result<Vec<Operand>> {
        self.decode(info, inst, words, |this, id| match this.definition(id) {
            Definition::Value(Typed { value, ty }, _) if value.is_constant() => {
                Ok(Operand::Constant(value, ty))
            }
            _ => this.global(id).map(Operand::Variable),
        })
    }

    /// An operation on the values that `resolve` finds for its ids, and those values.
    pub(super) fn operation(
        &mut self,
        opcode: Opcode,
        inst: Instruction<'a>,
        words: &[u32],
        resolve: fn(&mut Self, u32) -> Result<Typed>,
    ) -> Result<(Generic, Values)> {
        let mut args = Values::new();
        let operands = self.decode(grammar(opcode)?, inst, words, |this, id| {
            let arg = resolve(this, id)?;
            args.push(arg.value);
            Ok(Operand::Arg(arg.ty))
        })?;
        Ok((Generic::new(opcode, operands), args))
    }

    /// Reads an instruction of a function as it is written.
    #[inline(never)]
    pub(super) fn generic_instruction(&mut self, inst: Instruction<'a>) -> Result {
        let info = grammar(inst.opcode)?;
        let defines_no_value = info.has_result() && !info.has_result_type();
        ensure!(!defines_no_value, "the instruction may not stand inside a block");
        let (result, words) = match *inst.operands {
            [ty, id, ref words @ ..] if info.has_result() => (Some((self.ty(ty)?, id)), words),
            _ => (None, inst.operands),
        };
        ensure!(result.is_some() == info.has_result(), "the instruction lacks its result");
        let (generic, args) = self.operation(inst.opcode, inst, words, Self::typed)?;
        self.emit_generic(generic, result, &args)
    }

    /// Reads an OpExtInst as it is written.
    pub(super) fn generic_extended(&mut self, set: Name, inst: Instruction<'a>) -> Result {
        operands!([ty, id, _, ref words @ ..] = inst.operands);
        let count = 1 + leading_literals(self.module.text(set)).unwrap_or(0);
        ensure!(words.len() >= count, "the instruction lacks an operand");
        let (literals, ids) = words.split_at(count);
        let mut generic =
            Generic::new(Opcode::EXT_INST, literals.iter().copied().map(Operand::Literal));
        generic.set = Some(set);
        let mut args = Values::new();
        for &id in ids {
            generic.operands.push(self.id_operand(id, |this, id| {
                let arg = this.typed(id)?;
                args.push(arg.value);
                Ok(Operand::Arg(arg.ty))
            })?);
        }
        self.emit_generic(generic, Some((self.ty(ty)?, id)), &args)
    }

    /// Reads an instruction that ends the invocation.
    pub(super) fn generic_terminator(&mut self, inst: Instruction<'a>) -> Result {
        let (generic, args) = self.operation(inst.opcode, inst, inst.operands, Self::typed)?;
        let op = Op::GenericTerminator(self.module.intern_generic(generic));
        self.end_region(op, &args);
        Ok(())
    }

    fn emit_generic(
        &mut self,
        mut generic: Generic,
        result: Option<(Type, u32)>,
        args: &[Value],
    ) -> Result {
        if let Some((_, id)) = result {
            self.annotate_result(id, &mut generic)?;
        }
        let op = Op::Generic(self.module.intern_generic(generic));
        match result {
            Some((ty, id)) if !ty.is_void() => {
                let flags = self.flags(id) | self.stated_restrictions(id)?.unwrap_or_default();
                self.emit_result(id, op, ty, flags, args)
            }
            _ => {
                self.emit_effect(op, Flags::empty(), args)?;
                result.map_or(Ok(()), |(_, id)| self.define(id, Definition::Other))
            }
        }
    }

    fn decode(
        &mut self,
        info: &Info,
        inst: Instruction<'a>,
        words: &[u32],
        mut value: impl FnMut(&mut Self, u32) -> Result<Operand>,
    ) -> Result<Vec<Operand>> {
        let mut kinds = SmallVec::<[OperandKind; 16]>::new();
        info.classify(words, |kind, _| kinds.push(kind)).map_err(|mismatch| match mismatch {
            OperandMismatch::Unknown(..) => error!(Unsupported, "{mismatch}"),
            _ => error!(Invalid, "{mismatch}"),
        })?;
        let (mut operands, mut rest) = (Vec::with_capacity(words.len()), words);
        while let [word, ref after @ ..] = *rest {
            let kind = kinds[words.len() - rest.len()];
            if kind == OperandKind::LiteralString {
                let (text, after) = self.input.string(inst, inst.operands.len() - rest.len())?;
                operands.push(Operand::Text(self.module.intern_name(&text)));
                rest = after;
                continue;
            }
            operands.push(match kind.category() {
                Category::Id => self.id_operand(word, &mut value)?,
                _ => Operand::Literal(word),
            });
            rest = after;
        }
        Ok(operands)
    }

    fn id_operand(
        &mut self,
        id: u32,
        value: impl FnOnce(&mut Self, u32) -> Result<Operand>,
    ) -> Result<Operand> {
        match self.definition(id) {
            Definition::Type(ty) | Definition::ForwardPointer(ty) => Ok(Operand::Type(ty)),
            Definition::Function(function) => Ok(Operand::Function(function)),
            Definition::String(_) => self.string(id).map(Operand::String),
            _ => value(self, id),
        }
    }
}

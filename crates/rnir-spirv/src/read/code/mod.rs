//! The instructions inside blocks.

mod alu;
mod composites;
mod emit;
mod floats;
mod images;
mod lines;
mod memory;
mod synchronization;

use std::ops::Range;

use rnir_ir::spv::Opcode;
use rnir_ir::{
    AluOp, Flags, IndicesId, Intrinsic, IntrinsicClass as Class, LocationId, Op, Type, ValueKind,
};

pub(super) use self::floats::FloatDefaults;

use super::error::operands;

use super::ids::{Definition, Set};
use super::input::Instruction;
use super::{Context, Result};

impl<'a> Context<'a> {
    /// Appends the instructions between two word offsets to the current region.
    #[inline(never)]
    pub(super) fn read_instructions(
        &mut self,
        Range { start: mut at, end }: Range<usize>,
    ) -> Result {
        self.location = LocationId::NONE;
        while at < end {
            self.at = at;
            let inst = self.input.instruction(at)?;
            self.instruction(inst)?;
            at = inst.end;
        }
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, inst: Instruction<'a>) -> Result {
        let words = inst.operands;
        match inst.opcode {
            Opcode::LOAD => self.load(inst),
            Opcode::STORE => self.store(inst),
            Opcode::ACCESS_CHAIN
            | Opcode::IN_BOUNDS_ACCESS_CHAIN
            | Opcode::PTR_ACCESS_CHAIN
            | Opcode::IN_BOUNDS_PTR_ACCESS_CHAIN => self.access_chain(inst),
            Opcode::VARIABLE => self.variable(inst, true),
            Opcode::COMPOSITE_EXTRACT => self.extract(inst),
            Opcode::COMPOSITE_CONSTRUCT => self.construct(inst),
            Opcode::COMPOSITE_INSERT => self.insert(inst),
            Opcode::VECTOR_SHUFFLE => self.shuffle(inst),
            Opcode::VECTOR_TIMES_SCALAR => self.vector_times_scalar(inst),
            Opcode::SELECT => self.select(inst),
            Opcode::BITCAST => self.bitcast(inst),
            Opcode::EXT_INST => self.extended(inst),
            Opcode::FUNCTION_CALL => self.call(words),
            Opcode::LINE => self.line(words),
            // The walk over the blocks reads these.
            Opcode::PHI | Opcode::SELECTION_MERGE | Opcode::LOOP_MERGE => Ok(()),
            opcode => match AluOp::from_spirv(opcode.0) {
                Some(op) => self.core_alu(op, inst),
                None => self.rare_instruction(inst),
            },
        }
    }

    #[inline(never)]
    fn rare_instruction(&mut self, inst: Instruction<'a>) -> Result {
        let (opcode, words) = (inst.opcode, inst.operands);
        if let Some(op) = AluOp::from_spirv_swapped(opcode.0) {
            return self.swapped_comparison(op, inst);
        }
        let understood = match opcode {
            Opcode::NOP | Opcode::LIFETIME_START | Opcode::LIFETIME_STOP => true,
            Opcode::NO_LINE => {
                self.no_line();
                true
            }
            Opcode::UNDEF | Opcode::POISON_KHR => return self.undef(words),
            Opcode::UNTYPED_VARIABLE_KHR => return self.variable(inst, true),
            Opcode::EXT_INST_WITH_FORWARD_REFS_KHR => return self.extended(inst),
            Opcode::COPY_OBJECT => return self.copy_object(words),
            Opcode::COPY_LOGICAL => return self.copy_logical(words),
            Opcode::ARRAY_LENGTH if self.result_is(words, |ty| ty.bits() != 64) => {
                return self.array_length_of(words);
            }
            Opcode::IMAGE_TEXEL_POINTER => return self.texel_pointer(words),
            Opcode::SAMPLED_IMAGE => return self.handle(Intrinsic::SampledImage, words),
            Opcode::IMAGE => return self.handle(Intrinsic::ImageOf, words),
            Opcode::COPY_MEMORY => self.copy_memory(words)?,
            Opcode::CONVERT_U_TO_PTR => self.integer_to_pointer(words)?,
            Opcode::COMPOSITE_CONSTRUCT_REPLICATE_EXT => self.replicate(words)?,
            Opcode::I_ADD_CARRY => self.pair([AluOp::Iadd, AluOp::UaddCarry], words)?,
            Opcode::I_SUB_BORROW => self.pair([AluOp::Isub, AluOp::UsubBorrow], words)?,
            Opcode::U_MUL_EXTENDED => self.pair([AluOp::Imul, AluOp::UmulHigh], words)?,
            Opcode::S_MUL_EXTENDED => self.pair([AluOp::Imul, AluOp::ImulHigh], words)?,
            _ => match Intrinsic::from_opcode(opcode)
                .map(|intrinsic| (intrinsic, intrinsic.class()))
            {
                // The derivatives of vectors that only a generic type can hold.
                Some((_, Class::Derivative)) if self.result_is(words, |ty| !ty.is_numeric()) => {
                    false
                }
                Some((intrinsic, Class::Derivative | Class::Other)) => {
                    self.plain_intrinsic(intrinsic, words)?
                }
                Some((intrinsic, Class::Barrier)) => self.barrier(intrinsic, words)?,
                _ => self.image_instruction(inst)? || self.atomic(inst)? || self.subgroup(inst)?,
            },
        };
        if understood { Ok(()) } else { self.generic_instruction(inst) }
    }

    fn result_is(&self, words: &[u32], holds: impl FnOnce(Type) -> bool) -> bool {
        words.first().is_some_and(|&ty| self.ty(ty).is_ok_and(holds))
    }

    /// Reads an instruction whose operands are an intrinsic's sources.
    /// An intrinsic that is one instruction with the same operands.
    fn plain_intrinsic(&mut self, intrinsic: Intrinsic, words: &[u32]) -> Result<bool> {
        let op = Op::Intrinsic(intrinsic, IndicesId::ZERO);
        if intrinsic.result() == ValueKind::Void {
            let args = self.values(words)?;
            self.emit_effect(op, Flags::empty(), &args)?;
        } else {
            operands!([ty, id, ref sources @ ..] = words);
            self.emit_on_ids(id, op, self.value_type(ty)?, sources)?;
        }
        Ok(true)
    }

    fn extended(&mut self, inst: Instruction<'a>) -> Result {
        operands!([_, _, set, _, ..] = inst.operands);
        match self.definition(set) {
            Definition::Set(Set::Glsl) => self.glsl(inst),
            Definition::Set(Set::Generic(name)) => self.generic_extended(name, inst),
            _ => self.debug_instruction(inst.operands, true),
        }
    }

    fn call(&mut self, words: &[u32]) -> Result {
        operands!([ty, id, callee, ref ids @ ..] = words);
        let (ty, callee) = (self.ty(ty)?, self.function(callee)?);
        let mut args = self.values(ids)?;
        for (position, arg) in args.iter_mut().enumerate() {
            if let Some(param) = self.module.function(callee).params.get(position) {
                *arg = self.fit_address(*arg, param.ty);
            }
        }
        if ty.is_void() {
            self.emit_effect(Op::Call(callee), Flags::empty(), &args)?;
            return self.define(id, Definition::Other);
        }
        self.emit_result(id, Op::Call(callee), ty, self.flags(id), &args)
    }
}

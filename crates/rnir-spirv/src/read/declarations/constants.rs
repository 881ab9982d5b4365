//! Constants and specialization constants.

use rnir_ir::spv::{BuiltIn, Decoration, Opcode};
use rnir_ir::{Generic, Operand, Type, Value};

use crate::read::decorations::Remark;
use crate::read::error::{beyond, ensure, error, operands, refused};
use crate::read::generic::{Values, grammar};
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// The bits of a literal number of a type, zero-extended.
#[inline]
pub(in crate::read) fn literal(ty: Type, words: &[u32]) -> Result<u64> {
    match (ty.bits(), words) {
        (8..=32, &[word]) if ty.is_scalar() => Ok((word & u32::MAX >> (32 - ty.bits())).into()),
        (64, &[low, high]) if ty.is_scalar() => Ok(u64::from(high) << 32 | u64::from(low)),
        _ => Err(error!(Invalid, "a number of {} words does not suit its type", words.len())),
    }
}

impl<'a> Context<'a> {
    pub(super) fn scalar_constant(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, ref words @ ..] = inst.operands);
        let ty = self.ty(ty)?;
        if ty.is_numeric() {
            let value = self.module.const_bits(ty, &[literal(ty, words)?]);
            return self.define_global(id, ty, value);
        }
        ensure!(self.is_generic(ty), "the constant's type is no number");
        let generic = Generic::new(inst.opcode, words.iter().copied().map(Operand::Literal));
        let generic = self.module.intern_generic(generic);
        let value = self.module.const_operation(ty, generic, &[]);
        self.define_constant(id, ty, value)
    }

    pub(super) fn composite_constant(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, ref ids @ ..] = inst.operands);
        let ty = self.ty(ty)?;
        if self.has_open_size(ty) {
            return self.constant_operation(ty, id, inst.opcode, inst, ids);
        }
        let mut parts = Values::new();
        for (index, &part) in ids.iter().enumerate() {
            parts.push(self.constant_part(ty, index as u32, part)?);
        }
        let fits = self.module.part_count(ty) == Some(ids.len() as u32);
        ensure!(fits, "the constant's type does not have {} parts", ids.len());
        let value = self.module.const_composite(ty, &parts);
        self.define_constant(id, ty, value)
    }

    #[inline]
    fn constant_part(&self, whole: Type, index: u32, id: u32) -> Result<Value> {
        let part = self.constant(id)?;
        let fits = self.module.part_type(whole, index).is_some_and(|ty| ty.same_shape(part.ty));
        ensure!(fits, "%{id} does not have the type of part {index} of the constant");
        Ok(part.value)
    }

    /// Reads a constant other than a number or a composite.
    pub(super) fn other_constant(&mut self, inst: Instruction<'a>) -> Result {
        ensure!(grammar(inst.opcode)?.has_result(), "the instruction continues no constant");
        operands!([ty, id, ref words @ ..] = inst.operands);
        let ty = self.value_type(ty)?;
        let truth = |true_opcode| {
            ensure!(ty == Type::BOOL && words.is_empty(), "a truth value is a plain bool");
            Ok(inst.opcode == true_opcode)
        };
        let value = match inst.opcode {
            Opcode::CONSTANT_TRUE | Opcode::CONSTANT_FALSE => {
                self.module.const_bool(truth(Opcode::CONSTANT_TRUE)?)
            }
            Opcode::CONSTANT_NULL => self.module.const_null(ty),
            Opcode::SPEC_CONSTANT_TRUE | Opcode::SPEC_CONSTANT_FALSE => {
                self.spec_constant(id, ty, truth(Opcode::SPEC_CONSTANT_TRUE)?.into())?
            }
            Opcode::SPEC_CONSTANT if !self.is_generic(ty) => {
                self.spec_constant(id, ty, literal(ty, words)?)?
            }
            Opcode::SPEC_CONSTANT | Opcode::SPEC_CONSTANT_DATA_KHR | Opcode::GRAPH_CONSTANT_ARM => {
                let mut generic =
                    Generic::new(inst.opcode, words.iter().copied().map(Operand::Literal));
                self.annotate_result(id, &mut generic)?;
                let generic = self.module.intern_generic(generic);
                let value = self.module.const_operation(ty, generic, &[]);
                self.module.spec_constants.push(value);
                value
            }
            Opcode::SPEC_CONSTANT_OP => {
                operands!([opcode, ref words @ ..] = words);
                let opcode = Opcode(opcode.try_into().unwrap_or(u16::MAX));
                ensure!(may_be_specialized(opcode), "{opcode} may not stand in a constant");
                return self.constant_operation(ty, id, opcode, inst, words);
            }
            Opcode::CONSTANT_COMPOSITE_REPLICATE_EXT
            | Opcode::SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT
                if ty.is_vector() || ty.is_matrix() =>
            {
                operands!([part] = words);
                let count = self.module.part_count(ty).unwrap_or_default() as usize;
                let parts = Values::from_elem(self.constant_part(ty, 0, part)?, count);
                self.module.const_composite(ty, &parts)
            }
            opcode => return self.constant_operation(ty, id, opcode, inst, words),
        };
        self.define_constant(id, ty, value)
    }

    pub(in crate::read) fn undef(&mut self, words: &[u32]) -> Result {
        operands!([ty, id] = words);
        let ty = self.value_type(ty)?;
        let value = self.module.undef(ty);
        self.define_constant(id, ty, value)
    }

    fn spec_constant(&mut self, id: u32, ty: Type, default: u64) -> Result<Value> {
        let mut spec_id = None;
        self.for_each_remark(id, |_, _, remark| {
            if let Remark::Decoration(what) = remark
                && what.decoration == Decoration::SPEC_ID
            {
                spec_id = Some(what.number()?);
            }
            Ok(())
        })?;
        let value = self.module.add_spec_constant(ty, spec_id, default);
        self.module.spec_constants.push(value);
        Ok(value)
    }

    fn constant_operation(
        &mut self,
        ty: Type,
        id: u32,
        opcode: Opcode,
        inst: Instruction<'a>,
        words: &[u32],
    ) -> Result {
        let (generic, args) = self.operation(opcode, inst, words, |this, id| this.constant(id))?;
        let generic = self.module.intern_generic(generic);
        let value = self.module.const_operation(ty, generic, &args);
        self.define_constant(id, ty, value)
    }

    fn define_constant(&mut self, id: u32, ty: Type, value: Value) -> Result {
        let limit = self.module.limits.type_depth;
        if self.module.constant_depth(value) > limit {
            return Err(beyond("type_depth", limit as usize));
        }
        self.scratch.validator.check_constant(&self.module, value).map_err(refused)?;
        self.for_each_remark(id, |this, _, remark| {
            match remark {
                Remark::Name(name) if this.module.is_open(value) => {
                    this.module.set_constant_name(value, Some(name));
                }
                Remark::Decoration(what) if what.decoration == Decoration::BUILT_IN => {
                    let built_in = BuiltIn(what.number()?);
                    ensure!(built_in == BuiltIn::WORKGROUP_SIZE, "{built_in} is not a constant");
                    this.module.workgroup_size = Some(value);
                }
                _ => {}
            }
            Ok(())
        })?;
        self.define_global(id, ty, value)
    }
}

/// Whether a shader may use an opcode in OpSpecConstantOp.
pub(crate) fn may_be_specialized(opcode: Opcode) -> bool {
    use Opcode as O;
    let within = |first: Opcode, last: Opcode| (first..=last).contains(&opcode);
    within(O::U_CONVERT, O::QUANTIZE_TO_F16)
        || within(O::LOGICAL_EQUAL, O::S_LESS_THAN_EQUAL)
        || within(O::SHIFT_RIGHT_LOGICAL, O::NOT)
        || within(O::U_MOD, O::S_MOD)
        || [O::S_NEGATE, O::I_ADD, O::I_SUB, O::I_MUL, O::U_DIV, O::S_DIV].contains(&opcode)
        || [O::VECTOR_SHUFFLE, O::COMPOSITE_EXTRACT, O::COMPOSITE_INSERT].contains(&opcode)
        || [O::COOPERATIVE_MATRIX_LENGTH_KHR, O::COOPERATIVE_MATRIX_LENGTH_NV].contains(&opcode)
}

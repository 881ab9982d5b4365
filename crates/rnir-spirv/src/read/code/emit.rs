//! Appends instructions to the current region, and gives them their ids.
//!
//! Every instruction is checked as it is made, so that an error has its place and nothing is built
//! on a wrong one. Most go to the validator at once. The commonest few have just been taken apart
//! by the reader, which then knows that they are right, and appends them without asking.

use rnir_ir::spv::Capability;
use rnir_ir::{AluOp, Code, Flags, Op, Src, Swizzle, Type, Value};

use crate::read::decorations::Remark;
use crate::read::generic::Values;
use crate::read::{Context, Result};

impl Context<'_> {
    #[inline(always)]
    pub(in crate::read) fn code(&self) -> Code<'_> {
        Code::new(&self.module, &self.body)
    }

    /// Appends an instruction that is known to be right.
    #[inline(always)]
    pub(in crate::read) fn append(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        args: &[Value],
    ) -> Value {
        let inst = self.body.append(self.region, op, ty, flags, args);
        self.locate(inst);
        inst
    }

    /// Appends a terminator, which is checked with the module's structure.
    pub(in crate::read) fn end_region(&mut self, op: Op, args: &[Value]) -> Value {
        let inst = self.body.append(self.region, op, Type::VOID, Flags::empty(), args);
        self.locate_control(inst);
        inst
    }

    /// Appends a `mov` that is known to be right.
    #[inline]
    pub(super) fn append_swizzle(
        &mut self,
        ty: Type,
        flags: Flags,
        of: Value,
        by: Swizzle,
    ) -> Value {
        let op = self.module.alu_op(AluOp::Mov, std::iter::once(by));
        self.append(op, ty, flags, &[of])
    }

    #[inline(never)]
    pub(in crate::read) fn check(&mut self, inst: Value) -> Result<Value> {
        let code = Code::new(&self.module, &self.body);
        self.scratch
            .validator
            .check_instruction(code, inst)
            .map_err(crate::read::error::refused)?;
        Ok(inst)
    }

    /// Appends an instruction and checks it.
    #[inline(never)]
    pub(super) fn emit(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Result<Value> {
        let inst = self.append(op, ty, flags, args);
        self.check(inst)
    }

    /// As [`emit`](Self::emit), for an ALU instruction on swizzled sources.
    pub(super) fn emit_alu(
        &mut self,
        op: AluOp,
        ty: Type,
        flags: Flags,
        srcs: &[Src],
    ) -> Result<Value> {
        let op = self.module.alu_op(op, srcs.iter().map(|src| src.swizzle));
        self.emit(op, ty, flags, &srcs.iter().map(|src| src.value).collect::<Values>())
    }

    /// As [`emit`](Self::emit), for an instruction without a result.
    pub(in crate::read) fn emit_effect(&mut self, op: Op, flags: Flags, args: &[Value]) -> Result {
        self.emit(op, Type::VOID, flags, args).map(drop)
    }

    /// As [`emit`](Self::emit), for the instruction that defines an id.
    pub(in crate::read) fn emit_result(
        &mut self,
        id: u32,
        op: Op,
        ty: Type,
        flags: Flags,
        args: &[Value],
    ) -> Result {
        let value = self.emit(op, ty, flags, args)?;
        self.define_result(id, ty, value)
    }

    /// As [`emit_result`](Self::emit_result), with the marks of that id and arguments by their ids.
    pub(super) fn emit_on_ids(&mut self, id: u32, op: Op, ty: Type, sources: &[u32]) -> Result {
        let args = self.values(sources)?;
        self.emit_result(id, op, ty, self.flags(id), &args)
    }

    pub(super) fn values(&mut self, ids: &[u32]) -> Result<Values> {
        let mut values = Values::new();
        for &id in ids {
            values.push(self.value(id)?);
        }
        Ok(values)
    }

    /// Defines an id as an instruction, phi or parameter, or as another name for any value. An
    /// instruction takes the first debug name that it is offered.
    #[inline(always)]
    pub(in crate::read) fn define_result(&mut self, id: u32, ty: Type, value: Value) -> Result {
        self.define_local(id, ty, value)?;
        if self.has_notes(id) { self.apply_notes(id, value) } else { Ok(()) }
    }

    #[inline(never)]
    fn apply_notes(&mut self, id: u32, value: Value) -> Result {
        // FPFastMathMode may be on any float instruction, and not only on arithmetic.
        if value.is_instruction()
            && self.module.target.capabilities.contains(&Capability::FLOAT_CONTROLS2)
            && let Some(restrictions) = self.stated_restrictions(id)?
        {
            self.body.set_flags(value, self.body.flags(value) | restrictions);
        }
        self.name_value(id, value)
    }

    fn name_value(&mut self, id: u32, value: Value) -> Result {
        if !value.is_instruction() || self.body.value_name(value).is_some() {
            return Ok(());
        }
        self.for_each_remark(id, |this, _, remark| {
            if let Remark::Name(name) = remark {
                this.body.set_value_name(value, Some(name));
            }
            Ok(())
        })
    }
}

//! Matrices, arrays and structs as values.

use rnir_ir::spv::Opcode;
use rnir_ir::{Op, Type, TypeKind, Value};

use super::{FunctionWriter, Written};
use crate::write::Id;
use crate::write::section::Words;
use crate::write::types::SpirvType;

/// A bound on the indices of one instruction, which SPIR-V puts at 255.
pub(super) const LONGEST_PATH: usize = 250;

impl FunctionWriter<'_, '_> {
    /// A part of a value, or one component of that part, straight from the nearest value that is written.
    pub(super) fn extract(&mut self, part: Value, lane: Option<u32>) -> Written {
        let (mut whole, mut operands) = (part, Words::from_slice(lane.as_slice()));
        while let Op::Extract(index) = self.code.op(whole)
            && self.plan.slot(whole).written.id == 0
        {
            operands.push(index);
            whole = self.arg_value(whole, 0);
        }
        let whole = self.written(whole);
        let form =
            operands.iter().rfold(whole.form, |form, &index| self.out.part_form(form, index));
        self.require_arithmetic(form.ty);
        operands.push(whole.id);
        operands.reverse();
        self.glue(Opcode::COMPOSITE_EXTRACT, form, &operands)
    }

    pub(super) fn construct(&mut self, inst: Value) {
        let form = self.out.value_form(self.code.result_type(inst));
        let mut parts = Words::new();
        for position in 0..self.code.arg_count(inst) {
            let part_form = self.out.part_form(form, position as u32);
            self.check_is_data(part_form);
            parts.push(self.typed(self.arg(inst, position), part_form));
        }
        self.define(inst, Opcode::COMPOSITE_CONSTRUCT, form, &parts);
    }

    pub(super) fn insert(&mut self, inst: Value) {
        if !self.is_absorbed(inst) {
            self.write_insert(inst);
        }
    }

    /// Writes an insert, with those inside it that only change a part of the part that it replaces.
    fn write_insert(&mut self, inst: Value) {
        let whole = self.untouched(self.arg(inst, 0));
        let (mut operands, mut form) = (Words::from_slice(&[0, whole.id]), whole.form);
        let mut change = self.plan.change(self.code, inst);
        while let Some((_, index, part)) = change {
            operands.push(index);
            form = self.out.part_form(form, index);
            let is_inner = part.value.is_instruction()
                && self.plan.slot(part.value).written.id == 0
                && part == self.code.whole(part.value)
                && self.is_absorbed(part.value);
            change = if is_inner { self.plan.change(self.code, part.value) } else { None };
            if change.is_none() {
                self.check_is_data(form);
                operands[0] = self.typed(part, form);
            }
        }
        self.define(inst, Opcode::COMPOSITE_INSERT, whole.form, &operands);
    }

    /// Whether a value is a changed part whose only use, right after it, puts it back where it came from.
    pub(super) fn is_absorbed(&self, value: Value) -> bool {
        let slot = self.plan.slot(value);
        (slot.uses, slot.part_uses) == (1, 0)
            && self
                .code
                .next(value)
                .is_some_and(|user| self.plan.part_put_back(self.code, value, user).is_some())
    }

    /// Writes a value that [is absorbed](Self::is_absorbed), for a use that needs it after all.
    pub(super) fn write_absorbed(&mut self, value: Value) -> Written {
        match self.code.op(value) {
            Op::Insert(_) => self.write_insert(value),
            _ => {
                let ty = self.planned_type(value);
                self.vector(value, ty);
            }
        }
        std::mem::take(&mut self.plan.slot_mut(value).written)
    }

    pub(super) fn select(&mut self, inst: Value) {
        let first_new = self.out.bound;
        let condition = self.integer(self.arg(inst, 0));
        let first = self.untouched(self.arg(inst, 1));
        let second = self.typed(self.arg(inst, 2), first.form);
        if !self.can_choose(first.form) {
            return;
        }
        let id = self.choose(condition, [first.id, second], first.form);
        self.bind(inst, Written::new(id, first.form), first_new);
    }

    /// One of two values by a scalar condition. Before SPIR-V 1.4, that is done part by part.
    pub(super) fn choose(
        &mut self,
        mut condition: Id,
        [first, second]: [Id; 2],
        form: SpirvType,
    ) -> Id {
        if self.out.minor_version < 4 && form.ty.is_vector() {
            let width = form.ty.components();
            let lanes = &[condition; 16][..width as usize];
            condition =
                self.glue(Opcode::COMPOSITE_CONSTRUCT, Type::BOOL.with_components(width), lanes).id;
        } else if self.out.minor_version < 4 && self.has_parts(form.ty) {
            return self.part_by_part(form, |this, index, part| {
                let pair = [first, second]
                    .map(|whole| this.glue(Opcode::COMPOSITE_EXTRACT, part, &[whole, index]).id);
                this.choose(condition, pair, part)
            });
        }
        self.emit(Opcode::SELECT, form, &[condition, first, second]).id
    }

    pub(super) fn copy_logical(&mut self, inst: Value) {
        let (form, first_new) = (SpirvType::from(self.code.result_type(inst)), self.out.bound);
        let value = self.untouched(self.arg(inst, 0));
        let id = self.convert(value, form);
        self.bind(inst, Written::new(id, form), first_new);
    }

    /// An array or struct as another that differs only in layout and identity.
    pub(super) fn change_layout(&mut self, value: Written, to: SpirvType) -> Id {
        if self.out.type_id(value.form) == self.out.type_id(to) {
            return value.id;
        }
        if self.out.minor_version >= 4 {
            return self.glue(Opcode::COPY_LOGICAL, to, &[value.id]).id;
        }
        self.part_by_part(to, |this, index, part| {
            let own = this.out.part_form(value.form, index);
            let own = this.glue(Opcode::COMPOSITE_EXTRACT, own, &[value.id, index]);
            this.convert(own, part)
        })
    }

    fn has_parts(&self, ty: Type) -> bool {
        matches!(self.module.kind(ty), TypeKind::Matrix | TypeKind::Array(_) | TypeKind::Struct(_))
    }

    fn part_by_part(
        &mut self,
        form: SpirvType,
        mut make: impl FnMut(&mut Self, u32, SpirvType) -> Id,
    ) -> Id {
        let Some(count) = self.module.part_count(form.ty) else {
            return self.out.fail("selecting or copying an array of open length needs SPIR-V 1.4");
        };
        let mut parts = Words::new();
        for index in 0..count {
            if self.out.has_failed() {
                return 0;
            }
            let part = self.out.part_form(form, index);
            parts.push(make(self, index, part));
        }
        self.glue(Opcode::COMPOSITE_CONSTRUCT, form, &parts).id
    }
}

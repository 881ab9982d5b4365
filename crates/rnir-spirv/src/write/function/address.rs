//! Derefs, as few and short access chains.

use rnir_ir::spv::Opcode;
use rnir_ir::{BaseType, Flags, Length, Modes, Op, Src, Type, Value};
use smallvec::SmallVec;

use super::composite::LONGEST_PATH;
use super::{FunctionWriter, GlueScope, Written};
use crate::write::Id;
use crate::write::section::Words;
use crate::write::types::SpirvType;

/// The words of an extract without its indices.
const EXTRACT_COST: usize = 4;
/// Those of an access chain, with a share of those of its pointer type.
const CHAIN_COST: usize = 6;

impl FunctionWriter<'_, '_> {
    /// Writes a deref or an extract where it stands, unless the longer paths through it can do without it.
    #[inline]
    pub(super) fn path(&mut self, inst: Value) {
        let slot = self.plan.slot(inst);
        let is_needed = match (slot.uses, slot.part_uses) {
            _ if slot.is_below_wildcard => false,
            (0, 0 | 1) => false,
            // naga has no pointer to a runtime array.
            (0, _) if self.points_to_runtime_array(inst) => false,
            (0, parts) => {
                let cost = if self.code.op(inst).is_deref() { CHAIN_COST } else { EXTRACT_COST };
                self.unwritten_steps(inst) * usize::from(parts - 1) > cost
            }
            _ => true,
        };
        if is_needed {
            let first_new = self.out.bound;
            let written = self.written(inst);
            self.bind(inst, written, first_new);
        }
    }

    fn points_to_runtime_array(&self, value: Value) -> bool {
        let array = self.module.as_array(self.code.pointee(value));
        array.is_some_and(|array| array.length == Length::Runtime)
    }

    /// The index of an array deref. Validators and translators refuse a constant that is out of range
    /// even where it never runs, as in an unrolled loop, so that one is written as a sum.
    fn element_index(&mut self, deref: Value) -> Id {
        let index = self.arg(deref, 1);
        let Some(lanes) = self.module.as_bits(index.value) else { return self.integer(index) };
        let (number, shape) = (lanes[index.swizzle.get(0) as usize], self.code.src_type(index));
        let count = self.module.part_count(self.code.pointee(self.code.arg(deref, 0)));
        if number >> (shape.bits() - 1) == 0 && count.is_none_or(|count| number < count.into()) {
            return self.integer(index);
        }
        let ty = shape.with_base(BaseType::Int);
        let operands = [self.typed(index, ty), self.out.scalar(ty, 0)];
        self.glue(Opcode::I_ADD, ty, &operands).id
    }

    /// The derefs or extracts from the nearest written value to this one.
    fn unwritten_steps(&self, value: Value) -> usize {
        let is_step = |&value: &Value| {
            self.plan.slot(value).written.id == 0
                && matches!(
                    self.code.op(value),
                    Op::DerefStruct(_) | Op::DerefArray | Op::DerefPtrAsArray | Op::Extract(_)
                )
        };
        std::iter::successors(Some(value), |&step| {
            Some(self.plan.value(self.code.arg(step, 0))).filter(is_step)
        })
        .count()
    }

    /// An address, from the nearest one that is written.
    pub(super) fn access_chain(&mut self, address: Value) -> Written {
        let (mut base, mut steps) = (address, SmallVec::<[Value; 8]>::new());
        let mut opcode = Opcode::IN_BOUNDS_ACCESS_CHAIN;
        while self.plan.slot(base).written.id == 0
            && opcode != Opcode::PTR_ACCESS_CHAIN
            && steps.len() < LONGEST_PATH
        {
            match self.code.op(base) {
                Op::DerefPtrAsArray => opcode = Opcode::PTR_ACCESS_CHAIN,
                Op::DerefStruct(_) | Op::DerefArray
                    if self.code.flags(base).contains(Flags::IN_BOUNDS) => {}
                Op::DerefStruct(_) | Op::DerefArray => opcode = Opcode::ACCESS_CHAIN,
                _ => break,
            }

            steps.push(base);
            base = self.arg_value(base, 0);
        }
        let base = self.written(base);
        self.blocks.use_address(base.id);
        let mut operands = Words::new();
        operands.push(base.id);
        for &step in steps.iter().rev() {
            operands.push(match self.code.op(step) {
                Op::DerefStruct(member) => self.out.any_integer(member),
                Op::DerefArray => self.element_index(step),
                _ => self.integer(self.arg(step, 1)),
            });
        }
        let twin = self.out.reaches_buffer_block(base.form);
        let form = SpirvType { ty: self.code.result_type(address), twin };
        let type_id = self.out.type_id(form);
        let chain = Written::new(self.glue_as(opcode, type_id, &operands, GlueScope::Region), form);
        if self.plan.slot(address).is_non_uniform {
            self.mark_non_uniform(address, chain.id);
        }
        if opcode == Opcode::PTR_ACCESS_CHAIN {
            self.can_choose(form);
        }
        chain
    }

    /// The address of a part that the IR has no deref for.
    pub(super) fn part_address(&mut self, whole: Written, indices: &[Id], part: SpirvType) -> Id {
        let Some(pointer) = self.module.as_pointer(whole.form.ty) else { return 0 };
        let class = self.out.storage_class(pointer, whole.form.twin);
        let part = self.out.type_id(part);
        let type_id = self.out.pointer_id(class, part);
        let operands: Words = [whole.id].iter().chain(indices).copied().collect();
        self.glue_as(Opcode::ACCESS_CHAIN, type_id, &operands, GlueScope::Region)
    }

    /// The address that a load, store, atomic or generic instruction is given.
    #[inline]
    pub(super) fn address(&mut self, inst: Value, address: Value) -> Written {
        let written = self.written(address);
        self.blocks.use_address(written.id);
        if self.code.flags(inst).contains(Flags::NON_UNIFORM) {
            self.mark_non_uniform(address, written.id);
        }
        written
    }

    pub(super) fn generic_argument(&mut self, inst: Value, arg: Src, ty: Type) -> Id {
        if self.module.as_pointer(ty).is_some() && !arg.value.is_constant() {
            return self.address(inst, arg.value).id;
        }
        if super::plan::is_handle_glue(self.code, arg.value) {
            return self.handle(arg.value, self.code.flags(inst).contains(Flags::NON_UNIFORM)).id;
        }
        self.typed(arg, ty)
    }

    pub(super) fn cast_pointer(&mut self, inst: Value) {
        let (ty, source) = (self.code.result_type(inst), self.arg(inst, 0));
        let (from, to) =
            (self.module.as_pointer(self.code.ty(source.value)), self.module.as_pointer(ty));
        let (opcode, operand) = match (from, to) {
            (Some(from), Some(to)) => {
                let source = self.untouched(source);
                let is_address = from.modes == Modes::GLOBAL && to.modes == Modes::GLOBAL;
                let is_untyped =
                    from.modes == to.modes && (from.pointee.is_void() || to.pointee.is_void());
                if from == to || !is_address && from.pointee == to.pointee {
                    self.plan.slot_mut(inst).written = source;
                    return;
                } else if !is_address && !is_untyped {
                    self.out.fail("only a pointer to global memory can be cast to another type");
                }
                (Opcode::BITCAST, source.id)
            }
            _ if source.swizzle.len() == 1 => (Opcode::CONVERT_U_TO_PTR, self.integer(source)),
            _ => (Opcode::BITCAST, self.number(source, BaseType::Uint)),
        };
        self.define(inst, opcode, ty, &[operand]);
    }

    pub(super) fn texel_pointer(&mut self, inst: Value) {
        self.check_handle_address(self.arg_value(inst, 0));
        let image = self.address(inst, self.arg_value(inst, 0)).id;
        let operands = [image, self.integer(self.arg(inst, 1)), self.integer(self.arg(inst, 2))];
        self.define(inst, Opcode::IMAGE_TEXEL_POINTER, self.code.result_type(inst), &operands);
    }
}

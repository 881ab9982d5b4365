//! Loads, stores, copies and atomics.

use rnir_ir::spv::{Capability, MemoryModel, Opcode, Scope, memory_access};
use rnir_ir::{Access, AtomicOp, Index, Intrinsic, Modes, Op, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::plan::is_handle_glue;
use super::{FunctionWriter, Written};
use crate::write::Id;
use crate::write::section::Words;
use crate::write::types::SpirvType;

/// One side of a load, store or copy.
#[derive(Clone, Copy)]
struct AccessSide {
    address: Id,
    pointee: SpirvType,
    access: Access,
    /// In bytes, or 0 to state none.
    align: u32,
    scope: u32,
}

const DESTINATION: [Index; 3] = [Index::Access, Index::Align, Index::Scope];
const SOURCE: [Index; 3] = [Index::SrcAccess, Index::SrcAlign, Index::SrcScope];

/// A step of an address below its first wildcard.
#[derive(Clone, Copy)]
enum CopyStep {
    Every,
    /// The id of an index, and the index if it is a member's.
    One(Id, u32),
}

impl FunctionWriter<'_, '_> {
    /// The id of a scope. Vulkan has none across devices, so zero stands for the device.
    pub(super) fn scope(&mut self, scope: u32) -> Id {
        let scope = scope.max(Scope::DEVICE.0);
        if scope == Scope::DEVICE.0 && self.module.target.memory_model == MemoryModel::VULKAN {
            self.out.require(Capability::VULKAN_MEMORY_MODEL_DEVICE_SCOPE);
        }
        self.out.any_integer(scope)
    }

    /// What an address points to. Through an untyped one, that is whatever `otherwise` says.
    #[inline]
    fn pointee(
        &mut self,
        address: Written,
        otherwise: impl FnOnce(&mut Self) -> SpirvType,
    ) -> SpirvType {
        match self.module.as_pointer(address.form.ty) {
            Some(pointer) if !pointer.pointee.is_void() => self.out.pointee_form(pointer),
            _ => otherwise(self),
        }
    }

    #[inline]
    fn place(
        &mut self,
        inst: Value,
        address: Written,
        pointee: SpirvType,
        indices: [Index; 3],
    ) -> AccessSide {
        let [access, mut align, scope] = indices.map(|index| self.code.index(inst, index));
        // An access through a device address must state an alignment.
        if self.out.features.uses_addresses
            && align == 0
            && self
                .module
                .as_pointer(address.form.ty)
                .is_some_and(|pointer| pointer.modes == Modes::GLOBAL)
        {
            align = self.natural_alignment(pointee.ty);
        }
        AccessSide {
            address: address.id,
            pointee,
            access: Access::from_bits_retain(access),
            align,
            scope,
        }
    }

    fn natural_alignment(&self, ty: Type) -> u32 {
        self.out.scalar_sizes(ty).into_iter().max().unwrap_or(32).div_ceil(8)
    }

    /// Adds the memory operands of an access. An empty mask is left out unless `always`.
    #[inline]
    fn add_memory_operands(&mut self, words: &mut Words, place: AccessSide, always: bool) {
        if place.access.is_empty() && place.align == 0 && !always {
            return;
        }
        let bits = [
            (Access::VOLATILE, memory_access::VOLATILE),
            (Access::NONTEMPORAL, memory_access::NONTEMPORAL),
            (Access::MAKE_AVAILABLE, memory_access::MAKE_POINTER_AVAILABLE),
            (Access::MAKE_VISIBLE, memory_access::MAKE_POINTER_VISIBLE),
            (Access::NON_PRIVATE, memory_access::NON_PRIVATE_POINTER),
        ];
        let mask = bits
            .iter()
            .filter(|(access, _)| place.access.contains(*access))
            .fold(0, |mask, (_, bit)| mask | bit);
        match place.align {
            0 if mask == 0 && !always => {}
            0 => words.push(mask),
            align => words.extend([mask | memory_access::ALIGNED, align]),
        }
        for scoped in [Access::MAKE_AVAILABLE, Access::MAKE_VISIBLE] {
            if place.access.contains(scoped) {
                words.push(self.scope(place.scope));
            }
        }
    }

    #[inline]
    fn load_from(&mut self, place: AccessSide) -> Written {
        let mut words = Words::new();
        words.push(place.address);
        self.add_memory_operands(&mut words, place, false);
        self.emit(Opcode::LOAD, place.pointee, &words)
    }

    #[inline]
    fn store_to(&mut self, place: AccessSide, value: Id) {
        let mut words = Words::new();
        words.push(place.address);
        words.push(value);
        self.add_memory_operands(&mut words, place, false);
        self.statement(Opcode::STORE, &words);
    }

    pub(super) fn load(&mut self, inst: Value) {
        if is_handle_glue(self.code, inst) {
            return;
        }
        let address = self.address(inst, self.arg_value(inst, 0));
        let pointee = self.pointee(address, |this| this.code.result_type(inst).into());
        let place = self.place(inst, address, pointee, DESTINATION);
        let loaded = self.load_from(place);
        self.bind(inst, loaded, loaded.id);
    }

    pub(super) fn store(&mut self, inst: Value) {
        let (address, value) = (self.address(inst, self.arg_value(inst, 0)), self.arg(inst, 1));
        let pointee = self.pointee(address, |this| this.own_form(value));
        self.check_is_data(pointee);
        let place = self.place(inst, address, pointee, DESTINATION);
        let (mask, width) = (self.code.index(inst, Index::WriteMask), value.swizzle.len());
        if mask == 0 || mask.trailing_ones() >= width {
            let mut id = self.typed(value, pointee);
            // SPIRV-Cross cannot copy an array for Metal straight from a device address.
            if self.out.features.uses_addresses && self.is_array_from_address(value.value) {
                id = self.emit(Opcode::COPY_OBJECT, pointee, &[id]).id;
            }
            return self.store_to(place, id);
        }
        let scalar = SpirvType::from(pointee.ty.component());
        for lane in (0..width).filter(|lane| mask >> lane & 1 == 1) {
            let index = self.out.any_integer(lane);
            let part = self.part_place(place, address, &[index], scalar);
            let value = self.typed(value.then(Swizzle::single(lane)), scalar);
            self.store_to(part, value);
        }
    }

    fn is_array_from_address(&self, value: Value) -> bool {
        self.module.as_array(self.code.ty(value)).is_some()
            && self.code.op(value).intrinsic() == Some(Intrinsic::LoadDeref)
            && self.code.modes(self.code.arg(value, 0)) == Modes::GLOBAL
    }

    fn part_place(
        &mut self,
        whole: AccessSide,
        address: Written,
        indices: &[Id],
        pointee: SpirvType,
    ) -> AccessSide {
        if indices.is_empty() {
            return whole;
        }
        let align =
            if whole.align == 0 { 0 } else { whole.align.min(self.natural_alignment(pointee.ty)) };
        let part = self.part_address(address, indices, pointee);
        if self.out.sections.non_uniform.last() == Some(&address.id) {
            self.out.sections.non_uniform.extend([part, address.id]);
        }
        AccessSide { address: part, pointee, align, ..whole }
    }

    pub(super) fn copy(&mut self, inst: Value) {
        let [(to, to_steps), (from, from_steps)] =
            [0, 1].map(|position| self.split_at_wildcard(inst, position));
        let from_pointee = self.pointee(from, |this| this.pointee(to, |_| SpirvType::default()));
        let to_pointee = self.pointee(to, |_| from_pointee);
        self.check_is_data(to_pointee);
        let places = [
            self.place(inst, to, to_pointee, DESTINATION),
            self.place(inst, from, from_pointee, SOURCE),
        ];
        let [to, from] = [(to, &to_steps, places[0]), (from, &from_steps, places[1])].map(
            |(base, steps, place)| CopySide {
                base,
                place,
                indices: Words::new(),
                form: place.pointee,
                steps,
            },
        );
        self.copy_elements(to, from);
    }

    /// The address above the first wildcard, and the steps from there.
    fn split_at_wildcard(&mut self, inst: Value, position: usize) -> (Written, Vec<CopyStep>) {
        let mut chain = SmallVec::<[Value; 8]>::new();
        let (mut at, mut below) = (self.arg_value(inst, position), 0);
        while matches!(self.code.op(at), Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard) {
            chain.push(at);
            if self.code.op(at) == Op::DerefWildcard {
                below = chain.len();
            }
            at = self.arg_value(at, 0);
        }
        let base = self.address(inst, chain.get(below).copied().unwrap_or(at));
        let steps = chain[..below].iter().rev().map(|&step| match self.code.op(step) {
            Op::DerefStruct(member) => CopyStep::One(self.out.any_integer(member), member),
            Op::DerefArray => CopyStep::One(self.integer(self.arg(step, 1)), 0),
            _ => CopyStep::Every,
        });
        (base, steps.collect())
    }

    /// Copies once for each element that the wildcards stand for.
    fn copy_elements<'s>(&mut self, mut to: CopySide<'s>, mut from: CopySide<'s>) {
        self.descend(&mut to);
        self.descend(&mut from);
        if to.steps.is_empty() || from.steps.is_empty() {
            let [to, from] = [to, from]
                .map(|side| self.part_place(side.place, side.base, &side.indices, side.form));
            return self.copy_whole(to, from);
        }
        let Some(count) = self.module.part_count(to.form.ty) else {
            self.out.fail("a wildcard stands for the elements of an array of unknown length");
            return;
        };
        for index in 0..count {
            if self.out.has_failed() {
                return;
            }
            let [to, from] = [&to, &from].map(|side| {
                let mut side = CopySide {
                    form: self.out.part_form(side.form, 0),
                    steps: &side.steps[1..],
                    ..side.clone()
                };
                side.indices.push(self.out.any_integer(index));
                side
            });
            self.copy_elements(to, from);
        }
    }

    /// Takes the steps up to the next wildcard.
    fn descend(&mut self, side: &mut CopySide) {
        while let [CopyStep::One(id, member), ref rest @ ..] = *side.steps {
            side.indices.push(id);
            (side.form, side.steps) = (self.out.part_form(side.form, member), rest);
        }
    }

    fn copy_whole(&mut self, to: AccessSide, from: AccessSide) {
        let is_plain = |place: AccessSide| place.access.is_empty() && place.align == 0;
        let are_plain = is_plain(to) && is_plain(from);
        if self.out.type_id(to.pointee) != self.out.type_id(from.pointee)
            || !are_plain && self.out.minor_version < 4
        {
            let loaded = self.load_from(from);
            let value = self.convert(loaded, to.pointee);
            return self.store_to(to, value);
        }
        let mut words = Words::from_slice(&[to.address, from.address]);
        self.add_memory_operands(&mut words, to, !are_plain);
        self.add_memory_operands(&mut words, from, !are_plain);
        self.statement(Opcode::COPY_MEMORY, &words);
    }

    pub(super) fn array_length(&mut self, inst: Value) {
        let array = self.arg_value(inst, 0);
        let Op::DerefStruct(member) = self.code.op(array) else {
            self.out.fail("`array_length` is given an array that is no member of a block");
            return;
        };
        let block = self.address(inst, self.arg_value(array, 0));
        self.define(inst, Opcode::ARRAY_LENGTH, Type::U32, &[block.id, member]);
    }

    pub(super) fn atomic(&mut self, inst: Value, intrinsic: Intrinsic) {
        let address = self.address(inst, self.arg_value(inst, 0));
        let ty = self.pointee(address, |this| match intrinsic {
            Intrinsic::DerefAtomicStore => this.own_form(this.arg(inst, 1)),
            _ => this.code.result_type(inst).into(),
        });
        let index = |index| self.code.index(inst, index);
        let (scope, semantics, unequal) =
            (index(Index::Scope), index(Index::Semantics), index(Index::UnequalSemantics));
        let operation = AtomicOp::from_number(index(Index::AtomicOp)).unwrap_or(AtomicOp::Iadd);
        let opcode = intrinsic.opcode().unwrap_or_else(|| atomic_opcode(operation));
        self.require_for_atomic(opcode, ty.ty);

        let mut words =
            Words::from_slice(&[address.id, self.scope(scope), self.out.any_integer(semantics)]);
        if intrinsic == Intrinsic::DerefAtomicSwap {
            words.push(self.out.any_integer(unequal));
        }
        // A swap takes its data before its comparator.
        for position in (1..self.code.arg_count(inst)).rev() {
            words.push(self.typed(self.arg(inst, position), ty));
        }
        match intrinsic {
            Intrinsic::DerefAtomicStore => self.statement(opcode, &words),
            _ => _ = self.define(inst, opcode, ty, &words),
        }
    }

    fn require_for_atomic(&mut self, opcode: Opcode, ty: Type) {
        use Capability as C;
        let by_size = match opcode {
            _ if ty.is_vector() => [C::ATOMIC_FLOAT16_VECTOR_NV; 3],
            Opcode::ATOMIC_F_ADD_EXT => {
                [C::ATOMIC_FLOAT16_ADD_EXT, C::ATOMIC_FLOAT32_ADD_EXT, C::ATOMIC_FLOAT64_ADD_EXT]
            }
            Opcode::ATOMIC_F_MIN_EXT | Opcode::ATOMIC_F_MAX_EXT => [
                C::ATOMIC_FLOAT16_MIN_MAX_EXT,
                C::ATOMIC_FLOAT32_MIN_MAX_EXT,
                C::ATOMIC_FLOAT64_MIN_MAX_EXT,
            ],
            _ if ty.bits() == 64 && ty != Type::F64 => [C::INT64_ATOMICS; 3],
            _ => return,
        };
        self.out.require(by_size[ty.bits() as usize / 32]);
    }
}

/// One address of a copy, part of the way down its wildcards.
#[derive(Clone)]
struct CopySide<'s> {
    base: Written,
    place: AccessSide,
    /// From `base` to here.
    indices: Words,
    form: SpirvType,
    steps: &'s [CopyStep],
}

fn atomic_opcode(operation: AtomicOp) -> Opcode {
    match operation {
        AtomicOp::Iadd => Opcode::ATOMIC_I_ADD,
        AtomicOp::Isub => Opcode::ATOMIC_I_SUB,
        AtomicOp::Imin => Opcode::ATOMIC_S_MIN,
        AtomicOp::Umin => Opcode::ATOMIC_U_MIN,
        AtomicOp::Imax => Opcode::ATOMIC_S_MAX,
        AtomicOp::Umax => Opcode::ATOMIC_U_MAX,
        AtomicOp::Iand => Opcode::ATOMIC_AND,
        AtomicOp::Ior => Opcode::ATOMIC_OR,
        AtomicOp::Ixor => Opcode::ATOMIC_XOR,
        AtomicOp::Fadd => Opcode::ATOMIC_F_ADD_EXT,
        AtomicOp::Fmin => Opcode::ATOMIC_F_MIN_EXT,
        AtomicOp::Fmax => Opcode::ATOMIC_F_MAX_EXT,
        _ => Opcode::ATOMIC_EXCHANGE,
    }
}

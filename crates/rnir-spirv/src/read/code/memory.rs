//! Addresses, loads, stores and copies.

use rnir_ir::spv::{Decoration, Opcode, memory_access};
use rnir_ir::{Access, Flags, IndicesId, Intrinsic, Modes, Op, PointerType, Type, TypeKind, Value};

use crate::read::decorations::Remark;
use crate::read::error::{ensure, error, operands};
use crate::read::ids::Typed;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// The modes in which an index can select a descriptor.
const RESOURCES: Modes = Modes::UNIFORM.union(Modes::UBO).union(Modes::SSBO);

/// The memory operands of one access, as the indices `access`, `align` and `scope`.
type MemoryOperands = [u32; 3];

impl<'a> Context<'a> {
    /// The value of an id that must be a pointer, and its type.
    #[inline(always)]
    pub(super) fn address(&mut self, id: u32) -> Result<(Value, PointerType)> {
        let Typed { value, ty } = self.typed(id)?;
        let pointer = self.module.as_pointer(ty).ok_or_else(|| self.not_a("a pointer", id))?;
        Ok((value, pointer))
    }

    /// Where a value points, or nowhere if it is no pointer.
    pub(in crate::read) fn modes(&self, value: Value) -> Modes {
        let ty = self.code().ty(value);
        self.module.as_pointer(ty).map_or(Modes::empty(), |pointer| pointer.modes)
    }

    /// An argument as the type of its parameter. DXC passes any address for that of a local, and
    /// leaves it to legalization to remove the cast that this takes.
    pub(super) fn fit_address(&mut self, arg: Value, wanted: Type) -> Value {
        let Some(to) = self.module.as_pointer(wanted) else { return arg };
        let (code, is_logical) = (self.code(), |modes: Modes| !Modes::GLOBAL.contains(modes));
        let needs_cast = is_logical(code.modes(arg))
            && is_logical(to.modes)
            && code.modes(arg) != to.modes
            && self.module.are_alike(code.pointee(arg), to.pointee);
        if needs_cast { self.append(Op::DerefCast, wanted, Flags::empty(), &[arg]) } else { arg }
    }

    /// The NonUniform mark of an id, or no mark.
    #[inline(always)]
    pub(super) fn non_uniform(&self, id: u32) -> Flags {
        self.flags(id) & Flags::NON_UNIFORM
    }

    /// Marks an id NonUniform if its source is. Front ends do not always mark the whole way from
    /// an index to the final operand, and the optimizer may remove the steps that they do mark.
    #[inline]
    pub(super) fn inherit_non_uniform(&mut self, id: u32, source: u32) -> Result {
        if !self.non_uniform(source).is_empty() {
            self.scratch.ids.get_mut(id)?.flags |= Flags::NON_UNIFORM;
        }
        Ok(())
    }

    pub(super) fn mark_non_uniform(&mut self, value: Value) {
        if value.is_instruction() {
            self.body.set_flags(value, self.body.flags(value) | Flags::NON_UNIFORM);
        }
    }

    pub(super) fn is_handle(&self, ty: Type) -> bool {
        matches!(
            self.module.kind(ty),
            TypeKind::Image(_)
                | TypeKind::Sampler
                | TypeKind::SampledImage(_)
                | TypeKind::Generic(_)
        )
    }

    pub(super) fn access_chain(&mut self, inst: Instruction<'a>) -> Result {
        operands!([declared, id, base, ref indices @ ..] = inst.operands);
        if self.has_notes(id) && self.marks_a_descriptor(id)? {
            return self.generic_instruction(inst);
        }
        let (declared, (mut address, pointer)) = (self.ty(declared)?, self.address(base)?);
        let result = self.module.as_pointer(declared);
        let result = result.ok_or_else(|| error!(Invalid, "the result is no pointer"))?;
        let mut flags = (self.flags(id) | self.flags(base)) & Flags::NON_UNIFORM;
        let mut indices = indices;
        if matches!(inst.opcode, Opcode::PTR_ACCESS_CHAIN | Opcode::IN_BOUNDS_PTR_ACCESS_CHAIN) {
            operands!([element, ref rest @ ..] = indices);
            let (Typed { value: base, ty }, element) = (self.typed(base)?, self.value(element)?);
            let in_bounds = inst.opcode == Opcode::IN_BOUNDS_PTR_ACCESS_CHAIN;
            let flags = if in_bounds { flags | Flags::IN_BOUNDS } else { flags };
            address = self.emit(Op::DerefPtrAsArray, ty, flags, &[base, element])?;
            indices = rest;
        }
        let in_bounds = match inst.opcode {
            Opcode::ACCESS_CHAIN | Opcode::PTR_ACCESS_CHAIN => Flags::empty(),
            _ => Flags::IN_BOUNDS,
        };

        let mut pointee = pointer.pointee;
        for (level, &index_id) in indices.iter().enumerate() {
            let index = self.typed(index_id)?;
            ensure!(index.ty.is_scalar() && index.ty != Type::BOOL, "index {level} is no integer");
            let index = index.value;
            let member = match self.module.kind(pointee) {
                TypeKind::Generic(_) => return self.generic_instruction(inst),
                TypeKind::Struct(_) => Some(self.module.as_u32(index).unwrap_or(u32::MAX)),
                _ => None,
            };
            pointee = (self.module.part_type(pointee, member.unwrap_or_default()))
                .ok_or_else(|| error!(Invalid, "index {level} selects no part of the composite"))?;
            // The declared type cannot tell a uniform buffer's insides from a storage buffer's.
            let ty = if level + 1 < indices.len() {
                self.module.pointer_to(pointee, pointer.modes)
            } else if (result.pointee, result.modes) == (pointee, pointer.modes) {
                declared
            } else {
                let is_alike = self.module.are_alike(result.pointee, pointee);
                ensure!(is_alike, "the indices do not lead to the result's type");
                let mut exact = result;
                (exact.pointee, exact.modes) = (pointee, pointer.modes);
                self.module.pointer_type(exact)
            };
            if level == 0 && RESOURCES.contains(pointer.modes) && address.as_var().is_some() {
                flags |= self.non_uniform(index_id);
            }
            address = match member {
                Some(member) => self.append(Op::DerefStruct(member), ty, flags, &[address]),
                None => self.append(Op::DerefArray, ty, flags | in_bounds, &[address, index]),
            };
        }
        if !flags.is_empty() {
            self.scratch.ids.get_mut(id)?.flags |= flags;
        }
        let mut ty = self.code().ty(address);
        if indices.is_empty()
            && ty != declared
            && (result.pointee, result.modes) == (pointer.pointee, pointer.modes)
        {
            // Only the stride differs.
            (address, ty) = (self.emit(Op::DerefCast, declared, flags, &[address])?, declared);
        }
        self.define_result(id, ty, address)
    }

    pub(super) fn load(&mut self, inst: Instruction<'a>) -> Result {
        operands!([ty, id, address, ref access @ ..] = inst.operands);
        let Some(op) = self.access(Intrinsic::LoadDeref, access)? else {
            return self.generic_instruction(inst);
        };
        let (ty, mut flags) = (self.value_type(ty)?, self.flags(id));
        if (flags | self.flags(address)).contains(Flags::NON_UNIFORM) {
            // On a loaded number the decoration speaks of the number, and not of its address.
            if self.is_handle(ty) {
                self.inherit_non_uniform(id, address)?;
            } else {
                flags -= Flags::NON_UNIFORM;
            }
            flags |= self.non_uniform(address);
        }
        let (address, pointer) = self.address(address)?;
        if self.differs_in_layout(ty, pointer.pointee) {
            let loaded = self.emit(op, pointer.pointee, flags, &[address])?;
            return self.emit_result(id, Op::CopyLogical, ty, Flags::empty(), &[loaded]);
        }
        let value = self.append(op, ty, flags, &[address]);
        if !access.is_empty() || ty != pointer.pointee || ty.index().is_some() {
            self.check(value)?;
        }
        self.define_result(id, ty, value)
    }

    pub(super) fn store(&mut self, inst: Instruction<'a>) -> Result {
        operands!([address, value, ref access @ ..] = inst.operands);
        let Some(op) = self.access(Intrinsic::StoreDeref, access)? else {
            return self.generic_instruction(inst);
        };
        let (flags, (address, pointer)) = (self.non_uniform(address), self.address(address)?);
        let Typed { value: data, ty } = self.typed(value)?;
        if access.is_empty() && ty == pointer.pointee && !Modes::READ_ONLY.contains(pointer.modes) {
            self.append(op, Type::VOID, flags, &[address, data]);
            return Ok(());
        }

        let data = match self.differs_in_layout(ty, pointer.pointee) {
            true => self.emit(Op::CopyLogical, pointer.pointee, Flags::empty(), &[data])?,
            false => data,
        };
        self.emit_effect(op, flags, &[address, data])
    }

    /// Before legalization, HLSL front ends take a type for another that is laid out differently.
    fn differs_in_layout(&self, value: Type, memory: Type) -> bool {
        value != memory && self.module.are_alike(value, memory)
    }

    pub(super) fn copy_memory(&mut self, words: &[u32]) -> Result<bool> {
        operands!([to, from, ref rest @ ..] = words);
        let mut rest = rest;
        let Some(mut write) = self.memory_operands(&mut rest)? else { return Ok(false) };
        let mut read = write;
        if !rest.is_empty() {
            let Some(second) = self.memory_operands(&mut rest)? else { return Ok(false) };
            read = second;
        }
        operands!([] = rest);
        write[0] &= !Access::MAKE_VISIBLE.bits();
        read[0] &= !Access::MAKE_AVAILABLE.bits();
        let flags = self.non_uniform(to) | self.non_uniform(from);
        let ((to, written), (from, source)) = (self.address(to)?, self.address(from)?);
        if written.pointee.is_void() || source.pointee.is_void() {
            return Ok(false);
        }
        let indices = self.module.intern_indices([write, read].as_flattened());
        self.emit_effect(Op::Intrinsic(Intrinsic::CopyDeref, indices), flags, &[to, from])
            .map(|()| true)
    }

    /// A load or store with these memory operands, unless they need the generic path.
    #[inline(always)]
    fn access(&mut self, intrinsic: Intrinsic, mut words: &[u32]) -> Result<Option<Op>> {
        if words.is_empty() {
            return Ok(Some(Op::Intrinsic(intrinsic, IndicesId::ZERO)));
        }
        let Some(indices) = self.memory_operands(&mut words)? else { return Ok(None) };
        operands!([] = words);
        Ok(Some(Op::Intrinsic(intrinsic, self.module.intern_indices(&indices))))
    }

    /// Takes one set of memory operands, unless the IR cannot hold them.
    fn memory_operands(&self, words: &mut &[u32]) -> Result<Option<MemoryOperands>> {
        let Some(&(mut mask)) = words.split_off_first() else { return Ok(Some([0; 3])) };
        let (mut access, mut align, mut scope) = (Access::empty(), 0, None);
        let mut parameter =
            || words.split_off_first().copied().ok_or_else(crate::read::error::operand_count);
        while mask != 0 {
            let bit = 1 << mask.trailing_zeros();
            mask &= !bit;
            match bit {
                memory_access::VOLATILE => access |= Access::VOLATILE,
                memory_access::ALIGNED => align = parameter()?,
                memory_access::NONTEMPORAL => access |= Access::NONTEMPORAL,
                memory_access::NON_PRIVATE_POINTER => access |= Access::NON_PRIVATE,
                memory_access::MAKE_POINTER_AVAILABLE => access |= Access::MAKE_AVAILABLE,
                memory_access::MAKE_POINTER_VISIBLE => access |= Access::MAKE_VISIBLE,
                _ => return Ok(None),
            }
            if matches!(
                bit,
                memory_access::MAKE_POINTER_AVAILABLE | memory_access::MAKE_POINTER_VISIBLE
            ) {
                let stated = self.known(parameter()?);
                if stated.is_none() || scope.is_some_and(|scope| Some(scope) != stated) {
                    return Ok(None);
                }
                scope = stated;
            }
        }
        Ok(Some([access.bits(), align, scope.unwrap_or_default()]))
    }

    /// Whether an address has a decoration that says what its descriptor is for. No deref holds one.
    #[inline(never)]
    fn marks_a_descriptor(&mut self, id: u32) -> Result<bool> {
        let uses = [
            Decoration::WEIGHT_TEXTURE_QCOM,
            Decoration::BLOCK_MATCH_TEXTURE_QCOM,
            Decoration::BLOCK_MATCH_SAMPLER_QCOM,
        ];
        let mut is_marked = false;
        self.for_each_remark(id, |_, _, remark| {
            is_marked |=
                matches!(remark, Remark::Decoration(what) if uses.contains(&what.decoration));
            Ok(())
        })?;
        Ok(is_marked)
    }

    pub(super) fn array_length_of(&mut self, words: &[u32]) -> Result {
        operands!([ty, id, block, member] = words);
        let (flags, (address, pointer)) = (self.non_uniform(block), self.address(block)?);
        let array = self
            .module
            .as_struct(pointer.pointee)
            .and_then(|block| block.members.get(member as usize));
        let array = array.ok_or_else(|| error!(Invalid, "%{block} has no member {member}"))?.ty;
        let array = self.module.pointer_to(array, pointer.modes);
        let array = self.append(Op::DerefStruct(member), array, flags, &[address]);
        let op = Op::Intrinsic(Intrinsic::ArrayLength, IndicesId::ZERO);
        self.emit_result(id, op, self.ty(ty)?, flags, &[array])
    }

    pub(super) fn texel_pointer(&mut self, words: &[u32]) -> Result {
        operands!([ty, id, image, _, _] = words);
        self.inherit_non_uniform(id, image)?;
        self.emit_on_ids(id, Op::DerefTexel, self.ty(ty)?, &words[2..])
    }

    pub(super) fn integer_to_pointer(&mut self, words: &[u32]) -> Result<bool> {
        operands!([ty, id, integer] = words);
        if self.typed(integer)?.ty.bits() != 64 {
            return Ok(false);
        }
        self.emit_on_ids(id, Op::DerefCast, self.ty(ty)?, &[integer]).map(|()| true)
    }
}

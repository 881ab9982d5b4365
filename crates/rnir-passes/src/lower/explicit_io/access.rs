//! The instructions that use an address.

use rnir_ir::spv::{Opcode, Scope};
use rnir_ir::{
    Access, BaseType, Builder, Index, Intrinsic, Layout, LayoutError, Modes, Op, Rewrite, Type,
    Value,
};
use smallvec::SmallVec;

use super::address::{Address, Addresses, TAG_SHIFT, TAGS, pointer_stride};
use super::pointers::cast;
use crate::PassError;
use crate::lower::support::{pointer_bits, pointer_bits_type};

#[derive(Clone, Copy, PartialEq)]
enum AccessKind {
    Load,
    Store,
    Atomic,
    Swap,
}

/// The intrinsic for a kind of access to a kind of memory.
fn intrinsic_for(modes: Modes, kind: AccessKind) -> Option<Intrinsic> {
    use Intrinsic::*;
    let by_kind: &[Intrinsic] = match modes {
        Modes::UBO => &[LoadUbo],
        Modes::SSBO => &[LoadSsbo, StoreSsbo, SsboAtomic, SsboAtomicSwap],
        Modes::PUSH_CONSTANT => &[LoadPushConstant],
        Modes::CONSTANT => &[LoadConstant],
        Modes::SHARED => &[LoadShared, StoreShared, SharedAtomic, SharedAtomicSwap],
        Modes::GLOBAL => &[LoadGlobal, StoreGlobal, GlobalAtomic, GlobalAtomicSwap],
        _ if modes.must_be(Modes::LOCAL) => &[LoadScratch, StoreScratch],
        _ => &[],
    };
    by_kind.get(kind as usize).copied()
}

/// Lowers an instruction, if it uses a lowered pointer.
pub fn lower(
    b: &mut Builder,
    inst: Value,
    addresses: &mut Addresses,
) -> Result<Rewrite, PassError> {
    use Intrinsic::*;
    let intrinsic = match b.op(inst) {
        Op::Intrinsic(intrinsic, _)
            if b.args(inst).any(|arg| addresses.placement.covers(b, arg)) =>
        {
            intrinsic
        }
        Op::Generic(id) => {
            return lower_pointer_op(b, inst, b.module().generic(id).opcode, addresses);
        }
        _ => return Ok(Rewrite::Keep),
    };
    let kind = match intrinsic {
        LoadDeref | DerefAtomicLoad | ArrayLength => AccessKind::Load,
        StoreDeref | DerefAtomicStore => AccessKind::Store,
        DerefAtomic => AccessKind::Atomic,
        DerefAtomicSwap => AccessKind::Swap,
        _ => return Err(addresses.job.error(format!("a {} has no known size", intrinsic.name()))),
    };
    let Some(mut address) = addresses.of(b, b.arg(inst, 0))? else { return Ok(Rewrite::Keep) };
    if intrinsic == ArrayLength {
        return addresses.job.laid_out(array_length(b, address)).map(Rewrite::from);
    }
    let mut data = SmallVec::<[Value; 2]>::new();
    for position in 1..b.arg_count(inst) {
        data.push(to_memory(b, b.arg(inst, position), addresses)?);
    }
    let ty = if kind == AccessKind::Store {
        b.ty(data[0])
    } else {
        addresses.job.laid_out(memory_type(b, b.ty(inst)))?
    };
    if !address.layout.ty().is_numeric() {
        address.layout = Layout::of(ty);
    }
    // An atomic load or store is a plain one that must happen, between barriers for its ordering.
    let is_ordered = matches!(intrinsic, DerefAtomicLoad | DerefAtomicStore);
    if is_ordered {
        address.access |= Access::VOLATILE | Access::COHERENT;
    }
    let (scope, semantics) = (Scope(b.index(inst, Index::Scope)), b.index(inst, Index::Semantics));
    let fence = |b: &mut Builder, side| {
        (is_ordered && semantics != 0 && kind == side).then(|| b.memory_barrier(scope, semantics))
    };
    fence(b, AccessKind::Store);
    let request = LoweredAccess {
        inst,
        kind,
        address,
        ty,
        data: &data,
        mask: b.index(inst, Index::WriteMask),
    };
    let loaded = addresses.job.laid_out(request.by_components(b))?;
    fence(b, AccessKind::Load);
    Ok(loaded.map_or(Rewrite::Remove, |loaded| from_memory(b, loaded, b.ty(inst)).into()))
}

/// The numbers that stand for a type in memory.
fn memory_type(b: &Builder, ty: Type) -> Result<Type, LayoutError> {
    match (b.module().as_pointer(ty), b.module().as_array(ty)) {
        (Some(pointer), _) => Ok(pointer_bits_type(pointer.modes)),
        _ if ty.bits() == 1 => Ok(Type::U32.with_components(ty.components())),
        _ if ty.is_numeric() => Ok(ty),
        (_, array) => {
            Err(array.and_then(|array| array.length.known().err()).unwrap_or(LayoutError::Opaque))
        }
    }
}

fn to_memory(b: &mut Builder, value: Value, addresses: &mut Addresses) -> Result<Value, PassError> {
    let ty = b.ty(value);
    addresses.job.laid_out(memory_type(b, ty))?;
    Ok(match addresses.of(b, value)? {
        Some(address) => address.bits(b),
        None if ty.bits() == 1 => b.convert(value, BaseType::Bool, BaseType::Uint, 32),
        None if ty.is_numeric() => value,
        None => pointer_bits(b, value),
    })
}

fn from_memory(b: &mut Builder, loaded: Value, ty: Type) -> Value {
    match ty.bits() {
        0 => cast(b, loaded, ty),
        1 => b.ine(loaded, 0),
        _ => loaded,
    }
}

fn array_length(b: &mut Builder, address: Address) -> Result<Value, LayoutError> {
    let (stride, buffer) =
        (address.layout.stride(b.module())?, address.buffer().ok_or(LayoutError::RuntimeLength)?);
    let (size, start) =
        (b.intrinsic(Intrinsic::GetSsboSize, Type::U32, &[buffer], &[]), address.offset(b));
    let end = b.umax(size, start);
    let bytes = b.isub(end, start);
    Ok(b.udiv(bytes, stride.max(1)))
}

/// One access to a scalar or vector.
#[derive(Clone, Copy)]
struct LoweredAccess<'a> {
    inst: Value,
    kind: AccessKind,
    address: Address,
    /// The type in memory.
    ty: Type,
    data: &'a [Value],
    mask: u32,
}

impl LoweredAccess<'_> {
    /// The components of a row-major column lie apart, and are accessed one by one.
    fn by_components(self, b: &mut Builder) -> Result<Option<Value>, LayoutError> {
        let stride = self.address.layout.stride(b.module())?;
        if self.ty.is_scalar() || stride == self.ty.bits() / 8 {
            return self.by_mode(b);
        }
        let mut loaded = Vec::new();
        for lane in
            (0..self.ty.components()).filter(|lane| self.mask == 0 || self.mask >> lane & 1 == 1)
        {
            let data: Vec<Value> = self.data.iter().map(|&value| b.channel(value, lane)).collect();
            let address = self.address.plus(u64::from(lane) * u64::from(stride));
            loaded.extend(
                LoweredAccess { address, ty: self.ty.component(), data: &data, mask: 0, ..self }
                    .by_mode(b)?,
            );
        }
        Ok((!loaded.is_empty()).then(|| b.construct(self.ty, &loaded)))
    }

    fn by_mode(self, b: &mut Builder) -> Result<Option<Value>, LayoutError> {
        let (modes, offset) = (self.address.modes, self.address.offset(b));
        if modes.bits().is_power_of_two() {
            return Ok(self.emit(
                b,
                intrinsic_for(modes, self.kind).ok_or(LayoutError::Opaque)?,
                offset,
            ));
        }
        let tagged =
            TAGS.map(|(modes, tag)| (modes, Some(tag))).into_iter().chain([(Modes::GLOBAL, None)]);
        let possible = tagged.filter(|&(mode, _)| modes.may_be(mode));
        let choices: Vec<_> = possible
            .filter_map(|(mode, tag)| Some((intrinsic_for(mode, self.kind)?, tag)))
            .collect();
        let (last, tested) = choices.split_last().ok_or(LayoutError::Opaque)?;
        Ok(self.by_tag(b, offset, tested, *last).pop())
    }

    /// Tests a generic pointer for each kind of memory but the last.
    fn by_tag(self, b: &mut Builder, bits: Value, tested: &[Choice], last: Choice) -> Vec<Value> {
        let Some((&(intrinsic, Some(tag)), rest)) = tested.split_first() else {
            let offset = if last.1.is_some() { b.u2u(bits, 32) } else { bits };
            return self.emit(b, last.0, offset).into_iter().collect();
        };
        let found = b.ushr(bits, TAG_SHIFT);
        let is_there = b.ieq(found, tag);
        b.if_else(
            is_there,
            |b| self.by_tag(b, bits, &[], (intrinsic, Some(tag))),
            |b| self.by_tag(b, bits, rest, last),
        )
    }

    fn emit(self, b: &mut Builder, intrinsic: Intrinsic, offset: Value) -> Option<Value> {
        let (inst, is_store) = (self.inst, self.kind == AccessKind::Store);
        let (before, after) = self.data.split_at(usize::from(is_store));
        let place = self.address.buffer().into_iter().chain([offset]);
        let sources: SmallVec<[Value; 4]> =
            before.iter().copied().chain(place).chain(after.iter().copied()).collect();
        let (scalar, stated) = (self.ty.bits() / 8, b.index(inst, Index::Align));
        let value_of = |index| match index {
            Index::Access => b.index(inst, index) | self.address.access.bits(),
            Index::Align if stated == 0 => scalar,
            Index::Align if self.ty.is_scalar() && self.address.layout.ty().is_vector() => {
                stated.min(scalar)
            }
            Index::WriteMask => self.mask,
            _ => b.index(inst, index),
        };
        let indices: SmallVec<[_; 5]> =
            intrinsic.indices().iter().map(|&index| (index, value_of(index))).collect();
        let access =
            b.intrinsic(intrinsic, if is_store { Type::VOID } else { self.ty }, &sources, &indices);
        let flags = b.flags(inst);
        b.set_flags(access, flags);
        (!is_store).then_some(access)
    }
}

/// An intrinsic, and the tag of the generic pointers that it serves.
type Choice = (Intrinsic, Option<u64>);

/// Lowers the generic instructions that only look at the bits of pointers.
fn lower_pointer_op(
    b: &mut Builder,
    inst: Value,
    opcode: Opcode,
    addresses: &mut Addresses,
) -> Result<Rewrite, PassError> {
    use Opcode as O;
    let (pointers, ty): (SmallVec<[Value; 2]>, _) = (b.args(inst).collect(), b.ty(inst));
    // The validator leaves the signatures of generic instructions to `spirv-val`.
    let is_number = ty.is_numeric() && !ty.is_matrix() && ty.bits() > 1;
    let reads_bits = match (opcode, pointers.len()) {
        (O::BITCAST | O::CONVERT_PTR_TO_U, 1) | (O::PTR_DIFF, 2) => is_number,
        (O::PTR_EQUAL | O::PTR_NOT_EQUAL, 2) => ty == Type::BOOL,
        _ => false,
    };
    if !reads_bits || !pointers.iter().all(|&pointer| addresses.placement.covers(b, pointer)) {
        return Ok(Rewrite::Keep);
    }
    if let [pointer] = pointers[..]
        && b.modes(pointer) == Modes::GLOBAL
        && pointer.is_instruction()
        && !b.op(pointer).is_deref()
    {
        // This is how the address of such a pointer is found.
        return Ok(Rewrite::Keep);
    }
    let mut bits = SmallVec::<[Value; 2]>::new();
    for &pointer in &pointers {
        let address = addresses.of(b, pointer)?;
        let address = address.ok_or_else(|| {
            addresses.job.error("a pointer from a generic instruction is used as a value")
        })?;
        bits.push(address.bits(b));
    }
    let result = match (opcode, &bits[..]) {
        (O::PTR_DIFF, &[minuend, subtrahend]) => {
            let stride = addresses.job.laid_out(pointer_stride(b, pointers[0]))?;
            let bytes = b.isub(minuend.x(), subtrahend.x());
            let elements = b.idiv(bytes, stride.max(1));
            b.convert(elements, BaseType::Int, BaseType::Int, ty.bits())
        }
        (_, &[one, other]) => {
            let equal = b.ieq(one, other);
            let equal = if b.ty(equal).is_vector() { b.all(equal) } else { equal };
            if opcode == O::PTR_EQUAL { equal } else { b.inot(equal) }
        }
        (_, &[bits]) if b.ty(bits).same_shape(ty) => bits,
        (_, &[bits]) if ty.bits() * ty.components() == 64 => b.bitcast(bits, ty.bits()),
        (_, &[bits]) if ty.is_scalar() => {
            let low = b.channel(bits, 0);
            b.convert(low, BaseType::Uint, BaseType::Uint, ty.bits())
        }
        _ => return Ok(Rewrite::Keep),
    };
    Ok(if b.ty(result).same_shape(ty) { result.into() } else { Rewrite::Keep })
}

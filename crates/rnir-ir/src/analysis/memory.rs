//! Lowered accesses to memory, ours and the user's, seen in one way.

use smallvec::SmallVec;

use crate::{Access, Builder, Code, Index, Intrinsic, Modes, Op, Type, Value};

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// It gives what memory holds.
    Load,
    /// It writes its first source.
    Store,
    /// It does both at once.
    Atomic,
}

/// An address is `offset` more than a multiple of `multiple`, which is a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Alignment {
    /// The power of two.
    pub multiple: u32,
    /// The remainder, below `multiple`.
    pub offset: u32,
}

impl Alignment {
    /// That of an address which is `offset` more than a multiple of this power of two.
    pub fn new(multiple: u32, offset: u32) -> Self {
        Self { multiple, offset: offset & (multiple - 1) }
    }

    /// That of the address so many bytes further on.
    pub fn plus(self, bytes: u32) -> Self {
        Self::new(self.multiple, self.offset.wrapping_add(bytes))
    }

    /// The largest power of two that is known to divide the address.
    pub fn bytes(self) -> u32 {
        1 << (self.multiple | self.offset).trailing_zeros()
    }
}

/// A load, store or atomic at an offset: an intrinsic that `lower-explicit-io` makes, or one of the
/// user's own with a [`CustomAccess`](crate::CustomAccess).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryAccess {
    /// The instruction.
    pub inst: Value,
    /// What it does.
    pub kind: AccessKind,
    /// The memory.
    pub modes: Modes,
    /// The type that is loaded or stored.
    pub ty: Type,
    /// Where its offset or address stands among its arguments.
    pub offset_position: usize,
}

impl MemoryAccess {
    /// The access that an instruction is, if it is one.
    pub fn of(code: Code, inst: Value) -> Option<Self> {
        let (modes, offset_position, is_atomic) = match code.op(inst) {
            Op::Intrinsic(intrinsic, _) => {
                let is_offset = |name: &&str| matches!(*name, "offset" | "address");
                let position = intrinsic.source_names().iter().position(is_offset);
                let is_atomic = intrinsic.index_position(Index::Semantics).is_some();
                (lowered_modes(intrinsic)?, position?, is_atomic)
            }
            Op::Custom(id, _) => {
                let access = code.module().custom_intrinsic(id).access?;
                let writes = !code.effects(inst).is_removable();
                (access.modes, access.offset.into(), writes && !code.ty(inst).is_void())
            }
            _ => return None,
        };
        let (kind, ty) = match code.ty(inst) {
            Type::VOID => (AccessKind::Store, code.ty(code.arg(inst, 0))),
            ty if is_atomic => (AccessKind::Atomic, ty),
            ty => (AccessKind::Load, ty),
        };
        Some(Self { inst, kind, modes, ty, offset_position })
    }

    /// Its offset, or its address in global memory.
    pub fn offset(&self, code: Code) -> Value {
        code.arg(self.inst, self.offset_position)
    }

    /// The sources besides the offset that say where it is, such as a buffer.
    pub fn resources(&self, code: Code) -> Vec<Value> {
        let (first, end) = match self.kind {
            AccessKind::Load => (0, usize::MAX),
            AccessKind::Store => (1, usize::MAX),
            AccessKind::Atomic => (0, self.offset_position),
        };
        let args = code.args(self.inst).enumerate().take(end).skip(first);
        args.filter(|&(position, _)| position != self.offset_position).map(|(_, arg)| arg).collect()
    }

    /// Where a constant index stands, if it has one of that name.
    pub fn index_position(&self, code: Code, index: Index) -> Option<usize> {
        let module = code.module();
        match code.op(self.inst) {
            Op::Custom(id, _) => (module.custom_intrinsic(id).indices.iter())
                .position(|&name| module.text(name) == index.name()),
            op => op.intrinsic()?.index_position(index),
        }
    }

    /// Its constant indices, with some of them changed where it has those.
    pub fn indices_with(&self, code: Code, changes: &[(Index, u32)]) -> Vec<u32> {
        let (Op::Intrinsic(_, id) | Op::Custom(_, id)) = code.op(self.inst) else {
            return Vec::new();
        };
        let mut indices = code.module().indices(id).to_vec();
        for &(index, value) in changes {
            if let Some(position) = self.index_position(code, index) {
                indices[position] = value;
            }
        }
        indices
    }

    /// A constant index, or zero if it has none of that name.
    pub fn index(&self, code: Code, index: Index) -> u32 {
        self.index_position(code, index).map_or(0, |at| self.indices_with(code, &[])[at])
    }

    /// Its properties.
    pub fn access(&self, code: Code) -> Access {
        Access::from_bits_retain(self.index(code, Index::Access))
    }

    /// What it says of its address, with the base added. One that says nothing is aligned to its
    /// components' size.
    pub fn alignment(&self, code: Code) -> Alignment {
        match self.index(code, Index::Align) {
            multiple if multiple.is_power_of_two() => {
                Alignment::new(multiple, self.index(code, Index::AlignOffset))
            }
            _ => Alignment::new((self.ty.bits() / 8).max(1), 0),
        }
    }

    /// Changes constant indices where it has them, and tells whether that made a difference.
    pub fn set_indices(&self, b: &mut Builder, changes: &[(Index, u32)]) -> bool {
        let (old, op) = (b.op(self.inst), self.op_with(b, self.ty, changes));
        b.set_op(self.inst, op);
        op != old
    }

    /// Builds a load or store like this one at the cursor, of another type and at another offset.
    /// A store writes all of `value`.
    pub fn rebuild(
        &self,
        b: &mut Builder,
        ty: Type,
        value: Option<Value>,
        offset: Value,
        alignment: Alignment,
    ) -> Value {
        let mut args: SmallVec<[Value; 4]> = b.args(self.inst).collect();
        args[self.offset_position] = offset;
        args[0] = value.unwrap_or(args[0]);
        let changes = [
            (Index::WriteMask, 0),
            (Index::Align, alignment.multiple),
            (Index::AlignOffset, alignment.offset),
        ];
        let (op, flags) = (self.op_with(b, ty, &changes), b.flags(self.inst));
        b.emit(op, if value.is_some() { Type::VOID } else { ty }, flags, &args)
    }

    /// A user's intrinsic has one type, so another type takes another declaration of that name.
    fn op_with(&self, b: &mut Builder, ty: Type, changes: &[(Index, u32)]) -> Op {
        let indices = self.indices_with(b.code(), changes);
        let (op, module) = (b.op(self.inst), b.module_mut());
        let indices = module.intern_indices(&indices);
        match op {
            Op::Custom(id, _) if !ty.same_shape(self.ty) => {
                let mut custom = module.custom_intrinsic(id).clone();
                match self.kind {
                    AccessKind::Store => custom.sources[0] = ty,
                    _ => custom.result = ty,
                }
                Op::Custom(module.declare_intrinsic(custom), indices)
            }
            Op::Custom(id, _) => Op::Custom(id, indices),
            Op::Intrinsic(intrinsic, _) => Op::Intrinsic(intrinsic, indices),
            op => op,
        }
    }
}

fn lowered_modes(intrinsic: Intrinsic) -> Option<Modes> {
    use Intrinsic::*;
    Some(match intrinsic {
        LoadScratch | StoreScratch => Modes::FUNCTION,
        LoadConstant => Modes::CONSTANT,
        LoadUbo => Modes::UBO,
        LoadPushConstant => Modes::PUSH_CONSTANT,
        LoadSsbo | StoreSsbo | SsboAtomic | SsboAtomicSwap => Modes::SSBO,
        LoadShared | StoreShared | SharedAtomic | SharedAtomicSwap => Modes::SHARED,
        LoadGlobal | StoreGlobal | GlobalAtomic | GlobalAtomicSwap => Modes::GLOBAL,
        _ => return None,
    })
}

//! Building derefs, loads, stores and atomics.

use super::arg::Form;
use super::{Arg, Builder};
use crate::spv::Scope;
use crate::{AtomicOp, Flags, Index, Intrinsic, Modes, Op, PointerType, Type, TypeKind, Value};

/// Addresses, and the memory behind them. A [`Var`](crate::Var) stands for its own address.
impl Builder<'_> {
    /// The address of a member of a struct.
    #[track_caller]
    pub fn deref_struct(&mut self, parent: impl Into<Value>, member: u32) -> Value {
        let parent = parent.into();
        let ty = self.part_pointer(parent, Some(member));
        self.emit(Op::DerefStruct(member), ty, Flags::empty(), &[parent])
    }

    /// The address of an element, column or component.
    #[track_caller]
    pub fn deref_array(&mut self, parent: impl Into<Value>, index: impl Into<Arg>) -> Value {
        let (parent, index) = (parent.into(), self.integer(index.into()));
        let ty = self.part_pointer(parent, None);
        self.emit(Op::DerefArray, ty, Flags::empty(), &[parent, index])
    }

    /// The address of a member, element, column or component, by its number.
    #[track_caller]
    pub fn deref_part(&mut self, parent: impl Into<Value>, index: u32) -> Value {
        let parent = parent.into();
        if self.module.as_struct(self.pointee(parent)).is_some() {
            return self.deref_struct(parent, index);
        }
        let index = self.module.const_u32(index);
        self.deref_array(parent, index)
    }

    /// The address of a member of a struct, by its name.
    #[track_caller]
    pub fn deref_member(&mut self, parent: impl Into<Value>, name: &str) -> Value {
        let (parent, module) = (parent.into(), self.module());
        let pointee = self.typed_pointer(parent).pointee;
        let members = module.as_struct(pointee).map_or(&[][..], |definition| &definition.members);
        match members.iter().position(|member| member.name.map(|id| module.text(id)) == Some(name))
        {
            Some(member) => self.deref_struct(parent, member as u32),
            None => panic!(
                "expected a struct with a member `{name}`, found a {}",
                self.type_text(pointee)
            ),
        }
    }

    /// Every element of an array or column of a matrix, for a [`copy`](Self::copy).
    #[track_caller]
    pub fn deref_wildcard(&mut self, parent: impl Into<Value>) -> Value {
        let parent = parent.into();
        let ty = self.part_pointer(parent, None);
        self.emit(Op::DerefWildcard, ty, Flags::empty(), &[parent])
    }

    /// The address that lies `index` strides after a pointer, whose type must have a stride.
    #[track_caller]
    pub fn deref_ptr_as_array(&mut self, pointer: Value, index: impl Into<Arg>) -> Value {
        let index = self.integer(index.into());
        assert!(self.typed_pointer(pointer).stride.is_some(), "expected a pointer with a stride");
        self.emit(Op::DerefPtrAsArray, self.ty(pointer), Flags::empty(), &[pointer, index])
    }

    /// A pointer or a 64-bit address as a pointer of another type.
    #[track_caller]
    pub fn deref_cast(&mut self, address: impl Into<Value>, pointer: PointerType) -> Value {
        let address = address.into();
        let found = self.ty(address);
        let is_address =
            found.is_numeric() && found.bits() >= 32 && found.bits() * found.components() == 64;
        assert!(
            is_address || self.module.as_pointer(found).is_some(),
            "expected a pointer or 64 bits, found a {}",
            self.type_text(found)
        );
        let ty = self.module.pointer_type(pointer);
        self.emit(Op::DerefCast, ty, Flags::empty(), &[address])
    }

    /// The value at an address.
    #[track_caller]
    pub fn load(&mut self, address: impl Into<Value>) -> Value {
        let address = address.into();
        let ty = self.typed_pointer(address).pointee;
        self.emit(Op::LOAD, ty, Flags::empty(), &[address])
    }

    /// The value of a member of the struct at an address, by its name.
    #[track_caller]
    pub fn load_member(&mut self, parent: impl Into<Value>, name: &str) -> Value {
        let address = self.deref_member(parent, name);
        self.load(address)
    }

    /// Writes a member of the struct at an address, by its name, and returns the instruction.
    #[track_caller]
    pub fn store_member(
        &mut self,
        parent: impl Into<Value>,
        name: &str,
        value: impl Into<Arg>,
    ) -> Value {
        let address = self.deref_member(parent, name);
        self.store(address, value)
    }

    /// Writes a value to an address, and returns the instruction.
    #[track_caller]
    pub fn store(&mut self, address: impl Into<Value>, value: impl Into<Arg>) -> Value {
        let address = address.into();
        let value = self.imm_as(self.typed_pointer(address).pointee, value);
        self.emit(Op::STORE, Type::VOID, Flags::empty(), &[address, value])
    }

    /// Writes the components of a vector that have their bit in `mask`. Bits beyond its width are
    /// dropped, and if that leaves none there is no instruction.
    #[track_caller]
    pub fn store_masked(
        &mut self,
        address: impl Into<Value>,
        value: impl Into<Arg>,
        mask: u32,
    ) -> Option<Value> {
        let address = address.into();
        let ty = self.typed_pointer(address).pointee;
        assert!(
            ty.is_numeric(),
            "expected a scalar or vector to mask, found a {}",
            self.type_text(ty)
        );
        let (value, all) = (self.imm_as(ty, value), (1 << ty.components()) - 1);
        let indices = [(Index::WriteMask, if mask & all == all { 0 } else { mask & all })];
        (mask & all != 0)
            .then(|| self.intrinsic(Intrinsic::StoreDeref, Type::VOID, &[address, value], &indices))
    }

    /// Copies memory between types that differ at most in layout, and returns the instruction.
    #[track_caller]
    pub fn copy(&mut self, to: impl Into<Value>, from: impl Into<Value>) -> Value {
        let (to, from) = (to.into(), from.into());
        let (expected, found) = (self.typed_pointer(to).pointee, self.typed_pointer(from).pointee);
        assert!(
            self.can_copy(expected, found),
            "expected a {} to copy, found a {}",
            self.type_text(expected),
            self.type_text(found)
        );
        self.intrinsic(Intrinsic::CopyDeref, Type::VOID, &[to, from], &[])
    }

    /// Combines memory with the data, and gives the old value. It is atomic for all invocations
    /// that see the memory, and orders no other access.
    #[track_caller]
    pub fn atomic(
        &mut self,
        op: AtomicOp,
        address: impl Into<Value>,
        data: impl Into<Arg>,
    ) -> Value {
        let address = address.into();
        let (ty, scope) = self.atomic_target(address);
        let args = [address, self.imm_as(ty, data)];
        self.intrinsic(Intrinsic::DerefAtomic, ty, &args, &[(Index::AtomicOp, op.number()), scope])
    }

    /// As [`atomic`](Self::atomic), writing the data if memory equals the comparator.
    #[track_caller]
    pub fn atomic_swap(
        &mut self,
        address: impl Into<Value>,
        comparator: impl Into<Arg>,
        data: impl Into<Arg>,
    ) -> Value {
        let address = address.into();
        let (ty, scope) = self.atomic_target(address);
        let args = [address, self.imm_as(ty, comparator), self.imm_as(ty, data)];
        self.intrinsic(Intrinsic::DerefAtomicSwap, ty, &args, &[scope])
    }

    /// The length of the runtime array at an address.
    #[track_caller]
    pub fn array_length(&mut self, array: Value) -> Value {
        let found = self.typed_pointer(array).pointee;
        let length = self.module.as_array(found).map(|array| array.length);
        assert!(
            length == Some(crate::Length::Runtime),
            "expected a runtime array, found a {}",
            self.type_text(found)
        );
        self.intrinsic(Intrinsic::ArrayLength, Type::U32, &[array], &[])
    }

    #[track_caller]
    fn atomic_target(&self, address: Value) -> (Type, (Index, u32)) {
        let PointerType { pointee, modes, .. } = self.typed_pointer(address);
        assert!(
            pointee.is_scalar(),
            "expected the address of a scalar, found that of a {}",
            self.type_text(pointee)
        );
        let scope = if modes == Modes::SHARED { Scope::WORKGROUP } else { Scope::DEVICE };
        (pointee, (Index::Scope, scope.0))
    }

    fn can_copy(&self, to: Type, from: Type) -> bool {
        match (self.module.kind(to), self.module.kind(from)) {
            _ if to == from => true,
            (TypeKind::Array(to), TypeKind::Array(from)) => {
                to.length == from.length && self.can_copy(to.element, from.element)
            }
            (TypeKind::Struct(to), TypeKind::Struct(from)) => {
                let mut pairs = to.members.iter().zip(&from.members);
                to.members.len() == from.members.len()
                    && pairs.all(|(to, from)| self.can_copy(to.ty, from.ty))
            }
            _ => to.same_shape(from),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn integer(&mut self, arg: Arg) -> Value {
        let value = match arg.0 {
            Form::Literal(literal) => self.literal(Type::U32, literal),
            _ => self.imm(arg),
        };
        let ty = self.ty(value);
        assert!(
            ty.is_scalar() && ty.bits() > 1,
            "expected an integer, found a {}",
            self.type_text(ty)
        );
        value
    }

    #[track_caller]
    fn typed_pointer(&self, address: Value) -> PointerType {
        let ty = self.ty(address);
        match self.module.as_pointer(ty) {
            Some(pointer) if !pointer.pointee.is_void() => pointer,
            _ => panic!("expected a typed address, found a {}", self.type_text(ty)),
        }
    }

    #[track_caller]
    fn part_pointer(&mut self, parent: Value, member: Option<u32>) -> Type {
        let PointerType { pointee, modes, .. } = self.typed_pointer(parent);
        let fits = member.is_some() == self.module.as_struct(pointee).is_some();
        match (self.module.part_type(pointee, member.unwrap_or(0)), member) {
            (Some(part), _) if fits => self.module.pointer_to(part, modes),
            (_, Some(member)) => {
                panic!(
                    "expected a struct with a member {member}, found a {}",
                    self.type_text(pointee)
                )
            }
            (_, None) => panic!(
                "expected an array, a matrix or a vector, found a {}",
                self.type_text(pointee)
            ),
        }
    }
}

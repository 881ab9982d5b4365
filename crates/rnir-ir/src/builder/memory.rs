//! Building variables, derefs, loads and stores.

use super::Builder;
use crate::{Flags, Modes, Op, PointerType, Type, Value, Var, Variable};

impl Builder<'_> {
    /// Declares a variable. One of [`Modes::FUNCTION`] becomes a local of this function.
    pub fn declare(&mut self, variable: Variable) -> Var {
        let is_local = variable.mode() == Modes::FUNCTION;
        let var = self.module.add_variable(variable);
        if is_local {
            self.locals_mut().push(var);
        }
        var
    }

    /// The address of a member of a struct.
    #[track_caller]
    pub fn deref_struct(&mut self, parent: impl Into<Value>, member: u32) -> Value {
        let parent = parent.into();
        let ty = self.part_pointer(parent, Some(member));
        self.emit(Op::DerefStruct(member), ty, Flags::empty(), &[parent])
    }

    /// The address of an element, column or component.
    #[track_caller]
    pub fn deref_array(&mut self, parent: impl Into<Value>, index: Value) -> Value {
        let (parent, index_type) = (parent.into(), self.ty(index));
        assert!(
            index_type.is_scalar() && index_type.bits() > 1,
            "expected an integer index, found a {index_type:?}"
        );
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

    /// The value at an address.
    #[track_caller]
    pub fn load(&mut self, address: impl Into<Value>) -> Value {
        let address = address.into();
        let ty = self.typed_pointer(address).pointee;
        self.emit(Op::LOAD, ty, Flags::empty(), &[address])
    }

    /// Writes a value to an address, and returns the instruction.
    #[track_caller]
    pub fn store(&mut self, address: impl Into<Value>, value: Value) -> Value {
        let address = address.into();
        let (expected, found) = (self.typed_pointer(address).pointee, self.ty(value));
        assert!(expected.same_shape(found), "expected a {expected:?} to store, found a {found:?}");
        self.emit(Op::STORE, Type::VOID, Flags::empty(), &[address, value])
    }

    #[track_caller]
    fn typed_pointer(&self, address: Value) -> PointerType {
        let ty = self.ty(address);
        match self.module.as_pointer(ty) {
            Some(pointer) if !pointer.pointee.is_void() => pointer,
            _ => panic!("expected a typed address, found a {ty:?}"),
        }
    }

    #[track_caller]
    fn part_pointer(&mut self, parent: Value, member: Option<u32>) -> Type {
        let PointerType { pointee, modes, .. } = self.typed_pointer(parent);
        let fits = member.is_some() == self.module.as_struct(pointee).is_some();
        match (self.module.part_type(pointee, member.unwrap_or(0)), member) {
            (Some(part), _) if fits => self.module.pointer_to(part, modes),
            (_, Some(member)) => {
                panic!("expected a struct with a member {member}, found a {pointee:?}")
            }
            (_, None) => panic!("expected an array, a matrix or a vector, found a {pointee:?}"),
        }
    }
}

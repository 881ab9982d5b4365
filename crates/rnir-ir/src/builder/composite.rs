//! Building matrices, arrays and structs, and taking them apart.

use smallvec::SmallVec;

use super::{Arg, Builder};
use crate::{AluOp, Flags, Op, Src, Type, Value};

/// Composite values.
impl Builder<'_> {
    /// A vector, matrix, array or struct from each of its parts.
    #[track_caller]
    pub fn construct(&mut self, ty: Type, parts: &[Value]) -> Value {
        let count = self.module.part_count(ty);
        assert!(
            count == Some(parts.len() as u32),
            "a {} does not have {} parts",
            self.type_text(ty),
            parts.len()
        );
        for (index, &part) in parts.iter().enumerate() {
            self.expect_part(ty, index as u32, part);
        }
        if ty.is_numeric() {
            let srcs: SmallVec<[Src; 4]> =
                parts.iter().map(|&part| Src::component(part, 0)).collect();
            return self.alu_with(AluOp::Vec, ty, Flags::empty(), &srcs);
        }
        self.emit(Op::Construct, ty, Flags::empty(), parts)
    }

    /// A component, column, element or member of a value.
    #[track_caller]
    pub fn extract(&mut self, whole: Value, index: u32) -> Value {
        let ty = self.ty(whole);
        let part = self.part_type(ty, index);
        if ty.is_numeric() {
            return self.channel(whole, index);
        }
        self.emit(Op::Extract(index), part, Flags::empty(), &[whole])
    }

    /// A value with another component, column, element or member.
    #[track_caller]
    pub fn with_part(&mut self, whole: Value, index: u32, part: Value) -> Value {
        let ty = self.ty(whole);
        self.expect_part(ty, index, part);
        if ty.is_numeric() {
            let pick = |lane| {
                if lane == index { Src::component(part, 0) } else { Src::component(whole, lane) }
            };
            let srcs: SmallVec<[Src; 4]> = (0..ty.components()).map(pick).collect();
            return self.alu_with(AluOp::Vec, ty, Flags::empty(), &srcs);
        }
        self.emit(Op::Insert(index), ty, Flags::empty(), &[whole, part])
    }

    /// One of two values of any one type, by a scalar condition.
    #[track_caller]
    pub fn select(&mut self, condition: impl Into<Arg>, if_true: Value, if_false: Value) -> Value {
        let (condition, ty) = (self.imm_as(Type::BOOL, condition), self.ty(if_true));
        if ty.is_numeric() {
            return self.bcsel(condition, if_true, if_false);
        }
        let if_false = self.imm_as(ty, if_false);
        self.emit(Op::Select, ty, Flags::empty(), &[condition, if_true, if_false])
    }

    #[track_caller]
    fn part_type(&self, ty: Type, index: u32) -> Type {
        let in_range = self.module.part_count(ty).is_none_or(|count| index < count);
        match self.module.part_type(ty, index) {
            Some(part) if in_range => part,
            _ => panic!("a {} has no part {index}", self.type_text(ty)),
        }
    }

    #[track_caller]
    fn expect_part(&self, ty: Type, index: u32, part: Value) {
        let (expected, found) = (self.part_type(ty, index), self.ty(part));
        assert!(
            expected.same_shape(found),
            "expected a {} as part {index}, found a {}",
            self.type_text(expected),
            self.type_text(found)
        );
        self.check_spelling(expected, part);
    }
}

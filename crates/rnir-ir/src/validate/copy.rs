//! Copies, whose two sides may differ in layout and identity.

use smallvec::SmallVec;

use super::instruction::Instruction;
use super::{Check, Validator};
use crate::analysis::DerefPath;
use crate::{Code, Module, Type, TypeKind, Value};

impl Validator {
    pub(super) fn copy(&mut self, this: Instruction) -> Check {
        let Instruction { code, module, inst, .. } = this;
        let [to, from] = [0, 1].map(|position| code.arg(inst, position));
        ensure!(
            wildcards(code, to) == wildcards(code, from),
            "the wildcards of a copy must pair up, over equal lengths"
        );
        match [to, from].map(|address| code.pointee(address)) {
            [Type::VOID, Type::VOID] => bail!("one side of a copy must have a type"),
            [Type::VOID, _] | [_, Type::VOID] => Ok(()),
            [to, from] => {
                self.check_type(module, to)?;
                self.check_type(module, from)?;
                self.expect_alike(module, to, from)
            }
        }
    }

    pub(super) fn expect_alike(&mut self, module: &Module, to: Type, from: Type) -> Check {
        ensure!(
            self.are_alike(module, to, from),
            "{} and {} must differ only in layout",
            module.type_text(to),
            module.type_text(from)
        );
        Ok(())
    }

    /// Remembers the pairs that it has seen, since a walk of shared parts can be exponential.
    fn are_alike(&mut self, module: &Module, left: Type, right: Type) -> bool {
        if left.same_shape(right) || self.alike.contains(&(left, right)) {
            return true;
        }
        let are_alike = match (module.kind(left), module.kind(right)) {
            (TypeKind::Array(left), TypeKind::Array(right)) => {
                left.length == right.length && self.are_alike(module, left.element, right.element)
            }
            (TypeKind::Struct(left), TypeKind::Struct(right)) => {
                let mut pairs = left.members.iter().zip(&right.members);
                left.members.len() == right.members.len()
                    && pairs.all(|(left, right)| self.are_alike(module, left.ty, right.ty))
            }
            _ => false,
        };
        self.alike.extend(are_alike.then_some((left, right)));
        are_alike
    }
}

/// The length of what each wildcard in a chain ranges over, if that is known.
fn wildcards(code: Code, address: Value) -> SmallVec<[Option<u32>; 4]> {
    let length = |whole| code.module().part_count(code.pointee(whole));
    DerefPath::of(code, address).wildcards(code).map(length).collect()
}

//! Whether an id belongs to a module or a body. The printer and the validator ask before they look
//! one up, since they are given IR that may be wrong in any way.

use crate::{Body, Code, Label, Module, Op, Type, Value};

impl Module {
    #[inline]
    pub(crate) fn has_type(&self, ty: Type) -> bool {
        ty.index().is_none_or(|index| index < self.types().len())
    }

    #[inline]
    pub(crate) fn has_constant(&self, value: Value) -> bool {
        value.constant_index().is_some_and(|index| index < self.constants().len())
    }
}

impl Body {
    /// Whether a label is one of a construct's own.
    #[inline]
    pub(crate) fn owns(&self, construct: Value, label: Label) -> bool {
        label.index() < self.label_bound() && self.owner(label) == Some(construct)
    }
}

impl Code<'_> {
    #[inline]
    pub(crate) fn has_value(&self, value: Value) -> bool {
        match (value.index(), value.as_var()) {
            (Some(index), _) => index < self.bound(),
            (_, Some(var)) => var.index() < self.module().variable_bound(),
            _ => self.module().has_constant(value),
        }
    }

    /// Whether an instruction's type, arguments and operation can be looked up.
    pub(crate) fn has_parts_of(&self, inst: Value) -> bool {
        let is_known = |value| self.has_value(value) && self.module().has_type(self.ty(value));
        is_known(inst) && self.args(inst).all(is_known) && self.has_op(self.op(inst))
    }

    #[inline]
    pub(crate) fn has_op(&self, op: Op) -> bool {
        match op {
            Op::Phi(label)
            | Op::Jump(label)
            | Op::If(label)
            | Op::Loop(label)
            | Op::Switch(label) => label.index() < self.label_bound(),
            _ => self.module().has_payload(op),
        }
    }
}

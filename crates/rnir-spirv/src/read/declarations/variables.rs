//! Variables, global and local.

use rnir_ir::spv::{Decoration, Opcode, StorageClass};
use rnir_ir::{Modes, Qualifiers, Type, Value, Variable};

use crate::read::decorations::Remark;
use crate::read::error::{ensure, error, operands};
use crate::read::ids::Definition;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

impl<'a> Context<'a> {
    /// Reads a variable, typed or not, that stands inside a function or outside.
    pub(in crate::read) fn variable(&mut self, inst: Instruction<'a>, is_local: bool) -> Result {
        operands!([pointer_id, id, class, ref rest @ ..] = inst.operands);
        let pointer = self.module.as_pointer(self.ty(pointer_id)?);
        let pointer = pointer.ok_or_else(|| error!(Invalid, "%{pointer_id} is no pointer type"))?;
        ensure!(
            (StorageClass(class) == StorageClass::FUNCTION) == is_local
                && (pointer.modes == Modes::FUNCTION) == is_local,
            "variables have the storage class Function inside functions, and only there"
        );
        let is_untyped = inst.opcode == Opcode::UNTYPED_VARIABLE_KHR;
        if !is_untyped && pointer.pointee.is_void() {
            // It holds nothing, so nothing can use it.
            return self.define(id, Definition::Other);
        }
        ensure!(!is_untyped || pointer.pointee.is_void(), "the pointer type is not untyped");
        let (mut variable, initializer) = match *rest {
            [] if is_untyped => (Variable::new_untyped(Type::VOID, pointer.modes), rest),
            [ty, ref rest @ ..] if is_untyped => {
                (Variable::new_untyped(self.value_type(ty)?, pointer.modes), rest)
            }
            _ => (Variable::new(pointer.pointee, pointer.modes), rest),
        };
        variable.address_stride = pointer.stride;
        if !initializer.is_empty() {
            operands!([initializer] = initializer);
            variable.initializer = Some(self.initializer(initializer)?);
        }
        self.for_each_remark(id, |this, _, remark| {
            match remark {
                Remark::Name(name) => variable.name = Some(name),
                Remark::Decoration(what) => match what.decoration {
                    Decoration::DESCRIPTOR_SET => variable.set = Some(what.number()?),
                    Decoration::BINDING => variable.binding = Some(what.number()?),
                    _ if what.has_ids() && !is_local => this.postpone(id),
                    _ => this.attribute(&mut variable.attributes, what)?,
                },
            }
            Ok(())
        })?;
        if pointer.modes == Modes::OUTPUT && self.is_invariant(&variable) {
            self.facts.floats.keep_invariant();
        }
        let var = self.module.add_variable(variable);
        let ty = self.module.address_type(var);
        if is_local {
            self.body.locals_mut().push(var);
            return self.define_local(id, ty, var.into());
        }
        self.define_global(id, ty, var.into())
    }

    fn initializer(&self, id: u32) -> Result<Value> {
        match self.global(id) {
            Ok(var) => Ok(var.into()),
            Err(_) => Ok(self.constant(id)?.value),
        }
    }

    #[inline]
    fn is_invariant(&self, output: &Variable) -> bool {
        let in_block = || {
            let block = self.module.as_struct(self.without_arrays(output.ty()));
            let mut members = block.into_iter().flat_map(|block| &block.members);
            members.any(|member| member.attributes.qualifiers.contains(Qualifiers::INVARIANT))
        };
        output.attributes.qualifiers.contains(Qualifiers::INVARIANT)
            || self.facts.has_invariant_member && in_block()
    }

    fn postpone(&mut self, id: u32) {
        if self.facts.late_variables.last() != Some(&id) {
            self.facts.late_variables.push(id);
        }
    }

    /// Reads the decorations that name other globals, now that all are known.
    pub(super) fn annotate_late_variables(&mut self) -> Result {
        for id in std::mem::take(&mut self.facts.late_variables) {
            let mut annotations = Vec::new();
            self.for_each_remark(id, |this, _, remark| match remark {
                Remark::Decoration(what) if what.has_ids() => this.annotate(&mut annotations, what),
                _ => Ok(()),
            })?;
            let var = self.global(id)?;
            self.module.variable_mut(var).attributes.annotations.append(&mut annotations);
        }
        Ok(())
    }
}

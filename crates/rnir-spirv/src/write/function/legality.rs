//! What valid IR can say and SPIR-V cannot. HLSL front ends write these things, and count on the
//! optimizer to remove them. Where some are left, writing fails.

use rnir_ir::spv::{Capability, Class, OperandKind, image_operands};
use rnir_ir::{Generic, Modes, Op, Operand, Type, Value};

use super::FunctionWriter;
use crate::write::section::Words;
use crate::write::types::SpirvType;

impl FunctionWriter<'_, '_> {
    /// Whether a type holds an image or the like, in a module where those are not plain data.
    #[inline]
    fn is_opaque(&mut self, ty: Type) -> bool {
        self.out.holds_handle(ty) && !self.out.declares(Capability::BINDLESS_TEXTURE_NV)
    }

    /// Requires what it takes for a phi, a select or pointer arithmetic to have this type, or refuses it.
    /// An address that is stored, returned or put in a composite takes the same.
    pub(super) fn can_choose(&mut self, form: SpirvType) -> bool {
        match self.module.as_pointer(form.ty).map(|pointer| pointer.modes) {
            None if self.is_opaque(form.ty) => {
                self.out.fail(
                    "an image, sampler or acceleration structure cannot be chosen at run time: run `legalize` first",
                );
            }
            None | Some(Modes::GLOBAL) => {}
            Some(_) if self.out.reaches_buffer_block(form) => _ = self.out.refuse_buffer_block(),
            Some(Modes::SSBO) => {
                self.require_variable_pointers(Capability::VARIABLE_POINTERS_STORAGE_BUFFER)
            }
            Some(Modes::SHARED) => self.require_variable_pointers(Capability::VARIABLE_POINTERS),
            Some(_) => {
                self.out.fail(
                    "only addresses in storage buffers and shared memory can be chosen, computed or passed on",
                );
            }
        }
        self.out.error.is_none()
    }

    /// They are a feature of the device, which a module that was read must have asked for itself.
    fn require_variable_pointers(&mut self, capability: Capability) {
        if self.out.features.is_built || self.out.declares(capability) {
            self.out.require(capability);
        } else {
            self.out.fail(format_args!(
                "choosing, computing or passing on this address needs {capability}"
            ));
        }
    }

    /// Refuses a value that cannot be stored, or be a part of a composite.
    #[inline]
    pub(super) fn check_is_data(&mut self, form: SpirvType) {
        if form.ty.index().is_none() {
            return;
        }
        if self.is_opaque(form.ty) {
            self.out.fail(
                "an image, sampler or acceleration structure cannot be stored, or be part of a value: run `legalize` first",
            );
        }
        self.check_passed_on(form);
    }

    /// Refuses an address that cannot leave the place where it is made.
    pub(super) fn check_passed_on(&mut self, form: SpirvType) {
        if self.module.as_pointer(form.ty).is_some() {
            self.can_choose(form);
        }
    }

    /// Refuses an offset that a generic image instruction calls constant, and that is not.
    pub(super) fn check_constant_offsets(&mut self, inst: Value, generic: &Generic) {
        use image_operands as bit;
        let Some(info) = generic.opcode.info().filter(|info| info.class() == Class::Image) else {
            return;
        };
        let word = |operand: &Operand| if let Operand::Literal(word) = *operand { word } else { 0 };
        let words: Words = generic.operands.iter().map(word).collect();
        let mut mask_at = None;
        _ = info.classify(&words, |kind, position| {
            mask_at = mask_at.or((kind == OperandKind::ImageOperands).then_some(position));
        });
        let Some(mask_at) = mask_at else { return };
        let mask = words[mask_at];
        for offset in [bit::CONST_OFFSET, bit::CONST_OFFSETS] {
            // The mask is the only operand that is no argument, and a gradient has two.
            let before = (mask & (offset - 1)).count_ones() + u32::from(mask & bit::GRAD != 0);
            let arg = self.code.args(inst).nth(mask_at + before as usize);
            if mask & offset != 0 && arg.is_some_and(|arg| !self.plan.value(arg).is_constant()) {
                self.out.fail("its offsets must be constants");
            }
        }
    }

    /// Refuses the address of an image that is no descriptor.
    pub(super) fn check_handle_address(&mut self, address: Value) {
        if Modes::LOCAL.contains(self.code.modes(address))
            && self.is_opaque(self.code.pointee(address))
        {
            self.out.fail(
                "the image is in a local variable, and not in a descriptor: run `legalize` first",
            );
        }
    }

    /// Requires what it takes to give a call this argument, or refuses it.
    pub(super) fn check_argument(&mut self, arg: Value) {
        const INTERFACE: Modes = Modes::INPUT
            .union(Modes::OUTPUT)
            .union(Modes::SYSTEM_VALUE)
            .union(Modes::UBO)
            .union(Modes::PUSH_CONSTANT);
        let modes = self.code.modes(arg);
        let is_part = matches!(self.code.op(arg), Op::DerefStruct(_) | Op::DerefArray);
        let is_cast = self.code.op(arg) == Op::DerefCast && modes != Modes::GLOBAL;
        if is_cast && !self.code.modes(self.code.arg(arg, 0)).intersects(modes) {
            self.out
                .fail("a call is given an address of another storage class: run `inline` first");
        } else if is_part && Modes::LOCAL.contains(modes) {
            self.out.fail(
                "a call is given the address of a part of a local variable: run `inline` first",
            );
        } else if modes.intersects(INTERFACE) {
            self.out
                .fail("a call is given an address in the shader's interface: run `inline` first");
        } else if modes == Modes::SSBO || modes == Modes::SHARED && is_part {
            self.can_choose(self.code.ty(arg).into());
        }
    }
}

//! What valid IR can say and SPIR-V cannot. HLSL front ends write these things, and count on the
//! optimizer to remove them. Where some are left, writing fails.

use rnir_ir::spv::Capability;
use rnir_ir::{Modes, Op, Type, Value};

use super::FunctionWriter;
use crate::write::types::Form;

impl FunctionWriter<'_, '_> {
    /// Whether a type holds an image or the like, in a module where those are not plain data.
    #[inline]
    fn is_opaque(&mut self, ty: Type) -> bool {
        self.out.holds_handle(ty) && !self.out.declares(Capability::BINDLESS_TEXTURE_NV)
    }

    /// Requires what it takes for a phi, a select or pointer arithmetic to have this type, or refuses it.
    pub(super) fn can_choose(&mut self, form: Form) -> bool {
        match self.module.as_pointer(form.ty).map(|pointer| pointer.modes) {
            None if self.is_opaque(form.ty) => {
                self.out.fail(
                    "an image, sampler or acceleration structure cannot be chosen at run time",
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
                    "only addresses in storage buffers and shared memory can be chosen or computed",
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
            self.out.fail(format_args!("choosing or computing this address needs {capability}"));
        }
    }

    /// Refuses a value that no store or copy may write.
    #[inline]
    pub(super) fn check_stored(&mut self, ty: Type) {
        if self.is_opaque(ty) {
            self.out.fail("an image, sampler or acceleration structure cannot be stored");
        }
    }

    /// Refuses the address of an image that is no descriptor.
    pub(super) fn check_handle_address(&mut self, address: Value) {
        if Modes::LOCAL.contains(self.code.modes(address))
            && self.is_opaque(self.code.pointee(address))
        {
            self.out.fail("the image is in a local variable, and not in a descriptor");
        }
    }

    /// Refuses an address that SPIR-V lets no call take for a parameter of this type.
    pub(super) fn check_argument(&mut self, arg: Value, param: Type) {
        let modes = self.code.modes(arg);
        let is_part = matches!(self.code.op(arg), Op::DerefStruct(_) | Op::DerefArray);
        if is_part && Modes::LOCAL.contains(modes) {
            self.out.fail(
                "a call is given the address of a part of a local variable: run `inline` first",
            );
        } else if self.module.as_pointer(param).is_some_and(|pointer| pointer.modes != modes) {
            self.out
                .fail("a call is given an address of another storage class: run `inline` first");
        }
    }
}

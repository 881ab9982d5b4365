//! Which arithmetic a module can express, and the host can do for it.

use rnir_ir::spv::{Capability, ExecutionMode};
use rnir_ir::{BaseType, Module, Type};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arithmetic {
    /// Types that the module may only load, store and convert: they allow no constant, phi or vector.
    storage_only: [bool; 3],
    /// Whether the device rounds or flushes in another way than the evaluators do.
    pub has_float_modes: bool,
}

const STORAGE_16: [Capability; 4] =
    [Capability(4433), Capability(4434), Capability(4435), Capability(4436)];
const STORAGE_8: [Capability; 3] = [Capability(4448), Capability(4449), Capability(4450)];
const WORKGROUP_8: Capability = Capability(4429);
const WORKGROUP_16: Capability = Capability(4430);

impl Arithmetic {
    pub fn of(module: &Module) -> Self {
        let has = |capability: &Capability| module.target.capabilities.contains(capability);
        let stores_8 = STORAGE_8.iter().any(has) || has(&WORKGROUP_8);
        let stores_16 = STORAGE_16.iter().any(has) || has(&WORKGROUP_16);
        let mut modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        Self {
            storage_only: [
                stores_8 && !has(&Capability::INT8),
                stores_16 && !has(&Capability::INT16),
                stores_16 && !has(&Capability::FLOAT16),
            ],
            has_float_modes: modes.any(|found| {
                [ExecutionMode::DENORM_FLUSH_TO_ZERO, ExecutionMode::ROUNDING_MODE_RTZ]
                    .contains(&found.mode)
            }),
        }
    }

    /// Whether constants, vectors and selects of this type, as its hint has it, can be written.
    #[inline]
    pub fn can_compute(&self, ty: Type) -> bool {
        match ty.bits() {
            8 => !self.storage_only[0],
            16 => !self.storage_only[1 + usize::from(ty.base() == BaseType::Float)],
            _ => true,
        }
    }
}

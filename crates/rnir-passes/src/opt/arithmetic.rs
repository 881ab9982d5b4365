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

impl Arithmetic {
    pub fn of(module: &Module) -> Self {
        let (mut stores_8, mut stores_16, mut computes) = (false, false, [false; 3]);
        for &capability in &module.target.capabilities {
            match capability {
                Capability::STORAGE_BUFFER8_BIT_ACCESS
                | Capability::UNIFORM_AND_STORAGE_BUFFER8_BIT_ACCESS
                | Capability::STORAGE_PUSH_CONSTANT8
                | Capability::WORKGROUP_MEMORY_EXPLICIT_LAYOUT8_BIT_ACCESS_KHR => stores_8 = true,
                Capability::STORAGE_BUFFER16_BIT_ACCESS
                | Capability::UNIFORM_AND_STORAGE_BUFFER16_BIT_ACCESS
                | Capability::STORAGE_PUSH_CONSTANT16
                | Capability::STORAGE_INPUT_OUTPUT16
                | Capability::WORKGROUP_MEMORY_EXPLICIT_LAYOUT16_BIT_ACCESS_KHR => stores_16 = true,
                Capability::INT8 => computes[0] = true,
                Capability::INT16 => computes[1] = true,
                Capability::FLOAT16 => computes[2] = true,
                _ => {}
            }
        }
        let mut modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
        Self {
            storage_only: [
                stores_8 && !computes[0],
                stores_16 && !computes[1],
                stores_16 && !computes[2],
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

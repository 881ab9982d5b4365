//! Which arithmetic a module can express, and how its device rounds.

use crate::spv::{Capability, ExecutionMode};
use crate::{BaseType, Module, Type};

/// What a module's capabilities and execution modes mean for its arithmetic.
///
/// A module may declare that it stores 8- or 16-bit numbers without declaring that it computes with
/// them. Such a type has loads, stores and conversions, and no constants, phis, swizzles or selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// For 8-bit integers, 16-bit integers and 16-bit floats.
    storage_only: [bool; 3],
    has_float_modes: bool,
}

impl Features {
    /// Those of a module. What one entry point asks holds for all, since they can share functions.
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

    /// Whether a type is good for more than loads, stores and conversions.
    #[inline]
    pub fn can_compute(&self, ty: Type) -> bool {
        match ty.bits() {
            8 => !self.storage_only[0],
            16 => !self.storage_only[1 + usize::from(ty.base() == BaseType::Float)],
            _ => true,
        }
    }

    /// Whether [`can_compute`](Self::can_compute) holds for every type.
    #[inline]
    pub fn can_compute_all(&self) -> bool {
        self.storage_only == [false; 3]
    }

    /// Whether the device is told to flush subnormals or to round toward zero, where the
    /// evaluators keep them and round to nearest.
    #[inline]
    pub fn has_float_modes(&self) -> bool {
        self.has_float_modes
    }
}

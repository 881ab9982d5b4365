//! What a run leaves.

use std::collections::{BTreeMap, BTreeSet};

use rnir_ir::{FunctionId, Type, Value};

use crate::address::Object;
use crate::memory::Memory;
use crate::scalar::Scalar;
use crate::{Binding, Image, StageValues, Undefined};

/// The results of a run.
#[derive(Clone, Debug, Default)]
pub struct Outputs {
    pub(crate) buffers: BTreeMap<Binding, Memory>,
    pub(crate) device_memory: Vec<Memory>,
    pub(crate) images: BTreeMap<Binding, Image>,
    pub(crate) written_texels: BTreeSet<(Binding, usize)>,
    pub(crate) stage_outputs: Vec<StageOutputs>,
    pub(crate) undefined: Vec<Undefined>,
    /// Whether a load had an undefined address, which is not reported unless its result matters.
    pub(crate) has_stray_load: bool,
    pub(crate) divergent: BTreeSet<(FunctionId, Value)>,
    pub(crate) steps: u64,
}

impl Outputs {
    /// The bytes of a buffer afterwards.
    pub fn buffer(&self, binding: Binding) -> Option<&[u8]> {
        self.buffers.get(&binding).map(Memory::bytes)
    }

    /// Every buffer that the run was given.
    pub fn buffers(&self) -> impl Iterator<Item = (Binding, &[u8])> {
        self.buffers.iter().map(|(&binding, memory)| (binding, memory.bytes()))
    }

    /// The bytes from an address in [device memory](crate::Inputs::add_device_memory) on.
    pub fn device_memory(&self, address: u64) -> Option<&[u8]> {
        let (Object::Common(number), offset) = Object::split(address) else { return None };
        self.device_memory.get(number.checked_sub(1)?)?.bytes().get(offset as usize..)
    }

    /// An image afterwards.
    pub fn image(&self, binding: Binding) -> Option<&Image> {
        self.images.get(&binding)
    }

    /// The outputs of each vertex, patch, primitive or ray; of each pixel, row by row; or of each
    /// workgroup.
    pub fn stage_outputs(&self) -> &[StageOutputs] {
        &self.stage_outputs
    }

    /// The undefined behaviour that mattered, once for each instruction that caused it. The run
    /// went on all the same: what was undefined read as some fixed value.
    pub fn undefined(&self) -> &[Undefined] {
        &self.undefined
    }

    /// The instructions and phis whose results differed among invocations of a subgroup that ran
    /// them together, if the run [watched](crate::Interpreter::watch_divergence) for that.
    pub fn divergent_values(&self) -> impl Iterator<Item = (FunctionId, Value)> {
        self.divergent.iter().copied()
    }

    /// The work done, in the units of [`step_limit`](crate::Interpreter::with_step_limit).
    pub fn steps(&self) -> u64 {
        self.steps
    }
}

/// What the invocations of one vertex, pixel, patch, primitive or workgroup pass on.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StageOutputs {
    /// The outputs at the end. A discarded pixel has none.
    pub values: StageValues,
    /// The strips of vertices that a geometry shader emitted.
    pub strips: Vec<Vec<StageValues>>,
    /// Whether the pixel was discarded.
    pub discarded: bool,
    /// The opcodes and arguments of the instructions with effects that a seeded run stood in for.
    pub(crate) effects: Vec<(Type, Scalar)>,
}

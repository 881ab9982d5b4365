//! Gives every variable an address.

use std::collections::BTreeMap;

use rnir_ir::{BlockKind, EntryPoint, Modes, Var};

use super::interface::{DATA_MODES, Interface};
use super::{Stored, Tables};
use crate::address::Object;
use crate::scalar::Scalar;
use crate::{Binding, Error, Inputs};

/// A variable that is reset, or the lowered memory that is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allocation {
    pub object: Object,
    pub bytes: u32,
    pub var: Option<Var>,
}

/// The objects of a run. The common ones are: nothing, device memory, buffers, push constants,
/// constant data, and then those that are allocated.
#[derive(Default)]
pub(crate) struct Storage {
    /// By variable.
    addresses: Vec<Scalar>,
    buffers: BTreeMap<Binding, Object>,
    /// By [`Object::Descriptors`].
    pub descriptors: Vec<Var>,
    pub interface: Interface,
    /// What is reset for the run, for each workgroup and for each invocation.
    pub constants: Vec<Allocation>,
    pub shared: Vec<Allocation>,
    pub private: Vec<Allocation>,
    pub common_count: usize,
    pub private_count: usize,
    /// The bytes of all that is allocated once, and of what each invocation has.
    pub common_bytes: usize,
    pub private_bytes: usize,
    push_constants: usize,
}

impl Storage {
    pub(super) fn new(tables: &Tables, entry: &EntryPoint, inputs: &Inputs) -> Result<Self, Error> {
        let module = tables.module;
        let first_buffer = 1 + inputs.device_memory.len();
        let push_constants = first_buffer + inputs.buffers.len();
        let mut storage = Self {
            addresses: vec![Scalar::default(); module.variable_bound()],
            buffers: inputs
                .buffers
                .keys()
                .copied()
                .zip((first_buffer..).map(Object::Common))
                .collect(),
            common_count: push_constants + 2,
            push_constants,
            ..Self::default()
        };
        let scratch = storage.allocate_private(module.info.scratch_size, None);
        storage.private.push(scratch);
        let lowered_shared = storage.allocate_common(module.info.shared_size, None);
        storage.shared.push(lowered_shared);
        // Those of other entry points come first, so that this one's prevail where they collide.
        let mut globals = module.globals().to_vec();
        let mut own = entry.interface.clone();
        own.sort_unstable();
        globals.sort_by_key(|var| own.binary_search(var).is_ok());
        for var in globals {
            let object = storage.place_global(tables, entry, var)?;
            storage.addresses[var.index()] = Scalar::new(object.address());
        }
        Ok(storage)
    }

    fn place_global(
        &mut self,
        tables: &Tables,
        entry: &EntryPoint,
        var: Var,
    ) -> Result<Object, Error> {
        let variable = tables.module.variable(var);
        let (ty, mode) = (variable.ty(), variable.mode());
        let bytes = tables.bytes(Stored::from(ty));
        let is_block = tables
            .module
            .as_struct(ty)
            .is_some_and(|definition| definition.block != BlockKind::None);
        Ok(match mode {
            Modes::PUSH_CONSTANT => self.push_constants(),
            Modes::UBO | Modes::SSBO | Modes::UNIFORM => {
                let is_single = mode != Modes::UNIFORM && tables.module.as_array(ty).is_none();
                self.buffer(Binding::of(variable)).filter(|_| is_single).unwrap_or_else(|| {
                    self.descriptors.push(var);
                    Object::Descriptors(self.descriptors.len() - 1)
                })
            }
            // Blocks in shared memory all start at its first byte.
            Modes::SHARED if is_block => {
                self.common_bytes += bytes as usize;
                self.shared[0].bytes = self.shared[0].bytes.max(bytes);
                self.shared.push(Allocation { var: Some(var), ..self.shared[0] });
                self.lowered_shared()
            }
            Modes::SHARED | Modes::CONSTANT => {
                let allocation = self.allocate_common(bytes, Some(var));
                if mode == Modes::SHARED { &mut self.shared } else { &mut self.constants }
                    .push(allocation);
                allocation.object
            }
            _ if (DATA_MODES | Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE)
                .contains(mode) =>
            {
                self.interface.add(tables, entry.stage, var)?;
                Object::Interface(self.interface.variables.len() - 1)
            }
            _ => {
                let allocation = self.place_private(tables, var);
                self.private.push(allocation);
                allocation.object
            }
        })
    }

    /// No function calls itself, so one object serves a local in all calls.
    pub(super) fn place_private(&mut self, tables: &Tables, var: Var) -> Allocation {
        let bytes = tables.bytes(tables.module.variable(var).ty().into());
        let allocation = self.allocate_private(bytes, Some(var));
        self.addresses[var.index()] = Scalar::new(allocation.object.address());
        allocation
    }

    fn allocate_private(&mut self, bytes: u32, var: Option<Var>) -> Allocation {
        self.private_count += 1;
        self.private_bytes += bytes as usize;
        Allocation { object: Object::Private(self.private_count - 1), bytes, var }
    }

    fn allocate_common(&mut self, bytes: u32, var: Option<Var>) -> Allocation {
        self.common_count += 1;
        self.common_bytes += bytes as usize;
        Allocation { object: Object::Common(self.common_count - 1), bytes, var }
    }

    pub fn address(&self, var: Var) -> &Scalar {
        &self.addresses[var.index()]
    }

    pub fn buffer(&self, binding: Binding) -> Option<Object> {
        self.buffers.get(&binding).copied()
    }

    pub fn push_constants(&self) -> Object {
        Object::Common(self.push_constants)
    }

    pub fn constant_data(&self) -> Object {
        Object::Common(self.push_constants + 1)
    }

    pub fn lowered_shared(&self) -> Object {
        self.shared[0].object
    }
}

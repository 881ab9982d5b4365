//! What a run is given.

use std::collections::BTreeMap;
use std::fmt;

use rnir_ir::{EntryPoint, Module, Stage, Variable};

use crate::{Error, Image, Sampler, StageValues};

/// One descriptor: an element of a binding in a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The index in an array of descriptors, and else 0.
    pub element: u32,
}

impl Binding {
    /// The first or only descriptor of a binding.
    pub const fn new(set: u32, binding: u32) -> Self {
        Self { set, binding, element: 0 }
    }

    /// Another descriptor of the same binding.
    pub const fn element(self, element: u32) -> Self {
        Self { element, ..self }
    }

    pub(crate) fn of(variable: &Variable) -> Self {
        Self::new(variable.set.unwrap_or(0), variable.binding.unwrap_or(0))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {} binding {}", self.set, self.binding)?;
        if self.element == 0 { Ok(()) } else { write!(f, " element {}", self.element) }
    }
}

/// Everything that a pipeline and a draw or dispatch give a shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inputs {
    /// The name of the entry point, if the module has several.
    pub entry: Option<String>,
    /// The stage of the entry point, if its name is not enough.
    pub stage: Option<Stage>,
    /// The bits of specialization constants, by id. The others keep their defaults.
    pub specialization: BTreeMap<u32, u64>,
    /// The workgroups of a compute, task or mesh shader. One by default.
    pub workgroups: [u32; 3],
    /// The width and height in pixels that a fragment shader covers. One pixel by default.
    pub extent: [u32; 2],
    /// The inputs of each vertex, patch, primitive or ray; of each pixel, row by row; or of each
    /// workgroup. Pixels and workgroups past the end share the last. One empty entry by default.
    pub stage_inputs: Vec<StageValues>,
    /// The invocations in a subgroup: a power of two from 4 to 128. 8 by default.
    pub subgroup_size: u32,
    /// The bytes of the push constants.
    pub push_constants: Vec<u8>,
    /// The bytes of uniform and storage buffers.
    pub buffers: BTreeMap<Binding, Vec<u8>>,
    /// Textures, storage images, texel buffers and input attachments.
    pub images: BTreeMap<Binding, Image>,
    /// Samplers, alone or combined with the image of the same binding. The rest are the default.
    pub samplers: BTreeMap<Binding, Sampler>,
    pub(crate) device_memory: Vec<Vec<u8>>,
    /// In seeded inputs, what stands in for instructions that the interpreter cannot compute.
    pub(crate) seed: Option<u64>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self {
            entry: None,
            stage: None,
            specialization: BTreeMap::new(),
            workgroups: [1; 3],
            extent: [1; 2],
            stage_inputs: vec![StageValues::default()],
            subgroup_size: 8,
            push_constants: Vec::new(),
            buffers: BTreeMap::new(),
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
            device_memory: Vec::new(),
            seed: None,
        }
    }
}

impl Inputs {
    /// Adds memory that the shader reaches by a buffer device address, and returns that address.
    pub fn add_device_memory(&mut self, bytes: Vec<u8>) -> u64 {
        self.device_memory.push(bytes);
        crate::address::Object::Common(self.device_memory.len()).address()
    }

    /// The entry point of a module that these inputs ask for.
    pub fn entry_point<'m>(&self, module: &'m Module) -> Result<&'m EntryPoint, Error> {
        let mut matching = module.entry_points.iter().filter(|entry| {
            self.entry.as_ref().is_none_or(|name| name == module.text(entry.name))
                && self.stage.is_none_or(|stage| stage == entry.stage)
        });
        let problem = match (matching.next(), matching.next()) {
            (Some(entry), None) => return Ok(entry),
            (Some(_), Some(_)) => "choose an entry point",
            (None, _) => "no such entry point",
        };
        let describe =
            |entry: &EntryPoint| format!("{} ({})", module.text(entry.name), entry.stage);
        let known: Vec<_> = module.entry_points.iter().map(describe).collect();
        Err(Error::Inputs(format!("{problem}: the module has [{}]", known.join(", "))))
    }
}

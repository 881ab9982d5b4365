//! What a pipeline must give to each entry point, and gets from it.

use std::collections::HashSet;

use super::fields::{Field, Fields, text};
use crate::analysis::CallGraph;
use crate::spv::{Decoration, Dim, ExecutionMode, Opcode};
use crate::{
    Constant, EntryPoint, Error, Lanes, Member, Modes, Module, Operand, Qualifiers, Specialization,
    Stage, TypeKind, Value, Var, Variable, specialized,
};

/// The interface of one entry point. Whatever depends on specialization has its default value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interface {
    /// The name that the pipeline asks for.
    pub name: String,
    /// The stage.
    pub stage: Stage,
    /// The descriptors, by set and binding.
    pub bindings: Vec<Binding>,
    /// The blocks of push constants.
    pub push_constants: Vec<Field>,
    /// The inputs, by location, and then the built-in ones.
    pub inputs: Vec<Port>,
    /// The outputs, in the same order.
    pub outputs: Vec<Port>,
    /// The module's specialization constants, by id.
    pub spec_constants: Vec<SpecConstant>,
    /// The workgroup size, if the stage has one.
    pub workgroup_size: Option<[u32; 3]>,
    /// For each axis, the id of the specialization constant that is the workgroup's size.
    pub workgroup_size_ids: [Option<u32>; 3],
}

/// A descriptor, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The type of descriptor.
    pub kind: BindingKind,
    /// The number of descriptors, unless the array is as long as the pipeline makes it.
    pub count: Option<u32>,
    /// For an input attachment, its position among those of the subpass.
    pub input_attachment_index: Option<u32>,
    /// Whether the entry point's code names it.
    pub is_used: bool,
    /// Whether the shader is allowed to write it.
    pub is_writable: bool,
    /// The variable, with a buffer's layout. One without a name has its block's.
    pub variable: Field,
}

macro_rules! binding_kinds {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        /// A type of descriptor, as Vulkan's `VkDescriptorType` has them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum BindingKind {
            $($(#[$doc])* $variant,)*
        }

        impl BindingKind {
            /// Vulkan's name in lower case, such as `uniform_buffer`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

binding_kinds! {
    /// A sampler alone.
    Sampler "sampler",
    /// An image with its sampler.
    CombinedImageSampler "combined_image_sampler",
    /// An image to sample or fetch from.
    SampledImage "sampled_image",
    /// An image to load from and store to.
    StorageImage "storage_image",
    /// A buffer of texels to fetch.
    UniformTexelBuffer "uniform_texel_buffer",
    /// A buffer of texels to load and store.
    StorageTexelBuffer "storage_texel_buffer",
    /// A uniform buffer.
    UniformBuffer "uniform_buffer",
    /// A storage buffer.
    StorageBuffer "storage_buffer",
    /// An attachment that a subpass reads.
    InputAttachment "input_attachment",
    /// A scene to trace rays in.
    AccelerationStructure "acceleration_structure",
    /// A tensor.
    Tensor "tensor",
    /// Anything else that has a binding.
    Other "other",
    /// The weights of a filter, from SPV_QCOM_image_processing.
    SampleWeightImage "sample_weight_image",
    /// An image whose blocks are compared, from SPV_QCOM_image_processing.
    BlockMatchImage "block_match_image",
}

/// An input or output of a stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Port {
    /// The first component in its location.
    pub component: u32,
    /// For a fragment output that states it, which source of dual-source blending it is.
    pub index: Option<u32>,
    /// How it is interpolated, and its other decorations without operands.
    pub qualifiers: Qualifiers,
    /// Whether the entry point's code names it.
    pub is_used: bool,
    /// The variable, with its location or built-in.
    pub variable: Field,
}

/// A scalar that the pipeline may set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecConstant {
    /// The number that the pipeline knows it by.
    pub id: u32,
    /// The debug name.
    pub name: Option<String>,
    /// Its type, and its value if the pipeline does not set it.
    pub default: Lanes,
}

/// The interface of each entry point.
///
/// An entry point has the variables that it uses or lists, and the descriptors and push constants
/// that no entry point does.
pub fn reflect(module: &Module) -> Result<Vec<Interface>, Error> {
    let open = module;
    let module = &specialized(open, &Specialization::new().freeze_rest())?;
    let (calls, spec_constants) = (CallGraph::new(module), spec_constants(open));
    let used: Vec<_> =
        module.entry_points.iter().map(|it| used_globals(module, &calls, it)).collect();
    let listed = module.entry_points.iter().flat_map(|entry| &entry.interface);
    let of_graphs = module.graph_entry_points.iter().flat_map(|entry| &entry.interface);
    let claimed: HashSet<&Var> = used.iter().flatten().chain(listed).chain(of_graphs).collect();

    let (mut interfaces, mut fields) = (Vec::new(), Fields::new(module));
    for ((entry, open_entry), used) in module.entry_points.iter().zip(&open.entry_points).zip(&used)
    {
        let mut interface = Interface {
            name: module.text(entry.name).into(),
            stage: entry.stage,
            bindings: Vec::new(),
            push_constants: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            spec_constants: spec_constants.clone(),
            workgroup_size: module.workgroup_size_of(entry).filter(|_| has_workgroup(entry.stage)),
            workgroup_size_ids: workgroup_size_ids(open, open_entry),
        };
        let listed: HashSet<&Var> = entry.interface.iter().collect();
        for var in module.globals() {
            let (variable, is_used) = (module.variable(*var), used.contains(var));
            let is_port =
                (Modes::INPUT | Modes::OUTPUT | Modes::SYSTEM_VALUE).contains(variable.mode());
            if is_used || listed.contains(var) || !is_port && !claimed.contains(var) {
                interface.add(module, &mut fields, variable, is_used)?;
            }
        }
        interface.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        for ports in [&mut interface.inputs, &mut interface.outputs] {
            ports.sort_by_key(|port| {
                (
                    port.variable.location.unwrap_or(u32::MAX),
                    port.index.unwrap_or(0),
                    port.component,
                )
            });
        }
        interfaces.push(interface);
    }
    Ok(interfaces)
}

impl Interface {
    fn add(
        &mut self,
        module: &Module,
        fields: &mut Fields,
        variable: &Variable,
        is_used: bool,
    ) -> Result<(), Error> {
        let block = module.as_struct(module.innermost_element(variable.ty()));
        let mut field = || {
            let mut member = Member::new(variable.ty());
            let name = variable.name.filter(|&name| !module.text(name).is_empty());
            member.name = name.or(block.and_then(|block| block.name));
            member.attributes = variable.attributes.clone();
            fields.of(&member)
        };
        let attributes = &variable.attributes;
        let (component, qualifiers) = (attributes.component.unwrap_or(0), attributes.qualifiers);
        let number = |decoration| match attributes.annotation(decoration)? {
            &[Operand::Literal(number)] => Some(number),
            _ => None,
        };
        let index = number(Decoration::INDEX);
        let port = |variable| Port { component, index, qualifiers, is_used, variable };
        match (variable.mode(), variable.binding) {
            (Modes::INPUT | Modes::SYSTEM_VALUE, _) => self.inputs.push(port(field()?)),
            (Modes::OUTPUT, _) => self.outputs.push(port(field()?)),
            (Modes::PUSH_CONSTANT, _) => self.push_constants.push(field()?),
            (_, Some(binding)) => {
                use BindingKind::{StorageBuffer, StorageImage, StorageTexelBuffer, Tensor};
                let (kind, field) = (binding_kind(module, variable), field()?);
                let forbids = |it: Qualifiers| it.contains(Qualifiers::NON_WRITABLE);
                let is_read_only = forbids(qualifiers)
                    || block.is_some_and(|block| {
                        block.members.iter().all(|member| forbids(member.attributes.qualifiers))
                    });
                let is_storage =
                    matches!(kind, StorageBuffer | StorageImage | StorageTexelBuffer | Tensor);
                self.bindings.push(Binding {
                    set: variable.set.unwrap_or(0),
                    binding,
                    kind,
                    count: field.array.iter().try_fold(1u32, |count, &it| count.checked_mul(it?)),
                    input_attachment_index: number(Decoration::INPUT_ATTACHMENT_INDEX),
                    is_used,
                    is_writable: is_storage && !is_read_only,
                    variable: field,
                });
            }
            _ => {}
        }
        Ok(())
    }
}

fn binding_kind(module: &Module, variable: &Variable) -> BindingKind {
    let ty = module.innermost_element(variable.ty());
    let image = module.image_of(ty).map(|image| (image.dim, image.storage));
    let has = |decoration| variable.attributes.annotation(decoration).is_some();
    match (variable.mode(), module.kind(ty), image) {
        (.., Some(_)) if has(Decoration::WEIGHT_TEXTURE_QCOM) => BindingKind::SampleWeightImage,
        (.., Some(_)) if has(Decoration::BLOCK_MATCH_TEXTURE_QCOM) => BindingKind::BlockMatchImage,
        (Modes::UBO, ..) => BindingKind::UniformBuffer,
        (Modes::SSBO, ..) => BindingKind::StorageBuffer,
        (.., Some((Dim::SUBPASS_DATA, _))) => BindingKind::InputAttachment,
        (.., Some((Dim::BUFFER, true))) => BindingKind::StorageTexelBuffer,
        (.., Some((Dim::BUFFER, false))) => BindingKind::UniformTexelBuffer,
        (_, TypeKind::SampledImage(_), _) => BindingKind::CombinedImageSampler,
        (.., Some((_, true))) => BindingKind::StorageImage,
        (.., Some((_, false))) => BindingKind::SampledImage,
        (_, TypeKind::Sampler, _) => BindingKind::Sampler,
        (_, TypeKind::Generic(generic), _) => match generic.opcode {
            Opcode::TYPE_ACCELERATION_STRUCTURE_KHR => BindingKind::AccelerationStructure,
            Opcode::TYPE_TENSOR_ARM => BindingKind::Tensor,
            _ => BindingKind::Other,
        },
        _ => BindingKind::Other,
    }
}

fn used_globals(module: &Module, calls: &CallGraph, entry: &EntryPoint) -> HashSet<Var> {
    let mut used = HashSet::new();
    for code in calls.post_order([entry.function]).into_iter().filter_map(|id| module.code(id)) {
        used.extend(code.definitions().flat_map(|inst| code.args(inst)).filter_map(Value::as_var));
    }
    used
}

fn spec_constants(module: &Module) -> Vec<SpecConstant> {
    // The copy has only those that are part of the shader.
    let module = module.compacted();
    let describe = |value| match module.constant(value) {
        Constant::Spec { id: Some(id), default } => Some(SpecConstant {
            id,
            name: text(&module, module.constant_name(value)),
            default: Lanes::splat(module.constant_type(value), default),
        }),
        _ => None,
    };
    let mut all: Vec<_> = module.constants().filter_map(describe).collect();
    all.sort_by_key(|spec| spec.id);
    all
}

fn has_workgroup(stage: Stage) -> bool {
    matches!(
        stage,
        Stage::GL_COMPUTE | Stage::TASK_EXT | Stage::MESH_EXT | Stage::TASK_NV | Stage::MESH_NV
    )
}

fn workgroup_size_ids(module: &Module, entry: &EntryPoint) -> [Option<u32>; 3] {
    let size = |axis: usize| match module.workgroup_size.map(|size| module.constant(size)) {
        _ if !has_workgroup(entry.stage) => None,
        Some(Constant::Composite(parts)) => parts.get(axis).copied(),
        Some(_) => None,
        None => match *entry.mode(ExecutionMode::LOCAL_SIZE_ID)?.get(axis)? {
            Operand::Constant(size, _) => Some(size),
            _ => None,
        },
    };
    [0, 1, 2].map(|axis| match module.constant(size(axis)?) {
        Constant::Spec { id, .. } => id,
        _ => None,
    })
}

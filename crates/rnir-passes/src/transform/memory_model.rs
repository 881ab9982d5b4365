//! `upgrade-memory-model`: a shader moves from the GLSL memory model to Vulkan's.
//!
//! ```text
//! var @flag coherent       =>    var @flag
//! load_deref @flag               load_deref @flag access=non_private+make_visible scope=QueueFamily
//! ```
//!
//! What was said of a variable is then said of each access to it.

use rnir_ir::analysis::{AccessQualifiers, DerefPath};
use rnir_ir::spv::{Capability, MemoryModel, Scope, memory_semantics};
use rnir_ir::{
    Access, Builder, Effects, Index, Intrinsic, Modes, Module, Op, Qualifiers, Stage, TexOp, Type,
    Value,
};

use super::support::{add_capability, origin, set_extension};
use crate::PassError;
use crate::lower::support::Job;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new(NAME, "Moves a shader from the GLSL memory model to Vulkan's", |module, _| {
        upgrade_memory_model(module)
    })];

const NAME: &str = "upgrade-memory-model";
const BOTH: Qualifiers = AccessQualifiers::ALL;

/// Declares the Vulkan memory model in place of GLSL's. Each access to coherent, volatile or shared
/// memory says so itself, and device scope becomes that of the queue family. A module that passes
/// addresses or images to functions while it has such memory is inlined. The version becomes at
/// least SPIR-V 1.3, which the model needs.
///
/// # Errors
/// If the module gives such memory to an instruction that is generic.
pub fn upgrade_memory_model(module: &mut Module) -> Result<bool, PassError> {
    if module.target.memory_model != MemoryModel::GLSL450 {
        return Ok(false);
    }
    Job::all_or_nothing(NAME, module, |module, job| {
        module.target.version = module.target.version.max((1, 3));
        let declared = AccessQualifiers::declared_in(module) & BOTH;
        let takes_memory = |id| {
            module.function(id).params.iter().any(|param| match module.as_pointer(param.ty) {
                Some(pointer) if !Modes::LOCAL.contains(pointer.modes) => true,
                _ => module.image_of(param.ty).is_some_and(|image| image.storage),
            })
        };
        if !declared.is_empty() && module.functions().any(takes_memory) {
            crate::passes::inline(module)?;
        }
        let mut stages = module.entry_points.iter().map(|entry| entry.stage);
        let orders_outputs = stages.any(|stage| stage == Stage::TESSELLATION_CONTROL);
        let mut upgrade = Upgrade { known: AccessQualifiers::default(), declared, orders_outputs };
        module
            .try_for_each_body(|b| b.try_rewrite_each(|b, inst| upgrade.rewrite(b, inst, job)))?;
        remove_qualifiers(module);
        module.target.memory_model = MemoryModel::VULKAN;
        add_capability(module, Capability::VULKAN_MEMORY_MODEL);
        if module.target.version < (1, 5) {
            set_extension(module, "SPV_KHR_vulkan_memory_model", true);
        }
        Ok(true)
    })
}

struct Upgrade {
    known: AccessQualifiers,
    /// The qualifiers that anything in the module has.
    declared: Qualifiers,
    /// Whether a barrier also orders outputs, as it does in a tessellation control shader.
    orders_outputs: bool,
}

impl Upgrade {
    /// The qualifiers of the memory behind an address or an image.
    fn qualifiers(&mut self, b: &Builder, value: Value) -> Qualifiers {
        let (code, modes) = (b.code(), b.modes(value));
        if (Modes::UNIFORM | Modes::IMAGE).contains(modes)
            || b.module().image_of(b.ty(value)).is_some()
        {
            let of_variable = |var| b.module().variable(var).attributes.qualifiers & BOTH;
            return origin(code, value).map_or(self.declared, of_variable);
        }
        let path = DerefPath::of(code, value);
        if path.variable().is_none() && modes != Modes::GLOBAL {
            return self.known.of_address(code, value);
        }
        (path.qualifiers(code) | inside(b.module(), b.pointee(value))) & BOTH
    }

    /// What an access must say, and its scope. `effect` makes a write available or a read visible.
    fn access(&mut self, b: &Builder, address: Value, effect: Access) -> (Access, u32) {
        let (qualifiers, modes) = (self.qualifiers(b, address), b.modes(address));
        let is_seen = modes.intersects(Modes::SSBO | Modes::GLOBAL | Modes::UBO | Modes::UNIFORM)
            || b.module().image_of(b.ty(address)).is_some();
        let mut access = Access::empty();
        access.set(Access::VOLATILE, qualifiers.contains(Qualifiers::VOLATILE));
        match modes {
            Modes::SHARED => (access | effect | Access::NON_PRIVATE, Scope::WORKGROUP.0),
            // In GLSL, volatile memory is coherent too.
            _ if is_seen && !qualifiers.is_empty() => {
                (access | effect | Access::NON_PRIVATE, Scope::QUEUE_FAMILY.0)
            }
            _ => (access, 0),
        }
    }

    fn rewrite(&mut self, b: &mut Builder, inst: Value, job: &Job) -> Result<bool, PassError> {
        let args: Vec<Value> = b.args(inst).collect();
        let op = match b.op(inst) {
            Op::Intrinsic(intrinsic, _) => {
                let upgraded = |&index: &Index| (index, self.index(b, inst, intrinsic, index));
                let indices: Vec<_> = intrinsic.indices().iter().map(upgraded).collect();
                b.module_mut().intrinsic_op(intrinsic, &indices)
            }
            Op::Tex(id) => {
                let mut tex = *b.module().tex(id);
                let effect = match tex.op {
                    TexOp::ImageLoad => Access::MAKE_VISIBLE,
                    TexOp::ImageStore => Access::MAKE_AVAILABLE,
                    _ => return Ok(false),
                };
                let (access, scope) = self.access(b, args[0], effect);
                (tex.access, tex.scope) = (tex.access | access, scope);
                Op::Tex(b.module_mut().intern_tex(tex))
            }
            // What only makes an address, or asks for a length, accesses nothing.
            Op::Generic(id) if b.effects(inst).intersects(Effects::WRITES) => {
                let is_image = |arg| b.module().image_of(b.ty(arg)).is_some_and(|it| it.storage);
                let is_data = |arg| !Modes::UNIFORM.contains(b.modes(arg));
                let mut addresses = args.iter().filter(|&&arg| is_data(arg) || is_image(arg));
                if addresses.any(|&arg| !self.access(b, arg, Access::empty()).0.is_empty()) {
                    let opcode = b.module().generic(id).opcode;
                    return Err(job.error(format!("{opcode} is given coherent or volatile memory")));
                }
                return Ok(false);
            }
            _ => return Ok(false),
        };
        b.rewrite(inst, op, &args);
        Ok(true)
    }

    /// The new value of one constant index.
    fn index(&mut self, b: &Builder, inst: Value, intrinsic: Intrinsic, index: Index) -> u32 {
        use memory_semantics::{ACQUIRE, ACQUIRE_RELEASE, RELEASE, SEQUENTIALLY_CONSISTENT};
        let mut old = b.index(inst, index);
        let side = match (intrinsic, index) {
            (Intrinsic::CopyDeref, Index::SrcAccess | Index::SrcScope) => {
                Some((1, Access::MAKE_VISIBLE))
            }
            // The qualifiers of an image are about its texels, and not about its descriptor.
            (Intrinsic::LoadDeref, _) if b.module().image_of(b.ty(inst)).is_some() => None,
            (Intrinsic::LoadDeref, _) if b.modes(b.arg(inst, 0)) == Modes::UNIFORM => None,
            (Intrinsic::LoadDeref, _) => Some((0, Access::MAKE_VISIBLE)),
            (Intrinsic::StoreDeref | Intrinsic::CopyDeref, _) => Some((0, Access::MAKE_AVAILABLE)),
            _ => None,
        };
        let access = side.map(|(position, effect)| self.access(b, b.arg(inst, position), effect));
        match (index, access) {
            (Index::Access | Index::SrcAccess, Some((access, _))) => old | access.bits(),
            (Index::Scope | Index::SrcScope, Some((_, scope))) => scope,
            (Index::Scope, None) if old == Scope::DEVICE.0 => Scope::QUEUE_FAMILY.0,
            (Index::Semantics | Index::UnequalSemantics, _) => {
                if old & SEQUENTIALLY_CONSISTENT != 0 {
                    old = old & !SEQUENTIALLY_CONSISTENT | ACQUIRE_RELEASE;
                }
                if intrinsic == Intrinsic::ControlBarrier && self.orders_outputs {
                    let order = if old & (ACQUIRE | RELEASE) == 0 { ACQUIRE_RELEASE } else { 0 };
                    old |= memory_semantics::OUTPUT_MEMORY | order;
                }
                let address = b.args(inst).next();
                if address.is_some_and(|it| self.qualifiers(b, it).contains(Qualifiers::VOLATILE)) {
                    old |= memory_semantics::VOLATILE;
                }
                old
            }
            (Index::Scope, None)
                if intrinsic == Intrinsic::ControlBarrier && self.orders_outputs =>
            {
                if old == Scope::INVOCATION.0 { Scope::WORKGROUP.0 } else { old }
            }
            _ => old,
        }
    }
}

/// The qualifiers of the members in a type, at any depth.
fn inside(module: &Module, ty: Type) -> Qualifiers {
    let definition = module.as_struct(module.innermost_element(ty));
    let members = definition.into_iter().flat_map(|definition| &definition.members);
    members.map(|member| member.attributes.qualifiers | inside(module, member.ty)).collect()
}

fn remove_qualifiers(module: &mut Module) {
    // An address in a descriptor heap has them as decorations.
    module.lower_instructions(|b, inst| {
        let Op::Generic(id) = b.op(inst) else { return false };
        let (mut generic, args) =
            (b.module().generic(id).clone(), b.args(inst).collect::<Vec<_>>());
        generic.annotations.retain(|it| BOTH.decorations().all(|gone| gone != it.decoration));
        let op = Op::Generic(b.module_mut().intern_generic(generic));
        b.rewrite(inst, op, &args);
        true
    });
    let mut variables = module.globals().to_vec();
    for id in module.functions().collect::<Vec<_>>() {
        let function = module.function_mut(id);
        function.params.iter_mut().for_each(|param| param.attributes.qualifiers -= BOTH);
        variables.extend(function.body.iter().flat_map(|body| body.locals()));
    }
    variables.into_iter().for_each(|var| module.variable_mut(var).attributes.qualifiers -= BOTH);
    for ty in module.types() {
        if let Some(mut definition) = module.as_struct(ty).cloned() {
            definition.members.iter_mut().for_each(|member| member.attributes.qualifiers -= BOTH);
            module.define_struct(ty, definition);
        }
    }
}

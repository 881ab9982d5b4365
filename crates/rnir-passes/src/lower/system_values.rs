//! Passes on built-ins: those that follow from others, those that hardware interpolates, and the
//! point size.
//!
//! ```text
//! %0 = load_system_value          =>  %0 = load_system_value (built_in=WorkgroupId)
//!     (built_in=GlobalInvocationId)   %1 = imul %0, (64, 1, 1)
//!                                     %2 = load_system_value (built_in=LocalInvocationId)
//!                                     %3 = iadd %1, %2
//! ```
//!
//! `lower-point-size` runs before `lower-io`, and the others after it.

use rnir_ir::analysis::DerefPath;
use rnir_ir::spv::BuiltIn;
use rnir_ir::{
    BaseType, Code, Index, Intrinsic, Modes, Module, Op, Qualifiers, Stage, TargetFeatures, Type,
    Value, Variable, nest,
};

use super::support::FOR_TARGET;
use crate::PassError;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "lower-compute-system-values",
        "Derives the global id and the local index from the workgroup and local ids",
        |module, context| {
            let has = module.options.features.contains(TargetFeatures::DERIVED_IDS);
            Ok(!(has && context.settings.flag("for-target")) && lower_compute_system_values(module))
        },
    )
    .with_options(&[FOR_TARGET]),
    PassInfo::new(
        "lower-sysvals-to-varyings",
        "Reads fragment built-ins as inputs",
        |module, it| {
            let names = it.settings.text("built-ins").unwrap_or_default().split('+');
            let refuse = |name| {
                PassError::new("lower-sysvals-to-varyings", format!("`{name}` is no built-in"))
            };
            let built_ins = names.map(|name| BuiltIn::from_name(name).ok_or_else(|| refuse(name)));
            Ok(lower_sysvals_to_varyings(module, &built_ins.collect::<Result<Vec<_>, _>>()?))
        },
    )
    .with_options(&[PassOption::text("built-ins", "Which").or("FragCoord+PointCoord+FrontFacing")]),
    PassInfo::new("lower-point-size", "Clamps the point size", run_point_size).with_options(&[
        PassOption::text("min", "The least size").or("1"),
        PassOption::text("max", "The greatest size").or("64"),
    ]),
];

/// Computes the global invocation id and the local invocation index, and makes the workgroup size a
/// constant where the function's entry point has a known one.
pub fn lower_compute_system_values(module: &mut Module) -> bool {
    module.lower_intrinsics(|b, inst, intrinsic| {
        let built_in = BuiltIn(b.index(inst, Index::BuiltIn));
        let derived = [
            BuiltIn::GLOBAL_INVOCATION_ID,
            BuiltIn::LOCAL_INVOCATION_INDEX,
            BuiltIn::WORKGROUP_SIZE,
        ];
        (intrinsic == Intrinsic::LoadSystemValue && derived.contains(&built_in)).then_some(())?;
        let module = b.module();
        let mut entries = module.entry_points.iter().filter(|entry| entry.function == b.function());
        let known = entries.next().filter(|_| entries.next().is_none());
        let size = match known.and_then(|entry| module.workgroup_size_of(entry)) {
            Some(size) => b.module_mut().const_bits(Type::UVEC3, &size.map(u64::from)),
            None if built_in == BuiltIn::WORKGROUP_SIZE => return None,
            None => b.load_system_value(BuiltIn::WORKGROUP_SIZE, 0, Type::UVEC3),
        };
        let mut value = size;
        if built_in != BuiltIn::WORKGROUP_SIZE {
            let local = b.load_system_value(BuiltIn::LOCAL_INVOCATION_ID, 0, Type::UVEC3);
            value = if built_in == BuiltIn::GLOBAL_INVOCATION_ID {
                let group = b.load_system_value(BuiltIn::WORKGROUP_ID, 0, Type::UVEC3);
                nest!(b.iadd(b.imul(group, size), local))
            } else {
                nest!(b.iadd(
                    b.imul(b.iadd(b.imul(local.z(), size.y()), local.y()), size.x()),
                    local.x()
                ))
            };
        }
        let ty = b.ty(inst);
        let value = b.channels(value, 0..ty.components().min(b.ty(value).components()));
        Some(b.convert(value, BaseType::Uint, BaseType::Uint, ty.bits()))
            .filter(|&it| b.ty(it).same_shape(ty))
    })
}

/// Gives these system values of fragment shaders an input slot each, after the others, and reads
/// them from there.
pub fn lower_sysvals_to_varyings(module: &mut Module, built_ins: &[BuiltIn]) -> bool {
    let mut slots: Vec<(BuiltIn, u32)> = Vec::new();
    module.lower_intrinsics(|b, inst, intrinsic| {
        let (built_in, ty) = (BuiltIn(b.index(inst, Index::BuiltIn)), b.ty(inst));
        let is_wanted = intrinsic == Intrinsic::LoadSystemValue
            && built_ins.contains(&built_in)
            && built_in != BuiltIn::SAMPLE_MASK
            && b.index(inst, Index::Base) | b.index(inst, Index::Access) == 0
            && b.stage() == Some(Stage::FRAGMENT);
        is_wanted.then_some(())?;
        let slot = slots.iter().find(|it| it.0 == built_in).map(|it| it.1).unwrap_or_else(|| {
            let (module, mut input) = (b.module_mut(), Variable::new(ty, Modes::INPUT));
            let slot = module.info.input_size;
            (input.attributes.built_in, input.driver_location) = (Some(built_in), Some(slot));
            input.attributes.qualifiers.set(Qualifiers::FLAT, ty.base() != BaseType::Float);
            module.add_variable(input);
            module.info.input_size += 1;
            slots.push((built_in, slot));
            slot
        });
        let (offset, indices) = (b.imm(0), [(Index::Base, slot), (Index::Range, 1)]);
        Some(b.intrinsic(Intrinsic::LoadInput, ty, &[offset], &indices))
    })
}

fn is_point_size(code: Code, address: Value) -> bool {
    let (module, path) = (code.module(), DerefPath::of(code, address));
    let attributes = match code.op(address) {
        Op::DerefStruct(member) => (module.as_struct(code.pointee(code.arg(address, 0))))
            .map(|block| &block.members[member as usize].attributes),
        _ => path.variable().map(|var| &module.variable(var).attributes),
    };
    attributes.is_some_and(|it| it.built_in == Some(BuiltIn::POINT_SIZE))
        && code.pointee(address) == Type::F32
}

/// Clamps each float that is stored to the point size. Run `lower-var-copies` first.
pub fn lower_point_size(module: &mut Module, min: f32, max: f32) -> bool {
    module.lower_intrinsics(|b, inst, intrinsic| {
        (intrinsic == Intrinsic::StoreDeref && is_point_size(b.code(), b.arg(inst, 0)))
            .then_some(())?;
        let size = b.arg(inst, 1);
        let clamped = b.nclamp(size, min, max);
        b.set_arg(inst, 1, clamped);
        Some(true)
    })
}

fn run_point_size(module: &mut Module, context: PassContext) -> Result<bool, PassError> {
    match ["min", "max"].map(|name| context.settings.text(name).and_then(|it| it.parse().ok())) {
        [Some(min), Some(max)] if min <= max => Ok(lower_point_size(module, min, max)),
        _ => Err(PassError::new("lower-point-size", "`min` and `max` are numbers, in that order")),
    }
}

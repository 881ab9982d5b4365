//! `lower-addresses`: buffers and global memory get the target's address formats.
//! `lower-robust-access`: an access outside its buffer does nothing, or gives zero.
//!
//! ```text
//! %0 = load_ssbo %b, %at          =>  u32x4 %0 = load_buffer_descriptor %b
//!                                     u64 %1 = bitcast %0.xy
//!                                     u64 %2 = u2u %at
//!                                     %3 = iadd %1, %2
//!                                     %4 = load_global %3
//! ```
//!
//! Both work on what `lower-explicit-io` leaves. The bounds checks come first, and the two together
//! give NIR's bounded global addresses.

use rnir_ir::analysis::{AccessKind, MemoryAccess};
use rnir_ir::{
    Access, BufferFormat, Builder, Code, Flags, Index, Intrinsic, Modes, Module, Rewrite,
    TargetFeatures, Type, Value, nest,
};

use super::support::{FOR_TARGET, rebuild};
use crate::pass::{PassContext, PassInfo, PassOption};

const FORMATS: &[&str] = &["index", "descriptor", "global"];

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("lower-addresses", "Gives buffers another address format", |module, context| {
        let (settings, target) = (context.settings, module.options);
        let format = |name| settings.choice(name).and_then(BufferFormat::from_name);
        let ubo = format("ubo").unwrap_or(target.ubo_format);
        Ok(lower_buffer_addresses(module, ubo, format("ssbo").unwrap_or(target.ssbo_format)))
    })
    .with_options(&[
        PassOption::choice("ubo", FORMATS, "That of uniform buffers, if not the target's"),
        PassOption::choice("ssbo", FORMATS, "That of storage buffers, if not the target's"),
    ])
    .leaving_spirv(),
    PassInfo::new("split-global-addresses", "Makes each global address two words", |module, it| {
        Ok(!has(module, &it, TargetFeatures::INT64) && split_global_addresses(module))
    })
    .with_options(&[FOR_TARGET]),
    PassInfo::new("lower-robust-access", "Checks the bounds of buffers", |module, context| {
        let has_checks = has(module, &context, TargetFeatures::BOUNDS_CHECKS);
        Ok(!has_checks && lower_robust_access(module, |_, _| true))
    })
    .with_options(&[FOR_TARGET]),
];

fn has(module: &Module, context: &PassContext, feature: TargetFeatures) -> bool {
    context.settings.flag("for-target") && module.options.features.contains(feature)
}

/// An access of ours to a buffer by its index, and that index.
fn indexed_access(code: Code, inst: Value) -> Option<(MemoryAccess, Value)> {
    let buffer = code.source(inst, "buffer").filter(|&buffer| code.ty(buffer).is_scalar())?;
    Some((MemoryAccess::of(code, inst)?, buffer))
}

fn of_buffer(b: &mut Builder, intrinsic: Intrinsic, ty: Type, buffer: Value) -> Value {
    let (inst, flags) = (b.intrinsic(intrinsic, ty, &[buffer], &[]), b.flags(buffer));
    b.set_flags(inst, flags & Flags::NON_UNIFORM);
    inst
}

/// Gives the accesses to uniform buffers and to storage buffers these formats.
pub fn lower_buffer_addresses(module: &mut Module, ubo: BufferFormat, ssbo: BufferFormat) -> bool {
    use Intrinsic::*;
    module.lower_intrinsics(|b, inst, intrinsic| {
        if intrinsic == GetSsboSize && ssbo != BufferFormat::Index {
            let descriptor = of_buffer(b, LoadBufferDescriptor, Type::UVEC4, b.arg(inst, 0));
            return Some(b.channel(descriptor, 2).into());
        }
        let (access, buffer) = indexed_access(b.code(), inst)?;
        let format = if access.modes == Modes::UBO { ubo } else { ssbo };
        (format != BufferFormat::Index).then_some(())?;
        let descriptor = of_buffer(b, LoadBufferDescriptor, Type::UVEC4, buffer);
        let position = access.offset_position - 1;
        if format == BufferFormat::Descriptor {
            b.set_arg(inst, position, descriptor);
            return Some(Rewrite::Changed);
        }
        let (offset, base) = (access.offset(b.code()), b.index(inst, Index::Base));
        let offset = if base == 0 { offset } else { b.iadd(offset, base) };
        let address = nest!(b.iadd(b.bitcast(descriptor.swizzle("xy"), 64), b.u2u(offset, 64)));
        let mut sources: Vec<_> = b.args(inst).collect();
        sources.splice(position..position + 2, [address]);
        let (global, properties) = match intrinsic {
            LoadUbo => (LoadGlobal, Access::NON_WRITABLE),
            LoadSsbo => (LoadGlobal, Access::empty()),
            StoreSsbo => (StoreGlobal, Access::empty()),
            SsboAtomic => (GlobalAtomic, Access::empty()),
            _ => (GlobalAtomicSwap, Access::empty()),
        };
        let value_of = |index| match index {
            Index::Base => 0,
            Index::Access => b.index(inst, index) | properties.bits(),
            _ => b.index(inst, index),
        };
        let indices: Vec<_> = global.indices().iter().map(|&it| (it, value_of(it))).collect();
        let op = b.module_mut().intrinsic_op(global, &indices);
        b.rewrite(inst, op, &sources);
        Some(Rewrite::Changed)
    })
}

/// Gives each access to global memory its address as two words.
pub fn split_global_addresses(module: &mut Module) -> bool {
    module.lower_intrinsics(|b, inst, _| {
        let access = MemoryAccess::of(b.code(), inst)?;
        let address = Some(access.offset(b.code())).filter(|&it| b.ty(it).bits() == 64)?;
        let words = b.bitcast(address, 32);
        b.set_arg(inst, access.offset_position, words);
        Some(true)
    })
}

/// Runs each access to a buffer that `filter` picks only if all of it is in bounds. Otherwise a load
/// or an atomic gives zeros.
pub fn lower_robust_access(
    module: &mut Module,
    filter: impl Fn(Code, &MemoryAccess) -> bool,
) -> bool {
    module.lower_instructions(|b, inst| {
        let (access, buffer) =
            indexed_access(b.code(), inst).filter(|it| filter(b.code(), &it.0))?;
        let mask = b.index(inst, Index::WriteMask);
        let components = if mask == 0 { access.ty.components() } else { mask.ilog2() + 1 };
        let bytes = components * access.ty.bits() / 8;
        let size = of_buffer(b, Intrinsic::GetSsboSize, Type::U32, buffer);
        let (offset, base) = (access.offset(b.code()), b.index(inst, Index::Base));
        let start = if base == 0 { offset } else { b.iadd(offset, base) };
        // The end of the access is not computed, since that may wrap.
        let fits =
            nest!(b.iand(b.uge(size, bytes), b.uge(b.iadd(size, bytes.wrapping_neg()), start)));
        let (ty, args) = (b.ty(inst), b.args(inst).collect::<Vec<_>>());
        if access.kind == AccessKind::Store {
            b.if_then(fits, |b| _ = rebuild(b, inst, ty, &args));
            return Some(Rewrite::Remove);
        }
        Some(b.if_else(fits, |b| rebuild(b, inst, ty, &args), |b| b.imm_as(ty, 0)).into())
    })
}

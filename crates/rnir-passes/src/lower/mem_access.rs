//! `lower-mem-access`: accesses take the sizes that the hardware has. `shrink-stores`: a store has
//! only the components that it writes.
//!
//! ```text
//! u16 %0 = load_ssbo %b, 6        =>  u32 %0 = load_ssbo %b, 4
//!                                     %1 = ushr %0, 16
//!                                     u16 %2 = u2u %1
//! ```
//!
//! A store of less than a word clears and sets its bits with two atomics, so that it cannot undo
//! another invocation's store to the rest. Whole words are touched, so each buffer's size must be a
//! multiple of 4. Run `infer-alignment` first: where an address's low bits are known, no shift is
//! computed.

use rnir_ir::analysis::{AccessKind, Alignment, MemoryAccess};
use rnir_ir::spv::Scope;
use rnir_ir::{
    AluOp, AtomicOp, Builder, Flags, Index, Intrinsic, Module, Rewrite, Src, TargetFeatures, Type,
    Value, nest,
};

use super::support::{FOR_TARGET, gather, moved, target_of};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("lower-mem-access", "Splits accesses into aligned words", |module, context| {
        let target = target_of(module, &context);
        let has_sizes = target.features.contains(TargetFeatures::SIZED_ACCESS);
        let limit = AccessLimit::new(target.access_width.into(), !has_sizes);
        lower_mem_access(module, |_| limit)
    })
    .with_options(&[FOR_TARGET]),
    PassInfo::new("shrink-stores", "Turns masked stores into smaller whole ones", |module, _| {
        Ok(shrink_stores(module))
    }),
];

/// What the hardware can do in one access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AccessLimit {
    /// The most components, up to 4.
    pub components: u32,
    /// Whether each component must be an aligned word.
    pub only_words: bool,
}

impl AccessLimit {
    /// A limit with these fields.
    pub fn new(components: u32, only_words: bool) -> Self {
        Self { components, only_words }
    }
}

/// Turns each lowered store with a write mask into a store for each run of its components.
pub fn shrink_stores(module: &mut Module) -> bool {
    module.lower_instructions(|b, inst| {
        let access = MemoryAccess::of(b.code(), inst)?;
        let mask = Some(access.index(b.code(), Index::WriteMask)).filter(|&mask| mask != 0)?;
        let written: Vec<u32> =
            (0..access.ty.components()).filter(|it| mask >> it & 1 == 1).collect();
        for run in written.chunk_by(|one, next| one + 1 == *next) {
            let value = b.channels(b.arg(inst, 0), run[0]..run[0] + run.len() as u32);
            part(b, &access, run[0] * access.ty.bits() / 8, b.ty(value), Some(value));
        }
        Some(Rewrite::Remove)
    })
}

/// Splits each lowered load and store to the `limit` that is given for it.
///
/// # Errors
/// If a user's store is of less than a word where only words will do, since that takes atomics.
pub fn lower_mem_access(
    module: &mut Module,
    limit: impl Fn(&MemoryAccess) -> AccessLimit,
) -> Result<bool, PassError> {
    let shrunk = shrink_stores(module);
    Ok(shrunk
        | module.try_for_each_body(|b| {
            b.try_rewrite_each(|b, inst| {
                let access =
                    MemoryAccess::of(b.code(), inst).filter(|it| it.kind != AccessKind::Atomic);
                let Some(access) = access.filter(|it| b.ty(it.offset(b.code())).is_scalar()) else {
                    return Ok(Rewrite::Keep);
                };
                b.alu_flags = Flags::empty();
                lower(b, &access, limit(&access))
            })
        })?)
}

/// An access like this one, so many bytes further on.
fn part(
    b: &mut Builder,
    access: &MemoryAccess,
    bytes: u32,
    ty: Type,
    value: Option<Value>,
) -> Value {
    let alignment = access.alignment(b.code()).plus(bytes);
    let offset = moved(b, access.offset(b.code()), bytes.into());
    access.rebuild(b, ty, value, offset, alignment)
}

fn lower(b: &mut Builder, access: &MemoryAccess, limit: AccessLimit) -> Result<Rewrite, PassError> {
    let (ty, width) = (access.ty, limit.components.clamp(1, 4));
    let keeps_size = ty.bits() == 32 || !limit.only_words;
    if keeps_size && ty.components() <= width {
        return Ok(Rewrite::Keep);
    }
    let stored = (access.kind == AccessKind::Store).then(|| b.arg(access.inst, 0));
    // The bytes from the start on that go as whole units. The rest go one component at a time.
    let unit = if keeps_size { ty.component() } else { Type::U32 };
    let (size, unit_size) = (ty.bits() / 8, unit.bits() / 8);
    let is_aligned = size >= unit_size || access.alignment(b.code()).bytes() >= 4;
    let units = if is_aligned { size * ty.components() / unit_size } else { 0 };
    let mut lanes: Vec<Value> = stored.map_or(Vec::new(), |value| {
        (0..ty.components()).map(|lane| b.channel(value, lane)).collect()
    });
    let whole_lanes = (units * unit_size / size) as usize;
    let mut data =
        if stored.is_some() { regrouped(b, &lanes[..whole_lanes], unit) } else { vec![] };
    for first in (0..units).step_by(width as usize) {
        let count = width.min(units - first);
        let value = stored.map(|_| gather(b, &data[first as usize..][..count as usize]));
        let piece = part(b, access, first * unit_size, unit.with_components(count), value);
        data.extend((0..count).filter(|_| stored.is_none()).map(|lane| b.channel(piece, lane)));
    }
    if stored.is_some() {
        for (lane, &value) in (0..).zip(&lanes).skip(whole_lanes) {
            store_field(b, access, lane * size, value)?;
        }
        return Ok(Rewrite::Remove);
    }
    lanes = regrouped(b, &data, ty.component());
    for lane in whole_lanes as u32..ty.components() {
        let (offset, alignment, shift) = enclosing_word(b, access, lane * size);
        let word = access.rebuild(b, Type::U32, None, offset, alignment);
        lanes.push(nest!(b.u2u(b.ushr(word, shift), ty.bits())));
    }
    Ok(gather(b, &lanes).into())
}

/// The bits of some scalars as scalars of another size.
fn regrouped(b: &mut Builder, scalars: &[Value], to: Type) -> Vec<Value> {
    let from = scalars.first().map_or(to.bits(), |&first| b.ty(first).bits());
    if from == to.bits() {
        return scalars.to_vec();
    }
    let (ty, mut parts) = (to.with_components((from / to.bits()).max(1)), Vec::new());
    for group in scalars.chunks((to.bits() / from).max(1) as usize) {
        let whole = gather(b, group);
        let whole: Src = b.whole(whole);
        let cast = b.alu_with(AluOp::Bitcast, ty, Flags::empty(), &[whole]);
        parts.extend((0..ty.components()).map(|lane| b.channel(cast, lane)));
    }
    parts
}

/// The offset and the alignment of the word that holds a byte of an access, and the bits below it.
fn enclosing_word(b: &mut Builder, access: &MemoryAccess, byte: u32) -> (Value, Alignment, Value) {
    let (offset, alignment) = (access.offset(b.code()), access.alignment(b.code()).plus(byte));
    if alignment.multiple >= 4 {
        let within = alignment.offset % 4;
        let start = moved(b, offset, i64::from(byte) - i64::from(within));
        return (start, alignment.plus(within.wrapping_neg()), b.imm(8 * within));
    }
    // The base is added later, so its low bits count here and are taken off again.
    let past = i64::from(access.index(b.code(), Index::Base) % 4);
    let exact = moved(b, offset, i64::from(byte) + past);
    let low = b.convert(exact, rnir_ir::BaseType::Uint, rnir_ir::BaseType::Uint, 32);
    let (word, shift) = (b.iand(exact, -4), nest!(b.ishl(b.iand(low, 3), 3)));
    (moved(b, word, -past), Alignment::new(4, 0), shift)
}

fn store_field(
    b: &mut Builder,
    access: &MemoryAccess,
    byte: u32,
    value: Value,
) -> Result<(), PassError> {
    let atomic = match b.op(access.inst).intrinsic() {
        Some(Intrinsic::StoreSsbo) => Intrinsic::SsboAtomic,
        Some(Intrinsic::StoreShared) => Intrinsic::SharedAtomic,
        Some(Intrinsic::StoreGlobal) => Intrinsic::GlobalAtomic,
        Some(Intrinsic::StoreScratch) => Intrinsic::LoadScratch,
        _ => {
            let reason = format!("no atomic is known for {}", b.code().quote(access.inst));
            return Err(PassError::new("lower-mem-access", reason));
        }
    };
    let (offset, alignment, shift) = enclosing_word(b, access, byte);
    let others = nest!(b.inot(b.ishl(u32::MAX >> (32 - access.ty.bits()), shift)));
    let field = nest!(b.ishl(b.u2u(value, 32), shift));
    let base = (Index::Base, access.index(b.code(), Index::Base));
    if atomic == Intrinsic::LoadScratch {
        // No other invocation sees it.
        let old = b.intrinsic(atomic, Type::U32, &[offset], &[base, (Index::Align, 4)]);
        let new = nest!(b.ior(b.iand(old, others), field));
        access.rebuild(b, Type::U32, Some(new), offset, alignment);
        return Ok(());
    }
    let scope = if atomic == Intrinsic::SharedAtomic { Scope::WORKGROUP } else { Scope::DEVICE };
    let (properties, flags) = (access.access(b.code()).bits(), b.flags(access.inst));
    for (op, data) in [(AtomicOp::Iand, others), (AtomicOp::Ior, field)] {
        let sources: Vec<_> =
            access.resources(b.code()).into_iter().chain([offset, data]).collect();
        let indices = [
            base,
            (Index::AtomicOp, op.number()),
            (Index::Scope, scope.0),
            (Index::Access, properties),
        ];
        let inst = b.intrinsic(atomic, Type::U32, &sources, &indices);
        b.set_flags(inst, flags & Flags::NON_UNIFORM);
    }
    Ok(())
}

//! `infer-alignment`: each access says all that is known of its address. `fold-offsets`: a constant
//! term of an offset moves into the access.
//!
//! ```text
//! %0 = imul %i, 32                =>  %0 = imul %i, 32
//! %1 = iadd %0, 20                    %1 = load_ssbo %b, %0 (align=16, base=20, align_offset=4)
//! %2 = load_ssbo %b, %1 (align=4)
//! ```
//!
//! Both work on what `lower-explicit-io` leaves, and on users' accesses.

use rnir_ir::analysis::{Alignment, MemoryAccess, Ranges};
use rnir_ir::{Index, Modes, Module};

use super::support::{remove_unused, split_constant};
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("infer-alignment", "States the alignment of each access", |module, _| {
        Ok(infer_alignment(module))
    }),
    PassInfo::new("fold-offsets", "Moves constant offsets into accesses", |module, context| {
        let max = context.settings.number("max").unwrap_or(module.options.max_offset);
        Ok(fold_offsets(module, max, !context.settings.flag("no-wrap")))
    })
    .with_options(&[
        PassOption::number("max", "The largest base, if not the target's `max-offset`"),
        PassOption::flag("no-wrap", "Only where the sum is known not to wrap"),
    ])
    .leaving_spirv(),
];

/// Raises each access's `align` and sets its `align_offset`, from the known bits of its offset and
/// the target's [`memory_alignment`](rnir_ir::CompilerOptions::memory_alignment).
pub fn infer_alignment(module: &mut Module) -> bool {
    let most = module.options.memory_alignment.max(1).ilog2();
    module.for_each_body(|b| {
        let ranges = Ranges::new(b.code());
        b.rewrite_each(|b, inst| {
            let code = b.code();
            let access = MemoryAccess::of(code, inst)?;
            access.index_position(code, Index::AlignOffset)?;
            let offset = code.whole(access.offset(code));
            let known = ranges.known_bits(code, offset);
            let is_address = access.modes == Modes::GLOBAL;
            let bits = known.known_low_bits().min(if is_address { 16 } else { most });
            let found =
                Alignment::new(1 << bits, known.ones as u32).plus(access.index(code, Index::Base));
            let changes = [(Index::Align, found.multiple), (Index::AlignOffset, found.offset)];
            Some(
                found.multiple > access.alignment(code).multiple && access.set_indices(b, &changes),
            )
        })
    })
}

/// Adds constant terms of offsets to their accesses' `base`, as long as that stays within `max`.
/// Unless the hardware `wraps` that sum as it does any other, the rest must be known to leave room.
pub fn fold_offsets(module: &mut Module, max: u32, wraps: bool) -> bool {
    module.for_each_body(|b| {
        let ranges = (!wraps).then(|| Ranges::new(b.code()));
        let progress = b.rewrite_each(|b, inst| {
            let code = b.code();
            let access = MemoryAccess::of(code, inst)?;
            access.index_position(code, Index::Base)?;
            let offset = Some(access.offset(code)).filter(|&it| code.ty(it).is_scalar())?;
            let (rest, constant) = split_constant(code, offset.x());
            let (rest, all) = (rest?, u64::MAX >> (64 - code.ty(offset).bits()));
            let constant = u32::try_from(constant & all).ok().filter(|&constant| constant != 0)?;
            let base = constant.checked_add(access.index(code, Index::Base))?;
            let has_room =
                |it: &Ranges| it.known_bits(code, rest).upper_bound <= all - u64::from(base);
            (base <= max && ranges.as_ref().is_none_or(has_room)).then_some(())?;
            let range = access.index(code, Index::Range).saturating_sub(constant);
            let rest = b.src_value(rest);
            b.set_arg(inst, access.offset_position, rest);
            Some(access.set_indices(b, &[(Index::Base, base), (Index::Range, range)]))
        });
        if progress {
            remove_unused(b, |b, inst| b.op(inst).alu().is_some());
        }
        progress
    })
}

//! `infer-access`: a load from a buffer that the module never writes says so.
//!
//! ```text
//! %0 = load_ssbo %b, 0            =>  %0 = load_ssbo %b, 0 (access=non_writable)
//! ```
//!
//! Any write to a buffer or to global memory may reach any other, unless one of the two is
//! `restrict` and their bindings differ. It works on what `lower-explicit-io` leaves.

use rnir_ir::analysis::{AccessKind, MemoryAccess};
use rnir_ir::{Access, Code, Effects, Index, Intrinsic, Modes, Module, Op, TexOp};
use rustc_hash::FxHashSet;

use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] =
    &[PassInfo::new("infer-access", "Marks loads from memory that nothing writes", |module, _| {
        Ok(infer_access(module))
    })];

const BUFFERS: Modes = Modes::SSBO.union(Modes::GLOBAL);

fn binding(code: Code, access: &MemoryAccess) -> Option<(u32, u32)> {
    let buffer = code.source(access.inst, "buffer")?;
    (code.op(buffer).intrinsic() == Some(Intrinsic::ResourceIndex))
        .then(|| (code.index(buffer, Index::Set), code.index(buffer, Index::Binding)))
}

/// Adds [`Access::NON_WRITABLE`] to the loads from storage buffers and global memory that no write
/// in the module can reach, and that are neither coherent nor volatile.
pub fn infer_access(module: &mut Module) -> bool {
    // The bindings that are written, and whether any write is of unknown origin or not `restrict`.
    let (mut written, mut has_unknown, mut has_aliased) = (FxHashSet::default(), false, false);
    for code in module.functions().filter_map(|function| module.code(function)) {
        for inst in code.walk(code.root()).filter(|&it| code.effects(it).contains(Effects::WRITES))
        {
            match (MemoryAccess::of(code, inst), code.op(inst)) {
                (Some(access), _) if access.modes.may_be(BUFFERS) => {
                    has_aliased |= !access.access(code).contains(Access::RESTRICT);
                    has_unknown |= binding(code, &access).is_none();
                    written.extend(binding(code, &access));
                }
                (None, Op::Tex(id)) => has_aliased |= module.tex(id).op == TexOp::ImageStore,
                (None, Op::Generic(_) | Op::Custom(..)) => has_unknown = true,
                (None, Op::Intrinsic(..)) => {
                    has_unknown |= code.args(inst).any(|arg| !code.modes(arg).is_empty())
                }
                _ => {}
            }
        }
    }
    !has_unknown
        && module.lower_instructions(|b, inst| {
            let code = b.code();
            let load = MemoryAccess::of(code, inst).filter(|it| it.kind == AccessKind::Load)?;
            let properties = load.access(code);
            let is_written = match binding(code, &load) {
                Some(own) => {
                    written.contains(&own) || has_aliased && !properties.contains(Access::RESTRICT)
                }
                None => has_aliased || !written.is_empty(),
            };
            let is_shared =
                properties.intersects(Access::COHERENT | Access::VOLATILE | Access::NON_PRIVATE);
            let marked = (Index::Access, (properties | Access::NON_WRITABLE).bits());
            Some(
                load.modes.must_be(BUFFERS)
                    && !is_written
                    && !is_shared
                    && load.set_indices(b, &[marked]),
            )
        })
}

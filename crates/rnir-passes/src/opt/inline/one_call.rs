//! Inlining at a builder's cursor.

use rnir_ir::{Builder, Cursor, FunctionId, LabelKind, Value};

use super::{CallSite, Inliner, Policy, returns};
use crate::PassError;
use crate::opt::control::portable;

/// Builds the code of a function at the cursor, in place of a call, and gives its result if it has
/// one. The calls in that code stay calls.
///
/// # Errors
/// Where [`inline`](super::inline) would leave the call.
///
/// # Panics
/// If the arguments do not fit the parameters.
#[track_caller]
pub fn inline_call(
    b: &mut Builder,
    callee: FunctionId,
    args: &[Value],
) -> Result<Option<Value>, PassError> {
    let mut inliner = Inliner::default();
    inliner.summaries.build(b.module(), Policy::Everything)?;
    let (region, ..) = b.locate(b.cursor);
    let depth = b.ancestors(region).count() as u32 - 1;
    let in_continue = b.ancestors(region).any(|at| b.label_kind(at.label()) == LabelKind::Continue);
    let (cursor, call) = (b.cursor, b.call(callee, args));
    let site = CallSite { call, depth, in_continue };
    if !inliner.may_inline(b.module(), site, callee, Policy::Everything) {
        b.remove(call);
        b.cursor = cursor;
        let reason = "the callee has no body, nests too deep, or would kill in a continue region";
        return Err(PassError::new("inline", reason));
    }
    if inliner.summaries[callee].returns_early {
        let mut callee = b.module_mut().build(callee);
        returns::merge_returns(&mut callee);
        portable::reshape(&mut callee);
    }
    let (next, has_result) = (b.next(call), !b.ty(call).is_void());
    inliner.expand(b, call, callee);
    let last = next.map_or(b.last(region), |next| b.previous(next));
    b.cursor = last.map_or(Cursor::Start(region), Cursor::After);
    Ok(has_result.then(|| b.resolve(call)))
}

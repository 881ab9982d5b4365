//! `conditional-discard`: an `if` that only ends or demotes the fragment becomes one instruction.
//!
//! ```text
//! if %c { kill }                  =>  terminate_if %c
//! ```

use rnir_ir::{Intrinsic, Module, Op, Rewrite, Type};

use super::support::FOR_TARGET;
use crate::opt::tree;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "conditional-discard",
    "Turns an `if` around a discard into `terminate_if` or `demote_if`",
    |module, context| {
        let target = context.settings.flag("for-target").then_some(module.options);
        Ok(conditional_discard(module, |it| target.is_none_or(|target| target.has_intrinsic(it))))
    },
)
.with_options(&[FOR_TARGET])
.leaving_spirv()];

/// Makes those of `terminate_if` and `demote_if` that the target `has`.
pub fn conditional_discard(module: &mut Module, has: impl Fn(Intrinsic) -> bool) -> bool {
    module.lower_instructions(|b, branch| {
        let Op::If(exit) = b.op(branch) else { return None };
        let arms = b.region_pair(branch);
        let falls_through = |inst| b.op(inst) == Op::Jump(exit);
        let empty = arms.iter().position(|&arm| b.first(arm).is_some_and(falls_through))?;
        let first = b.first(arms[1 - empty])?;
        let intrinsic = match b.op(first) {
            Op::Kill | Op::Terminate => Intrinsic::TerminateIf,
            Op::Intrinsic(Intrinsic::Demote, _)
                if b.next(first).is_some_and(falls_through) && b.phis(exit).is_empty() =>
            {
                Intrinsic::DemoteIf
            }
            _ => return None,
        };
        has(intrinsic).then_some(())?;
        let condition = if empty == 1 { b.arg(branch, 0) } else { b.inot(b.arg(branch, 0)) };
        b.intrinsic(intrinsic, Type::VOID, &[condition], &[]);
        let jump = b.terminator(arms[empty]);
        tree::bind_phis_to_jump(b, jump);
        Some(Rewrite::Remove)
    })
}

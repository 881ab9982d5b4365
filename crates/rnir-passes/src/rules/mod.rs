//! Algebraic rewrites of ALU instructions.
//!
//! Most are lines of the `.rules` files here, which the build script compiles into [`table`]. A
//! [`RuleSet`] is read from the same language at run time, as those in [`lowering`] are.

mod components;
pub(crate) mod lowering;
mod matcher;
mod parse;
mod plan;
mod prefilter;
mod set;
mod signature;
mod splat;
mod table;
#[cfg(test)]
mod tests;
mod work;

use rnir_ir::analysis::Features;
use rnir_ir::{AluOp, BaseType, Builder, Code, Src, Value, ValueMap};

use matcher::Matcher;
use prefilter::Prefilter;
pub use set::{RuleError, RuleSet};
use signature::Signature;
use table::{Needs, Rule};
pub(crate) use work::work_of;

/// What the rules know beyond the code.
pub(crate) struct RuleContext<'a> {
    /// Whether to apply the rules whose effect a shader may notice.
    pub fast_math: bool,
    pub features: Features,
    /// About how often each instruction is used. A new one has 0.
    pub uses: &'a ValueMap<u32>,
}

impl RuleContext<'_> {
    /// Whether no rule may match an instruction. Where the device flushes or rounds its own way,
    /// even a product with 1 does something.
    #[inline]
    fn must_stay(&self, code: Code, inst: Value, op: AluOp) -> bool {
        self.features.has_float_modes() && op.is_float()
            || self.converts_stored_type(code, inst, op)
    }

    /// Whether this converts to or from a type that the module can only load and store. No other
    /// instruction may take or make such a value, not even a swizzle.
    #[inline]
    fn converts_stored_type(&self, code: Code, inst: Value, op: AluOp) -> bool {
        let base = match op {
            AluOp::F2f | AluOp::F2fRtne | AluOp::F2fRtz => BaseType::Float,
            AluOp::I2i | AluOp::U2u => BaseType::Uint,
            _ => return false,
        };
        [inst, code.arg(inst, 0)]
            .iter()
            .any(|&value| !self.features.can_compute(code.ty(value).with_base(base)))
    }
    #[inline]
    fn is_only_user(&self, code: Code, user: Value, inst: Value) -> bool {
        let uses = self.uses[inst] as usize;
        uses <= 1
            || uses <= code.arg_count(user)
                && uses <= code.args(user).filter(|&arg| arg == inst).count()
    }
}

/// A cheaper source that can stand for an ALU instruction, built at the cursor.
///
/// The instruction's arguments must be resolved. No source should be a `mov`, which hides what
/// lies behind it. New instructions may be open to rewriting in turn.
#[inline]
pub(crate) fn rewrite(b: &mut Builder, inst: Value, context: &RuleContext) -> Option<Src> {
    let op = b.op(inst).alu()?;
    if context.must_stay(b.code(), inst, op) {
        return None;
    }
    // An operation on splats becomes a scalar first: the rules that regroup splats would go in circles.
    components::rewrite(b, inst, op)
        .or_else(|| apply_first(b, inst, table::candidates(b, inst, op), context))
}

/// Applies the first rule that matches. Each has the orders of operands that it may match in.
#[inline]
fn apply_first<'r>(
    b: &mut Builder,
    inst: Value,
    mut candidates: impl Iterator<Item = (&'r Rule, [bool; 2])>,
    context: &RuleContext,
) -> Option<Src> {
    let mut signature = None;
    candidates.find_map(|(rule, [straight, swapped])| {
        if !context.fast_math && rule.needs.contains(Needs::FAST) {
            return None;
        }
        let shown = signature.get_or_insert_with(|| Signature::of(b.code(), context, inst));
        let fits = shown.include(rule.signature);
        let orders = [straight && fits[0], swapped && fits[1]];
        (orders != [false; 2] && Prefilter::allows(b.code(), context, rule, orders, inst))
            .then(|| match_and_replace(b, inst, rule, context))?
    })
}

#[inline(never)]
fn match_and_replace(
    b: &mut Builder,
    inst: Value,
    rule: &Rule,
    context: &RuleContext,
) -> Option<Src> {
    let mut matcher = Matcher::new(rule, inst);
    loop {
        let found = matcher.next(b.code(), context)?;
        if rule.needs.allowed_by(found.flags)
            && !(rule.needs.contains(Needs::ONCE) && found.shared)
            && let Some(src) = plan::replace(b, context.features, inst, rule, found)
        {
            return Some(src);
        }
    }
}

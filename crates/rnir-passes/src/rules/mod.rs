//! Algebraic rewrites of ALU instructions.
//!
//! Most are lines of the `.rules` files here, which the build script compiles into [`table`].

mod matcher;
mod plan;
mod table;
mod work;

use rnir_ir::{Builder, Code, Lanes, Src, Value, ValueMap};

use matcher::Matcher;
use table::{Needs, Rule};

/// What the rules know beyond the code.
pub(crate) struct Context<'a> {
    /// Whether to apply the rules whose effect a shader may notice.
    pub fast_math: bool,
    /// About how often each instruction is used. A new one has 0.
    pub uses: &'a ValueMap<u32>,
}

impl Context<'_> {
    #[inline]
    fn is_used_once(&self, inst: Value) -> bool {
        self.uses[inst] <= 1
    }
}

/// A cheaper source that can stand for an ALU instruction, built at the cursor.
///
/// The instruction's arguments must be resolved. No source should be a `mov`, which hides what
/// lies behind it. New instructions may be open to rewriting in turn.
#[inline]
pub(crate) fn rewrite(b: &mut Builder, inst: Value, context: &Context) -> Option<Src> {
    let op = b.op(inst).alu()?;
    table::candidates(b, inst, op).find_map(|rule| apply(b, inst, rule, context))
}

fn apply(b: &mut Builder, inst: Value, rule: &Rule, context: &Context) -> Option<Src> {
    if rule.needs.contains(Needs::FAST) && !context.fast_math {
        return None;
    }
    let mut matcher = Matcher::new(rule, inst);
    loop {
        let found = matcher.next(b.code(), context)?;
        if rule.needs.allowed_by(found.flags)
            && !(rule.needs.contains(Needs::ONCE) && found.shared)
            && let Some(src) = plan::replace(b, inst, rule, found)
        {
            return Some(src);
        }
    }
}

/// The components that a source reads, if they are known.
fn known_lanes(code: Code, src: Src) -> Option<Lanes> {
    let lanes = code.module().as_bits(src.value)?;
    Some(Lanes::new(code.src_type(src), src.swizzle.iter().map(|lane| lanes[lane as usize])))
}

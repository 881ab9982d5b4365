//! `opt-ranges`: what the range of a value makes needless goes.
//!
//! ```text
//! %0 = ushr %x, 24                =>  %0 = ushr %x, 24
//! %1 = iand %0, 255                   store_ssbo %0, %b, 0
//! store_ssbo %1, %b, 0
//! ```
//!
//! Lowering leaves many such masks, clamps and comparisons.

use rnir_ir::analysis::{Features, Ranges};
use rnir_ir::{AluOp, Builder, Flags, Module, Value};

use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "opt-ranges",
    "Removes the masks, clamps and comparisons that ranges decide",
    |module, _| Ok(opt_ranges(module)),
)];

/// Removes each mask, minimum, maximum and comparison whose result follows from the
/// [`Ranges`] of its operands. Every result keeps its bits.
pub fn opt_ranges(module: &mut Module) -> bool {
    let knows_floats = !Features::of(module).has_float_modes();
    module.for_each_body(|b| {
        let ranges = Ranges::new(b.code());
        b.rewrite_each(|b, inst| {
            let op =
                b.op(inst).alu().filter(|op| op.arity() == Some(2) && op.is_per_component())?;
            let is_plain = !b.flags(inst).intersects(Flags::NON_UNIFORM | Flags::RELAXED_PRECISION);
            (is_plain && (knows_floats || !op.is_float())).then(|| decide(b, &ranges, inst, op))?
        })
    })
}

fn decide(b: &mut Builder, ranges: &Ranges, inst: Value, op: AluOp) -> Option<Value> {
    use AluOp::*;
    let (code, ty, srcs) = (b.code(), b.ty(inst), [b.src(inst, 0), b.src(inst, 1)]);
    let (integers, floats) =
        (srcs.map(|it| ranges.known_bits(code, it)), srcs.map(|it| ranges.float_range(code, it)));
    let is_below = |low: usize| match op.is_float() {
        true => floats.iter().all(|it| !it.may_be_nan) && floats[low].high < floats[1 - low].low,
        false => integers[low].upper_bound < integers[1 - low].ones,
    };
    let lesser = [0, 1].into_iter().find(|&position| is_below(position));
    let kept = match op {
        Iand => [0, 1].into_iter().find(|&it| !integers[it].zeros & !integers[1 - it].ones == 0)?,
        Umin | Fmin | Nmin => lesser?,
        Umax | Fmax | Nmax => 1 - lesser?,
        Ult | Flt => return Some(b.imm_as(ty, lesser? == 0)),
        Uge | Fge => return Some(b.imm_as(ty, lesser? == 1)),
        _ => return None,
    };
    Some(b.src_value(srcs[kept]))
}

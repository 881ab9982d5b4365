//! `lower-indirect-derefs`: a dynamic index becomes a binary search over constant ones.
//!
//! ```text
//! %0 = deref_array @pair, %i      =>  %0 = ilt %i, 1
//! %1 = load_deref %0                  if %0 {
//!                                         %1 = deref_array @pair, 0
//!                                         %2 = load_deref %1
//!                                         yield %2
//!                                     } else {
//!                                         ...
//!                                     }
//!                                     f32 %5 = phi
//! ```
//!
//! It needs nothing, though it passes over copies. It leaves the chains that start at a cast, go
//! through an array of unknown length, or have too many choices.

use std::ops::Range;

use rnir_ir::analysis::DerefPath;
use rnir_ir::{Builder, Intrinsic, Modes, Module, Op, Rewrite, Value};

use super::support::{Job, is_plain_data, lower_bodies};
use crate::PassError;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-indirect-derefs",
    "Turns dynamic indices into binary searches over constant ones",
    |module, PassContext { settings, .. }| {
        let max_length = settings.number("max-length").unwrap_or_default();
        lower_indirect_derefs(module, settings.modes("modes"), max_length)
    },
)
.with_options(&[
    PassOption::modes("modes", "The variables to lower").or("function+private"),
    PassOption::number("max-length", "The most choices for one access").or("64"),
])];

/// Makes every index constant in the loads, stores and interpolations of variables in `modes`,
/// unless the lengths that a chain indexes dynamically multiply to more than `max_length`.
///
/// An index that is out of range picks the first or the last element.
pub fn lower_indirect_derefs(
    module: &mut Module,
    modes: Modes,
    max_length: u32,
) -> Result<bool, PassError> {
    let mut job = Job::new("lower-indirect-derefs", module);
    lower_bodies(module, |b| {
        b.try_rewrite_each(|b, inst| {
            let wanted = |b: &Builder, step| modes.contains(b.modes(step));
            make_direct(b, inst, max_length, &mut job, wanted)
        })
    })
}

/// Replaces the dynamic indices of the steps that are `wanted` in one instruction's address.
pub(crate) fn make_direct(
    b: &mut Builder,
    inst: Value,
    max_length: u32,
    job: &mut Job,
    wanted: impl Fn(&Builder, Value) -> bool,
) -> Result<Rewrite, PassError> {
    use Intrinsic::*;
    let is_access = matches!(
        b.op(inst).intrinsic(),
        Some(
            LoadDeref
                | StoreDeref
                | InterpDerefAtCentroid
                | InterpDerefAtSample
                | InterpDerefAtOffset
        )
    );
    if !is_access || b.deref_root(b.arg(inst, 0)).as_var().is_none() {
        return Ok(Rewrite::Keep);
    }
    let (mut steps, mut choices) = (Vec::new(), 1u64);
    for &deref in DerefPath::of(b.code(), b.arg(inst, 0)).derefs() {
        let is_dynamic =
            b.op(deref) == Op::DerefArray && b.module().as_u64(b.arg(deref, 1)).is_none();
        let mut search = None;
        if is_dynamic && wanted(b, deref) {
            let Some(length) = b.module().part_count(b.pointee(b.arg(deref, 0))) else {
                return Ok(Rewrite::Keep);
            };
            (search, choices) = (Some(length), choices.saturating_mul(length.into()));
        }
        // What comes before the first dynamic index is shared.
        if search.is_some() || !steps.is_empty() {
            steps.push(SearchLevel { deref, search });
        }
    }
    // Handles cannot meet in phis.
    let can_merge = b.ty(inst).is_void() || is_plain_data(b.module(), b.ty(inst));
    let Some(first) = steps.first().filter(|_| choices <= max_length.into() && can_merge) else {
        return Ok(Rewrite::Keep);
    };
    job.grow(choices * (steps.len() as u64 + 5))?;
    let results = follow(b, inst, b.arg(first.deref, 0), &steps);
    Ok(results.first().map_or(Rewrite::Remove, |&result| result.into()))
}

struct SearchLevel {
    deref: Value,
    /// The length to search, if its index is to become constant.
    search: Option<u32>,
}

/// Takes the remaining steps from `address`, repeats `inst` there, and gives its result if it has one.
fn follow(b: &mut Builder, inst: Value, address: Value, steps: &[SearchLevel]) -> Vec<Value> {
    match steps.split_first() {
        Some((&SearchLevel { deref, search: Some(length) }, rest)) => {
            // Lengths may not fit in a narrow index.
            let index = b.arg(deref, 1);
            let index = if b.ty(index).bits() < 32 { b.i2i(index, 32) } else { index };
            search(b, index, 0..length, &|b, element| {
                let element = b.deref_array(address, element);
                follow(b, inst, element, rest)
            })
        }
        Some((step, rest)) => {
            let address = repeat_at(b, step.deref, address);
            follow(b, inst, address, rest)
        }
        None => {
            let access = repeat_at(b, inst, address);
            if b.ty(access).is_void() { Vec::new() } else { vec![access] }
        }
    }
}

fn search(
    b: &mut Builder,
    index: Value,
    range: Range<u32>,
    found: &dyn Fn(&mut Builder, u32) -> Vec<Value>,
) -> Vec<Value> {
    let middle = range.start.midpoint(range.end);
    if middle == range.start {
        return found(b, middle);
    }
    let is_below = b.ilt(index, middle);
    b.if_else(
        is_below,
        |b| search(b, index, range.start..middle, found),
        |b| search(b, index, middle..range.end, found),
    )
}

/// An instruction again, with another first argument.
fn repeat_at(b: &mut Builder, inst: Value, address: Value) -> Value {
    let mut args: Vec<Value> = b.args(inst).collect();
    args[0] = address;
    b.emit(b.op(inst), b.ty(inst), b.flags(inst), &args)
}

//! A switch loses the cases that cannot run, and those that do what its default does.

use rnir_ir::{Builder, Cursor, Op, Region, Value};

use crate::opt::tree;

pub(in crate::opt) fn simplify(b: &mut Builder, switch: Value) -> bool {
    let cases = b.regions(switch);
    let Some(&default) = cases.iter().find(|&&case| b.is_default_case(case)) else { return false };
    let selector = b.arg(switch, 0);
    if let [only] = *cases {
        let is_plain = b.case_literals(only).is_empty() && b.module().as_bits(selector).is_some();
        return !is_plain && keep_only(b, switch, only);
    }
    if b.module().is_undef(selector) {
        return keep_only(b, switch, default);
    }
    if let Some(bits) = b.module().as_u64(selector) {
        let taken = cases.iter().copied().find(|&case| b.case_literals(case).contains(&bits));
        return keep_only(b, switch, taken.unwrap_or(default));
    }
    drop_copies_of_default(b, switch, default)
}

/// Leaves one default case: `taken`, and all that it falls through to.
fn keep_only(b: &mut Builder, switch: Value, taken: Region) -> bool {
    tree::bind_phis_on_entry(b, taken);
    while let end = b.terminator(taken)
        && let Some(next) = falls_into(b, switch, end)
    {
        tree::bind_phis_to_jump(b, end);
        if let Some(first) = b.first(next) {
            tree::move_rest(b, first, Cursor::Before(end));
        }
        b.remove(end);
    }
    b.retain_cases(switch, |case| case == taken);
    b.set_case(taken, &[], true);
    let zero = b.module_mut().const_u32(0);
    b.set_arg(switch, 0, zero);
    true
}

fn falls_into(b: &Builder, switch: Value, end: Value) -> Option<Region> {
    let Op::Jump(label) = b.op(end) else { return None };
    b.label_region(label).filter(|_| b.owner(label) == Some(switch))
}

fn drop_copies_of_default(b: &mut Builder, switch: Value, default: Region) -> bool {
    let mut progress = !b.case_literals(default).is_empty();
    if progress {
        b.set_case(default, &[], true);
    }
    let is_lone_jump = |case: Region| {
        b.is_bare(case)
            && b.jumps(case.label()).is_empty()
            && b.phis(case.label()).is_empty()
            && falls_into(b, switch, b.terminator(case)).is_none()
    };
    if is_lone_jump(default) {
        let model = b.terminator(default);
        let is_copy = |case: Region| {
            let end = b.terminator(case);
            case != default
                && is_lone_jump(case)
                && b.op(end) == b.op(model)
                && b.args(end).eq(b.args(model))
        };
        let mut copies: Vec<Region> =
            b.regions(switch).iter().copied().filter(|&case| is_copy(case)).collect();
        copies.sort_unstable();
        if !copies.is_empty() {
            copies.iter().chain([&default]).for_each(|&case| b.invalidate_records(case));
        }
        b.retain_cases(switch, |case| copies.binary_search(&case).is_err());
        progress |= !copies.is_empty();
    }
    progress
}

//! A continue region with one way in becomes the end of the body, where it sees the body's values.
//!
//! ```text
//! loop { ...; continue(%a) } continue(%p) { %n = iadd %p, 1; jump(%n) }
//!     =>  loop { ...; %n = iadd %a, 1; continue(%n) } continue(%q) { jump(%q) }
//! ```

use rnir_ir::{Builder, Cursor, Op, Value};

use crate::opt::tree::{self, Values};

pub(in crate::opt) fn merge_continue(b: &mut Builder, looping: Value) -> bool {
    let [body, latch] = b.region_pair(looping);
    let (entry, end) = (b.terminator(body), b.terminator(latch));
    let repeats = b.op(end) == Op::Jump(body.label());
    if b.jumps(latch.label()).is_empty() && !(b.is_bare(latch) && repeats && b.arg_count(end) == 0)
    {
        never_repeat(b, looping);
        return true;
    }
    // A call is there because its callee kills, and the next run would inline it in the body.
    let has_call = || b.walk(latch).any(|inst| matches!(b.op(inst), Op::Call(_)));
    if b.jumps(latch.label()) != [entry] || b.is_bare(latch) && repeats || has_call() {
        return false;
    }
    tree::bind_phis_to_jump(b, entry);
    tree::move_contents(b, latch, Cursor::Before(entry));
    let args: Values = b.args(end).collect();
    if !repeats {
        let leave = b.op(end);
        b.rewrite(entry, leave, &args);
        never_repeat(b, looping);
        return true;
    }
    b.set_args(entry, &args);
    for position in 0..args.len() {
        let header = b.phis(body.label())[position];
        let (ty, flags) = (b.ty(header), b.flags(header));
        let phi = b.push_phi(latch.label(), ty, None);
        b.set_flags(phi, flags);
        b.set_arg(end, position, phi);
    }
    true
}

/// Empties the continue region, which nothing jumps to.
fn never_repeat(b: &mut Builder, looping: Value) {
    let [body, latch] = b.region_pair(looping);
    let end = b.terminator(latch);
    while let Some(dead) = b.previous(end) {
        b.remove(dead);
    }
    tree::bind_phis_on_entry(b, body);
    b.retain_phis(latch.label(), |_, _| false);
    b.rewrite(end, Op::Jump(body.label()), &[]);
}

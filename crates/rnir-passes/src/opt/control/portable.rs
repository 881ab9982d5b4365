//! Removes two shapes that are valid, but that no GLSL source has and so some consumers get wrong.
//!
//! - A switch on a constant, which is what inlining and unrolling break out of, trips FXC and some
//!   drivers. It becomes a loop that runs once.
//! - naga takes the break of a loop from inside a switch for a break of the switch. It takes a
//!   [detour](super::detours).
//!
//! It runs last, since most such shapes go by themselves once the code in them is simplified.

use rnir_ir::{Body, Builder, Cursor, Flags, LabelKind, Op, Type, Value};

use rustc_hash::FxHashSet;

use super::detours::Detours;
use crate::opt::tree::{self, Values};

pub(in crate::opt) fn reshape(b: &mut Builder) -> bool {
    if b.switches().next().is_none() {
        return false;
    }
    let is_wrapper =
        |inst| b.regions(inst).len() == 1 && b.module().as_bits(b.arg(inst, 0)).is_some();
    let wrappers: Values = b.switches().filter(|&inst| is_wrapper(inst)).collect();
    wrappers.iter().for_each(|&wrapper| become_loop(b, wrapper));

    // The first detours add phis to loops' exits, so they must all be made before those that lead there.
    if !wrappers.is_empty() {
        route_around(b, LabelKind::LoopExit, &[LabelKind::LoopExit, LabelKind::Continue]);
    }
    route_around(b, LabelKind::SwitchExit, &[LabelKind::LoopExit]) || !wrappers.is_empty()
}

/// Gives a detour to each jump to one of `destinations`, at each construct with the exit `barrier` that it leaves.
fn route_around(b: &mut Builder, barrier: LabelKind, destinations: &[LabelKind]) -> bool {
    let crossed = |body: &Body, inst: Value| {
        let Op::Jump(label) = body.op(inst) else { return None };
        let target =
            body.owner(label).filter(|_| destinations.contains(&body.label_kind(label)))?;
        let around = body.ancestors(body.region_of(inst)?).filter_map(|it| body.owner(it.label()));
        around
            .take_while(|&construct| construct != target)
            .find(|&construct| body.label_kind(body.exit(construct)) == barrier)
    };
    let labels = b.loops().flat_map(|looping| tree::labels(b, looping));
    let jumps = labels.flat_map(|label| b.jumps(label)).copied();
    let mut jumps: Values = jumps.filter(|&inst| crossed(b, inst).is_some()).collect();
    if jumps.len() > 1 {
        // In tree order, so that the output does not depend on ids.
        let wanted: FxHashSet<_> = jumps.drain(..).collect();
        jumps.extend(
            b.walk(b.root()).filter(|&inst| b.op(inst).is_terminator() && wanted.contains(&inst)),
        );
    }
    let mut detours = Detours::default();
    for &first in &jumps {
        let mut next = Some(first);
        while let Some(jump) = next {
            next = crossed(b, jump).and_then(|construct| detours.take(b, jump, construct));
        }
    }
    !jumps.is_empty()
}

fn become_loop(b: &mut Builder, switch: Value) {
    let (case, old_exit, once) = (b.regions(switch)[0], b.exit(switch), b.create_loop());
    let ([body, never], exit) = (b.region_pair(once), b.exit(once));
    let location = b.location_id(switch);
    b.insert(once, Cursor::Before(switch));
    b.set_location_id(once, location);
    b.append(never, Op::Jump(body.label()), Type::VOID, Flags::empty(), &[]);
    tree::bind_phis_on_entry(b, case);
    if let Some(first) = b.first(case) {
        tree::move_rest(b, first, Cursor::Start(body));
    }
    for jump in Values::from_slice(b.jumps(old_exit)) {
        let args: Values = b.args(jump).collect();
        b.rewrite(jump, Op::Jump(exit), &args);
    }
    for old in Values::from_slice(b.phis(old_exit)) {
        let (ty, flags, name) = (b.ty(old), b.flags(old), b.value_name(old));
        let phi = b.push_phi(exit, ty, None);
        b.set_flags(phi, flags);
        b.set_value_name(phi, name);
        b.replace(old, phi);
    }
    b.remove(switch);
}

//! Gives a function one return, at its end, so that its body can stand in for a call.
//!
//! What follows the first early return goes into a switch with only a default, which the returns
//! break out of. A break cannot leave two switches, so a return inside one needs a loop that runs
//! once instead. No break leaves two loops: a return in a loop takes a detour. What is left of these
//! shapes after optimizing is [made portable](crate::opt::control::portable).

use rnir_ir::analysis::ancestor_in;
use rnir_ir::{Builder, Cursor, Flags, LabelKind, Op, Region, Type, Value};

use crate::opt::control::detours::{Detours, carried};
use crate::opt::tree::{self, Values};

pub(crate) fn merge_returns(b: &mut Builder) {
    let returns = hoist_out_of_loops(b);
    let root = b.root();
    let first = returns.first().map_or(b.terminator(root), |&first| ancestor_in(b, first, root));
    let is_in_switch = |&inst: &Value| innermost(b, inst, LabelKind::Case).is_some();
    let (wrapper, region) = if returns.iter().any(is_in_switch) {
        let wrapper = b.create_loop();
        let [body, never] = b.region_pair(wrapper);
        b.append(never, Op::Jump(body.label()), Type::VOID, Flags::empty(), &[]);
        (wrapper, body)
    } else {
        let selector = b.module_mut().const_u32(0);
        let wrapper = b.create_switch(selector);
        (wrapper, b.add_case(wrapper, &[], true))
    };
    b.cursor = Cursor::Before(first);
    b.place(wrapper);
    tree::move_rest(b, first, Cursor::Start(region));

    let exit = b.exit(wrapper);
    for inst in returns {
        let value = b.args(inst).next();
        b.rewrite(inst, Op::Jump(exit), value.as_slice());
    }
    let mut results = Values::new();
    for (ty, flags) in carried(b, Op::Return) {
        let phi = b.push_phi(exit, ty, None);
        b.set_flags(phi, flags);
        results.push(phi);
    }
    b.emit(Op::Return, Type::VOID, Flags::empty(), &results);
}

/// Leaves no return inside a loop, and lists the returns that there are then, first one first.
fn hoist_out_of_loops(b: &mut Builder) -> Vec<Value> {
    let original: Vec<_> = b.walk(b.root()).filter(|&inst| b.op(inst) == Op::Return).collect();
    let (mut outside, mut detours) = (Vec::new(), Detours::default());
    for inst in original {
        let mut next = Some(inst);
        while let Some(inst) = next.take() {
            match innermost(b, inst, LabelKind::Body).and_then(|body| b.owner(body.label())) {
                Some(looping) => next = detours.take(b, inst, looping),
                None => outside.push(inst),
            }
        }
    }
    outside
}

fn innermost(b: &Builder, inst: Value, kind: LabelKind) -> Option<Region> {
    b.ancestors(b.region_of(inst)?).find(|region| b.label_kind(region.label()) == kind)
}

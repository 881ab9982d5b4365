//! `lower-returns`, `lower-switch` and `lower-continue`: control flow becomes ifs and loops, with
//! `break` and `continue` as the only jumps out of them.
//!
//! ```text
//! switch %s {                     =>  %0 = ieq %s, 1
//!     case 1: A                       if %0 { A } else { B }
//!     default: B
//! }
//! ```
//!
//! A switch that falls through, or is left from inside an `if`, becomes a loop that runs once.
//! Invocations meet again wherever they did. The optimizer prefers the forms that these passes
//! remove, so they run after it.

use rnir_ir::{
    Builder, Cursor, Flags, Label, LabelKind, Module, Op, Region, TargetFeatures, Type, Value,
    ValueMap, nest,
};

use super::support::{FOR_TARGET, redirect_uses, target_of};
use crate::opt::control::detours::Detours;
use crate::opt::inline::merge_returns;
use crate::opt::tree;
use crate::pass::{PassContext, PassInfo};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("lower-returns", "Leaves each function one return, at its end", |module, it| {
        Ok(lacks(module, &it, TargetFeatures::EARLY_RETURN) && lower_returns(module))
    })
    .with_options(&[FOR_TARGET]),
    PassInfo::new("lower-switch", "Turns switches into ifs and loops", |module, context| {
        Ok(lacks(module, &context, TargetFeatures::SWITCH) && lower_switch(module))
    })
    .with_options(&[FOR_TARGET]),
    PassInfo::new(
        "lower-continue",
        "Moves continue regions into their loops' bodies",
        |module, it| {
            Ok(lacks(module, &it, TargetFeatures::CONTINUE_REGION) && lower_continue(module))
        },
    )
    .with_options(&[FOR_TARGET]),
];

/// The most cases that become a chain of ifs, each nested in the one before.
const MAX_CHAINED: usize = 8;

fn lacks(module: &Module, context: &PassContext, feature: TargetFeatures) -> bool {
    !target_of(module, context).features.contains(feature)
}

/// Leaves each function no return but its last instruction. The others break out of a switch or a
/// loop that runs once.
pub fn lower_returns(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let end = b.terminator(b.root());
        let is_early = b.walk(b.root()).any(|inst| b.op(inst) == Op::Return && inst != end);
        if is_early {
            merge_returns(b);
        }
        is_early
    })
}

/// Turns each switch into ifs, inside a loop that runs once where its cases need one to break from.
pub fn lower_switch(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let is_switch = |&inst: &Value| matches!(b.op(inst), Op::Switch(_));
        let switches: Vec<Value> = b.walk(b.root()).filter(is_switch).collect();
        // The inner ones go first, so that an outer one finds the jumps that they add.
        for &switch in switches.iter().rev() {
            let (cases, exit) = (b.regions(switch).to_vec(), b.exit(switch));
            let is_last = |&jump: &Value| b.region_of(jump).is_some_and(|it| cases.contains(&it));
            let is_plain = cases.len() <= MAX_CHAINED
                && cases.iter().all(|case| b.jumps(case.label()).is_empty())
                && b.jumps(exit).iter().all(is_last);
            b.cursor = Cursor::Before(switch);
            if is_plain { chain(b, switch, cases) } else { run_once(b, switch, &cases) }
        }
        !switches.is_empty()
    })
}

/// Whether the selector is one of a case's literals.
fn names(b: &mut Builder, switch: Value, case: Region) -> Value {
    let (selector, mut any) = (b.arg(switch, 0), None);
    for literal in b.case_literals(case).to_vec() {
        let is_equal = b.ieq(selector, literal);
        any = Some(any.map_or(is_equal, |any| b.ior(any, is_equal)));
    }
    any.unwrap_or_else(|| b.imm(false))
}

/// Gives a label a phi like each of another's.
fn copy_phis(b: &mut Builder, from: Label, to: Label) -> Vec<Value> {
    let old = b.phis(from).to_vec();
    let copy = |phi| {
        let (ty, flags) = (b.ty(phi), b.flags(phi));
        let new = b.push_phi(to, ty, None);
        b.set_flags(new, flags);
        new
    };
    old.into_iter().map(copy).collect()
}

/// Makes all of `from` the whole of the arm that the cursor is in.
fn fill(b: &mut Builder, from: Region) {
    let arm = b.locate(b.cursor).0;
    let (first, end) = (b.first(from).expect("a region has a terminator"), b.terminator(arm));
    b.remove(end);
    tree::move_rest(b, first, Cursor::Start(arm));
}

fn retarget(b: &mut Builder, jump: Value, label: Label) {
    let args: tree::Values = b.args(jump).collect();
    b.rewrite(jump, Op::Jump(label), &args);
}

fn chain(b: &mut Builder, switch: Value, mut cases: Vec<Region>) {
    let exit = b.exit(switch);
    cases.sort_by_key(|&case| b.is_default_case(case));
    let (&default, tested) = cases.split_last().expect("a switch has a default");
    if tested.is_empty() {
        return tree::dissolve(b, switch, default);
    }
    let take = |b: &mut Builder, case: Region, branch: Value| {
        let (end, own_exit) = (b.terminator(case), b.exit(branch));
        tree::bind_phis_on_entry(b, case);
        fill(b, case);
        if b.op(end) == Op::Jump(exit) {
            retarget(b, end, own_exit);
        }
    };
    let mut outermost = None;
    for (position, &case) in tested.iter().enumerate() {
        let condition = names(b, switch, case);
        let branch = b.push_if(condition);
        let own_exit = b.exit(branch);
        let phis = copy_phis(b, exit, own_exit);
        match (b.next(branch), &outermost) {
            (Some(outer_jump), Some(_)) => b.set_args(outer_jump, &phis),
            _ => outermost = Some(phis),
        }
        take(b, case, branch);
        b.cursor = Cursor::End(b.region_pair(branch)[1]);
        if position + 1 == tested.len() {
            take(b, default, branch);
        }
    }
    tree::bind_phis(b, exit, &outermost.unwrap_or_default());
    b.remove(switch);
}

/// Each case becomes an `if` that runs when it is named or the one before fell through.
fn run_once(b: &mut Builder, switch: Value, cases: &[Region]) {
    let (exit, mut detours) = (b.exit(switch), Detours::default());
    let around = b.ancestors(cases[0]).find(|it| b.label_kind(it.label()) == LabelKind::Body);
    let around = around.and_then(|body| b.owner(body.label()));
    let leaves = |&inst: &Value| matches!(b.op(inst), Op::Jump(to) if around.is_some() && b.owner(to) == around);
    let leaving: Vec<Value> = cases.iter().flat_map(|&case| b.walk(case)).filter(leaves).collect();
    leaving.into_iter().for_each(|jump| _ = detours.take(b, jump, switch));

    b.cursor = Cursor::Before(switch);
    let mut is_named: Vec<Value> = cases.iter().map(|&case| names(b, switch, case)).collect();
    let default = cases.iter().position(|&case| b.is_default_case(case)).unwrap_or_default();
    let others = is_named.iter().enumerate().filter(|&(position, _)| position != default);
    let any_other =
        others.map(|(_, &it)| it).collect::<Vec<_>>().into_iter().reduce(|x, y| b.ior(x, y));
    is_named[default] = match any_other {
        Some(any) => b.inot(any),
        None => b.imm(true),
    };
    let repeat = b.push_loop();
    let (body, loop_exit) = (b.region_pair(repeat)[0], b.exit(repeat));
    let results = copy_phis(b, exit, loop_exit);
    b.jumps(exit).to_vec().into_iter().for_each(|jump| retarget(b, jump, loop_exit));
    let mut fell: Option<(Value, Vec<Value>)> = None;
    for (position, &case) in cases.iter().enumerate() {
        b.cursor = Cursor::End(body);
        let condition = match fell.take() {
            Some((flag, values)) => {
                tree::bind_phis(b, case.label(), &values);
                b.ior(flag, is_named[position])
            }
            None => {
                tree::bind_phis_on_entry(b, case);
                is_named[position]
            }
        };
        if cases.len() == 1 {
            fill(b, case);
            break;
        }
        let (branch, end) = (b.push_if(condition), b.terminator(case));
        fill(b, case);
        let next = cases.get(position + 1).map(|next| next.label());
        if let Some(next) = next.filter(|&next| b.op(end) == Op::Jump(next)) {
            let (own_exit, skip) = (b.exit(branch), b.terminator(b.region_pair(branch)[1]));
            let on_entry: Vec<Value> = b.phis(next).iter().map(|&phi| b.arg(phi, 0)).collect();
            let values = copy_phis(b, next, own_exit);
            b.set_args(skip, &on_entry);
            retarget(b, end, own_exit);
            let [yes, no] = [true, false].map(|truth| b.module_mut().const_bool(truth));
            let flag =
                b.add_phi(own_exit, Type::BOOL, None, |_, jump| if jump == end { yes } else { no });
            fell = Some((flag, values));
        }
    }
    if cases.len() > 1 {
        let (end, undefs) = (b.terminator(body), tree::undefs_for(b, loop_exit));
        b.rewrite(end, Op::Jump(loop_exit), &undefs);
    }
    tree::bind_phis(b, exit, &results);
    b.remove(switch);
}

/// Leaves nothing in any continue region but the jump back.
pub fn lower_continue(module: &mut Module) -> bool {
    module.for_each_body(|b| {
        let has_work = |&repeat: &Value| {
            let [body, next] = b.region_pair(repeat);
            !b.is_bare(next) || b.op(b.terminator(next)) != Op::Jump(body.label())
        };
        let loops: Vec<Value> = b.loops().filter(has_work).collect();
        loops.iter().for_each(|&repeat| empty_continue_region(b, repeat));
        !loops.is_empty()
    })
}

/// Moves the continue region to the end of the body if nothing else leads to it. Otherwise it goes
/// to the start, into an `if` that the first round skips.
fn empty_continue_region(b: &mut Builder, repeat: Value) {
    let [body, next] = b.region_pair(repeat);
    let (carried, back) = (b.phis(body.label()).to_vec(), b.terminator(next));
    let (first, end) = (b.first(next).unwrap_or(back), b.terminator(body));
    let repeats = b.op(back) == Op::Jump(body.label());
    if b.jumps(next.label()).iter().all(|&jump| jump == end) {
        if b.op(end) == Op::Jump(next.label()) {
            tree::bind_phis_to_jump(b, end);
            b.remove(end);
            tree::move_rest(b, first, Cursor::End(body));
            if repeats {
                retarget(b, back, next.label());
            }
        } else {
            b.remove_after(first);
            b.remove(first);
            b.retain_phis(next.label(), |_, _| false);
        }
        let passed = copy_phis(b, body.label(), next.label());
        b.append(next, Op::Jump(body.label()), Type::VOID, Flags::empty(), &passed);
        return;
    }
    let [no, yes] = [false, true].map(|truth| b.module_mut().const_bool(truth));
    let (given, mut in_body, mut in_next) =
        (b.phis(next.label()).to_vec(), ValueMap::new(), ValueMap::new());
    let branch = b.create_if(no);
    let ([later, at_first], join) = (b.region_pair(branch), b.exit(branch));
    let current = copy_phis(b, body.label(), join);
    carried.iter().zip(&current).for_each(|(&old, &new)| in_body[old] = Some(new));
    redirect_uses(b, body, &in_body);
    b.append(at_first, Op::Jump(join), Type::VOID, Flags::empty(), &carried);
    tree::move_rest(b, first, Cursor::Start(later));
    if repeats {
        retarget(b, back, join);
    }
    b.insert(branch, Cursor::Start(body));
    let mut passed: Vec<Value> = Vec::new();
    for &value in &current {
        let ty = b.ty(value);
        passed.push(b.add_phi(next.label(), ty, None, |_, _| value));
    }
    for &phi in &given {
        let (ty, undef) = (b.ty(phi), nest!(b.undef(b.ty(phi))));
        in_next[phi] = Some(b.push_phi(body.label(), ty, Some(undef)));
    }
    redirect_uses(b, later, &in_next);
    let is_later = b.push_phi(body.label(), Type::BOOL, Some(no));
    b.set_arg(branch, 0, is_later);
    passed.extend(given.into_iter().chain([yes]));
    b.append(next, Op::Jump(body.label()), Type::VOID, Flags::empty(), &passed);
}

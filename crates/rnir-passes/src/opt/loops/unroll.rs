//! Unrolls counted loops.
//!
//! A loop becomes one that never repeats, whose body holds a copy of each iteration, so its breaks
//! remain breaks. Each copy is wrapped in a switch, and a `continue` becomes a break from that.
//! The counters and the test of each copy are constants, which the sweep folds, dissolving the
//! wrappers that are left without a purpose.

use rnir_ir::analysis::regions_with_loops;
use rnir_ir::{
    Builder, Code, ControlHint, Copier, Cursor, Flags, Label, LabelKind, Modes, Module, Op, Step,
    Type, Value, Walk,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::trips::{Counters, Trips};
use crate::opt::control::portable;
use crate::opt::sweep::{Simplifications, Sweep};
use crate::opt::tree::{self, Values};
use crate::opt::worklist::Worklist;
use crate::rules::work_of;

/// The most instructions that the copies of one loop may have before they are folded.
const MAX_COPIED: u32 = 1 << 15;
/// The most iterations of a loop that is unrolled because nothing would be left of it.
const MAX_UNASKED: u32 = 64;
/// What the loop itself costs, as a number of operations.
const OVERHEAD: u32 = 2;
/// Once so many more operations stay than fold, the rest of a loop is not expected to make up for it.
const HOPELESS: u32 = 256;

/// Which loops to unroll, besides those that get no larger. One marked not to be never is.
#[derive(Clone, Copy)]
pub struct Unrolling {
    /// Those that the shader asks for.
    pub hinted: bool,
    /// Those that come to at most so many operations.
    pub limit: u32,
}

/// Unrolls the counted loops that ask for it, get no larger, or come to at most `limit` operations
/// each, and folds their counters. The counters must be values, as
/// [`promote_vars`](crate::passes::promote_vars) leaves them.
pub fn unroll(module: &mut Module, limit: u32) -> bool {
    let (mut sweep, mut room) = (Sweep::default(), module.limits.instructions);
    let enabled = Simplifications::COPIES | Simplifications::FOLDING | Simplifications::BRANCHES;
    sweep.prepare(module, false);
    module.for_each_body(|b| {
        let mut progress = false;
        while unroll_loops(b, Unrolling { hinted: true, limit }, &mut room) {
            while sweep.run(b, enabled, &mut Worklist::default()) {}
            progress = true;
        }
        if progress && portable::reshape(b) {
            while sweep.run(b, enabled, &mut Worklist::default()) {}
        }
        progress
    })
}

/// Unrolls loops that hold no other that is unrolled, and tells whether there were any. The sweep
/// should follow, after which the loops around them can be judged.
///
/// `room` is the number of instructions that the module may still grow by.
pub fn unroll_loops(b: &mut Builder, unrolling: Unrolling, room: &mut u32) -> bool {
    let chosen = choose(b.code(), unrolling, room);
    if chosen.is_empty() {
        return false;
    }
    let mut copier = Copier::default();
    copier.reset(b);
    for (construct, trips) in chosen {
        unroll_loop(b, &mut copier, construct, &trips);
    }
    true
}

fn choose(code: Code, unrolling: Unrolling, room: &mut u32) -> Vec<(Value, Trips)> {
    let holds_loop = regions_with_loops(&code);
    let (mut chosen, mut folds) = (Vec::new(), FxHashSet::default());
    // For each open loop, how many had been chosen before it.
    let mut open = SmallVec::<[usize; 8]>::new();
    let is_loop = |inst| matches!(code.op(inst), Op::Loop(_));
    let mut walk = Walk::new(code.root());
    while let Some(step) = walk.step(&code) {
        match step {
            Step::Enter(region) if !holds_loop[region.index()] => walk.skip_rest(),
            Step::Instruction(inst) if is_loop(inst) => open.push(chosen.len()),
            Step::Exit(construct) if is_loop(construct) => {
                let allowance = Allowance {
                    instructions: MAX_COPIED.min(*room),
                    levels: code.module().limits.nesting.saturating_sub(walk.depth() as u32),
                };
                if open.pop() == Some(chosen.len())
                    && let Some((trips, size)) =
                        judge(code, construct, unrolling, allowance, &mut folds)
                {
                    *room -= (trips.repeats + 1) * size;
                    chosen.push((construct, trips));
                }
            }
            _ => {}
        }
    }
    chosen
}

/// What all copies of a loop may come to.
#[derive(Clone, Copy)]
struct Allowance {
    instructions: u32,
    /// The levels of nesting, those of the loop and of its wrappers included.
    levels: u32,
}

/// The trips of a loop that should be unrolled, and the instructions of one copy.
fn judge(
    code: Code,
    construct: Value,
    unrolling: Unrolling,
    allowance: Allowance,
    folds: &mut FxHashSet<Value>,
) -> Option<(Trips, u32)> {
    let hint = code.hint(construct);
    if hint == ControlHint::Avoid {
        return None;
    }
    let counters = Counters::new(code, construct)?;
    if continues_from_switch(code, construct) {
        return None;
    }
    if hint == ControlHint::Prefer && unrolling.hinted {
        let size = size_within(code, construct, allowance)?;
        return Some((counters.run(allowance.instructions / size - 1)?, size));
    }
    let (whole, left) = operations(code, construct, &counters, unrolling.limit, folds);
    let copies = (whole + OVERHEAD).max(unrolling.limit).checked_div(left);
    let most = copies.unwrap_or(MAX_UNASKED.max(unrolling.limit));
    let trips = counters.run(most.min(allowance.instructions / 2))?;
    // A test at the end has let the loop go on once less than the body ran.
    let ran = trips.repeats + u32::from(!leads(code, trips.test, construct, folds));
    if copies.is_some_and(|copies| ran > copies) {
        return None;
    }
    // Few loops come this far, so the others are never measured.
    let size = size_within(code, construct, allowance)?;
    (trips.repeats < allowance.instructions / size).then_some((trips, size))
}

/// The instructions of one copy of a loop, if at least two copies fit.
fn size_within(code: Code, construct: Value, allowance: Allowance) -> Option<u32> {
    let (mut size, mut level) = (2, 1);
    for step in code.regions(construct).iter().flat_map(|&region| code.steps(region)) {
        match step {
            Step::Instruction(_) => size += 1,
            Step::Enter(_) => level += 1,
            Step::Leave(_) => level -= 1,
            Step::Exit(_) => {}
        }
        if 2 * size > allowance.instructions || level > allowance.levels {
            return None;
        }
    }
    Some(size)
}

/// The operations of a loop, and those of one iteration once its counters are constants. Leaves in
/// `folds` each value that then costs nothing. It stops counting when two copies are out of the question.
fn operations(
    code: Code,
    construct: Value,
    counters: &Counters,
    limit: u32,
    folds: &mut FxHashSet<Value>,
) -> (u32, u32) {
    folds.clear();
    folds.extend(counters.phis());
    let (mut whole, mut left) = (0, 0);
    let [body, next] = code.region_pair(construct);
    // A longer loop is never copied.
    for inst in code.walk(body).chain(code.walk(next)).take(MAX_COPIED as usize / 2) {
        let known = |value: Value| {
            if value.is_constant() { !code.module().is_open(value) } else { folds.contains(&value) }
        };
        // A local that is indexed by constants alone is promoted to values.
        let local = |address: Value| {
            let root = address.as_var().is_some();
            known(address) || root && code.modes(address) == Modes::FUNCTION
        };
        let (cost, free) = match code.op(inst) {
            Op::Jump(_) => continue,
            Op::Alu(..) | Op::Extract(_) | Op::If(_) | Op::Switch(_) => {
                (work_of(code, inst).max(1), code.args(inst).all(known))
            }
            Op::DerefArray | Op::DerefStruct(_) => {
                (1, local(code.arg(inst, 0)) && code.args(inst).skip(1).all(known))
            }
            Op::LOAD | Op::STORE if local(code.arg(inst, 0)) => {
                whole += 1;
                continue;
            }
            _ => (1, false),
        };
        whole += cost;
        if free {
            folds.insert(inst);
        } else {
            left += cost;
        }
        if left > limit.max(whole - left + HOPELESS) {
            break;
        }
    }
    (whole, left)
}

/// Whether nothing that costs anything comes before the test.
fn leads(code: Code, test: Value, construct: Value, folds: &FxHashSet<Value>) -> bool {
    let first = code
        .walk(code.region_pair(construct)[0])
        .find(|&inst| inst == test || !folds.contains(&inst));
    first == Some(test)
}

/// Such a `continue` could not become a break from the wrapper, which crosses no other switch.
fn continues_from_switch(code: Code, construct: Value) -> bool {
    let [body, next] = code.region_pair(construct);
    code.jumps(next.label()).iter().filter_map(|&jump| code.region_of(jump)).any(|region| {
        let mut around = code.ancestors(region).take_while(|&region| region != body);
        around.any(|region| code.label_kind(region.label()) == LabelKind::Case)
    })
}

/// Replaces a loop by one that never repeats.
fn unroll_loop(b: &mut Builder, copier: &mut Copier, construct: Value, trips: &Trips) {
    let ([body, next], exit) = (b.region_pair(construct), b.exit(construct));
    let once = b.create_loop();
    b.cursor = Cursor::Before(construct);
    b.place(once);
    let [copies, never] = b.region_pair(once);
    let end = b.append(copies, Op::Unreachable, Type::VOID, Flags::empty(), &[]);
    b.append(never, Op::Jump(copies.label()), Type::VOID, Flags::empty(), &[]);
    redirect(b, copier, exit, once);

    let mut values: Values = b.phis(body.label()).iter().map(|&phi| b.arg(phi, 0)).collect();
    for iteration in 0..=trips.repeats {
        b.phis(body.label()).iter().zip(&values).for_each(|(&phi, &value)| copier.bind(phi, value));
        let selector = b.module_mut().const_u32(0);
        let wrapper = b.create_switch(selector);
        let (case, location) = (b.add_case(wrapper, &[], true), b.location_id(construct));
        b.insert(wrapper, Cursor::Before(end));
        b.set_location_id(wrapper, location);
        redirect(b, copier, next.label(), wrapper);
        copier.repeat_region(b, body, Cursor::Start(case));
        let back = copier.repeat_region(b, next, Cursor::Before(end));
        values = b.args(back).collect();
        b.remove(back);
        let condition = (iteration == trips.repeats) == trips.breaks_on;
        let condition = b.module_mut().const_bool(condition);
        b.set_arg(copier.value(trips.test), 0, condition);
    }
    let results: Values = b.phis(b.exit(once)).into();
    tree::bind_phis(b, exit, &results);
    tree::drop_records(b, construct);
    b.remove(construct);
}

/// Sends the copies of the jumps to a label to the exit of a construct, which gets phis like its own.
fn redirect(b: &mut Builder, copier: &mut Copier, label: Label, construct: Value) {
    let exit = b.exit(construct);
    copier.bind_label(label, exit);
    for phi in Values::from(b.phis(label)) {
        let (ty, flags, name) = (b.result_type(phi), b.flags(phi), b.value_name(phi));
        let twin = b.push_phi(exit, ty, None);
        b.set_flags(twin, flags);
        b.set_value_name(twin, name);
        copier.bind(phi, twin);
    }
}

//! Moves what every iteration computes alike to before the loop.
//!
//! An instruction moves only if it is harmless to run when the loop does not, and only out of the
//! code that every iteration runs, so a rare branch is not paid for in advance. Convergent and
//! guarded instructions have effects, and stay.

use rnir_ir::analysis::{can_speculate, regions_with_loops};
use rnir_ir::{
    Body, Builder, Code, ControlHint, Cursor, LabelKind, Module, Op, Region, Step, Value, ValueMap,
    Walk,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::trips::Counters;

/// Moves instructions whose arguments do not change in a loop to before it.
pub fn licm(module: &mut Module) -> bool {
    module.for_each_body(|b| hoist_invariants(b, Hoisting::FromAllLoops))
}

/// Which loops give up their invariant code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hoisting {
    FromAllLoops,
    /// Not those of a few known trips. A driver unrolls them and then shares that code itself, where
    /// it suits its registers. Hoisted, it is live from before the first trip.
    FromLongLoops,
}

/// The most trips of a loop that a driver is expected to unroll.
const FEW_TRIPS: u32 = 8;

pub fn hoist_invariants(b: &mut Builder, hoisting: Hoisting) -> bool {
    let mut is_short = FxHashMap::default();
    let mut keeps = |code: Code, looping: Value| {
        let has_few_trips = || {
            code.hint(looping) != ControlHint::Avoid
                && Counters::new(code, looping).and_then(|it| it.run(FEW_TRIPS)).is_some()
        };
        hoisting == Hoisting::FromLongLoops
            && *is_short.entry(looping).or_insert_with(has_few_trips)
    };
    let holds_loop = regions_with_loops(b);
    // The loops around each value's definition.
    let mut depths = ValueMap::<u32>::new();
    depths.reset(b);
    let mut loops = SmallVec::<[Value; 4]>::new();
    // For each open region, the least depth that its instructions may move to.
    let mut floors = SmallVec::<[u32; 16]>::new();
    let (mut walk, mut progress) = (Walk::new(b.root()), false);
    while let Some(step) = walk.step(b) {
        let (depth, floor) = (loops.len() as u32, floors.last().copied().unwrap_or(0));
        match step {
            Step::Enter(region) => {
                let floor = if is_conditional(b, region) { depth } else { floor };
                if floor == depth && !holds_loop[region.index()] {
                    walk.skip_rest();
                }
                floors.push(floor);
                define(&mut depths, b.phis(region.label()), depth);
            }
            Step::Leave(_) => drop(floors.pop()),
            Step::Exit(construct) => {
                if loops.last() == Some(&construct) {
                    loops.pop();
                }
                define(&mut depths, b.phis(b.exit(construct)), loops.len() as u32);
            }
            Step::Instruction(inst) if matches!(b.op(inst), Op::Loop(_)) => loops.push(inst),
            Step::Instruction(inst) if depth > 0 => {
                let least = match floor < depth {
                    true => b.args(inst).map(|arg| depths[arg]).fold(floor, u32::max),
                    false => depth,
                };
                let moves = least < depth
                    && can_speculate(b.code(), inst, loops[least as usize])
                    && !loops[least as usize..].iter().all(|&looping| keeps(b.code(), looping));
                if moves {
                    b.insert(inst, Cursor::Before(loops[least as usize]));
                }
                depths[inst] = if moves { least } else { depth };
                progress |= moves;
            }
            Step::Instruction(_) => {}
        }
    }
    progress
}

fn define(depths: &mut ValueMap<u32>, phis: &[Value], depth: u32) {
    if depth > 0 {
        phis.iter().for_each(|&phi| depths[phi] = depth);
    }
}

/// Whether an iteration that goes on may skip the region: a case, the body of a loop that runs once,
/// or an arm unless the other one breaks.
fn is_conditional(body: &Body, region: Region) -> bool {
    let breaks = |other: Region| matches!(body.op(body.terminator(other)), Op::Jump(label) if body.label_kind(label) == LabelKind::LoopExit);
    match (body.label_kind(region.label()), body.owner(region.label())) {
        (LabelKind::Arm, Some(branch)) => {
            breaks(region) || !body.region_pair(branch).into_iter().any(breaks)
        }
        // What a loop that runs once computes would only be computed earlier.
        (LabelKind::Body, Some(looping)) => {
            body.jumps(body.region_pair(looping)[1].label()).is_empty()
        }
        (kind, _) => kind == LabelKind::Case,
    }
}

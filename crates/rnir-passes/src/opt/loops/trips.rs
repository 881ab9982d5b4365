//! Finds how often a loop repeats, by running its counters.
//!
//! Running them takes any step, comparison and type, floats too, and gets wrapping right.

use rnir_ir::{Code, Lanes, Op, Region, Value};
use smallvec::SmallVec;

use crate::rules::swizzled;

/// The most instructions that one counter or condition may take to compute.
const FUEL: u32 = 32;
/// The most breaks that are looked at.
const MAX_TESTS: usize = 8;

/// How a counted loop ends, if nothing else ends it sooner.
pub struct Trips {
    /// The `if` that breaks. Every iteration that goes on has run it.
    pub test: Value,
    /// The value of its condition that breaks.
    pub breaks_on: bool,
    /// How often the test lets the loop go on.
    pub repeats: u32,
}

/// The phis of a loop whose values are known in each iteration.
#[derive(Clone)]
pub struct Counters<'a> {
    code: Code<'a>,
    construct: Value,
    back_jump: Value,
    values: SmallVec<[(Value, Lanes); 2]>,
}

impl<'a> Counters<'a> {
    /// The counters on entry, if there are any.
    pub fn new(code: Code<'a>, construct: Value) -> Option<Self> {
        let header = code.region_pair(construct)[0].label();
        let &[back_jump] = code.jumps(header) else { return None };
        let on_entry = |&phi| Some((phi, code.module().as_lanes(code.arg(phi, 0))?));
        let values = code.phis(header).iter().filter_map(on_entry).collect();
        let mut counters = Self { code, construct, back_jump, values };
        let stepped = counters.stepped();
        counters.values.retain(|&mut (phi, _)| stepped.iter().any(|&(other, _)| other == phi));
        (!counters.values.is_empty()).then_some(counters)
    }

    pub fn phis(&self) -> impl Iterator<Item = Value> {
        self.values.iter().map(|&(phi, _)| phi)
    }

    /// Runs the counters until a test breaks, unless the loop repeats more than `most` times.
    pub fn run(mut self, most: u32) -> Option<Trips> {
        let mut tests = self.tests();
        tests.retain(|&mut (test, _)| self.condition(test).is_some());
        if tests.is_empty() {
            return None;
        }
        for repeats in 0..=most {
            for &(test, breaks_on) in &tests {
                if self.condition(test)? == breaks_on {
                    return Some(Trips { test, breaks_on, repeats });
                }
            }
            self.values = self.stepped();
        }
        None
    }

    /// The counters of the next iteration.
    fn stepped(&self) -> SmallVec<[(Value, Lanes); 2]> {
        let next = |phi| self.code.arg(self.back_jump, self.code.phi_position(phi));
        self.phis().filter_map(|phi| Some((phi, self.compute(next(phi), &mut { FUEL })?))).collect()
    }

    fn condition(&self, test: Value) -> Option<bool> {
        Some(self.compute(self.code.arg(test, 0), &mut { FUEL })?.get(0) != 0)
    }

    fn compute(&self, value: Value, fuel: &mut u32) -> Option<Lanes> {
        let code = self.code;
        // The continue region sees the body's values only through its phis.
        if code.op(value) == Op::Phi(code.region_pair(self.construct)[1].label()) {
            let mut sources = code.phi_sources(value);
            let first = sources.next()?;
            *fuel = fuel.checked_sub(1)?;
            return sources.all(|other| other == first).then(|| self.compute(first, fuel))?;
        }
        let Some(op) = code.op(value).alu() else {
            let counter = self.values.iter().find(|&&(phi, _)| phi == value);
            return counter.map(|&(_, lanes)| lanes).or_else(|| code.module().as_lanes(value));
        };
        *fuel = fuel.checked_sub(1)?;
        let mut operands = SmallVec::<[Lanes; 2]>::new();
        for src in code.srcs(value) {
            operands.push(swizzled(self.compute(src.value, fuel)?, src.swizzle));
        }
        op.evaluate(code.ty(value), &operands).defined()
    }

    /// The `if`s with a break in one arm that no iteration can go around, in order, each with the
    /// condition that breaks.
    fn tests(&self) -> SmallVec<[(Value, bool); 2]> {
        let (code, mut tests) = (self.code, SmallVec::new());
        let [_, next] = code.region_pair(self.construct);
        let breaks = |arm: Region| {
            code.op(code.terminator(arm)) == Op::Jump(code.exit(self.construct))
                && code.walk(arm).all(|inst| code.op(inst) != Op::Jump(next.label()))
        };
        for region in code.region_pair(self.construct) {
            let mut sure = SmallVec::<[Region; 4]>::from_elem(region, 1);
            for inst in code.walk(region) {
                match code.op(inst) {
                    // What follows a `continue` may be skipped.
                    Op::Jump(label) if label == next.label() => break,
                    Op::If(_) if sure.iter().any(|&sure| code.region_of(inst) == Some(sure)) => {
                        let arms = code.region_pair(inst);
                        if let Some(side) = arms.into_iter().position(breaks) {
                            tests.push((inst, side == 0));
                            sure.push(arms[1 - side]);
                        }
                    }
                    _ => {}
                }
                if tests.len() == MAX_TESTS {
                    return tests;
                }
            }
        }
        tests
    }
}

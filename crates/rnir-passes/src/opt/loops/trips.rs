//! Finds how often a loop repeats, by running its counters.
//!
//! Running them takes any step, comparison and type, floats too, and gets wrapping right.

use rnir_ir::analysis::{Features, evaluate};
use rnir_ir::{Code, LabelKind, Lanes, Op, Region, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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
    features: Features,
    construct: Value,
    back_jump: Value,
    values: SmallVec<[(Value, Lanes); 2]>,
    /// The breaks that depend on them alone, each with the condition that breaks.
    tests: SmallVec<[(Value, bool); 2]>,
}

impl<'a> Counters<'a> {
    /// The counters on entry, if there are any and they decide a break.
    pub fn new(code: Code<'a>, construct: Value) -> Option<Self> {
        let header = code.region_pair(construct)[0].label();
        let &[back_jump] = code.jumps(header) else { return None };
        // Values are dear to compute, and most phis are ruled out by what they are made of.
        let starts_known = |&phi: &Value| code.module().as_bits(code.arg(phi, 0)).is_some();
        let known: SmallVec<[Value; 8]> =
            code.phis(header).iter().copied().filter(starts_known).collect();
        let follows = |value| follows_from(code, value, &known, &mut { FUEL });
        let steps = |&&phi: &&Value| follows(code.arg(back_jump, code.phi_position(phi)));
        let on_entry = |&phi| Some((phi, code.module().as_lanes(code.arg(phi, 0))?));
        let values = known.iter().filter(steps).filter_map(on_entry).collect();
        let features = Features::of(code.module());
        let mut counters =
            Self { code, features, construct, back_jump, values, tests: SmallVec::new() };
        let stepped = counters.stepped();
        counters.values.retain(|&mut (phi, _)| stepped.iter().any(|&(other, _)| other == phi));
        if counters.values.is_empty() {
            return None;
        }
        let mut tests = counters.breaks();
        tests.retain(|&mut (test, _)| {
            follows(code.arg(test, 0)) && counters.condition(test).is_some()
        });
        counters.tests = tests;
        (!counters.tests.is_empty()).then_some(counters)
    }

    pub fn phis(&self) -> impl Iterator<Item = Value> {
        self.values.iter().map(|&(phi, _)| phi)
    }

    /// Runs the counters until a test breaks, unless the loop repeats more than `most` times.
    pub fn run(mut self, most: u32) -> Option<Trips> {
        for repeats in 0..=most {
            for &(test, breaks_on) in &self.tests {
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
            operands.push(self.compute(src.value, fuel)?.swizzled(src.swizzle));
        }
        evaluate(self.features, op, code.flags(value), code.ty(value), &operands)
    }

    /// The `if`s with a break in one arm that no iteration can go around, in order, each with the
    /// condition that breaks.
    fn breaks(&self) -> SmallVec<[(Value, bool); 2]> {
        let (code, mut tests) = (self.code, SmallVec::new());
        let [body, next] = code.region_pair(self.construct);
        // The regions that hold a `continue`, at any depth.
        let continues = code.jumps(next.label()).iter().filter_map(|&jump| code.region_of(jump));
        let mut continuing = FxHashSet::default();
        for region in continues {
            let inner = code.ancestors(region).take_while(|&region| region != body);
            inner.take_while(|&region| continuing.insert(region)).for_each(drop);
        }
        let breaks = |arm: Region| {
            code.op(code.terminator(arm)) == Op::Jump(code.exit(self.construct))
                && !continuing.contains(&arm)
        };
        for region in [body, next] {
            // Where to go on in each region that every iteration runs.
            let mut sure: SmallVec<[Value; 4]> = code.first(region).into_iter().collect();
            while let Some(inst) = sure.pop().filter(|_| tests.len() < MAX_TESTS) {
                if let Some(following) = code.next(inst) {
                    sure.push(following);
                }
                let regions = code.regions(inst);
                if matches!(code.op(inst), Op::If(_))
                    && let Some(side) = regions.iter().copied().position(breaks)
                {
                    tests.push((inst, side == 0));
                    sure.extend(code.first(regions[1 - side]));
                } else if code.op(inst) == Op::Jump(next.label())
                    || regions.iter().any(|region| continuing.contains(region))
                {
                    // What follows a `continue` may be skipped.
                    break;
                }
            }
        }
        tests
    }
}

/// Whether a value may be made of constants and these phis alone. It says yes to whatever
/// [`Counters::compute`] can compute.
fn follows_from(code: Code, value: Value, phis: &[Value], fuel: &mut u32) -> bool {
    let Some(rest) = fuel.checked_sub(1) else {
        return !value.is_instruction() || phis.contains(&value);
    };
    match code.op(value) {
        Op::Phi(label) if code.label_kind(label) == LabelKind::Continue => {
            *fuel = rest;
            code.phi_sources(value)
                .next()
                .is_some_and(|first| follows_from(code, first, phis, fuel))
        }
        Op::Alu(..) => {
            *fuel = rest;
            code.args(value).all(|arg| follows_from(code, arg, phis, fuel))
        }
        _ => code.module().as_bits(value).is_some() || phis.contains(&value),
    }
}

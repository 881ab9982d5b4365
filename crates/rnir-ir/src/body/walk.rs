//! A walk through the tree of regions, without recursion.

use smallvec::SmallVec;

use super::Body;
use crate::{Op, Region, Value};

/// What a [`Walk`] meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The start of a region.
    Enter(Region),
    /// An instruction. The regions of a construct come next.
    Instruction(Value),
    /// The end of a region.
    Leave(Region),
    /// The exit of a construct, after all its regions.
    Exit(Value),
}

/// A walk in tree order that borrows the body only for each step, so the body can be edited.
///
/// The instruction just given may be replaced or removed, and others inserted before or after it:
/// those are not visited. The one that followed it must stay where it is.
#[derive(Clone, Debug)]
pub struct Walk {
    state: State,
    /// For each construct that the walk is in: itself, its next region, and what follows it.
    open: SmallVec<[(Value, u32, Option<Value>); 8]>,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Start(Region),
    In(Region, Option<Value>),
    BetweenRegions,
}

impl Walk {
    /// A walk through a region and all that is nested in it.
    #[inline]
    pub fn new(region: Region) -> Self {
        Self { state: State::Start(region), open: SmallVec::new() }
    }

    /// The next step.
    #[inline(always)]
    pub fn step(&mut self, body: &Body) -> Option<Step> {
        if let State::In(_, next) = &mut self.state
            && let Some(inst) = *next
            && body.op(inst).exit().is_none()
        {
            *next = body.next(inst);
            return Some(Step::Instruction(inst));
        }
        self.step_in_tree(body)
    }

    fn step_in_tree(&mut self, body: &Body) -> Option<Step> {
        match self.state {
            State::In(_, Some(construct)) => {
                self.open.push((construct, 0, body.next(construct)));
                self.state = State::BetweenRegions;
                Some(Step::Instruction(construct))
            }
            State::In(region, None) => {
                self.state = State::BetweenRegions;
                Some(Step::Leave(region))
            }
            State::Start(region) => Some(self.enter(body, region)),
            State::BetweenRegions => {
                let (construct, position, next) = self.open.last_mut()?;
                let (construct, next, home) = (*construct, *next, body.region_of(*construct));
                if let Some(&region) = body.regions(construct).get(*position as usize)
                    && home.is_some()
                {
                    *position += 1;
                    return Some(self.enter(body, region));
                }
                self.open.pop();
                let region = home.or_else(|| body.region_of(next?)).unwrap_or(body.root());
                self.state = State::In(region, next);
                Some(Step::Exit(construct))
            }
        }
    }

    /// Passes over what is left of the region that the walk is in, so that the next step leaves it.
    /// Right after a construct or the end of a region, it does nothing.
    #[inline]
    pub fn skip_rest(&mut self) {
        if let State::In(_, next) = &mut self.state {
            *next = None;
        }
    }

    /// Passes over the instructions that come next in this region while `skip` holds of them, but
    /// never over its last.
    #[inline]
    pub(crate) fn skip_while(&mut self, body: &Body, skip: impl Fn(Op) -> bool) {
        if let State::In(_, Some(inst)) = &mut self.state {
            while skip(body.op(*inst))
                && let Some(next) = body.next(*inst)
            {
                *inst = next;
            }
        }
    }

    /// The next instruction, skipping the other steps.
    #[inline]
    pub fn next_instruction(&mut self, body: &Body) -> Option<Value> {
        loop {
            if let Step::Instruction(inst) = self.step(body)? {
                return Some(inst);
            }
        }
    }

    /// The constructs that the walk is in.
    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    fn enter(&mut self, body: &Body, region: Region) -> Step {
        self.state = State::In(region, body.first(region));
        Step::Enter(region)
    }
}

impl Body {
    /// The steps of a [`Walk`] through a region.
    #[inline]
    pub fn steps(&self, region: Region) -> impl Iterator<Item = Step> {
        let mut walk = Walk::new(region);
        std::iter::from_fn(move || walk.step(self))
    }

    /// The instructions in a region and nested in it, in tree order.
    #[inline]
    pub fn walk(&self, region: Region) -> impl Iterator<Item = Value> {
        // Cheaper than a `Walk`: nothing is edited, so only where each list goes on need be kept.
        let (mut next, mut later) = (self.first(region), SmallVec::new());
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let inst = next.or_else(|| later.pop())?;
                next = self.next(inst);
                if self.op(inst).exit().is_some() {
                    self.defer_regions(inst, next.take(), &mut later);
                }
                Some(inst)
            },
        )
    }

    fn defer_regions(
        &self,
        construct: Value,
        next: Option<Value>,
        later: &mut SmallVec<[Value; 16]>,
    ) {
        if let Some(next) = next {
            later.push(next);
        }
        for first in self.regions(construct).iter().rev().filter_map(|&region| self.first(region)) {
            later.push(first);
        }
    }

    /// Every instruction and phi of the body, in tree order.
    pub fn definitions(&self) -> impl Iterator<Item = Value> {
        self.steps(self.root()).flat_map(|step| {
            let (inst, phis) = match step {
                Step::Instruction(inst) => (Some(inst), &[][..]),
                Step::Enter(region) => (None, self.phis(region.label())),
                Step::Exit(construct) => (None, self.phis(self.exit(construct))),
                Step::Leave(_) => (None, &[][..]),
            };
            inst.into_iter().chain(phis.iter().copied())
        })
    }
}

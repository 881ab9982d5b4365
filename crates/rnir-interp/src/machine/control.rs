//! Runs one invocation through its control flow.

use std::ops::{ControlFlow, Range};

use rnir_ir::{FunctionId, Intrinsic, Label, LabelKind, Op, Region, Value};

use super::Machine;
use crate::error::Consequence;
use crate::program::{Decoded, Source};
use crate::scalar::{Data, Scalar};
use crate::{Cause, Error};

/// Why an invocation stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pause {
    /// It is at an instruction that needs other invocations.
    Waiting,
    Finished,
}

impl Machine<'_, '_> {
    pub(super) fn resume(&mut self) -> Result<Pause, Error> {
        loop {
            self.outputs.steps += 1;
            if self.outputs.steps > self.settings.step_limit {
                return Err(Error::StepLimit {
                    limit: self.settings.step_limit,
                    site: self.site(),
                });
            }
            if self.settings.trace.is_some() {
                self.trace_step();
            }
            let slot = self.this.plan.slot(self.this.at);
            let define = |machine: &mut Self, address| {
                machine.this.registers[slot.registers.start] = address
            };
            let done = match slot.decoded {
                Decoded::Load(ref load) => self.quick_load(load),
                Decoded::Store(ref store) => self.quick_store(store),
                Decoded::Member { parent, offset } => {
                    self.quick_member(parent, offset).map(|address| define(self, address))
                }
                Decoded::Element { parent, index, length, stride } => self
                    .quick_element(parent, index, length, stride)
                    .map(|address| define(self, address)),
                Decoded::Alu(op, ty, ref sources) => {
                    self.alu_instruction(op, ty, sources, slot.registers.clone());
                    Some(())
                }
                Decoded::Gather(ref sources) => {
                    for (register, &source) in slot.registers.clone().zip(sources) {
                        self.this.registers[register] = self.fetch(source);
                    }
                    Some(())
                }
                Decoded::If { condition, arms } => {
                    let holds = self.decisive(self.fetch(condition), Consequence::Branch) != 0;
                    self.this.at = arms[usize::from(!holds)];
                    continue;
                }
                Decoded::Jump { label, kind, target, ref args } => {
                    self.jump(label, kind, args);
                    self.this.at = target;
                    continue;
                }
                Decoded::Meeting => return Ok(Pause::Waiting),
                Decoded::Other => None,
            };
            if done.is_some() {
                self.finish_value(self.this.at);
                self.this.at = slot.next.expect("a region ends in a terminator");
            } else if self.step()?.is_break() {
                return Ok(Pause::Finished);
            }
        }
    }

    /// Runs an instruction from the IR itself, and breaks if it ends the invocation.
    #[inline(never)]
    fn step(&mut self) -> Result<ControlFlow<()>, Error> {
        let (code, at) = (self.this.plan.code, self.this.at);
        match code.op(at) {
            Op::Loop(_) => {
                self.this.path.extend([self.this.plan.slot(at).order, 0]);
                self.enter_region(code.region_pair(at)[0]);
            }
            Op::Switch(_) => {
                let selector = self.decisive(self.scalar_arg(0), Consequence::Branch);
                let cases = || code.regions(at).iter().copied();
                let case = cases().find(|&case| code.case_literals(case).contains(&selector));
                let default = || cases().find(|&case| code.is_default_case(case));
                self.enter_region(case.or_else(default).expect("a switch has a default"));
            }
            Op::Call(callee) => self.call(callee)?,
            Op::Return if !self.this.calls.is_empty() => self.leave_function(),
            Op::Intrinsic(Intrinsic::TerminateIf, _) => {
                if self.decisive(self.scalar_arg(0), Consequence::Branch) != 0 {
                    return self.finish(Op::Terminate).map(ControlFlow::Break);
                }
                self.advance();
            }
            op if op.is_terminator() => return self.finish(op).map(ControlFlow::Break),
            op => {
                let result = self.execute(op)?;
                self.define(at, &result);
                self.finish_value(at);
                self.advance();
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        self.this.at =
            self.this.plan.slot(self.this.at).next.expect("a region ends in a terminator");
    }

    fn go_to(&mut self, region: Region) {
        self.this.at = self.this.plan.code.first(region).expect("a region has a terminator");
    }

    /// Enters a region from its construct, so that its phis take their values on entry.
    fn enter_region(&mut self, region: Region) {
        let code = self.this.plan.code;
        let phis = code.body().phis(region.label());
        self.go_to(region);
        if phis.is_empty() {
            return;
        }
        let values: Data =
            phis.iter().flat_map(|&phi| self.value(code.arg(phi, 0))).copied().collect();
        self.distribute(phis.iter().copied(), &values);
    }

    #[inline]
    fn jump(&mut self, label: Label, kind: LabelKind, args: &[Range<Source>]) {
        let path = &mut self.this.path;
        match kind {
            LabelKind::Body => {
                let iteration = path.last_mut().expect("the jump is in its loop");
                *iteration = iteration.wrapping_add(1);
            }
            LabelKind::LoopExit => path.truncate(path.len() - 2),
            _ => {}
        }
        if !args.is_empty() {
            let mut carried = std::mem::take(&mut self.carried);
            carried.clear();
            carried.extend(args.iter().cloned().flatten().map(|source| self.fetch(source)));
            self.distribute(self.this.plan.code.body().phis(label).iter().copied(), &carried);
            self.carried = carried;
        }
    }

    /// Defines phis or parameters from their scalars in a row, so all at once.
    fn distribute(&mut self, values: impl Iterator<Item = Value>, mut scalars: &[Scalar]) {
        for value in values {
            let (own, rest) = scalars.split_at(self.this.plan.slot(value).registers.len());
            self.define(value, own);
            self.finish_value(value);
            scalars = rest;
        }
    }

    fn call(&mut self, callee: FunctionId) -> Result<(), Error> {
        let args = self.joined_args();
        let this = &mut self.this;
        this.calls.push((this.plan, this.at, this.path.len()));
        this.path.push(this.plan.slot(this.at).order);
        self.enter_function(callee)?;
        self.distribute(self.this.plan.code.params(), &args);
        Ok(())
    }

    pub(super) fn enter_function(&mut self, function: FunctionId) -> Result<(), Error> {
        let plan = self.program.plan(function);
        self.this.plan = plan;
        self.go_to(plan.code.root());
        self.reset(&plan.locals)
    }

    fn leave_function(&mut self) {
        let result = self.joined_args();
        let (plan, call, depth) = self.this.calls.pop().expect("the function was called");
        (self.this.plan, self.this.at) = (plan, call);
        self.this.path.truncate(depth);
        self.distribute([call].into_iter(), &result);
        self.advance();
    }

    fn finish(&mut self, terminator: Op) -> Result<(), Error> {
        match terminator {
            Op::Kill | Op::Terminate => self.discard(),
            Op::Unreachable => self.report(Cause::Unreachable, Consequence::Reached),
            Op::GenericTerminator(id) => drop(self.generic(id)?),
            _ => {}
        }
        Ok(())
    }
}

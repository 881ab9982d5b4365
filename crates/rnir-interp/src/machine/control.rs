//! Runs one invocation through its control flow.

use rnir_ir::{FunctionId, Label, LabelKind, Op, Region, Value};

use super::Machine;
use crate::error::Consequence;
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
            let (code, at) = (self.this.plan.code, self.this.at);
            match code.op(at) {
                Op::If(_) => {
                    let holds = self.decisive(self.scalar_arg(0), Consequence::Branch) != 0;
                    self.enter_region(code.region_pair(at)[usize::from(!holds)]);
                }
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
                Op::Jump(label) => self.jump(label),
                Op::Call(callee) => self.call(callee)?,
                Op::Return if !self.this.calls.is_empty() => self.leave_function(),
                op if op.is_terminator() => return self.finish(op).map(|()| Pause::Finished),
                Op::Alu(op, _) => {
                    self.alu_instruction(op);
                    self.watch(at);
                    self.advance();
                }
                op if self.needs_others(op) => return Ok(Pause::Waiting),
                op => {
                    let result = self.execute(op)?;
                    self.define(at, &result);
                    self.watch(at);
                    self.advance();
                }
            }
        }
    }

    pub(super) fn advance(&mut self) {
        self.this.at =
            self.this.plan.code.next(self.this.at).expect("a region ends in a terminator");
    }

    fn go_to(&mut self, region: Region) {
        self.this.at = self.this.plan.code.first(region).expect("a region has a terminator");
    }

    /// Enters a region from its construct, so that its phis take their values on entry.
    fn enter_region(&mut self, region: Region) {
        let code = self.this.plan.code;
        let phis = code.body().phis(region.label());
        let values: Data =
            phis.iter().flat_map(|&phi| self.value(code.arg(phi, 0))).copied().collect();
        self.distribute(phis.iter().copied(), &values);
        self.go_to(region);
    }

    fn jump(&mut self, label: Label) {
        let (body, values) = (self.this.plan.code.body(), self.joined_args());
        let path = &mut self.this.path;
        match body.label_kind(label) {
            LabelKind::Body => {
                let iteration = path.last_mut().expect("the jump is in its loop");
                *iteration = iteration.wrapping_add(1);
            }
            LabelKind::LoopExit => path.truncate(path.len() - 2),
            _ => {}
        }
        self.distribute(body.phis(label).iter().copied(), &values);
        match body.label_region(label) {
            Some(region) => self.go_to(region),
            None => {
                self.this.at = body.owner(label).expect("an exit has a construct");
                self.advance();
            }
        }
    }

    /// Defines phis or parameters from their scalars in a row, so all at once.
    fn distribute(&mut self, values: impl Iterator<Item = Value>, mut scalars: &[Scalar]) {
        for value in values {
            let (own, rest) = scalars.split_at(self.this.plan.slot(value).registers.len());
            self.define(value, own);
            self.watch(value);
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

//! Building `if`, `loop` and `switch` and their phis.

use smallvec::SmallVec;

use super::{Arg, Arm, Builder};
use crate::{Cursor, Flags, Label, LabelKind, Op, Region, Type, Value};

/// Control flow by closures.
impl Builder<'_> {
    /// An `if` without an `else`.
    #[track_caller]
    pub fn if_then(&mut self, condition: impl Into<Arg>, then: impl FnOnce(&mut Self)) {
        self.if_else(condition, then, |_| {});
    }

    /// An `if` with both arms, and the phis of what they give.
    ///
    /// ```
    /// # use rnir_ir::{Module, Stage, Type};
    /// # Module::build_shader(Stage::FRAGMENT, "", |b| {
    /// # let x = b.imm(2.0);
    /// let negative = b.flt(x, 0.0);
    /// let root = b.if_else(negative, |_| 0.0, |b| b.fsqrt(x));
    /// # assert_eq!(b.ty(root), Type::F32);
    /// # });
    /// ```
    #[track_caller]
    pub fn if_else<T: Arm, E: Arm<Phis = T::Phis>>(
        &mut self,
        condition: impl Into<Arg>,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> E,
    ) -> T::Phis {
        let branch = self.push_if(condition);
        let first = then(self);
        let first = self.finish_arm(first);
        self.push_else(branch);
        let second = otherwise(self);
        let second = self.finish_arm(second);
        self.pop_if(branch);
        self.merge_arms(branch, &[first, second])
    }

    /// A `switch` with a case for each list of literals, and then the default. `case` builds each,
    /// given its position or `None`, and the result is the phis of what it gives.
    #[track_caller]
    pub fn switch<R: Arm>(
        &mut self,
        selector: impl Into<Arg>,
        cases: &[&[u64]],
        mut case: impl FnMut(&mut Self, Option<usize>) -> R,
    ) -> R::Phis {
        let (switch, mut arms) = (self.push_switch(selector), Vec::new());
        for (position, literals) in cases.iter().enumerate() {
            self.push_case(switch, literals);
            let arm = case(self, Some(position));
            arms.push(self.finish_arm(arm));
        }
        self.push_default(switch);
        let arm = case(self, None);
        arms.push(self.finish_arm(arm));
        self.pop_switch(switch);
        self.merge_arms(switch, &arms)
    }

    /// A loop that runs until `body` [breaks](Self::break_loop).
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        self.repeat_with([], |b, []| {
            body(b);
            []
        });
    }

    /// A loop that carries values. `body` is given them, and gives those of the next round. The
    /// result is what they were at the start of the round that broke.
    ///
    /// ```
    /// # use rnir_ir::{Module, Stage};
    /// # Module::build_shader(Stage::GL_COMPUTE, "", |b| {
    /// # let limit = b.imm(100);
    /// let one = b.imm(1);
    /// let [power] = b.repeat_with([one], |b, [power]| {
    ///     let enough = b.uge(power, limit);
    ///     b.break_if(enough);
    ///     [b.ishl(power, 1)]
    /// });
    /// # });
    /// ```
    #[track_caller]
    pub fn repeat_with<const N: usize>(
        &mut self,
        initial: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let repeat = self.push_loop();
        let [first, second] = self.region_pair(repeat).map(Region::label);
        let exit = self.exit(repeat);
        let carried = initial.map(|value| {
            let ty = self.ty(value);
            let next = self.add_phi(second, ty, None, |_, _| value);
            let phi = self.add_phi(first, ty, Some(value), |_, _| next);
            self.inherit_integers(phi, &[value]);
            phi
        });
        let results = initial.map(|value| {
            let ty = self.ty(value);
            self.push_phi(exit, ty, None)
        });
        let next = body(self, carried);
        let end = self.terminator(self.region_pair(repeat)[0]);
        if self.op(end) == Op::Jump(second) {
            self.expect_phis(second, &next);
            self.set_args(end, &next);
        }
        self.pop_loop(repeat);
        results
    }

    /// A loop whose unsigned counter runs from `start` up to, but not including, `end`.
    #[track_caller]
    pub fn for_range(
        &mut self,
        start: impl Into<Arg>,
        end: impl Into<Arg>,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let (start, end) = (self.integer(start.into()), self.integer(end.into()));
        let repeat = self.push_loop();
        let ([first, second], ty) = (self.region_pair(repeat), self.ty(start));
        let counter = self.add_phi(first.label(), ty, Some(start), |_, _| start);
        let done = self.uge(counter, end);
        self.break_if(done);
        body(self, counter);
        self.push_continue(repeat);
        let (next, back) = (self.iadd(counter, 1), self.terminator(second));
        self.set_arg(back, 0, next);
        self.pop_loop(repeat);
    }
}

/// Control flow by push and pop. A method that takes a construct takes `None` for the innermost
/// one around the cursor, or else any that the cursor is in.
impl Builder<'_> {
    /// Makes an `if`, and moves into its first arm.
    #[track_caller]
    pub fn push_if(&mut self, condition: impl Into<Arg>) -> Value {
        let condition = self.imm_as(Type::BOOL, condition);
        let branch = self.create_if(condition);
        let exit = self.exit(branch);
        self.enter(branch, [exit, exit])
    }

    /// Moves to the end of an `if`'s second arm.
    #[track_caller]
    pub fn push_else(&mut self, branch: impl Into<Option<Value>>) {
        let branch = self.around(branch.into(), LabelKind::IfExit);
        self.cursor = Cursor::End(self.region_pair(branch)[1]);
    }

    /// Moves past an `if`.
    #[track_caller]
    pub fn pop_if(&mut self, branch: impl Into<Option<Value>>) {
        self.cursor = Cursor::After(self.around(branch.into(), LabelKind::IfExit));
    }

    /// A phi of a value from each arm of the `if` that is the last construct before the cursor.
    #[track_caller]
    pub fn if_phi(&mut self, then: Value, otherwise: Value) -> Value {
        let before = std::iter::successors(self.locate(self.cursor).1, |&inst| self.previous(inst));
        match before.map(|inst| self.op(inst)).find(|op| op.exit().is_some()) {
            Some(Op::If(exit)) => self.exit_phi(exit, &[then, otherwise]),
            _ => panic!("expected the cursor to be after an if"),
        }
    }

    /// Makes a loop, and moves into its body.
    pub fn push_loop(&mut self) -> Value {
        let repeat = self.create_loop();
        let [first, second] = self.region_pair(repeat).map(Region::label);
        self.enter(repeat, [second, first])
    }

    /// Moves to the end of a loop's continue region, which sees no value from the body.
    #[track_caller]
    pub fn push_continue(&mut self, repeat: impl Into<Option<Value>>) {
        let repeat = self.around(repeat.into(), LabelKind::LoopExit);
        self.cursor = Cursor::End(self.region_pair(repeat)[1]);
    }

    /// Moves past a loop.
    #[track_caller]
    pub fn pop_loop(&mut self, repeat: impl Into<Option<Value>>) {
        self.cursor = Cursor::After(self.around(repeat.into(), LabelKind::LoopExit));
    }

    /// Makes a `switch` without cases. Nothing can be built until one is pushed.
    #[track_caller]
    pub fn push_switch(&mut self, selector: impl Into<Arg>) -> Value {
        let selector = self.integer(selector.into());
        let switch = self.create_switch(selector);
        self.place(switch);
        switch
    }

    /// Adds a case that ends in a break to a `switch`, and moves into it.
    #[track_caller]
    pub fn push_case(&mut self, switch: Value, literals: &[u64]) {
        let size = self.ty(self.arg(switch, 0)).bits();
        let mask = u64::MAX >> (64 - size);
        for &literal in literals {
            let is_negative = literal as i64 >> (size - 1) == -1;
            assert!(
                literal <= mask || is_negative,
                "expected a case of {size} bits, found {literal}"
            );
        }
        let literals: SmallVec<[u64; 4]> = literals.iter().map(|literal| literal & mask).collect();
        self.enter_case(switch, &literals, false);
    }

    /// As [`push_case`](Self::push_case), for the default.
    #[track_caller]
    pub fn push_default(&mut self, switch: Value) {
        assert!(!self.has_default(switch), "the switch has a default already");
        self.enter_case(switch, &[], true);
    }

    /// Moves past a `switch`, which gets an empty default if it has none.
    #[track_caller]
    pub fn pop_switch(&mut self, switch: Value) {
        if !self.has_default(switch) {
            self.push_default(switch);
        }
        self.cursor = Cursor::After(switch);
    }

    fn has_default(&self, switch: Value) -> bool {
        self.regions(switch).iter().any(|&case| self.is_default_case(case))
    }

    #[track_caller]
    fn enter_case(&mut self, switch: Value, literals: &[u64], is_default: bool) {
        let Op::Switch(exit) = self.op(switch) else { panic!("expected a switch") };
        let case = self.add_case(switch, literals, is_default);
        self.close(case, exit);
        self.cursor = Cursor::End(case);
    }

    /// Places a construct whose two regions jump to these labels, and moves into the first.
    fn enter(&mut self, construct: Value, targets: [Label; 2]) -> Value {
        self.place(construct);
        let regions = self.region_pair(construct);
        regions.into_iter().zip(targets).for_each(|(region, target)| self.close(region, target));
        self.cursor = Cursor::Before(self.terminator(regions[0]));
        construct
    }

    /// The jump has its construct's location, for what is built beside it to take.
    fn close(&mut self, region: Region, target: Label) {
        let jump = self.append(region, Op::Jump(target), Type::VOID, Flags::empty(), &[]);
        let location = self.owner(target).map(|construct| self.location_id(construct));
        self.set_location_id(jump, location.unwrap_or(crate::LocationId::NONE));
    }

    /// The constructs that the cursor is in, from the inside out.
    pub(super) fn enclosing(&self) -> impl Iterator<Item = Value> {
        self.ancestors(self.locate(self.cursor).0).filter_map(|region| self.owner(region.label()))
    }

    #[track_caller]
    fn around(&self, named: Option<Value>, exit: LabelKind) -> Value {
        let found =
            self.enclosing().find(|&construct| named.is_none_or(|named| named == construct));
        let kind = if exit == LabelKind::IfExit { "if" } else { "loop" };
        match found {
            Some(construct) if self.label_kind(self.exit(construct)) == exit => construct,
            _ if named.is_some() => panic!("expected the cursor to be in the {kind} that is named"),
            _ => panic!("expected the innermost construct around the cursor to be that {kind}"),
        }
    }
}

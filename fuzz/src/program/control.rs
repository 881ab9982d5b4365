//! Branches, loops, switches and the jumps out of them.

use rnir::{Builder, LabelKind, Op, Type, Value};

use super::Program;

impl Program<'_> {
    pub(super) fn branch(&mut self, b: &mut Builder) {
        let (condition, ty) = (self.value(b, Type::BOOL), self.pick(&self.types.clone()));
        let branch = b.push_if(condition);
        self.hint(b, branch);
        let first = self.arm(b, ty);
        b.push_else(branch);
        let second = self.arm(b, ty);
        b.pop_if(branch);
        self.merge(b, branch, ty, &[first, second]);
    }

    pub(super) fn switch(&mut self, b: &mut Builder) {
        let (selector, ty) = (self.index(b, 5), self.pick(&self.types.clone()));
        let (switch, count) = (b.push_switch(selector), self.below(4) + 1);
        let default = self.below(count);
        let mut results = Vec::new();
        for case in 0..count {
            if case == default {
                b.push_default(switch)
            } else {
                b.push_case(switch, &[case as u64])
            }
            results.push(self.arm(b, ty));
        }
        for case in 1..count {
            let [before, after] = [case - 1, case].map(|case| b.regions(switch)[case]);
            if self.below(4) == 3 {
                let end = b.terminator(before);
                b.rewrite(end, Op::Jump(after.label()), &[]);
            }
        }
        b.pop_switch(switch);
        self.merge(b, switch, ty, &results);
    }

    /// A loop of at most four rounds, which tests its counter at the top or in its continue region.
    pub(super) fn repeat(&mut self, b: &mut Builder) {
        let (end, at_top) = (self.index(b, 5), self.below(2) == 0);
        let (ty, zero) = (self.pick(&self.types.clone()), b.imm(0));
        let initial = self.value(b, ty);
        let repeat = b.push_loop();
        self.hint(b, repeat);
        let [body, next] = b.region_pair(repeat);
        let passed = b.add_phi(next.label(), ty, None, |_, _| initial);
        let carried = b.add_phi(body.label(), ty, Some(initial), |_, _| passed);
        let counter = b.add_phi(body.label(), Type::U32, Some(zero), |_, _| zero);
        let test = |b: &mut Builder, count| {
            let done = b.uge(count, end);
            b.break_if(done);
        };
        if at_top {
            test(b, counter);
        }
        self.values.extend([carried, counter]);
        let result = self.arm(b, ty);
        self.values.truncate(self.values.len() - 2);
        let last = b.terminator(body);
        if b.op(last) == Op::Jump(next.label()) {
            b.set_arg(last, 0, result);
        }
        b.push_continue(repeat);
        let (stepped, back) = (b.iadd(counter, 1), b.terminator(next));
        b.set_arg(back, 1, stepped);
        if !at_top {
            test(b, stepped);
        }
        b.pop_loop(repeat);
        let exit = b.exit(repeat);
        self.values.push(b.add_phi(exit, ty, None, |_, _| carried));
    }

    /// Returns from the function.
    pub(super) fn leave(&mut self, b: &mut Builder) {
        let ty = b.module().function(b.function()).result;
        let result = (!ty.is_void()).then(|| self.value(b, ty));
        b.return_with(result);
    }

    /// Fills a region, which may end in a jump out of it, and gives a value that it sees.
    fn arm(&mut self, b: &mut Builder, ty: Type) -> Value {
        let visible = self.values.len();
        self.depth += 1;
        self.statements(b, 6);
        self.depth -= 1;
        let result = self.value(b, ty);
        let kinds = b.ancestors(b.locate(b.cursor).0).map(|region| b.label_kind(region.label()));
        let in_loop = { kinds }.any(|kind| kind == LabelKind::Body);
        match self.below(8) {
            5 if in_loop => b.break_loop(),
            6 if in_loop => b.continue_loop(),
            7 => self.leave(b),
            _ => {}
        }
        self.values.truncate(visible);
        result
    }

    /// Adds a phi of what each region of a construct gives.
    fn merge(&mut self, b: &mut Builder, construct: Value, ty: Type, results: &[Value]) {
        let exit = b.exit(construct);
        self.values.push(b.add_phi(exit, ty, None, |body, jump| {
            let regions = body.regions(construct).iter();
            results[{ regions }.position(|&region| body.terminator(region) == jump).unwrap()]
        }));
    }

    fn hint(&mut self, b: &mut Builder, construct: Value) {
        b.set_control_words(construct, &[self.pick(&[0, 1, 1, 2])]);
    }
}

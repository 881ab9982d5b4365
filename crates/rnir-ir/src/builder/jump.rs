//! Building jumps and calls.

use smallvec::SmallVec;

use super::{Arg, Builder};
use crate::{Cursor, Flags, FunctionId, Label, Op, Type, Value};

/// Jumps and calls. A jump ends the cursor's region there, and removes whatever followed.
impl Builder<'_> {
    /// Leaves the innermost loop.
    #[track_caller]
    pub fn break_loop(&mut self) {
        let repeat = self.innermost_loop();
        self.jump_in_loop(repeat, self.exit(repeat));
    }

    /// Leaves the innermost loop if a condition holds.
    #[track_caller]
    pub fn break_if(&mut self, condition: impl Into<Arg>) {
        self.if_then(condition, Self::break_loop);
    }

    /// Goes on to the innermost loop's next round, with the values that it carries unchanged.
    #[track_caller]
    pub fn continue_loop(&mut self) {
        let repeat = self.innermost_loop();
        self.jump_in_loop(repeat, self.region_pair(repeat)[1].label());
    }

    /// Goes to a label with a value for each of its phis. [`LabelKind`](crate::LabelKind) says which jumps there are.
    #[track_caller]
    pub fn jump(&mut self, label: Label, values: &[Value]) {
        self.expect_phis(label, values);
        self.end_region(Op::Jump(label), values);
    }

    /// Leaves the function, with its result if it has one.
    #[track_caller]
    pub fn return_with(&mut self, result: impl Into<Option<Value>>) {
        let (result, expected) = (result.into(), self.module.function(self.function).result);
        let found = result.map_or(Type::VOID, |result| self.ty(result));
        assert!(
            expected.same_shape(found),
            "expected a {} to return, found a {}",
            self.type_text(expected),
            self.type_text(found)
        );
        result.into_iter().for_each(|result| self.check_spelling(expected, result));
        self.end_region(Op::Return, result.as_slice());
    }

    /// Ends the fragment.
    pub fn kill(&mut self) {
        self.end_region(Op::Kill, &[]);
    }

    /// Calls a function.
    #[track_caller]
    pub fn call(&mut self, callee: FunctionId, args: &[Value]) -> Value {
        let function = self.module.function(callee);
        self.expect_shapes("arguments", function.params.iter().map(|param| param.ty), args);
        self.emit(Op::Call(callee), function.result, Flags::empty(), args)
    }

    #[track_caller]
    fn innermost_loop(&self) -> Value {
        let found = self.enclosing().find(|&construct| matches!(self.op(construct), Op::Loop(_)));
        found.expect("expected the cursor to be in a loop")
    }

    #[track_caller]
    fn jump_in_loop(&mut self, repeat: Value, target: Label) {
        let carried = self.phis(self.region_pair(repeat)[0].label()).iter().copied();
        let values: SmallVec<[Value; 4]> = carried.take(self.phis(target).len()).collect();
        self.jump(target, &values);
    }

    #[track_caller]
    pub(super) fn expect_phis(&self, label: Label, values: &[Value]) {
        self.expect_shapes("values", self.phis(label).iter().map(|&phi| self.ty(phi)), values);
    }

    fn end_region(&mut self, op: Op, args: &[Value]) {
        let jump = self.emit(op, Type::VOID, Flags::empty(), args);
        self.remove_after(jump);
        self.cursor = Cursor::Before(jump);
    }
}

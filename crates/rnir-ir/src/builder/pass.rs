//! The walks that passes are written with.

use super::Builder;
use crate::{AluOp, Cursor, Flags, FunctionId, Intrinsic, Module, Op, Tex, Value, Walk};

/// What a pass did with one instruction. A [`Value`], an `Option` of one and a `bool` convert to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rewrite {
    /// Nothing: `None` or `false`.
    Keep,
    /// It changed the code by itself: `true`.
    Changed,
    /// The instruction is to go, and this value of the same shape to stand for it.
    Replace(Value),
    /// The instruction is to go. Nothing uses its result.
    Remove,
}

impl From<bool> for Rewrite {
    fn from(changed: bool) -> Self {
        if changed { Self::Changed } else { Self::Keep }
    }
}

impl From<Value> for Rewrite {
    fn from(value: Value) -> Self {
        Self::Replace(value)
    }
}

impl<T: Into<Rewrite>> From<Option<T>> for Rewrite {
    fn from(rewrite: Option<T>) -> Self {
        rewrite.map_or(Self::Keep, Into::into)
    }
}

/// Passes. Each walk tells whether it made progress.
impl Module {
    /// Calls `pass` with a builder for each function that has a body.
    pub fn for_each_body(&mut self, mut pass: impl FnMut(&mut Builder) -> bool) -> bool {
        let mut progress = false;
        for id in (0..self.function_bound() as u32).map(FunctionId) {
            if self.has_function(id) && self.function(id).body.is_some() {
                progress |= pass(&mut self.build(id));
            }
        }
        progress
    }

    /// As [`for_each_body`](Self::for_each_body), stopping at the first error.
    pub fn try_for_each_body<E>(
        &mut self,
        mut pass: impl FnMut(&mut Builder) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let mut outcome = Ok(());
        let progress = self.for_each_body(|b| {
            outcome.is_ok() && pass(b).map_err(|error| outcome = Err(error)).unwrap_or(false)
        });
        outcome.map(|()| progress)
    }

    /// [Walks](Builder::rewrite_each) every instruction of every function.
    pub fn lower_instructions<R: Into<Rewrite>>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value) -> R,
    ) -> bool {
        self.for_each_body(|b| b.rewrite_each(&mut lower))
    }

    /// [Walks](Builder::rewrite_each) every ALU instruction.
    ///
    /// ```
    /// # use rnir_ir as rnir;
    /// use rnir::{AluOp, Module};
    ///
    /// /// `a - b` becomes `a + -b`.
    /// fn lower_fsub(module: &mut Module) -> bool {
    ///     module.lower_alu(|b, inst, op| {
    ///         (op == AluOp::Fsub).then(|| {
    ///             let negated = b.fneg(b.src(inst, 1));
    ///             b.fadd(b.src(inst, 0), negated)
    ///         })
    ///     })
    /// }
    /// # assert!(!lower_fsub(&mut Module::new()));
    /// ```
    pub fn lower_alu<R: Into<Rewrite>>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value, AluOp) -> R,
    ) -> bool {
        self.lower_instructions(|b, inst| b.op(inst).alu().map(|op| lower(b, inst, op)))
    }

    /// [Walks](Builder::rewrite_each) every intrinsic.
    pub fn lower_intrinsics<R: Into<Rewrite>>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value, Intrinsic) -> R,
    ) -> bool {
        self.lower_instructions(|b, inst| b.op(inst).intrinsic().map(|op| lower(b, inst, op)))
    }

    /// [Walks](Builder::rewrite_each) every texture instruction.
    pub fn lower_textures<R: Into<Rewrite>>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value, Tex) -> R,
    ) -> bool {
        self.lower_instructions(|b, inst| {
            let Op::Tex(id) = b.op(inst) else { return None };
            let tex = *b.module().tex(id);
            Some(lower(b, inst, tex))
        })
    }
}

/// Walks of one function.
impl Builder<'_> {
    /// Calls `lower` for each instruction in tree order, does what it returns, and tells whether
    /// that was progress.
    ///
    /// The cursor is just before the instruction, and new ALU instructions take its float
    /// restrictions and precision. What `lower` builds is not visited. A replacement must not use
    /// the instruction that it replaces: that is what [`wrap`](Self::wrap) is for.
    pub fn rewrite_each<R: Into<Rewrite>>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value) -> R,
    ) -> bool {
        let Ok(progress) =
            self.try_rewrite_each(|b, inst| Ok::<_, std::convert::Infallible>(lower(b, inst)));
        progress
    }

    /// As [`rewrite_each`](Self::rewrite_each), stopping at the first error.
    pub fn try_rewrite_each<R: Into<Rewrite>, E>(
        &mut self,
        mut lower: impl FnMut(&mut Builder, Value) -> Result<R, E>,
    ) -> Result<bool, E> {
        let (mut walk, mut outcome, alu_flags) =
            (Walk::new(self.root()), Ok(false), self.alu_flags);
        while let (Ok(progress), Some(inst)) = (&outcome, walk.next_instruction(self)) {
            let inherited = Flags::FLOAT_RESTRICTIONS | Flags::RELAXED_PRECISION;
            (self.cursor, self.alu_flags) = (Cursor::Before(inst), self.flags(inst) & inherited);
            outcome = lower(self, inst).map(|rewrite| self.apply(inst, rewrite.into()) | progress);
        }
        (self.cursor, self.alu_flags) = (Cursor::End(self.root()), alu_flags);
        outcome
    }

    fn apply(&mut self, inst: Value, rewrite: Rewrite) -> bool {
        match rewrite {
            Rewrite::Keep => return false,
            Rewrite::Changed => {}
            Rewrite::Replace(value) if value == inst => {}
            Rewrite::Replace(value) => {
                let value = self.imm_as(self.ty(inst), value);
                self.replace_and_remove(inst, value);
            }
            Rewrite::Remove => self.remove(inst),
        }
        true
    }
}

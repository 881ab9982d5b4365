//! Copying code within one module.

use smallvec::SmallVec;

use super::Body;
use crate::{Cursor, Label, Op, Region, Step, Value, Var, Walk};

/// Copies regions from one body into another of the same module, and remembers what each value,
/// variable and label became. Whatever it was not told about stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Copier {
    values: Vec<Value>,
    labels: Vec<Label>,
    /// By variable, with the number of the [`reset`](Self::reset) that the entry belongs to, since
    /// a module has far more variables than one body.
    variables: Vec<(u32, Var)>,
    round: u32,
}

impl Copier {
    /// Forgets all copies, and gets ready to copy from `source`.
    pub fn reset(&mut self, source: &Body) {
        self.values.clear();
        self.values.extend((0..source.bound() as u32).map(Value));
        self.labels.clear();
        self.labels.extend((0..source.label_bound() as u32).map(Label));
        self.round += 1;
    }

    /// Says what an instruction, phi or parameter of the source becomes.
    #[inline]
    pub fn bind(&mut self, from: Value, to: Value) {
        self.values[from.0 as usize] = to;
    }

    /// Says what a variable becomes.
    pub fn bind_variable(&mut self, from: Var, to: Var) {
        if self.variables.len() <= from.index() {
            self.variables.resize(from.index() + 1, (0, from));
        }
        self.variables[from.index()] = (self.round, to);
    }

    /// Says where jumps to a label of the source go.
    #[inline]
    pub fn bind_label(&mut self, from: Label, to: Label) {
        self.labels[from.index()] = to;
    }

    /// What a value of the source became.
    #[inline]
    pub fn value(&self, from: Value) -> Value {
        if let Some(&to) = self.values.get(from.0 as usize) {
            return to;
        }
        match from.as_var().and_then(|var| self.variables.get(var.index())) {
            Some(&(round, to)) if round == self.round => to.into(),
            _ => from,
        }
    }

    /// Copies all of a region but its own phis to a cursor in `target`, and calls `copied` with
    /// each new instruction. Returns the copy of the terminator.
    pub fn copy_region(
        &mut self,
        source: &Body,
        region: Region,
        target: &mut Body,
        at: Cursor,
        mut copied: impl FnMut(&mut Body, Value),
    ) -> Value {
        let (mut walk, mut cursor, mut last) = (Walk::new(region), at, Value::NONE);
        let mut args = SmallVec::<[Value; 16]>::new();
        while let Some(step) = walk.step(source) {
            match step {
                Step::Enter(inner) if inner != region => {
                    cursor = Cursor::Start(Region(self.labels[inner.index()].0))
                }
                Step::Exit(construct) => cursor = Cursor::After(self.value(construct)),
                Step::Instruction(inst) => {
                    args.clear();
                    args.extend(source.args(inst).map(|arg| self.value(arg)));
                    last = self.copy_instruction(source, inst, target, &args);
                    target.insert(last, cursor);
                    cursor = Cursor::After(last);
                    copied(target, last);
                }
                Step::Enter(_) | Step::Leave(_) => {}
            }
        }
        last
    }

    #[inline]
    fn copy_instruction(
        &mut self,
        source: &Body,
        inst: Value,
        target: &mut Body,
        args: &[Value],
    ) -> Value {
        let (ty, flags) = (source.result_type(inst), source.flags(inst));
        let copy = match source.op(inst) {
            Op::Jump(label) => target.create(Op::Jump(self.labels[label.index()]), ty, flags, args),
            Op::If(_) | Op::Loop(_) | Op::Switch(_) => {
                self.copy_construct(source, inst, target, args)
            }
            op => target.create(op, ty, flags, args),
        };
        self.record(source, inst, target, copy);
        copy
    }

    fn copy_construct(
        &mut self,
        source: &Body,
        construct: Value,
        target: &mut Body,
        args: &[Value],
    ) -> Value {
        let copy = match source.op(construct) {
            Op::If(_) => target.create_if(args[0]),
            Op::Loop(_) => target.create_loop(),
            _ => {
                let switch = target.create_switch(args[0]);
                for &case in source.regions(construct) {
                    target.add_case(
                        switch,
                        source.case_literals(case),
                        source.is_default_case(case),
                    );
                }
                switch
            }
        };
        target.set_flags(copy, source.flags(construct));
        target.set_control_words(copy, source.control_words(construct));
        for (position, region) in source.regions(construct).iter().enumerate() {
            self.copy_label(source, region.label(), target.regions(copy)[position].label(), target);
        }
        self.copy_label(source, source.exit(construct), target.exit(copy), target);
        copy
    }

    fn copy_label(&mut self, source: &Body, from: Label, to: Label, target: &mut Body) {
        self.bind_label(from, to);
        for &phi in source.phis(from) {
            let on_entry = source.args(phi).next().map(|arg| self.value(arg));
            let copy = target.push_phi(to, source.result_type(phi), on_entry);
            target.set_flags(copy, source.flags(phi));
            self.record(source, phi, target, copy);
        }
    }

    #[inline]
    fn record(&mut self, source: &Body, from: Value, target: &mut Body, to: Value) {
        self.bind(from, to);
        target.set_location_id(to, source.location_id(from));
        if let Some(name) = source.value_name(from) {
            target.set_value_name(to, Some(name));
        }
    }
}

impl Body {
    /// Frees the room of removed instructions, and renumbers the rest in tree order. Every id of an
    /// instruction, region or label from before is void.
    pub fn compact(&mut self) {
        *self = self.compacted();
    }

    /// A copy in which every id below the bound is in use, and nothing is replaced.
    pub(crate) fn dense_copy(&self) -> Self {
        let is_in_use = |value: Value| match self.op(value) {
            Op::Param(_) => true,
            Op::Phi(label) => self.phis(label).get(self.phi_position(value)) == Some(&value),
            _ => self.region_of(value).is_some(),
        };
        let mut values = (0..self.bound() as u32).map(Value);
        if values.all(|value| self.link(value).forward == value && is_in_use(value)) {
            return self.clone();
        }
        self.compacted()
    }

    fn compacted(&self) -> Self {
        let params = self.params().map(|param| self.result_type(param));
        let mut compact =
            Self::with_capacity(params, self.definitions().count() + self.params().len());
        let mut copier = Copier::default();
        copier.reset(self);
        for param in self.params() {
            compact.set_flags(param, self.flags(param));
            copier.record(self, param, &mut compact, param);
        }
        let root = self.root();
        copier.copy_region(self, root, &mut compact, Cursor::Start(root), |_, _| {});
        compact.locals = self.locals.clone();
        compact
    }
}

//! Which values, and which of their components or members, some effect depends on.

use rnir_ir::{
    AluOp, Builder, Intrinsic, Modes, Module, Op, Qualifiers, Swizzles, Value, ValueMap, Var, Walk,
};

use crate::opt::arithmetic::Arithmetic;
use crate::opt::ledger::Ledger;
use crate::opt::memory::{Hazards, can_be_aliased, declares};
use crate::opt::tree;

/// A bit for each component, column, element or member. The last stands for all that follow.
pub(super) type Parts = u32;

const ALL: Parts = Parts::MAX;

fn part(index: u32) -> Parts {
    1 << index.min(Parts::BITS - 1)
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    needed: Parts,
    uses: u16,
    /// Whether the backward pass has yet to come to it. Only that pass can then say what it needs.
    is_ahead: bool,
    /// Whether its own uses of other values have been counted.
    is_counted: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct VarState {
    /// The run that the rest belongs to.
    round: u32,
    is_live: bool,
    /// The last of its stores that wait for it to be read.
    waiting: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Liveness {
    arithmetic: Arithmetic,
    hazards: Hazards,
    has_volatile: bool,
    /// Whether one function is all the code there is, so that it sees every read of a global.
    is_alone: bool,
    marks: ValueMap<Mark>,
    /// Every instruction, in tree order.
    instructions: Vec<Value>,
    constructs: Vec<Value>,
    dead: Vec<Value>,
    /// What became needed, or more so, after the backward pass had left it.
    pending: Vec<Value>,
    /// Values that were needed only in part at first. Most end up whole.
    partial: Vec<Value>,
    round: u32,
    variables: Vec<VarState>,
    /// A store, and the one to the same variable that waited before it.
    waiting: Vec<(Value, Option<u32>)>,
}

impl Liveness {
    pub fn prepare(&mut self, module: &Module) {
        self.arithmetic = Arithmetic::of(module);
        self.hazards.reset();
        self.has_volatile = declares(module, Qualifiers::VOLATILE);
        let holds_address =
            |&var: &Var| module.variable(var).initializer.is_some_and(|value| !value.is_constant());
        self.is_alone = module.functions().count() == 1
            && !module.entry_points.is_empty()
            && !module.globals().iter().any(holds_address);
    }

    /// Goes backward through the code, so that most values are met once, after all their users.
    pub fn run(&mut self, b: &mut Builder, ledger: &mut Ledger) {
        self.start(b);
        for position in (0..self.instructions.len()).rev() {
            let inst = self.instructions[position];
            if self.is_root(b, inst) {
                self.marks[inst].needed = ALL;
                self.pending.extend(b.op(inst).exit().map(|_| inst));
            }
            let mark = &mut self.marks[inst];
            if std::mem::take(&mut mark.is_ahead) && mark.needed != 0 {
                self.visit(b, inst, ledger);
            }
            while let Some(value) = self.pending.pop() {
                self.visit(b, value, ledger);
            }
        }
        for &inst in &self.instructions {
            let Mark { needed, uses, .. } = self.marks[inst];
            if needed == 0 {
                // A terminator goes only with its construct.
                self.dead.extend((!b.op(inst).is_terminator()).then_some(inst));
            } else {
                ledger.recount(b, inst, uses.into());
            }
        }
        let marks = &self.marks;
        self.partial.retain(|&value| {
            marks[value].needed != ALL && !marks[value].needed & all_parts(b, value) != 0
        });
    }

    fn start(&mut self, b: &Builder) {
        self.round += 1;
        self.variables
            .resize(self.variables.len().max(b.module().variable_bound()), VarState::default());
        self.marks.reset(b);
        for list in
            [&mut self.instructions, &mut self.constructs, &mut self.dead, &mut self.partial]
        {
            list.clear();
        }
        self.waiting.clear();
        let mut walk = Walk::new(b.root());
        while let Some(inst) = walk.next_instruction(b) {
            self.instructions.push(inst);
            // A construct is needed by what is in it, and at once needs its jumps, wherever they are.
            self.marks[inst].is_ahead = b.op(inst).exit().is_none();
        }
    }

    #[inline(always)]
    fn visit(&mut self, b: &mut Builder, value: Value, ledger: &mut Ledger) {
        if !std::mem::replace(&mut self.marks[value].is_counted, true) {
            if b.resolve_args(value) {
                ledger.disturb(value);
                ledger.note_change(b, value);
            }
            self.enter(b, value);
        }
        self.propagate(b, value);
    }

    /// Every instruction, in tree order.
    pub fn instructions(&self) -> &[Value] {
        &self.instructions
    }

    /// The instructions that can go.
    pub fn dead(&self) -> impl Iterator<Item = Value> {
        self.dead.iter().copied()
    }

    /// The constructs that stay.
    pub fn constructs(&self) -> impl Iterator<Item = Value> {
        self.constructs.iter().copied()
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.marks[value].needed != 0
    }

    pub fn is_variable_live(&self, var: Var) -> bool {
        let state = self.variables[var.index()];
        state.round == self.round && state.is_live
    }

    pub fn needs_part(&self, value: Value, index: u32) -> bool {
        self.marks[value].needed & part(index) != 0
    }

    /// The values of which some parts are needed and others are not.
    pub fn partial(&self) -> &[Value] {
        &self.partial
    }

    /// The components that a vector will keep, if it is to lose the others.
    pub fn narrowed(&self, b: &Builder, value: Value) -> Option<u16> {
        let (ty, needed) = (b.result_type(value), self.marks[value].needed);
        let can_narrow = match b.op(value) {
            Op::Alu(op, _) => op == AluOp::Vec || op.is_per_component(),
            op => matches!(op, Op::Phi(_)),
        };
        let count = needed.count_ones();
        (can_narrow
            && ty.is_vector()
            && count < ty.components().min(5)
            && self.arithmetic.can_compute(ty))
        .then_some(needed as u16)
    }

    #[inline(always)]
    fn is_root(&mut self, b: &Builder, inst: Value) -> bool {
        match b.op(inst) {
            Op::Alu(..) | Op::DerefStruct(_) | Op::DerefArray | Op::Extract(_) => false,
            Op::LOAD if !self.has_volatile => false,
            Op::If(_) | Op::Switch(_) | Op::Jump(_) | Op::Unreachable => false,
            // Without a way out, removing it would let control reach what follows.
            Op::Loop(exit) => b.jumps(exit).is_empty(),
            _ if self.has_volatile && self.is_volatile(b, inst) => true,
            Op::Intrinsic(Intrinsic::StoreDeref | Intrinsic::CopyDeref, _) => {
                !self.wait_for_read(b, inst)
            }
            op => !b.module().effects(op).is_removable(),
        }
    }

    fn is_volatile(&mut self, b: &Builder, inst: Value) -> bool {
        let mut addresses = b.args(inst).filter(|&arg| !b.modes(arg).is_empty());
        !b.op(inst).is_deref()
            && addresses.any(|address| {
                self.hazards.of_address(b.code(), address).contains(Qualifiers::VOLATILE)
            })
    }

    /// Sets a store aside until its variable is read, if no other code can read that.
    fn wait_for_read(&mut self, b: &Builder, store: Value) -> bool {
        let Some(var) = b.deref_root(b.arg(store, 0)).as_var() else { return false };
        let (module, variable) = (b.module(), b.module().variable(var));
        let is_ours = match variable.mode() {
            Modes::FUNCTION => true,
            Modes::PRIVATE | Modes::SHARED => self.is_alone && !can_be_aliased(module, var),
            _ => false,
        };
        let is_plain =
            b.index(store, rnir_ir::Index::Access) | b.index(store, rnir_ir::Index::SrcAccess) == 0;
        if !is_ours || !is_plain || variable.attributes.qualifiers.contains(Qualifiers::VOLATILE) {
            return false;
        }
        if self.state(var).is_live {
            return false;
        }
        let number = self.waiting.len() as u32;
        let previous = self.state(var).waiting.replace(number);
        self.waiting.push((store, previous));
        true
    }

    #[inline(always)]
    fn need(&mut self, value: Value, parts: Parts) {
        if value.is_instruction() {
            let mark = &mut self.marks[value];
            let before = mark.needed;
            mark.needed |= parts;
            if before == 0 && parts != ALL && parts != 0 {
                self.partial.push(value);
            }
            if mark.needed != before && !mark.is_ahead {
                self.pending.push(value);
            }
        } else if let Some(var) = value.as_var() {
            self.need_variable(var);
        }
    }

    fn need_variable(&mut self, var: Var) {
        let state = self.state(var);
        state.is_live = true;
        let mut next = state.waiting.take();
        while let Some(number) = next {
            let (store, previous) = self.waiting[number as usize];
            self.need(store, ALL);
            next = previous;
        }
    }

    #[inline]
    fn state(&mut self, var: Var) -> &mut VarState {
        let state = &mut self.variables[var.index()];
        if state.round != self.round {
            *state = VarState { round: self.round, ..VarState::default() };
        }
        state
    }

    /// Counts the uses of a value that has just become live, and keeps the control flow that it needs.
    #[inline(always)]
    fn enter(&mut self, b: &Builder, value: Value) {
        let construct = match b.op(value) {
            Op::Phi(label) => {
                b.phi_sources(value).for_each(|source| self.count_use(source));
                b.owner(label)
            }
            op => {
                if !matches!(op, Op::Jump(_)) {
                    b.stored_args(value).iter().for_each(|&arg| self.count_use(arg));
                }
                if op.exit().is_some() {
                    self.constructs.push(value);
                    // The jumps to an `if`'s exit end its own arms, and keep nothing else alive.
                    tree::labels(b, value)
                        .filter(|_| !matches!(op, Op::If(_)))
                        .flat_map(|label| b.jumps(label))
                        .for_each(|&jump| self.need(jump, ALL));
                }
                b.region_of(value).and_then(|region| b.owner(region.label()))
            }
        };
        if let Some(construct) = construct.filter(|&construct| !self.is_live(construct)) {
            self.need(construct, ALL);
        }
    }

    #[inline]
    fn count_use(&mut self, value: Value) {
        if value.is_instruction() {
            let uses = &mut self.marks[value].uses;
            *uses = uses.saturating_add(1);
        }
    }

    #[inline(always)]
    fn propagate(&mut self, b: &Builder, value: Value) {
        let (needed, args) = (self.marks[value].needed, b.stored_args(value));
        match b.op(value) {
            // A jump's arguments are needed through their phis.
            Op::Jump(_) => {}
            Op::Alu(op, swizzles) => self.propagate_alu(b, value, op, swizzles),
            Op::Phi(_) => {
                let keeps_parts =
                    !b.result_type(value).is_numeric() || self.narrowed(b, value).is_some();
                b.phi_sources(value)
                    .for_each(|source| self.need(source, if keeps_parts { needed } else { ALL }));
            }
            Op::Extract(index) => self.need(args[0], part(index)),
            Op::Insert(index) => {
                self.need(
                    args[0],
                    if index < Parts::BITS - 1 { needed & !part(index) } else { needed },
                );
                if needed & part(index) != 0 {
                    self.need(args[1], ALL);
                }
            }
            Op::Construct => {
                let is_needed = |&(arg, index): &(&Value, u32)| {
                    needed & part(index) != 0 || !arg.is_instruction()
                };
                args.iter().zip(0..).filter(is_needed).for_each(|(&arg, _)| self.need(arg, ALL));
            }
            _ => args.iter().for_each(|&arg| self.need(arg, ALL)),
        }
    }

    #[inline(always)]
    fn propagate_alu(&mut self, b: &Builder, inst: Value, op: AluOp, swizzles: Swizzles) {
        let kept = if self.marks[inst].needed == ALL { None } else { self.narrowed(b, inst) };
        for (position, &arg) in b.stored_args(inst).iter().enumerate() {
            let is_dropped = op == AluOp::Vec && kept.is_some_and(|kept| kept >> position & 1 == 0);
            if !arg.is_instruction() || is_dropped || self.marks[arg].needed == ALL {
                continue;
            }
            let ty = b.result_type(arg);
            let mut parts = ALL;
            if ty.is_vector() {
                let mut swizzle = b.module().swizzle(swizzles, position);
                if let Some(kept) =
                    kept.filter(|_| op != AluOp::Vec && op.operand_is_per_component(position))
                {
                    swizzle = swizzle.then(super::narrow::lanes_of(kept));
                }
                let read = self.marks[arg].needed | Parts::from(swizzle.mask());
                if read != (1 << ty.components()) - 1 {
                    parts = read;
                }
            }
            self.need(arg, parts);
        }
    }
}

#[inline]
fn all_parts(b: &Builder, value: Value) -> Parts {
    let count = b.module().part_count(b.result_type(value));
    count.filter(|&count| count < Parts::BITS).map_or(ALL, |count| (1 << count) - 1)
}

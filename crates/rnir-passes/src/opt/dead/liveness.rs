//! Which values, and which of their components or members, some effect depends on.

use rnir_ir::{AluOp, Builder, Intrinsic, Modes, Module, Op, Qualifiers, Value, ValueMap, Var};

use crate::opt::arithmetic::Arithmetic;
use crate::opt::memory::{Hazards, can_be_aliased, declares};
use crate::opt::tree;

/// A bit for each component, column, element or member. The last stands for all that follow.
pub(super) type Parts = u32;

const ALL: Parts = Parts::MAX;

fn part(index: u32) -> Parts {
    1 << index.min(Parts::BITS - 1)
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
    needed: ValueMap<Parts>,
    pending: Vec<Value>,
    /// Values that were needed only in part at first. Most end up whole.
    partial: Vec<Value>,
    round: u32,
    variables: Vec<VarState>,
    /// A store, and the one to the same variable that waited before it.
    waiting: Vec<(Value, Option<u32>)>,
    is_counted: ValueMap<bool>,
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

    pub fn run(&mut self, b: &mut Builder, uses: &mut ValueMap<u32>) {
        self.round += 1;
        self.variables
            .resize(self.variables.len().max(b.module().variable_bound()), VarState::default());
        self.needed.reset(b);
        self.is_counted.reset(b);
        self.partial.clear();
        self.waiting.clear();
        uses.reset(b);
        for inst in b.ids() {
            if b.region_of(inst).is_some() && self.is_root(b, inst) {
                self.need(inst, ALL);
            }
        }
        while let Some(value) = self.pending.pop() {
            b.resolve_args(value);
            let is_new = !std::mem::replace(&mut self.is_counted[value], true);
            if is_new {
                self.enter(b, value, uses);
            }
            self.propagate(b, value);
        }
        let needed = &self.needed;
        self.partial.retain(|&value| !needed[value] & all_parts(b, value) != 0);
    }

    #[inline]
    pub fn is_live(&self, value: Value) -> bool {
        self.needed[value] != 0
    }

    pub fn is_variable_live(&self, var: Var) -> bool {
        let state = self.variables[var.index()];
        state.round == self.round && state.is_live
    }

    pub fn needs_part(&self, value: Value, index: u32) -> bool {
        self.needed[value] & part(index) != 0
    }

    /// The values of which some parts are needed and others are not.
    pub fn partial(&self) -> &[Value] {
        &self.partial
    }

    /// The components that a vector will keep, if it is to lose the others.
    pub fn narrowed(&self, b: &Builder, value: Value) -> Option<u16> {
        let (ty, needed) = (b.result_type(value), self.needed[value]);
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

    #[inline]
    fn is_root(&mut self, b: &Builder, inst: Value) -> bool {
        match b.op(inst) {
            Op::Alu(..) | Op::DerefStruct(_) | Op::DerefArray => false,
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
        let number = self.waiting.len() as u32;
        let previous = self.state(var).waiting.replace(number);
        self.waiting.push((store, previous));
        true
    }

    #[inline]
    fn need(&mut self, value: Value, parts: Parts) {
        if value.is_instruction() {
            let needed = &mut self.needed[value];
            if parts & !*needed != 0 {
                if *needed == 0 && parts != ALL {
                    self.partial.push(value);
                }
                *needed |= parts;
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
    #[inline]
    fn enter(&mut self, b: &Builder, value: Value, uses: &mut ValueMap<u32>) {
        let mut count = |arg: Value| {
            if arg.is_instruction() {
                uses[arg] += 1;
            }
        };
        let construct = match b.op(value) {
            Op::Phi(label) => {
                b.phi_sources(value).for_each(count);
                b.owner(label)
            }
            op => {
                if !matches!(op, Op::Jump(_)) {
                    b.stored_args(value).iter().for_each(|&arg| count(arg));
                }
                if op.exit().is_some() {
                    tree::labels(b, value)
                        .flat_map(|label| b.jumps(label))
                        .for_each(|&jump| self.need(jump, ALL));
                }
                b.region_of(value).and_then(|region| b.owner(region.label()))
            }
        };
        if let Some(construct) = construct {
            self.need(construct, ALL);
        }
    }

    #[inline]
    fn propagate(&mut self, b: &Builder, value: Value) {
        let (needed, args) = (self.needed[value], b.stored_args(value));
        match b.op(value) {
            // A jump's arguments are needed through their phis.
            Op::Jump(_) => {}
            Op::Alu(op, _) => self.propagate_alu(b, value, op),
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

    #[inline]
    fn propagate_alu(&mut self, b: &Builder, inst: Value, op: AluOp) {
        let kept = if self.needed[inst] == ALL { None } else { self.narrowed(b, inst) };
        for (position, &arg) in
            b.stored_args(inst).iter().enumerate().filter(|(_, arg)| arg.is_instruction())
        {
            let is_vector = b.result_type(arg).is_vector();
            let parts = match kept {
                Some(kept) if op == AluOp::Vec && kept >> position & 1 == 0 => continue,
                _ if !is_vector => ALL,
                Some(kept) if op != AluOp::Vec && op.operand_is_per_component(position) => {
                    b.src(inst, position).then(super::narrow::lanes_of(kept)).swizzle.mask().into()
                }
                _ => b.src(inst, position).swizzle.mask().into(),
            };
            self.need(arg, if parts == all_parts(b, arg) { ALL } else { parts });
        }
    }
}

#[inline]
fn all_parts(b: &Builder, value: Value) -> Parts {
    let count = b.module().part_count(b.result_type(value));
    count.filter(|&count| count < Parts::BITS).map_or(ALL, |count| (1 << count) - 1)
}

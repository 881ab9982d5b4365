//! Which values, and which of their components or members, some effect depends on.
//!
//! It is LLVM's demanded bits, for the parts of vectors and aggregates. One backward walk starts
//! from the effects, and passes each value's demand on to its arguments. Only a loop's phis and a
//! variable's stores can be demanded after the walk has left them, and those go on a stack.

use rnir_ir::analysis::{AccessQualifiers, Features, can_be_aliased, holds_address};
use rnir_ir::{
    Access, AluOp, Builder, Effects, Index, Intrinsic, Label, Modes, Module, Op, Qualifiers,
    Region, Swizzle, Swizzles, Value, ValueMap, Var,
};

use crate::opt::tree;
use crate::opt::worklist::Worklist;

/// A bit for each component, column, element or member. The last stands for all that follow.
pub(super) type PartMask = u32;

const ALL: PartMask = PartMask::MAX;

fn part(index: u32) -> PartMask {
    1 << index.min(PartMask::BITS - 1)
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    needed: PartMask,
    uses: u16,
    /// Whether the backward pass has been there. Until then, what is needed of it only gathers.
    is_passed: bool,
    /// Whether its own uses of other values have been counted.
    is_counted: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct VariableDemand {
    /// The run that the rest belongs to.
    round: u32,
    is_live: bool,
    /// The last of its stores that wait for it to be read.
    waiting: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Demand {
    features: Features,
    qualifiers: AccessQualifiers,
    /// The qualifiers that anything in the module has.
    declared: Qualifiers,
    /// Whether one function is all the code there is, so that it sees every read of a global.
    is_alone: bool,
    /// Whether arithmetic keeps its last component. Dropping just one takes a shuffle for each source.
    pub spares_shuffles: bool,
    marks: ValueMap<Mark>,
    /// Every instruction, last first.
    instructions: Vec<Value>,
    /// Where the backward pass goes on in the regions that it has yet to finish.
    resumes: Vec<Value>,
    /// The last region whose construct was kept.
    kept_region: Option<Region>,
    /// The labels that have phis.
    joins: Vec<Label>,
    dead: Vec<Value>,
    /// What became needed, or more so, after the backward pass had left it.
    pending: Vec<Value>,
    /// Values that were needed only in part at first. Most end up whole.
    partial: Vec<Value>,
    round: u32,
    variables: Vec<VariableDemand>,
    /// A store, and the one to the same variable that waited before it.
    waiting: Vec<(Value, Option<u32>)>,
}

impl Demand {
    pub fn prepare(&mut self, module: &Module) {
        self.features = Features::of(module);
        self.qualifiers.clear();
        self.declared = AccessQualifiers::declared_in(module);
        self.is_alone = module.functions().count() == 1
            && !module.entry_points.is_empty()
            && !module.globals().iter().any(|&var| holds_address(module, var));
    }

    /// Goes backward through the code, so that most values are met once, after all their users.
    pub fn run(&mut self, b: &mut Builder, worklist: &mut Worklist) {
        self.start(b);
        let mut next = b.last(b.root());
        while let Some(inst) = next.or_else(|| self.resumes.pop()) {
            self.instructions.push(inst);
            next = b.previous(inst);
            let is_root = match b.op(inst) {
                Op::Alu(..) => false,
                op => {
                    if op.exit().is_some() {
                        self.open(b, inst, next.take());
                    }
                    self.is_root(b, inst, op)
                }
            };
            let mark = &mut self.marks[inst];
            mark.is_passed = true;
            if is_root {
                mark.needed = ALL;
            }
            let mut needed = (mark.needed != 0).then_some(inst);
            while let Some(value) = needed.take().or_else(|| self.pending.pop()) {
                self.visit(b, value, worklist);
            }
        }
        for &inst in &self.instructions {
            let Mark { needed, uses, .. } = self.marks[inst];
            if needed == 0 {
                // A terminator goes only with its construct.
                self.dead.extend((!b.op(inst).is_terminator()).then_some(inst));
            } else {
                worklist.recount(b, inst, uses.into());
            }
        }
        let marks = &self.marks;
        self.partial.retain(|&value| {
            marks[value].needed != ALL && !marks[value].needed & all_parts(b, value) != 0
        });
    }

    fn start(&mut self, b: &Builder) {
        self.round += 1;
        self.variables.resize(
            self.variables.len().max(b.module().variable_bound()),
            VariableDemand::default(),
        );
        self.marks.reset(b);
        for list in [&mut self.instructions, &mut self.dead, &mut self.partial] {
            list.clear();
        }
        self.joins.clear();
        self.waiting.clear();
        self.kept_region = None;
    }

    /// Passes the phis of a construct, and has its regions passed before what precedes it.
    fn open(&mut self, b: &Builder, construct: Value, previous: Option<Value>) {
        self.resumes.extend(previous);
        for &region in b.regions(construct) {
            self.resumes.extend(b.last(region));
            self.pass_phis(b, region.label());
        }
        self.pass_phis(b, b.exit(construct));
    }

    #[inline]
    fn pass_phis(&mut self, b: &Builder, label: Label) {
        if !b.phis(label).is_empty() {
            self.joins.push(label);
        }
        for &phi in b.phis(label) {
            let mark = &mut self.marks[phi];
            mark.is_passed = true;
            if mark.needed != 0 {
                self.pending.push(phi);
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, b: &mut Builder, value: Value, worklist: &mut Worklist) {
        let mark = &mut self.marks[value];
        let (needed, is_new) = (mark.needed, !std::mem::replace(&mut mark.is_counted, true));
        if is_new {
            if b.resolve_args(value) {
                worklist.add(value);
                worklist.note_change(b, value);
            }
            let region = b.region_of(value);
            if region != self.kept_region || region.is_none() {
                self.keep_control_flow(b, value);
            }
        }
        self.propagate(b, value, needed, is_new.into());
    }

    /// Every instruction.
    pub fn instructions(&self) -> &[Value] {
        &self.instructions
    }

    /// The instructions that can go.
    pub fn dead(&self) -> impl Iterator<Item = Value> {
        self.dead.iter().copied()
    }

    /// The labels of constructs that stay, with phis that can go.
    pub fn labels_with_dead_phis(&self, b: &Builder) -> impl Iterator<Item = Label> {
        let stays = |&label: &Label| b.owner(label).is_some_and(|owner| self.is_live(owner));
        let has_dead = |&label: &Label| !b.phis(label).iter().all(|&phi| self.is_live(phi));
        self.joins.iter().copied().filter(has_dead).filter(stays)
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
            Op::Alu(op, _) => {
                op == AluOp::Vec
                    || op.is_per_component() && !(self.spares_shuffles && needed == 0b111)
            }
            op => matches!(op, Op::Phi(_)),
        };
        let count = needed.count_ones();
        (can_narrow
            && ty.is_vector()
            && count < ty.components().min(5)
            && self.features.can_compute(ty))
        .then_some(needed as u16)
    }

    #[inline(always)]
    fn is_root(&mut self, b: &Builder, inst: Value, op: Op) -> bool {
        match op {
            Op::DerefStruct(_) | Op::DerefArray | Op::Extract(_) => false,
            Op::LOAD if self.declared.is_empty() => false,
            Op::If(_) | Op::Switch(_) | Op::Jump(_) | Op::Unreachable => false,
            // Without a way out, removing it would let control reach what follows.
            Op::Loop(exit) => b.jumps(exit).is_empty(),
            _ if self.declared.contains(Qualifiers::VOLATILE) && self.is_volatile(b, inst) => true,
            Op::Intrinsic(Intrinsic::StoreDeref | Intrinsic::CopyDeref, _) => {
                !self.wait_for_read(b, inst)
            }
            op => {
                let effects = b.module().effects(op);
                if effects.contains(Effects::READS) && self.is_coherent(b, inst) {
                    self.keep_loop_around(b, inst);
                }
                !effects.is_removable()
            }
        }
    }

    /// Whether a read may see what another invocation has just written.
    fn is_coherent(&mut self, b: &Builder, inst: Value) -> bool {
        let coherent = Access::MAKE_VISIBLE | Access::COHERENT;
        match b.op(inst) {
            // Under Vulkan's memory model the access says so, and not the declaration.
            Op::Intrinsic(..) if b.index(inst, Index::Access) & coherent.bits() != 0 => true,
            Op::Tex(id) if b.module().tex(id).access.intersects(coherent) => true,
            _ if self.declared.is_empty() => false,
            Op::Intrinsic(Intrinsic::LoadDeref, _) => {
                !self.qualifiers.of_address(b.code(), b.arg(inst, 0)).is_empty()
            }
            _ => true,
        }
    }

    /// A loop that reads coherent memory may be waiting for it, so it stays although it gives nothing.
    fn keep_loop_around(&mut self, b: &Builder, inst: Value) {
        let regions = b.region_of(inst).into_iter().flat_map(|region| b.ancestors(region));
        let mut constructs = regions.filter_map(|region| b.owner(region.label()));
        if let Some(looping) = constructs.find(|&owner| matches!(b.op(owner), Op::Loop(_))) {
            self.need(looping, ALL, 0);
        }
    }

    fn is_volatile(&mut self, b: &Builder, inst: Value) -> bool {
        let mut addresses = b.args(inst).filter(|&arg| !b.modes(arg).is_empty());
        !b.op(inst).is_deref()
            && addresses.any(|address| {
                self.qualifiers.of_address(b.code(), address).contains(Qualifiers::VOLATILE)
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
        let is_plain = b.index(store, Index::Access) | b.index(store, Index::SrcAccess) == 0;
        if !is_ours
            || !is_plain
            || self.qualifiers.of_variable(module, var).contains(Qualifiers::VOLATILE)
        {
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

    /// Notes that some parts of a value are needed, and so many more uses of it.
    #[inline(always)]
    fn need(&mut self, value: Value, parts: PartMask, uses: u16) {
        if let Some(mark) = self.marks.get_mut(value) {
            let before = mark.needed;
            (mark.needed, mark.uses) = (before | parts, mark.uses.saturating_add(uses));
            if before == 0 && parts != ALL && parts != 0 {
                self.partial.push(value);
            }
            if mark.is_passed && mark.needed != before {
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
            self.need(store, ALL, 0);
            next = previous;
        }
    }

    #[inline]
    fn state(&mut self, var: Var) -> &mut VariableDemand {
        let state = &mut self.variables[var.index()];
        if state.round != self.round {
            *state = VariableDemand { round: self.round, ..VariableDemand::default() };
        }
        state
    }

    /// Keeps the construct that holds a value, or whose phi it is.
    fn keep_control_flow(&mut self, b: &Builder, value: Value) {
        let label = match b.op(value) {
            Op::Phi(label) => Some(label),
            _ => {
                self.kept_region = b.region_of(value);
                self.kept_region.map(Region::label)
            }
        };
        if let Some(construct) = label.and_then(|label| b.owner(label)) {
            self.need(construct, ALL, 0);
        }
    }

    /// Passes on what is needed of a value to its arguments, and adds `uses` to each one's.
    #[inline(always)]
    fn propagate(&mut self, b: &Builder, value: Value, needed: PartMask, uses: u16) {
        let args = b.stored_args(value);
        if let Op::Alu(op, swizzles) = b.op(value) {
            let kept = if needed == ALL { None } else { self.narrowed(b, value) };
            for (position, &arg) in args.iter().enumerate() {
                match self.marks.get_mut(arg) {
                    None => {}
                    Some(mark) if mark.needed == ALL => mark.uses = mark.uses.saturating_add(uses),
                    Some(mark) => {
                        let parts = parts_read(b, (op, swizzles), kept, position, arg, mark.needed);
                        self.need(arg, parts, uses);
                    }
                }
            }
        } else {
            self.propagate_other(b, value, needed, uses);
        }
    }

    #[inline(never)]
    fn propagate_other(&mut self, b: &Builder, value: Value, needed: PartMask, uses: u16) {
        let args = b.stored_args(value);
        let whole_if = |index| if needed & part(index) != 0 { ALL } else { 0 };
        match b.op(value) {
            // A jump's arguments are needed through their phis.
            Op::Jump(_) => {}
            Op::Extract(index) => self.need(args[0], part(index), uses),
            Op::Phi(label) => {
                let keeps_parts = needed != ALL
                    && (!b.result_type(value).is_numeric() || self.narrowed(b, value).is_some());
                let (parts, position) =
                    (if keeps_parts { needed } else { ALL }, b.phi_position(value));
                args.iter().for_each(|&on_entry| self.need(on_entry, parts, uses));
                for &jump in b.jumps(label) {
                    self.need(b.arg(jump, position), parts, uses);
                }
            }
            Op::Insert(index) => {
                let rest = if index < PartMask::BITS - 1 { needed & !part(index) } else { needed };
                self.need(args[0], rest, uses);
                self.need(args[1], whole_if(index), uses);
            }
            Op::Construct => {
                args.iter().zip(0..).for_each(|(&arg, index)| self.need(arg, whole_if(index), uses))
            }
            construct @ (Op::If(_) | Op::Loop(_) | Op::Switch(_)) => {
                args.iter().for_each(|&arg| self.need(arg, ALL, uses));
                // The jumps to an `if`'s exit end its own arms, and keep nothing else alive.
                if !matches!(construct, Op::If(_)) {
                    let jumps = tree::labels(b, value).flat_map(|label| b.jumps(label));
                    jumps.for_each(|&jump| self.need(jump, ALL, 0));
                }
            }
            _ => args.iter().for_each(|&arg| self.need(arg, ALL, uses)),
        }
    }
}

/// What is needed of an ALU source besides `known`, if its user keeps the components in `kept`.
#[inline(always)]
fn parts_read(
    b: &Builder,
    (op, swizzles): (AluOp, Swizzles),
    kept: Option<u16>,
    position: usize,
    arg: Value,
    known: PartMask,
) -> PartMask {
    if op == AluOp::Vec && kept.is_some_and(|kept| kept >> position & 1 == 0) {
        return 0;
    }
    let ty = b.result_type(arg);
    if !ty.is_vector() {
        return ALL;
    }
    let mut swizzle = b.module().swizzle(swizzles, position);
    if let Some(kept) = kept.filter(|_| op != AluOp::Vec && op.operand_is_per_component(position)) {
        swizzle = swizzle.then(lanes_of(kept));
    }
    let read = known | PartMask::from(swizzle.mask());
    if read == (1 << ty.components()) - 1 { ALL } else { read }
}

#[inline]
fn all_parts(b: &Builder, value: Value) -> PartMask {
    let count = b.module().part_count(b.result_type(value));
    count.filter(|&count| count < PartMask::BITS).map_or(ALL, |count| (1 << count) - 1)
}

/// The components that a mask has bits for, in order.
pub(super) fn lanes_of(mask: u16) -> Swizzle {
    (0..u16::BITS - mask.leading_zeros()).filter(|lane| mask >> lane & 1 == 1).collect()
}

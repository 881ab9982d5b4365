//! Constructs, their regions, and the labels that tie jumps to phis.

use super::Body;
use crate::storage::List;
use crate::{Flags, Label, Op, Region, Type, Value};

/// What a label, or the region that it starts, is for. Each says which jumps may go there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LabelKind {
    /// The function's outermost region. No jumps.
    Root,
    /// An arm of an `if`. No jumps.
    Arm,
    /// The exit of an `if`. Only the terminators of its own arms jump here.
    IfExit,
    /// A loop's body. Only the terminator of its continue region jumps here.
    Body,
    /// A loop's continue region. Jumps come from the body, across `if`s and switches but no loop.
    ///
    /// It ends in the jump back to the body, or in a break if the loop never repeats. Nothing else
    /// leaves it, but for one conditional break: an `if` with a break in one arm, in and after which
    /// nothing has an [effect](crate::Effects) other than on registers.
    Continue,
    /// The exit of a loop. Jumps come from inside it, across `if`s and switches but no other loop.
    LoopExit,
    /// A case of a switch. Only the terminator of the case before it jumps here: it falls through.
    Case,
    /// The exit of a switch. Jumps come from inside it, across `if`s only.
    SwitchExit,
}

/// What the author asked for: to flatten an `if` or `switch`, or to unroll a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ControlHint {
    /// Nothing.
    None,
    /// To do it.
    Prefer,
    /// Not to do it.
    Avoid,
}

/// A label. Regions share the numbering, each with the label at its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct LabelData {
    kind: LabelKind,
    is_default: bool,
    pub owner: Value,
    pub first: Value,
    pub last: Value,
    pub phis: List,
    jumps: List,
    /// An exit's construct's regions.
    regions: List,
    /// An exit's construct's hints, or a case's literals.
    numbers: List,
}

/// Control flow. A method that takes a construct panics on other values, unless it says otherwise.
impl Body {
    /// Makes an `if` that is in no region yet. Its two regions are empty.
    pub fn create_if(&mut self, condition: Value) -> Value {
        self.create_construct(Op::If, &[condition], LabelKind::IfExit, &[LabelKind::Arm; 2])
    }

    /// Makes a `loop` that is in no region yet. Its body and continue region are empty.
    pub fn create_loop(&mut self) -> Value {
        self.create_construct(
            Op::Loop,
            &[],
            LabelKind::LoopExit,
            &[LabelKind::Body, LabelKind::Continue],
        )
    }

    /// Makes a `switch` that is in no region yet, and has no cases.
    pub fn create_switch(&mut self, selector: Value) -> Value {
        self.create_construct(Op::Switch, &[selector], LabelKind::SwitchExit, &[])
    }

    /// Adds an empty case after the others. It is the default, or has literals (zero-extended), or both.
    pub fn add_case(&mut self, switch: Value, literals: &[u64], is_default: bool) -> Region {
        let case = self.add_region(switch, LabelKind::Case);
        self.set_case(case, literals, is_default);
        case
    }

    /// Changes which selectors lead to a case.
    pub fn set_case(&mut self, case: Region, literals: &[u64], is_default: bool) {
        let data = &mut self.labels[case.index()];
        (data.numbers, data.is_default) = (self.literals.add(literals), is_default);
    }

    /// Removes the cases of a switch that `keep` refuses, with their instructions.
    pub fn retain_cases(&mut self, switch: Value, mut keep: impl FnMut(Region) -> bool) {
        let (exit, mut removed) = (self.exit(switch), smallvec::SmallVec::new());
        self.regions.retain(&mut self.labels[exit.index()].regions, |_, case| {
            let kept = keep(case);
            removed.extend((!kept).then_some(case));
            kept
        });
        self.clear_regions(removed);
    }

    /// The selectors that lead to a case, besides those that the default takes.
    #[inline]
    pub fn case_literals(&self, case: Region) -> &[u64] {
        self.literals.get(self.label_data(case.label()).numbers)
    }

    /// Whether a case is its switch's default.
    #[inline]
    pub fn is_default_case(&self, case: Region) -> bool {
        self.label_data(case.label()).is_default
    }

    /// The regions of a construct: then and else, body and continue, or the cases. Other values have none.
    #[inline]
    pub fn regions(&self, value: Value) -> &[Region] {
        self.op(value).exit().map_or(&[], |exit| self.regions.get(self.label_data(exit).regions))
    }

    /// The two regions of an `if` or a `loop`.
    #[inline]
    #[track_caller]
    pub fn region_pair(&self, construct: Value) -> [Region; 2] {
        self.regions(construct).try_into().expect("expected an if or a loop")
    }

    /// Exchanges the arms of an `if`. Its condition is the caller's to invert.
    pub fn swap_arms(&mut self, branch: Value) {
        let regions = self.label_data(self.exit(branch)).regions;
        self.regions.get_mut(regions).swap(0, 1);
    }

    /// The label after a construct.
    #[inline]
    #[track_caller]
    pub fn exit(&self, construct: Value) -> Label {
        self.op(construct).exit().expect("expected an if, a loop or a switch")
    }

    /// The construct that a label belongs to. The root has none.
    #[inline]
    pub fn owner(&self, label: Label) -> Option<Value> {
        self.label_data(label).owner.some()
    }

    /// The region that holds a region's construct. The root has none.
    #[inline]
    pub fn parent(&self, region: Region) -> Option<Region> {
        self.region_of(self.owner(region.label())?)
    }

    /// A region and those around it, from the inside out.
    pub fn ancestors(&self, region: Region) -> impl Iterator<Item = Region> {
        std::iter::successors(Some(region), |&region| self.parent(region))
    }

    /// Where a region leads if it runs to its end: from a loop's body to its continue region and
    /// back, and else to its construct's exit. The root leads nowhere.
    pub fn natural_successor(&self, region: Region) -> Option<Label> {
        let construct = self.owner(region.label())?;
        Some(match self.label_kind(region.label()) {
            LabelKind::Body => self.region_pair(construct)[1].label(),
            LabelKind::Continue => self.region_pair(construct)[0].label(),
            _ => self.exit(construct),
        })
    }

    /// What a label is for.
    #[inline]
    pub fn label_kind(&self, label: Label) -> LabelKind {
        self.label_data(label).kind
    }

    /// The region that a label starts, unless it is an exit.
    #[inline]
    pub fn label_region(&self, label: Label) -> Option<Region> {
        let is_exit = matches!(
            self.label_kind(label),
            LabelKind::IfExit | LabelKind::LoopExit | LabelKind::SwitchExit
        );
        (!is_exit).then_some(Region(label.0))
    }

    /// A number above every label's and region's index.
    #[inline]
    pub fn label_bound(&self) -> usize {
        self.labels.len()
    }

    /// The loops that are in a region, in no particular order. It looks at no other instruction.
    pub fn loops(&self) -> impl Iterator<Item = Value> {
        self.constructs(LabelKind::LoopExit)
    }

    /// As [`loops`](Self::loops), for the switches.
    pub fn switches(&self) -> impl Iterator<Item = Value> {
        self.constructs(LabelKind::SwitchExit)
    }

    fn constructs(&self, exit: LabelKind) -> impl Iterator<Item = Value> {
        let exits = self.labels.iter().filter(move |label| label.kind == exit);
        exits.map(|exit| exit.owner).filter(|&construct| self.region_of(construct).is_some())
    }

    /// The jumps to a label, in no particular order.
    #[inline]
    pub fn jumps(&self, label: Label) -> &[Value] {
        self.values.get(self.label_data(label).jumps)
    }

    /// The phis of a label, in the order of its jumps' arguments.
    #[inline]
    pub fn phis(&self, label: Label) -> &[Value] {
        self.values.get(self.label_data(label).phis)
    }

    /// Where a phi stands among its label's phis.
    #[inline]
    pub fn phi_position(&self, phi: Value) -> usize {
        self.link(phi).slot as usize
    }

    /// Every value that a phi can take: that on entry if it has one, and then each jump's.
    ///
    /// # Panics
    /// If it is no phi.
    #[inline]
    pub fn phi_sources(&self, phi: Value) -> impl Iterator<Item = Value> + Clone {
        let Op::Phi(label) = self.op(phi) else { panic!("expected a phi") };
        let position = self.phi_position(phi);
        self.args(phi).chain(self.jumps(label).iter().map(move |&jump| self.arg(jump, position)))
    }

    /// Adds a phi to a label, whose jumps are the caller's to give an argument. `on_entry` is there
    /// for a loop's body and a case, and for no other label.
    pub fn push_phi(&mut self, label: Label, ty: Type, on_entry: Option<Value>) -> Value {
        let phi = self.create(Op::Phi(label), ty, Flags::empty(), on_entry.as_slice());
        let phis = &mut self.labels[label.index()].phis;
        self.links[phi.0 as usize].slot = phis.len;
        self.values.push(phis, phi);
        phi
    }

    /// Adds a phi to a label, and to each jump there the value that `source` gives for it.
    pub fn add_phi(
        &mut self,
        label: Label,
        ty: Type,
        on_entry: Option<Value>,
        mut source: impl FnMut(&Self, Value) -> Value,
    ) -> Value {
        for position in 0..self.jumps(label).len() {
            let jump = self.jumps(label)[position];
            let arg = source(self, jump);
            self.push_arg(jump, arg);
        }
        self.push_phi(label, ty, on_entry)
    }

    /// Removes the phis of a label that `keep` refuses, and their arguments from its jumps. Tells
    /// whether there were any.
    pub fn retain_phis(
        &mut self,
        label: Label,
        mut keep: impl FnMut(&Self, Value) -> bool,
    ) -> bool {
        let kept: smallvec::SmallVec<[bool; 64]> =
            self.phis(label).iter().map(|&phi| keep(self, phi)).collect();
        if kept.iter().all(|&kept| kept) {
            return false;
        }
        self.touch();
        self.values.retain(&mut self.labels[label.index()].phis, |position, _| kept[position]);
        for position in 0..self.phis(label).len() {
            let phi = self.phis(label)[position];
            self.link_mut(phi).slot = position as u32;
        }
        for position in 0..self.jumps(label).len() {
            self.retain_args(self.jumps(label)[position], |position, _| kept[position]);
        }
        true
    }

    /// A construct's control mask and its parameters as SPIR-V has them, or nothing if the mask is 0.
    #[inline]
    pub fn control_words(&self, construct: Value) -> &[u32] {
        self.hints.get(self.label_data(self.exit(construct)).numbers)
    }

    /// Sets a construct's [`control_words`](Self::control_words).
    pub fn set_control_words(&mut self, construct: Value, words: &[u32]) {
        let exit = self.exit(construct);
        self.labels[exit.index()].numbers = self.hints.add(if words == [0] { &[] } else { words });
    }

    /// Whether the author asked to flatten or unroll a construct, or not to.
    #[inline]
    pub fn hint(&self, construct: Value) -> ControlHint {
        match self.control_words(construct).first().map_or(0, |mask| mask & 3) {
            0 => ControlHint::None,
            1 => ControlHint::Prefer,
            _ => ControlHint::Avoid,
        }
    }

    #[inline]
    pub(super) fn label_data(&self, label: Label) -> &LabelData {
        &self.labels[label.index()]
    }

    pub(super) fn new_label(&mut self, kind: LabelKind, owner: Value) -> Label {
        let (none, empty) = (Value::NONE, List::default());
        self.labels.push(LabelData {
            kind,
            is_default: false,
            owner,
            first: none,
            last: none,
            phis: empty,
            jumps: empty,
            regions: empty,
            numbers: empty,
        });
        Label(self.labels.len() as u32 - 1)
    }

    pub(super) fn list_jump(&mut self, label: Label, jump: Value) {
        let jumps = &mut self.labels[label.index()].jumps;
        self.links[jump.0 as usize].slot = jumps.len;
        self.values.push(jumps, jump);
    }

    pub(super) fn unlist_jump(&mut self, label: Label, jump: Value) {
        let slot = self.link(jump).slot;
        let list = &mut self.labels[label.index()].jumps;
        let jumps = self.values.get_mut(*list);
        let moved = jumps[jumps.len() - 1];
        jumps[slot as usize] = moved;
        list.len -= 1;
        self.link_mut(moved).slot = slot;
    }

    fn create_construct(
        &mut self,
        op: fn(Label) -> Op,
        args: &[Value],
        exit: LabelKind,
        regions: &[LabelKind],
    ) -> Value {
        if self.labels.len() == 1 {
            self.labels.reserve(15);
        }
        let exit = self.new_label(exit, Value(self.records.len() as u32));
        let construct = self.create(op(exit), Type::VOID, Flags::empty(), args);
        if let &[first, second] = regions {
            let pair = [first, second].map(|kind| Region(self.new_label(kind, construct).0));
            self.labels[exit.index()].regions = self.regions.add(&pair);
        }
        construct
    }

    fn add_region(&mut self, construct: Value, kind: LabelKind) -> Region {
        let (exit, region) = (self.exit(construct), Region(self.new_label(kind, construct).0));
        self.regions.push(&mut self.labels[exit.index()].regions, region);
        region
    }
}

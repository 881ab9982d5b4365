//! Basic blocks, the edges between them, and their phis.
//!
//! A label gets its id when its block starts, and earlier references to it are then filled in. So
//! ids follow the order of the output, whichever tree of regions led to it.

use rnir_ir::spv::Opcode;
use rnir_ir::{Label, LabelKind, Region, Value};

use super::{FunctionWriter, Written};
use crate::write::Id;
use crate::write::section::Words;
use crate::write::types::SpirvType;

/// The words of a loop header's phi, which has one pair for the entry and one for the back edge.
const HEADER_PHI: usize = 7;

/// How control gets to a label.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Arrival {
    /// By its edges, if it has any.
    #[default]
    Edges,
    /// A merge instruction names it, so it has a block even without edges.
    Named,
    /// It has no block: its only jump goes on in the block that it is in.
    Inline,
    /// As `Inline`, and that jump has been met.
    Resumed,
}

/// What is known of a label of the IR.
#[derive(Clone, Copy, Default)]
pub(super) struct LabelState {
    pub arrival: Arrival,
    pub id: Id,
    /// Whether its region is a loop's body, or lies in one with no merge instruction in between.
    pub is_loop_level: bool,
    /// If it is at loop level: the first id after the header of that loop.
    pub past_header: Id,
    /// Whether its region is being written.
    is_entered: bool,
    /// The last word that waits for the id, which holds the one before it. For a loop header that
    /// is placed, where its phis start.
    word: u32,
    /// The position of its last edge, from 1.
    last_edge: u32,
    /// The nearest block that dominates all its edges.
    dominator: u32,
}

#[derive(Clone, Copy)]
struct Edge {
    previous: u32,
    from: Id,
    carried: Carried,
}

/// Where the ids that an edge carries start in [`Blocks::carried`]: one for each phi that is no view.
#[derive(Clone, Copy)]
pub(super) struct Carried(u32);

/// What gives the phis of a label their values on one edge.
#[derive(Clone, Copy)]
pub(super) enum PhiSources {
    Jump(Value),
    /// The phis' own arguments.
    Entry,
    /// The edge is never taken.
    Undefined,
}

#[derive(Clone, Copy)]
struct Block {
    dominator: u32,
    depth: u32,
}

/// The blocks of the module so far, and the labels of the current function.
#[derive(Default)]
pub(super) struct Blocks {
    all: Vec<Block>,
    /// The dominators of the current block, from the function's first block to itself.
    path: Vec<u32>,
    targets: Vec<LabelState>,
    edges: Vec<Edge>,
    carried: Vec<Id>,
    pub current: u32,
    pub current_id: Id,
    /// The index of the region that is being written.
    pub region: u32,
    /// The [`LabelState::past_header`] of the current block, if that may become a continue target.
    pub past_header: Id,
    /// Whether the current block takes instructions. Code that is met while none does is unreachable.
    pub is_open: bool,
    /// The loop whose header the current block is. Its OpLoopMerge is still to be written.
    pub header_of: Option<Value>,
    /// Whether the current block could also be a loop's continue target.
    pub may_become_continue: bool,
    /// The continue regions that the current instruction is in.
    pub continue_depth: u32,
}

impl Blocks {
    pub fn reset(&mut self) {
        self.all.clear();
    }

    #[inline]
    pub fn dominates_current(&self, block: u32) -> bool {
        self.path.get(self.all[block as usize].depth as usize) == Some(&block)
    }

    #[inline]
    pub fn enter_region(&mut self, region: Region) {
        self.target(region.label()).is_entered = true;
        self.region = region.index() as u32;
    }

    #[inline]
    pub fn leave_region(&mut self, region: Region, parent: Option<Region>) {
        self.target(region.label()).is_entered = false;
        self.region = parent.unwrap_or(region).index() as u32;
    }

    /// Notes that the current block uses an address. For naga a continue target sees those of its
    /// loop's header, but not those of the blocks between.
    #[inline]
    pub fn use_address(&mut self, id: Id) {
        self.may_become_continue &= !(self.past_header..self.current_id).contains(&id);
    }

    /// Whether the region with this index is the current one, or lies around it.
    #[inline]
    pub fn is_inside(&self, region: u32) -> bool {
        self.targets[region as usize].is_entered
    }

    #[inline]
    pub fn target(&mut self, label: Label) -> &mut LabelState {
        &mut self.targets[label.index()]
    }

    #[inline]
    pub fn has_edges(&self, label: Label) -> bool {
        self.targets[label.index()].last_edge != 0
    }

    fn start(&mut self, id: Id, dominator: Option<u32>) {
        let depth = dominator.map_or(0, |block| self.all[block as usize].depth + 1);
        self.current = self.all.len() as u32;
        self.all.push(Block { dominator: dominator.unwrap_or(self.current), depth });
        self.path.resize(depth as usize + 1, u32::MAX);
        let mut block = self.current;
        while !self.dominates_current(block) {
            let Block { dominator, depth } = self.all[block as usize];
            self.path[depth as usize] = block;
            block = dominator;
        }
        (self.current_id, self.is_open, self.may_become_continue) = (id, true, false);
    }
}

impl FunctionWriter<'_, '_> {
    pub(super) fn start_function(&mut self) {
        let blocks = &mut *self.blocks;
        blocks.targets.clear();
        blocks.targets.resize(self.code.label_bound(), LabelState::default());
        blocks.path.clear();
        blocks.edges.clear();
        blocks.carried.clear();
        (blocks.header_of, blocks.continue_depth) = (None, 0);
        self.start_block(None);
    }

    pub(super) fn start_block(&mut self, dominator: Option<u32>) -> Id {
        let id = self.out.new_id();
        self.out.sections.code.add(Opcode::LABEL, [id], &[]);
        self.blocks.start(id, dominator);
        self.in_force = Default::default();
        id
    }

    /// Starts the block of a label, with its phis.
    pub(super) fn start_label(&mut self, label: Label) {
        let target = *self.blocks.target(label);
        let id = self.start_block(Some(if target.last_edge == 0 {
            self.blocks.current
        } else {
            target.dominator
        }));
        self.settle(label, id);
        let is_header = self.code.label_kind(label) == LabelKind::Body;
        self.blocks.target(label).word = self.out.sections.code.len() as u32;
        let mut position = 0;
        for &phi in self.code.body().phis(label) {
            if self.plan.is_view(phi) {
                continue;
            }
            if target.last_edge == 0 {
                self.leave_undefined(phi);
                continue;
            }
            let (mut operands, mut next) = (Words::new(), target.last_edge);
            if is_header {
                operands.extend([0, 0]);
            }
            while let Some(edge) = self.blocks.edges.get(next.wrapping_sub(1) as usize) {
                operands.push(edge.from);
                operands.push(self.blocks.carried[edge.carried.0 as usize + position]);
                next = edge.previous;
            }
            operands.reverse();
            let form = self.phi_form(phi);
            if form.ty.index().is_some() && self.out.error.is_none() && !self.can_choose(form) {
                self.blame(phi);
            }
            let head = [self.out.type_id(form), self.out.new_id()];
            self.out.sections.code.add(Opcode::PHI, head, &operands);
            self.plan.slot_mut(phi).written = Written::new(head[1], form);
            self.mark(phi, head[1]);
            position += 1;
        }
    }

    /// Goes on at a label that has no block of its own.
    pub(super) fn resume(&mut self, label: Label) {
        self.blocks.is_open = true;
        for &phi in self.code.body().phis(label) {
            if !self.plan.is_view(phi) {
                self.leave_undefined(phi);
            }
        }
    }

    fn leave_undefined(&mut self, phi: Value) {
        let form = self.phi_form(phi);
        self.plan.slot_mut(phi).written = Written::new(self.out.undefined(form), form);
    }

    pub(super) fn phi_form(&mut self, phi: Value) -> SpirvType {
        let ty = self.planned_type(phi);
        let slot = self.plan.slot_mut(phi);
        // Kept from the first edge on, since a twin may be declared before the next.
        if slot.written.form.ty.is_void() {
            slot.written.form = self.out.value_form(self.out.features.movable(ty));
        }
        slot.written.form
    }

    /// Gives a label its id, in every word that waits for it too.
    pub(super) fn settle(&mut self, label: Label, id: Id) {
        let target = self.blocks.target(label);
        target.id = id;
        let mut word = std::mem::take(&mut target.word);
        while word != 0 {
            word = std::mem::replace(&mut self.out.sections.code[word as usize], id);
        }
    }

    /// What to write for a label that will be the operand at `position` of the next instruction.
    pub(super) fn refer(&mut self, label: Label, position: usize) -> u32 {
        let word = (self.out.sections.code.len() + 1 + position) as u32;
        let target = self.blocks.target(label);
        if target.id != 0 { target.id } else { std::mem::replace(&mut target.word, word) }
    }

    /// Writes whatever the phis of a label need from the current block.
    pub(super) fn carry(&mut self, label: Label, sources: PhiSources) -> Carried {
        let start = self.blocks.carried.len() as u32;
        for (position, &phi) in self.code.body().phis(label).iter().enumerate() {
            if !self.plan.is_view(phi) {
                let form = self.phi_form(phi);
                let id = match sources {
                    PhiSources::Jump(jump) => self.typed(self.arg(jump, position), form),
                    PhiSources::Entry => self.typed(self.arg(phi, 0), form),
                    PhiSources::Undefined => self.out.undefined(form),
                };
                self.blocks.carried.push(id);
            }
        }
        Carried(start)
    }

    /// The values of `first` if a condition holds, and else those of `second`, for one edge in place of two.
    pub(super) fn carry_either(
        &mut self,
        label: Label,
        condition: Id,
        [first, second]: [Carried; 2],
    ) -> Carried {
        let phis = self.code.body().phis(label);
        let real: Vec<Value> =
            phis.iter().copied().filter(|&phi| !self.plan.is_view(phi)).collect();
        for (position, phi) in real.into_iter().enumerate() {
            let pair =
                [first, second].map(|start| self.blocks.carried[start.0 as usize + position]);
            let form = self.phi_form(phi);
            if pair[0] != pair[1] {
                self.blocks.carried[first.0 as usize + position] =
                    self.choose(condition, pair, form);
            }
        }
        first
    }

    /// Adds an edge from the current block.
    pub(super) fn add_edge(&mut self, label: Label, carried: Carried) {
        let blocks = &mut *self.blocks;
        let target = *blocks.target(label);
        if target.id != 0 {
            let phis = self.code.body().phis(label).iter().filter(|&&phi| !self.plan.is_view(phi));
            for position in 0..phis.count() {
                let end = target.word as usize + (position + 1) * HEADER_PHI;
                let pair = [blocks.carried[carried.0 as usize + position], blocks.current_id];
                self.out.sections.code[end - 2..end].copy_from_slice(&pair);
            }
            return;
        }
        let mut dominator = if target.last_edge == 0 { blocks.current } else { target.dominator };
        while !blocks.dominates_current(dominator) {
            dominator = blocks.all[dominator as usize].dominator;
        }
        blocks.edges.push(Edge { previous: target.last_edge, from: blocks.current_id, carried });
        *blocks.target(label) =
            LabelState { last_edge: blocks.edges.len() as u32, dominator, ..target };
    }
}

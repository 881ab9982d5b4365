//! The blocks of a module, and the number of branches to each.

use std::ops::{Index, IndexMut, Range};

use rnir_ir::Label;
use rnir_ir::spv::Opcode;

use crate::read::error::{ensure, operands};
use crate::read::ids::Definition;
use crate::read::{Context, Result};

/// A block, numbered in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::read) struct BlockId(pub(super) u32);

/// What a branch to a block means at this point of the walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The block is placed as soon as all branches to it have met.
    Plain,
    /// It is the merge block of an `if` that is still open.
    Held,
    /// It starts a case of a switch, so the branch falls through.
    Case,
    /// The branch is a break, a continue or a back edge, and so a jump to this label.
    Target(Label),
    /// It has been read, and nothing may go there any more.
    Placed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    Unseen,
    OnPath,
    Done,
}

/// A block. Its bounds are word offsets.
#[derive(Clone, Copy)]
pub(in crate::read) struct Block {
    /// The instruction after the label.
    pub start: u32,
    /// The end of the last phi, or `start`.
    pub phis_end: u32,
    pub merge: Option<u32>,
    pub is_loop: bool,
    pub terminator: u32,
    pub(super) role: Role,
    /// The edges here from reachable blocks, back edges aside.
    pub(super) predecessors: u32,
    /// How many of them the walk has recorded, and the first and the last of those.
    pub(super) arrived: u32,
    pub(super) first_edge: u32,
    pub(super) last_edge: u32,
    /// The word offset of the last phi that named this block, and the id that it takes from it.
    pub(super) offer: (u32, u32),
    visit: Visit,
}

impl Block {
    pub fn new(start: u32) -> Self {
        Self {
            start,
            phis_end: start,
            merge: None,
            is_loop: false,
            terminator: start,
            role: Role::Plain,
            predecessors: 0,
            arrived: 0,
            first_edge: 0,
            last_edge: 0,
            offer: (0, 0),
            visit: Visit::Unseen,
        }
    }

    pub(super) fn has_phis(&self) -> bool {
        self.phis_end != self.start
    }

    /// Forgets the edges that entered a loop's header, to make room for its back edges.
    pub(super) fn reopen(&mut self, role: Role) {
        (self.role, self.arrived) = (role, 0);
    }
}

#[derive(Default)]
pub(in crate::read) struct Blocks {
    all: Vec<Block>,
    /// Those of the function that is being read.
    current: Range<usize>,
    /// The search's stack: a block to enter, or one to leave.
    pending: Vec<(BlockId, Visit)>,
    successors: Vec<BlockId>,
    /// Whether the current function's 64-bit values are marked.
    knows_wide_values: bool,
}

impl Blocks {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn next_id(&self) -> BlockId {
        BlockId(self.all.len() as u32)
    }

    pub fn push(&mut self, block: Block) {
        self.all.push(block);
    }
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    #[inline]
    fn index(&self, id: BlockId) -> &Block {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<BlockId> for Blocks {
    #[inline]
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.all[id.0 as usize]
    }
}

impl Context<'_> {
    /// The block of the current function with this label.
    #[inline]
    pub(super) fn block(&self, id: u32) -> Result<BlockId> {
        let current = &self.scratch.blocks.current;
        match self.definition(id) {
            Definition::Block(block) if current.contains(&(block.0 as usize)) => Ok(block),
            _ => Err(self.not_a("a block of this function", id)),
        }
    }

    /// Makes these the current blocks, counts their predecessors, and returns the entry.
    pub(super) fn count_predecessors(&mut self, current: Range<usize>) -> Result<BlockId> {
        let blocks = &mut self.scratch.blocks;
        let entry = BlockId(current.start as u32);
        (blocks.current, blocks.knows_wide_values) = (current, false);
        blocks.pending.clear();
        blocks.pending.push((entry, Visit::OnPath));
        while let Some((block, visit)) = self.scratch.blocks.pending.pop() {
            let blocks = &mut self.scratch.blocks;
            if visit == Visit::Done {
                blocks[block].visit = visit;
            } else if blocks[block].visit == Visit::Unseen {
                blocks[block].visit = visit;
                blocks.pending.push((block, Visit::Done));
                self.find_successors(block)?;
                let Blocks { all, pending, successors, .. } = &mut self.scratch.blocks;
                for &id in successors.iter() {
                    let successor = &mut all[id.0 as usize];
                    if successor.visit == Visit::OnPath {
                        ensure!(successor.is_loop, "a branch goes back to a block that is no loop");
                    } else {
                        successor.predecessors += 1;
                        pending.push((id, Visit::OnPath));
                    }
                }
            }
        }
        Ok(entry)
    }

    /// Lists the edges that the walk will follow out of a block.
    fn find_successors(&mut self, block: BlockId) -> Result {
        let Block { terminator, merge, is_loop, .. } = self.scratch.blocks[block];
        self.at = terminator as usize;
        let inst = self.input.instruction(self.at)?;
        self.scratch.blocks.successors.clear();
        match (inst.opcode, inst.operands) {
            (Opcode::BRANCH, &[target]) => self.add_successor(target),
            (Opcode::BRANCH_CONDITIONAL, &[_, if_true, if_false, ..]) => {
                let has_two_arms = if_true != if_false || merge.is_some() && !is_loop;
                self.add_successor(if_true)?;
                if has_two_arms { self.add_successor(if_false) } else { Ok(()) }
            }
            (Opcode::SWITCH, &[selector, default, ref cases @ ..]) => {
                self.add_successor(default)?;
                let literal_words = self.literal_words(selector, cases)?;
                for case in cases.chunks(literal_words + 1) {
                    operands!([target] = case.get(literal_words..).unwrap_or_default());
                    self.add_successor(target)?;
                }
                self.scratch.blocks.successors.sort_unstable();
                self.scratch.blocks.successors.dedup();
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_successor(&mut self, id: u32) -> Result {
        let block = self.block(id)?;
        self.scratch.blocks.successors.push(block);
        Ok(())
    }

    /// The words of each literal in a switch on this id, which may not have been read yet.
    pub(super) fn literal_words(&mut self, selector: u32, cases: &[u32]) -> Result<usize> {
        // Where only one width fits, the function need not be searched for the selector.
        if cases.is_empty() || !cases.len().is_multiple_of(3) {
            return Ok(1);
        }
        if self.facts.has_wide_integers && !self.scratch.blocks.knows_wide_values {
            self.mark_wide_values()?;
        }
        let entry = self.scratch.ids.get(selector);
        let is_wide = match entry.definition {
            Definition::Value(typed, _) => typed.ty.bits() == 64,
            _ => entry.is_wide,
        };
        Ok(1 + usize::from(is_wide))
    }

    fn mark_wide_values(&mut self) -> Result {
        let blocks = &mut self.scratch.blocks;
        blocks.knows_wide_values = true;
        let mut at = blocks.all[blocks.current.start].start as usize;
        let end = blocks.all[blocks.current.end - 1].terminator as usize;
        while at < end {
            let inst = self.input.instruction(at)?;
            if let [ty, id, ..] = *inst.operands
                && inst.opcode.info().is_some_and(|info| info.has_result_type())
                && matches!(self.definition(ty), Definition::Type(ty) if ty.bits() == 64)
            {
                self.scratch.ids.get_mut(id)?.is_wide = true;
            }
            at = inst.end;
        }
        Ok(())
    }
}

//! Turns a function's blocks into a tree of regions.
//!
//! SPIR-V names its merge blocks, so no structurizer is needed: the reader walks from the entry
//! and places each block when all branches to it have been seen. Blocks that nothing reaches are
//! never read.

mod blocks;
mod joins;
mod scopes;
mod switch;

use std::ops::Range;

use rnir_ir::spv::Opcode;
use rnir_ir::{Cursor, Label, LabelKind, Op, Region, Value};

use self::blocks::Role;
pub(super) use self::blocks::{Block, BlockId, Blocks};
pub(super) use self::joins::Joins;
pub(super) use self::scopes::{Scope, Scopes};
use super::error::{ensure, error, operands};
use super::input::Instruction;
use super::{Context, ReadError, Result};

/// The block that the current region goes on with, whose phis have their values, or `None` once
/// the region has its terminator.
type Next = Option<BlockId>;

#[cold]
fn unstructured(what: &str) -> ReadError {
    error!(Invalid, "the control flow is not structured: {what}")
}

impl<'a> Context<'a> {
    /// Fills the root region from a function's blocks.
    pub(super) fn read_blocks(&mut self, blocks: Range<usize>) -> Result {
        let entry = self.count_predecessors(blocks)?;
        self.scratch.joins.clear();
        let block = &self.scratch.blocks[entry];
        ensure!(!block.has_phis() && !block.is_loop, "the first block is a loop or has phis");
        self.run(Some(entry))?;
        self.close_function();
        Ok(())
    }

    /// Reads blocks into the current region until it ends.
    fn run(&mut self, mut next: Next) -> Result {
        while let Some(block) = next {
            self.scratch.blocks[block].role = Role::Placed;
            next = match self.scratch.blocks[block].is_loop {
                true => self.read_loop(block)?,
                false => self.read_block(block)?,
            };
        }
        Ok(())
    }

    /// Fills a nested region: `start` begins it, and the blocks that follow end it.
    fn fill(&mut self, region: Region, start: impl FnOnce(&mut Self) -> Result<Next>) -> Result {
        let outer = self.enter(region)?;
        let next = start(self)?;
        self.run(next)?;
        self.leave(outer);
        Ok(())
    }

    fn read_block(&mut self, block: BlockId) -> Result<Next> {
        let Block { start, terminator, .. } = self.scratch.blocks[block];
        self.read_instructions(start as usize..terminator as usize)?;
        self.at = terminator as usize;
        let inst = self.input.instruction(self.at)?;
        match inst.opcode {
            Opcode::BRANCH => {
                operands!([target] = inst.operands);
                self.branch(block, self.block(target)?)
            }
            Opcode::BRANCH_CONDITIONAL => self.read_conditional(block, inst.operands),
            Opcode::SWITCH => self.read_switch(block, inst.operands),
            _ => self.end_function(inst).map(|()| None),
        }
    }

    #[inline(never)]
    fn end_function(&mut self, inst: Instruction<'a>) -> Result {
        let (op, value) = match (inst.opcode, inst.operands) {
            (Opcode::RETURN, []) => (Op::Return, None),
            (Opcode::RETURN_VALUE, &[value]) => (Op::Return, Some(self.value(value)?)),
            (Opcode::KILL, []) => (Op::Kill, None),
            (Opcode::TERMINATE_INVOCATION, []) => (Op::Terminate, None),
            (Opcode::UNREACHABLE, []) => {
                self.dead_end();
                return Ok(());
            }
            _ => return self.generic_terminator(inst),
        };
        self.end_region(op, value.as_slice());
        Ok(())
    }

    /// Follows one edge from the end of the current region.
    #[inline(never)]
    fn branch(&mut self, from: BlockId, to: BlockId) -> Result<Next> {
        let target = &self.scratch.blocks[to];
        match target.role {
            Role::Plain if target.predecessors == 1 => {
                self.bind_only_edge(from, to)?;
                return Ok(Some(to));
            }
            Role::Target(label) => {
                let jump = self.end_region(Op::Jump(label), &[]);
                self.record_edge(from, to, jump);
            }
            Role::Plain | Role::Held | Role::Case => self.park(from, to)?,
            Role::Placed => return Err(unstructured("a branch goes back to no loop's header")),
        }
        Ok(None)
    }

    fn read_conditional(&mut self, block: BlockId, words: &[u32]) -> Result<Next> {
        operands!([condition, if_true, if_false, ..] = words);
        let targets = [self.block(if_true)?, self.block(if_false)?];
        let merge = self.selection_merge(block)?;
        if targets[0] == targets[1] && merge.is_none() {
            return self.branch(block, targets[0]);
        }
        let condition = self.value(condition)?;
        let branch = self.body.create_if(condition);
        self.place(branch);
        let (arms, exit) = (self.body.region_pair(branch), self.body.exit(branch));

        // After `if c { break }` the other side goes on outside, so that a row of them nests no deeper.
        if merge.is_none()
            && let Some(side) = self.way_out(targets)
        {
            for (arm, region) in arms.into_iter().enumerate() {
                self.fill(region, |this| match arm == side {
                    true => this.branch(block, targets[side]),
                    false => Ok(this.jump(exit)),
                })?;
            }
            return self.branch(block, targets[1 - side]);
        }

        let held = merge.filter(|&(merge, _)| self.scratch.blocks[merge].role == Role::Plain);
        if let Some((merge, control)) = held {
            self.body.set_control_words(branch, control);
            self.scratch.blocks[merge].role = Role::Held;
        }
        let flow = self.scratch.joins.start_flow();
        for (region, target) in arms.into_iter().zip(targets) {
            self.fill(region, |this| this.branch(block, target))?;
        }
        if let Some((merge, _)) = held {
            self.scratch.blocks[merge].role = Role::Plain;
        }
        self.rejoin(exit, flow)
    }

    /// The side of a conditional branch that is a break, or else the one that is a continue.
    fn way_out(&self, targets: [BlockId; 2]) -> Option<usize> {
        let kinds = targets.map(|target| match self.scratch.blocks[target].role {
            Role::Target(label) => Some(self.body.label_kind(label)),
            _ => None,
        });
        let side = |kind| kinds.iter().position(|&found| found == Some(kind));
        [LabelKind::LoopExit, LabelKind::SwitchExit, LabelKind::Continue].into_iter().find_map(side)
    }

    /// The merge block and control words of a block that starts a selection.
    fn selection_merge(&self, block: BlockId) -> Result<Option<(BlockId, &'a [u32])>> {
        let Block { merge: Some(at), is_loop: false, .. } = self.scratch.blocks[block] else {
            return Ok(None);
        };
        operands!([merge, ref control @ ..] = self.input.instruction(at as usize)?.operands);
        Ok(Some((self.block(merge)?, control)))
    }

    fn read_loop(&mut self, header: BlockId) -> Result<Next> {
        self.at = self.scratch.blocks[header].merge.unwrap_or_default() as usize;
        let at = self.at;
        operands!([merge, latch, ref control @ ..] = self.input.instruction(at)?.operands);
        let (merge, latch) = (self.block(merge)?, self.block(latch)?);
        let construct = self.body.create_loop();
        self.place(construct);
        self.body.set_control_words(construct, control);
        let ([body, continuing], exit) =
            (self.body.region_pair(construct), self.body.exit(construct));

        // A header that is its own continue target takes its back edges as continues.
        if latch == header {
            self.scratch.blocks[header].reopen(Role::Plain);
        }
        self.claim(latch, continuing.label())?;
        self.claim(merge, exit)?;
        self.fill(body, |this| {
            this.bind_header(header, body.label())?;
            this.read_block(header)
        })?;
        self.fill(continuing, |this| {
            this.at = at;
            this.start_continuing(header, latch, [body.label(), continuing.label()])
        })?;
        self.complete_header(header)?;
        self.at = at;
        self.after_construct(merge, exit)
    }

    /// Begins a continue region, from which branches to the header are the loop's back edge.
    #[inline(never)]
    fn start_continuing(
        &mut self,
        header: BlockId,
        latch: BlockId,
        [body, continuing]: [Label; 2],
    ) -> Result<Next> {
        if self.body.jumps(continuing).is_empty() {
            self.scratch.blocks[latch].role = Role::Placed;
            self.scratch.blocks[header].reopen(Role::Placed);
            return Ok(self.dead_end());
        }
        if latch == header {
            let values = self.incoming(header, Some(continuing))?;
            self.scratch.blocks[header].reopen(Role::Placed);
            self.end_region(Op::Jump(body), &values);
            return Ok(None);
        }
        self.scratch.blocks[header].reopen(Role::Target(body));
        self.arrive(latch, Some(continuing))
    }

    /// Makes the branches to a block into jumps to a label.
    fn claim(&mut self, block: BlockId, label: Label) -> Result {
        let block = &mut self.scratch.blocks[block];
        if block.role != Role::Plain || block.arrived != 0 {
            return Err(unstructured("a merge block or continue target has another use too"));
        }
        block.role = Role::Target(label);
        Ok(())
    }

    /// Goes on with the merge block of a loop or switch.
    fn after_construct(&mut self, merge: BlockId, exit: Label) -> Result<Next> {
        if self.body.jumps(exit).is_empty() {
            self.scratch.blocks[merge].role = Role::Placed;
            return Ok(self.dead_end());
        }
        self.arrive(merge, Some(exit))
    }

    /// Ends the current region where no invocation gets to.
    fn dead_end(&mut self) -> Next {
        let label = self.region.label();
        match self.body.owner(label) {
            // A continue region must lead back all the same.
            Some(construct) if self.body.label_kind(label) == LabelKind::Continue => {
                let body = self.body.region_pair(construct)[0].label();
                let unchanged = self.body.phis(body).to_vec();
                self.end_region(Op::Jump(body), &unchanged)
            }
            _ => self.end_region(Op::Unreachable, &[]),
        };
        None
    }

    /// Ends the current region with a jump whose arguments come later.
    fn jump(&mut self, label: Label) -> Next {
        self.end_region(Op::Jump(label), &[]);
        None
    }

    /// Appends a construct to the current region.
    fn place(&mut self, construct: Value) {
        self.body.insert(construct, Cursor::End(self.region));
        self.locate_control(construct);
    }
}

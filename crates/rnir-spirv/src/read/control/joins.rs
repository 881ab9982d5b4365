//! Where branches meet, and the phis there.
//!
//! A branch to a block that cannot be placed yet is *parked*: it leaves the innermost `if`, and
//! flows outwards with the others until all branches to that block are together. Nearly always
//! that is at once, at the `if`'s merge block, whose OpPhis become the phis of the exit.
//!
//! SPIR-V also lets arms meet before the merge block, which a tree cannot say. Then branches to
//! several blocks flow together. Each stores where it wants to go, and its phis' values, in locals,
//! which the optimizer promotes like any others.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    AluOp, Cursor, Flags, Label, LabelKind, Modes, Op, Region, Swizzle, Type, Value, Variable,
};
use smallvec::SmallVec;

use super::blocks::{BlockId, Role};
use super::{Next, unstructured};
use crate::read::error::{ensure, operands};
use crate::read::generic::Values;
use crate::read::ids::Definition;
use crate::read::{Context, Result};

/// A branch that has been followed.
#[derive(Clone, Copy)]
struct Edge {
    from: BlockId,
    /// The jump that it became, or the switch that goes straight to a case.
    exit: Value,
    /// The next edge to the same block.
    next: u32,
}

#[derive(Clone, Copy)]
struct Parked {
    to: BlockId,
    /// The jump, until a store of the destination stands before it.
    untagged: Option<Value>,
}

/// Where the branches that flow out of one `if` start, in the lists of [`Joins`].
#[derive(Clone, Copy)]
pub(super) struct Flow {
    parked: usize,
    edges: u32,
}

#[derive(Default)]
pub(in crate::read) struct Joins {
    edges: Vec<Edge>,
    parked: Vec<Parked>,
    /// The local that says where the branches of a mixed flow want to go.
    destination: Option<Value>,
    /// The case that the one just read falls into.
    pub(super) fallthrough: Option<(BlockId, Region)>,
}

impl Joins {
    pub(super) fn clear(&mut self) {
        self.edges.clear();
        self.parked.clear();
        (self.destination, self.fallthrough) = (None, None);
    }

    pub(super) fn start_flow(&self) -> Flow {
        Flow { parked: self.parked.len(), edges: self.edges.len() as u32 }
    }

    /// Forgets the branches that have fallen out of a case. Their edges stay.
    pub(super) fn end_flow(&mut self, flow: Flow) {
        self.parked.truncate(flow.parked);
    }
}

/// An OpPhi.
#[derive(Clone, Copy)]
struct Phi<'a> {
    at: usize,
    ty: Type,
    id: u32,
    /// Pairs of a value and the block that it comes from.
    sources: &'a [u32],
}

type Phis<'a> = SmallVec<[Phi<'a>; 4]>;
type Edges = SmallVec<[Edge; 4]>;

impl<'a> Context<'a> {
    pub(super) fn record_edge(&mut self, from: BlockId, to: BlockId, exit: Value) {
        let (edges, block) = (&mut self.scratch.joins.edges, &mut self.scratch.blocks[to]);
        let number = edges.len() as u32;
        edges.push(Edge { from, exit, next: number });
        match block.arrived {
            0 => block.first_edge = number,
            _ => edges[block.last_edge as usize].next = number,
        }
        (block.last_edge, block.arrived) = (number, block.arrived + 1);
    }

    /// Ends the current region with a branch to a block that must wait.
    pub(super) fn park(&mut self, from: BlockId, to: BlockId) -> Result {
        let jump = self.flow_on(Some(to))?;
        self.record_edge(from, to, jump);
        self.scratch.joins.parked.push(Parked { to, untagged: Some(jump) });
        Ok(())
    }

    /// Ends the current region by handing its parked branches on. `only` is the block that they all
    /// go to, if there is one.
    fn flow_on(&mut self, only: Option<BlockId>) -> Result<Value> {
        let region = self.region.label();
        let label = match (self.body.label_kind(region), self.body.owner(region), only) {
            (LabelKind::Arm, Some(branch), _) => self.body.exit(branch),
            (LabelKind::Case, Some(switch), Some(to))
                if self.scratch.blocks[to].role == Role::Case =>
            {
                self.fall_into(switch, to)
            }
            _ => return Err(unstructured("a branch leaves its construct by no allowed way")),
        };
        Ok(self.end_region(Op::Jump(label), &[]))
    }

    /// Goes on after an `if`, with the blocks that the branches out of it complete.
    pub(super) fn rejoin(&mut self, exit: Label, flow: Flow) -> Result<Next> {
        loop {
            self.spend(self.scratch.joins.parked.len() - flow.parked)?;
            let parked = &self.scratch.joins.parked[flow.parked..];
            let Some(first) = parked.first().map(|parked| parked.to) else {
                return Ok(self.dead_end());
            };
            let only = parked.iter().all(|parked| parked.to == first).then_some(first);
            let is_complete = |&to: &BlockId| {
                let block = &self.scratch.blocks[to];
                block.role == Role::Plain
                    && block.arrived == block.predecessors
                    && block.first_edge >= flow.edges
            };
            match parked.iter().map(|parked| parked.to).filter(is_complete).min() {
                None => return self.flow_on(only).map(|_| None),
                Some(block) if only.is_some() => {
                    self.scratch.joins.end_flow(flow);
                    return self.arrive(block, Some(exit));
                }
                Some(block) => self.divert(flow, block)?,
            }
        }
    }

    /// Runs a block for those branches of a mixed flow that go there, and lets the others pass.
    #[inline(never)]
    fn divert(&mut self, flow: Flow, block: BlockId) -> Result {
        let destination = match self.scratch.joins.destination {
            Some(local) => local,
            None => self.add_local(Type::U32),
        };
        self.scratch.joins.destination = Some(destination);
        for Parked { to, untagged } in self.scratch.joins.parked.split_off(flow.parked) {
            if let Some(jump) = untagged {
                let number = self.module.const_u32(to.0);
                self.store_before(jump, destination, number)?;
            }
            self.scratch
                .joins
                .parked
                .extend((to != block).then_some(Parked { to, untagged: None }));
        }
        let wanted = self.append(Op::LOAD, Type::U32, Flags::empty(), &[destination]);
        let number = self.module.const_u32(block.0);
        let equals = self.module.alu_op(AluOp::Ieq, [Swizzle::single(0); 2].into_iter());
        let condition = self.append(equals, Type::BOOL, Flags::empty(), &[wanted, number]);
        let branch = self.body.create_if(condition);
        self.place(branch);
        let ([taken, passed], exit) = (self.body.region_pair(branch), self.body.exit(branch));
        self.fill(taken, |this| this.arrive(block, None))?;
        self.fill(passed, |this| Ok(this.jump(exit)))
    }

    /// Goes on with a block that all its branches have reached, perhaps by jumps to a label.
    #[inline(never)]
    pub(super) fn arrive(&mut self, block: BlockId, label: Option<Label>) -> Result<Next> {
        let target = &self.scratch.blocks[block];
        if target.arrived != target.predecessors {
            return Err(unstructured("a block is reached from inside a construct and outside"));
        }
        if target.has_phis() {
            let values = self.incoming(block, label)?;
            for (phi, value) in self.phis(block)?.into_iter().zip(values) {
                self.define_phi(phi, value)?;
            }
        }
        Ok(Some(block))
    }

    /// The value of each of a block's phis, here where its recorded edges have led.
    pub(super) fn incoming(&mut self, block: BlockId, label: Option<Label>) -> Result<Values> {
        let edges = self.edges(block);
        let is_entry = |edge: &Edge| matches!(self.body.op(edge.exit), Op::Switch(_));
        let entries = edges.iter().filter(|edge| is_entry(edge)).count();
        let label = label.filter(|&label| {
            let leads_there = |edge| is_entry(edge) || self.body.op(edge.exit) == Op::Jump(label);
            edges.iter().all(leads_there) && entries + self.body.jumps(label).len() == edges.len()
        });
        let mut values = Values::new();
        for phi in self.phis(block)? {
            let sources = self.sources(phi, &edges)?;
            values.push(match label {
                Some(_) if entries == edges.len() && entries > 0 => sources[0],
                Some(label) => {
                    // A switch's own edge is the first that a case records.
                    for (edge, &source) in edges.iter().zip(&sources).skip(entries) {
                        self.body.push_arg(edge.exit, source);
                    }
                    self.new_phi(phi, label, (entries > 0).then(|| sources[0]))
                }
                None => {
                    let local = self.add_local(phi.ty);
                    for (edge, source) in edges.iter().zip(sources) {
                        self.store_before(edge.exit, local, source)?;
                    }
                    self.append(Op::LOAD, phi.ty, Flags::empty(), &[local])
                }
            });
        }
        Ok(values)
    }

    /// Gives a block's phis the values from its one predecessor, which has just been read.
    #[inline]
    pub(super) fn bind_only_edge(&mut self, from: BlockId, block: BlockId) -> Result {
        if self.scratch.blocks[block].has_phis() {
            for phi in self.phis(block)? {
                self.offer(phi)?;
                let value = self.value(self.offered(phi, from)?)?;
                self.define_phi(phi, value)?;
            }
        }
        Ok(())
    }

    /// Turns a header's phis, which hold their values on entry, into those of the loop's body.
    #[inline(never)]
    pub(super) fn bind_header(&mut self, header: BlockId, body: Label) -> Result {
        for phi in self.phis(header)? {
            let on_entry = self.value(phi.id)?;
            let value = self.new_phi(phi, body, Some(on_entry));
            self.redefine(phi.id, Definition::Missing)?;
            self.define_result(phi.id, phi.ty, value)?;
        }
        Ok(())
    }

    /// Gives the back edge of a loop its arguments, if it has none yet.
    #[inline(never)]
    pub(super) fn complete_header(&mut self, header: BlockId) -> Result {
        let edges = self.edges(header);
        self.scratch.blocks[header].role = Role::Placed;
        if !edges.is_empty() {
            for phi in self.phis(header)? {
                for (edge, source) in edges.iter().zip(self.sources(phi, &edges)?) {
                    self.body.push_arg(edge.exit, source);
                }
            }
        }
        Ok(())
    }

    fn edges(&self, block: BlockId) -> Edges {
        let (block, edges) = (&self.scratch.blocks[block], &self.scratch.joins.edges);
        let mut next = block.first_edge;
        let follow = |_| {
            let edge = edges[next as usize];
            next = edge.next;
            edge
        };
        (0..block.arrived).map(follow).collect()
    }

    fn phis(&mut self, block: BlockId) -> Result<Phis<'a>> {
        let block = &self.scratch.blocks[block];
        let (mut at, end) = (block.start as usize, block.phis_end as usize);
        let mut phis = Phis::new();
        while at < end {
            let inst = self.input.instruction(at)?;
            if inst.opcode == Opcode::PHI {
                self.at = at;
                operands!([ty, id, ref sources @ ..] = inst.operands);
                phis.push(Phi { at, ty: self.value_type(ty)?, id, sources });
            }
            at = inst.end;
        }
        Ok(phis)
    }

    /// The value that a phi takes on each edge, as it can be named there.
    fn sources(&mut self, phi: Phi, edges: &[Edge]) -> Result<Values> {
        self.spend(edges.len())?;
        self.offer(phi)?;
        let mut values = Values::new();
        for edge in edges {
            values.push(self.value_before(self.offered(phi, edge.from)?, edge.exit)?);
        }
        Ok(values)
    }

    /// Tells each block what a phi takes from it, so that no edge has to search the phi.
    fn offer(&mut self, phi: Phi) -> Result {
        self.at = phi.at;
        for pair in phi.sources.chunks(2) {
            operands!([value, parent] = pair);
            let parent = self.block(parent)?;
            self.scratch.blocks[parent].offer = (phi.at as u32, value);
        }
        Ok(())
    }

    fn offered(&self, phi: Phi, from: BlockId) -> Result<u32> {
        let (at, id) = self.scratch.blocks[from].offer;
        ensure!(at as usize == phi.at, "the phi has no value for one of the branches to its block");
        Ok(id)
    }

    fn new_phi(&mut self, phi: Phi, label: Label, on_entry: Option<Value>) -> Value {
        let value = self.body.push_phi(label, phi.ty, on_entry);
        self.body.set_flags(value, self.flags(phi.id) & Flags::RELAXED_PRECISION);
        self.locate_control(value);
        value
    }

    fn define_phi(&mut self, phi: Phi, value: Value) -> Result {
        self.at = phi.at;
        let found = self.code().ty(value);
        // A pointer's modes are known better than its declared type says.
        let ty = if self.module.as_pointer(found).is_some() { found } else { phi.ty };
        ensure!(found.same_shape(ty), "the phi is given a value of another type");
        self.define_result(phi.id, ty, value)
    }

    fn add_local(&mut self, ty: Type) -> Value {
        let var = self.module.add_variable(Variable::new(ty, Modes::FUNCTION));
        self.body.locals_mut().push(var);
        var.into()
    }

    fn store_before(&mut self, inst: Value, address: Value, value: Value) -> Result {
        let store = self.body.create(Op::STORE, Type::VOID, Flags::empty(), &[address, value]);
        self.body.insert(store, Cursor::Before(inst));
        self.check(store).map(drop)
    }
}

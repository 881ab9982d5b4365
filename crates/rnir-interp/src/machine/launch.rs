//! Starts the invocations of a draw or dispatch, and brings them together where they must meet.

use std::cmp::Ordering;
use std::mem::{replace, swap, take};

use rnir_ir::spv::{ExecutionMode, Scope};
use rnir_ir::{FunctionId, Index, Intrinsic, Stage};

use super::control::Pause;
use super::subgroup::Subgroup;
use super::{Invocation, Machine};
use crate::error::Consequence;
use crate::program::MAX_SCALARS;
use crate::{Cause, Error, StageOutputs};

/// The most pixels or workgroups of a run.
const MAX_ITEMS: u64 = 1 << 22;

/// Which invocation one is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seat {
    /// The vertex, pixel, patch, primitive or workgroup whose inputs and outputs it has.
    pub item: usize,
    /// Its number within a workgroup, patch or primitive.
    pub local: u32,
    /// Its place among those that start together. Four in a row make a quad.
    pub lane: u32,
    pub pixel: [u32; 2],
    /// Whether it only fills a quad, outside the extent.
    pub is_filler: bool,
}

impl<'a> Machine<'a, '_> {
    pub(super) fn launch(&mut self) -> Result<(), Error> {
        let (program, inputs) = (self.program, self.inputs);
        let axes = match program.entry.stage {
            Stage::FRAGMENT => &inputs.extent[..],
            _ if program.has_workgroups() => &inputs.workgroups,
            _ => &[inputs.stage_inputs.len() as u32],
        };
        let items = axes.iter().fold(1u64, |product, &axis| product.saturating_mul(axis.into()));
        if items > MAX_ITEMS {
            return Err(Error::TooLarge("more than 4,194,304 pixels or workgroups"));
        }
        self.outputs.stage_outputs = vec![StageOutputs::default(); items as usize];
        if items == 0 {
            return Ok(());
        }
        self.reset(&program.storage.constants)?;
        if let Some(preamble) = program.module.function(program.entry.function).preamble {
            self.run_group(preamble, &[Seat::default()])?;
        }
        let mut seats = self.seats(items as usize).peekable();
        while seats.peek().is_some() {
            let together = seats.by_ref().take(self.group_length());
            let group: Vec<_> =
                (0..).zip(together).map(|(lane, seat)| Seat { lane, ..seat }).collect();
            self.run_group(program.entry.function, &group)?;
        }
        for item in self.outputs.stage_outputs.iter_mut() {
            item.strips.retain(|strip| !strip.is_empty());
            if item.discarded {
                item.values.scalars.clear();
            }
        }
        Ok(())
    }

    /// How many invocations start together.
    fn group_length(&self) -> usize {
        match self.program.entry.stage {
            // The invocations of a primitive take turns at its outputs.
            Stage::GEOMETRY => 1,
            stage if stage == Stage::TESSELLATION_CONTROL || self.program.has_workgroups() => {
                self.program.group_size.iter().product::<u32>() as usize
            }
            _ => self.inputs.subgroup_size as usize,
        }
    }

    /// Every invocation of the run, in order.
    fn seats(&self, items: usize) -> Box<dyn Iterator<Item = Seat>> {
        if self.program.entry.stage == Stage::FRAGMENT {
            let [width, height] = self.inputs.extent;
            let padded = [width, height].map(|size| size.next_multiple_of(2));
            return Box::new((0..padded[0] * padded[1]).map(move |number| {
                let [x, y] = in_quads(number, padded[0]);
                let item = (y.min(height - 1) * width + x.min(width - 1)) as usize;
                Seat {
                    item,
                    pixel: [x, y],
                    is_filler: x >= width || y >= height,
                    ..Seat::default()
                }
            }));
        }
        let [width, height, depth] = self.program.group_size;
        let has_quads =
            self.program.entry.mode(ExecutionMode::DERIVATIVE_GROUP_QUADS_KHR).is_some()
                && (width | height) & 1 == 0;
        Box::new((0..items).flat_map(move |item| {
            (0..width * height * depth).map(move |number| {
                let [x, y] = if has_quads { in_quads(number, width) } else { [number, 0] };
                Seat { item, local: y * width + x, ..Seat::default() }
            })
        }))
    }

    fn run_group(&mut self, function: FunctionId, seats: &[Seat]) -> Result<(), Error> {
        self.seen.clear();
        self.accesses.forget_shared();
        self.reset(&self.program.storage.shared)?;
        let mut waiting: Vec<Box<Invocation<'a>>> = Vec::new();
        for &seat in seats {
            self.start(function, seat)?;
            if self.resume()? == Pause::Waiting {
                if (waiting.len() + 2) * self.program.invocation_size() > MAX_SCALARS {
                    return Err(Error::TooLarge("the values and variables of one workgroup"));
                }
                self.outputs.steps += self.program.register_count as u64 / 256;
                waiting.push(replace(&mut self.this, Box::new(Invocation::new(self.program))));
            }
        }
        // Whoever is not at the earliest instruction has passed it by, so those there are complete.
        while !waiting.is_empty() {
            let mut meeting = take_earliest(&mut waiting);
            self.outputs.steps += waiting.len() as u64 / 8;
            self.meet(&mut meeting, waiting.is_empty())?;
            for mut invocation in meeting {
                swap(&mut self.this, &mut invocation);
                self.advance();
                if self.resume()? == Pause::Waiting {
                    waiting.push(replace(&mut self.this, invocation));
                }
            }
            waiting.sort_by_key(|invocation| invocation.seat.lane);
        }
        Ok(())
    }

    /// Runs the instruction that these invocations wait at, which are all that are left or not.
    fn meet(&mut self, meeting: &mut [Box<Invocation<'a>>], are_all: bool) -> Result<(), Error> {
        swap(&mut self.this, &mut meeting[0]);
        let is_barrier = self.op().intrinsic() == Some(Intrinsic::ControlBarrier);
        if is_barrier {
            self.note_synchronization(Intrinsic::ControlBarrier);
            if !are_all && self.index(Index::ExecutionScope) == Scope::WORKGROUP.0 {
                self.report(Cause::DivergentBarrier, Consequence::Reached);
            }
        }
        swap(&mut self.this, &mut meeting[0]);
        if is_barrier {
            return Ok(());
        }
        let size = self.inputs.subgroup_size;
        for members in meeting.chunk_by_mut(|a, b| a.seat.lane / size == b.seat.lane / size) {
            let mut args = vec![None; size as usize];
            for member in members.iter_mut() {
                swap(&mut self.this, member);
                args[(self.this.seat.lane % size) as usize] = Some(self.args());
                swap(&mut self.this, member);
            }
            for member in members {
                swap(&mut self.this, member);
                let result = self.cooperate(Subgroup {
                    args: &args,
                    lane: (self.this.seat.lane % size) as usize,
                })?;
                self.define(self.this.at, &result);
                self.finish_value(self.this.at);
                swap(&mut self.this, member);
            }
        }
        Ok(())
    }

    fn start(&mut self, function: FunctionId, seat: Seat) -> Result<(), Error> {
        let this = &mut self.this;
        (this.seat, this.is_helper, this.effect_count) = (seat, seat.is_filler, 0);
        this.calls.clear();
        this.path.clear();
        self.enter_function(function)?;
        self.reset(&self.program.storage.private)?;
        if seat.local == 0 {
            for output in self.program.storage.interface.variables.iter() {
                self.initialize(output.var)?;
            }
        }
        if self.program.entry.stage == Stage::GEOMETRY {
            self.end_primitive();
        }
        Ok(())
    }
}

/// Takes out the invocations that wait at the earliest instruction, which is mostly all of them.
fn take_earliest<'a>(waiting: &mut Vec<Box<Invocation<'a>>>) -> Vec<Box<Invocation<'a>>> {
    let order = |a: &Invocation, b: &Invocation| match a.at == b.at && a.path.iter().eq(&b.path) {
        true => Ordering::Equal,
        false => a.position(a.at).cmp(b.position(b.at)),
    };
    if waiting.iter().all(|other| order(other, &waiting[0]).is_eq()) {
        waiting.sort_by_key(|invocation| invocation.seat.lane);
        return take(waiting);
    }
    waiting.sort_by(|a, b| order(a, b).then(a.seat.lane.cmp(&b.seat.lane)));
    let count = waiting.partition_point(|other| order(other, &waiting[0]).is_eq());
    waiting.drain(..count).collect()
}

/// The position of an invocation in a rectangle that is numbered quad by quad.
fn in_quads(number: u32, width: u32) -> [u32; 2] {
    let (quad, quads_per_row) = (number / 4, width / 2);
    [quad % quads_per_row * 2 + number % 2, quad / quads_per_row * 2 + number / 2 % 2]
}

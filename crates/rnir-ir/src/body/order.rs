//! The order of instructions in regions.

use super::{Body, NO_REGION};
use crate::{Anchor, Op, Region, Value};

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cursor {
    /// Just before an instruction.
    Before(Value),
    /// Just after an instruction. For a phi or a parameter, the first place that sees it.
    After(Value),
    /// At the start of a region.
    Start(Region),
    /// At the end of a region, before its terminator if it has one.
    End(Region),
}

impl Body {
    /// The region that holds all others.
    #[inline]
    pub fn root(&self) -> Region {
        Region(0)
    }

    /// The first instruction of a region.
    #[inline]
    pub fn first(&self, region: Region) -> Option<Value> {
        self.label_data(region.label()).first.some()
    }

    /// The last instruction of a region.
    #[inline]
    pub fn last(&self, region: Region) -> Option<Value> {
        self.label_data(region.label()).last.some()
    }

    /// The instruction that ends a region.
    ///
    /// # Panics
    /// If the region is still empty.
    #[inline]
    #[track_caller]
    pub fn terminator(&self, region: Region) -> Value {
        self.last(region).expect("the region has no terminator yet")
    }

    /// Whether a region holds nothing but its terminator.
    #[inline]
    pub fn is_bare(&self, region: Region) -> bool {
        self.first(region) == self.last(region)
    }

    /// The instruction after this one in its region. A removed one remembers what followed it.
    #[inline]
    pub fn next(&self, inst: Value) -> Option<Value> {
        self.link(inst).next.some()
    }

    /// The instruction before this one in its region.
    #[inline]
    pub fn previous(&self, inst: Value) -> Option<Value> {
        self.link(inst).previous.some()
    }

    /// The region whose list holds a value. Phis, parameters, constants, variables and removed
    /// instructions have none.
    #[inline]
    pub fn region_of(&self, value: Value) -> Option<Region> {
        self.links
            .get(value.0 as usize)
            .map(|link| link.region)
            .filter(|&region| region != NO_REGION)
    }

    /// The instructions of a region, without those nested in its constructs.
    #[inline]
    pub fn instructions(&self, region: Region) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first(region), |&inst| self.next(inst))
    }

    /// Every id below [`bound`](Self::bound), in no useful order. It is the cheapest way to visit
    /// all instructions: those that are in no [region](Self::region_of) are among them.
    #[inline]
    pub fn ids(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.bound() as u32).map(Value)
    }

    /// The region of a cursor, and the instructions before and after it.
    #[inline(always)]
    #[track_caller]
    pub fn locate(&self, cursor: Cursor) -> (Region, Option<Value>, Option<Value>) {
        let placed =
            |inst| self.region_of(inst).expect("the cursor is beside a value that is in no region");
        match cursor {
            Cursor::Before(inst) => (placed(inst), self.previous(inst), Some(inst)),
            Cursor::After(inst) => match self.region_of(inst) {
                Some(region) => (region, Some(inst), self.next(inst)),
                None => self.locate(self.first_place_seeing(inst)),
            },
            Cursor::Start(region) => (region, None, self.first(region)),
            Cursor::End(region) => match self.last(region) {
                Some(last) if self.op(last).is_terminator() => {
                    (region, self.previous(last), Some(last))
                }
                last => (region, last, None),
            },
        }
    }

    /// Puts an instruction, with all that is nested in it, at a cursor. If it was in a region, it moves.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, inst: Value, cursor: Cursor) {
        if self.has_records() {
            self.insert_among_records(inst, cursor)
        } else {
            self.relink(inst, cursor)
        }
    }

    #[inline]
    #[track_caller]
    fn relink(&mut self, inst: Value, cursor: Cursor) {
        self.unlink(inst);
        let (region, previous, next) = self.locate(cursor);
        self.link_between(
            inst,
            region,
            previous.unwrap_or(Value::NONE),
            next.unwrap_or(Value::NONE),
        );
    }

    #[cold]
    #[track_caller]
    fn insert_among_records(&mut self, inst: Value, cursor: Cursor) {
        self.leave_records(inst);
        if self.op(inst).is_terminator() {
            return self.relink(inst, cursor);
        }
        let behind = self.take_records_behind(cursor);
        self.relink(inst, cursor);
        self.append_list(Anchor::After(inst), behind);
    }

    /// Moves the instructions from `first` up to their region's terminator, which stays, to a
    /// cursor outside that range. The debug records before `first` go with them.
    pub fn move_tail(&mut self, first: Value, cursor: Cursor) {
        if !self.has_records() {
            return self.splice_tail(first, cursor);
        }
        let end = self.terminator(self.locate(Cursor::Before(first)).0);
        let last = self.previous(end).filter(|_| first != end);
        let leading = self.take_records(self.anchor_before(first));
        let behind = self.take_records_behind(cursor);
        let (region, previous, _) = self.locate(cursor);
        let start = previous.map_or(Anchor::Start(region), Anchor::After);
        self.splice_tail(first, cursor);
        self.append_list(start, leading);
        self.append_list(last.map_or(start, Anchor::After), behind);
    }

    fn splice_tail(&mut self, first: Value, cursor: Cursor) {
        let (home, before, _) = self.locate(Cursor::Before(first));
        let end = self.terminator(home);
        if first == end {
            return;
        }
        let last = self.link(end).previous;
        self.join(home, before.unwrap_or(Value::NONE), end);
        let (region, previous, next) = self.locate(cursor);
        let mut inst = first;
        while inst != end {
            let link = self.link_mut(inst);
            (link.region, inst) = (region, link.next);
        }
        self.join(region, previous.unwrap_or(Value::NONE), first);
        self.join(region, last, next.unwrap_or(Value::NONE));
    }

    /// Removes an instruction with all that is nested in it. Nothing that stays may use it, and a
    /// region that loses its terminator needs another.
    #[inline]
    pub fn remove(&mut self, inst: Value) {
        if self.region_of(inst).is_none() {
            return;
        }
        if self.has_records() {
            self.give_up_records(inst);
        }
        self.unlink(inst);
        match self.op(inst) {
            Op::Jump(label) => self.unlist_jump(label, inst),
            Op::If(_) | Op::Loop(_) | Op::Switch(_) => {
                self.clear_regions(self.regions(inst).into())
            }
            _ => {}
        }
    }

    #[cold]
    fn give_up_records(&mut self, inst: Value) {
        (0..self.regions(inst).len())
            .for_each(|at| self.invalidate_records(self.regions(inst)[at]));
        self.leave_records(inst);
    }

    /// Removes everything after an instruction in its region, the terminator too, as code that never runs.
    pub fn remove_after(&mut self, inst: Value) {
        while let Some(next) = self.next(inst) {
            self.remove(next);
        }
        self.take_records(Anchor::After(inst));
    }

    /// Takes every instruction out of these regions and those nested in them.
    pub(super) fn clear_regions(&mut self, mut pending: smallvec::SmallVec<[Region; 16]>) {
        while let Some(region) = pending.pop() {
            while let Some(inst) = self.first(region) {
                self.unlink(inst);
                match self.op(inst) {
                    Op::Jump(label) => self.unlist_jump(label, inst),
                    _ => pending.extend_from_slice(self.regions(inst)),
                }
            }
        }
    }

    #[inline]
    pub(super) fn link_between(
        &mut self,
        inst: Value,
        region: Region,
        previous: Value,
        next: Value,
    ) {
        let link = self.link_mut(inst);
        (link.region, link.previous, link.next) = (region, previous, next);
        self.join(region, previous, inst);
        self.join(region, inst, next);
    }

    #[inline]
    fn unlink(&mut self, inst: Value) {
        let link = self.link_mut(inst);
        let (previous, next) = (link.previous, link.next);
        let region = std::mem::replace(&mut link.region, NO_REGION);
        if region != NO_REGION {
            self.join(region, previous, next);
        }
    }

    #[inline]
    fn join(&mut self, region: Region, previous: Value, next: Value) {
        self.touch();
        match self.links.get_mut(previous.0 as usize) {
            Some(link) => link.next = next,
            None => self.labels[region.index()].first = next,
        }
        match self.links.get_mut(next.0 as usize) {
            Some(link) => link.previous = previous,
            None => self.labels[region.index()].last = previous,
        }
    }

    #[track_caller]
    fn first_place_seeing(&self, value: Value) -> Cursor {
        match self.op(value) {
            Op::Phi(label) => match self.label_region(label) {
                Some(region) => Cursor::Start(region),
                None => Cursor::After(self.label_data(label).owner),
            },
            Op::Param(_) | Op::Constant | Op::Variable(_) => Cursor::Start(self.root()),
            _ => panic!("the cursor is after an instruction that was removed"),
        }
    }
}

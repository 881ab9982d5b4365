//! What source variables hold, and how that follows the code through edits.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::{Body, Builder, Code, Cursor, DebugId, LocationId, Op, Region, Src, Step, Value};

/// What a [`DebugRecord`] says of its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DebugValue {
    /// It is optimized out.
    Unavailable,
    /// It is this value, or these components of it.
    Value(Src),
    /// It is whatever the memory at this address holds, now and later.
    Address(Value),
}

/// What a source variable, or a part of one, holds from some place in the code on. It is like one
/// of Cranelift's value labels, or of LLVM's debug records.
///
/// A record is no instruction and no use of its value. No walk meets it, and it keeps nothing alive.
/// The edits of a [`Body`] keep it true:
///
/// - When its value is replaced, it has the new one. When that is removed, it is unavailable.
/// - It keeps its place when the instructions beside it move one by one, or are removed.
/// - It goes with the code that [`move_tail`](Body::move_tail) moves and a [`Copier`](crate::Copier) copies.
/// - When a construct is removed, whatever was assigned in it becomes unavailable.
///
/// So only a pass that has code run under other conditions than before, as flattening an `if` does,
/// must say so, by [`invalidate_records`](Body::invalidate_records).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DebugRecord {
    /// A `DebugLocalVariable`, or a `DebugGlobalVariable` that has left memory.
    pub variable: DebugId,
    /// The members, elements, columns and components that lead to the part, from the outside in.
    pub part: Vec<u32>,
    /// What it holds.
    pub value: DebugValue,
    /// A `DebugExpression` that is still to be applied to the value.
    pub expression: Option<DebugId>,
    /// Its line and scope. The calls that it is inlined at tell the instances of a variable apart.
    pub location: LocationId,
}

impl DebugRecord {
    /// A record for all of a variable, without a location.
    pub fn new(variable: DebugId, value: DebugValue) -> Self {
        Self { variable, part: Vec::new(), value, expression: None, location: LocationId::NONE }
    }

    /// A record for a part of what this one is about.
    pub fn of_part(&self, indices: impl IntoIterator<Item = u32>, value: DebugValue) -> Self {
        let part = self.part.iter().copied().chain(indices).collect();
        Self { part, value, ..self.clone() }
    }

    /// The value or address that it names, as it was stored.
    pub fn named(&self) -> Option<Value> {
        match self.value {
            DebugValue::Unavailable => None,
            DebugValue::Value(Src { value, .. }) | DebugValue::Address(value) => Some(value),
        }
    }

    /// Has it name another value of the same shape, or none.
    pub fn rename(&mut self, new: Option<Value>) {
        match (&mut self.value, new) {
            (DebugValue::Value(Src { value, .. }) | DebugValue::Address(value), Some(new)) => {
                *value = new;
            }
            _ => (self.value, self.expression) = (DebugValue::Unavailable, None),
        }
    }
}

/// A place where records stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    /// At the start of a region, after its phis.
    Start(Region),
    /// After an instruction other than a terminator. For a construct, after the phis of its exit.
    After(Value),
}

impl Anchor {
    /// The place that a walk has reached with this step, if records can stand there.
    #[inline]
    pub fn after(body: &Body, step: Step) -> Option<Self> {
        match step {
            Step::Enter(region) => Some(Self::Start(region)),
            Step::Instruction(inst) => {
                let op = body.op(inst);
                (op.exit().is_none() && !op.is_terminator()).then_some(Self::After(inst))
            }
            Step::Exit(construct) => Some(Self::After(construct)),
            Step::Leave(_) => None,
        }
    }
}

type List = VecDeque<DebugRecord>;

/// The records of a body, in order at each anchor.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecordLists(pub FxHashMap<Anchor, List>);

/// Debug records.
impl Body {
    /// Whether it may have any.
    #[inline]
    pub fn has_records(&self) -> bool {
        self.debug_records.is_some()
    }

    /// The records at a place, as they were stored. [`Code::settled_records`] has them as they hold now.
    pub fn records_at(&self, anchor: Anchor) -> impl Iterator<Item = &DebugRecord> {
        self.debug_records.iter().filter_map(move |lists| lists.0.get(&anchor)).flatten()
    }

    /// The place just before an instruction.
    pub fn anchor_before(&self, inst: Value) -> Anchor {
        let start = || Anchor::Start(self.region_of(inst).expect("the instruction is in a region"));
        self.previous(inst).map_or_else(start, Anchor::After)
    }

    /// The place at the end of a region, before its terminator if it has one.
    pub fn anchor_at_end(&self, region: Region) -> Anchor {
        self.anchor_at(Cursor::End(region))
    }

    /// The place of a cursor.
    pub fn anchor_at(&self, cursor: Cursor) -> Anchor {
        let (region, previous, _) = self.locate(cursor);
        previous.map_or(Anchor::Start(region), Anchor::After)
    }

    /// Adds records after those that stand at a place.
    pub fn add_records(&mut self, anchor: Anchor, records: impl IntoIterator<Item = DebugRecord>) {
        self.append_list(anchor, records.into_iter().collect());
    }

    /// Takes away the records at a place.
    pub fn take_records(&mut self, anchor: Anchor) -> VecDeque<DebugRecord> {
        self.debug_records.as_mut().and_then(|lists| lists.0.remove(&anchor)).unwrap_or_default()
    }

    /// Drops the records in a region that never runs, so that removing it makes nothing unavailable.
    #[inline]
    pub fn drop_records(&mut self, region: Region) {
        if self.has_records() {
            self.take_nested(region);
        }
    }

    /// Takes the records from a region of a construct, and has their variables be unavailable from
    /// just before that construct. Call it before the region's code is made to run under other conditions.
    #[inline]
    pub fn invalidate_records(&mut self, region: Region) {
        if let Some(construct) = self.owner(region.label()).filter(|_| self.has_records()) {
            let mut records = self.take_nested(region);
            records.iter_mut().for_each(|record| record.rename(None));
            self.append_list(self.anchor_before(construct), records);
        }
    }

    /// The anchors in a region, at any depth, in tree order.
    pub fn anchors(&self, region: Region) -> impl Iterator<Item = Anchor> {
        self.steps(region).filter_map(|step| Anchor::after(self, step))
    }

    fn take_nested(&mut self, region: Region) -> List {
        let anchors: Vec<_> = self.anchors(region).collect();
        anchors.into_iter().flat_map(|anchor| self.take_records(anchor)).collect()
    }

    /// The shorter list joins the longer, so that a run of removals is not quadratic.
    pub(crate) fn append_list(&mut self, anchor: Anchor, mut later: List) {
        if later.is_empty() {
            return;
        }
        let earlier = self.debug_records.get_or_insert_default().0.entry(anchor).or_default();
        if earlier.len() < later.len() {
            std::mem::swap(earlier, &mut later);
            later.into_iter().rev().for_each(|record| earlier.push_front(record));
        } else {
            earlier.append(&mut later);
        }
    }

    /// Leaves behind the records after an instruction that is about to leave its place.
    #[cold]
    pub(crate) fn leave_records(&mut self, inst: Value) {
        if self.region_of(inst).is_some() {
            let records = self.take_records(Anchor::After(inst));
            self.append_list(self.anchor_before(inst), records);
        }
    }

    /// Takes the records that code at a cursor must come before: "just after" means before them too.
    pub(crate) fn take_records_behind(&mut self, cursor: Cursor) -> List {
        match cursor {
            Cursor::After(_) | Cursor::Start(_) => self.take_records(self.anchor_at(cursor)),
            Cursor::Before(_) | Cursor::End(_) => List::new(),
        }
    }

    /// Whether an instruction, phi or parameter is still part of the code.
    pub(crate) fn is_in_use(&self, value: Value) -> bool {
        match self.op(value) {
            Op::Param(_) => true,
            Op::Phi(label) => {
                self.phis(label).get(self.phi_position(value)) == Some(&value)
                    && self.owner(label).is_some_and(|owner| self.region_of(owner).is_some())
            }
            _ => self.region_of(value).is_some(),
        }
    }

    /// Edits each record in place, in no useful order.
    pub(crate) fn map_records(&mut self, mut map: impl FnMut(&mut DebugRecord)) {
        self.debug_records
            .iter_mut()
            .flat_map(|lists| lists.0.values_mut())
            .flatten()
            .for_each(&mut map);
    }
}

/// Debug records.
impl Builder<'_> {
    /// Says what a source variable holds from the cursor on. The record gets the builder's location
    /// unless it has one.
    pub fn add_record(&mut self, mut record: DebugRecord) {
        let (region, previous, next) = self.locate(self.cursor);
        if record.location == LocationId::NONE {
            let beside = previous.or(next).map_or(LocationId::NONE, |inst| self.location_id(inst));
            let location = self.location.or(self.module().location(beside));
            record.location = self.module_mut().intern_location(location);
        }
        self.add_records(previous.map_or(Anchor::Start(region), Anchor::After), [record]);
        self.cursor = next.map_or(Cursor::End(region), Cursor::Before);
    }

    /// Calls `rewrite` with each record, in no useful order. If that gives others, they take its place.
    pub fn rewrite_records(
        &mut self,
        mut rewrite: impl FnMut(Code, &DebugRecord) -> Option<Vec<DebugRecord>>,
    ) {
        let Some(mut lists) = self.debug_records.take() else { return };
        for list in lists.0.values_mut() {
            for _ in 0..list.len() {
                let record = list.pop_front().expect("the list has that many");
                match rewrite(self.code(), &record) {
                    Some(others) => list.extend(others),
                    None => list.push_back(record),
                }
            }
        }
        self.debug_records = Some(lists);
    }
}

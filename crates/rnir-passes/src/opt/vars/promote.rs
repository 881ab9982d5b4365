//! `promote-vars`: loads of a variable become the values that were stored.
//!
//! ```text
//! store_deref @x, %a                %x = if %c { jump(%b) } else { jump(%a) }
//! if %c { store_deref @x, %b }  =>
//! %x = load_deref @x
//! ```
//!
//! Each load looks for the last store before it in tree order. If that store is inside a construct
//! that has ended, or a loop around the load stores too, the answer is a phi, whose jumps then ask
//! the same question. So only the phis that some load needs are ever made, and no table is copied
//! at a branch.

use rnir_ir::analysis::ancestor_in;
use rnir_ir::{AluOp, Builder, Cursor, Index, Label, LabelKind, Region, Src, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::phi_budget::over_budget;
use super::places::{PlaceAccess, PlaceId, Places, Positions, Reach};
use super::precision::flags_for;
use crate::opt::phis::simplify_phis;
use crate::opt::sweep::part_of;
use crate::opt::tree::Values;

/// A store that overlaps some place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Store {
    position: u32,
    /// Its number among the accesses.
    access: u32,
}

/// What gives a place its value at some point.
pub(super) enum ReachingDef {
    Initializer,
    /// A store to it, or to something that holds it.
    Store(Store),
    Phi(Label),
    /// Its parts have sources of their own.
    Parts,
}

/// A point in the function.
#[derive(Clone, Copy)]
pub(super) struct ProgramPoint {
    before: Value,
    position: u32,
}

impl ProgramPoint {
    pub fn of(access: &PlaceAccess) -> Self {
        Self { before: access.inst, position: access.position }
    }

    pub fn at_jump(b: &Builder, places: &Places, jump: Value) -> Self {
        let end = |region: Region| places.span(region.label()).end;
        Self { before: jump, position: b.region_of(jump).map_or(0, end) }
    }

    /// Where the phis of a loop's body or of a case take their first values from.
    pub fn on_entry(b: &Builder, places: &Places, label: Label) -> Option<Self> {
        let is_entered = matches!(b.label_kind(label), LabelKind::Body | LabelKind::Case);
        let construct = b.owner(label).filter(|_| is_entered)?;
        Some(Self { before: construct, position: places.span(b.exit(construct)).start })
    }
}

#[derive(Debug, Default)]
pub(super) struct Promoter {
    /// For each place, the stores to it, into it and over it, in tree order and end to end.
    stores: Vec<Store>,
    /// Where each place's stores end.
    ends: Vec<u32>,
    phis: FxHashMap<(Label, PlaceId), Value>,
    /// The phis in order of making. Their jumps get arguments last, when every store is whole.
    unfilled: Vec<(Value, Label, PlaceId)>,
    labels: Vec<Label>,
}

impl Promoter {
    pub fn run(&mut self, b: &mut Builder, places: &mut Places) -> bool {
        let has_work = |places: &Places| places.roots().any(|root| places[root].is_promotable());
        if has_work(places) {
            self.sort_stores(places);
            over_budget(b, places, self).into_iter().for_each(|root| places.escape(root));
        }
        if !has_work(places) {
            return false;
        }
        let places = &*places;
        let is_promoted = |place: PlaceId| places[places[place].root].is_promotable();
        let accesses = || places.accesses.iter().filter(|access| is_promoted(access.address.place));
        for access in accesses() {
            if access.is_store {
                self.widen_store(b, places, access);
            } else {
                let value = self.load(b, places, access);
                b.replace(access.inst, value);
            }
        }
        self.fill_phis(b, places);
        accesses().for_each(|access| b.remove(access.inst));
        places
            .derefs
            .iter()
            .filter(|(_, address)| is_promoted(address.place))
            .for_each(|&(deref, _)| b.remove(deref));
        b.locals_mut().retain(|&var| !places.root(var).is_none_or(is_promoted));
        self.drop_trivial_phis(b, places);
        true
    }

    /// Fills `stores` by a counting sort.
    fn sort_stores(&mut self, places: &Places) {
        let is_promoted = |place: PlaceId| places[places[place].root].is_promotable();
        let all = places.accesses.iter().zip(0..);
        let stores = all.filter(|(access, _)| access.is_store && is_promoted(access.address.place));
        self.ends.clear();
        self.ends.resize(places.len(), 0);
        for (access, _) in stores.clone() {
            for_each_overlap(places, access.address.place, &mut |place| {
                self.ends[place.index()] += 1
            });
        }
        let total =
            self.ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.stores.clear();
        self.stores.resize(total as usize, Store::default());
        for (access, number) in stores {
            for_each_overlap(places, access.address.place, &mut |place| {
                let end = &mut self.ends[place.index()];
                self.stores[*end as usize] = Store { position: access.position, access: number };
                *end += 1;
            });
        }
    }

    fn load(&mut self, b: &mut Builder, places: &Places, access: &PlaceAccess) -> Value {
        let whole = self.value_at(b, places, access.address.place, ProgramPoint::of(access));
        if access.address.reach != Reach::Component {
            return whole;
        }
        b.cursor = Cursor::Before(access.inst);
        let (ty, index) = (b.ty(access.inst), b.arg(b.arg(access.inst, 0), 1));
        let (op, srcs): (_, &[Src]) = match b.module().as_u32(index) {
            Some(lane) => (AluOp::Mov, &[Src::component(whole, lane)]),
            None => (AluOp::VectorExtract, &[b.whole(whole), b.whole(index)]),
        };
        b.alu_with(op, ty, flags_for(b.module(), places, access.address.place), srcs)
    }

    /// Makes the value of a store to some components that of the whole vector after it.
    fn widen_store(&mut self, b: &mut Builder, places: &Places, access: &PlaceAccess) {
        let (mask, is_component) =
            (b.index(access.inst, Index::WriteMask), access.address.reach == Reach::Component);
        let ty = places[access.address.place].ty;
        if !is_component && (mask == 0 || !ty.is_vector()) {
            return;
        }
        let (old, new) = (
            self.value_at(b, places, access.address.place, ProgramPoint::of(access)),
            b.arg(access.inst, 1),
        );
        b.cursor = Cursor::Before(access.inst);
        let index = is_component.then(|| b.arg(b.arg(access.inst, 0), 1));
        let lanes = |pick: &dyn Fn(u32) -> Option<u32>| -> SmallVec<[Src; 4]> {
            (0..ty.components())
                .map(|lane| {
                    pick(lane).map_or(Src::component(old, lane), |from| Src::component(new, from))
                })
                .collect()
        };
        let (op, srcs) = match index.map(|index| b.module().as_u32(index).ok_or(index)) {
            None => (AluOp::Vec, lanes(&|lane| (mask >> lane & 1 == 1).then_some(lane))),
            Some(Ok(written)) => (AluOp::Vec, lanes(&|lane| (lane == written).then_some(0))),
            Some(Err(index)) => (
                AluOp::VectorInsert,
                [old, new, index].iter().map(|&value| b.whole(value)).collect(),
            ),
        };
        let whole = b.alu_with(op, ty, flags_for(b.module(), places, access.address.place), &srcs);
        b.set_arg(access.inst, 1, whole);
    }

    fn value_at(
        &mut self,
        b: &mut Builder,
        places: &Places,
        place: PlaceId,
        point: ProgramPoint,
    ) -> Value {
        match self.source(b, places, place, point) {
            ReachingDef::Initializer => match b.module().variable(places[place].var).initializer {
                Some(whole) => part_at(b, places, whole, places[place].root, place, point),
                None => b.undef(places[place].ty),
            },
            ReachingDef::Store(store) => {
                let access = &places.accesses[store.access as usize];
                part_at(b, places, b.arg(access.inst, 1), access.address.place, place, point)
            }
            ReachingDef::Phi(label) => self.phi(b, places, place, label),
            ReachingDef::Parts => {
                let parts: Values = places[place]
                    .parts()
                    .map(|part| self.value_at(b, places, part, point))
                    .collect();
                b.cursor = Cursor::Before(point.before);
                b.construct(places[place].ty, &parts)
            }
        }
    }

    pub fn source(
        &self,
        b: &Builder,
        places: &Places,
        place: PlaceId,
        point: ProgramPoint,
    ) -> ReachingDef {
        let stored = |store: Store| places.accesses[store.access as usize].address.place;
        match self.last_write(b, places, place, point) {
            ReachingDef::Store(store) if !holds(places, stored(store), place) => ReachingDef::Parts,
            ReachingDef::Phi(_) if places[place].has_parts() => ReachingDef::Parts,
            whole => whole,
        }
    }

    /// What last wrote any of a place.
    fn last_write(
        &self,
        b: &Builder,
        places: &Places,
        place: PlaceId,
        point: ProgramPoint,
    ) -> ReachingDef {
        let start = place.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        let stores = &self.stores[start as usize..self.ends[place.index()] as usize];
        let count_before = |position| stores.partition_point(|store| store.position < position);
        let any_in = |span: Positions| {
            stores.get(count_before(span.start)).is_some_and(|store| store.position < span.end)
        };
        let mut before = count_before(point.position);
        let mut region = b.region_of(point.before).expect("the point is in a region");
        loop {
            let (label, span) = (region.label(), places.span(region.label()));
            if let Some(&last) = stores[..before].last().filter(|last| last.position >= span.start)
            {
                let inst = places.accesses[last.access as usize].inst;
                return b
                    .op(ancestor_in(b, inst, region))
                    .exit()
                    .map_or(ReachingDef::Store(last), ReachingDef::Phi);
            }
            let Some(construct) = b.owner(label) else { return ReachingDef::Initializer };
            let whole = places.span(b.exit(construct));
            let stored_earlier =
                stores[..before].last().is_some_and(|last| last.position >= whole.start);
            match b.label_kind(label) {
                LabelKind::Case if stored_earlier && !b.jumps(label).is_empty() => {
                    return ReachingDef::Phi(label);
                }
                LabelKind::Continue if stored_earlier => return ReachingDef::Phi(label),
                LabelKind::Body | LabelKind::Continue if before < stores.len() && any_in(whole) => {
                    return ReachingDef::Phi(b.regions(construct)[0].label());
                }
                _ if stored_earlier => before = count_before(whole.start),
                _ => {}
            }
            region = b.region_of(construct).expect("the construct is in a region");
        }
    }

    fn phi(&mut self, b: &mut Builder, places: &Places, place: PlaceId, label: Label) -> Value {
        *self.phis.entry((label, place)).or_insert_with(|| {
            let flags = flags_for(b.module(), places, place);
            let phi = b.push_phi(label, places[place].ty, None);
            b.set_flags(phi, flags);
            self.unfilled.push((phi, label, place));
            phi
        })
    }

    /// Gives the new phis their sources, in the order of making, which is that of the jumps' arguments.
    fn fill_phis(&mut self, b: &mut Builder, places: &Places) {
        let mut next = 0;
        while let Some(&(phi, label, place)) = self.unfilled.get(next) {
            next += 1;
            if let Some(entry) = ProgramPoint::on_entry(b, places, label) {
                let value = self.value_at(b, places, place, entry);
                b.push_arg(phi, value);
            }
            for position in 0..b.jumps(label).len() {
                let jump = b.jumps(label)[position];
                let point = ProgramPoint::at_jump(b, places, jump);
                let value = self.value_at(b, places, place, point);
                b.push_arg(jump, value);
            }
        }
    }

    /// A store on a path that leaves gives phis that choose nothing. Those of loops must go now:
    /// the sweep would learn of them only after the body.
    fn drop_trivial_phis(&mut self, b: &mut Builder, places: &Places) {
        self.phis.clear();
        self.labels.clear();
        self.labels.extend(self.unfilled.drain(..).map(|(_, label, _)| label));
        // A label's sources are all known where its construct or region ends.
        self.labels.sort_unstable_by_key(|&label| match b.label_kind(label) {
            LabelKind::Continue | LabelKind::Case => places.span(label).start,
            LabelKind::Body => {
                b.owner(label).map_or(0, |looping| places.span(b.exit(looping)).end - 1)
            }
            _ => places.span(label).end,
        });
        self.labels.dedup();
        for &label in &self.labels {
            simplify_phis(b, label);
        }
    }
}

fn for_each_overlap(places: &Places, place: PlaceId, visit: &mut impl FnMut(PlaceId)) {
    fn descend(places: &Places, place: PlaceId, visit: &mut impl FnMut(PlaceId)) {
        visit(place);
        places[place].parts().for_each(|part| descend(places, part, visit));
    }
    lineage(places, place).skip(1).for_each(&mut *visit);
    descend(places, place, visit);
}

/// A place and those that it is a part of, from the inside out.
fn lineage(places: &Places, place: PlaceId) -> impl Iterator<Item = PlaceId> {
    std::iter::successors(Some(place), |&place| Some(places[place].parent?.0))
}

fn holds(places: &Places, outer: PlaceId, inner: PlaceId) -> bool {
    lineage(places, inner).any(|place| place == outer)
}

/// The value of `inner`, given that of `outer`, which holds it.
fn part_at(
    b: &mut Builder,
    places: &Places,
    value: Value,
    outer: PlaceId,
    inner: PlaceId,
    point: ProgramPoint,
) -> Value {
    let Some((parent, index)) = places[inner].parent.filter(|_| inner != outer) else {
        return value;
    };
    let whole = part_at(b, places, value, outer, parent, point);
    b.cursor = Cursor::Before(point.before);
    part_of(b, whole, index)
}

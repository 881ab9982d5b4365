//! Reaching definitions: which store, or which label's phi, gives a place its value at some point.

use rnir_ir::analysis::ancestor_in;
use rnir_ir::{Builder, Label, LabelKind, Region, Value};

use super::places::{PlaceAccess, PlaceId, Places, Positions};

/// A store that overlaps some place.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Store {
    position: u32,
    /// Its number among the accesses.
    pub access: u32,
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
    pub before: Value,
    pub position: u32,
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
pub(super) struct ReachingDefs {
    /// For each place, the stores to it, into it and over it, in tree order and end to end.
    stores: Vec<Store>,
    /// Where each place's stores end.
    ends: Vec<u32>,
}

impl ReachingDefs {
    /// Lists the stores of each promotable place, by a counting sort.
    pub fn index(&mut self, places: &Places) {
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

    pub fn find(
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

pub(super) fn holds(places: &Places, outer: PlaceId, inner: PlaceId) -> bool {
    lineage(places, inner).any(|place| place == outer)
}

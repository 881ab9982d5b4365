//! Finds the variables that are better left in memory, because their phis would far outgrow the code.
//!
//! A switch of N cases that each change one of N variables has N stores. Promoted, it has N phis of
//! N arguments each. Few functions can come near that, which the scan tells at once. For the others,
//! the search for reaching definitions is run without making anything, and counts the arguments of each variable.

use rnir_ir::{Builder, Index, Label};
use rustc_hash::FxHashSet;

use super::places::{PlaceAccess, PlaceId, Places, Reach};
use super::reaching::{ProgramPoint, ReachingDef, ReachingDefs};

/// The phi arguments that a variable may have for each of its loads and stores.
const PER_ACCESS: u64 = 32;
/// Those that all variables together may have beyond that.
const SPARE: u64 = 1 << 11;

/// The variables to leave in memory. There are none unless the spare arguments run out, and then
/// they are all that needed any, so that a second run decides the same.
pub(super) fn over_budget(b: &Builder, places: &Places, defs: &ReachingDefs) -> Vec<PlaceId> {
    let allowed = |accesses: usize| PER_ACCESS * accesses as u64;
    if places.most_phi_arguments() <= SPARE + allowed(places.accesses.len()) {
        return Vec::new();
    }
    let root_of = |access: &&PlaceAccess| places[access.address.place].root;
    let mut accesses: Vec<_> =
        places.accesses.iter().filter(|access| places[root_of(access)].is_promotable()).collect();
    accesses.sort_by_key(root_of);
    let (mut spare, mut dear) = (Some(SPARE), Vec::new());
    for group in accesses.chunk_by(|a, b| root_of(a) == root_of(b)) {
        let own = allowed(group.len());
        let mut count = Count::new(b, places, defs);
        let excess = count.up_to(group, own + spare.unwrap_or(0)).saturating_sub(own);
        if excess > 0 {
            spare = spare.and_then(|spare| spare.checked_sub(excess));
            dear.push(root_of(&group[0]));
        }
    }
    if spare.is_some() { Vec::new() } else { dear }
}

/// The phi arguments of one variable.
struct Count<'a> {
    b: &'a Builder<'a>,
    places: &'a Places,
    defs: &'a ReachingDefs,
    arguments: u64,
    phis: FxHashSet<(Label, PlaceId)>,
    unfilled: Vec<(Label, PlaceId)>,
}

impl<'a> Count<'a> {
    fn new(b: &'a Builder<'a>, places: &'a Places, defs: &'a ReachingDefs) -> Self {
        Self { b, places, defs, arguments: 0, phis: FxHashSet::default(), unfilled: Vec::new() }
    }

    /// Counts until all are found, or there are more than `limit`.
    fn up_to(&mut self, accesses: &[&PlaceAccess], limit: u64) -> u64 {
        let (b, places) = (self.b, self.places);
        for access in accesses {
            // A store to some components reads the others.
            let is_partial = access.address.reach == Reach::Component
                || b.index(access.inst, Index::WriteMask) != 0;
            if !access.is_store || is_partial {
                self.read(access.address.place, ProgramPoint::of(access));
            }
        }
        while let Some((label, place)) = self.unfilled.pop().filter(|_| self.arguments <= limit) {
            let jumps = b.jumps(label).iter().map(|&jump| ProgramPoint::at_jump(b, places, jump));
            ProgramPoint::on_entry(b, places, label)
                .into_iter()
                .chain(jumps)
                .for_each(|at| self.read(place, at));
        }
        self.arguments
    }

    fn read(&mut self, place: PlaceId, point: ProgramPoint) {
        match self.defs.find(self.b, self.places, place, point) {
            ReachingDef::Initializer | ReachingDef::Store(_) => {}
            ReachingDef::Phi(label) => {
                if self.phis.insert((label, place)) {
                    self.arguments += 1 + self.b.jumps(label).len() as u64;
                    self.unfilled.push((label, place));
                }
            }
            ReachingDef::Parts => {
                self.places[place].parts().for_each(|part| self.read(part, point))
            }
        }
    }
}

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

use rnir_ir::{AluOp, Builder, Cursor, Index, Label, LabelKind, Src, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::phi_budget::over_budget;
use super::places::{PlaceAccess, PlaceId, Places, Reach};
use super::precision::flags_for;
use super::reaching::{ProgramPoint, ReachingDef, ReachingDefs};
use super::records::Promotion;
use crate::opt::phis::simplify_phis;
use crate::opt::sweep::part_of;
use crate::opt::tree::Values;

#[derive(Debug, Default)]
pub(super) struct Promoter {
    defs: ReachingDefs,
    phis: FxHashMap<(Label, PlaceId), Value>,
    /// The phis in order of making. Their jumps get arguments last, when every store is whole.
    unfilled: Vec<(Value, Label, PlaceId)>,
    labels: Vec<Label>,
}

impl Promoter {
    pub fn run(&mut self, b: &mut Builder, places: &mut Places) -> bool {
        let has_work = |places: &Places| places.roots().any(|root| places[root].is_promotable());
        if has_work(places) {
            self.defs.index(places);
            over_budget(b, places, &self.defs).into_iter().for_each(|root| places.escape(root));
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
        if b.module().has_debug_info() {
            Promotion { places, defs: &self.defs, phis: &self.phis, made: &self.unfilled }
                .describe(b);
        }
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
        match self.defs.find(b, places, place, point) {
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

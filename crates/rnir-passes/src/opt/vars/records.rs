//! Keeps the debug records of variables true as the variables are split and promoted.
//!
//! ```text
//! debug_address !x, @x
//! store_deref @x, %a        =>    debug_value !x, none
//! store_deref @x[1], %b           debug_value !x, %a
//!                                 debug_value !x[1], %b
//! ```

use rnir_ir::{
    AluOp, Anchor, Builder, DebugId, DebugOp, DebugOperand, DebugRecord, DebugValue, Label,
    LocationId, Modes, Module, Op, Value, Var,
};
use rustc_hash::FxHashMap;

use super::places::{PlaceAccess, PlaceId, Places, Reach};
use super::reaching::{ProgramPoint, ReachingDef, ReachingDefs, holds};

/// Declares at the function's start the source globals whose variables are about to go.
pub(super) fn declare_globals(b: &mut Builder, places: &Places, goes: impl Fn(PlaceId) -> bool) {
    const VARIABLE: usize = 7;
    let module = b.module();
    let declare = |id: DebugId| {
        let DebugOperand::Variable(var) = *module.debug_node(id).operands.get(VARIABLE)? else {
            return None;
        };
        let is_private = module.variable(var).mode() != Modes::FUNCTION;
        (is_private && goes(places.root(var)?))
            .then(|| DebugRecord::new(id, DebugValue::Address(var.into())))
    };
    let mut records: Vec<_> =
        module.debug_nodes_of(DebugOp::GLOBAL_VARIABLE).filter_map(declare).collect();
    let start = Anchor::Start(b.root());
    records.extend(b.take_records(start));
    b.add_records(start, records);
}

/// The place that a record gives the address of.
fn declared_place(
    b: &rnir_ir::Body,
    places: &Places,
    record: &DebugRecord,
) -> Option<(PlaceId, Reach)> {
    let DebugValue::Address(address) = record.value else { return None };
    places.place_of(b.resolve(address)).map(|address| (address.place, address.reach))
}

/// The indices from a place down to one that it holds.
fn indices(places: &Places, outer: PlaceId, mut inner: PlaceId) -> Vec<u32> {
    let mut indices = Vec::new();
    while let Some((parent, index)) = places[inner].parent.filter(|_| inner != outer) {
        indices.push(index);
        inner = parent;
    }
    indices.reverse();
    indices
}

/// Declares each part of a place that is split at the variable that it has become.
pub(super) fn split(
    b: &mut Builder,
    places: &Places,
    parts: impl Fn(PlaceId) -> Option<Vec<(PlaceId, Var)>>,
) {
    b.rewrite_records(|code, record| {
        let (whole, Reach::Whole) = declared_place(&code, places, record)? else { return None };
        let declare = |(part, var): (PlaceId, Var)| {
            record.of_part(indices(places, whole, part), DebugValue::Address(var.into()))
        };
        Some(parts(whole)?.into_iter().map(declare).collect())
    });
}

/// The promotion of a function's variables, once every phi is made and no access is removed yet.
pub(super) struct Promotion<'a> {
    pub places: &'a Places,
    pub defs: &'a ReachingDefs,
    pub phis: &'a FxHashMap<(Label, PlaceId), Value>,
    /// The same phis, in the order of their making.
    pub made: &'a [(Value, Label, PlaceId)],
}

/// The source variables in each root, by the call that they were inlined at. A variable that is
/// passed by reference has one for each call, and each holds only within its own.
type Declared = FxHashMap<PlaceId, FxHashMap<Option<DebugId>, Vec<(PlaceId, DebugRecord)>>>;

impl Promotion<'_> {
    pub fn describe(&self, b: &mut Builder) {
        let places = self.places;
        declare_globals(b, places, |root| places[root].is_promotable());
        let declared = self.replace_declarations(b);
        for &(phi, label, place) in self.made {
            let Some(construct) = b.owner(label) else { continue };
            let value = DebugValue::Value(b.whole(phi));
            let mut records = self.assignment(b, &declared, construct, place, None, value);
            let anchor = b.label_region(label).map_or(Anchor::After(construct), Anchor::Start);
            records.extend(b.take_records(anchor));
            b.add_records(anchor, records);
        }
        for store in places.accesses.iter().filter(|access| access.is_store) {
            if declared.contains_key(&places[store.address.place].root) {
                let (lane, value) = stored(b, store);
                let records =
                    self.assignment(b, &declared, store.inst, store.address.place, lane, value);
                let anchor = b.anchor_before(store.inst);
                b.add_records(anchor, records);
            }
        }
    }

    /// Turns each declaration of a promoted place into what the place holds there.
    fn replace_declarations(&self, b: &mut Builder) -> Declared {
        let (places, mut declared) = (self.places, Declared::default());
        let (mut accesses, mut position) = (places.accesses.iter().peekable(), 0);
        for anchor in b.anchors(b.root()).collect::<Vec<_>>() {
            if let Some(access) = accesses.next_if(|access| anchor == Anchor::After(access.inst)) {
                position = access.position + 1;
            }
            let mut records = Vec::new();
            for record in b.take_records(anchor) {
                let place = declared_place(b, places, &record);
                match place.filter(|&(place, _)| places[places[place].root].is_promotable()) {
                    Some((place, Reach::Whole)) => {
                        let next = match anchor {
                            Anchor::Start(region) => b.first(region),
                            Anchor::After(inst) => b.next(inst),
                        };
                        let point =
                            ProgramPoint { before: next.expect("a terminator follows"), position };
                        self.contents(b, &record, place, point, &mut records);
                        let call = b.module().location(record.location).inlined_at;
                        declared
                            .entry(places[place].root)
                            .or_default()
                            .entry(call)
                            .or_default()
                            .push((place, record));
                    }
                    Some(_) => records.push(record.of_part([], DebugValue::Unavailable)),
                    None => records.push(record),
                }
            }
            b.add_records(anchor, records);
        }
        declared
    }

    /// Describes what a place holds at a point, as far as values exist for that.
    fn contents(
        &self,
        b: &mut Builder,
        record: &DebugRecord,
        place: PlaceId,
        point: ProgramPoint,
        out: &mut Vec<DebugRecord>,
    ) {
        let places = self.places;
        let value = match self.defs.find(b, places, place, point) {
            ReachingDef::Initializer => {
                let whole = b.module().variable(places[place].var).initializer;
                let part = |whole, &index: &u32| b.module_mut().constant_part(whole, index);
                whole.filter(|whole| whole.is_constant()).and_then(|whole| {
                    indices(places, places[place].root, place).iter().try_fold(whole, part)
                })
            }
            ReachingDef::Store(store) => {
                let store = &places.accesses[store.access as usize];
                (store.address.place == place).then(|| b.arg(store.inst, 1))
            }
            ReachingDef::Phi(label) => self.phis.get(&(label, place)).copied(),
            ReachingDef::Parts => {
                for (part, index) in places[place].parts().zip(0..) {
                    self.contents(b, &record.of_part([index], record.value), part, point, out);
                }
                return;
            }
        };
        out.push(record.of_part(
            [],
            value.map_or(DebugValue::Unavailable, |value| DebugValue::Value(b.whole(value))),
        ));
    }

    /// The records for a place, or one component of it, getting a value at an instruction.
    fn assignment(
        &self,
        b: &Builder,
        declared: &Declared,
        at: Value,
        place: PlaceId,
        lane: Option<u32>,
        value: DebugValue,
    ) -> Vec<DebugRecord> {
        let (places, module) = (self.places, b.module());
        let Some(by_call) = declared.get(&places[place].root) else { return Vec::new() };
        let location = module.location(b.location_id(at));
        let mut calls: Vec<_> = match location.scope {
            Some(_) => module.inlined_calls(location).map(Some).chain([None]).collect(),
            None => by_call.keys().copied().collect(),
        };
        calls.sort_unstable();
        let candidates = calls.iter().filter_map(|call| by_call.get(call)).flatten();
        let describe = |(whole, declaration): &(PlaceId, DebugRecord)| {
            let mut record = if holds(places, *whole, place) {
                declaration.of_part(indices(places, *whole, place).into_iter().chain(lane), value)
            } else {
                holds(places, place, *whole)
                    .then(|| declaration.of_part([], DebugValue::Unavailable))?
            };
            if is_same_instance(module, record.location, b.location_id(at)) {
                record.location = b.location_id(at);
            }
            Some(record)
        };
        candidates.filter_map(describe).collect()
    }
}

fn is_same_instance(module: &Module, declaration: LocationId, assignment: LocationId) -> bool {
    let [declaration, assignment] = [declaration, assignment].map(|id| module.location(id));
    declaration.scope.is_some()
        && assignment.scope.is_some()
        && declaration.inlined_at == assignment.inlined_at
}

/// The one component that a store changes, if it is known, and the new value. The promoter has
/// made such a store's value a `vec` of the whole.
fn stored(b: &Builder, store: &PlaceAccess) -> (Option<u32>, DebugValue) {
    let (address, value) = (b.arg(store.inst, 0), b.arg(store.inst, 1));
    let is_component =
        store.address.reach == Reach::Component && matches!(b.op(value), Op::Alu(AluOp::Vec, _));
    let lane = is_component.then(|| b.module().as_u32(b.arg(address, 1))).flatten();
    (lane, DebugValue::Value(lane.map_or(b.whole(value), |lane| b.src(value, lane as usize))))
}

//! `split-vars`: a variable becomes one for each of its parts.
//!
//! ```text
//! var @s: struct { f32, [f32; 8] }        var @s0: f32    var @s1: [f32; 8]
//! %a = deref_struct @s, 1           =>    %e = deref_array @s1, %i
//! %e = deref_array %a, %i
//! ```
//!
//! A load or store of the whole becomes one for each part. What is indexed dynamically stays in one
//! piece, and the parts beside it can then be promoted.

use rnir_ir::{Builder, Constant, Cursor, Qualifiers, Value, Var};

use super::places::{Place, PlaceId, Places, Reach};
use super::precision::is_relaxed;
use super::records;
use crate::opt::tree::Values;

/// How far to split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Split {
    Everything,
    /// Only as far as it sets promotable parts free.
    AroundPinned,
}

/// What became of a place.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Unchanged,
    Split,
    Variable(Var),
}

pub(super) fn split(b: &mut Builder, places: &Places, how: Split) -> bool {
    let splits = |place: &Place| {
        !place.is_pinned && place.has_parts() && (place.holds_pinned || how == Split::Everything)
    };
    let can_split = |b: &Builder, root: PlaceId| {
        let initializer = b.module().variable(places[root].var).initializer;
        splits(&places[root]) && initializer.is_none_or(|value| has_known_parts(b, value))
    };
    let mut pending: Vec<_> = places
        .roots()
        .filter(|&root| can_split(b, root))
        .map(|root| (root, b.module().variable(places[root].var).initializer))
        .collect();
    if pending.is_empty() {
        return false;
    }
    let mut fates = vec![Fate::Unchanged; places.len()];
    pending.reverse();
    while let Some((id, initializer)) = pending.pop() {
        let place = &places[id];
        fates[id.index()] = if splits(place) {
            let start = pending.len();
            for (index, part) in place.parts().enumerate() {
                pending.push((
                    part,
                    initializer.and_then(|whole| b.module_mut().constant_part(whole, index as u32)),
                ));
            }
            pending[start..].reverse();
            Fate::Split
        } else {
            let whole = b.module().variable(place.var);
            let mut variable = whole.clone().retyped(place.ty, whole.mode());
            variable.initializer = initializer;
            let is_relaxed = is_relaxed(b.module(), places, id);
            variable.attributes.qualifiers.set(Qualifiers::RELAXED_PRECISION, is_relaxed);
            Fate::Variable(b.declare(variable))
        };
    }

    let is_split = |place: PlaceId| matches!(fates[place.index()], Fate::Split);
    if b.module().has_debug_info() {
        records::declare_globals(b, places, is_split);
        records::split(b, places, |place| {
            is_split(place).then(|| variables_in(places, &fates, place))
        });
    }
    for access in places.accesses.iter().filter(|access| is_split(access.address.place)) {
        b.cursor = Cursor::Before(access.inst);
        if access.is_store {
            store_parts(b, places, &fates, access.address.place, b.arg(access.inst, 1));
            b.remove(access.inst);
        } else {
            let value = load_parts(b, places, &fates, access.address.place);
            b.replace_and_remove(access.inst, value);
        }
    }
    for &(deref, address) in
        places.derefs.iter().filter(|(_, address)| address.reach == Reach::Whole)
    {
        match fates[address.place.index()] {
            Fate::Variable(var) => b.replace_and_remove(deref, var.into()),
            Fate::Split => b.remove(deref),
            Fate::Unchanged => {}
        }
    }
    b.locals_mut().retain(|&var| !places.root(var).is_some_and(is_split));
    true
}

/// The variables that a place has become, each with its part.
fn variables_in(places: &Places, fates: &[Fate], place: PlaceId) -> Vec<(PlaceId, Var)> {
    match fates[place.index()] {
        Fate::Variable(var) => vec![(place, var)],
        _ => places[place].parts().flat_map(|part| variables_in(places, fates, part)).collect(),
    }
}

fn has_known_parts(b: &Builder, value: Value) -> bool {
    let module = b.module();
    module.as_constant(value).is_some_and(|constant| !matches!(constant, Constant::Operation(..)))
        && !module.is_open(value)
}

fn store_parts(b: &mut Builder, places: &Places, fates: &[Fate], place: PlaceId, value: Value) {
    if let Fate::Variable(var) = fates[place.index()] {
        b.store(var, value);
        return;
    }
    for (index, part) in places[place].parts().enumerate() {
        let value = b.extract(value, index as u32);
        store_parts(b, places, fates, part, value);
    }
}

fn load_parts(b: &mut Builder, places: &Places, fates: &[Fate], place: PlaceId) -> Value {
    if let Fate::Variable(var) = fates[place.index()] {
        return b.load(var);
    }
    let parts: Values =
        places[place].parts().map(|part| load_parts(b, places, fates, part)).collect();
    b.construct(places[place].ty, &parts)
}

//! The precision of a variable's parts, which whatever takes their place must keep.

use rnir_ir::{Flags, Module, Qualifiers};

use super::places::{PlaceId, Places};

/// Whether a place is declared with RelaxedPrecision, as a variable or as a member of a struct.
pub(super) fn is_relaxed(module: &Module, places: &Places, mut place: PlaceId) -> bool {
    if module.as_struct(places[place].ty).is_some() {
        return false;
    }
    // A member's own declaration decides, whatever is around its struct.
    while let Some((parent, index)) = places[place].parent {
        if let Some(definition) = module.as_struct(places[parent].ty) {
            let qualifiers = definition.members[index as usize].attributes.qualifiers;
            return qualifiers.contains(Qualifiers::RELAXED_PRECISION);
        }
        place = parent;
    }
    module.variable(places[place].var).attributes.qualifiers.contains(Qualifiers::RELAXED_PRECISION)
}

/// The flags for a phi or a move that holds the value of a place.
pub(super) fn flags_for(module: &Module, places: &Places, place: PlaceId) -> Flags {
    if is_relaxed(module, places, place) { Flags::RELAXED_PRECISION } else { Flags::empty() }
}

//! Opcodes that move or test components without arithmetic.

use super::{Evaluated, IntoOutcome, operands};
use crate::{Lanes, Type};

pub(super) fn gather(result: Type, sources: &[Lanes]) -> Evaluated {
    Evaluated::from_fn(result, &|lane| sources[lane].get(0).outcome())
}

pub(super) fn extract(result: Type, sources: &[Lanes]) -> Evaluated {
    let [vector, index] = operands(sources);
    Evaluated::from_fn(result, &|_| position(vector, index).map(|at| vector.get(at)).outcome())
}

pub(super) fn insert(result: Type, sources: &[Lanes]) -> Evaluated {
    let [vector, component, index] = operands(sources);
    let at = position(vector, index);
    Evaluated::from_fn(result, &|lane| {
        (if at == Some(lane) { component.get(0) } else { vector.get(lane) }).unless(at.is_none())
    })
}

fn position(vector: &Lanes, index: &Lanes) -> Option<usize> {
    usize::try_from(index.get(0)).ok().filter(|&at| at < vector.count())
}

pub(super) fn bitcast(result: Type, sources: &[Lanes]) -> Evaluated {
    let [source] = operands(sources);
    let (from, to) = (source.ty().bits() as usize, result.bits() as usize);
    Evaluated::from_fn(result, &|lane| {
        let piece = |offset: usize| {
            let bit = lane * to + offset;
            source.get(bit / from) >> (bit % from) << offset
        };
        (0..to).step_by(from).fold(0, |bits, offset| bits | piece(offset)).outcome()
    })
}

pub(super) fn any(result: Type, sources: &[Lanes]) -> Evaluated {
    Evaluated::from_fn(result, &|_| sources[0].as_slice().contains(&1).outcome())
}

pub(super) fn all(result: Type, sources: &[Lanes]) -> Evaluated {
    Evaluated::from_fn(result, &|_| (!sources[0].as_slice().contains(&0)).outcome())
}

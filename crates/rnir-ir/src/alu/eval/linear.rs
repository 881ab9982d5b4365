//! Geometry and matrices, by the formulas in the GLSL.std.450 specification.

use smallvec::SmallVec;

use super::{Evaluated, Float, IntoOutcome, operands};
use crate::{Lanes, Type};

fn floats(result: Type, lane: impl Fn(usize) -> Float) -> Evaluated {
    Evaluated::from_fn(result, &|index| lane(index).outcome())
}

fn sum(count: usize, term: impl Fn(usize) -> Float) -> Float {
    (1..count).fold(term(0), |sum, index| sum + term(index))
}

fn inner(a: &Lanes, b: &Lanes) -> Float {
    sum(a.count(), |lane| Float::of(a, lane) * Float::of(b, lane))
}

/// A scalar's length is exact, where its square may overflow.
fn norm(a: &Lanes) -> Float {
    if a.count() == 1 { Float::of(a, 0).abs() } else { inner(a, a).sqrt() }
}

fn rows(matrix: Type) -> usize {
    matrix.components() as usize
}

/// An element of a matrix, or of a vector taken as one column.
fn element(matrix: &Lanes, column: usize, row: usize) -> Float {
    Float::of(matrix, column * rows(matrix.ty()) + row)
}

pub(super) fn dot(result: Type, sources: &[Lanes]) -> Evaluated {
    floats(result, |_| inner(&sources[0], &sources[1]))
}

pub(super) fn length(result: Type, sources: &[Lanes]) -> Evaluated {
    floats(result, |_| norm(&sources[0]))
}

pub(super) fn distance(result: Type, sources: &[Lanes]) -> Evaluated {
    let [a, b] = operands(sources);
    length(result, &[floats(a.ty(), |lane| Float::of(a, lane) - Float::of(b, lane)).value])
}

pub(super) fn cross(result: Type, sources: &[Lanes]) -> Evaluated {
    let [a, b] = operands(sources);
    let term = |i: usize, j: usize| Float::of(a, i % 3) * Float::of(b, j % 3);
    floats(result, |lane| term(lane + 1, lane + 2) - term(lane + 2, lane + 1))
}

pub(super) fn normalize(result: Type, sources: &[Lanes]) -> Evaluated {
    let [a] = operands(sources);
    let length = norm(a);
    Evaluated::from_fn(result, &|lane| (Float::of(a, lane) / length).unless(length == 0.0))
}

pub(super) fn face_forward(result: Type, sources: &[Lanes]) -> Evaluated {
    let [normal, incident, reference] = operands(sources);
    let faces = inner(reference, incident) < 0.0;
    floats(result, |lane| if faces { Float::of(normal, lane) } else { -Float::of(normal, lane) })
}

pub(super) fn reflect(result: Type, sources: &[Lanes]) -> Evaluated {
    let [incident, normal] = operands(sources);
    let cosine = inner(normal, incident);
    floats(result, |lane| Float::of(incident, lane) - (cosine + cosine) * Float::of(normal, lane))
}

pub(super) fn refract(result: Type, sources: &[Lanes]) -> Evaluated {
    let [incident, normal, eta] = operands(sources);
    let cosine = inner(normal, incident);
    let (eta, one) = (cosine.like(eta.float(0)), cosine.like(1.0));
    let k = one - eta * eta * (one - cosine * cosine);
    floats(result, |lane| {
        if k < 0.0 {
            return k.like(0.0);
        }
        eta * Float::of(incident, lane) - (eta * cosine + k.sqrt()) * Float::of(normal, lane)
    })
}

/// Some rows or columns of a matrix, in order.
type Lines = SmallVec<[usize; 4]>;

fn without(lines: &[usize], line: usize) -> Lines {
    lines.iter().copied().filter(|&other| other != line).collect()
}

fn alternate(position: usize, term: Float) -> Float {
    if position.is_multiple_of(2) { term } else { -term }
}

/// The determinant of part of a matrix, expanded along its first column.
fn minor(matrix: &Lanes, columns: &[usize], rows: &[usize]) -> Float {
    sum(rows.len(), |index| {
        let lead = element(matrix, columns[0], rows[index]);
        match &columns[1..] {
            [] => lead,
            rest => alternate(index, lead * minor(matrix, rest, &without(rows, rows[index]))),
        }
    })
}

pub(super) fn determinant(result: Type, sources: &[Lanes]) -> Evaluated {
    let all: Lines = (0..rows(sources[0].ty())).collect();
    floats(result, |_| minor(&sources[0], &all, &all))
}

pub(super) fn inverse(result: Type, sources: &[Lanes]) -> Evaluated {
    let [matrix] = operands(sources);
    let all: Lines = (0..rows(result)).collect();
    let determinant = minor(matrix, &all, &all);
    let scale = Float::new(1.0, result.bits()) / determinant;
    Evaluated::from_fn(result, &|lane| {
        let (column, row) = (lane / all.len(), lane % all.len());
        let cofactor = minor(matrix, &without(&all, row), &without(&all, column));
        (alternate(column + row, cofactor) * scale).unless(determinant == 0.0)
    })
}

pub(super) fn scale(result: Type, sources: &[Lanes]) -> Evaluated {
    floats(result, |lane| Float::of(&sources[0], lane) * Float::of(&sources[1], 0))
}

pub(super) fn product(result: Type, sources: &[Lanes]) -> Evaluated {
    let [left, right] = operands(sources);
    floats(result, |lane| {
        let (column, row) = (lane / rows(result), lane % rows(result));
        sum(rows(right.ty()), |k| element(left, k, row) * element(right, column, k))
    })
}

pub(super) fn row_product(result: Type, sources: &[Lanes]) -> Evaluated {
    let [vector, matrix] = operands(sources);
    floats(result, |column| {
        sum(vector.count(), |row| Float::of(vector, row) * element(matrix, column, row))
    })
}

pub(super) fn outer_product(result: Type, sources: &[Lanes]) -> Evaluated {
    let ([column, row], rows) = (operands(sources), rows(result));
    floats(result, |lane| Float::of(column, lane % rows) * Float::of(row, lane / rows))
}

pub(super) fn transpose(result: Type, sources: &[Lanes]) -> Evaluated {
    floats(result, |lane| element(&sources[0], lane % rows(result), lane / rows(result)))
}

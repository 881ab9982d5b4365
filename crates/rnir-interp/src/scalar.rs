//! Values as the interpreter holds them: flat lists of scalars, each of which may be undefined.

use std::num::NonZeroU32;

use rnir_ir::{AluOp, Lanes, Type};

/// The mark of an undefined scalar, which numbers the instruction that it comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin(NonZeroU32);

impl Origin {
    /// An undef or fresh memory, which no instruction has touched yet.
    pub const UNINITIALIZED: Self = Self(NonZeroU32::MAX);

    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A number, an address or a handle. Bits above its size are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub bits: u64,
    pub undefined: Option<Origin>,
}

/// The scalars of any value, in order. Matrices list their columns in turn.
pub(crate) type Data = Vec<Scalar>;

impl Scalar {
    pub const UNINITIALIZED: Self = Self::undefined(Origin::UNINITIALIZED);

    #[inline]
    pub const fn new(bits: u64) -> Self {
        Self { bits, undefined: None }
    }

    pub const fn undefined(origin: Origin) -> Self {
        Self { bits: 0, undefined: Some(origin) }
    }

    #[inline]
    pub fn defined(self) -> Option<u64> {
        self.undefined.is_none().then_some(self.bits)
    }

    /// This scalar, which is also undefined if what it depends on is.
    pub fn after(self, dependency: Option<Origin>) -> Self {
        Self { undefined: dependency.or(self.undefined), ..self }
    }

    pub fn signed(self, ty: Type) -> i64 {
        Lanes::splat(ty.component(), self.bits).signed(0)
    }
}

pub(crate) fn first_undefined(scalars: &[Scalar]) -> Option<Origin> {
    scalars.iter().find_map(|scalar| scalar.undefined)
}

pub(crate) fn all_after(mut data: Data, dependency: Option<Origin>) -> Data {
    data.iter_mut().for_each(|scalar| *scalar = scalar.after(dependency));
    data
}

/// Drops the bits that do not fit the type, from scalars that were given or stored as another.
pub(crate) fn truncate(data: &mut [Scalar], ty: Type) {
    data.iter_mut().for_each(|scalar| scalar.bits &= u64::MAX >> (64 - ty.bits()));
}

pub(crate) fn lanes(ty: Type, scalars: &[Scalar]) -> Lanes {
    Lanes::new(ty, scalars.iter().map(|scalar| scalar.bits))
}

pub(crate) fn data(lanes: &Lanes) -> Data {
    lanes.as_slice().iter().copied().map(Scalar::new).collect()
}

/// Computes an ALU operation. A component is undefined if one that it depends on is, or else, with
/// the mark that `origin` gives, if the operation is undefined there.
pub(crate) fn alu(
    op: AluOp,
    ty: Type,
    sources: &[(Type, &[Scalar])],
    mut origin: impl FnMut() -> Origin,
) -> Data {
    let operands: Vec<_> = sources.iter().map(|&(ty, scalars)| lanes(ty, scalars)).collect();
    let evaluated = op.evaluate(ty, &operands);
    let mut result = data(&evaluated.value);
    let tainted = sources.iter().find_map(|(_, scalars)| first_undefined(scalars));
    if tainted.is_some() || evaluated.undefined != 0 {
        for (lane, scalar) in result.iter_mut().enumerate() {
            let inherited = tainted.and_then(|any| inherited(op, ty, sources, lane, any));
            let own = evaluated.undefined >> lane & 1 == 1;
            scalar.undefined = inherited.or_else(|| own.then(&mut origin));
        }
    }
    result
}

/// What makes one lane of a result undefined, where `any` is some undefined scalar of the sources.
fn inherited(
    op: AluOp,
    ty: Type,
    sources: &[(Type, &[Scalar])],
    lane: usize,
    any: Origin,
) -> Option<Origin> {
    let at = |source: usize, lane: usize| {
        let scalars = sources[source].1;
        scalars[lane.min(scalars.len() - 1)]
    };
    let either_is = |bits| (0..2).any(|source| at(source, lane).defined() == Some(bits));
    let chosen = |by: Scalar, choice: Scalar| choice.after(by.undefined).undefined;
    match op {
        AluOp::Iand | AluOp::Imul if either_is(0) => None,
        AluOp::Ior if either_is(u64::MAX >> (64 - ty.bits())) => None,
        AluOp::Vec => at(lane, 0).undefined,
        AluOp::Bcsel => chosen(at(0, lane), at(2 - at(0, lane).bits as usize, lane)),
        AluOp::VectorExtract => chosen(at(1, 0), at(0, at(1, 0).bits as usize)),
        AluOp::VectorInsert => {
            chosen(at(2, 0), at(usize::from(at(2, 0).bits == lane as u64), lane))
        }
        AluOp::Bitcast => {
            let (from, to) = (sources[0].0.bits() as usize, ty.bits() as usize);
            first_undefined(&sources[0].1[lane * to / from..((lane + 1) * to).div_ceil(from)])
        }
        _ if op.is_per_component() => {
            (0..sources.len()).find_map(|source| at(source, lane).undefined)
        }
        _ => Some(any),
    }
}

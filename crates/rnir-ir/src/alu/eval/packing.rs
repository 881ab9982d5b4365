//! Vectors of floats as equal fields of a 32-bit word.

use super::{Evaluated, Float, Integer, IntoOutcome, Outcome};
use crate::alu::lanes::low_bits;
use crate::{Lanes, Type, float_from_bits};

pub(super) fn pack_snorm(result: Type, sources: &[Lanes]) -> Evaluated {
    pack(result, &sources[0], |x, bits| normalized(x, -1.0, bits - 1))
}

pub(super) fn pack_unorm(result: Type, sources: &[Lanes]) -> Evaluated {
    pack(result, &sources[0], |x, bits| normalized(x, 0.0, bits))
}

pub(super) fn pack_half(result: Type, sources: &[Lanes]) -> Evaluated {
    pack(result, &sources[0], |x, bits| Float::new(x.value(), bits).outcome())
}

pub(super) fn unpack_snorm(result: Type, sources: &[Lanes]) -> Evaluated {
    unpack(result, &sources[0], |field| (field.s as f64 / (field.mask() / 2) as f64).max(-1.0))
}

pub(super) fn unpack_unorm(result: Type, sources: &[Lanes]) -> Evaluated {
    unpack(result, &sources[0], |field| field.u as f64 / field.mask() as f64)
}

pub(super) fn unpack_half(result: Type, sources: &[Lanes]) -> Evaluated {
    unpack(result, &sources[0], |field| float_from_bits(field.u, field.bits))
}

/// `x` from `low` to 1 in steps, where 1 sets `bits` bits.
fn normalized(x: Float, low: f64, bits: u32) -> Outcome {
    let scaled = x.max(x.like(low)).min(x.like(1.0)) * x.like(low_bits(bits) as f64);
    (libm::rint(scaled.value()) as i64).unless(x.is_nan())
}

fn pack(result: Type, source: &Lanes, encode: fn(Float, u32) -> Outcome) -> Evaluated {
    let bits = 32 / source.ty().components();
    Evaluated::from_fn(result, &|_| {
        let fields = (0..source.count()).rev().map(|lane| encode(Float::of(source, lane), bits));
        fields.fold(0u64.outcome(), |word, field| {
            (word.bits << bits | field.bits & low_bits(bits))
                .unless(word.undefined || field.undefined)
        })
    })
}

fn unpack(result: Type, source: &Lanes, decode: fn(Integer) -> f64) -> Evaluated {
    let bits = 32 / result.components();
    Evaluated::from_fn(result, &|lane| {
        let field = Integer::new(source.get(0) >> (lane as u32 * bits), bits);
        Float::new(decode(field), 32).outcome()
    })
}

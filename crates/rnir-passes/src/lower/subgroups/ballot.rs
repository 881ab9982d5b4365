//! Ballots as the words that the target has.

use rnir_ir::spv::BuiltIn;
use rnir_ir::{Builder, Intrinsic, Type, Value, nest};

use crate::lower::support::gather;

/// A bit for each invocation, from the low word on.
pub struct Ballot(pub Vec<Value>);

pub fn own_lane(b: &mut Builder) -> Value {
    b.load_system_value(BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID, 0, Type::U32)
}

impl Ballot {
    pub fn of(b: &mut Builder, condition: Value, words: u32) -> Self {
        let ballot =
            b.intrinsic(Intrinsic::Ballot, Type::U32.with_components(words), &[condition], &[]);
        Self::from_value(b, ballot, words)
    }

    pub fn from_value(b: &mut Builder, value: Value, words: u32) -> Self {
        Self((0..words).map(|word| b.channel(value, word)).collect())
    }

    /// The four words that SPIR-V has, or the two of a 64-bit mask.
    pub fn to_value(&self, b: &mut Builder, ty: Type) -> Value {
        let count = (ty.components() * ty.bits() / 32) as usize;
        let words: Vec<_> = self.0.iter().copied().chain([b.imm(0); 4]).take(count).collect();
        let words = gather(b, &words);
        if ty.bits() == 32 { words } else { b.bitcast(words, ty.bits()) }
    }

    /// The invocations below `end`, which is at most the number of bits.
    pub fn below(b: &mut Builder, end: Value, words: u32) -> Self {
        let word = |word: u32| {
            let within = if word == 0 { end } else { b.iadd(end, (32 * word).wrapping_neg()) };
            let some = nest!(b.inot(b.ishl(-1, b.iand(within, 31))));
            let reached = nest!(b.bcsel(b.ilt(within, 32), some, -1));
            if word == 0 { reached } else { nest!(b.bcsel(b.ilt(within, 0), 0, reached)) }
        };
        Self((0..words).map(word).collect())
    }

    /// Every invocation of the subgroup, active or not.
    pub fn all(b: &mut Builder, words: u32) -> Self {
        let size = b.load_system_value(BuiltIn::SUBGROUP_SIZE, 0, Type::U32);
        Self::below(b, size, words)
    }

    pub fn and(&self, b: &mut Builder, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&x, &y)| b.iand(x, y)).collect())
    }

    pub fn without(&self, b: &mut Builder, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&x, &y)| nest!(b.iand(x, b.inot(y)))).collect())
    }

    pub fn is_empty(&self, b: &mut Builder) -> Value {
        let any = self.0[1..].iter().fold(self.0[0], |any, &word| b.ior(any, word));
        b.ieq(any, 0)
    }

    pub fn has(&self, b: &mut Builder, lane: Value) -> Value {
        let mut word = self.0[0];
        for (position, &later) in (1u32..).zip(&self.0[1..]) {
            word = nest!(b.bcsel(b.uge(lane, 32 * position), later, word));
        }
        nest!(b.ine(b.iand(b.ushr(word, b.iand(lane, 31)), 1), 0))
    }

    pub fn count(&self, b: &mut Builder) -> Value {
        let first = b.bit_count(self.0[0], 32);
        self.0[1..].iter().fold(first, |sum, &word| nest!(b.iadd(sum, b.bit_count(word, 32))))
    }

    pub fn lowest(&self, b: &mut Builder) -> Value {
        self.find(b, (0..self.0.len()).rev(), |b, word| b.find_lsb(word))
    }

    pub fn highest(&self, b: &mut Builder) -> Value {
        self.find(b, 0..self.0.len(), |b, word| b.ufind_msb(word))
    }

    /// What `find` gives for the last of these words that has a bit.
    fn find(
        &self,
        b: &mut Builder,
        order: impl Iterator<Item = usize>,
        find: fn(&mut Builder, Value) -> Value,
    ) -> Value {
        let mut found = None;
        for position in order {
            let within = find(b, self.0[position]);
            let lane = if position == 0 { within } else { b.iadd(within, 32 * position as u32) };
            found = Some(
                found.map_or(lane, |other| nest!(b.bcsel(b.ine(self.0[position], 0), lane, other))),
            );
        }
        found.expect("a ballot has a word")
    }
}

//! The marks on an instruction, and the effects of its operation.

bitflags::bitflags! {
    /// The marks on one instruction.
    ///
    /// A float instruction without restrictions may be rewritten as Vulkan allows by default.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// May be computed with 16 bits.
        const RELAXED_PRECISION = 1 << 0;
        /// An index that is known to be in range.
        const IN_BOUNDS = 1 << 1;
        /// May differ between invocations, although it selects a resource. On a load, store, atomic
        /// or texture operation it speaks of the address or handle that the instruction is given.
        const NON_UNIFORM = 1 << 2;
        /// GLSL's `precise` and SPIR-V's NoContraction: no rewrite may change its bits.
        const EXACT = 1 << 3;
        /// The sign of a zero matters.
        const KEEP_SIGNED_ZERO = 1 << 4;
        /// Infinities may occur and matter.
        const KEEP_INF = 1 << 5;
        /// NaNs may occur and matter.
        const KEEP_NAN = 1 << 6;
        /// May not be fused with another operation.
        const NO_CONTRACT = 1 << 7;
        /// May not be regrouped.
        const NO_REASSOC = 1 << 8;
        /// A division may not become a product with the reciprocal.
        const NO_RECIP = 1 << 9;
        /// May not be rewritten by the other rules of real numbers.
        const NO_TRANSFORM = 1 << 10;
        /// Signed overflow does not happen.
        const NO_SIGNED_WRAP = 1 << 11;
        /// Unsigned overflow does not happen.
        const NO_UNSIGNED_WRAP = 1 << 12;
        /// May differ within a subgroup. The `divergence` pass sets it, and edits make it stale.
        const DIVERGENT = 1 << 13;
    }
}

impl Flags {
    /// Everything that limits how a float instruction is rewritten.
    pub const FLOAT_RESTRICTIONS: Self = Self::EXACT
        .union(Self::KEEP_SIGNED_ZERO)
        .union(Self::KEEP_INF)
        .union(Self::KEEP_NAN)
        .union(Self::NO_CONTRACT)
        .union(Self::NO_REASSOC)
        .union(Self::NO_RECIP)
        .union(Self::NO_TRANSFORM);

    const PERMISSIONS: Self = Self::RELAXED_PRECISION
        .union(Self::IN_BOUNDS)
        .union(Self::NO_SIGNED_WRAP)
        .union(Self::NO_UNSIGNED_WRAP);

    /// The marks of one instruction that stands in for two: the restrictions of either, and the
    /// permissions of both.
    #[inline]
    pub const fn merge(self, other: Self) -> Self {
        self.union(other).difference(Self::PERMISSIONS).union(self.intersection(other))
    }
}

bitflags::bitflags! {
    /// What an operation does besides computing a result from its arguments. One without effects
    /// may be moved, merged with an equal one and removed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u8 {
        /// Its result depends on memory or state that may change.
        const READS = 1 << 0;
        /// It may change memory that other invocations or stages see, or make their changes visible.
        const WRITES = 1 << 1;
        /// It stays although its result is unused, and may write through any pointer that it is given.
        const KEEP = 1 << 2;
        /// It depends on which invocations run it together, so it never crosses control flow.
        const CONVERGENT = 1 << 3;
        /// It is undefined for some arguments or is dear, so it never runs where it did not before.
        const GUARDED = 1 << 4;
    }
}

impl Effects {
    /// Whether an instruction with these effects may go when its result is unused.
    #[inline]
    pub const fn is_removable(self) -> bool {
        !self.intersects(Self::WRITES.union(Self::KEEP))
    }
}

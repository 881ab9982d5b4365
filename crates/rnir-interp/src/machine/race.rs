//! Finds data races: plain accesses to one scalar by two invocations, one of them a write, with no
//! synchronization in between.
//!
//! Any barrier or ordered atomic counts as ordering everything, so a race may be missed but none
//! is invented. Writing what is already there is harmless, and does not count.

use rnir_ir::spv::memory_semantics::{ACQUIRE, ACQUIRE_RELEASE, RELEASE, SEQUENTIALLY_CONSISTENT};
use rnir_ir::{Index, Intrinsic};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::Cause;
use crate::address::Object;
use crate::error::Consequence;

/// An invocation, by its item and its number within that.
type Party = (usize, u32);

/// By address, the last invocations to read and to write since the last synchronization.
#[derive(Default)]
pub(super) struct Accesses {
    buffers: FxHashMap<u64, [Option<Party>; 2]>,
    shared: FxHashMap<u64, [Option<Party>; 2]>,
}

impl Accesses {
    fn synchronize(&mut self) {
        self.buffers.clear();
        self.forget_shared();
    }

    /// Forgets the accesses to shared memory, which each workgroup has for itself.
    pub fn forget_shared(&mut self) {
        self.shared.clear();
    }
}

impl Machine<'_, '_> {
    /// Notes the ordering that a barrier or an atomic gives.
    pub(super) fn note_synchronization(&mut self, intrinsic: Intrinsic) {
        let ordered = ACQUIRE | RELEASE | ACQUIRE_RELEASE | SEQUENTIALLY_CONSISTENT;
        if self.settings.watches_races
            && (intrinsic == Intrinsic::ControlBarrier
                || self.index(Index::Semantics) & ordered != 0)
        {
            self.accesses.synchronize();
        }
    }

    pub(super) fn note_access(&mut self, address: u64, is_write: bool) {
        let is_common = matches!(Object::split(address).0, Object::Common(1..));
        // Only atomics have semantics.
        let is_plain = |intrinsic: Intrinsic| intrinsic.index_position(Index::Semantics).is_none();
        if !(self.settings.watches_races
            && is_common
            && self.op().intrinsic().is_some_and(is_plain))
        {
            return;
        }
        let us = (self.this.seat.item, self.this.seat.local);
        let is_buffer = self.outlives_the_run(address);
        let accesses =
            if is_buffer { &mut self.accesses.buffers } else { &mut self.accesses.shared };
        let [reader, writer] = accesses.entry(address).or_default();
        let is_other = |party: Option<Party>| party.is_some_and(|party| party != us);
        let races = is_other(*writer) || is_write && is_other(*reader);
        if is_write {
            *writer = Some(us);
        } else if !is_other(*reader) {
            *reader = Some(us);
        }
        if races {
            self.report(Cause::Race, Consequence::Order);
        }
    }
}

//! The source variables that a debugger reads from memory. While a store to one is left out, that
//! memory holds an older value, which must not be shown.

use rnir_ir::{Anchor, Builder, DebugRecord, DebugValue, Value};
use rustc_hash::FxHashMap;

/// The records that give each variable's address.
#[derive(Debug, Default)]
pub(super) struct Declarations(FxHashMap<Value, Vec<DebugRecord>>);

impl Declarations {
    #[inline]
    pub fn reset(&mut self, b: &Builder) {
        self.0.clear();
        if !b.has_records() {
            return;
        }
        for record in b.anchors(b.root()).flat_map(|anchor| b.records_at(anchor)) {
            if let DebugValue::Address(address) = record.value {
                let known = self.0.entry(b.resolve(address)).or_default();
                if known.last() != Some(record) {
                    known.push(record.clone());
                }
            }
        }
    }

    /// Makes a variable unavailable from a store that is removed to the one that overwrites it.
    #[inline]
    pub fn hide_between(&self, b: &mut Builder, removed: Value, overwriting: Value) {
        if b.has_records()
            && b.region_of(removed).is_some()
            && let Some(records) = self.0.get(&b.deref_root(b.arg(overwriting, 0)))
        {
            let hidden = records.iter().map(|record| record.of_part([], DebugValue::Unavailable));
            let anchor = b.anchor_before(removed);
            b.add_records(anchor, hidden);
            let later = b.take_records(Anchor::After(overwriting));
            b.add_records(Anchor::After(overwriting), records.iter().cloned().chain(later));
        }
    }
}

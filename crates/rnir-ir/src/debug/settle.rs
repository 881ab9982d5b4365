//! The records of a function as they hold now.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Anchor, DebugRecord};
use crate::analysis::defining_region;
use crate::{Code, Label, LabelKind, Op, Step, Value};

/// The records of a function as they are written, stored and run.
///
/// Each names a value that is visible where it stands, or is unavailable. One that a later record
/// at the same place makes pointless is left out.
#[derive(Clone, Debug, Default)]
pub struct SettledRecords(FxHashMap<Anchor, Vec<DebugRecord>>);

impl SettledRecords {
    /// Those at a place, in order.
    #[inline]
    pub fn at(&self, anchor: Anchor) -> &[DebugRecord] {
        if self.0.is_empty() { &[] } else { self.0.get(&anchor).map_or(&[], Vec::as_slice) }
    }

    /// All of them, in no useful order.
    pub fn iter(&self) -> impl Iterator<Item = &DebugRecord> {
        self.0.values().flatten()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What is visible at the place that a walk has reached.
struct Visible<'a> {
    code: Code<'a>,
    variables: FxHashSet<Value>,
    is_defined: Vec<bool>,
    /// By label. The phis of a loop's body last to the loop's end.
    is_open: Vec<bool>,
}

impl Visible<'_> {
    fn define_phis(&mut self, label: Label) {
        self.code.phis(label).iter().for_each(|&phi| self.is_defined[phi.0 as usize] = true);
    }

    fn sees(&self, value: Value) -> bool {
        let code = self.code;
        match code.op(value) {
            Op::Constant => !code.module().is_undef(value),
            Op::Variable(_) => self.variables.contains(&value),
            Op::Param(_) => true,
            _ if !self.is_defined[value.0 as usize] || code.result_type(value).is_void() => false,
            Op::Phi(label) if code.label_kind(label) == LabelKind::Body => {
                code.owner(label).is_some_and(|looping| self.is_open[code.exit(looping).index()])
            }
            _ => defining_region(&code, value).is_some_and(|region| self.is_open[region.index()]),
        }
    }

    fn settle(&self, anchor: Anchor) -> Vec<DebugRecord> {
        let code = self.code;
        let stored: Vec<_> = code.records_at(anchor).collect();
        let (mut settled, mut overwritten) = (Vec::new(), FxHashSet::default());
        for record in stored.into_iter().rev() {
            let instance = code.module().location(record.location).inlined_at;
            let key = |length: usize| (record.variable, instance, &record.part[..length]);
            if (0..record.part.len()).all(|length| !overwritten.contains(&key(length)))
                && overwritten.insert(key(record.part.len()))
            {
                let mut record = record.clone();
                let value = record.named().map(|value| code.resolve(value));
                let fits = |&value: &Value| match record.value {
                    super::DebugValue::Value(src) if src.swizzle != code.whole(value).swizzle => {
                        value.is_instruction() && src.swizzle.applied_to(code.ty(value)).is_some()
                    }
                    super::DebugValue::Address(_) => !code.modes(value).is_empty(),
                    _ => true,
                };
                record.rename(value.filter(|&value| self.sees(value)).filter(fits));
                settled.push(record);
            }
        }
        settled.reverse();
        settled
    }
}

impl Code<'_> {
    /// The function's debug records as they hold now.
    pub fn settled_records(&self) -> SettledRecords {
        let mut settled = SettledRecords::default();
        if !self.has_records() {
            return settled;
        }
        let variables = self.module().globals().iter().chain(self.locals());
        let mut visible = Visible {
            code: *self,
            variables: variables.map(|&var| var.into()).collect(),
            is_defined: vec![false; self.bound()],
            is_open: vec![false; self.label_bound()],
        };
        for step in self.steps(self.root()) {
            let anchor = match step {
                Step::Enter(region) => {
                    visible.is_open[region.index()] = true;
                    visible.define_phis(region.label());
                    Anchor::Start(region)
                }
                Step::Leave(region) => {
                    visible.is_open[region.index()] = false;
                    continue;
                }
                Step::Instruction(inst) if let Some(exit) = self.op(inst).exit() => {
                    visible.is_open[exit.index()] = true;
                    continue;
                }
                Step::Instruction(inst) if self.op(inst).is_terminator() => continue,
                Step::Instruction(inst) => {
                    visible.is_defined[inst.0 as usize] = true;
                    Anchor::After(inst)
                }
                Step::Exit(construct) => {
                    visible.is_open[self.exit(construct).index()] = false;
                    visible.define_phis(self.exit(construct));
                    Anchor::After(construct)
                }
            };
            let records = visible.settle(anchor);
            if !records.is_empty() {
                settled.0.insert(anchor, records);
            }
        }
        settled
    }
}

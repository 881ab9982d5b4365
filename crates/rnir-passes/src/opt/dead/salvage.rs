//! Saves what can be saved of the debug records whose values are about to die or to lose parts.
//!
//! ```text
//! %v = vec %a, %b    (dead)         debug_value !v[0], %a
//! debug_value !v, %v          =>    debug_value !v[1], %b
//! ```

use rnir_ir::{AluOp, Builder, DebugRecord, DebugValue, Op, Src, Swizzle, Value};
use rustc_hash::FxHashMap;

use super::demand::Demand;

/// How many instructions one record is followed through.
const FUEL: u32 = 64;

/// For each value that is needed only in part, the components that it keeps if it is narrowed.
type Partial = FxHashMap<Value, Option<u16>>;

pub(super) fn salvage(b: &mut Builder, demand: &Demand) {
    let partial: Partial =
        demand.partial().iter().map(|&value| (value, demand.narrowed(b, value))).collect();
    b.rewrite_records(|code, record| {
        let DebugValue::Value(Src { value, swizzle }) = record.value else { return None };
        let value = code.resolve(value);
        let is_intact =
            !value.is_instruction() || demand.is_live(value) && !partial.contains_key(&value);
        if is_intact || matches!(code.op(value), Op::Param(_)) {
            return None;
        }
        let mut salvage = Salvage { code, demand, partial: &partial, fuel: FUEL, out: Vec::new() };
        salvage.describe(record.of_part([], DebugValue::Unavailable), Src::new(value, swizzle));
        Some(salvage.out)
    });
}

struct Salvage<'a> {
    code: rnir_ir::Code<'a>,
    demand: &'a Demand,
    partial: &'a Partial,
    fuel: u32,
    out: Vec<DebugRecord>,
}

impl Salvage<'_> {
    /// Describes the part of `lost`, a record that says it is unavailable, as `src`.
    fn describe(&mut self, lost: DebugRecord, src: Src) {
        let (code, value) = (self.code, src.value);
        let is_live = !value.is_instruction()
            || self.demand.is_live(value)
            || matches!(code.op(value), Op::Param(_));
        let reads = src.swizzle.mask();
        match self.partial.get(&value).filter(|_| is_live) {
            None if is_live => return self.out.push(lost.of_part([], DebugValue::Value(src))),
            // A vector that is not narrowed is still computed whole.
            Some(None) if code.ty(value).is_numeric() => {
                return self.out.push(lost.of_part([], DebugValue::Value(src)));
            }
            Some(&Some(kept)) if reads & !kept == 0 => {
                let lanes = src.swizzle.iter().map(|lane| (kept & ((1 << lane) - 1)).count_ones());
                let narrowed = Src::new(value, lanes.collect());
                return self.out.push(lost.of_part([], DebugValue::Value(narrowed)));
            }
            _ => {}
        }
        // What an earlier round removed may name values that have changed since.
        let can_look = self.fuel > 0
            && (is_live || code.region_of(value).is_some())
            && lost.expression.is_none();
        self.fuel = self.fuel.saturating_sub(1);
        let part = |index| lost.of_part([index], DebugValue::Unavailable);
        match code.op(value) {
            _ if !can_look => self.out.push(lost),
            Op::Alu(AluOp::Mov, _) => self.describe(lost, code.src(value, 0).then(src.swizzle)),
            op if src.swizzle.len() > 1 && (is_live || op.alu() == Some(AluOp::Vec)) => {
                for (lane, index) in src.swizzle.iter().zip(0..) {
                    self.describe(part(index), Src::new(value, Swizzle::single(lane)));
                }
            }
            Op::Alu(AluOp::Vec, _) => {
                self.describe(lost, code.src(value, src.swizzle.get(0) as usize))
            }
            Op::Construct => {
                code.args(value)
                    .zip(0..)
                    .for_each(|(arg, index)| self.describe(part(index), code.whole(arg)));
            }
            Op::Insert(index) => {
                let changed = part(index);
                self.describe(lost, code.whole(code.arg(value, 0)));
                self.describe(changed, code.whole(code.arg(value, 1)));
            }
            _ => self.out.push(lost),
        }
    }
}

//! How many scalars are live at once, as a linear scan of the code sees it.
//!
//! A value lives from its definition to its last use, and through any loop that uses it and does
//! not define it. A variable lives from its first access to its last, and through their loops.

use std::collections::HashMap;

use crate::{Code, FunctionId, Label, Modes, Op, Step, Type, Value};

/// The places, in tree order, between which something is live.
#[derive(Clone, Copy)]
struct Range {
    start: usize,
    end: usize,
    /// The last loop that it must outlive, by the place where that starts.
    outlives: Option<usize>,
}

#[derive(Default)]
struct Scan {
    place: usize,
    ranges: HashMap<Value, Range>,
    /// Where each loop around this place starts, from the outside in.
    open_loops: Vec<usize>,
    loop_ends: HashMap<usize, usize>,
}

/// The highest count, where a call adds the `peak_of` its callee.
pub(super) fn peak_live(code: Code, peak_of: impl Fn(FunctionId) -> u64) -> u64 {
    let (mut scan, mut calls) = (Scan::default(), HashMap::new());
    code.params().for_each(|param| scan.define(param));
    for step in code.steps(code.root()) {
        scan.place += 1;
        match step {
            Step::Instruction(inst) => {
                code.args(inst).for_each(|arg| scan.read(code, arg));
                scan.define(inst);
                if let Op::Call(callee) = code.op(inst) {
                    calls.insert(scan.place, peak_of(callee));
                }
                // The values that phis take on entry are read before the construct starts.
                let phis = code.regions(inst).iter().flat_map(|region| code.phis(region.label()));
                phis.flat_map(|&phi| code.args(phi)).for_each(|arg| scan.read(code, arg));
                if let Op::Loop(_) = code.op(inst) {
                    scan.open_loops.push(scan.place);
                }
            }
            Step::Enter(region) => scan.define_phis(code, region.label()),
            Step::Leave(_) => {}
            Step::Exit(construct) => {
                if let Op::Loop(_) = code.op(construct) {
                    scan.loop_ends.extend(scan.open_loops.pop().map(|start| (start, scan.place)));
                }
                scan.define_phis(code, code.exit(construct));
            }
        }
    }

    let mut changes = vec![0i64; scan.place + 1];
    for (&value, range) in &scan.ranges {
        let end = range.outlives.map_or(0, |start| scan.loop_ends[&start]).max(range.end);
        let ty = value.as_var().map_or(code.ty(value), |var| code.module().variable(var).ty());
        changes[range.start] += scalars(code, ty);
        changes[end] -= scalars(code, ty);
    }
    let (mut live, mut peak) = (0, 0);
    for (place, change) in changes.into_iter().enumerate() {
        live += change;
        peak = (live as u64).saturating_add(calls.get(&place).copied().unwrap_or(0)).max(peak);
    }
    peak
}

/// Addresses and handles are taken to need no register.
fn scalars(code: Code, ty: Type) -> i64 {
    let module = code.module();
    let is_data = ty.is_numeric() || module.part_type(ty, 0).is_some();
    if is_data { module.scalar_count(ty).into() } else { 0 }
}

impl Scan {
    fn define(&mut self, value: Value) {
        self.ranges.insert(value, Range { start: self.place, end: self.place, outlives: None });
    }

    fn define_phis(&mut self, code: Code, label: Label) {
        code.phis(label).iter().for_each(|&phi| self.define(phi));
    }

    fn read(&mut self, code: Code, value: Value) {
        if let Some(range) = self.ranges.get_mut(&value).filter(|_| value.is_instruction()) {
            let around_definition = self.open_loops.partition_point(|&start| start < range.start);
            range.end = self.place;
            range.outlives = self.open_loops.get(around_definition).copied().or(range.outlives);
        }
        let root = code.deref_root(value);
        if root.as_var().is_some() && Modes::LOCAL.contains(code.modes(root)) {
            let outermost = self.open_loops.first().copied();
            let start = outermost.unwrap_or(self.place);
            let range = self.ranges.entry(root).or_insert(Range { start, end: 0, outlives: None });
            (range.end, range.outlives) = (self.place, outermost.or(range.outlives));
        }
    }
}

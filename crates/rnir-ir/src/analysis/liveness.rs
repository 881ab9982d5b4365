//! Which values are live where, as a linear scan of the code sees it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Code, FunctionId, Label, Modes, Op, Step, Type, Value};

/// The live range of each value and local variable of a function.
///
/// The code is numbered in tree order, and each range is one interval, as in linear-scan register
/// allocation. A value lives from its definition up to its last use, and through any loop that uses
/// it and does not define it. A Function or Private variable lives from its first access to its
/// last, and through their loops. So a value that only an `else` uses counts in the `then` too.
///
/// Any edit makes it stale.
///
/// ```
/// # use rnir_ir as rnir;
/// use rnir::analysis::Liveness;
/// use rnir::{Module, Stage, Type};
///
/// Module::build_shader(Stage::FRAGMENT, "live", |b| {
///     let (source, target) = (b.input("x", Type::VEC3, 0), b.output("y", Type::VEC3, 0));
///     let x = b.load(source);
///     let square = b.fmul(x, x);
///     let cube = b.fmul(square, x);
///     b.store(target, cube);
///     let liveness = Liveness::new(b.code());
///     assert_eq!(liveness.live_after(square), [x, square]);
///     assert_eq!(liveness.peak(b.code(), |_| 0), 6);
/// });
/// ```
#[derive(Clone, Debug)]
pub struct Liveness {
    ranges: FxHashMap<Value, Range<usize>>,
    /// Where each instruction stands.
    positions: FxHashMap<Value, usize>,
    end: usize,
}

/// The positions, in tree order, between which something is live.
#[derive(Clone, Copy)]
struct Interval {
    start: usize,
    end: usize,
    /// The last loop that it must outlive, by the position where that starts.
    outlives: Option<usize>,
}

#[derive(Default)]
struct RangeFinder {
    position: usize,
    ranges: FxHashMap<Value, Interval>,
    /// Where each loop around this position starts, from the outside in.
    open_loops: Vec<usize>,
    loop_ends: FxHashMap<usize, usize>,
}

impl Liveness {
    /// The ranges of a function.
    pub fn new(code: Code) -> Self {
        let (mut scan, mut positions) = (RangeFinder::default(), FxHashMap::default());
        code.params().for_each(|param| scan.define(param));
        for step in code.steps(code.root()) {
            scan.position += 1;
            match step {
                Step::Instruction(inst) => {
                    code.args(inst).for_each(|arg| scan.read(code, arg));
                    scan.define(inst);
                    positions.insert(inst, scan.position);
                    // The values that phis take on entry are read before the construct starts.
                    let phis =
                        code.regions(inst).iter().flat_map(|region| code.phis(region.label()));
                    phis.flat_map(|&phi| code.args(phi)).for_each(|arg| scan.read(code, arg));
                    if let Op::Loop(_) = code.op(inst) {
                        scan.open_loops.push(scan.position);
                    }
                }
                Step::Enter(region) => scan.define_phis(code, region.label()),
                Step::Leave(_) => {}
                Step::Exit(construct) => {
                    if let Op::Loop(_) = code.op(construct) {
                        scan.loop_ends
                            .extend(scan.open_loops.pop().map(|start| (start, scan.position)));
                    }
                    scan.define_phis(code, code.exit(construct));
                }
            }
        }

        let range = |interval: &Interval| {
            let loop_end = interval.outlives.map_or(0, |start| scan.loop_ends[&start]);
            interval.start..loop_end.max(interval.end)
        };
        let ranges =
            scan.ranges.iter().map(|(&value, interval)| (value, range(interval))).collect();
        Self { ranges, positions, end: scan.position }
    }

    /// Whether a value, or the variable at an address, is live just after an instruction.
    pub fn is_live_after(&self, value: Value, inst: Value) -> bool {
        let both = self.ranges.get(&value).zip(self.positions.get(&inst));
        both.is_some_and(|(range, position)| range.contains(position))
    }

    /// All that is live just after an instruction, sorted. It takes a step for each value of the function.
    pub fn live_after(&self, inst: Value) -> Vec<Value> {
        let all = self.ranges.keys().copied();
        let mut live: Vec<_> = all.filter(|&value| self.is_live_after(value, inst)).collect();
        live.sort_unstable();
        live
    }

    /// The most scalars that are live at once, where a call adds the `peak_of` its callee.
    pub fn peak(&self, code: Code, peak_of: impl Fn(FunctionId) -> u64) -> u64 {
        let mut live = vec![0i64; self.end + 1];
        for (&value, range) in &self.ranges {
            let ty = value.as_var().map_or(code.ty(value), |var| code.module().variable(var).ty());
            live[range.start] += scalars(code, ty);
            live[range.end] -= scalars(code, ty);
        }
        (1..live.len()).for_each(|position| live[position] += live[position - 1]);
        let at_calls = self.positions.iter().filter_map(|(&inst, &position)| {
            let Op::Call(callee) = code.op(inst) else { return None };
            Some((live[position] as u64).saturating_add(peak_of(callee)))
        });
        live.iter().map(|&count| count as u64).chain(at_calls).max().unwrap_or(0)
    }
}

/// Addresses and handles are taken to need no register.
fn scalars(code: Code, ty: Type) -> i64 {
    let module = code.module();
    let is_data = ty.is_numeric() || module.part_type(ty, 0).is_some();
    if is_data { module.scalar_count(ty).into() } else { 0 }
}

impl RangeFinder {
    fn define(&mut self, value: Value) {
        self.ranges
            .insert(value, Interval { start: self.position, end: self.position, outlives: None });
    }

    fn define_phis(&mut self, code: Code, label: Label) {
        code.phis(label).iter().for_each(|&phi| self.define(phi));
    }

    fn read(&mut self, code: Code, value: Value) {
        if let Some(range) = self.ranges.get_mut(&value).filter(|_| value.is_instruction()) {
            let around_definition = self.open_loops.partition_point(|&start| start < range.start);
            range.end = self.position;
            range.outlives = self.open_loops.get(around_definition).copied().or(range.outlives);
        }
        let root = code.deref_root(value);
        if root.as_var().is_some() && Modes::LOCAL.contains(code.modes(root)) {
            let outermost = self.open_loops.first().copied();
            let start = outermost.unwrap_or(self.position);
            let range =
                self.ranges.entry(root).or_insert(Interval { start, end: 0, outlives: None });
            (range.end, range.outlives) = (self.position, outermost.or(range.outlives));
        }
    }
}

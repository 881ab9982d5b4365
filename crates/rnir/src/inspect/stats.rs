//! Counts of a shader's work.

use std::ops::AddAssign;

use rnir_ir::spv::Class;

use crate::analysis::{CallGraph, Liveness};
use crate::{AluOp, Code, IntrinsicClass, Module, Op, Value};

/// How much work a shader is, as if every call were inlined. So a shader counts alike before and
/// after inlining. An instruction in a loop counts once, and the counts saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions that compute, on scalars, vectors or matrices. `mov` and `vec` do not.
    pub alu: u64,
    /// Texture and image instructions.
    pub texture: u64,
    /// Loads, stores, copies and atomics, of any memory.
    pub memory: u64,
    /// `if`s, loops and switches.
    pub branches: u64,
    /// The most scalars that values and the invocation's variables hold at one place: an estimate
    /// of the registers that it needs.
    pub peak_live: u64,
}

/// Adds each count, `peak_live` too, as for the totals of many shaders.
impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.alu = self.alu.saturating_add(other.alu);
        self.texture = self.texture.saturating_add(other.texture);
        self.memory = self.memory.saturating_add(other.memory);
        self.branches = self.branches.saturating_add(other.branches);
        self.peak_live = self.peak_live.saturating_add(other.peak_live);
    }
}

/// The work of all entry points together, and the highest of their peaks. A module without entry
/// points counts the functions that nothing calls.
pub fn stats(module: &Module) -> Stats {
    let calls = CallGraph::new(module);
    let mut roots: Vec<_> = module.entry_points.iter().map(|entry| entry.function).collect();
    if roots.is_empty() {
        roots = calls.uncalled(module);
    }
    let mut known = vec![Stats::default(); module.function_bound()];
    for id in calls.post_order(roots.iter().copied()) {
        let Some(code) = module.code(id) else { continue };
        let mut sum = Stats::default();
        code.walk(code.root()).for_each(|inst| sum += instruction(code, inst, &known));
        sum.peak_live = Liveness::new(code).peak(code, |callee| known[callee.index()].peak_live);
        known[id.index()] = sum;
    }
    let mut sum = Stats::default();
    roots.iter().for_each(|root| sum += known[root.index()]);
    sum.peak_live = roots.iter().map(|root| known[root.index()].peak_live).max().unwrap_or(0);
    sum
}

fn instruction(code: Code, inst: Value, known: &[Stats]) -> Stats {
    let mut stats = Stats::default();
    match code.op(inst) {
        Op::Call(callee) => stats = known[callee.index()],
        Op::Alu(AluOp::Mov | AluOp::Vec, _) => {}
        Op::Alu(..) | Op::Select => stats.alu = 1,
        Op::Tex(_) => stats.texture = 1,
        Op::If(_) | Op::Loop(_) | Op::Switch(_) => stats.branches = 1,
        Op::Intrinsic(intrinsic, _) => {
            let class = intrinsic.class();
            stats.memory =
                matches!(class, IntrinsicClass::Memory | IntrinsicClass::Interpolation).into();
        }
        Op::Generic(id) => match code.module().generic(id).opcode.info().map(|info| info.class()) {
            Some(Class::Arithmetic | Class::Bit | Class::Conversion) => stats.alu = 1,
            Some(Class::Image) => stats.texture = 1,
            Some(Class::Atomic | Class::Memory) => {
                let is_address = code.module().as_pointer(code.ty(inst)).is_some();
                stats.memory = (!is_address).into();
            }
            _ => {}
        },
        _ => {}
    }
    stats
}

//! `optimize`: the order of the passes, and when they repeat.

use rnir_ir::{Builder, Module, Op, ValueMap};

use super::dead::{DeadCode, Globals};
use super::inline::{Inliner, Policy};
use super::loops::{Unrolling, hoist_invariants, unroll_loops};
use super::sweep::{Steps, Sweep};
use super::vars::Variables;
use crate::PassError;

/// Real shaders settle within a dozen rounds. This only bounds the time that others take.
const MAX_ROUNDS: u32 = 64;

/// What the optimizer must keep, and what it may do beyond its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OptimizeOptions {
    /// Keep variables with a descriptor set or binding, although nothing uses them.
    pub keep_bindings: bool,
    /// Keep every variable in an entry point's interface, although nothing uses it.
    pub keep_interface: bool,
    /// Keep specialization constants, although nothing uses them.
    pub keep_spec_constants: bool,
    /// Prefer small code: unroll no loop that grows by it, even where the shader asks.
    pub optimize_size: bool,
    /// Rewrite floats as real numbers, beyond what Vulkan allows by default. `precise` code and
    /// other stated restrictions still hold.
    pub fast_math: bool,
}

/// The default pipeline. It keeps its scratch memory from one module to the next, so use one per thread.
#[derive(Debug, Default)]
pub struct Optimizer {
    inliner: Inliner,
    variables: Variables,
    sweep: Sweep,
    dead_code: DeadCode,
    globals: Globals,
    uses: ValueMap<u32>,
}

impl Optimizer {
    /// An optimizer that has no scratch memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Optimizes a module until no pass finds more, and tells whether it changed.
    ///
    /// # Errors
    /// If inlining would pass the module's [limits](Module::limits).
    pub fn run(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
    ) -> Result<bool, PassError> {
        let mut progress = self.inliner.run(module, Policy::ObeyHints)?;
        self.sweep.prepare(module, Steps::all(), options.fast_math);
        self.dead_code.prepare(module);
        let mut room = module.limits.instructions;
        progress |= module.for_each_body(|b| self.function(b, options, &mut room));
        Ok(progress | self.globals.run(module, options))
    }

    fn function(&mut self, b: &mut Builder, options: &OptimizeOptions, room: &mut u32) -> bool {
        let mut progress = self.variables.run(b);
        // Until dead code is counted, no rule may take an instruction to have a single use.
        self.uses.fill(b, u32::MAX);
        progress |= self.sweep.run(b, &mut self.uses);
        for _ in 0..MAX_ROUNDS {
            let mut changed = self.dead_code.run(b, &mut self.uses);
            progress |= changed;
            changed = self.variables.left_some() && self.variables.run(b);
            changed |= self.sweep.run(b, &mut self.uses);
            if !changed && !self.loops(b, options, room) {
                break;
            }
            progress = true;
        }
        progress
    }

    /// Loops are looked at only when all else has settled, since they are judged by their size.
    fn loops(&mut self, b: &mut Builder, options: &OptimizeOptions, room: &mut u32) -> bool {
        let has_loop = b.label_bound() > 1
            && b.ids().any(|inst| matches!(b.op(inst), Op::Loop(_)) && b.region_of(inst).is_some());
        has_loop
            && (unroll_loops(b, Unrolling { hinted: !options.optimize_size, limit: 0 }, room)
                || hoist_invariants(b))
    }
}

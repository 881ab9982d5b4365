//! `optimize`: the order of the passes, and when they repeat.

use std::mem::take;

use rnir_ir::{Builder, Inlining, Module, Value, ValueMap};

use super::control::portable;
use super::dead::{DeadCode, Globals};
use super::inline::arguments::simplify_parameters;
use super::inline::kept::{KeptFunctions, module_words};
use super::inline::{Inliner, Policy, chooses_handle, has_phi_of_handles};
use super::loops::{Hoisting, Unrolling, hoist_invariants, unroll_loops};
use super::regroup::regroup;
use super::sweep::{Simplifications, Sweep};
use super::vars::VariablePasses;
use super::worklist::Worklist;
use crate::legalize::{is_hlsl, is_legal};
use crate::pass::PassInfo;
use crate::passes::{fix_storage_class, legalize};
use crate::{OptimizeOptions, PassError};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::optimizer(
    "optimize",
    "The default pipeline: every optimization, until none finds more",
)];

/// Real shaders settle within a dozen rounds. These only bound the time that others take.
const MAX_ROUNDS: u32 = 64;
const MAX_INLININGS: u32 = 4;
const MAX_SIZINGS: u32 = 16;
/// The size of the largest function whose scratch memory is kept.
const KEPT_INSTRUCTIONS: usize = 1 << 15;

/// What the optimizer had known of a function when it stopped, as far as that still holds.
#[derive(Default)]
pub(crate) struct Resumption {
    /// At least the number of each value's uses.
    pub uses: ValueMap<u32>,
    /// The instructions at which the rules may find more.
    pub touched: Vec<Value>,
}

/// The default pipeline. It keeps its scratch memory for the next module, unless a function was very
/// large, so use one per thread.
#[derive(Debug, Default)]
pub struct Optimizer {
    inliner: Inliner,
    variables: VariablePasses,
    sweep: Sweep,
    dead_code: DeadCode,
    globals: Globals,
    worklist: Worklist,
}

impl Optimizer {
    /// An optimizer that has no scratch memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Optimizes a module until no pass finds more, and tells whether it changed. One that was
    /// compiled from HLSL and is still illegal is then [legalized](legalize).
    ///
    /// # Errors
    /// If inlining would pass the module's [limits](Module::limits), or legalization fails.
    pub fn run(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
    ) -> Result<bool, PassError> {
        if !is_hlsl(module) {
            return self.run_plain(module, options);
        }
        // A call that stays must not hide what kind of memory its callee works on.
        let keeps_calls =
            module.functions().any(|id| module.function(id).inlining == Inlining::Never);
        let progress =
            (keeps_calls && fix_storage_class(module)?) | self.run_plain(module, options)?;
        Ok(!is_legal(module) && legalize(module, options)? || progress)
    }

    /// As [`run`](Self::run), but it does not go on to legalize HLSL.
    pub(crate) fn run_plain(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
    ) -> Result<bool, PassError> {
        if options.optimize_size
            && let mut with_calls = module.clone()
            && let Some(kept) = KeptFunctions::mark(&mut with_calls)
        {
            self.run_keeping(&mut with_calls, options, kept)?;
            // Constant arguments and promoted globals can make the copies smaller than the calls.
            let progress = self.run_inlining(module, options);
            if progress.is_ok() && module_words(module) <= module_words(&with_calls) {
                return progress;
            }
            *module = with_calls;
            return Ok(true);
        }
        self.run_inlining(module, options)
    }

    /// Optimizes each of the kept functions on its own, and inlines those that turn out small.
    fn run_keeping(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
        mut kept: KeptFunctions,
    ) -> Result<(), PassError> {
        for _ in 0..MAX_SIZINGS {
            self.run_inlining(module, options)?;
            let functions = kept.functions(module);
            // A function is judged only once its parameters are out of memory.
            if !simplify_parameters(module, functions) && !kept.give_up_some(module) {
                kept.unmark(module);
                return Ok(());
            }
        }
        kept.give_up_some(module);
        self.run_inlining(module, options)?;
        kept.unmark(module);
        Ok(())
    }

    fn run_inlining(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
    ) -> Result<bool, PassError> {
        // Only optimizing tells whether such a choice is made at run time. If it is, the call must stay.
        let fallback =
            module.functions().any(|id| chooses_handle(module, id)).then(|| module.clone());
        let progress = self.run_with(module, options, Policy::ObeyHints)?;
        match fallback.filter(|_| has_phi_of_handles(module)) {
            Some(original) => {
                *module = original;
                self.run_with(module, options, Policy::KeepChoices)
            }
            None => Ok(progress),
        }
    }

    fn run_with(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
        policy: Policy,
    ) -> Result<bool, PassError> {
        let (mut progress, mut room) = (false, module.limits.instructions);
        // A call that had to stay may be free once its loop, or its callee's kill, has gone.
        for round in 0..MAX_INLININGS {
            let inlined = self.inliner.run(module, policy)?;
            if round > 0 && !inlined {
                break;
            }
            self.prepare(module, options);
            progress |= inlined | module.for_each_body(|b| self.function(b, options, &mut room));
            if module.functions().nth(1).is_none() {
                break;
            }
        }
        progress |= self.globals.run(module, options);
        let mut bodies = module.functions().filter_map(|id| module.code(id));
        if bodies.any(|code| code.bound() > KEPT_INSTRUCTIONS) {
            // The writer needs the memory more than the next module does.
            *self = Self::default();
        }
        Ok(progress)
    }

    /// Optimizes a module of one function that had been optimized before it was specialized.
    pub(crate) fn resume(
        &mut self,
        module: &mut Module,
        options: &OptimizeOptions,
        mut resumption: Resumption,
    ) -> Result<(), PassError> {
        let mut room = module.limits.instructions;
        self.prepare(module, options);
        module.for_each_body(|b| {
            self.worklist.reset(b);
            self.worklist.uses = take(&mut resumption.uses);
            self.worklist.add_only(b, &resumption.touched);
            // Indices and array lengths may have become known.
            self.worklist.wants_promotion = true;
            self.simplify(b, false) | self.rounds(b, options, &mut room)
        });
        self.globals.run(module, options);
        if is_hlsl(module) && !is_legal(module) {
            legalize(module, options)?;
        }
        Ok(())
    }

    fn prepare(&mut self, module: &Module, options: &OptimizeOptions) {
        self.sweep.prepare(module, options.fast_math);
        self.dead_code.prepare(module, options.optimize_size);
        self.variables.prepare();
    }

    fn function(&mut self, b: &mut Builder, options: &OptimizeOptions, room: &mut u32) -> bool {
        let mut progress = self.variables.run(b);
        self.worklist.reset(b);
        // The rules weigh what would die, so they wait until uses have been counted.
        progress |=
            self.sweep.run(b, Simplifications::all() - Simplifications::RULES, &mut self.worklist);
        self.worklist.add_all(b);
        progress | self.rounds(b, options, room)
    }

    /// Removes dead code and simplifies in turn. Whenever that has settled, it takes the next of the
    /// steps that are only worth it then.
    fn rounds(&mut self, b: &mut Builder, options: &OptimizeOptions, room: &mut u32) -> bool {
        let mut progress = false;
        for round in 0..MAX_ROUNDS {
            progress |= self.dead_code.run(b, &mut self.worklist);
            // Most loops can be judged at once, which spares the rounds that would follow at the end.
            let mut changed = round == 0 && self.loops(b, options, room) || self.simplify(b, false);
            changed = changed || round > 0 && self.loops(b, options, room);
            changed = changed || options.fast_math && regroup(b, &mut self.worklist);
            if !changed {
                if !portable::reshape(b) {
                    return progress;
                }
                self.worklist.wants_sweep = true;
            }
            progress = true;
        }
        portable::reshape(b);
        progress
    }

    /// Promotes and sweeps, as far as the worklist asks. Tells whether there may be dead code now.
    /// New copies of a loop have constant indices only after the sweep, so promotion waits for that.
    fn simplify(&mut self, b: &mut Builder, is_unrolled: bool) -> bool {
        let worklist = &mut self.worklist;
        let mut changed = is_unrolled
            || take(&mut worklist.wants_promotion)
                && self.variables.left_some(b)
                && self.variables.run(b);
        let (wants_rules, wants_sweep) =
            (take(&mut worklist.wants_rules), take(&mut worklist.wants_sweep));
        if wants_rules && !wants_sweep && !changed {
            changed = self.sweep.run_quickly(b, worklist);
        }
        if wants_sweep || changed {
            (worklist.wants_rules, worklist.wants_sweep) = (false, false);
            changed |= self.sweep.run(b, Simplifications::all(), worklist);
        }
        changed
    }

    /// Unrolls and hoists, and simplifies what that has changed.
    fn loops(&mut self, b: &mut Builder, options: &OptimizeOptions, room: &mut u32) -> bool {
        if b.loops().next().is_none() {
            return false;
        }
        let is_unrolled =
            unroll_loops(b, Unrolling { hinted: !options.optimize_size, limit: 0 }, room);
        let changed = is_unrolled | hoist_invariants(b, Hoisting::FromLongLoops);
        if changed {
            self.worklist.wants_sweep = true;
            self.worklist.wants_promotion |= is_unrolled;
            self.simplify(b, is_unrolled);
        }
        changed
    }
}

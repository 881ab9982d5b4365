//! The forward sweep: one walk in tree order that simplifies each instruction from what is known of
//! those before it.
//!
//! It forwards copies and loads, folds constants, applies the rewrite rules, numbers values and
//! resolves branches. Each of those is also a pass of its own, which is the sweep with the others off.
//!
//! # How its tables work
//!
//! Scope is lexical, so a value dominates exactly the rest of its region. The tables therefore need
//! no dominator tree and no stack of scopes. An entry names the instruction or region that it came
//! from, and counts only while that region is [open](OpenRegions):
//!
//! ```text
//! %a = iadd %x, 1            entered in the value numbering
//! if %c {                    %c is entered as true, for this arm
//!     %b = iadd %x, 1        %a's region is open: %b becomes %a
//!     %m = imul %x, 3        entered
//! }
//! %n = imul %x, 3            %m's region is closed: %n stays, and takes over the entry
//! ```
//!
//! There are three: [value numbering](numbering), [the contents of memory](alias_analysis), and the
//! conditions whose value is known. An instruction that reads memory or needs other invocations is
//! numbered with a stamp, and equals only one that has the same.

mod alias_analysis;
mod alu;
mod composite;
mod control;
mod declarations;
mod handles;
mod interpolation;
mod loads;
mod numbering;

pub(super) use composite::part_of;
use rnir_ir::analysis::{AccessQualifiers, Features};
use rnir_ir::{Builder, Cursor, Effects, Intrinsic, Module, Op, Region, Value};
use rustc_hash::FxHashMap;

pub use super::control::select::peephole_select_within;
use super::worklist::Worklist;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "copy-prop",
        "Reads through moves, vectors, composites and trivial phis",
        |module, _| Ok(copy_prop(module)),
    ),
    PassInfo::new(
        "forward-loads",
        "Replaces loads by known values, and removes or joins stores",
        |module, _| Ok(forward_loads(module)),
    ),
    PassInfo::new("constant-fold", "Computes what has only constant arguments", |module, _| {
        Ok(constant_fold(module))
    }),
    PassInfo::new("algebraic", "Applies the rewrite rules", |module, context| {
        Ok(algebraic(module, context.options))
    }),
    PassInfo::new("cse", "Replaces instructions by equal, earlier ones", |module, _| {
        Ok(cse(module))
    }),
    PassInfo::new(
        "simplify-branches",
        "Resolves known branches, and removes control flow that decides nothing",
        |module, _| Ok(simplify_branches(module)),
    ),
    PassInfo::new("peephole-select", "Turns small ifs into selects", |module, context| {
        Ok(match context.settings.number("limit") {
            Some(limit) => peephole_select_within(module, limit),
            None => peephole_select(module),
        })
    })
    .with_options(&[PassOption::number("limit", "The most operations, and selects, for one `if`")]),
];

bitflags::bitflags! {
    /// The parts of the sweep.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Simplifications: u8 {
        const COPIES = 1 << 0;
        const FOLDING = 1 << 1;
        const RULES = 1 << 2;
        const NUMBERING = 1 << 3;
        const LOADS = 1 << 4;
        const BRANCHES = 1 << 5;
        const SELECTS = 1 << 6;
    }
}

macro_rules! passes {
    ($($(#[$doc:meta])* $name:ident = $step:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(module: &mut Module) -> bool {
            let mut sweep = Sweep::default();
            sweep.prepare(module, false);
            module.for_each_body(|b| sweep.run(b, Simplifications::$step, &mut Worklist::default()))
        }
    )*};
}

passes! {
    /// Reads through moves, vectors, composites and phis that choose nothing.
    copy_prop = COPIES;
    /// Computes what has only constant arguments.
    constant_fold = FOLDING;
    /// Replaces each instruction by an equal one that is visible.
    cse = NUMBERING;
    /// Replaces loads by values that are known to be in memory, and removes or joins stores.
    forward_loads = LOADS;
    /// Resolves branches on known conditions, and removes the control flow that decides nothing.
    simplify_branches = BRANCHES;
    /// Turns small `if`s without effects into selects.
    peephole_select = SELECTS;
}

/// Applies the rewrite rules, with the copy propagation that they need to see through moves.
/// Of the options, it heeds `fast_math`.
pub fn algebraic(module: &mut Module, options: &crate::OptimizeOptions) -> bool {
    let (mut sweep, mut worklist) = (Sweep::default(), Worklist::default());
    sweep.prepare(module, options.fast_math);
    module.for_each_body(|b| {
        worklist.reset(b);
        let args = b.definitions().flat_map(|user| b.args(user));
        args.filter(|arg| arg.is_instruction()).for_each(|arg| worklist.uses[arg] += 1);
        sweep.run(b, Simplifications::COPIES | Simplifications::RULES, &mut worklist)
    })
}

/// What became of an instruction.
enum Simplified {
    /// It stays, perhaps with other arguments.
    Stays,
    /// It is this value. Any instructions that were built before it come next.
    Becomes(Value),
    /// It was removed or has changed. Any instructions that were built before it come next.
    Changed,
}

#[derive(Debug, Default)]
pub(super) struct Sweep {
    enabled: Simplifications,
    fast_math: bool,
    features: Features,
    /// Whether an image or lowered buffer may change without a write that the function can see.
    has_coherent_memory: bool,
    progress: bool,
    /// Whether it passes over all but arithmetic and constructs.
    is_quick: bool,
    /// Each rule lowers a cost, but the sweep must end even if one is wrong about that.
    rewrites_left: usize,
    scope: OpenRegions,
    /// The caller's, while a sweep runs.
    worklist: Worklist,
    numbers: numbering::ValueNumbering,
    memory: alias_analysis::AliasAnalysis,
    declarations: declarations::Declarations,
    /// For a condition, its value and a region in the rest of which it has that value.
    truths: FxHashMap<Value, (bool, Region)>,
    /// The depth of the function, once this sweep has needed it.
    deepest: Option<u32>,
}

/// Where the sweep is.
#[derive(Debug, Default)]
struct OpenRegions {
    is_open: Vec<bool>,
    depth: u32,
    /// Changes at each control flow, and at each effect other than a plain load or store.
    run: u32,
}

impl OpenRegions {
    #[inline]
    fn contains(&self, region: Region) -> bool {
        self.is_open.get(region.index()) == Some(&true)
    }

    /// Whether an instruction that the sweep has passed is still there, and visible.
    #[inline]
    fn sees(&self, b: &Builder, inst: Value) -> bool {
        b.region_of(inst).is_some_and(|region| self.contains(region))
    }

    fn set_open(&mut self, region: Region, is_open: bool) {
        if self.is_open.len() <= region.index() {
            self.is_open.resize(region.index() + 16, false);
        }
        self.is_open[region.index()] = is_open;
        self.run += 1;
    }
}

impl Sweep {
    /// Gets ready for the functions of a module.
    pub fn prepare(&mut self, module: &Module, fast_math: bool) {
        self.fast_math = fast_math;
        self.features = Features::of(module);
        self.has_coherent_memory = !AccessQualifiers::declared_in(module).is_empty();
        self.memory.qualifiers.clear();
    }

    /// Sweeps one function.
    pub fn run(
        &mut self,
        b: &mut Builder,
        enabled: Simplifications,
        worklist: &mut Worklist,
    ) -> bool {
        self.numbers.reset(b);
        self.memory.reset(b);
        self.declarations.reset(b);
        (self.enabled, self.is_quick) = (enabled, false);
        self.walk(b, worklist)
    }

    /// A sweep without value numbering, memory and phis, which is enough where code has only lost
    /// uses. Mostly it finds nothing. If it does, a full one must follow.
    pub fn run_quickly(&mut self, b: &mut Builder, worklist: &mut Worklist) -> bool {
        self.enabled = Simplifications::all() - Simplifications::NUMBERING - Simplifications::LOADS;
        self.is_quick = true;
        self.walk(b, worklist)
    }

    fn walk(&mut self, b: &mut Builder, worklist: &mut Worklist) -> bool {
        std::mem::swap(&mut self.worklist, worklist);
        (self.progress, self.scope.run) = (false, 0);
        self.rewrites_left = 8 * b.bound() + 64;
        // Clearing costs time in proportion to the room, so a large table must not outlive its shader.
        self.truths.clear();
        self.truths.shrink_to(b.label_bound() + 64);
        self.deepest = None;
        self.region(b, b.root());
        std::mem::swap(&mut self.worklist, worklist);
        self.progress
    }

    fn region(&mut self, b: &mut Builder, region: Region) {
        self.scope.set_open(region, true);
        self.scope.depth += 1;
        let mut next = b.first(region);
        while let Some(inst) = next {
            next = if b.op(inst).exit().is_some() {
                self.construct(b, inst, region)
            } else {
                self.straight(b, inst, region)
            };
        }
        self.scope.depth -= 1;
        self.scope.set_open(region, false);
    }

    /// Visits instructions up to the next construct, and returns that. It is apart from
    /// [`region`](Self::region) to keep the frames of the recursion small.
    #[inline(never)]
    fn straight(&mut self, b: &mut Builder, mut inst: Value, region: Region) -> Option<Value> {
        loop {
            let op = b.op(inst);
            if op.exit().is_some() {
                return Some(inst);
            }
            if self.is_quick
                && (op.alu().is_none() || !self.progress && self.worklist.passes_over(b, inst))
            {
                inst = b.next(inst)?;
                continue;
            }
            let has_new_args = b.resolve_args(inst);
            b.cursor = Cursor::Before(inst);
            let first_new = b.bound();
            let outcome = match op {
                Op::Alu(alu, _) => self.alu(b, inst, alu, has_new_args),
                _ => self.instruction(b, inst, op, has_new_args),
            };
            match outcome {
                Simplified::Stays => {
                    inst = b.next(inst)?;
                    continue;
                }
                Simplified::Becomes(value) => {
                    self.replace(b, inst, value);
                    b.remove(inst);
                }
                Simplified::Changed => self.worklist.revisit(inst),
            }
            self.progress = true;
            if b.region_of(inst) != Some(region) {
                inst = b.next(inst)?;
            }
            while let Some(previous) =
                b.previous(inst).filter(|previous| previous.index() >= Some(first_new))
            {
                inst = previous;
            }
        }
    }

    /// Visits an instruction that is not ALU.
    #[inline]
    fn instruction(
        &mut self,
        b: &mut Builder,
        inst: Value,
        op: Op,
        has_new_args: bool,
    ) -> Simplified {
        if has_new_args {
            self.worklist.note_change(b, inst);
        }
        match op {
            Op::DerefStruct(_) | Op::DerefArray => self.number(b, inst, 0),
            Op::Intrinsic(Intrinsic::LoadDeref | Intrinsic::StoreDeref, _) => self.access(b, inst),
            Op::Intrinsic(Intrinsic::DeclReg, _) => Simplified::Stays,
            _ if op.is_terminator() => Simplified::Stays,
            _ => self.other(b, inst, op),
        }
    }

    /// Notes a change that can bear on code which the sweep has already passed.
    fn note_restructuring(&mut self) {
        (self.progress, self.worklist.wants_sweep) = (true, true);
    }

    fn other(&mut self, b: &mut Builder, inst: Value, op: Op) -> Simplified {
        if self.enabled.contains(Simplifications::COPIES) {
            let outcome = match op {
                Op::Tex(_) => handles::see_through(b, inst),
                Op::Generic(id) => interpolation::find_input(b, inst, id),
                _ => self.composite(b, inst),
            };
            if !matches!(outcome, Simplified::Stays) {
                return outcome;
            }
        }
        let effects = b.effects(inst);
        let stamp = match effects.difference(Effects::GUARDED) {
            none if none.is_empty() => Some(0),
            Effects::CONVERGENT => Some(self.scope.run),
            Effects::READS => Some(self.memory.version()).filter(|_| !self.has_coherent_memory),
            _ => None,
        };
        if effects.intersects(Effects::READS | Effects::WRITES | Effects::KEEP) {
            self.scope.run += 1;
            self.memory.apply_effects(b, inst);
        }
        stamp.map_or(Simplified::Stays, |stamp| self.number(b, inst, stamp))
    }

    #[inline(always)]
    fn number(&mut self, b: &mut Builder, inst: Value, stamp: u32) -> Simplified {
        if self.enabled.contains(Simplifications::NUMBERING)
            && let Some(equal) = self.numbers.find_or_add(b, &self.scope, inst, stamp)
        {
            merge_flags(b, equal, inst);
            return Simplified::Becomes(equal);
        }
        Simplified::Stays
    }

    #[inline]
    fn replace(&mut self, b: &mut Builder, old: Value, new: Value) {
        let moved = self.worklist.uses[old];
        if moved != 0 && new.is_instruction() && self.worklist.uses[new] == 0 {
            self.worklist.uses[new] = moved;
        } else {
            // An instruction that becomes its own argument takes one use of that with it.
            let own = u32::from(b.stored_args(old).contains(&new));
            self.worklist.add_uses(new, moved.saturating_sub(own));
        }
        b.replace(old, new);
    }
}

/// Lets `kept` stand in for `gone` too.
#[inline]
fn merge_flags(b: &mut Builder, kept: Value, gone: Value) {
    let flags = b.flags(kept).merge(b.flags(gone));
    b.set_flags(kept, flags);
}

//! Variants of an optimized shader, each at the cost of the code that it keeps.
//!
//! A variant is made in three steps, and none of them enters code that the constants rule out:
//!
//! 1. The scalars that follow from the constants are computed, which decides branches.
//! 2. The function is copied, with the arm that runs in the place of each decided `if`.
//! 3. The optimizer goes on where it had stopped, at the instructions that specializing bears on.

use rnir_ir::analysis::{Features, evaluate};
use rnir_ir::{
    Code, Copier, FunctionId, Importer, Lanes, Module, Op, Pruning, Region, Value, ValueMap,
};
use smallvec::SmallVec;

use super::{Specialization, finish_copy, fix_constants, specialized};
use crate::opt::optimizer::Resumption;
use crate::{PassError, Pipeline};

/// An optimized shader, with all that its variants have in common.
#[derive(Debug)]
pub struct Variants {
    module: Module,
    /// It is for a module of one function.
    plan: Option<Plan>,
}

/// What is known of a function whatever the constants are.
#[derive(Debug)]
struct Plan {
    function: FunctionId,
    /// The scalar instructions that follow from constants alone, in tree order.
    derived: Vec<Value>,
    facts: ValueMap<Facts>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    uses: u32,
    is_derived: bool,
    /// Whether it has a use besides deciding `if`s that can be dissolved.
    is_needed: bool,
    /// Whether it reads a value that specializing replaces, so that a rule may find more.
    is_touched: bool,
}

impl Variants {
    /// Prepares a module that a pipeline has run on.
    pub fn new(module: &Module) -> Self {
        let module = module.compacted();
        let only = module.functions().next().filter(|_| module.functions().count() == 1);
        let plan = only.and_then(|id| Some(Plan::new(id, module.code(id)?)));
        Self { module, plan }
    }

    /// The shader, with its constants open.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The shader with these constants fixed, after that same pipeline.
    pub fn make(
        &self,
        values: &Specialization,
        pipeline: &mut Pipeline,
    ) -> Result<Module, PassError> {
        let source = &self.module;
        let Some(plan) = self.plan.as_ref().filter(|_| pipeline.only_optimizes()) else {
            let mut module = specialized(source, values)?;
            pipeline.run(&mut module)?;
            return Ok(module);
        };
        let (mut module, code) =
            (Module::new(), source.code(plan.function).expect("it has a body"));
        let mut importer = Importer::new(source, &mut module);
        let is_changed = fix_constants(source, &mut importer, values)?;
        let (mut decisions, mut copier) =
            (Decisions::new(code, plan, &mut importer), Copier::default());
        importer.bind_body(plan.function, copier.copy_pruned(&code, &mut decisions));
        finish_copy(source, importer, is_changed)?;
        pipeline.resume(&mut module, decisions.resumption(&copier))?;
        Ok(module)
    }
}

impl Plan {
    fn new(function: FunctionId, code: Code) -> Self {
        let (mut derived, mut facts) = (Vec::new(), ValueMap::<Facts>::new());
        let is_open = |value: Value| value.is_constant() && code.module().is_open(value);
        for user in code.definitions() {
            let is_settled = |facts: &ValueMap<Facts>, arg: Value| {
                facts[arg].is_derived || arg.is_constant() && code.ty(arg).is_scalar()
            };
            let is_derived = code.op(user).alu().is_some()
                && code.ty(user).is_scalar()
                && code.args(user).all(|arg| is_settled(&facts, arg));
            facts[user].is_derived = is_derived;
            derived.extend(is_derived.then_some(user));
            for arg in code.args(user) {
                let is_decided = |construct: Value| {
                    code.args(construct).any(|it| is_open(it) || facts[it].is_derived)
                };
                let is_chosen = matches!(code.op(arg), Op::Phi(label) if code.owner(label).is_some_and(is_decided));
                facts[user].is_touched |= is_open(arg) || is_chosen;
                if arg.is_instruction() {
                    facts[arg].uses += 1;
                    facts[arg].is_needed |= !is_derived && !can_dissolve(code, user);
                }
            }
        }
        for &inst in derived.iter().rev() {
            if facts[inst].is_needed {
                code.args(inst)
                    .filter(|arg| arg.is_instruction())
                    .for_each(|arg| facts[arg].is_needed = true);
            }
        }
        Self { function, derived, facts }
    }
}

/// Whether an instruction is an `if` that goes on after either arm.
fn can_dissolve(code: Code, inst: Value) -> bool {
    matches!(code.op(inst), Op::If(exit) if code.jumps(exit).len() == 2)
}

/// What follows from the constants of one variant.
struct Decisions<'a> {
    code: Code<'a>,
    plan: &'a Plan,
    /// The bits of each derived instruction, and those of each constant scalar by its index.
    derived: ValueMap<Option<u64>>,
    constants: Vec<Option<u64>>,
    is_complete: bool,
    /// The instructions that can run.
    live: Vec<Value>,
}

impl<'a> Decisions<'a> {
    fn new(code: Code<'a>, plan: &'a Plan, importer: &mut Importer) -> Self {
        let (module, features) = (code.module(), Features::of(code.module()));
        let bits = |constant| match module.is_open(constant) {
            true => {
                Some(importer.constant(constant)).and_then(|copy| importer.target().as_u64(copy))
            }
            false => module.as_u64(constant),
        };
        let constants = module.constants().map(bits).collect();
        let (derived, live) = (ValueMap::new(), Vec::new());
        let mut this = Self { code, plan, derived, constants, is_complete: true, live };
        this.derived.reset(&code);
        for &inst in &plan.derived {
            this.derived[inst] = this.compute(inst, features);
            this.is_complete &= this.derived[inst].is_some();
        }
        this
    }

    fn compute(&self, inst: Value, features: Features) -> Option<u64> {
        let (code, mut operands) = (self.code, SmallVec::<[Lanes; 3]>::new());
        for src in code.srcs(inst) {
            operands.push(Lanes::splat(code.src_type(src), self.bits(src.value)?));
        }
        Some(
            evaluate(features, code.op(inst).alu()?, code.flags(inst), code.ty(inst), &operands)?
                .get(0),
        )
    }

    fn bits(&self, value: Value) -> Option<u64> {
        value.constant_index().map_or(self.derived[value], |index| self.constants[index])
    }

    /// The uses before pruning stand in for those after it, until they are counted.
    fn resumption(&self, copier: &Copier) -> Resumption {
        let (code, mut resumption) = (self.code, Resumption::default());
        for &inst in &self.live {
            let phis = code.op(inst).exit().map_or(&[][..], |exit| code.phis(exit));
            for &value in phis.iter().chain([&inst]) {
                let (copy, facts) = (copier.value(value), self.plan.facts[value]);
                if copy.is_instruction() {
                    resumption.uses[copy] += facts.uses;
                    resumption.touched.extend(facts.is_touched.then_some(copy));
                }
            }
        }
        resumption
    }
}

impl Pruning for Decisions<'_> {
    #[inline]
    fn keeps(&mut self, inst: Value) -> bool {
        let facts = self.plan.facts[inst];
        let is_kept = !(facts.is_derived && !facts.is_needed && self.is_complete);
        self.live.extend(is_kept.then_some(inst));
        is_kept
    }

    fn only_arm(&self, branch: Value) -> Option<Region> {
        let bits = self.bits(can_dissolve(self.code, branch).then(|| self.code.arg(branch, 0))?)?;
        Some(self.code.region_pair(branch)[usize::from(bits == 0)])
    }

    fn can_run(&self, region: Region) -> bool {
        let code = self.code;
        let construct = code.owner(region.label()).expect("the region is of a construct");
        let Some(bits) = code.args(construct).next().and_then(|decider| self.bits(decider)) else {
            return true;
        };
        if let Op::If(_) = code.op(construct) {
            return region == code.region_pair(construct)[usize::from(bits == 0)];
        }
        let names = |&case: &Region| code.case_literals(case).contains(&bits);
        let is_default =
            || code.is_default_case(region) && !code.regions(construct).iter().any(names);
        // Another case may fall through to it.
        names(&region) || is_default() || !code.jumps(region.label()).is_empty()
    }
}

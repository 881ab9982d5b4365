//! Variants of an optimized shader, each at the cost of the code that it keeps.
//!
//! A variant is made in three steps, and none of them enters code that the constants rule out:
//!
//! 1. A walk computes the scalars that follow from the constants, and so decides branches.
//! 2. The function is copied with an `unreachable` in each region that never runs.
//! 3. The optimizer goes on where it had stopped, at the instructions that specializing bears on.

use rnir_ir::analysis::{Features, evaluate};
use rnir_ir::{
    Code, Copier, FunctionId, Importer, Lanes, Module, Op, Region, Step, Value, ValueMap, Walk,
};
use smallvec::SmallVec;

use super::{Specialization, finish_copy, fix_constants, specialized};
use crate::{PassError, Pipeline};

/// An optimized shader, with all that its variants have in common.
#[derive(Debug)]
pub struct Variants {
    module: Module,
    /// The ALU instructions at which a rule may find more: those that read an open constant, and
    /// those that may lose a use with a branch. It is for a module of one function.
    sensitive: Option<(FunctionId, ValueMap<bool>)>,
}

impl Variants {
    /// Prepares a module that a pipeline has run on.
    pub fn new(module: &Module) -> Self {
        let module = module.compacted();
        let only = module.functions().next().filter(|_| module.functions().count() == 1);
        let sensitive = only.and_then(|id| Some((id, sensitive_instructions(module.code(id)?))));
        Self { module, sensitive }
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
        let (Some((function, sensitive)), true) = (&self.sensitive, pipeline.only_optimizes())
        else {
            let mut module = specialized(source, values)?;
            pipeline.run(&mut module)?;
            return Ok(module);
        };
        let (mut module, code) = (Module::new(), source.code(*function).expect("it has a body"));
        let mut importer = Importer::new(source, &mut module);
        let is_changed = fix_constants(source, &mut importer, values)?;

        let mut copier = Copier::default();
        copier.reset(&code);
        let mut walk = LiveCode { code, importer: &mut importer, known: ValueMap::new() };
        let (count, mut touched) = walk.run(&mut copier, sensitive);
        importer.bind_body(*function, copier.copy_body(&code, count));
        touched.iter_mut().for_each(|inst| *inst = copier.value(*inst));
        finish_copy(source, importer, is_changed)?;
        pipeline.resume(&mut module, &touched)?;
        Ok(module)
    }
}

fn sensitive_instructions(code: Code) -> ValueMap<bool> {
    let mut sensitive = ValueMap::new();
    for user in code.definitions() {
        for arg in code.args(user) {
            if arg.is_constant() && code.module().is_open(arg) {
                sensitive[user] = true;
            } else if code.op(arg).alu().is_some() && code.region_of(arg) != code.region_of(user) {
                sensitive[arg] = true;
            }
        }
    }
    sensitive
}

/// A walk through the code that can run with the constants that an importer has been given.
struct LiveCode<'a, 'i> {
    code: Code<'a>,
    importer: &'a mut Importer<'i>,
    /// The bits of each scalar that follows from constants.
    known: ValueMap<Option<u64>>,
}

impl LiveCode<'_, '_> {
    /// Has `copier` leave out the other code. Gives the number of live instructions, and those among
    /// them that are `sensitive`.
    fn run(&mut self, copier: &mut Copier, sensitive: &ValueMap<bool>) -> (usize, Vec<Value>) {
        let (code, mut count, mut touched) = (self.code, 0, Vec::new());
        let (features, mut walk) = (Features::of(code.module()), Walk::new(code.root()));
        while let Some(step) = walk.step(&code) {
            count += 1;
            match step {
                Step::Enter(region) if self.never_runs(region) => {
                    copier.leave_out(region);
                    walk.skip_rest();
                }
                Step::Instruction(inst) => {
                    if sensitive[inst] {
                        touched.push(inst);
                    }
                    // An optimized function has nothing else to fold.
                    let has_known =
                        || code.stored_args(inst).iter().any(|&it| self.known[it].is_some());
                    if (sensitive[inst] || has_known())
                        && let Some(bits) = self.fold(inst, features)
                    {
                        self.known[inst] = Some(bits);
                    }
                }
                _ => {}
            }
        }
        (count, touched)
    }

    fn never_runs(&mut self, region: Region) -> bool {
        let code = self.code;
        let Some(construct) = code.owner(region.label()) else { return false };
        let Some(bits) = code.args(construct).next().and_then(|decider| self.scalar(decider))
        else {
            return false;
        };
        if let Op::If(_) = code.op(construct) {
            return region != code.region_pair(construct)[usize::from(bits == 0)];
        }
        let names = |case: Region| code.case_literals(case).contains(&bits);
        let is_default =
            || code.is_default_case(region) && !code.regions(construct).iter().any(|&it| names(it));
        // Another case may fall through to it.
        !names(region) && !is_default() && code.jumps(region.label()).is_empty()
    }

    fn fold(&mut self, inst: Value, features: Features) -> Option<u64> {
        let code = self.code;
        let op = code.op(inst).alu().filter(|_| code.ty(inst).is_scalar())?;
        let mut operands = SmallVec::<[Lanes; 3]>::new();
        for arg in code.args(inst) {
            let bits = self.scalar(arg)?;
            operands.push(Lanes::splat(code.ty(arg), bits));
        }
        let is_whole = code.srcs(inst).all(|src| src == code.whole(src.value));
        let result =
            is_whole.then(|| evaluate(features, op, code.flags(inst), code.ty(inst), &operands));
        Some(result??.get(0))
    }

    fn scalar(&mut self, value: Value) -> Option<u64> {
        if !value.is_constant() || !self.code.ty(value).is_scalar() {
            return self.known[value];
        }
        let copy = self.importer.constant(value);
        self.importer.target().as_u64(copy)
    }
}

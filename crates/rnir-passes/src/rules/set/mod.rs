//! Rules that are read at run time.
//!
//! The optimizer's own rules are compiled to tables, must lower the cost, and are tried millions of
//! times. These may grow the code, name components and users' intrinsics, and are few, so they are
//! matched straight from their trees.

mod check;
mod compile;
mod matcher;
mod replace;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use rnir_ir::{AluOp, Builder, Code, Module, Op, Value, ValueMap};
use rustc_hash::FxHashMap;

use super::parse;
use super::table::Needs;
use crate::lower::support::{Job, remove_unused};
use crate::{OptimizeOptions, PassError};
pub(super) use compile::Rule;

/// Each round rewrites what the one before made. Sets that end take a handful.
const MAX_ROUNDS: u32 = 32;

/// Rewrite rules, read from text. A clone shares them.
///
/// ```
/// # mod rnir { pub use rnir_passes::RuleSet; }
/// let rules: rnir::RuleSet = "imul(a, 3) => iadd(ishl(a, 1), a)".parse()?;
/// assert!(rules.check(1000).is_empty());
///
/// let wrong: rnir::RuleSet = "idiv(a, 2) => ishr(a, 1)".parse()?;
/// assert!(wrong.check(1000)[0].to_string().contains("for a = "));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RuleSet(Arc<Rules>);

struct Rules {
    file: parse::File,
    compiled: Vec<Rule>,
    /// The positions of the rules whose pattern starts with an opcode, or else with an intrinsic.
    by_root: FxHashMap<Option<AluOp>, Vec<usize>>,
    text: Box<str>,
}

/// A rule cannot be read, or is wrong. It starts with the file and the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct RuleError(String);

impl RuleSet {
    /// Reads the rules of a file, whose name is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self, RuleError> {
        let file = parse::file(name, text).map_err(RuleError)?;
        let (mut compiled, mut by_root) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (position, rule) in file.rules.iter().enumerate() {
            let rule = Rule::compile(rule).map_err(|reason| fault(rule, &reason))?;
            by_root.entry(rule.root()).or_default().push(position);
            compiled.push(rule);
        }
        Ok(Self(Arc::new(Rules { file, compiled, by_root, text: text.into() })))
    }

    /// The number of rules, with one for each choice in a line.
    pub fn len(&self) -> usize {
        self.0.compiled.len()
    }

    /// Whether there are no rules.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rewrites a module until no rule applies, and tells whether any did.
    ///
    /// A rule that makes an opcode which the module's [target](Module::options) lacks is off,
    /// unless the target lacks the opcode that it replaces too.
    ///
    /// # Errors
    /// If the rules undo each other, or grow the module past its limits.
    pub fn apply(&self, module: &mut Module, options: &OptimizeOptions) -> Result<bool, PassError> {
        let target = module.options;
        self.apply_where("rules", module, |code, inst, rule| {
            let can_compute = |op| target.can_compute(op, code.ty(inst));
            (options.fast_math || !rule.needs.contains(Needs::FAST))
                && (rule.made().all(can_compute) || !rule.root().is_none_or(can_compute))
        })
    }

    /// Runs both sides of each rule on about `inputs` edge values and random ones, at every bit size
    /// that it takes. Each rule that is wrong gives an error with the input that shows it.
    pub fn check(&self, inputs: u32) -> Vec<RuleError> {
        let file = &self.0.file;
        let check = |rule| check::check(rule, &file.meanings, inputs).err();
        file.rules.iter().filter_map(|rule| Some(fault(rule, &check(rule)?))).collect()
    }

    /// As [`apply`](Self::apply), where `is_on` says whether to try a rule on an instruction.
    pub(super) fn apply_where(
        &self,
        pass: &'static str,
        module: &mut Module,
        is_on: impl Fn(Code, Value, &Rule) -> bool,
    ) -> Result<bool, PassError> {
        let mut job = Job::new(pass, module);
        module.try_for_each_body(|b| {
            let mut last = 0;
            for round in 0..MAX_ROUNDS {
                let mut uses = ValueMap::<u32>::new();
                let args = b.definitions().flat_map(|user| b.args(user));
                args.filter(|arg| arg.is_instruction()).for_each(|arg| uses[arg] += 1);
                let progress = b.try_rewrite_each(|b, inst| {
                    let size = b.bound();
                    let Some((rule, value)) = self.rewrite(b, inst, &uses, &is_on) else {
                        return Ok(None);
                    };
                    last = rule;
                    if value.is_instruction() {
                        uses[value] += uses[inst];
                    }
                    job.grow((b.bound() - size) as u64).map(|()| Some(value))
                })?;
                if !progress {
                    return Ok(round > 0);
                }
                remove_unused(b, |b, inst| matches!(b.op(inst), Op::Alu(..) | Op::Custom(..)));
            }
            Err(job.error(format!("the rules never end, at {}", self.0.file.rules[last].source)))
        })
    }

    /// The position of the first rule that applies, and what it builds.
    fn rewrite(
        &self,
        b: &mut Builder,
        inst: Value,
        uses: &ValueMap<u32>,
        is_on: impl Fn(Code, Value, &Rule) -> bool,
    ) -> Option<(usize, Value)> {
        let op = Some(b.op(inst)).filter(|op| matches!(op, Op::Alu(..) | Op::Custom(..)))?;
        self.0.by_root.get(&op.alu())?.iter().find_map(|&position| {
            let rule = Some(&self.0.compiled[position]).filter(|rule| is_on(b.code(), inst, rule));
            Some((position, rule?.apply(b, inst, uses)?))
        })
    }
}

impl Rule {
    /// Builds the replacement at the cursor, if the rule applies.
    fn apply(&self, b: &mut Builder, inst: Value, uses: &ValueMap<u32>) -> Option<Value> {
        (0..1 << self.commutative).find_map(|swaps| {
            let found = matcher::find(b.code(), self, inst, swaps, uses)?;
            let is_allowed = self.is_approximation
                || self.needs.difference(Needs::ONCE | Needs::FAST).is_empty()
                || self.needs.allowed_by(found.flags);
            is_allowed.then(|| replace::build(b, self, inst, &found))?
        })
    }
}

fn fault(rule: &parse::Rule, reason: &str) -> RuleError {
    RuleError(format!("{}\n    {reason}", rule.source))
}

impl FromStr for RuleSet {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        Self::parse("rules", text)
    }
}

/// The text that it was read from.
impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RuleSet").field(&self.0.text).finish()
    }
}

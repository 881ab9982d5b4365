//! Our own rule sets for targets. Each is read when it is first needed.

use std::sync::LazyLock;

use rnir_ir::{Code, CompilerOptions, Module, Value};

use super::RuleSet;
use crate::PassError;

macro_rules! rule_set {
    ($($file:literal),*) => {
        LazyLock::new(|| {
            let text = concat!($(include_str!($file)),*);
            RuleSet::parse(concat!($($file),*), text).expect("the tests read our rules")
        })
    };
}

static EXPANSIONS: LazyLock<RuleSet> = rule_set!("integer.rules", "float.rules");
static DOUBLES: LazyLock<RuleSet> = rule_set!("doubles.rules");
pub static LATE: LazyLock<RuleSet> = rule_set!("late.rules");

/// Spells the instructions that `filter` picks in simpler opcodes, where a rule can.
///
/// The rules lead down to the opcodes of the minimal target. One for such an opcode leads back up,
/// so it applies only if the target has all that it makes.
pub fn expand(
    pass: &'static str,
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> Result<bool, PassError> {
    let (target, minimal) = (module.options, CompilerOptions::minimal());
    EXPANSIONS.apply_where(pass, module, |code, inst, rule| {
        let leads_up = rule.root().is_some_and(|op| minimal.has_opcode(op));
        filter(code, inst) && (!leads_up || rule.made().all(|op| target.has_opcode(op)))
    })
}

/// Spells the functions of scalar doubles that `filter` picks in sums, products and comparisons.
pub fn expand_doubles(
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> Result<bool, PassError> {
    DOUBLES.apply_where("lower-doubles", module, |code, inst, _| filter(code, inst))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_agrees_with_the_evaluators() {
        let faults = [&EXPANSIONS, &DOUBLES, &LATE].map(|rules| rules.check(1024)).concat();
        let report: Vec<_> = faults.iter().map(ToString::to_string).collect();
        assert!(report.is_empty(), "{}", report.join("\n"));
    }
}

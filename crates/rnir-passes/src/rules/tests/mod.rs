//! Checks every rule: builds code that its pattern describes, rewrites it, and computes both sides.

mod ranges;
mod sample;

use rnir_ir::analysis::known_lanes;
use rnir_ir::{
    AluClass, AluOp, Builder, Code, Flags, Function, Lanes, Module, Src, Type, Value, ValueMap,
};

use super::table::{self, Literal, Needs, Node, RULES, Rule, SOURCES};
use super::work::work_of;
use super::{Prefilter, RuleContext, apply_first, match_and_replace};
use sample::{Numbers, Sampler};

/// Rules that hold for few constants need many tries.
const TRIES: usize = 30_000;
const INSTANCES: usize = 16;
const INPUTS: usize = 24;

#[test]
fn every_rule_applies_and_keeps_results() {
    let faults: Vec<_> = (RULES.iter().zip(SOURCES))
        .filter_map(|(rule, source)| {
            check(rule).err().map(|fault| format!("{source}\n    {fault}"))
        })
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_rule_that_lacks_a_permission_is_caught() {
    let position = SOURCES.iter().position(|source| source.contains("fmul(a, 0.0) => 0.0"));
    let rule = &RULES[position.unwrap()];
    for need in [Needs::ZERO, Needs::FINITE] {
        let fault = check(&Rule { needs: rule.needs - need, ..*rule }).unwrap_err();
        assert!(fault.contains("became"), "{fault}");
    }
}

fn check(rule: &Rule) -> Result<(), String> {
    let mut module = Module::new();
    let function = module.add_function(Function::new(Vec::new(), Type::VOID));
    let mut b = module.build(function);
    let mut sampler = Sampler::new(if rule.needs.contains(Needs::INEXACT) {
        Numbers::Moderate
    } else {
        Numbers::Any
    });
    let (mut instances, mut compared) = (0, 0);
    for _ in 0..TRIES {
        let Some(root) = sampler.instance(&mut b, Node::at(rule.pattern)) else { continue };
        let Some(replacement) = rewrite(&mut b, root, rule)? else { continue };
        for _ in 0..INPUTS {
            let inputs = sampler.inputs(b.code());
            compared += usize::from(compare(b.code(), rule.needs, root, replacement, &inputs)?);
        }
        instances += 1;
        if instances >= INSTANCES && compared > 0 {
            break;
        }
    }
    match (instances, compared) {
        (0, _) => Err("it never applies".into()),
        (_, 0) => Err("its pattern is never defined".into()),
        _ => Ok(()),
    }
}

/// Applies a rule, and checks all that does not depend on inputs.
fn rewrite(b: &mut Builder, root: Value, rule: &Rule) -> Result<Option<Src>, String> {
    let uses = ValueMap::new();
    let context = RuleContext { fast_math: true, features: Default::default(), uses: &uses };
    let op = b.op(root).alu().unwrap();
    let mut candidates = table::candidates(b, root, op);
    let dispatched = candidates.find(|(other, _)| other.pattern == rule.pattern);
    let candidate = dispatched.unwrap_or((rule, [true, op.is_commutative()]));
    let apply = |b: &mut Builder, context: &RuleContext| {
        apply_first(b, root, [candidate].into_iter(), context)
    };
    let Some(replacement) = apply(b, &context) else {
        let would_match = Prefilter::allows(b.code(), &context, rule, candidate.1, root)
            && match_and_replace(b, root, rule, &context).is_some();
        return if would_match { Err("its signature turns a match away".into()) } else { Ok(None) };
    };
    if rule.needs.contains(Needs::FAST)
        && apply(b, &RuleContext { fast_math: false, ..context }).is_some()
    {
        return Err("it applies without fast math".into());
    }
    if dispatched.is_none() {
        return Err("the dispatch passes it over".into());
    }
    for restriction in (Flags::from_bits_truncate(rule.needs.bits()) | Flags::EXACT).iter() {
        b.set_flags(root, restriction);
        if apply(b, &context).is_some() {
            return Err(format!("it ignores {restriction:?}"));
        }
    }
    // No rule adds work, so rewriting ends if each that saves none makes the expression simpler.
    let size =
        |position| complexity(Node::at(position), &|node| is_known(node, Node::at(rule.pattern)));
    let simpler = size(rule.replacement) < size(rule.pattern);
    if !simpler && tree_work(b.code(), replacement.value) >= tree_work(b.code(), root) {
        return Err("it lowers no cost".into());
    }
    Ok(Some(replacement))
}

fn tree_work(code: Code, value: Value) -> u32 {
    work_of(code, value) + code.args(value).map(|arg| tree_work(code, arg)).sum::<u32>()
}

/// The size of an expression, less the parts that `is_known` says are computed at once.
fn complexity(node: Node, is_known: &dyn Fn(Node) -> bool) -> u32 {
    use AluOp::*;
    match node {
        Node::Named(_, inner) => complexity(Node::at(inner), is_known),
        Node::Alu(op, ..) if !is_known(node) => {
            let own = match op {
                Fpow | Fmod | MatTimesMat | MatTimesScalar => 8,
                Fdiv | Udiv | Idiv | Umod => 4,
                _ => 2,
            };
            own + node
                .operands()
                .iter()
                .map(|&operand| 1 + complexity(operand, is_known))
                .sum::<u32>()
        }
        _ => 0,
    }
}

/// Whether all that an expression names is marked as constant in the pattern.
fn is_known(node: Node, pattern: Node) -> bool {
    fn marks(pattern: Node, name: u8) -> bool {
        match pattern {
            Node::Constant(marked) => marked == name,
            _ => pattern.operands().iter().any(|&operand| marks(operand, name)),
        }
    }
    match node {
        Node::Variable(name) | Node::Named(name, _) => marks(pattern, name),
        _ => node.operands().iter().all(|&operand| is_known(operand, pattern)),
    }
}

/// Computes both sides. Tells whether the rule promises anything for these inputs.
fn compare(
    code: Code,
    needs: Needs,
    root: Value,
    replacement: Src,
    inputs: &[(Value, Lanes)],
) -> Result<bool, String> {
    let mut run = Run { code, inputs, undef: u64::MAX, floats: Vec::new(), left_range: false };
    let with_other_undef = run.read(code.whole(root));
    run.undef = 0;
    let Some(before) = run.read(code.whole(root)) else { return Ok(false) };
    let is_float = !run.floats.is_empty()
        && before.ty().bits() >= 16
        && matches!(code.op(root).alu().unwrap().result_class(), AluClass::Float | AluClass::Any);
    let excused = |float: &f64| {
        float.is_nan() && needs.contains(Needs::NAN)
            || float.is_infinite() && needs.contains(Needs::INF)
    };
    if run.floats.iter().any(excused) {
        return Ok(false);
    }
    let after = run.read(replacement);
    let tolerance = match before.ty().bits() {
        _ if !needs.contains(Needs::INEXACT) => 0.0,
        16 => 0.05,
        32 => 1e-4,
        _ => 1e-10,
    };
    let scale = run.floats.iter().fold(0.0, |scale: f64, float| scale.max(float.abs()));
    let agree = |after: &Lanes, lane| {
        let (old, new) = (before.float(lane), after.float(lane));
        before.get(lane) == after.get(lane)
            || with_other_undef.is_some_and(|other| other.get(lane) != before.get(lane))
            || is_float && old.is_nan() && new.is_nan()
            || is_float && needs.contains(Needs::ZERO) && old == new
            || is_float && (old - new).abs() < tolerance * scale
    };
    if after.is_some_and(|after| (0..before.count()).all(|lane| agree(&after, lane))) {
        return Ok(true);
    }
    Err(format!("{before:?} became {after:?} for {inputs:?}, with floats {:?}", run.floats))
}

/// An evaluation, which notes every float that it meets.
struct Run<'a> {
    code: Code<'a>,
    inputs: &'a [(Value, Lanes)],
    /// The bits that an undef has in this run.
    undef: u64,
    floats: Vec<f64>,
    /// Whether an instruction has overflowed or underflowed.
    left_range: bool,
}

impl Run<'_> {
    /// `None` if anything on the way is undefined.
    fn read(&mut self, src: Src) -> Option<Lanes> {
        let code = self.code;
        let whole = match code.op(src.value).alu() {
            Some(op) => {
                let operands = code.srcs(src.value).map(|src| self.read(src));
                let operands: Vec<_> = operands.collect::<Option<_>>()?;
                let result = op.evaluate(code.ty(src.value), &operands).defined()?;
                self.left_range |= ranges::leaves_range(op, &operands, &result);
                let classes = (0..operands.len()).map(|position| op.operand_class(position));
                for (value, class) in
                    operands.iter().zip(classes).chain([(&result, op.result_class())])
                {
                    if class == AluClass::Float {
                        self.floats.extend((0..value.count()).map(|lane| value.float(lane)));
                    }
                }
                result
            }
            None if code.module().is_undef(src.value) => {
                Lanes::splat(code.ty(src.value), self.undef)
            }
            None if src.value.is_constant() => return known_lanes(code, src),
            None => self.inputs.iter().find(|&&(input, _)| input == src.value)?.1,
        };
        Some(whole.swizzled(src.swizzle))
    }
}

#[test]
fn literals_take_the_size_of_their_place() {
    assert_eq!(Literal::Int(-1).bits(1), Some(1));
    assert_eq!(Literal::IntMin.bits(16), Some(0x8000));
    assert_eq!(Literal::Float(-2.0).bits(32), Some(0xc000_0000));
    assert_eq!(Literal::Bool(true).bits(32), None);
}

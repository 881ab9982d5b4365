//! Checks each default float rule near overflow, underflow and cancellation, at 16 and 32 bits.
//!
//! Wherever the pattern stays in range, the replacement must give the same number. Only a rule that
//! reads one instruction may round in its own way.

use rnir_ir::{AluClass, AluOp, Code, Function, Lanes, Module, Src, Type, Value};

use super::sample::{Numbers, Sampler};
use super::{Run, rewrite};
use crate::rules::table::{Needs, Node, RULES, Rule, SOURCES};

const TRIES: usize = 4_000;
const INSTANCES: usize = 24;
const INPUTS: usize = 16;

#[test]
fn default_float_rules_hold_at_the_ends_of_the_range() {
    let is_checked = |rule: &Rule| {
        !rule.needs.contains(Needs::FAST)
            && opcodes(Node::at(rule.pattern)).iter().any(|op| op.is_float())
    };
    let (mut faults, mut compared) = (Vec::new(), 0);
    for (rule, source) in RULES.iter().zip(SOURCES).filter(|(rule, _)| is_checked(rule)) {
        for bits in [16, 32] {
            match check(rule, bits) {
                Ok(count) => compared += count,
                Err(fault) => faults.push(format!("{source}\n    {fault}")),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compared > 50_000, "only {compared} results were in range");
}

#[test]
fn rules_that_regroup_fail_this_check() {
    for pattern in [
        "fdot(fmul(v, ~s), w) =>",
        "fnormalize(fmul(v, ~s)) =>",
        "fadd(fmul(a, b), fmul(a, c)) =>",
        "fadd(fsub(a, b), b) =>",
        "mat_times_vec(mat_times_mat(m, n), v) =>",
    ] {
        let rule = &RULES[SOURCES.iter().position(|source| source.contains(pattern)).unwrap()];
        assert!(rule.needs.contains(Needs::FAST), "{pattern}");
        for bits in [16, 32] {
            assert!(check(rule, bits).is_err_and(|fault| fault.contains("became")), "{pattern}");
        }
    }
}

fn opcodes(node: Node) -> Vec<AluOp> {
    match node {
        Node::Named(_, inner) => opcodes(Node::at(inner)),
        Node::Alu(op, ..) => {
            node.operands().iter().flat_map(|&operand| opcodes(operand)).chain([op]).collect()
        }
        _ => Vec::new(),
    }
}

/// The number of results that were compared.
fn check(rule: &Rule, bits: u32) -> Result<usize, String> {
    let mut module = Module::new();
    let function = module.add_function(Function::new(Vec::new(), Type::VOID));
    let mut b = module.build(function);
    let mut sampler = Sampler::new(Numbers::Extreme(bits));
    let may_round =
        rule.needs.contains(Needs::INEXACT) && opcodes(Node::at(rule.pattern)).len() == 1;
    let (mut instances, mut compared) = (0, 0);
    for _ in 0..TRIES {
        let Some(root) = sampler.instance(&mut b, Node::at(rule.pattern)) else { continue };
        let Some(replacement) = rewrite(&mut b, root, rule)? else { continue };
        for _ in 0..INPUTS {
            let inputs = sampler.inputs(b.code());
            compared += usize::from(compare(b.code(), may_round, root, replacement, &inputs)?);
        }
        instances += 1;
        if instances == INSTANCES {
            break;
        }
    }
    Ok(compared)
}

/// Tells whether the pattern stayed in range.
fn compare(
    code: Code,
    may_round: bool,
    root: Value,
    replacement: Src,
    inputs: &[(Value, Lanes)],
) -> Result<bool, String> {
    let mut run = Run { code, inputs, undef: 0, floats: Vec::new(), left_range: false };
    let Some(before) = run.read(code.whole(root)) else { return Ok(false) };
    if run.left_range || run.floats.iter().any(|float| !float.is_finite()) {
        return Ok(false);
    }
    let is_float = before.ty().bits() >= 16
        && matches!(code.op(root).alu().unwrap().result_class(), AluClass::Float | AluClass::Any);
    // A blend rounds terms that may be far larger than its result.
    let largest = run.floats.iter().fold(1.0, |largest: f64, float| largest.max(float.abs()));
    let terms = if code.op(root).alu() == Some(AluOp::Flrp) { largest } else { 1.0 };
    let unit = if before.ty().bits() == 16 { 0.5f64.powi(10) } else { f32::EPSILON.into() };
    let tolerance = if may_round { 2.0 * unit * terms } else { 0.0 };
    let agree = |after: &Lanes, lane| {
        let (old, new) = (before.float(lane), after.float(lane));
        before.get(lane) == after.get(lane)
            || is_float
                && (old - new).abs() <= tolerance * old.abs().max(f64::from(terms > 1.0) * largest)
    };
    match run.read(replacement) {
        Some(after) if (0..before.count()).all(|lane| agree(&after, lane)) => Ok(true),
        after => Err(format!("{before:?} became {after:?} for {inputs:?}")),
    }
}

/// Whether a float result is infinite or subnormal, or a product or quotient has come to zero
/// without a zero among its operands.
pub fn leaves_range(op: AluOp, operands: &[Lanes], result: &Lanes) -> bool {
    let smallest = match result.ty().bits() {
        16 => 0.5f64.powi(14),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    op.result_class() == AluClass::Float
        && (0..result.count()).any(|lane| match result.float(lane).abs() {
            0.0 if matches!(op, AluOp::Fmul | AluOp::Fdiv) => {
                operands.iter().all(|operand| operand.float(lane) != 0.0)
            }
            size => size != 0.0 && !(smallest..f64::INFINITY).contains(&size),
        })
}

//! Tests a run-time rule against the evaluators.
//!
//! It builds the pattern with random types and constants, applies the rule as a pass would, and
//! computes both sides. Where the pattern is undefined anything goes, and so does what the rule's
//! needs excuse.

use fastrand::Rng;
use rnir_ir::analysis::known_lanes;
use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, Code, Flags, Function, Lanes, Module, Op, Src, Swizzle,
    Type, Value, ValueMap, float_to_bits,
};
use rustc_hash::FxHashMap;

use super::compile::{Node, NodeId, Rule, literal_bits};
use crate::rules::parse::{self, Definitions};
use crate::rules::table::Needs;

/// The inputs for one choice of types and constants.
const INPUTS: u32 = 16;
/// A rule whose condition holds for few constants needs many tries.
const MAX_MISSES: u32 = 20_000;

pub fn check(parsed: &parse::Rule, meanings: &Definitions, inputs: u32) -> Result<(), String> {
    let mut parsed = parsed.clone();
    parsed.pattern = parsed.pattern.spelt_out(meanings)?;
    parsed.replacement = parsed.replacement.spelt_out(meanings)?;
    let rule = Rule::compile(&parsed)?;
    if let Some(Node::Custom(name, _)) = rule.nodes.iter().find(|it| matches!(it, Node::Custom(..)))
    {
        return Err(format!("say what `@{name}` computes, as in `let @{name}(a) = fneg(a)`"));
    }
    let mut module = Module::new();
    let function = module.add_function(Function::new([], Type::VOID));
    let b = &mut module.build(function);
    let is_inexact = rule.is_approximation || rule.needs.contains(Needs::INEXACT);
    let mut sampler = Sampler { rng: Rng::with_seed(1), rule: &rule, is_inexact, names: vec![] };
    let (mut tried, mut compared, mut misses) = (0, 0, 0);
    while tried < inputs.max(1) && misses < MAX_MISSES {
        let root = sampler.instance(b);
        let applied = root.and_then(|root| Some((root, rule.apply(b, root, &ValueMap::new())?)));
        let Some((root, replacement)) = applied else {
            misses += 1;
            continue;
        };
        for _ in 0..INPUTS {
            let mut run = Run { code: b.code(), values: sampler.inputs(b.code()), floats: vec![] };
            match run.compare(&rule, is_inexact, root, replacement) {
                Ok(counts) => compared += u32::from(counts),
                Err(fault) => return Err(format!("for {}, {fault}", run.describe(&sampler))),
            }
        }
        tried += INPUTS;
    }
    match (tried, compared) {
        (0, _) => Err("it never applies: its condition fails or its shapes do not fit".into()),
        (_, 0) => Err("its pattern is never defined".into()),
        _ => Ok(()),
    }
}

struct Sampler<'a> {
    rng: Rng,
    rule: &'a Rule,
    /// Whether floats must be of a moderate size, for rounding errors to stay small.
    is_inexact: bool,
    names: Vec<Option<Src>>,
}

impl Sampler<'_> {
    fn instance(&mut self, b: &mut Builder) -> Option<Value> {
        self.names = vec![None; self.rule.names.len()];
        let ty = self.any_type();
        Some(self.grow(b, self.rule.pattern, ty)?.value)
    }

    fn grow(&mut self, b: &mut Builder, node: NodeId, ty: Type) -> Option<Src> {
        let (name, value) = match self.rule.nodes[node] {
            Node::Variable(name) | Node::Constant(name) if self.names[name].is_some() => {
                return self.names[name].filter(|&src| b.src_type(src).same_shape(ty));
            }
            Node::Splat(name) if ty.is_vector() => {
                let param = b.create(Op::Param(0), ty.component(), Flags::empty(), &[]);
                let scalar = *self.names[name].get_or_insert(param.x());
                let fits = b.src_type(scalar).same_shape(ty.component());
                return fits.then(|| scalar.then(Swizzle::splat(0, ty.components())));
            }
            Node::Variable(name) => (Some(name), b.create(Op::Param(0), ty, Flags::empty(), &[])),
            Node::Constant(name) => (Some(name), b.module_mut().const_lanes(&self.lanes(ty))),
            Node::Named(name, inner) => (Some(name), self.grow(b, inner, ty)?.value),
            Node::Literal(literal) => {
                (None, b.module_mut().const_splat(ty, literal_bits(literal, ty.bits())?))
            }
            Node::Undef => (None, b.undef(ty)),
            Node::Alu(op, _, ref operands) => {
                let types = (0..12).find_map(|_| {
                    let first = self.type_near(ty);
                    let rest = (1..operands.len()).map(|_| {
                        let near = self.pick(&[first, ty]);
                        self.type_near(near)
                    });
                    let types: Vec<_> = [first].into_iter().chain(rest).collect();
                    op.check(ty, &types).is_ok().then_some(types)
                })?;
                let srcs = operands.iter().zip(types).map(|(&node, ty)| self.grow(b, node, ty));
                let srcs: Vec<_> = srcs.collect::<Option<_>>()?;
                (None, b.alu_with(op, ty, Flags::empty(), &srcs))
            }
            _ => return None,
        };
        name.into_iter().for_each(|name| self.names[name] = Some(b.whole(value)));
        Some(b.whole(value))
    }

    /// A value for each variable. Some are equal, as comparisons need.
    fn inputs(&mut self, code: Code) -> FxHashMap<Value, Option<Lanes>> {
        let variables = self.names.iter().flatten().map(|src| src.value);
        let params: Vec<_> = variables.filter(|&it| code.op(it) == Op::Param(0)).collect();
        let mut last: Option<Lanes> = None;
        let mut draw = |ty| {
            let again = last.filter(|last| last.ty() == ty && self.rng.u8(..6) == 0);
            last = Some(again.unwrap_or_else(|| self.lanes(ty)));
            last
        };
        params.into_iter().map(|param| (param, draw(code.ty(param)))).collect()
    }

    fn any_type(&mut self) -> Type {
        let bits = self.pick(&[1, 8, 16, 32, 32, 32, 64]);
        let base = if bits == 1 { BaseType::Bool } else { BaseType::Uint };
        Type::vector(base, bits, self.pick(&[1, 1, 1, 1, 2, 2, 3, 4]))
    }

    fn type_near(&mut self, ty: Type) -> Type {
        match self.rng.u8(..8) {
            0 => self.any_type(),
            1 | 2 => self.any_type().with_components(ty.components()),
            3 => ty.with_components(self.pick(&[1, 1, 2, 3, 4])),
            _ => ty,
        }
    }

    fn lanes(&mut self, ty: Type) -> Lanes {
        Lanes::new(ty, std::iter::repeat_with(|| self.scalar(ty.bits())))
    }

    fn scalar(&mut self, bits: u32) -> u64 {
        let mask = u64::MAX >> (64 - bits);
        let float = match self.rng.u8(if bits < 16 { 0..7 } else { 0..13 }) {
            0 => return self.pick(&[0, 1, 2, mask, mask - 1, mask >> 1, !(mask >> 1)]),
            1 => return self.rng.u64(..4),
            2 => return self.rng.u64(..=u64::from(bits)),
            3 => return 1 << self.rng.u32(..bits),
            4 => return mask >> self.rng.u32(..bits),
            5 => return mask << self.rng.u32(..bits),
            6 => return self.rng.u64(..),
            7 => self.pick(&[0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0]),
            8 | 9 => self.rng.f64(),
            10 | 11 => 0.25 + 4.0 * self.rng.f64(),
            _ if self.is_inexact => 1.0,
            _ => self.pick(&[0.0, 1e-7, 1e-30, 65504.0, 1e30, f64::INFINITY, f64::NAN]),
        };
        float_to_bits(self.pick(&[1.0, 1.0, -1.0]) * float, bits)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

/// An evaluation, which notes every float that it meets. An undefined value is `None`.
struct Run<'a> {
    code: Code<'a>,
    values: FxHashMap<Value, Option<Lanes>>,
    floats: Vec<f64>,
}

impl Run<'_> {
    /// Tells whether the rule promises anything for these inputs, if it keeps that promise.
    fn compare(
        &mut self,
        rule: &Rule,
        is_inexact: bool,
        old: Value,
        new: Value,
    ) -> Result<bool, String> {
        let Some(before) = self.read(self.code.whole(old)) else { return Ok(false) };
        let is_excused = |float: &f64| {
            float.is_nan() && rule.needs.contains(Needs::NAN)
                || float.is_infinite() && rule.needs.contains(Needs::INF)
                || is_inexact && *float != 0.0 && !(1e-3..1e3).contains(&float.abs())
        };
        if self.floats.iter().any(is_excused) {
            return Ok(false);
        }
        let result = self.code.op(old).alu().map(AluOp::result_class);
        let is_float = before.ty().bits() >= 16
            && (result == Some(AluClass::Float)
                || result == Some(AluClass::Any) && !self.floats.is_empty());
        let scale = self.floats.iter().fold(0.0, |scale: f64, float| scale.max(float.abs()));
        let tolerance = match before.ty().bits() {
            _ if !is_inexact => 0.0,
            16 => 0.05 * scale,
            32 => 1e-4 * scale,
            _ => 1e-10 * scale,
        };
        let after = self.read(self.code.whole(new));
        let ignores_zero = is_inexact || rule.needs.contains(Needs::ZERO);
        let agree = |after: &Lanes, lane| {
            let (old, new) = (before.float(lane), after.float(lane));
            before.get(lane) == after.get(lane)
                || is_float && old.is_nan() && new.is_nan()
                || is_float && ignores_zero && (old == new || (old - new).abs() <= tolerance)
        };
        if after.is_some_and(|after| (0..before.count()).all(|lane| agree(&after, lane))) {
            return Ok(true);
        }
        let after = after.map_or("undefined".into(), |after| show(after, is_float));
        Err(format!("the pattern is {} and the replacement is {after}", show(before, is_float)))
    }

    fn describe(&mut self, sampler: &Sampler) -> String {
        let has_floats = !self.floats.is_empty();
        let named = sampler.rule.names.iter().zip(&sampler.names).filter_map(|(name, src)| {
            Some(format!("{name} = {}", show(self.read((*src)?)?, has_floats)))
        });
        named.collect::<Vec<_>>().join(", ")
    }

    fn read(&mut self, src: Src) -> Option<Lanes> {
        let (code, inst) = (self.code, src.value);
        if inst.is_constant() {
            return known_lanes(code, src).or(Some(Lanes::zero(code.src_type(src))));
        }
        if !self.values.contains_key(&inst) {
            let value = self.compute(inst);
            self.values.insert(inst, value);
        }
        Some(self.values[&inst]?.swizzled(src.swizzle))
    }

    fn compute(&mut self, inst: Value) -> Option<Lanes> {
        let (code, op) = (self.code, self.code.op(inst).alu()?);
        let operands: Option<Vec<_>> = code.srcs(inst).map(|src| self.read(src)).collect();
        let Some(operands) = operands else { return self.select(inst, op) };
        let result = op.evaluate(code.ty(inst), &operands).defined()?;
        let classes = (0..operands.len()).map(|position| op.operand_class(position));
        for (value, class) in operands.iter().zip(classes).chain([(&result, op.result_class())]) {
            if class == AluClass::Float {
                self.floats.extend((0..value.count()).map(|lane| value.float(lane)));
            }
        }
        Some(result)
    }

    /// A select is defined where what it picks is, so each component is computed alone.
    fn select(&mut self, inst: Value, op: AluOp) -> Option<Lanes> {
        let ty = Some(self.code.ty(inst)).filter(|_| op == AluOp::Bcsel)?;
        let lanes = (0..ty.components()).map(|lane| self.lane(Src::component(inst, lane), 0));
        Some(Lanes::new(ty, lanes.collect::<Option<Vec<_>>>()?))
    }

    fn lane(&mut self, src: Src, lane: u32) -> Option<u64> {
        let (code, one) = (self.code, src.then(Swizzle::single(lane)));
        let is_known = self.values.get(&src.value).is_some_and(Option::is_some);
        let op = code.op(src.value).alu().filter(|op| op.is_per_component() && !is_known);
        let Some(op) = op else { return Some(self.read(one)?.get(0)) };
        let mut operand = |position| {
            let inner = code.src(src.value, position);
            let bits = self.lane(inner, one.swizzle.get(0).min(inner.swizzle.len() - 1))?;
            Some(Lanes::splat(code.src_type(inner).component(), bits))
        };
        if op == AluOp::Bcsel {
            let holds = operand(0)?.get(0) != 0;
            return Some(operand(if holds { 1 } else { 2 })?.get(0));
        }
        let operands: Vec<_> =
            (0..code.arg_count(src.value)).map(operand).collect::<Option<_>>()?;
        Some(op.evaluate(code.ty(src.value).component(), &operands).defined()?.get(0))
    }
}

fn show(value: Lanes, as_floats: bool) -> String {
    let base = match value.ty().bits() {
        1 => BaseType::Bool,
        16.. if as_floats => BaseType::Float,
        _ => BaseType::Int,
    };
    format!("{:?}", Lanes::new(value.ty().with_base(base), value.as_slice().iter().copied()))
}

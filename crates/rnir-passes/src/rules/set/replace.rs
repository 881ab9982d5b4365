//! Builds a run-time rule's replacement.
//!
//! A literal or a conversion takes its bit size from its place: that of the operands beside it, or
//! else of the result. Parts that are all constant are computed at once.

use rnir_ir::analysis::{Features, evaluate, known_lanes};
use rnir_ir::{
    AluClass, AluOp, BaseType, Builder, CustomIntrinsic, Divergence, Effects, Flags, IndicesId,
    Lanes, Op, Src, Swizzle, Type, Value,
};
use smallvec::SmallVec;

use super::compile::{Node, NodeId, Rule, literal_bits};
use super::matcher::Match;
use crate::rules::parse::Literal;

/// A longer replacement loses RelaxedPrecision, since its steps may need all their bits.
const MAX_RELAXED: usize = 3;

/// The value for `root`, unless the condition fails or the shapes do not fit. Then nothing is built.
pub fn build(b: &mut Builder, rule: &Rule, root: Value, found: &Match) -> Option<Value> {
    let (ty, cursor) = (b.ty(root), b.cursor);
    let is_short = rule.made().count() <= MAX_RELAXED && rule.made().all(AluOp::is_float);
    let mut flags = found.flags & (Flags::FLOAT_RESTRICTIONS | Flags::RELAXED_PRECISION);
    if !is_short {
        flags -= Flags::RELAXED_PRECISION;
    }
    if rule.is_precise {
        flags |= Flags::EXACT;
    }
    let (features, known) = (Features::of(b.module()), vec![None; rule.nodes.len()]);
    let mut replacement = Replacement { b, rule, found, flags, features, known, built: Vec::new() };
    let result = replacement.result(ty);
    let Replacement { built, .. } = replacement;
    let Some(result) = result else {
        built.into_iter().for_each(|inst| b.remove(inst));
        b.cursor = cursor;
        return None;
    };
    let result = b.src_value(result);
    if built.contains(&result) {
        let flags = b.flags(result) | found.flags & Flags::NON_UNIFORM;
        b.set_flags(result, flags);
    }
    Some(result)
}

/// The bit size and the kind of number that a place asks for.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    bits: u32,
    base: BaseType,
}

struct Replacement<'a, 'm> {
    b: &'a mut Builder<'m>,
    rule: &'a Rule,
    found: &'a Match,
    flags: Flags,
    features: Features,
    /// By node, its value at the bit size that it was last asked for.
    known: Vec<Option<(u32, Src)>>,
    built: Vec<Value>,
}

/// Whether an operand has a bit size of its own, which says nothing of the others'.
pub fn is_count(op: AluOp, position: usize) -> bool {
    matches!(op, AluOp::Ishl | AluOp::Ishr | AluOp::Ushr | AluOp::Ldexp) && position == 1
        || op.is_per_component() && !op.operand_is_per_component(position)
        || op.operand_names().nth(position) == Some("index")
}

impl Replacement<'_, '_> {
    fn result(&mut self, ty: Type) -> Option<Src> {
        if let Some(condition) = self.rule.condition {
            let truth = self.term(condition, Place { bits: 1, base: BaseType::Bool })?;
            let lanes = known_lanes(self.b.code(), truth)?;
            lanes.as_slice().iter().all(|&lane| lane != 0).then_some(())?;
        }
        let result =
            self.term(self.rule.replacement, Place { bits: ty.bits(), base: ty.base() })?;
        let result = widened(result, ty.components());
        self.b.src_type(result).same_shape(ty).then_some(result)
    }

    fn term(&mut self, node: NodeId, place: Place) -> Option<Src> {
        let bits = self.size(node).unwrap_or(place.bits);
        if let Some((_, src)) = self.known[node].filter(|&(size, _)| size == bits) {
            return Some(src);
        }
        let place = Place { bits, ..place };
        let src = match &self.rule.nodes[node] {
            &Node::Literal(literal) => self.literal(literal, bits)?,
            &Node::Bits(name) => self.literal(Literal::Int(self.size_of(name)?.into()), bits)?,
            &Node::Variable(name) => self.found.names[name]?,
            &Node::Component(inner, lane) => {
                let whole = self.term(inner, place).filter(|whole| lane < whole.swizzle.len())?;
                whole.then(Swizzle::single(lane))
            }
            Node::Alu(op, _, operands) => self.alu(*op, operands, place)?,
            Node::Custom(name, operands) => self.custom(name, operands, place)?,
            _ => return None,
        };
        self.known[node] = Some((bits, src));
        Some(src)
    }

    fn literal(&mut self, literal: Literal, size: u32) -> Option<Src> {
        let base = if size == 1 { BaseType::Bool } else { BaseType::Uint };
        let bits = literal_bits(literal, size)?;
        Some(self.b.module_mut().const_splat(Type::scalar(base, size), bits).x())
    }

    fn size_of(&self, name: usize) -> Option<u32> {
        Some(self.b.ty(self.found.names[name]?.value).bits())
    }

    /// The bit size of an expression, unless it takes one from its place.
    fn size(&self, node: NodeId) -> Option<u32> {
        match self.rule.nodes[node] {
            Node::Variable(name) => self.size_of(name),
            Node::Component(inner, _) => self.size(inner),
            Node::Alu(op, bits, _) if op.is_conversion() => bits,
            Node::Alu(AluOp::PackDouble2x32, ..) => Some(64),
            Node::Alu(op, ..) if op.is_packing() => Some(32),
            Node::Alu(op, ..) if op.result_class() == AluClass::Bool => Some(1),
            Node::Alu(op, _, ref operands) => self.operand_size(op, operands),
            _ => None,
        }
    }

    fn operand_size(&self, op: AluOp, operands: &[NodeId]) -> Option<u32> {
        let is_data = |&at: &usize| !is_count(op, at) && op.operand_class(at) != AluClass::Bool;
        (0..operands.len()).filter(is_data).find_map(|position| self.size(operands[position]))
    }

    fn alu(&mut self, op: AluOp, operands: &[NodeId], place: Place) -> Option<Src> {
        let keeps_size = !op.is_conversion() && op.result_class() != AluClass::Bool;
        let data_bits =
            self.operand_size(op, operands).unwrap_or(if keeps_size { place.bits } else { 32 });
        let mut srcs = SmallVec::<[Src; 4]>::new();
        for (position, &operand) in operands.iter().enumerate() {
            let (bits, base) = match op.operand_class(position) {
                _ if is_count(op, position) => (32, BaseType::Uint),
                AluClass::Bool => (1, BaseType::Bool),
                AluClass::Float => (data_bits, BaseType::Float),
                AluClass::Any if op != AluOp::Bitcast => (data_bits, place.base),
                _ => (data_bits, BaseType::Uint),
            };
            srcs.push(self.term(operand, Place { bits, base })?);
        }
        let width = srcs.iter().map(|src| src.swizzle.len()).max()?;
        for (position, src) in srcs.iter_mut().enumerate() {
            if op.operand_is_per_component(position) {
                *src = widened(*src, width);
            }
        }
        let types: SmallVec<[Type; 4]> = srcs.iter().map(|&src| self.b.src_type(src)).collect();
        let is_resize = matches!(op, AluOp::I2i | AluOp::U2u | AluOp::F2f | AluOp::Bitcast);
        if is_resize && types[0].bits() == place.bits {
            return Some(srcs[0]);
        }
        let ty = self.result_type(op, &srcs, &types, place)?;
        let lanes = srcs.iter().map(|&src| known_lanes(self.b.code(), src));
        let folded = lanes.collect::<Option<SmallVec<[Lanes; 3]>>>();
        let value = match folded.and_then(|it| evaluate(self.features, op, self.flags, ty, &it)) {
            Some(lanes) => self.b.module_mut().const_lanes(&lanes),
            None => {
                let flags = if op.is_float() { self.flags } else { Flags::empty() };
                let inst = self.b.alu_with(op, ty, flags, &srcs);
                self.built.push(inst);
                inst
            }
        };
        Some(self.b.whole(value))
    }

    fn result_type(&self, op: AluOp, srcs: &[Src], types: &[Type], place: Place) -> Option<Type> {
        let shape = match op {
            AluOp::Bitcast => {
                let components = types[0].bits() * types[0].components() / place.bits;
                Type::try_vector(BaseType::Uint, place.bits, components)?
            }
            _ if op.is_conversion() => {
                Type::try_vector(BaseType::Uint, place.bits, types[0].components())?
            }
            _ => op.infer(types).ok().filter(|ty| ty.is_numeric())?,
        };
        op.check(shape, types).ok()?;
        let computed = || {
            let data = srcs.iter().filter(|src| src.value.is_instruction());
            data.map(|src| self.b.ty(src.value).base()).filter(|&base| base != BaseType::Bool)
        };
        let integer = || computed().find(|&base| base != BaseType::Float);
        let base = match op.result_class() {
            _ if shape.bits() == 1 => BaseType::Bool,
            AluClass::Float => BaseType::Float,
            AluClass::Signed => BaseType::Int,
            AluClass::Unsigned => BaseType::Uint,
            AluClass::Any if op == AluOp::Bitcast => place.base,
            // No float instruction may move what an integer one made.
            AluClass::Any => integer().unwrap_or(place.base),
            _ => op.sign().or_else(integer).unwrap_or(BaseType::Uint),
        };
        Some(Type::try_vector(base, shape.bits(), shape.components()).unwrap_or(shape))
    }

    /// An intrinsic that the module does not declare is taken for a function of its sources.
    fn custom(&mut self, name: &str, operands: &[NodeId], place: Place) -> Option<Src> {
        let module = self.b.module();
        let declared: Vec<_> = (module.custom_intrinsics())
            .filter(|&id| module.text(module.custom_intrinsic(id).name) == name)
            .collect();
        let mut srcs = SmallVec::<[Src; 4]>::new();
        for &operand in operands {
            srcs.push(self.term(operand, place)?);
        }
        let types: Vec<Type> = srcs.iter().map(|&src| self.b.src_type(src)).collect();
        let module = self.b.module_mut();
        let fits = |custom: &CustomIntrinsic| {
            custom.sources.iter().map(|ty| ty.shape()).eq(types.iter().map(|ty| ty.shape()))
                && custom.result.is_numeric()
        };
        let id = match declared.iter().find(|&&id| fits(module.custom_intrinsic(id))) {
            Some(&id) => id,
            None if declared.iter().all(|&id| is_function(module.custom_intrinsic(id))) => {
                let result = Type::try_vector(place.base, place.bits, types[0].components())?;
                let mut custom = CustomIntrinsic::new(module.intern_name(name), types, result);
                (custom.effects, custom.divergence) = (Effects::empty(), Divergence::Sources);
                module.declare_intrinsic(custom)
            }
            None => return None,
        };
        let ty = module.custom_intrinsic(id).result;
        let args: SmallVec<[Value; 4]> = srcs.iter().map(|&src| self.b.src_value(src)).collect();
        let inst = self.b.emit(Op::Custom(id, IndicesId::ZERO), ty, Flags::empty(), &args);
        self.built.extend(args.into_iter().zip(srcs).filter(|(a, s)| *a != s.value).map(|it| it.0));
        self.built.push(inst);
        Some(self.b.whole(inst))
    }
}

/// Whether a declaration is one that a rule may have made, and so says nothing of other types.
fn is_function(custom: &CustomIntrinsic) -> bool {
    custom.effects.is_empty() && custom.divergence == Divergence::Sources
}

/// Repeats a scalar, and leaves all else.
fn widened(src: Src, width: u32) -> Src {
    if src.swizzle.len() == 1 { src.then(Swizzle::splat(0, width)) } else { src }
}

//! Works out a rule's replacement without changing the code, and builds it if it pays.

use rnir_ir::analysis::{Features, evaluate, known_lanes};
use rnir_ir::{AluClass, AluOp, BaseType, Builder, Code, Flags, Lanes, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::matcher::Match;
use super::table::{Literal, Node, Rule};
use super::work::{work, work_of};

/// Replaces a match. Nothing is built unless the condition holds, the shapes fit, every constant
/// is safe to compute, and the new instructions do no more work than those that go.
pub fn replace(
    b: &mut Builder,
    features: Features,
    root: Value,
    rule: &Rule,
    found: &Match,
) -> Option<Src> {
    let (code, ty) = (b.code(), b.ty(root));
    let mut plan = Replacement { code, features, found, root: ty, steps: Vec::new() };
    if let Some(condition) = rule.condition {
        let Term::Known(truth) = plan.term(Node::at(condition), 1)? else { return None };
        truth.as_slice().iter().all(|&lane| lane != 0).then_some(())?;
    }
    let result = plan.term(Node::at(rule.replacement), ty.bits())?;
    let result = if ty.is_numeric() { plan.widened(result, ty.components()) } else { result };
    let added: u32 = plan.steps.iter().map(|step| step.work).sum();
    let freed: u32 = found.freed.iter().map(|&inst| work_of(code, inst)).sum();
    if !plan.ty(&result).same_shape(ty) || added + u32::from(found.regroups) > freed {
        return None;
    }
    if !plan.steps.iter().all(|step| step.op.sign().is_none_or(|sign| plan.has_sign(sign))) {
        return None;
    }
    if !plan.steps.iter().all(|step| code.module().options.can_compute(step.op, step.ty)) {
        return None;
    }
    // Regrouped integers may wrap where the old ones did not.
    let mut flags = found.flags - Flags::NO_SIGNED_WRAP - Flags::NO_UNSIGNED_WRAP;
    // A relaxed integer is extended by the sign of its type, so the mark cannot move to the other.
    if flags.contains(Flags::RELAXED_PRECISION)
        && plan.has_sign(BaseType::Int)
        && plan.has_sign(BaseType::Uint)
    {
        flags -= Flags::RELAXED_PRECISION;
    }
    let mut built = SmallVec::<[Value; 4]>::new();
    for PlannedInst { op, ty, operands, .. } in plan.steps {
        let srcs: SmallVec<[Src; 4]> = operands.iter().map(|term| term.src(b, &built)).collect();
        built.push(b.alu_with(op, ty, flags, &srcs));
    }
    Some(result.src(b, &built))
}

/// The value of an expression.
#[derive(Clone, Copy)]
enum Term {
    Known(Lanes),
    Existing(Src),
    /// The result of a step, through a swizzle.
    Planned(usize, Swizzle),
}

impl Term {
    fn src(&self, b: &mut Builder, built: &[Value]) -> Src {
        match *self {
            Self::Known(ref lanes) => {
                let constant = b.module_mut().const_lanes(lanes);
                b.whole(constant)
            }
            Self::Existing(src) => src,
            Self::Planned(step, swizzle) => Src::new(built[step], swizzle),
        }
    }
}

/// An instruction to build.
struct PlannedInst {
    op: AluOp,
    ty: Type,
    operands: SmallVec<[Term; 3]>,
    work: u32,
}

struct Replacement<'a> {
    code: Code<'a>,
    features: Features,
    found: &'a Match,
    root: Type,
    steps: Vec<PlannedInst>,
}

impl Replacement<'_> {
    /// Whether the match has an integer or an operation of this sign. No rule brings in another,
    /// which the shader's language may not even have.
    fn has_sign(&self, sign: BaseType) -> bool {
        let code = self.code;
        let is_signed_so = |value: Value| value.is_instruction() && code.ty(value).base() == sign;
        self.found.freed.iter().any(|&inst| {
            code.op(inst).alu().and_then(AluOp::sign) == Some(sign)
                || is_signed_so(inst)
                || code.args(inst).any(is_signed_so)
        })
    }

    /// `size` is the bit size of a literal or a conversion.
    fn term(&mut self, node: Node, size: u32) -> Option<Term> {
        let known = |literal: Literal| {
            let base = if size == 1 { BaseType::Bool } else { BaseType::Uint };
            Some(Term::Known(Lanes::splat(Type::try_vector(base, size, 1)?, literal.bits(size)?)))
        };
        match node {
            Node::Literal(literal) => known(literal),
            Node::Bits(name) => known(Literal::Int(self.size(Node::Variable(name))? as i32)),
            Node::Variable(name)
            | Node::Constant(name)
            | Node::Splat(name)
            | Node::Named(name, _) => {
                let src = self.found.named(name);
                Some(known_lanes(self.code, src).map_or(Term::Existing(src), Term::Known))
            }
            Node::Alu(op, ..) => self.alu(op, node.operands(), size),
            Node::Undef => None,
        }
    }

    fn alu(&mut self, op: AluOp, nodes: &[Node], size: u32) -> Option<Term> {
        let mut operands = SmallVec::<[Term; 3]>::new();
        for (position, &node) in nodes.iter().enumerate() {
            let class = op.operand_class(position);
            let inherited = if class == op.result_class() { size } else { 32 };
            let term = self.term(node, self.operand_size(op, nodes, class).unwrap_or(inherited))?;
            self.retype_move(term, class);
            operands.push(term);
        }
        let width = operands.iter().map(|term| self.ty(term).components()).max()?;
        for (position, term) in operands.iter_mut().enumerate() {
            if op.operand_is_per_component(position) {
                *term = self.widened(*term, width);
            }
        }
        let types: SmallVec<[Type; 3]> = operands.iter().map(|term| self.ty(term)).collect();
        let ty = self.result_type(op, &types, size)?;
        let known = |term: &Term| if let Term::Known(lanes) = *term { Some(lanes) } else { None };
        if let Some(lanes) = operands.iter().map(known).collect::<Option<SmallVec<[_; 3]>>>() {
            let value = evaluate(self.features, op, self.found.flags, ty, &lanes)?;
            let relaxed = self.found.flags.contains(Flags::RELAXED_PRECISION);
            return is_safe(op, &lanes, &value, if relaxed { 16 } else { ty.bits() })
                .then_some(Term::Known(value));
        }
        self.steps.push(PlannedInst { op, ty, operands, work: work(op, ty, types[0]) });
        let swizzle = Swizzle::identity(if ty.is_numeric() { ty.components() } else { 0 });
        Some(Term::Planned(self.steps.len() - 1, swizzle))
    }

    /// Where the opcode leaves the base type open, the root's is what the users expect.
    fn result_type(&self, op: AluOp, types: &[Type], size: u32) -> Option<Type> {
        let ty = match op {
            AluOp::Bitcast => self.root,
            _ if op.is_conversion() => {
                let base = match op.result_class() {
                    AluClass::Float => BaseType::Float,
                    AluClass::Signed => BaseType::Int,
                    _ => BaseType::Uint,
                };
                Type::try_vector(base, size, types[0].components())?
            }
            _ => op.infer(types).ok()?,
        };
        op.check(ty, types).ok()?;
        let base = match op.result_class() {
            _ if !ty.is_numeric() || ty.bits() == 1 => return Some(ty),
            AluClass::Any if ty.bits() == self.root.bits() => self.root.base(),
            AluClass::Int => {
                op.sign().filter(|_| op != AluOp::Ineg).unwrap_or_else(|| self.integer_base())
            }
            _ => return Some(ty),
        };
        Some(ty.with_base(base))
    }

    /// Gives a new select the kind of number that its user takes, so that no float one moves integers.
    fn retype_move(&mut self, term: Term, wanted: AluClass) {
        let Term::Planned(position, _) = term else { return };
        let PlannedInst { op, ty, .. } = self.steps[position];
        let base = match wanted {
            _ if op.result_class() != AluClass::Any || ty.bits() == 1 => return,
            AluClass::Any | AluClass::Bool => return,
            AluClass::Float => BaseType::Float,
            _ => self.integer_base(),
        };
        self.steps[position].ty = ty.with_base(base);
    }

    /// The sign for a new integer that may have either: the root's, or else one that the match has.
    fn integer_base(&self) -> BaseType {
        match self.root.base() {
            base @ (BaseType::Int | BaseType::Uint) => base,
            _ if self.has_sign(BaseType::Uint) => BaseType::Uint,
            _ => BaseType::Int,
        }
    }

    /// The bit size of an expression, unless it takes one from where it stands.
    fn size(&self, node: Node) -> Option<u32> {
        match node {
            Node::Variable(name) => Some(self.code.ty(self.found.named(name).value).bits()),
            Node::Alu(op, ..) if op.is_conversion() => None,
            Node::Alu(op, ..) => self.operand_size(op, node.operands(), op.result_class()),
            _ => None,
        }
    }

    /// The bit size of the first operand of a class that has one.
    fn operand_size(&self, op: AluOp, operands: &[Node], class: AluClass) -> Option<u32> {
        if class == AluClass::Bool {
            return Some(1);
        }
        let alike = (0..operands.len()).filter(|&position| op.operand_class(position) == class);
        alike.filter_map(|position| self.size(operands[position])).next()
    }

    fn ty(&self, term: &Term) -> Type {
        match *term {
            Term::Known(ref lanes) => lanes.ty(),
            Term::Existing(src) => self.code.src_type(src),
            Term::Planned(step, Swizzle::NONE) => self.steps[step].ty,
            Term::Planned(step, swizzle) => self.steps[step].ty.with_components(swizzle.len()),
        }
    }

    /// Repeats a scalar, and leaves all else.
    fn widened(&self, term: Term, width: u32) -> Term {
        let splat = Swizzle::splat(0, width);
        match term {
            _ if !self.ty(&term).is_scalar() => term,
            Term::Known(lanes) => {
                Term::Known(Lanes::splat(lanes.ty().with_components(width), lanes.get(0)))
            }
            Term::Existing(src) => Term::Existing(src.then(splat)),
            Term::Planned(step, _) => Term::Planned(step, splat),
        }
    }
}

/// Whether arithmetic on constants stayed in the normal range of a bit size, which the shader's own
/// order of operations may have been chosen to do.
fn is_safe(op: AluOp, operands: &[Lanes], result: &Lanes, size: u32) -> bool {
    let range = match size {
        16 => 1.0 / 16384.0..=65504.0,
        32 => f32::MIN_POSITIVE.into()..=f32::MAX.into(),
        _ => f64::MIN_POSITIVE..=f64::MAX,
    };
    let normal = |lane| range.contains(&result.float(lane).abs());
    let zero = |value: &Lanes, lane| value.float(lane) == 0.0;
    (0..result.count()).all(|lane| match op {
        AluOp::Fadd | AluOp::Fsub => normal(lane) || zero(result, lane),
        AluOp::Fmul | AluOp::Fdiv => {
            normal(lane) || zero(result, lane) && operands.iter().any(|operand| zero(operand, lane))
        }
        _ => true,
    })
}

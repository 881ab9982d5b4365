//! The operators that only compute.

use rnir_ir::AluOp::{self, *};
use rnir_ir::{BaseType, Type};

use super::Checker;
use super::construct::constant_address;
use crate::builtins::ByBase;
use crate::dialect::{Need, ext};
use crate::qualifiers::{Key, Precision};
use crate::report::{Report, Result};
use crate::token::{Kind, Span};
use crate::tree::{ExprKind, Node};
use crate::types::{Contents, StructId, Ty, is_integer};

/// The opcodes of an operator that works component by component.
fn opcodes(operator: Kind) -> ByBase<AluOp> {
    ByBase(match operator {
        Kind::Plus => [Fadd, Iadd, Iadd],
        Kind::Minus => [Fsub, Isub, Isub],
        Kind::Star => [Fmul, Imul, Imul],
        Kind::Slash => [Fdiv, Idiv, Udiv],
        Kind::Percent => [Fmod, Imod, Umod],
        Kind::And | Kind::AndAnd => [Iand; 3],
        Kind::Or | Kind::OrOr => [Ior; 3],
        Kind::Xor => [Ixor; 3],
        Kind::ShiftLeft => [Ishl; 3],
        Kind::ShiftRight => [Ishr, Ishr, Ushr],
        Kind::Less | Kind::Greater => [Flt, Ilt, Ult],
        Kind::GreaterEqual | Kind::LessEqual => [Fge, Ige, Uge],
        Kind::Equal => [Feq, Ieq, Ieq],
        _ => [Fneu, Ine, Ine],
    })
}

impl<'a> Checker<'a, '_> {
    /// An ALU operation with the highest precision of its operands, or the constant that it gives.
    pub(super) fn alu(&mut self, op: AluOp, ty: Ty, operands: &[Node<'a>], span: Span) -> Node<'a> {
        let precision = self.share_precision(ty, operands);
        self.alu_with((op, false), ty, operands, span, precision)
    }

    /// As [`alu`](Self::alu), with an opcode that may take the operands in reverse.
    pub(super) fn alu_with(
        &mut self,
        (op, is_reversed): (AluOp, bool),
        ty: Ty,
        operands: &[Node<'a>],
        span: Span,
        precision: Precision,
    ) -> Node<'a> {
        if operands.iter().all(|operand| operand.constant().is_some()) {
            let mut ordered = smallvec::SmallVec::<[Node; 4]>::from_slice(operands);
            if is_reversed {
                ordered.reverse();
            }
            if let Some(value) = self.fold_alu(op, ty, &ordered) {
                return self.constant_node(value, ty, span, precision);
            }
        }
        self.node(
            ExprKind::Alu { op, operands: self.list(operands), is_reversed },
            ty,
            span,
            precision,
        )
    }

    /// `+`, `-`, `!` or `~` before an operand.
    pub fn unary(&mut self, operator: Kind, operand: Node<'a>, span: Span) -> Result<Node<'a>> {
        self.operand(operand)?;
        self.computable(operand.ty, span)?;
        let matrix = self.types().as_cooperative(operand.ty);
        let op = match (operator, operand.ty.number().or(matrix.map(|it| it.component))) {
            (Kind::Plus, Some(ty)) if ty.base() != BaseType::Bool => Mov,
            (Kind::Minus, Some(ty)) if ty.base() == BaseType::Float => Fneg,
            (Kind::Minus, Some(ty)) if is_integer(ty) => Ineg,
            (Kind::Tilde, Some(ty)) if is_integer(ty) && matrix.is_none() => Inot,
            (Kind::Not, Some(Type::BOOL)) => Inot,
            _ => {
                let text = operator.text().unwrap_or_default();
                bail!(span, "`{text}` cannot be applied to `{}`", self.show(operand.ty));
            }
        };
        Ok(if op == Mov {
            self.read_only(operand)
        } else {
            self.alu(op, operand.ty, &[operand], span)
        })
    }

    /// The value of an expression, which cannot be assigned to.
    pub(super) fn read_only(&self, expr: Node<'a>) -> Node<'a> {
        match expr.constant() {
            Some(_) => expr,
            None => self.node(
                ExprKind::Sequence(self.list(&[expr])),
                expr.ty,
                expr.span,
                expr.precision.get(),
            ),
        }
    }

    pub fn binary(&mut self, operator: Kind, left: Node<'a>, right: Node<'a>) -> Result<Node<'a>> {
        let span = left.span.to(right.span);
        for operand in [left, right] {
            self.operand(operand)?;
            self.computable(operand.ty, span)?;
        }
        let result = match (operator, left.ty, right.ty) {
            (Kind::AndAnd | Kind::OrOr | Kind::XorXor, Ty::BOOL, Ty::BOOL) => {
                Some(self.logical(operator, [left, right], span))
            }
            (Kind::AndAnd | Kind::OrOr | Kind::XorXor, ..) => None,
            (Kind::Equal | Kind::NotEqual, ..) => self.equality(operator, left, right),
            (Kind::ShiftLeft | Kind::ShiftRight, ..) => self.shift(operator, left, right),
            (_, Ty::Number(_), Ty::Number(_)) => self.arithmetic(operator, left, right),
            (_, Ty::Reference(block), _) | (_, _, Ty::Reference(block)) => {
                self.address_arithmetic(operator, block, left, right)?
            }
            _ => self.cooperative_arithmetic(operator, left, right),
        };
        result.ok_or_else(|| self.misfit(operator, left, right))
    }

    #[cold]
    pub(super) fn misfit(&self, operator: Kind, left: Node<'a>, right: Node<'a>) -> Report {
        let (text, a, b) =
            (operator.text().unwrap_or_default(), self.show(left.ty), self.show(right.ty));
        let error =
            error!(left.span.to(right.span), "`{text}` cannot be applied to `{a}` and `{b}`");
        match (operator, left.ty.number(), right.ty.number()) {
            (Kind::Percent, Some(ty), _) if ty.base() == BaseType::Float => error.help("use `mod`"),
            (Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual, Some(ty), _)
                if ty.is_vector() =>
            {
                error.help("vectors are compared by functions such as `lessThan`")
            }
            (_, Some(a), Some(b)) if a.base() != b.base() && self.dialect().is_es => {
                error.note("GLSL ES converts nothing by itself")
            }
            _ => error,
        }
    }

    fn logical(&mut self, operator: Kind, operands: [Node<'a>; 2], span: Span) -> Node<'a> {
        if operator == Kind::XorXor || self.is_trivial(operands[1]) {
            return self.alu(opcodes(operator).pick(BaseType::Bool), Ty::BOOL, &operands, span);
        }
        let kind = ExprKind::ShortCircuit { operands, is_or: operator == Kind::OrOr };
        self.node(kind, Ty::BOOL, span, Precision::None)
    }

    /// Whether evaluating an expression needlessly costs less than a branch, and can do no harm.
    fn is_trivial(&self, expr: Node<'a>) -> bool {
        let is_leaf = |expr: Node| match expr.kind {
            ExprKind::Constant(_) => true,
            ExprKind::Variable(id)
            | ExprKind::Swizzle(&crate::tree::Expr { kind: ExprKind::Variable(id), .. }, _) => {
                rnir_ir::Modes::LOCAL.contains(self.program[id].mode)
            }
            _ => false,
        };
        match expr.kind {
            ExprKind::Alu { operands, .. } if expr.ty == Ty::BOOL => {
                operands.iter().copied().all(is_leaf)
            }
            _ => is_leaf(expr),
        }
    }

    fn equality(&mut self, operator: Kind, left: Node<'a>, right: Node<'a>) -> Option<Node<'a>> {
        let operands = self.balance(left, right).unwrap_or([left, right]);
        let (ty, span, is_negated) =
            (operands[0].ty, left.span.to(right.span), operator == Kind::NotEqual);
        let incomparable =
            Contents::OPAQUE | Contents::REFERENCE | Contents::COOPERATIVE | Contents::OPEN_SIZE;
        if ty != operands[1].ty || self.types().has(ty, incomparable) {
            return None;
        }
        if let Some(scalar) = ty.number().filter(|ty| ty.is_scalar()) {
            return Some(self.alu(
                opcodes(operator).pick(scalar.base()),
                Ty::BOOL,
                &operands,
                span,
            ));
        }
        let constants = operands[0].constant().zip(operands[1].constant());
        Some(match constants.and_then(|(a, b)| self.fold_equal([a, b], ty)) {
            Some(value) => {
                let equal = self.constant_node(value, Ty::BOOL, span, Precision::None);
                if is_negated { self.alu(Inot, Ty::BOOL, &[equal], span) } else { equal }
            }
            None => {
                self.node(ExprKind::Equal { operands, is_negated }, Ty::BOOL, span, Precision::None)
            }
        })
    }

    fn shift(&mut self, operator: Kind, left: Node<'a>, right: Node<'a>) -> Option<Node<'a>> {
        let (value, count) = (left.ty.number()?, right.ty.number()?);
        let fits = count.is_scalar() || count.components() == value.components();
        (is_integer(value) && is_integer(count) && fits).then(|| {
            let (op, span) = (opcodes(operator).pick(value.base()), left.span.to(right.span));
            self.alu_with((op, false), left.ty, &[left, right], span, left.precision.get())
        })
    }

    fn arithmetic(&mut self, operator: Kind, left: Node<'a>, right: Node<'a>) -> Option<Node<'a>> {
        let (operands, span) = (self.balance(left, right)?, left.span.to(right.span));
        let (a, b) = (operands[0].ty.number()?, operands[1].ty.number()?);
        let op = opcodes(operator).pick(a.base());
        let (op, ty) = match operator {
            _ if a.base() == BaseType::Bool => return None,
            Kind::Percent | Kind::And | Kind::Or | Kind::Xor if !is_integer(a) => return None,
            Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => {
                let op = (op, matches!(operator, Kind::Greater | Kind::LessEqual));
                let are_scalars = a.is_scalar() && b.is_scalar();
                return are_scalars
                    .then(|| self.alu_with(op, Ty::BOOL, &operands, span, Precision::None));
            }
            Kind::Star if a.is_scalar() && b.is_matrix() => {
                let precision = self.share_precision(b.into(), &operands);
                return Some(self.alu_with(
                    (MatTimesScalar, true),
                    b.into(),
                    &operands,
                    span,
                    precision,
                ));
            }
            Kind::Star if a.is_matrix() || b.is_matrix() => linear_product(a, b)?,
            _ if a == b || b.is_scalar() => (op, a),
            _ if a.is_scalar() => (op, b),
            _ => return None,
        };
        Some(self.alu(op, ty.into(), &operands, span))
    }

    fn cooperative_arithmetic(
        &mut self,
        operator: Kind,
        left: Node<'a>,
        right: Node<'a>,
    ) -> Option<Node<'a>> {
        let is_reversed = left.ty.number().is_some();
        let (ty, other) = if is_reversed { (right.ty, left.ty) } else { (left.ty, right.ty) };
        let component = self.types().as_cooperative(ty)?.component;
        let op = match operator {
            Kind::Star if other == component.into() => MatTimesScalar,
            Kind::Plus | Kind::Minus | Kind::Star | Kind::Slash if other == ty => {
                opcodes(operator).pick(component.base())
            }
            _ => return None,
        };
        Some(self.alu_with(
            (op, is_reversed),
            ty,
            &[left, right],
            left.span.to(right.span),
            Precision::None,
        ))
    }

    /// A reference plus or minus a number of blocks, or the blocks between two references.
    pub(super) fn address_arithmetic(
        &mut self,
        operator: Kind,
        block: StructId,
        left: Node<'a>,
        right: Node<'a>,
    ) -> Result<Option<Node<'a>>> {
        let (span, reference) = (left.span.to(right.span), Ty::Reference(block));
        let is_difference = operator == Kind::Minus && left.ty == right.ty;
        let steps = matches!(operator, Kind::Plus | Kind::Minus) && right.ty.integer().is_some()
            || operator == Kind::Plus && left.ty.integer().is_some();
        if !is_difference && !steps {
            return Ok(None);
        }
        let need = Need::extension(ext::EXT_buffer_reference2);
        self.dialect().require(need, span, "arithmetic on a reference")?;
        let stride = self.referent_stride(block, span)?;
        let signed = Type::scalar(BaseType::Int, 64);
        let (word, stride) = (Ty::Number(signed), self.scalar(signed, stride, span));
        let operands = [left, right].map(|operand| {
            let wide = self.convert(operand, word);
            if operand.ty == reference { wide } else { self.alu(Imul, word, &[wide, stride], span) }
        });
        let result = self.alu(opcodes(operator).pick(BaseType::Int), word, &operands, span);
        Ok(Some(match is_difference {
            true => self.alu(Idiv, word, &[result, stride], span),
            false => self.convert(result, reference),
        }))
    }

    /// The bytes from one block of a reference to the next.
    fn referent_stride(&mut self, block: StructId, span: Span) -> Result<u64> {
        let definition = &self.types()[block];
        let is_sized = !self.types().has(Ty::Struct(block), Contents::UNSIZED);
        let (Some(memory), Some(qualifiers), true) =
            (definition.memory, definition.block, is_sized)
        else {
            bail!(span, "`{}` has no size to step by", definition.name);
        };
        let align = qualifiers.layout.get(Key::BufferReferenceAlign).unwrap_or(16);
        Ok(self.program.types.struct_layout(block, memory)?.end.next_multiple_of(align.into()))
    }

    pub fn condition(&self, expr: Node<'a>) -> Result<Node<'a>> {
        self.readable(expr)?;
        ensure!(expr.ty == Ty::BOOL, expr.span, "expected `bool`, found `{}`", self.show(expr.ty));
        Ok(expr)
    }

    /// `condition ? then : otherwise`.
    pub fn conditional(
        &mut self,
        condition: Node<'a>,
        then: Node<'a>,
        otherwise: Node<'a>,
    ) -> Result<Node<'a>> {
        let (condition, span) = (self.condition(condition)?, condition.span.to(otherwise.span));
        let arms = self.balance(then, otherwise).unwrap_or([then, otherwise]);
        let (ty, other) = (arms[0].ty, arms[1].ty);
        ensure!(
            ty == other,
            span,
            "the arms are `{}` and `{}`",
            self.show(then.ty),
            self.show(otherwise.ty)
        );
        ensure!(
            !self.types().has(ty, Contents::OPAQUE),
            span,
            "`?:` cannot choose a `{}`",
            self.show(ty)
        );
        if ty != Ty::Void {
            arms.iter().try_for_each(|arm| self.operand(arm))?;
            self.computable(ty, span)?;
        }
        let precision = self.share_precision(ty, &arms);
        let known = condition.constant().and_then(|value| self.program.module.as_u64(value));
        if let Some(truth) =
            known.filter(|_| arms.iter().all(|arm| constant_address(arm).is_some()))
        {
            let chosen = arms[usize::from(truth == 0)];
            return Ok(self.node(chosen.kind, ty, span, precision));
        }
        if ty.number().is_some_and(Type::is_numeric) && arms.iter().all(|arm| self.is_trivial(arm))
        {
            return Ok(self.alu_with(
                (Bcsel, false),
                ty,
                &[condition, arms[0], arms[1]],
                span,
                precision,
            ));
        }
        Ok(self.node(ExprKind::Conditional(condition, arms[0], arms[1]), ty, span, precision))
    }

    /// Two or more expressions with commas between them.
    pub fn sequence(&self, all: &[Node<'a>]) -> Result<Node<'a>> {
        let (first, last) = (all[0], all[all.len() - 1]);
        ensure!(
            !self.types().has(last.ty, Contents::OPAQUE),
            last.span,
            "`,` cannot give a `{}`",
            self.show(last.ty)
        );
        if last.ty != Ty::Void {
            self.readable(last)?;
        }
        let kind = ExprKind::Sequence(self.list(all));
        Ok(self.node(kind, last.ty, first.span.to(last.span), last.precision.get()))
    }
}

/// The opcode and the type of a product in which a matrix takes part.
fn linear_product(a: Type, b: Type) -> Option<(AluOp, Type)> {
    match (a.is_matrix(), b.is_matrix()) {
        _ if b.is_scalar() => Some((MatTimesScalar, a)),
        (true, _) if a.columns() != b.components() => None,
        (true, true) => Some((MatTimesMat, Type::matrix(a.column(), b.columns()))),
        (true, false) => Some((MatTimesVec, a.column())),
        (false, _) => (a.components() == b.components())
            .then(|| (VecTimesMat, a.with_components(b.columns()))),
    }
}

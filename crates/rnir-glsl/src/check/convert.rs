//! Conversions: which are implicit, and how good each is when overloads compete.

use rnir_ir::BaseType::{Bool, Float, Int, Uint};
use rnir_ir::Type;

use super::Checker;
use super::construct::constant_address;
use crate::dialect::{Need, ext};
use crate::report::Result;
use crate::tree::{ExprKind, Node};
use crate::types::{Ty, reshaped};

/// How far a conversion takes a value. An overload that needs the shorter ones is the better one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Exact,
    /// From `float` to `double`, or from a narrow integer to `int`.
    Promotion,
    Conversion,
    /// From anything else to 64 bits.
    Widening,
}

impl<'a> Checker<'a, '_> {
    /// Whether scalars of one type become those of another by themselves.
    pub(super) fn converts(&self, from: Type, to: Type) -> bool {
        let dialect = self.dialect();
        let (from, to) = (from.component(), to.component());
        let widens = match (from.base(), to.base()) {
            _ if from == to => return true,
            (Bool, _) | (_, Bool) | (Float, Int | Uint) => false,
            (Int | Uint, Float) => from.bits() <= to.bits(),
            (Int, Uint) => from.bits() <= to.bits(),
            _ => from.bits() < to.bits(),
        };
        let has_unsigned = dialect.version >= 400 || dialect.enables(ext::ARB_gpu_shader5);
        match (from, to) {
            _ if !widens => false,
            (Type::I32, Type::U32) => has_unsigned,
            _ if dialect.has(Need::EXPLICIT_TYPES) => true,
            _ => !dialect.is_es && from.bits() >= 32,
        }
    }

    /// How far an implicit conversion goes, if there is one.
    #[inline]
    pub(super) fn distance(&self, from: Ty, to: Ty) -> Option<Distance> {
        if from == to {
            return Some(Distance::Exact);
        }
        let (from, to) = (from.number()?, to.number()?);
        if reshaped(from, to) != Some(to) || !self.converts(from, to) {
            return None;
        }
        Some(match (from.component(), to.component()) {
            (Type::F32, Type::F64) | (_, Type::I32) => Distance::Promotion,
            _ if to.bits() == 64 => Distance::Widening,
            _ => Distance::Conversion,
        })
    }

    /// A value as one of a type that it has, or becomes by itself.
    #[inline]
    pub(super) fn coerce(&mut self, expr: Node<'a>, to: Ty) -> Result<Node<'a>> {
        self.readable(expr)?;
        self.warn_if_write_only(expr);
        if self.distance(expr.ty, to).is_some() {
            return Ok(self.convert(expr, to));
        }
        let error =
            error!(expr.span, "expected `{}`, found `{}`", self.show(to), self.show(expr.ty));
        Err(match (expr.ty, to) {
            (Ty::Number(from), Ty::Number(to)) if from.components() >= to.components() => {
                error.help(format!("convert it with `{}(...)`", self.show(to.into())))
            }
            _ => error,
        })
    }

    /// A value as another type of the same shape.
    #[inline]
    pub(super) fn convert(&mut self, expr: Node<'a>, to: Ty) -> Node<'a> {
        if expr.ty == to {
            return expr;
        }
        // This makes `uint64_t(T(0ul) + 1)`, which is how a shader finds a block's size, a constant.
        if let (Ty::Reference(_), Ty::Number(number)) = (expr.ty, to)
            && let Some(address) = constant_address(expr)
            && address.ty.number().is_some_and(|own| own.same_shape(number))
        {
            return self.convert(address, to);
        }
        let precision = self.precision_for(to, expr.precision.get());
        match self.fold_convert(expr, to) {
            Some(value) => self.constant_node(value, to, expr.span, precision),
            None => self.node(ExprKind::Convert(expr), to, expr.span, precision),
        }
    }

    /// Two numbers with scalars of one type, if those of either convert to the other's.
    pub(super) fn balance(&mut self, left: Node<'a>, right: Node<'a>) -> Option<[Node<'a>; 2]> {
        let (a, b) = (left.ty.number()?, right.ty.number()?);
        let common = [a, b].into_iter().find(|&to| self.converts(a, to) && self.converts(b, to))?;
        let (a, b) = (reshaped(a, common)?, reshaped(b, common)?);
        Some([self.convert(left, a.into()), self.convert(right, b.into())])
    }
}

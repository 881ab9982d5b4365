//! Precision: its defaults, and how it spreads through an expression.
//!
//! An operation has the highest precision among its operands. An operand without one, such as a
//! literal or a product of literals, takes that of the operation, or of whatever that is used in.

use rnir_ir::{BaseType, Stage};

use super::Checker;
use crate::qualifiers::{Precision, Qualifiers};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{ExprKind, Node};
use crate::types::{Dimension, Image, ImageKind, Texel, Ty};

impl<'a> Checker<'a, '_> {
    /// A precision, unless the type has none.
    #[inline]
    pub(super) fn precision_for(&self, ty: Ty, precision: Precision) -> Precision {
        if self.types().takes_precision(ty) { precision } else { Precision::None }
    }

    /// The precision of an operation with a result of this type, which its operands take on too.
    pub(super) fn share_precision(&self, ty: Ty, operands: &[Node<'a>]) -> Precision {
        let precision = self.precision_for(ty, highest(operands));
        operands.iter().for_each(|operand| self.spread_precision(operand, precision));
        precision
    }

    /// Gives a precision to an expression that has none, and so on to its operands.
    #[inline]
    pub(super) fn spread_precision(&self, expr: Node<'a>, precision: Precision) {
        if precision == Precision::None || expr.precision.get() != Precision::None {
            return;
        }
        let mut pending = smallvec::SmallVec::<[Node; 8]>::from_slice(&[expr]);
        while let Some(expr) = pending.pop() {
            if expr.precision.get() == Precision::None && self.types().takes_precision(expr.ty) {
                expr.precision.set(precision);
                if !matches!(expr.kind, ExprKind::Index(..) | ExprKind::Member(..)) {
                    pending.extend(expr.kind.operands());
                }
            }
        }
    }

    /// The type whose default precision another has.
    fn precision_key(&self, ty: Ty) -> Ty {
        match self.types().innermost(ty) {
            Ty::Number(ty) if ty.base() == BaseType::Float => Ty::FLOAT,
            Ty::Number(_) => Ty::INT,
            Ty::Image(image) if image.kind == ImageKind::Texture => {
                Ty::Image(Image { kind: ImageKind::Combined, ..image })
            }
            other => other,
        }
    }

    /// Obeys a statement such as `precision mediump float;`.
    pub fn set_default_precision(&mut self, precision: Precision, ty: Ty, span: Span) -> Result {
        let is_key = matches!(ty, Ty::FLOAT | Ty::INT | Ty::Image(_) | Ty::Sampler { .. });
        ensure!(is_key, span, "only `float`, `int` and opaque types have a default precision");
        self.scopes.set_precision(self.precision_key(ty), precision);
        Ok(())
    }

    /// Gives a declaration the default precision of its type, unless it states one.
    pub(super) fn settle_precision(
        &self,
        qualifiers: &mut Qualifiers,
        ty: Ty,
        span: Span,
    ) -> Result {
        if !self.types().takes_precision(ty) {
            let is_stated = qualifiers.precision != Precision::None;
            ensure!(!is_stated, qualifiers.span, "`{}` has no precision", self.show(ty));
        } else if qualifiers.precision == Precision::None {
            let key = self.precision_key(ty);
            let Some(default) = self.scopes.precision(key).or_else(|| self.predeclared(key)) else {
                let key = self.show(if key.is_opaque() { self.types().innermost(ty) } else { key });
                return Err(error!(span, "`{key}` has no default precision in this shader")
                    .help(format!("add `precision highp {key};`, or a precision qualifier")));
            };
            qualifiers.precision = default;
        }
        Ok(())
    }

    fn predeclared(&self, key: Ty) -> Option<Precision> {
        let is_fragment = self.dialect().stage == Stage::FRAGMENT;
        match key {
            _ if !self.dialect().is_es => Some(Precision::High),
            Ty::INT if is_fragment => Some(Precision::Medium),
            Ty::FLOAT if is_fragment => None,
            Ty::Number(_) => Some(Precision::High),
            Ty::Image(Image {
                kind: ImageKind::Combined,
                texel: Texel::Float,
                dimension: Dimension::D2 | Dimension::Cube,
                is_arrayed: false,
                is_multisampled: false,
                is_shadow: false,
            }) => Some(Precision::Low),
            _ => None,
        }
    }
}

pub fn highest(operands: &[Node]) -> Precision {
    operands.iter().map(|operand| operand.precision.get()).max().unwrap_or_default()
}

//! Constructors, and initializers in braces.

use rnir_ir::{BaseType, Type};
use smallvec::SmallVec;

use super::Checker;
use super::precision::highest;
use crate::dialect::{Need, ext};
use crate::qualifiers::Precision;
use crate::report::Result;
use crate::token::Span;
use crate::tree::{ExprKind, Node};
use crate::types::{Contents, Cooperative, Image, ImageKind, Size, Ty, lane_count, reshaped};

/// What follows the `=` of a declaration.
#[derive(Clone, Copy)]
pub enum Initializer<'a> {
    Expression(Node<'a>),
    List(&'a [Initializer<'a>], Span),
}

const UVEC2: Type = Type::U32.with_components(2);

/// The constant that a reference was made from.
pub fn constant_address(mut reference: Node) -> Option<Node> {
    while let (ExprKind::Convert(from) | ExprKind::Sequence(&[from]), Ty::Reference(_)) =
        (reference.kind, reference.ty)
    {
        reference = from;
    }
    reference.constant().map(|_| reference)
}

impl<'a> Checker<'a, '_> {
    /// `ty(operands)`.
    pub fn construct(&mut self, ty: Ty, operands: &[Node<'a>], span: Span) -> Result<Node<'a>> {
        ensure!(!operands.is_empty(), span, "a constructor needs arguments");
        operands.iter().try_for_each(|operand| self.readable(operand))?;
        let (first, is_alone) = (operands[0], operands.len() == 1);
        match (ty, first.ty) {
            (Ty::Number(_) | Ty::Reference(_) | Ty::AccelerationStructure, Ty::Reference(_))
            | (Ty::Reference(_) | Ty::AccelerationStructure, _)
                if is_alone =>
            {
                self.convert_address(ty, first, span)
            }
            (Ty::Number(ty), _) => self.construct_number(ty, operands, span),
            (Ty::Array(_) | Ty::Struct(_), _) => self.construct_aggregate(ty, operands, span),
            (Ty::Image(image), _) if image.kind == ImageKind::Combined => {
                self.combine(image, operands, span)
            }
            _ if let (Some(matrix), true) = (self.types().as_cooperative(ty), is_alone) => {
                self.construct_cooperative(ty, matrix, first, span)
            }
            _ => bail!(span, "`{}` cannot be constructed like this", self.show(ty)),
        }
    }

    fn composite(
        &mut self,
        ty: Ty,
        operands: &[Node<'a>],
        span: Span,
        precision: Precision,
    ) -> Node<'a> {
        match self.fold_construct(ty, operands) {
            Some(value) => self.constant_node(value, ty, span, precision),
            None => self.node(ExprKind::Construct(self.list(operands)), ty, span, precision),
        }
    }

    fn construct_number(
        &mut self,
        ty: Type,
        operands: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let (name, wanted, is_alone) = (Ty::Number(ty), lane_count(ty), operands.len() == 1);
        let (mut given, mut converted) = (0, SmallVec::<[Node; 4]>::new());
        for &operand in operands {
            let at = operand.span;
            self.warn_if_write_only(operand);
            let Ty::Number(own) = operand.ty else {
                bail!(at, "`{}` cannot be made from `{}`", self.show(name), self.show(operand.ty));
            };
            ensure!(given < wanted, at, "`{}` is full before this argument", self.show(name));
            ensure!(
                is_alone || !(own.is_matrix() && ty.is_matrix()),
                at,
                "a matrix from a matrix takes nothing else"
            );
            given += lane_count(own);
            converted.push(match reshaped(own, ty) {
                Some(to) => self.convert(operand, to.into()),
                // Only floats make matrices, so its scalars are converted once they are picked.
                None => return self.construct_through_floats(ty, operands, span),
            });
        }
        let first = converted[0].ty.number().unwrap_or(ty);
        let fills = is_alone && (first.is_scalar() || first.is_matrix() && ty.is_matrix());
        ensure!(
            fills || given >= wanted,
            span,
            "`{}` needs {wanted} components, but is given {given}",
            self.show(name)
        );
        if is_alone && first == ty {
            // A type that is only stored is converted to and from 32 bits of its own kind.
            let (from, is_float) = (operands[0].ty, |ty: Type| ty.base() == BaseType::Float);
            let changes_kind =
                |from: Type| is_float(from) != is_float(ty) || from.bits().min(ty.bits()) == 1;
            if from.number().is_some_and(changes_kind) && operands[0].constant().is_none() {
                self.computable(from, span)?;
                self.computable(name, span)?;
            }
            return Ok(if from == name { self.read_only(converted[0]) } else { converted[0] });
        }
        let precision =
            if is_alone { Precision::None } else { self.share_precision(name, &converted) };
        Ok(self.composite(name, &converted, span, precision))
    }

    /// Integers or bools from operands among which is a matrix.
    fn construct_through_floats(
        &mut self,
        ty: Type,
        operands: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        let mut parts = SmallVec::<[Node; 4]>::new();
        let mut missing = ty.components();
        for &operand in operands {
            let count = operand.ty.number().map_or(1, lane_count);
            parts.push(match operand.ty.number().filter(|own| own.is_matrix()) {
                Some(own) => self.construct_number(
                    own.with_components(count.min(missing).max(1)),
                    &[operand],
                    span,
                )?,
                None => operand,
            });
            missing = missing.saturating_sub(count);
        }
        self.construct_number(ty, &parts, span)
    }

    fn construct_aggregate(
        &mut self,
        mut ty: Ty,
        operands: &[Node<'a>],
        span: Span,
    ) -> Result<Node<'a>> {
        if let Some(array) = self.types().as_array(ty) {
            let size = if array.size == Size::Implicit {
                Size::Known(operands.len() as u32)
            } else {
                array.size
            };
            let element = self.sized_like(array.element, operands[0].ty);
            ty = self.program.types.array_of(element, size);
        }
        let (Some(wanted), false) =
            (self.types().part_count(ty), self.types().has(ty, Contents::OPAQUE))
        else {
            bail!(span, "`{}` cannot be constructed", self.show(ty));
        };
        let given = operands.len();
        ensure!(
            given == wanted as usize,
            span,
            "`{}` has {wanted} parts, but is given {given}",
            self.show(ty)
        );
        self.computable(ty, span)?;
        self.fits_a_value(ty, span)?;
        let mut parts = Vec::with_capacity(given);
        for (index, &operand) in (0..).zip(operands) {
            parts.push(self.coerce(operand, self.types().part(ty, index).unwrap_or(Ty::Void))?);
        }
        let precision = self.share_precision(ty, &parts);
        Ok(self.composite(ty, &parts, span, precision))
    }

    /// A type whose implicit sizes are those of another.
    pub(super) fn sized_like(&mut self, ty: Ty, model: Ty) -> Ty {
        let (Some(array), Some(model)) = (self.types().as_array(ty), self.types().as_array(model))
        else {
            return ty;
        };
        let element = self.sized_like(array.element, model.element);
        self.program
            .types
            .array_of(element, if array.size == Size::Implicit { model.size } else { array.size })
    }

    /// Converts between references, acceleration structures and the integers that are their addresses.
    fn convert_address(&mut self, ty: Ty, operand: Node<'a>, span: Span) -> Result<Node<'a>> {
        let need = match (ty, operand.ty) {
            (Ty::Reference(_), Ty::Reference(_))
            | (Ty::AccelerationStructure, Ty::Number(UVEC2)) => Need::NOTHING,
            (Ty::Number(UVEC2), _) | (_, Ty::Number(UVEC2)) => {
                Need::extension(ext::EXT_buffer_reference_uvec2)
            }
            (Ty::Number(Type::U64), _) | (_, Ty::Number(Type::U64)) => Need::NOTHING,
            (to, from) => {
                bail!(span, "`{}` cannot be made from `{}`", self.show(to), self.show(from))
            }
        };
        self.dialect().require(need, span, "an address as a `uvec2`")?;

        Ok(if ty == operand.ty { self.read_only(operand) } else { self.convert(operand, ty) })
    }

    fn combine(&mut self, image: Image, operands: &[Node<'a>], span: Span) -> Result<Node<'a>> {
        let wanted = Image { kind: ImageKind::Texture, is_shadow: false, ..image };
        match *operands {
            [texture, sampler]
                if texture.ty == Ty::Image(wanted) && matches!(sampler.ty, Ty::Sampler { .. }) =>
            {
                let kind = ExprKind::Combine(texture, sampler);
                Ok(self.node(kind, Ty::Image(image), span, highest(operands)))
            }
            _ => Err(error!(span, "`{image}` is made from a `{wanted}` and a `sampler`")
                .note("a texture is sampled with the function `texture`")),
        }
    }

    fn construct_cooperative(
        &mut self,
        ty: Ty,
        matrix: Cooperative,
        operand: Node<'a>,
        span: Span,
    ) -> Result<Node<'a>> {
        match (operand.ty.number(), self.types().as_cooperative(operand.ty)) {
            (Some(scalar), _) if scalar.is_scalar() => {
                let operand = self.convert(operand, matrix.component.into());
                Ok(self.composite(ty, &[operand], span, Precision::None))
            }
            (_, Some(from)) if from.parameters == matrix.parameters => {
                Ok(self.convert(operand, ty))
            }
            _ => bail!(
                span,
                "a cooperative matrix is made from a scalar, or from a matrix of its shape and use"
            ),
        }
    }

    /// The value of an initializer for a type whose sizes may be implicit.
    pub(super) fn initial_value(
        &mut self,
        ty: Ty,
        initializer: Initializer<'a>,
    ) -> Result<Node<'a>> {
        let (items, span) = match initializer {
            Initializer::Expression(expr) => {
                self.operand(expr)?;
                let ty = self.sized_like(ty, expr.ty);
                return self.coerce(expr, ty);
            }
            Initializer::List(items, span) => (items, span),
        };
        if items.is_empty() {
            self.dialect().require(Need::extension(ext::EXT_null_initializer), span, "`{}`")?;
            let has_zero = !self.types().has(ty, Contents::OPAQUE | Contents::UNSIZED);
            ensure!(has_zero, span, "`{}` cannot be filled with zeros", self.show(ty));
            let lowered = self.program.types.lower(&mut self.program.module, ty)?;
            let zeros = self.program.module.const_null(lowered);
            return Ok(self.constant_node(zeros, ty, span, Precision::None));
        }
        self.dialect().require(Need::PACK_420, span, "an initializer in braces")?;
        let (given, is_implicit) = (items.len(), self.types().size(ty) == Some(Size::Implicit));
        let Some(wanted) = self.types().part_count(ty).or(is_implicit.then_some(given as u32))
        else {
            bail!(span, "`{}` cannot be initialized by a list", self.show(ty));
        };
        ensure!(
            given == wanted as usize,
            span,
            "`{}` has {wanted} parts, but is given {given}",
            self.show(ty)
        );
        let mut parts = Vec::with_capacity(given);
        for (index, &item) in (0..).zip(items) {
            parts.push(self.initial_value(self.types().part(ty, index).unwrap_or(Ty::Void), item)?);
        }
        self.construct(ty, &parts, span)
    }
}

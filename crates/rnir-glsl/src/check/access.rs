//! The parts of a value: members, elements, swizzles, and `.length()`.

use rnir_ir::spv::Opcode;
use rnir_ir::{Modes, Operand, Swizzle, Type};

use super::{Checker, Name};
use crate::dialect::{Need, ext};
use crate::names::most_similar;
use crate::qualifiers::{Marks, Precision};
use crate::report::Result;
use crate::token::{Kind, Span};
use crate::tree::{ExprKind, Node};
use crate::types::{Field, Size, StructId, Ty};

impl<'a> Checker<'a, '_> {
    /// `whole.name`.
    pub fn member(&mut self, whole: Node<'a>, name: Name<'a>) -> Result<Node<'a>> {
        let span = whole.span.to(name.span);
        match whole.ty {
            Ty::Struct(id) | Ty::Reference(id) => {
                if let Ty::Reference(_) = whole.ty {
                    self.readable(whole)?;
                }
                let Some(&position) = self.fields.get(&(id, name.symbol)) else {
                    let definition = &self.types()[id];
                    let similar =
                        most_similar(name.text, definition.fields.iter().map(|it| it.name));
                    let error =
                        error!(name.span, "`{}` has no member `{}`", definition.name, name.text);
                    return Err(error.suggest(similar));
                };
                Ok(self.field(whole, position, span))
            }
            Ty::Number(ty) if ty.is_numeric() => {
                let swizzle = self.swizzle_named(ty, name)?;
                if swizzle.len() > 1 {
                    self.computable(whole.ty, span)?;
                }
                self.swizzle(whole, ty, swizzle, span)
            }
            ty => bail!(name.span, "`{}` has no members", self.show(ty)),
        }
    }

    /// The struct or block that has a member.
    fn owner(whole: Node<'a>) -> StructId {
        let (Ty::Struct(id) | Ty::Reference(id)) = whole.ty else { unreachable!("it has members") };
        id
    }

    pub(super) fn field(&mut self, whole: Node<'a>, position: u32, span: Span) -> Node<'a> {
        let Field { ty, qualifiers, .. } =
            self.types()[Self::owner(whole)].fields[position as usize];
        if let (Some(value), Ty::Struct(_)) = (whole.constant(), whole.ty)
            && let Some(part) = self.constant_part(value, whole.ty, position)
        {
            return self.constant_node(part, ty, span, qualifiers.precision);
        }
        // That a reference cannot be changed says nothing of what it points to.
        let inherited = if let Ty::Reference(_) = whole.ty {
            whole.marks & Marks::ORDERING
        } else {
            whole.marks
        };
        let marks = inherited | qualifiers.marks & (Marks::MEMORY | Marks::PRECISE);
        self.marked_node(ExprKind::Member(whole, position), ty, span, qualifiers.precision, marks)
    }

    fn swizzle_named(&self, ty: Type, name: Name) -> Result<Swizzle> {
        let Name { text, span, .. } = name;
        let sets = ["xyzw", "rgba", "stpq"];
        let set = sets
            .into_iter()
            .find(|set| text.bytes().all(|letter| set.as_bytes().contains(&letter)));
        let (Some(set), 1..=4) = (set, text.len()) else {
            return Err(error!(span, "`{}` has no member `{text}`", self.show(ty.into()))
                .note("a swizzle is up to four letters from one of `xyzw`, `rgba` and `stpq`"));
        };
        let lane =
            |letter| set.bytes().position(|known| known == letter).unwrap_or_default() as u32;
        match text.bytes().find(|&letter| lane(letter) >= ty.components()) {
            Some(letter) => {
                bail!(span, "`{}` has no component `{}`", self.show(ty.into()), letter as char)
            }
            None => Ok(text.bytes().map(lane).collect()),
        }
    }

    fn swizzle(
        &mut self,
        whole: Node<'a>,
        ty: Type,
        swizzle: Swizzle,
        span: Span,
    ) -> Result<Node<'a>> {
        let (result, precision) =
            (Ty::Number(ty.with_components(swizzle.len())), whole.precision.get());
        if ty.is_scalar() {
            self.dialect().require(Need::PACK_420, span, "a swizzle of a scalar")?;
            return if swizzle.len() == 1 {
                Ok(whole)
            } else {
                self.construct(result, &[whole], span)
            };
        }
        if let Some(value) = self.fold_swizzle(whole, swizzle) {
            return Ok(self.constant_node(value, result, span, precision));
        }
        let kind = match whole.kind {
            ExprKind::Swizzle(vector, inner) => {
                ExprKind::Swizzle(vector, swizzle.iter().map(|lane| inner.get(lane)).collect())
            }
            _ => ExprKind::Swizzle(whole, swizzle),
        };
        Ok(self.marked_node(kind, result, span, precision, whole.marks))
    }

    /// `whole[index]`.
    pub fn index(&mut self, whole: Node<'a>, index: Node<'a>, span: Span) -> Result<Node<'a>> {
        self.readable(index)?;
        let found = index.ty;
        ensure!(
            found.integer().is_some(),
            index.span,
            "an index is an integer, not `{}`",
            self.show(found)
        );
        self.computable(found, index.span)?;
        if let Ty::Reference(block) = whole.ty
            && let Some(element) = self.address_arithmetic(Kind::Plus, block, whole, index)?
        {
            return Ok(element);
        }
        let Some(ty) =
            self.types().part(whole.ty, 0).filter(|_| !matches!(whole.ty, Ty::Struct(_)))
        else {
            bail!(span, "`{}` cannot be indexed", self.show(whole.ty));
        };
        let precision = whole.precision.get();
        match self.as_integer(index) {
            Some(known) => {
                let count = self.types().part_count(whole.ty).unwrap_or(i32::MAX as u32);
                let is_inside = (0..count.into()).contains(&known);
                ensure!(is_inside, index.span, "`{}` has no element {known}", self.show(whole.ty));
                let known = known as u32;
                if let Some(vector) = whole.ty.number().filter(|ty| ty.is_vector()) {
                    return self.swizzle(whole, vector, Swizzle::single(known), span);
                }
                if let Some(part) =
                    whole.constant().and_then(|it| self.constant_part(it, whole.ty, known))
                {
                    return Ok(self.constant_node(part, ty, span, precision));
                }
                self.note_constant_index(whole, known);
            }
            None => self.note_variable_index(whole, index, span)?,
        }
        Ok(self.marked_node(ExprKind::Index(whole, index), ty, span, precision, whole.marks))
    }

    fn note_constant_index(&mut self, array: Node<'a>, index: u32) {
        let used = match array.kind {
            ExprKind::Variable(id) => &mut self.program[id].used_length,
            ExprKind::Member(whole, position) => {
                &mut self.program.types[Self::owner(whole)].fields[position as usize].used_length
            }
            _ => return,
        };
        *used = (*used).max(index + 1);
    }

    fn note_variable_index(&mut self, array: Node<'a>, index: Node<'a>, span: Span) -> Result {
        let id = array.variable();
        if let Some(id) = id {
            self.program[id].needs_memory |= !array.ty.number().is_some_and(Type::is_numeric);
        }
        let variable = id.filter(|_| array.whole().is_none()).map(|id| self.program[id]);
        let mode = variable.map_or(Modes::empty(), |variable| variable.mode);
        let is_descriptor = mode.intersects(Modes::UNIFORM | Modes::UBO | Modes::SSBO);
        if self.dialect().is_es && index.constant().is_none() {
            let is_color =
                mode == Modes::OUTPUT && self.dialect().stage == rnir_ir::Stage::FRAGMENT;
            let is_built_in = variable.is_some_and(|variable| variable.built_in.is_some());
            ensure!(
                !is_color || is_built_in,
                index.span,
                "in GLSL ES this index must be a constant"
            );
            if is_descriptor {
                self.dialect().require(
                    Need::GPU_SHADER5,
                    span,
                    "choosing a resource by a variable",
                )?;
            }
        }
        match (self.types().size(array.ty), id) {
            (Some(Size::Implicit), Some(id)) if is_descriptor => {
                let need = Need::extension(ext::EXT_nonuniform_qualifier);
                self.dialect().require(need, span, "an array of resources without a size")?;
                self.program[id].ty = self.program.types.resized(array.ty, Size::Runtime);
            }
            (Some(Size::Implicit), _) => {
                bail!(span, "this array needs a size before it is indexed by a variable");
            }
            _ => {}
        }
        Ok(())
    }

    /// `whole.length()`.
    pub fn length(&mut self, whole: Node<'a>, span: Span) -> Result<Node<'a>> {
        let length = match (whole.ty, self.types().size(whole.ty)) {
            (_, Some(Size::Known(length))) => length,
            (_, Some(Size::Open(length, _))) => {
                let ty = self.program.module.constant_type(length);
                let length = self.constant_node(length, ty.into(), span, Precision::None);
                return Ok(self.convert(length, Ty::INT));
            }
            (_, Some(Size::Runtime)) if matches!(whole.kind, ExprKind::Member(..)) => {
                ensure!(
                    !whole.is_behind_reference(),
                    span,
                    "a reference does not know its buffer's size"
                );
                return Ok(self.node(ExprKind::Length(whole), Ty::INT, span, Precision::None));
            }
            (_, Some(_)) => bail!(span, "this array has no size yet"),
            (Ty::Cooperative(_), _) => {
                let ty =
                    Operand::Type(self.program.types.lower(&mut self.program.module, whole.ty)?);
                let length = self.open_operation(
                    Opcode::COOPERATIVE_MATRIX_LENGTH_KHR,
                    Type::U32,
                    &[],
                    Some(ty),
                );
                let length = self.constant_node(length, Ty::UINT, span, Precision::None);
                return Ok(self.convert(length, Ty::INT));
            }
            (Ty::Number(_), _) if let Some(count) = self.types().part_count(whole.ty) => {
                self.dialect().require(Need::PACK_420, span, "the length of a vector or matrix")?;
                count
            }
            (ty, _) => bail!(span, "`{}` has no length", self.show(ty)),
        };
        Ok(self.scalar(Type::I32, length.into(), span))
    }

    /// `nonuniformEXT(operand)`.
    pub fn non_uniform(&mut self, operand: Node<'a>, span: Span) -> Result<Node<'a>> {
        if self.types().block(operand.ty).is_none() {
            self.readable(operand)?;
        }
        if operand.constant().is_some() {
            return Ok(operand);
        }
        let (kind, marks) = (ExprKind::NonUniform(operand), operand.marks | Marks::NON_UNIFORM);
        Ok(self.marked_node(kind, operand.ty, span, operand.precision.get(), marks))
    }
}

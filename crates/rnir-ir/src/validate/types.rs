//! Types and constants. They hold each other, so one depth limit covers both.

use super::generic::OperandSite;
use super::graphs::is_graph_port;
use super::{Check, Validator, expect_kind, expect_shape, is_integer, is_known};
use crate::{
    ArrayType, Constant, ImageType, Length, Module, PointerType, StructType, Type, TypeKind, Value,
};

/// What is known of a type or constant that has been checked.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Checked {
    is_checked: bool,
    /// Whether it holds a runtime array.
    is_unsized: bool,
    /// The levels of types and constants in it.
    pub height: u32,
}

impl Checked {
    const LEAF: Self = Self { is_checked: true, is_unsized: false, height: 0 };

    /// These facts, of something that also refers to a thing of this height.
    fn above(self, height: u32) -> Self {
        Self { height: self.height.max(height + 1), ..self }
    }
}

/// Each check takes the `level` that it is at, below the type or constant that was asked about.
impl Validator {
    #[inline]
    pub(super) fn ty(&mut self, module: &Module, ty: Type, level: u32) -> Check<Checked> {
        let Some(index) = ty.index() else { return Ok(Checked::LEAF) };
        match self.types.get(index) {
            Some(&facts) if facts.is_checked => Ok(facts),
            _ => self.new_type(module, ty, index, level),
        }
    }

    #[inline]
    pub(super) fn constant(&mut self, module: &Module, value: Value, level: u32) -> Check<Checked> {
        ensure!(module.has_constant(value), "expected a constant of this module");
        let index = value.constant_index().unwrap_or_default();
        match self.constants.get(index) {
            Some(&facts) if facts.is_checked => Ok(facts),
            _ if module.as_bits(value).is_some() => Ok(Checked::LEAF),
            _ => self.new_constant(module, value, index, level),
        }
    }

    /// Checks the type of a value, a constant or an invocation's own variable.
    #[inline]
    pub(super) fn value_type(&mut self, module: &Module, ty: Type, level: u32) -> Check<Checked> {
        ensure!(!ty.is_void(), "a value cannot be void");
        if ty.index().is_none() {
            return Ok(Checked::LEAF);
        }
        let (facts, limit) = (self.ty(module, ty, level)?, module.limits.type_size);
        ensure!(
            !facts.is_unsized || is_graph_port(module, ty),
            "a runtime array is no value, and lies only in a buffer"
        );
        ensure!(
            module.scalar_count(ty) <= limit,
            "a value or variable has more scalars than the type size limit of {limit}"
        );
        Ok(facts)
    }

    #[inline(never)]
    fn new_type(&mut self, module: &Module, ty: Type, index: usize, level: u32) -> Check<Checked> {
        ensure!(module.has_type(ty), "a type belongs to another module");
        let level = within_depth(module, level + 1)?;
        let facts = match module.kind(ty) {
            TypeKind::Array(array) => self.array(module, ty, array, level)?,
            TypeKind::Struct(definition) => self.members(module, ty, definition, level)?,
            TypeKind::Pointer(pointer) => self.pointer(module, pointer, level)?,
            TypeKind::Image(image) => image_type(module, image)?,
            TypeKind::SampledImage(image) => {
                let facts = self.ty(module, image, level)?;
                let is_image = matches!(module.kind(image), TypeKind::Image(_));
                expect_kind(module, "what is sampled", is_image, "an image", image)?;
                Checked::LEAF.above(facts.height)
            }
            TypeKind::Generic(generic) => {
                Checked::LEAF.above(self.generic(module, generic, OperandSite::Type, level)?)
            }
            _ => Checked::LEAF.above(0),
        };
        within_depth(module, facts.height)?;
        self.types.resize(module.types().len(), Checked::default());
        self.types[index] = facts;
        Ok(facts)
    }

    fn array(
        &mut self,
        module: &Module,
        ty: Type,
        array: &ArrayType,
        level: u32,
    ) -> Check<Checked> {
        let mut facts = self.part(module, ty, array.element, level)?;
        match array.length {
            Length::Known(length) => ensure!(length > 0, "an array needs at least one element"),
            Length::Runtime => facts.is_unsized = true,
            Length::Spec(length) => {
                facts = facts.above(self.constant(module, length, level)?.height);
                ensure!(
                    module.is_open(length) && is_integer(module.constant_type(length)),
                    "an array's length must be a number or an integer specialization constant"
                );
            }
        }
        Ok(facts.above(self.annotations(
            module,
            &array.annotations,
            OperandSite::Declaration,
            level,
        )?))
    }

    fn members(
        &mut self,
        module: &Module,
        ty: Type,
        definition: &StructType,
        level: u32,
    ) -> Check<Checked> {
        let mut facts = Checked::LEAF.above(self.annotations(
            module,
            &definition.annotations,
            OperandSite::Declaration,
            level,
        )?);
        for (position, member) in definition.members.iter().enumerate() {
            let part = self.part(module, ty, member.ty, level)?;
            ensure!(
                position + 1 == definition.members.len()
                    || module.as_array(member.ty).is_none_or(|last| last.length != Length::Runtime),
                "only the last member of a struct can be a runtime array"
            );
            facts.is_unsized |= part.is_unsized;
            facts.height = facts.height.max(part.height);
            facts = facts.above(self.attributes(
                module,
                &member.attributes,
                OperandSite::Declaration,
                level,
            )?);
        }
        Ok(facts)
    }

    /// The facts that an element or member gives to `whole`.
    fn part(&mut self, module: &Module, whole: Type, part: Type, level: u32) -> Check<Checked> {
        ensure!(!part.is_void(), "an element or member cannot be void");
        let facts = self.ty(module, part, level)?;
        // The module measured `whole` when it was made, and all else relies on that.
        let copies = module.as_array(whole).and(module.part_count(whole)).unwrap_or(1);
        ensure!(
            module.type_depth(whole) > module.type_depth(part)
                && module.scalar_count(whole) >= module.scalar_count(part).saturating_mul(copies),
            "a struct must be defined before another type holds it by value"
        );
        Ok(facts.above(facts.height))
    }

    fn pointer(&mut self, module: &Module, pointer: &PointerType, level: u32) -> Check<Checked> {
        ensure!(!pointer.modes.is_empty() && is_known(pointer.modes), "a pointer needs a mode");
        if module.has_type(pointer.pointee) && module.as_struct(pointer.pointee).is_some() {
            self.pointed_to.push(pointer.pointee);
            return Ok(Checked::LEAF.above(0));
        }
        Ok(Checked::LEAF.above(self.ty(module, pointer.pointee, level)?.height))
    }

    #[inline(never)]
    fn new_constant(
        &mut self,
        module: &Module,
        value: Value,
        index: usize,
        level: u32,
    ) -> Check<Checked> {
        let ty = module.constant_type(value);
        let mut facts = self.value_type(module, ty, within_depth(module, level)?)?;
        let parts = match module.constant(value) {
            Constant::Composite(parts) | Constant::Operation(_, parts) => parts,
            _ => &[],
        };
        for &part in parts {
            facts = facts.above(self.constant(module, part, level + 1)?.height);
        }
        let types = parts.iter().map(|&part| module.constant_type(part));
        match module.constant(value) {
            Constant::Composite(_) => expect_parts(module, ty, types)?,
            Constant::Spec { default, .. } => {
                expect_kind(module, "a specialization constant", ty.is_scalar(), "a scalar", ty)?;
                ensure!(default.unbounded_shr(ty.bits()) == 0, "the default does not fit in {ty}");
            }
            Constant::Operation(id, _) => {
                let generic = module.generic(id);
                facts =
                    facts.above(self.generic(module, generic, OperandSite::Constant, level + 1)?);
                super::generic::expect_args(module, generic, types)?;
            }
            _ => {}
        }
        within_depth(module, facts.height)?;
        self.constants.resize(module.constants().len(), Checked::default());
        self.constants[index] = facts;
        Ok(facts)
    }
}

/// Checks that there is a value of the right shape for each part of a type.
pub(super) fn expect_parts(
    module: &Module,
    ty: Type,
    parts: impl ExactSizeIterator<Item = Type>,
) -> Check {
    let count = module.part_count(ty);
    expect_kind(module, "the whole", count.is_some(), "a type with a known number of parts", ty)?;
    let (count, found) = (count.unwrap_or_default() as usize, parts.len());
    ensure!(count == found, "expected {count} parts, found {found}");
    for (position, part) in (0..).zip(parts) {
        let expected = module.part_type(ty, position).unwrap_or_default();
        expect_shape(module, format_args!("part {position}"), expected, part)?;
    }
    Ok(())
}

fn image_type(module: &Module, image: &ImageType) -> Check<Checked> {
    ensure!(module.has_type(image.texel), "a type belongs to another module");
    expect_kind(module, "an image's texel", is_integer(image.texel), "a number", image.texel)?;
    ensure!(image.dim.info().is_some(), "{} is not a known image dimension", image.dim);
    ensure!(image.format.info().is_some(), "{} is not a known image format", image.format);
    Ok(Checked::LEAF.above(0))
}

fn within_depth(module: &Module, depth: u32) -> Check<u32> {
    let limit = module.limits.type_depth;
    ensure!(depth <= limit, "types and constants are nested past the type depth limit of {limit}");
    Ok(depth)
}

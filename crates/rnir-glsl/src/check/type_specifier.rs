//! The types that a shader makes: arrays, structs and cooperative matrices.

use rnir_ir::{BaseType, Constant};

use super::scope::Entity;
use super::{Checker, Name};
use crate::dialect::{Need, ext};
use crate::limits;
use crate::qualifiers::{Marks, Qualifiers, Storage};
use crate::report::Result;
use crate::token::Span;
use crate::tree::Node;
use crate::types::{Contents, Cooperative, Field, Size, StructId, Ty};

/// One name of a declaration, with its whole type.
#[derive(Clone, Copy)]
pub struct Declarator<'a> {
    pub name: Name<'a>,
    pub ty: Ty,
    pub qualifiers: Qualifiers<'a>,
}

impl<'a> Declarator<'a> {
    pub(super) fn field(self) -> Field<'a> {
        let Self { name, ty, qualifiers } = self;
        Field { name: name.text, ty, qualifiers, built_in: None, span: name.span, used_length: 0 }
    }
}

impl<'a> Checker<'a, '_> {
    /// The size between an array's brackets.
    pub fn array_size(&mut self, size: Node<'a>) -> Result<Size> {
        if let (Some(value), Some(ty)) = (size.constant(), size.ty.integer())
            && self.program.module.is_open(value)
        {
            let default = match self.program.module.constant(value) {
                Constant::Spec { default, .. } => default as i32,
                // glslang does not work out an operation's default, and its layouts count with 1.
                _ => 1,
            };
            ensure!(default > 0, size.span, "the size of an array is at least 1");
            let wide = self.convert(size, ty.with_bits(32).into());
            return Ok(Size::Open(wide.constant().unwrap_or(value), default as u32));
        }
        let length = self.known_integer(size, "the size of an array")?;
        ensure!(length > 0, size.span, "the size of an array is at least 1");
        ensure!(
            length <= i32::MAX.into(),
            size.span,
            "the size of an array is at most {}",
            i32::MAX
        );
        Ok(Size::Known(length as u32))
    }

    /// Arrays of a type, with sizes from the outermost in.
    pub fn arrays_of(&mut self, element: Ty, sizes: &[Size], span: Span) -> Result<Ty> {
        ensure!(element != Ty::Void || sizes.is_empty(), span, "there are no arrays of `void`");
        if sizes.len() + usize::from(matches!(element, Ty::Array(_))) > 1 {
            self.dialect().require(Need::version(430, 0), span, "an array of arrays")?;
        }
        self.check_type_depth(self.types().summary(element).depth as usize + sizes.len(), span)?;
        Ok(sizes
            .iter()
            .rev()
            .fold(element, |element, &size| self.program.types.array_of(element, size)))
    }

    fn check_type_depth(&self, depth: usize, span: Span) -> Result {
        let limit = limits::TYPE_DEPTH;
        ensure!(depth <= limit as usize, span, "types are nested more than {limit} deep");
        Ok(())
    }

    /// An error if a type has an implicit size, apart from its outermost where that is allowed.
    pub(super) fn check_sized(&self, ty: Ty, may_lack_outermost: bool, span: Span) -> Result {
        let element =
            self.types().as_array(ty).filter(|_| may_lack_outermost).map(|array| array.element);
        let is_sized = !self.types().has(element.unwrap_or(ty), Contents::UNSIZED);
        ensure!(is_sized, span, "`{}` lacks the size of an array", self.show(ty));
        Ok(())
    }

    pub fn declare_struct(
        &mut self,
        name: Option<Name<'a>>,
        members: Vec<Declarator<'a>>,
    ) -> Result<Ty> {
        let mut fields = Vec::with_capacity(members.len());
        for mut member in members {
            let span = member.name.span;
            let is_plain = member.qualifiers.storage == Storage::Plain;
            ensure!(
                is_plain,
                member.qualifiers.span,
                "a member of a struct has no storage of its own"
            );
            self.allow_only(&member.qualifiers, Marks::PRECISE, &[], "a member of a struct")?;
            self.check_sized(member.ty, false, span)?;
            self.settle_precision(&mut member.qualifiers, member.ty, span)?;
            fields.push(member.field());
        }
        let ty = Ty::Struct(self.add_struct(name.map_or("", |name| name.text), None, fields)?);
        name.map_or(Ok(()), |name| self.bind(name, Entity::Type(ty)))?;
        Ok(ty)
    }

    pub(super) fn add_struct(
        &mut self,
        name: &'a str,
        block: Option<Qualifiers<'a>>,
        fields: Vec<Field<'a>>,
    ) -> Result<StructId> {
        let id = self.program.types.add_struct(name);
        self.program.types[id].block = block;
        self.define_fields(id, fields)?;
        Ok(id)
    }

    pub(super) fn define_fields(&mut self, id: StructId, fields: Vec<Field<'a>>) -> Result {
        /// What SPIR-V allows.
        const MOST: usize = 16_383;
        for (position, field) in fields.iter().enumerate() {
            let (name, span) = (field.name, field.span);
            ensure!(position < MOST, span, "a struct has at most {MOST} members");
            ensure!(field.ty != Ty::Void, span, "a member cannot be `void`");
            ensure!(
                !self.types().has(field.ty, Contents::RAY_QUERY),
                span,
                "a member cannot be a ray query"
            );
            ensure!(
                field.built_in.is_some() || !name.starts_with("gl_"),
                span,
                "names that start with `gl_` are reserved"
            );
            self.check_type_depth(self.types().summary(field.ty).depth as usize + 1, span)?;
        }
        self.program.types.set_fields(id, fields);
        for (position, field) in (0..).zip(&self.program.types[id].fields) {
            // A built-in member that the shader never names has no symbol.
            let Some(symbol) = self.unit.names.find(field.name) else { continue };
            if let Some(first) = self.fields.insert((id, symbol), position) {
                let first = self.program.types[id].fields[first as usize].span;
                let error = error!(field.span, "two members are called `{}`", field.name);
                return Err(error.note_at(first, "the first of them"));
            }
        }
        Ok(())
    }

    /// `coopmat<component, scope, rows, columns, use>`.
    pub fn cooperative_type(
        &mut self,
        component: Ty,
        parameters: &[Node<'a>],
        span: Span,
    ) -> Result<Ty> {
        self.dialect().require(Need::extension(ext::KHR_cooperative_matrix), span, "`coopmat`")?;
        let Some(component) =
            component.number().filter(|ty| ty.is_scalar() && ty.base() != BaseType::Bool)
        else {
            bail!(span, "the components of a cooperative matrix are integers or floats");
        };
        let &[scope, rows, columns, usage] = parameters else {
            bail!(span, "`coopmat` takes a type, a scope, the rows, the columns and a use");
        };
        let mut values = Vec::new();
        for parameter in [scope, rows, columns, usage] {
            match parameter.constant().filter(|_| matches!(parameter.ty, Ty::INT | Ty::UINT)) {
                Some(value) => values.push(value),
                None => bail!(parameter.span, "expected an integer that is a constant"),
            }
        }
        let is_within = |expr, range: std::ops::Range<i128>| {
            self.as_integer(expr).is_none_or(|it| range.contains(&it))
        };
        ensure!(is_within(usage, 0..3), usage.span, "this is no use, such as `gl_MatrixUseA`");
        ensure!(is_within(scope, 1..7), scope.span, "this is no scope, such as `gl_ScopeSubgroup`");
        ensure!(
            is_within(rows, 1..1 << 31) && is_within(columns, 1..1 << 31),
            span,
            "a matrix has rows and columns"
        );
        self.program.types.uses_vulkan_memory_model = true;
        self.program.types.uses_storage_buffer_class = true;
        let parameters = [values[0], values[1], values[2], values[3]];
        Ok(self.program.types.cooperative(Cooperative { component, parameters }))
    }
}

//! Blocks: buffers, push constants, groups of inputs and outputs, and what references point to.

use rnir_ir::Packing;

use super::scope::Entity;
use super::{Checker, Declarator, Name};
use crate::builtins::variables::BLOCKS;
use crate::dialect::{Need, ext, stages};
use crate::qualifiers::{Key, Marks, PACKINGS, Qualifiers, Storage};
use crate::report::Result;
use crate::types::{Contents, Field, Memory, Size, StructId, Ty};

/// The name after a block's closing brace, and the sizes of the arrays of it.
pub type Instance<'a, 's> = Option<(Name<'a>, &'s [Size])>;

impl<'a> Checker<'a, '_> {
    pub fn declare_block(
        &mut self,
        mut qualifiers: Qualifiers<'a>,
        name: Name<'a>,
        members: Vec<Declarator<'a>>,
        instance: Instance<'a, '_>,
    ) -> Result {
        let (storage, span) = (qualifiers.storage, name.span);
        self.check_storage(&qualifiers)?;
        self.check_block_qualifiers(&qualifiers, name)?;
        qualifiers.layout = self.with_defaults(&qualifiers);
        let count = members.len();
        let mut fields = Vec::with_capacity(count);
        for (position, &member) in members.iter().enumerate() {
            fields.push(self.block_member(&qualifiers, member, position + 1 == count)?);
        }
        if matches!(storage, Storage::In | Storage::Out) {
            self.place_feedback(&mut qualifiers, &mut fields)?;
            if name.text.starts_with("gl_") {
                return self.redeclare_block(qualifiers, name, fields, instance);
            }
            self.place_members(&mut qualifiers, &mut fields, span)?;
        }

        let memory = self.memory_of(&qualifiers)?;
        if qualifiers.layout.has(Key::BufferReference) {
            let id = self.declare_reference(&qualifiers, name)?;
            ensure!(self.types()[id].fields.is_empty(), span, "`{}` is defined twice", name.text);
            self.define_block(id, qualifiers, memory, fields.clone())?;
            if instance.is_none() {
                return Ok(());
            }
        } else {
            self.declare_block_name(storage, name)?;
        }
        let id = self.program.types.add_struct(name.text);
        self.define_block(id, qualifiers, memory, fields)?;

        let (own, sizes) = instance.unwrap_or((Name { text: "", ..name }, &[]));
        let ty = self.arrays_of(Ty::Struct(id), sizes, own.span)?;
        ensure!(
            !sizes.iter().skip(1).any(|&it| it == Size::Implicit),
            own.span,
            "only the outermost size can be left out"
        );
        let is_single =
            qualifiers.layout.has(Key::PushConstant) || qualifiers.layout.has(Key::ShaderRecord);
        ensure!(!is_single || sizes.is_empty(), own.span, "this block cannot be an array");
        let variable = self.add_variable(own.text, ty, qualifiers, own.span);
        match instance {
            Some(_) => self.bind(own, Entity::Variable(variable))?,
            None => (0..).zip(&members).try_for_each(|(position, member)| {
                self.bind(member.name, Entity::Member(variable, position))
            })?,
        }
        self.join_interface(variable)
    }

    fn define_block(
        &mut self,
        id: StructId,
        qualifiers: Qualifiers<'a>,
        memory: Option<Memory>,
        fields: Vec<Field<'a>>,
    ) -> Result {
        (self.program.types[id].block, self.program.types[id].memory) = (Some(qualifiers), memory);
        self.define_fields(id, fields)?;
        memory.map_or(Ok(()), |memory| self.program.types.struct_layout(id, memory).map(drop))
    }

    fn check_block_qualifiers(&self, qualifiers: &Qualifiers<'a>, name: Name) -> Result {
        use Key::*;
        let (layout, span, dialect) = (qualifiers.layout, name.span, self.dialect());
        let interface = Marks::PATCH | Marks::PER_PRIMITIVE | Marks::PER_VERTEX;
        let (marks, keys): (Marks, &[Key]) = match qualifiers.storage {
            Storage::Uniform if layout.has(PushConstant) => {
                (Marks::MEMORY, &[PushConstant, Packing, RowMajor, Align])
            }
            Storage::Uniform => (Marks::MEMORY, &[Binding, Set, Packing, RowMajor, Align]),
            Storage::Buffer if layout.has(ShaderRecord) => {
                (Marks::MEMORY, &[ShaderRecord, Packing, RowMajor, Align])
            }
            Storage::Buffer => (
                Marks::MEMORY,
                &[Binding, Set, Packing, RowMajor, Align, BufferReference, BufferReferenceAlign],
            ),
            Storage::In => (interface, &[Location]),
            Storage::Out => (interface, &[Location, XfbBuffer, XfbOffset, XfbStride, Stream]),
            Storage::Shared => {
                dialect.require(
                    Need::extension(ext::EXT_shared_memory_block),
                    span,
                    "a shared block",
                )?;
                ensure!(dialect.spirv >= 4, span, "a shared block needs SPIR-V 1.4");
                (Marks::MEMORY, &[Packing, RowMajor, Align])
            }
            Storage::HitAttribute => (Marks::empty(), &[]),
            Storage::RayPayload
            | Storage::RayPayloadIn
            | Storage::CallableData
            | Storage::CallableDataIn => (Marks::empty(), &[Location]),
            _ => bail!(span, "a block needs a storage such as `uniform`, `buffer`, `in` or `out`"),
        };
        ensure!(
            qualifiers.precision == Default::default(),
            qualifiers.span,
            "a block has no precision"
        );
        if matches!(qualifiers.storage, Storage::In | Storage::Out) {
            let excluded =
                if qualifiers.storage == Storage::In { stages::VERTEX } else { stages::FRAGMENT };
            let need = Need::version(150, 320)
                .or(ext::EXT_shader_io_blocks)
                .within(stages::ALL - excluded);
            dialect.require(need, span, "this block")?;
            self.check_interface_marks(qualifiers, span)?;
        }
        self.allow_only(qualifiers, marks | Marks::PRECISE, keys, "this block")
    }

    /// How a block is laid out, if it lies in memory that the application sees.
    fn memory_of(&self, qualifiers: &Qualifiers<'a>) -> Result<Option<Memory>> {
        let layout = qualifiers.layout;
        let is_uniform_buffer =
            qualifiers.storage == Storage::Uniform && !layout.has(Key::PushConstant);
        let default = if is_uniform_buffer { Packing::Std140 } else { Packing::Std430 };
        let packing = layout.get(Key::Packing).map_or(default, |number| PACKINGS[number as usize]);
        if is_uniform_buffer && packing == Packing::Std430 {
            let need = Need::extension(ext::EXT_scalar_block_layout);
            self.dialect().require(need, qualifiers.span, "`std430` in a uniform block")?;
        }
        let memory = Memory { packing, is_row_major: layout.get(Key::RowMajor) == Some(1) };
        Ok(matches!(qualifiers.storage, Storage::Uniform | Storage::Buffer | Storage::Shared)
            .then_some(memory))
    }

    fn block_member(
        &mut self,
        block: &Qualifiers<'a>,
        mut it: Declarator<'a>,
        is_last: bool,
    ) -> Result<Field<'a>> {
        use Key::*;
        let (own, span) = (&mut it.qualifiers, it.name.span);
        let agrees = own.storage == Storage::Plain || own.storage == block.storage;
        ensure!(agrees, own.span, "a member has the storage of its block");
        own.storage = block.storage;
        let (marks, keys): (Marks, &[Key]) = match block.storage {
            Storage::Uniform | Storage::Buffer | Storage::Shared => {
                (Marks::MEMORY, &[Offset, Align, RowMajor])
            }
            Storage::In => (Marks::INTERFACE, &[Location, Component]),
            Storage::Out => {
                (Marks::INTERFACE, &[Location, Component, XfbBuffer, XfbOffset, XfbStride, Stream])
            }
            _ => (Marks::empty(), &[]),
        };
        self.allow_only(own, marks | Marks::PRECISE, keys, "a member of this block")?;
        let is_data = !self.types().has(it.ty, Contents::OPAQUE | Contents::COOPERATIVE);
        ensure!(is_data, span, "`{}` cannot be in a block", self.show(it.ty));
        let is_runtime = is_last
            && block.storage == Storage::Buffer
            && self.types().size(it.ty) == Some(Size::Implicit);
        let is_built_in = it.name.text.starts_with("gl_");
        self.check_sized(it.ty, is_runtime || is_built_in || !self.dialect().is_es, span)?;
        if is_runtime {
            it.ty = self.program.types.resized(it.ty, Size::Runtime);
        }
        self.settle_precision(own, it.ty, span)?;
        own.marks |= block.marks;
        own.layout = self.inheriting(own.layout, block.layout, &[Align]);
        if matches!(block.storage, Storage::In | Storage::Out) && !is_built_in {
            self.check_interface_marks(own, span)?;
            // glslang lets this pass in a block, and only one thing can be meant.
            if let Err(error) = self.check_interpolation(&it) {
                self.reports.add(error.warning());
                it.qualifiers.marks = (it.qualifiers.marks - Marks::INTERPOLATION) | Marks::FLAT;
            }
            self.check_interface_type(&it)?;
        }
        Ok(it.field())
    }

    /// Blocks of different storages may share a name, but nothing else may have it.
    fn declare_block_name(&mut self, storage: Storage, name: Name<'a>) -> Result {
        let is_new = self.interface.block_names.insert((storage, name.symbol));
        match self.scopes.get(name.symbol).map(|binding| binding.entity) {
            Some(Entity::Block) if is_new => Ok(()),
            _ => self.bind(name, Entity::Block),
        }
    }

    /// Makes a name the type of references to a block, unless it is that already.
    pub(super) fn declare_reference(
        &mut self,
        qualifiers: &Qualifiers<'a>,
        name: Name<'a>,
    ) -> Result<StructId> {
        ensure!(
            qualifiers.storage == Storage::Buffer,
            qualifiers.span,
            "only a `buffer` can have references"
        );
        self.check_storage(qualifiers)?;
        if let Some(Ty::Reference(id)) = self.type_named(name.symbol) {
            return Ok(id);
        }
        let id = self.program.types.add_struct(name.text);
        self.bind(name, Entity::Type(Ty::Reference(id)))?;
        Ok(id)
    }

    /// Declares a built-in block with only some of its members, or with more qualifiers.
    fn redeclare_block(
        &mut self,
        qualifiers: Qualifiers<'a>,
        name: Name<'a>,
        mut fields: Vec<Field<'a>>,
        instance: Instance<'a, '_>,
    ) -> Result {
        let (span, dialect) = (name.span, *self.dialect());
        let is_it = |block: &crate::builtins::variables::Block| {
            (block.name, block.storage) == (name.text, qualifiers.storage)
                && dialect.is_in(block.stages)
        };
        let Some(number) = BLOCKS.iter().position(is_it) else {
            bail!(span, "this stage has no built-in block `{}` of this storage", name.text);
        };
        let block = &BLOCKS[number];
        ensure!(
            self.built_ins.blocks[number].is_none(),
            span,
            "`{}` is redeclared once, before any use",
            name.text
        );
        ensure!(!qualifiers.layout.has(Key::Location), span, "a built-in block has no location");
        let size = match (instance, block.instance) {
            (None, "") => Size::Implicit,
            (Some((own, &[size])), wanted) if own.text == wanted => size,
            (_, "") => bail!(span, "this block has no instance name"),
            (_, wanted) => bail!(span, "this block must be the array `{wanted}[]`"),
        };
        for field in &mut fields {
            let Some((text, row)) = block.members.iter().find(|member| member.0 == field.name)
            else {
                bail!(field.span, "`{}` has no member `{}`", block.name, field.name);
            };
            let original = self.built_in_field(text, row, field.span);
            let fits = self.sized_like(original.ty, field.ty) == field.ty;
            ensure!(fits, field.span, "the type of `{text}` is `{}`", self.show(original.ty));
            ensure!(
                !field.qualifiers.layout.has(Key::Location),
                field.span,
                "a built-in has no location"
            );
            (field.built_in, field.qualifiers.precision) =
                (original.built_in, original.qualifiers.precision);
        }
        // A member that belongs to an extension may be listed without that, and is then left out.
        fields.retain(|field| {
            block.members.iter().any(|(name, row)| *name == field.name && dialect.has(row.need))
        });
        ensure!(!fields.is_empty(), span, "this shader can use none of these members");
        // Stages match these blocks by the built-in order, whatever order each has written.
        fields.sort_by_key(|field| block.members.iter().position(|member| member.0 == field.name));
        self.add_built_in_block(number, qualifiers, fields, size, span).map(drop)
    }
}

//! Types, and their twins without a layout.

use rnir_ir::spv::{Capability, Decoration, Dim, Opcode, StorageClass};
use rnir_ir::{
    ArrayType, BaseType, BlockKind, ImageType, Length, Modes, Module, PointerType, Qualifiers,
    StructType, Type, TypeKind,
};

use super::decorations::Subject;
use super::features::arithmetic_capability;
use super::proofread::opcode_has_rules;
use super::section::Words;
use super::{Id, ModuleWriter};

/// A SPIR-V type: an IR type, or the second type that some IR types stand for.
///
/// The twin of an array or struct has no layout, for memory that allows none. The twin of a
/// storage buffer pointer has the Uniform class, for what lies in a BufferBlock.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct SpirvType {
    pub ty: Type,
    pub twin: bool,
}

impl From<Type> for SpirvType {
    #[inline]
    fn from(ty: Type) -> Self {
        Self { ty, twin: false }
    }
}

#[derive(Clone, Copy, Default)]
struct DeclaredType {
    /// Of the type itself, and of its twin.
    ids: [Id; 2],
    has_layout: Option<bool>,
    holds_handle: Option<bool>,
}

/// The types that are declared so far.
pub(super) struct Types {
    numbers: [Id; 256],
    void: Id,
    interned: Vec<DeclaredType>,
    /// How many types are being declared inside each other.
    depth: u32,
    /// How many of those are structs.
    open_structs: u32,
    /// Pointers that are declared ahead and still need their definition.
    promised: Vec<(Id, PointerType)>,
}

impl Default for Types {
    fn default() -> Self {
        Self {
            numbers: [0; 256],
            void: 0,
            interned: Vec::new(),
            depth: 0,
            open_structs: 0,
            promised: Vec::new(),
        }
    }
}

impl Types {
    pub fn reset(&mut self, module: &Module) {
        (self.numbers, self.void, self.depth) = ([0; 256], 0, 0);
        self.interned.clear();
        self.interned.resize(module.types().len(), DeclaredType::default());
        self.promised.clear();
    }

    /// Whether a scalar, vector or matrix type costs no more words.
    #[inline]
    pub fn is_declared(&self, ty: Type) -> bool {
        number_slot(ty).is_some_and(|slot| self.numbers[slot] != 0)
    }
}

/// A dense number for each scalar, vector and matrix type of SPIR-V.
#[inline]
fn number_slot(ty: Type) -> Option<usize> {
    let rows = ty.components().wrapping_sub(1);
    let (size, columns) = (ty.bits().trailing_zeros() & 3, ty.columns() & 3);
    // Four columns would count as none, and no matrix has one.
    let columns = columns | ty.columns() >> 2;
    (rows < 4).then(|| usize::from((ty.base() as u32 | size << 2 | rows << 4 | columns << 6) as u8))
}

impl ModuleWriter<'_> {
    /// The id of a type, which is declared at its first use.
    #[inline]
    pub(super) fn type_id(&mut self, form: impl Into<SpirvType>) -> Id {
        let form = form.into();
        let known = match form.ty.index() {
            Some(index) => self.types.interned[index].ids[usize::from(form.twin)],
            None => number_slot(form.ty).map_or(0, |slot| self.types.numbers[slot]),
        };
        if known != 0 { known } else { self.declare_type(form) }
    }

    /// The type of what a pointer points to.
    #[inline]
    pub(super) fn pointee_form(&mut self, pointer: PointerType) -> SpirvType {
        let ty = pointer.pointee;
        SpirvType { ty, twin: self.has_layout(ty) && self.forbids_layout(pointer.modes) }
    }

    /// The type to make a new value in. Where variables hold a twin, that is where values mostly go.
    #[inline]
    pub(super) fn value_form(&self, ty: Type) -> SpirvType {
        let known = ty.index().map(|index| self.types.interned[index]);
        SpirvType {
            ty,
            twin: known.is_some_and(|known| known.ids[1] != 0 && known.has_layout == Some(true)),
        }
    }

    /// The type of a column, element or member. It is void if there is none.
    #[inline]
    pub(super) fn part_form(&mut self, whole: SpirvType, index: u32) -> SpirvType {
        let ty = self.module.part_type(whole.ty, index).unwrap_or(Type::VOID);
        SpirvType { ty, twin: whole.twin && self.has_layout(ty) }
    }

    /// The id of a pointer type that the module may not have.
    pub(super) fn pointer_id(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declare(Opcode::TYPE_POINTER, 0, &[class.0, pointee])
    }

    /// Whether a pointer points to a BufferBlock, or to an array of them.
    pub(super) fn is_buffer_block(&self, pointer: PointerType) -> bool {
        pointer.modes == Modes::SSBO
            && self
                .module
                .as_struct(self.innermost(pointer.pointee))
                .is_some_and(|definition| definition.block == BlockKind::Buffer)
    }

    /// Whether this is a pointer to a BufferBlock, or to what lies in one.
    pub(super) fn reaches_buffer_block(&self, form: SpirvType) -> bool {
        self.module.as_pointer(form.ty).is_some_and(|it| form.twin || self.is_buffer_block(it))
    }

    /// Refuses such a pointer as a value: the Uniform class has no variable pointers.
    pub(super) fn refuse_buffer_block(&mut self) -> Id {
        self.fail("an address in a `buffer_block` is chosen or passed on: make it a `block`")
    }

    /// A type without the arrays around it.
    pub(super) fn innermost(&self, mut ty: Type) -> Type {
        while let Some(array) = self.module.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    pub(super) fn storage_class(&mut self, pointer: PointerType, twin: bool) -> StorageClass {
        if twin || self.is_buffer_block(pointer) {
            return StorageClass::UNIFORM;
        }
        pointer.modes.storage_class().unwrap_or_else(|| {
            StorageClass(self.fail("a generic pointer, with several modes, has no storage class"))
        })
    }

    /// Vulkan's rule, which has grown stricter with SPIR-V 1.5.
    fn forbids_layout(&self, modes: Modes) -> bool {
        match modes {
            Modes::FUNCTION | Modes::PRIVATE | Modes::CONSTANT => self.minor_version > 4,
            Modes::SHARED => !self.declares(Capability::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_KHR),
            _ => modes == Modes::UNIFORM,
        }
    }

    #[inline]
    fn has_layout(&mut self, ty: Type) -> bool {
        ty.index().is_some_and(|index| {
            self.types.interned[index].has_layout.unwrap_or_else(|| self.find_layout(ty, index))
        })
    }

    /// Whether a type is an image, a sampler or an acceleration structure, or has one as a part.
    #[inline]
    pub(super) fn holds_handle(&mut self, ty: Type) -> bool {
        ty.index().is_some_and(|index| {
            self.types.interned[index].holds_handle.unwrap_or_else(|| self.find_handle(ty, index))
        })
    }

    fn find_handle(&mut self, ty: Type, index: usize) -> bool {
        let found = match self.module.kind(ty) {
            TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_) => true,
            TypeKind::Generic(generic) => generic.opcode == Opcode::TYPE_ACCELERATION_STRUCTURE_KHR,
            TypeKind::Array(array) => self.holds_handle(array.element),
            TypeKind::Struct(it) => it.members.iter().any(|member| self.holds_handle(member.ty)),
            _ => false,
        };
        self.types.interned[index].holds_handle = Some(found);
        found
    }

    fn find_layout(&mut self, ty: Type, index: usize) -> bool {
        let found = match self.module.kind(ty) {
            TypeKind::Array(array) => array.stride.is_some() || self.has_layout(array.element),
            TypeKind::Struct(definition) => {
                definition.block != BlockKind::None
                    || definition.members.iter().any(|member| {
                        member.offset.or(member.matrix_stride).is_some()
                            || self.has_layout(member.ty)
                    })
            }
            _ => false,
        };
        self.types.interned[index].has_layout = Some(found);
        found
    }

    #[inline(never)]
    fn declare_type(&mut self, form: SpirvType) -> Id {
        let Some(index) = form.ty.index() else { return self.declare_number(form.ty) };
        // Twice, because a pointer's depth does not count a struct behind it.
        if self.types.depth > self.module.limits.type_depth.saturating_mul(2) || self.has_failed() {
            return self.fail("a type holds itself, other than by a pointer to a struct");
        }
        self.types.depth += 1;
        let id = match self.module.kind(form.ty) {
            TypeKind::Array(array) => self.declare_array(array, form),
            TypeKind::Struct(definition) => self.declare_struct(definition, form),
            TypeKind::Pointer(&pointer) => self.declare_pointer(pointer, form),
            TypeKind::Image(image) => self.declare_image(image),
            TypeKind::Sampler => self.declare(Opcode::TYPE_SAMPLER, 0, &[]),
            TypeKind::SampledImage(image) => {
                let image = self.type_id(image);
                self.declare(Opcode::TYPE_SAMPLED_IMAGE, 0, &[image])
            }
            TypeKind::Generic(generic) => {
                self.require_for_generic(generic);
                self.needs_proofreading |= opcode_has_rules(generic.opcode);
                let operands = self.operands(&generic.operands);
                self.declare(generic.opcode, 0, &operands)
            }
            _ => self.fail("it has a type of an unknown kind"),
        };
        self.types.interned[index].ids[usize::from(form.twin)] = id;
        if self.types.depth == 1 {
            while let Some((id, pointer)) = self.types.promised.pop() {
                let pointee = self.type_id(pointer.pointee);
                self.define_pointer(id, StorageClass::PHYSICAL_STORAGE_BUFFER, pointee, pointer);
            }
        }
        self.types.depth -= 1;
        id
    }

    fn declare_number(&mut self, ty: Type) -> Id {
        if ty.is_void() {
            if self.types.void == 0 {
                self.types.void = self.new_id();
                self.sections.scalars.add(Opcode::TYPE_VOID, [self.types.void], &[]);
            }
            return self.types.void;
        }
        let Some(slot) = number_slot(ty) else {
            let width = ty.components();
            return self.fail(format_args!("a vector has {width} components, and at most 4 fit"));
        };
        let (opcode, part, count) = match ty.columns() {
            0 if ty.is_scalar() => return self.declare_scalar(ty, slot),
            0 => (Opcode::TYPE_VECTOR, self.type_id(ty.component()), ty.components()),
            columns => (Opcode::TYPE_MATRIX, self.type_id(ty.column()), columns),
        };
        let id = self.new_id();
        self.sections.declarations.add(opcode, [id, part, count], &[]);
        self.types.numbers[slot] = id;
        id
    }

    fn declare_scalar(&mut self, ty: Type, slot: usize) -> Id {
        if let Some(capability) = arithmetic_capability(ty)
            && !self.features.is_storage_only(ty)
        {
            self.require(capability);
        }
        let (id, scalars) = (self.new_id(), &mut self.sections.scalars);
        match ty.base() {
            BaseType::Bool => scalars.add(Opcode::TYPE_BOOL, [id], &[]),
            BaseType::Float => scalars.add(Opcode::TYPE_FLOAT, [id, ty.bits()], &[]),
            base => {
                scalars.add(Opcode::TYPE_INT, [id, ty.bits(), (base == BaseType::Int).into()], &[])
            }
        }
        self.types.numbers[slot] = id;
        id
    }

    fn declare_array(&mut self, array: &ArrayType, form: SpirvType) -> Id {
        let element = self.part_form(form, 0);
        let element = self.type_id(element);
        let length = match array.length {
            Length::Known(length) => Some(self.array_length(length)),
            Length::Spec(length) => Some(self.integer_constant(length)),
            Length::Runtime => None,
        };
        let opcode = if length.is_some() { Opcode::TYPE_ARRAY } else { Opcode::TYPE_RUNTIME_ARRAY };
        let operands = &[element, length.unwrap_or(0)][..1 + usize::from(length.is_some())];
        if form.twin || array.stride.is_none() && array.annotations.is_empty() {
            return self.declare(opcode, 0, operands);
        }
        let id = self.new_id();
        self.decorate_with(Subject::Id(id), Decoration::ARRAY_STRIDE, array.stride);
        self.annotate(Subject::Id(id), &array.annotations);
        self.sections.declarations.add(opcode, [id], operands);
        id
    }

    fn declare_struct(&mut self, definition: &StructType, form: SpirvType) -> Id {
        let mut members = Words::new();
        self.types.open_structs += 1;
        for index in 0..definition.members.len() as u32 {
            let member = self.part_form(form, index);
            members.push(self.type_id(member));
        }
        self.types.open_structs -= 1;
        let id = self.new_id();
        self.name(id, definition.name);
        if !form.twin {
            match definition.block {
                BlockKind::None => {}
                BlockKind::Interface => self.decorate(Subject::Id(id), Decoration::BLOCK, &[]),
                BlockKind::Buffer => self.decorate(Subject::Id(id), Decoration::BUFFER_BLOCK, &[]),
            }
            self.annotate(Subject::Id(id), &definition.annotations);
        }
        for (index, member) in (0..).zip(&definition.members) {
            if let Some(name) = member.name {
                self.sections.names.add_text(
                    Opcode::MEMBER_NAME,
                    [id, index],
                    self.module.text(name),
                );
            }
            let subject = Subject::Member(id, index);
            if form.twin {
                self.qualify(subject, member.attributes.qualifiers & Qualifiers::RELAXED_PRECISION);
                continue;
            }
            self.decorate_with(subject, Decoration::OFFSET, member.offset);
            if member.matrix_stride.is_some() {
                let major =
                    if member.row_major { Decoration::ROW_MAJOR } else { Decoration::COL_MAJOR };
                self.decorate(subject, major, &[]);
                self.decorate_with(subject, Decoration::MATRIX_STRIDE, member.matrix_stride);
            }
            self.attribute(subject, &member.attributes);
        }
        self.sections.declarations.add(Opcode::TYPE_STRUCT, [id], &members);
        id
    }

    fn declare_pointer(&mut self, mut pointer: PointerType, form: SpirvType) -> Id {
        let class = self.storage_class(pointer, form.twin);
        match class {
            StorageClass::STORAGE_BUFFER => {
                self.require_extension_before(3, "SPV_KHR_storage_buffer_storage_class");
            }
            StorageClass::PHYSICAL_STORAGE_BUFFER => self.features.uses_addresses = true,
            _ => {}
        }
        self.require_for(class.info());
        if pointer.stride.is_some() && self.forbids_layout(pointer.modes) {
            pointer.stride = None;
        }
        // A struct can hold a pointer to itself, or be the first of a long chain.
        let is_ahead = pointer.modes == Modes::GLOBAL
            && self.types.open_structs > 0
            && self.module.as_struct(pointer.pointee).is_some()
            && pointer.pointee.index().is_some_and(|index| self.types.interned[index].ids[0] == 0);
        if is_ahead {
            let id = self.new_id();
            self.sections.declarations.add(Opcode::TYPE_FORWARD_POINTER, [id, class.0], &[]);
            self.types.promised.push((id, pointer));
            return id;
        }
        let pointee = self.pointee_form(pointer);
        let pointee = if pointee.ty.is_void() { 0 } else { self.type_id(pointee) };
        // Declaring the pointee may have promised this very pointer.
        let promised = form.ty.index().map_or(0, |index| self.types.interned[index].ids[0]);
        if promised != 0 && !form.twin {
            return promised;
        }
        match pointer.stride {
            None if pointee == 0 => self.declare(Opcode::TYPE_UNTYPED_POINTER_KHR, 0, &[class.0]),
            None => self.pointer_id(class, pointee),
            Some(_) => {
                let id = self.new_id();
                self.define_pointer(id, class, pointee, pointer);
                id
            }
        }
    }

    fn define_pointer(&mut self, id: Id, class: StorageClass, pointee: Id, pointer: PointerType) {
        self.decorate_with(Subject::Id(id), Decoration::ARRAY_STRIDE, pointer.stride);
        let declarations = &mut self.sections.declarations;
        match pointee {
            0 => declarations.add(Opcode::TYPE_UNTYPED_POINTER_KHR, [id, class.0], &[]),
            _ => declarations.add(Opcode::TYPE_POINTER, [id, class.0, pointee], &[]),
        }
    }

    fn declare_image(&mut self, image: &ImageType) -> Id {
        self.require_for_image(image);
        let operands = [
            self.type_id(image.texel),
            image.dim.0,
            image.depth.map_or(2, u32::from),
            image.arrayed.into(),
            image.multisampled.into(),
            1 + u32::from(image.storage),
            image.format.0,
        ];
        self.declare(Opcode::TYPE_IMAGE, 0, &operands)
    }

    fn require_for_image(&mut self, image: &ImageType) {
        use Capability as C;
        let by_use = match image.dim {
            Dim::D1 => Some([C::SAMPLED1D, C::IMAGE1D]),
            Dim::BUFFER => Some([C::SAMPLED_BUFFER, C::IMAGE_BUFFER]),
            Dim::RECT => Some([C::SAMPLED_RECT, C::IMAGE_RECT]),
            // Only a device checks this one, so a module that was read has had its say.
            Dim::CUBE
                if !(image.storage
                    || self.features.is_built
                    || self.declares(C::SAMPLED_CUBE_ARRAY)) =>
            {
                None
            }
            Dim::CUBE if image.arrayed => Some([C::SAMPLED_CUBE_ARRAY, C::IMAGE_CUBE_ARRAY]),
            Dim::SUBPASS_DATA => Some([C::INPUT_ATTACHMENT; 2]),
            _ if image.storage && image.multisampled => Some([C::STORAGE_IMAGE_MULTISAMPLE; 2]),
            _ => None,
        };
        if let Some(capabilities) = by_use {
            self.require(capabilities[usize::from(image.storage)]);
        }
        if image.storage && image.multisampled && image.arrayed {
            self.require(C::IMAGE_MS_ARRAY);
        }
        if image.texel.bits() == 64 {
            self.require(C::INT64_IMAGE_EXT);
        }
        self.require_for(image.format.info());
    }
}

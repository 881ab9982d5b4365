//! Types.

use rnir_ir::spv::{Capability, Decoration, Dim, ImageFormat, Opcode, StorageClass};
use rnir_ir::{
    ArrayType, BaseType, BlockKind, Generic, ImageType, Length, Member, Modes, PointerType,
    Qualifiers, StructType, Type, TypeKind,
};
use rustc_hash::FxHashMap;

use crate::read::decorations::Remark;
use crate::read::error::{beyond, ensure, error, operand_count, operands};
use crate::read::generic::grammar;
use crate::read::ids::{Definition, Typed};
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// The modes in which a pointer's stride means something. Older compilers state one elsewhere too.
const STEPPABLE: Modes = Modes::SSBO
    .union(Modes::GLOBAL)
    .union(Modes::SHARED)
    .union(Modes::UBO)
    .union(Modes::PUSH_CONSTANT);

impl<'a> Context<'a> {
    /// Reads a core type other than a struct or a pointer.
    pub(super) fn simple_type(&mut self, inst: Instruction<'a>) -> Result {
        operands!([id, ref words @ ..] = inst.operands);
        let ty = match (inst.opcode, words) {
            (Opcode::TYPE_FUNCTION, _) => return self.define(id, Definition::Other),
            (Opcode::TYPE_VOID, []) => Type::VOID,
            (Opcode::TYPE_BOOL, []) => Type::BOOL,
            (Opcode::TYPE_INT, &[4, _]) => return self.generic_type(inst),
            (Opcode::TYPE_INT, &[bits, signed]) => {
                self.facts.has_wide_integers |= bits == 64;
                let base = if signed == 0 { BaseType::Uint } else { BaseType::Int };
                Type::try_vector(base, bits, 1)
                    .ok_or_else(|| error!(Invalid, "no integer has {bits} bits"))?
            }
            (Opcode::TYPE_FLOAT, &[bits]) => Type::try_vector(BaseType::Float, bits, 1)
                .ok_or_else(|| error!(Invalid, "no float has {bits} bits"))?,
            (Opcode::TYPE_FLOAT, [_, _encoding]) => return self.generic_type(inst),
            (Opcode::TYPE_VECTOR, &[component, count]) => {
                match self.vector_type(self.ty(component)?, count)? {
                    Some(ty) => ty,
                    None => return self.generic_type(inst),
                }
            }
            (Opcode::TYPE_MATRIX, &[column, count]) => Type::try_matrix(self.ty(column)?, count)
                .ok_or_else(|| error!(Invalid, "a matrix has 2 to 4 columns of 2 to 4 floats"))?,
            (Opcode::TYPE_IMAGE, _) => self.image_type(words)?,
            (Opcode::TYPE_SAMPLER, []) => self.module.sampler_type(),
            (Opcode::TYPE_SAMPLED_IMAGE, &[image]) => {
                let ty = self.ty(image)?;
                ensure!(matches!(self.module.kind(ty), TypeKind::Image(_)), "%{image} is no image");
                self.module.sampled_image_type(ty)
            }
            (Opcode::TYPE_ARRAY, &[element, length]) => {
                self.array_type(id, element, self.array_length(length)?)?
            }
            (Opcode::TYPE_RUNTIME_ARRAY, &[element]) => {
                self.array_type(id, element, Length::Runtime)?
            }
            _ => return Err(operand_count()),
        };
        self.define_type(id, ty)
    }

    pub(super) fn generic_type(&mut self, inst: Instruction<'a>) -> Result {
        operands!([id, ref words @ ..] = inst.operands);
        let info = grammar(inst.opcode)?;
        ensure!(info.has_result(), "the instruction continues no type that a shader can have");
        let operands = self.static_operands(info, inst, words)?;
        let ty = self.module.generic_type(Generic::new(inst.opcode, operands));
        self.define_type(id, ty)
    }

    /// A vector, or `None` if it is of a kind that only a generic type can hold.
    fn vector_type(&self, component: Type, count: u32) -> Result<Option<Type>> {
        let may_be_long = || self.module.target.capabilities.contains(&Capability::LONG_VECTOR_EXT);
        ensure!(
            matches!(count, 2..=4 | 8 | 16) || count > 0 && may_be_long(),
            "no vector has {count} components"
        );
        ensure!(component.is_scalar() || self.is_generic(component), "a vector holds scalars");
        let fits = component.is_scalar() && !matches!(count, 1 | 5);
        Ok(Type::try_vector(component.base(), component.bits(), count).filter(|_| fits))
    }

    fn image_type(&mut self, words: &[u32]) -> Result<Type> {
        operands!([texel, dim, depth, arrayed, multisampled, sampled, format, ..] = words);
        let (texel, dim, format) = (self.ty(texel)?, Dim(dim), ImageFormat(format));
        ensure!(texel.is_scalar() && texel != Type::BOOL, "texels are made of numbers");
        ensure!(dim.info().is_some(), "{dim} is not the number of an image's dimensions");
        ensure!(format.info().is_some(), "{format} is no image format");
        ensure!(matches!(sampled, 1 | 2), "a shader's image is for either sampling or storage");
        let mut image = ImageType::new(texel, dim);
        image.depth = (depth < 2).then_some(depth == 1);
        (image.arrayed, image.multisampled) = (arrayed != 0, multisampled != 0);
        (image.storage, image.format) = (sampled == 2, format);
        Ok(self.module.image_type(image))
    }

    fn array_length(&self, id: u32) -> Result<Length> {
        let Typed { value, ty } = self.constant(id)?;
        let is_integer = ty.is_scalar() && matches!(ty.base(), BaseType::Int | BaseType::Uint);
        match self.module.as_u32(value) {
            Some(length @ 1..) if is_integer => Ok(Length::Known(length)),
            None if is_integer && self.module.is_open(value) => Ok(Length::Spec(value)),
            _ => Err(error!(Invalid, "an array's length is an integer from 1 to {}", u32::MAX)),
        }
    }

    fn array_type(&mut self, id: u32, element: u32, length: Length) -> Result<Type> {
        let mut array = ArrayType::new(self.value_type(element)?, length);
        self.for_each_remark(id, |this, _, remark| {
            match remark {
                Remark::Name(_) => {}
                Remark::Decoration(what) if what.decoration == Decoration::ARRAY_STRIDE => {
                    array.stride = Some(what.number()?);
                }
                Remark::Decoration(what) => this.annotate(&mut array.annotations, what)?,
            }
            Ok(())
        })?;
        Ok(self.module.array_type(array))
    }

    pub(super) fn struct_type(&mut self, words: &[u32]) -> Result {
        operands!([id, ref members @ ..] = words);
        let mut definition = StructType::default();
        definition.members.reserve_exact(members.len());
        for &member in members {
            definition.members.push(Member::new(self.value_type(member)?));
        }
        self.for_each_remark(id, |this, member, remark| match member {
            None => this.remark_on_struct(&mut definition, remark),
            Some(index) => match (definition.members.get_mut(index as usize), remark) {
                (Some(member), _) => this.remark_on_member(member, remark),
                (None, Remark::Name(_)) => Ok(()),
                (None, _) => Err(error!(Invalid, "%{id} has no member {index}")),
            },
        })?;
        let ty = if let Definition::ForwardStruct(ty) = self.definition(id) {
            self.module.define_struct(ty, definition);
            self.redefine(id, Definition::Missing)?;
            ty
        } else {
            self.module.add_struct(definition)
        };
        self.define_type(id, ty)
    }

    fn remark_on_struct(&mut self, definition: &mut StructType, remark: Remark<'a>) -> Result {
        match remark {
            Remark::Name(name) => definition.name = Some(name),
            Remark::Decoration(what) => match what.decoration {
                Decoration::BLOCK => definition.block = BlockKind::Interface,
                Decoration::BUFFER_BLOCK => definition.block = BlockKind::Buffer,
                _ => self.annotate(&mut definition.annotations, what)?,
            },
        }
        Ok(())
    }

    #[inline(always)]
    fn remark_on_member(&mut self, member: &mut Member, remark: Remark<'a>) -> Result {
        match remark {
            Remark::Name(name) => member.name = Some(name),
            Remark::Decoration(what) => match what.decoration {
                Decoration::OFFSET => member.offset = Some(what.number()?),
                Decoration::MATRIX_STRIDE => member.matrix_stride = Some(what.number()?),
                Decoration::ROW_MAJOR => member.row_major = true,
                Decoration::COL_MAJOR => {}
                _ => {
                    self.attribute(&mut member.attributes, what)?;
                    self.facts.has_invariant_member |=
                        member.attributes.qualifiers.contains(Qualifiers::INVARIANT);
                }
            },
        }
        Ok(())
    }

    pub(super) fn pointer_type(&mut self, words: &[u32]) -> Result {
        operands!([id, class, pointee] = words);
        if let Definition::ForwardPointer(ty) = self.definition(id) {
            // By now the struct must have its members.
            self.ty(pointee)?;
            return self.redefine(id, Definition::Type(ty));
        }
        let ty = self.pointer(id, class, self.ty(pointee)?)?;
        self.define_type(id, ty)
    }

    pub(super) fn untyped_pointer_type(&mut self, words: &[u32]) -> Result {
        operands!([id, class] = words);
        let ty = self.pointer(id, class, Type::VOID)?;
        self.define_type(id, ty)
    }

    /// Makes a pointer type ahead of its definition, with an empty struct to point to.
    pub(super) fn forward_pointer(&mut self, words: &[u32]) -> Result {
        operands!([id, _] = words);
        if self.ty(id).is_ok() {
            return Ok(());
        }
        let at = self.pointer_offset(id)?;
        operands!([_, class, pointee] = self.input.instruction(at)?.operands);
        let pointee = match self.definition(pointee) {
            Definition::ForwardStruct(ty) => ty,
            Definition::Missing => {
                let ty = self.module.add_struct(StructType::default());
                self.define(pointee, Definition::ForwardStruct(ty))?;
                ty
            }
            _ => self.value_type(pointee)?,
        };
        let ty = self.pointer(id, class, pointee)?;
        self.define(id, Definition::ForwardPointer(ty))
    }

    fn pointer_offset(&mut self, id: u32) -> Result<usize> {
        let (input, mut at) = (self.input, self.at);
        let offsets = self.facts.pointer_offsets.get_or_insert_with(|| {
            let mut offsets = FxHashMap::default();
            // A damaged instruction ends the search, and is reported when its turn comes.
            while let Some(Ok(inst)) = (at < input.len()).then(|| input.instruction(at)) {
                match (inst.opcode, inst.operands) {
                    (Opcode::FUNCTION, _) => break,
                    (Opcode::TYPE_POINTER, &[id, ..]) => _ = offsets.insert(id, at),
                    _ => {}
                }
                at = inst.end;
            }
            offsets
        });
        offsets.get(&id).copied().ok_or_else(|| error!(Invalid, "%{id} never becomes a pointer"))
    }

    #[inline(always)]
    fn pointer(&mut self, id: u32, class: u32, pointee: Type) -> Result<Type> {
        let mut pointer = PointerType::new(pointee, self.mode(class, pointee)?);
        self.for_each_remark(id, |_, _, remark| {
            if let Remark::Decoration(what) = remark
                && what.decoration == Decoration::ARRAY_STRIDE
                && STEPPABLE.contains(pointer.modes)
            {
                pointer.stride = Some(what.number()?);
            }
            Ok(())
        })?;
        Ok(self.module.pointer_type(pointer))
    }

    /// The mode of a storage class that holds this type.
    #[inline]
    fn mode(&self, class: u32, held: Type) -> Result<Modes> {
        let class = StorageClass(class);
        let mode = Modes::from_storage_class(class)
            .ok_or_else(|| error!(Unsupported, "shaders have no storage class {class}"))?;
        let is_buffer_block = || {
            let block = self.module.as_struct(self.without_arrays(held));
            block.is_some_and(|definition| definition.block == BlockKind::Buffer)
        };
        Ok(if mode == Modes::UBO && is_buffer_block() { Modes::SSBO } else { mode })
    }

    pub(super) fn without_arrays(&self, mut ty: Type) -> Type {
        while let Some(array) = self.module.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// Whether a type is one that no pass looks into.
    #[inline]
    pub(in crate::read) fn is_generic(&self, ty: Type) -> bool {
        matches!(self.module.kind(ty), TypeKind::Generic(_))
    }

    /// Whether a composite's parts cannot be counted, so that only a generic operation can make it.
    #[inline]
    pub(in crate::read) fn has_open_size(&self, ty: Type) -> bool {
        matches!(
            self.module.kind(ty),
            TypeKind::Generic(_) | TypeKind::Array(ArrayType { length: Length::Spec(_), .. })
        )
    }

    #[inline]
    fn define_type(&mut self, id: u32, ty: Type) -> Result {
        let limit = self.module.limits.type_depth;
        if self.module.type_depth(ty) > limit {
            return Err(beyond("type_depth", limit as usize));
        }
        self.define(id, Definition::Type(ty))
    }
}

//! Types.

use rnir_ir::spv::{Dim, ImageFormat};
use rnir_ir::{
    ArrayType, BlockKind, ImageType, Length, Member, Modes, PointerType, StructType, Type,
};

use super::deferred::Check;
use super::{Decoder, Progress, Result};
use crate::binary::codes::{
    BASE_TYPES, COMMON_TYPES, OFFSET_STEPS, SHORT_BITS, SHORT_ESCAPE, array, image, member,
    structure, ty,
};

impl Decoder<'_> {
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let code = self.number()?;
        self.type_of_code(code)
    }

    #[inline(always)]
    fn type_of_code(&mut self, code: u32) -> Result<Type> {
        match code {
            ..ty::NUMBERS => Ok(COMMON_TYPES[code as usize]),
            ty::EARLIER.. => match self.known.types.get((code - ty::EARLIER) as usize) {
                Some(&(ty, Progress::Complete)) => Ok(ty),
                _ => Err(self.expected("a type that is defined before")),
            },
            _ => self.new_type(code),
        }
    }

    #[inline(never)]
    fn new_type(&mut self, code: u32) -> Result<Type> {
        match code {
            ty::NUMBERS => self.numbers_type(),
            ty::STRUCT => self.define(|this| {
                let number = this.declare_struct();
                this.struct_type(number)
            }),
            ty::DEFINE_STRUCT => self.define(|this| {
                let number = this.number()? as usize;
                let is_declared =
                    matches!(this.known.types.get(number), Some((_, Progress::Declared)));
                this.require(is_declared, "a struct that is only declared")?;
                this.struct_type(number)
            }),
            _ => self.define(|this| {
                let ty = this.interned_type(code)?;
                this.known.types.push((ty, Progress::Complete));
                Ok(ty)
            }),
        }
    }

    fn interned_type(&mut self, code: u32) -> Result<Type> {
        let ty = match code {
            ty::ARRAY => return self.array_type(),
            ty::POINTER => return self.pointer_type(),
            ty::IMAGE => self.image_type()?,
            ty::SAMPLER => self.module.sampler_type(),
            ty::SAMPLED_IMAGE => {
                let image = self.ty()?;
                self.module.sampled_image_type(image)
            }
            ty::GENERIC => {
                let generic = self.generic()?;
                self.module.generic_type(generic)
            }
            _ => return Err(self.expected("a type")),
        };
        Ok(self.doubt_type_unless(false, ty))
    }

    #[inline]
    fn doubt_type_unless(&mut self, is_plain: bool, ty: Type) -> Type {
        if !is_plain {
            self.known.deferred.add(Check::Type(ty));
        }
        ty
    }

    fn numbers_type(&mut self) -> Result<Type> {
        let [form, components] = self.byte_array()?.map(u32::from);
        let (base, bits, columns) =
            (BASE_TYPES[form as usize & 3], 1 << (form >> 2 & 7), form >> 5);
        let ty = Type::try_vector(base, bits, components)
            .and_then(|ty| if columns == 0 { Some(ty) } else { Type::try_matrix(ty, columns) });
        self.found(ty, "a scalar, vector or matrix type")
    }

    fn pointer_type(&mut self) -> Result<Type> {
        let pointee = match self.number()? {
            ty::DECLARE_STRUCT => {
                let number = self.declare_struct();
                self.known.declared.push(number);
                self.known.types[number].0
            }
            code @ ty::EARLIER.. => {
                self.found(self.known.types.get((code - ty::EARLIER) as usize), "an earlier type")?
                    .0
            }
            code => self.type_of_code(code)?,
        };
        let modes = Modes::from_bits(self.number()?);
        let mut pointer = PointerType::new(pointee, self.found(modes, "known modes")?);
        pointer.stride = self.optional()?;
        let ty = self.module.pointer_type(pointer);
        Ok(self.doubt_type_unless(!pointer.modes.is_empty(), ty))
    }

    fn array_type(&mut self) -> Result<Type> {
        let (fields, element) = (self.fields(array::ALL)?, self.ty()?);
        let length = if fields.has(array::RUNTIME) {
            Length::Runtime
        } else if fields.has(array::SPEC) {
            Length::Spec(self.constant()?)
        } else {
            Length::Known(self.number()?)
        };
        let mut array = ArrayType::new(element, length);
        array.stride = self.when(fields.has(array::STRIDE), Self::number)?;
        array.annotations = self.annotations(fields.has(array::ANNOTATIONS))?;
        let is_plain = !fields.has(array::SPEC | array::ANNOTATIONS)
            && !element.is_void()
            && length != Length::Known(0);
        let ty = self.module.array_type(array);
        Ok(self.doubt_type_unless(is_plain, ty))
    }

    fn declare_struct(&mut self) -> usize {
        self.known.types.push((self.module.add_struct(StructType::default()), Progress::Declared));
        self.known.types.len() - 1
    }

    pub(super) fn define_declared(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(&number) = self.known.declared.get(next) {
            if self.known.types[number].1 == Progress::Declared {
                self.struct_type(number)?;
            }
            next += 1;
        }
        self.known.declared.clear();
        Ok(())
    }

    fn struct_type(&mut self, number: usize) -> Result<Type> {
        let ty = self.known.types[number].0;
        self.known.types[number].1 = Progress::Open;
        let fields = self.fields(structure::ALL)?;
        let mut definition = StructType::default();
        if fields.has(structure::INTERFACE) {
            definition.block = BlockKind::Interface;
        } else if fields.has(structure::BUFFER) {
            definition.block = BlockKind::Buffer;
        }
        definition.name = self.when(fields.has(structure::NAME), Self::name)?;
        definition.annotations = self.annotations(fields.has(structure::ANNOTATIONS))?;
        let count = self.count()?;
        definition.members = std::iter::repeat_with(Member::default).take(count).collect();
        let (mut is_plain, mut last_offset) = (!fields.has(structure::ANNOTATIONS), 0);
        for (position, member) in definition.members.iter_mut().enumerate() {
            self.member(member, last_offset)?;
            last_offset = member.offset.unwrap_or(last_offset);
            let is_open_ended = |array: &ArrayType| array.length == Length::Runtime;
            is_plain &= !member.ty.is_void()
                && member.attributes.annotations.is_empty()
                && (!self.module.as_array(member.ty).is_some_and(is_open_ended)
                    || position + 1 == count);
        }
        self.module.define_struct(ty, definition);
        self.known.types[number].1 = Progress::Complete;
        Ok(self.doubt_type_unless(is_plain, ty))
    }

    #[inline]
    fn member(&mut self, member: &mut Member, last_offset: u32) -> Result<()> {
        let head = self.number()?;
        let fields = self.known_fields(head >> SHORT_BITS, member::ALL)?;
        let offset = match head & SHORT_ESCAPE {
            0 => None,
            SHORT_ESCAPE => Some(self.number()?),
            short => Some(last_offset.wrapping_add(OFFSET_STEPS[short as usize - 1])),
        };
        member.ty = self.ty()?;
        (member.offset, member.row_major) = (offset, fields.has(member::ROW_MAJOR));
        member.name = self.when(fields.has(member::NAME), Self::name)?;
        if fields.has(member::ATTRIBUTES) {
            self.attributes(&mut member.attributes)?;
        }
        let stride = self.when(fields.has(member::STRIDE), Self::number)?;
        member.matrix_stride = stride.or(fields.has(member::STRIDE_16).then_some(16));
        Ok(())
    }

    fn image_type(&mut self) -> Result<Type> {
        let fields = self.fields(image::ALL)?;
        let mut image = ImageType::new(Type::F32, Dim(self.number()?));
        image.arrayed = fields.has(image::ARRAYED);
        image.storage = fields.has(image::STORAGE);
        image.depth = (!fields.has(image::DEPTH_UNKNOWN)).then_some(fields.has(image::DEPTH));
        image.multisampled = fields.has(image::MULTISAMPLED);
        if fields.has(image::FORMAT) {
            image.format = ImageFormat(self.number()?);
        }
        image.texel = self.texel(fields.has(image::TEXEL))?;
        Ok(self.module.image_type(image))
    }

    pub(super) fn texel(&mut self, is_stated: bool) -> Result<Type> {
        let texel = self.when(is_stated, Self::ty)?.unwrap_or(Type::F32);
        self.require(texel.index().is_none(), "a type of numbers for texels")?;
        Ok(texel)
    }
}

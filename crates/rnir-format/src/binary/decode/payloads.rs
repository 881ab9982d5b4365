//! The parts of instructions beyond their arguments, and the operands that decorations share.

use rnir_ir::spv::{Decoration, Dim, Opcode};
use rnir_ir::{
    Access, Annotation, CustomAccess, CustomId, CustomIntrinsic, Divergence, Effects, Generic,
    GenericId, ImageType, IndicesId, Location, Modes, Operand, Tex, TexId, TexOp,
};

use super::{Decoder, Fault, Result};
use crate::binary::codes::{DECORATED, MAX_CUSTOMS, location, operand, tex};

/// The constant indices that one instruction can have: a bit for each fills a byte.
const INDICES: usize = u8::BITS as usize;

impl Decoder<'_> {
    fn earlier<T: Copy>(&self, table: &[T], number: u32) -> Result<T> {
        self.found(table.get(number as usize).copied(), "an operation that is defined before")
    }

    pub(super) fn generic_id(&mut self) -> Result<GenericId> {
        if let Some(number) = self.optional()? {
            return self.earlier(&self.known.generics, number);
        }
        let generic = self.generic()?;
        let id = self.module.intern_generic(generic);
        self.known.generics.push(id);
        Ok(id)
    }

    pub(super) fn tex_id(&mut self) -> Result<TexId> {
        if let Some(number) = self.optional()? {
            return self.earlier(&self.known.textures, number);
        }
        let tex = self.tex()?;
        let id = self.module.intern_tex(tex);
        self.known.textures.push(id);
        Ok(id)
    }

    pub(super) fn custom_id(&mut self) -> Result<CustomId> {
        if let Some(number) = self.optional()? {
            return self.earlier(&self.known.customs, number);
        }
        if self.known.customs.len() == MAX_CUSTOMS {
            return Err(self.error(Fault::Limit("intrinsics of a user's own")));
        }
        let mut custom = CustomIntrinsic::new(self.name()?, self.list(Self::ty)?, self.ty()?);
        custom.indices = self.list(Self::name)?;
        self.require(custom.indices.len() <= INDICES, "at most 8 constant indices")?;
        let byte = self.byte()?;
        custom.effects = Effects::from_bits_truncate(byte);
        let divergences = [Divergence::Always, Divergence::Sources, Divergence::AfterFirst];
        let divergence = divergences.get(usize::from(byte >> 5 & 3)).copied();
        custom.divergence = self.found(divergence, "a known divergence")?;
        if byte >> 7 == 1 {
            let modes = Modes::from_bits(self.number()?);
            custom.access =
                Some(CustomAccess::new(self.found(modes, "known modes")?, self.byte()?));
        }
        let id = self.module.declare_intrinsic(custom);
        self.known.customs.push(id);
        Ok(id)
    }

    pub(super) fn generic(&mut self) -> Result<Generic> {
        let head = self.number()?;
        let mut generic = Generic::new(Opcode(self.narrow((head & !DECORATED) >> 1)?), []);
        generic.set = self.when(head & 1 == 1, Self::name)?;
        generic.operands = self.operands()?;
        generic.annotations = self.annotations(head & DECORATED != 0)?;
        Ok(generic)
    }

    #[inline(always)]
    pub(super) fn annotations(&mut self, are_present: bool) -> Result<Vec<Annotation>> {
        if are_present { self.list(Self::annotation) } else { Ok(Vec::new()) }
    }

    fn annotation(&mut self) -> Result<Annotation> {
        Ok(Annotation { decoration: Decoration(self.number()?), operands: self.operands()? })
    }

    pub(super) fn operands(&mut self) -> Result<Vec<Operand>> {
        self.list(|this| {
            Ok(match this.wide_number()? {
                even if even & 1 == 0 => Operand::Literal(this.narrow(even >> 1)?),
                operand::ARG => Operand::Arg(this.ty()?),
                operand::TEXT => Operand::Text(this.name()?),
                operand::STRING => Operand::String(this.name()?),
                operand::TYPE => Operand::Type(this.ty()?),
                operand::CONSTANT => Operand::Constant(this.constant()?, this.ty()?),
                operand::VARIABLE => Operand::Variable(this.variable_id()?),
                operand::FUNCTION => Operand::Function(this.callee()?),
                _ => return Err(this.expected("an operand")),
            })
        })
    }

    pub(super) fn indices(&mut self) -> Result<IndicesId> {
        let (mask, mut indices) = (self.byte()?, [0; INDICES]);
        if mask == 0 {
            return Ok(IndicesId::ZERO);
        }
        for (position, index) in indices.iter_mut().enumerate() {
            *index = self.when(mask >> position & 1 == 1, Self::number)?.unwrap_or(0);
        }
        Ok(self.module.intern_indices(&indices))
    }

    fn tex(&mut self) -> Result<Tex> {
        let op = TexOp::from_number(self.number()?);
        let (op, sources) = (self.found(op, "a texture operation")?, self.number()?);
        let fields = self.fields(tex::ALL)?;
        let dim = self.when(fields.has(tex::NOT_2D), Self::number)?.map_or(Dim::D2, Dim);
        let mut tex = Tex::new(op, &ImageType::new(self.texel(fields.has(tex::TEXEL))?, dim));
        tex.set_source_mask(sources);
        self.require(tex.source_mask() == sources, "known texture sources")?;
        tex.is_array = fields.has(tex::ARRAY);
        tex.is_shadow = fields.has(tex::SHADOW);
        tex.is_sparse = fields.has(tex::SPARSE);
        tex.can_speculate = fields.has(tex::CAN_SPECULATE);
        tex.sign_extend =
            fields.has(tex::SIGN_EXTEND | tex::ZERO_EXTEND).then_some(fields.has(tex::SIGN_EXTEND));
        tex.component = self.when(fields.has(tex::COMPONENT), Self::byte)?.unwrap_or(0);
        if let Some(bytes) = self.when(fields.has(tex::GATHER_OFFSETS), Self::byte_array::<8>)? {
            tex.gather_offsets =
                Some([0, 2, 4, 6].map(|at| [bytes[at] as i8, bytes[at + 1] as i8]));
        }
        if fields.has(tex::ACCESS) {
            let access = Access::from_bits(self.number()?);
            (tex.access, tex.scope) = (self.found(access, "known access flags")?, self.number()?);
        }
        if fields.has(tex::BACK_END) {
            (tex.texture_index, tex.sampler_index) = (self.number()?, self.number()?);
            (tex.texture_array_size, tex.backend_flags) = (self.number()?, self.number()?);
        }
        Ok(tex)
    }

    pub(super) fn location(&mut self, mut place: Location) -> Result<Location> {
        let fields = self.fields(location::ALL)?;
        for (field, number) in [
            (location::LINE, &mut place.line),
            (location::COLUMN, &mut place.column),
            (location::SPIRV_OFFSET, &mut place.spirv_offset),
        ] {
            let step = self.when(fields.has(field), Self::number)?.unwrap_or(0);
            *number = number.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
        }
        if fields.has(location::FILE | location::NO_FILE) {
            place.file = self.when(fields.has(location::FILE), Self::name)?;
        }
        let end = |this: &mut Self| Ok((this.number()?, this.number()?));
        (place.end_line, place.end_column) =
            self.when(fields.has(location::END), end)?.unwrap_or_default();
        for id in [&mut place.scope, &mut place.inlined_at]
            .into_iter()
            .filter(|_| fields.has(location::SCOPE))
        {
            *id = self.optional()?.map(|number| self.debug_node(number)).transpose()?;
        }
        Ok(place)
    }
}

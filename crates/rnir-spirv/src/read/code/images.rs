//! Sampling, image access and image queries.

use rnir_ir::spv::{Opcode, image_operands};
use rnir_ir::{
    Access, Constant, Flags, IndicesId, Intrinsic, Modes, Op, Swizzle, Tex, TexOp, TexSrc, Type,
    Value,
};

use crate::read::error::{ensure, error, operand_count, operands};
use crate::read::generic::Values;
use crate::read::ids::Typed;
use crate::read::input::Instruction;
use crate::read::{Context, Result};

/// What an opcode takes before its optional image operands.
#[derive(Clone, Copy)]
struct FixedOperands {
    op: TexOp,
    /// The sources after the image. A gather without a comparator has its component instead.
    sources: &'static [TexSrc],
    is_projective: bool,
    is_sparse: bool,
}

fn form(opcode: Opcode) -> Option<FixedOperands> {
    use TexSrc::{Comparator, Coord, Lod, Texel};
    // The sparse opcodes repeat the order of the plain ones.
    let sparse = Opcode::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD..=Opcode::IMAGE_SPARSE_DREF_GATHER;
    let plain = match opcode {
        Opcode::IMAGE_SPARSE_READ => Opcode::IMAGE_READ,
        _ if sparse.contains(&opcode) => {
            Opcode(opcode.0 - sparse.start().0 + Opcode::IMAGE_SAMPLE_IMPLICIT_LOD.0)
        }
        _ => opcode,
    };
    let (op, sources): (_, &[_]) = match plain {
        Opcode::IMAGE_SAMPLE_IMPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_EXPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_PROJ_IMPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_PROJ_EXPLICIT_LOD => (TexOp::Tex, &[Coord]),
        Opcode::IMAGE_SAMPLE_DREF_IMPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_DREF_EXPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD
        | Opcode::IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD => (TexOp::Tex, &[Coord, Comparator]),
        Opcode::IMAGE_FETCH => (TexOp::Txf, &[Coord]),
        Opcode::IMAGE_GATHER => (TexOp::Tg4, &[Coord]),
        Opcode::IMAGE_DREF_GATHER => (TexOp::Tg4, &[Coord, Comparator]),
        Opcode::IMAGE_READ => (TexOp::ImageLoad, &[Coord]),
        Opcode::IMAGE_WRITE => (TexOp::ImageStore, &[Coord, Texel]),
        Opcode::IMAGE_QUERY_SIZE_LOD => (TexOp::Txs, &[Lod]),
        Opcode::IMAGE_QUERY_SIZE => (TexOp::Txs, &[]),
        Opcode::IMAGE_QUERY_LOD => (TexOp::Lod, &[Coord]),
        Opcode::IMAGE_QUERY_LEVELS => (TexOp::QueryLevels, &[]),
        Opcode::IMAGE_QUERY_SAMPLES => (TexOp::TextureSamples, &[]),
        _ => return None,
    };
    let projective =
        Opcode::IMAGE_SAMPLE_PROJ_IMPLICIT_LOD..=Opcode::IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD;
    Some(FixedOperands {
        op,
        sources,
        is_projective: projective.contains(&plain),
        is_sparse: plain != opcode,
    })
}

/// A texture instruction while its operands are read.
struct PartialTex {
    tex: Tex,
    sources: [Option<Typed>; TexSrc::ALL.len()],
    flags: Flags,
}

impl PartialTex {
    fn source(&mut self, role: TexSrc) -> &mut Option<Typed> {
        &mut self.sources[role.number() as usize]
    }
}

impl<'a> Context<'a> {
    /// Reads an OpSampledImage or an OpImage.
    pub(super) fn handle(&mut self, intrinsic: Intrinsic, words: &[u32]) -> Result {
        operands!([ty, id, ref sources @ ..] = words);
        sources.iter().try_for_each(|&source| self.inherit_non_uniform(id, source))?;
        self.emit_on_ids(id, Op::Intrinsic(intrinsic, IndicesId::ZERO), self.ty(ty)?, sources)
    }

    /// Reads an instruction on an image, and tells whether it was one that [`Tex`] can hold.
    pub(super) fn image_instruction(&mut self, inst: Instruction<'a>) -> Result<bool> {
        let Some(form) = form(inst.opcode) else { return Ok(false) };
        let mut words = inst.operands;
        let mut next = || words.split_off_first().copied().ok_or_else(operand_count);
        let result = match form.op {
            TexOp::ImageStore => None,
            _ => Some((self.value_type(next()?)?, next()?)),
        };
        let mut draft = self.draft(form.op, next()?)?;
        for &role in form.sources {
            *draft.source(role) = Some(self.typed(next()?)?);
        }
        draft.tex.is_shadow = draft.source(TexSrc::Comparator).is_some();
        if form.op == TexOp::Tg4 && !draft.tex.is_shadow {
            let Some(component @ 0..4) = self.known(next()?) else { return Ok(false) };
            draft.tex.component = component as u8;
        }
        if !self.image_operands(&mut draft, words)? {
            return Ok(false);
        }
        self.split_coordinate(&mut draft, form.is_projective)?;
        match result {
            None => _ = self.emit_tex(draft, Type::VOID)?,
            Some((ty, id)) => {
                draft.flags |= self.flags(id) - Flags::NON_UNIFORM;
                if form.is_sparse {
                    return self.sparse(draft, ty, id);
                }
                let value = self.emit_tex(draft, ty)?;
                self.define_result(id, ty, value)?;
            }
        }
        Ok(true)
    }

    /// Starts an operation on a handle, and looks through it to the variables that it came from.
    fn draft(&mut self, op: TexOp, id: u32) -> Result<PartialTex> {
        let handle = self.typed(id)?;
        let image = self.module.image_of(handle.ty).ok_or_else(|| self.not_a("an image", id))?;
        let (tex, flags) = (Tex::new(op, &image), self.non_uniform(id));
        let mut draft = PartialTex { tex, sources: Default::default(), flags };
        let (mut texture, mut sampler) = (handle.value, None);
        let parts = |value, wanted| match (self.body.op(value), self.body.stored_args(value)) {
            (Op::Intrinsic(intrinsic, _), parts) if intrinsic == wanted => parts,
            _ => &[],
        };
        if let &[image, separate] = parts(texture, Intrinsic::SampledImage) {
            (texture, sampler) = (image, Some(separate));
        } else if let &[combined] = parts(texture, Intrinsic::ImageOf) {
            texture = parts(combined, Intrinsic::SampledImage).first().copied().unwrap_or(combined);
        }
        for (role, source) in [(TexSrc::Texture, Some(texture)), (TexSrc::Sampler, sampler)] {
            *draft.source(role) = source.map(|value| Typed { value: self.origin(value), ..handle });
        }
        Ok(draft)
    }

    /// The address that a handle was loaded from, if it holds that handle for good, or else the handle.
    fn origin(&self, handle: Value) -> Value {
        match (self.body.op(handle), self.body.stored_args(handle)) {
            (Op::LOAD, &[address])
                if self.modes(address) == Modes::UNIFORM && self.points_to(address, handle) =>
            {
                address
            }
            _ => handle,
        }
    }

    fn points_to(&self, address: Value, loaded: Value) -> bool {
        let code = self.code();
        code.pointee(address) == code.ty(loaded)
    }

    /// Reads the optional operands, and tells whether the IR can hold them.
    fn image_operands(&mut self, draft: &mut PartialTex, mut words: &[u32]) -> Result<bool> {
        let mut mask = words.split_off_first().copied().unwrap_or_default();
        let mut next = || words.split_off_first().copied().ok_or_else(operand_count);
        while mask != 0 {
            let bit = 1 << mask.trailing_zeros();
            mask &= !bit;
            let (tex, mut roles): (_, &[_]) = (&mut draft.tex, &[]);
            match bit {
                image_operands::BIAS => roles = &[TexSrc::Bias],
                image_operands::LOD => roles = &[TexSrc::Lod],
                image_operands::GRAD => roles = &[TexSrc::Ddx, TexSrc::Ddy],
                image_operands::CONST_OFFSET | image_operands::OFFSET => roles = &[TexSrc::Offset],
                image_operands::SAMPLE => roles = &[TexSrc::MsIndex],
                image_operands::MIN_LOD => roles = &[TexSrc::MinLod],
                image_operands::CONST_OFFSETS => match self.gather_offsets(next()?) {
                    None => return Ok(false),
                    offsets => tex.gather_offsets = offsets,
                },
                image_operands::MAKE_TEXEL_AVAILABLE | image_operands::MAKE_TEXEL_VISIBLE => {
                    let Some(scope) = self.known(next()?) else { return Ok(false) };
                    let is_write = bit == image_operands::MAKE_TEXEL_AVAILABLE;
                    tex.access |=
                        if is_write { Access::MAKE_AVAILABLE } else { Access::MAKE_VISIBLE };
                    tex.scope = scope;
                }
                image_operands::NON_PRIVATE_TEXEL => tex.access |= Access::NON_PRIVATE,
                image_operands::VOLATILE_TEXEL => tex.access |= Access::VOLATILE,
                image_operands::NONTEMPORAL => tex.access |= Access::NONTEMPORAL,
                image_operands::SIGN_EXTEND => tex.sign_extend = Some(true),
                image_operands::ZERO_EXTEND => tex.sign_extend = Some(false),
                _ => return Ok(false),
            }
            tex.op = match (tex.op, bit) {
                (TexOp::Tex, image_operands::BIAS) => TexOp::Txb,
                (TexOp::Tex, image_operands::LOD) => TexOp::Txl,
                (TexOp::Tex, image_operands::GRAD) => TexOp::Txd,
                (TexOp::Txf, image_operands::SAMPLE) => TexOp::TxfMs,
                (op, _) => op,
            };
            for &role in roles {
                *draft.source(role) = Some(self.typed(next()?)?);
            }
        }
        operands!([] = words);
        Ok(true)
    }

    /// The four offsets of a gather, if they are known and small.
    fn gather_offsets(&mut self, id: u32) -> Option<[[i8; 2]; 4]> {
        let array =
            self.constant(id).ok().filter(|array| self.module.part_count(array.ty) == Some(4))?;
        let mut offsets = [[0; 2]; 4];
        for (index, offset) in (0..).zip(&mut offsets) {
            let part = self.module.constant_part(array.value, index)?;
            let Constant::Bits(&[x, y]) = self.module.constant(part) else { return None };
            *offset = [(x as i32).try_into().ok()?, (y as i32).try_into().ok()?];
        }
        Some(offsets)
    }

    /// Takes the projector out of the coordinate, and drops the components that SPIR-V ignores.
    fn split_coordinate(&mut self, draft: &mut PartialTex, is_projective: bool) -> Result {
        let Some(Typed { value, ty }) = *draft.source(TexSrc::Coord) else { return Ok(()) };
        let wanted = draft.tex.coord_components();
        ensure!(
            ty.is_numeric() && ty.components() >= wanted + u32::from(is_projective),
            "the coordinate has too few components for the image"
        );
        let mut take = |role, swizzle: Swizzle| {
            let ty = ty.with_components(swizzle.len());
            let value = self.append_swizzle(ty, Flags::empty(), value, swizzle);
            *draft.source(role) = Some(Typed { value, ty });
        };
        if ty.components() > wanted {
            take(TexSrc::Coord, Swizzle::identity(wanted));
        }
        if is_projective {
            take(TexSrc::Projector, Swizzle::single(wanted));
        }
        Ok(())
    }

    fn emit_tex(
        &mut self,
        PartialTex { mut tex, sources, flags }: PartialTex,
        ty: Type,
    ) -> Result<Value> {
        let present = TexSrc::ALL.iter().zip(&sources).filter(|(_, source)| source.is_some());
        tex.set_sources(present.map(|(&role, _)| role));
        let args: Values = sources.iter().flatten().map(|source| source.value).collect();
        let op = Op::Tex(self.module.intern_tex(tex));
        self.emit(op, ty, flags, &args)
    }

    /// Makes SPIR-V's struct of a code and a texel from the IR's one vector.
    fn sparse(&mut self, mut draft: PartialTex, ty: Type, id: u32) -> Result<bool> {
        let members = self.module.as_struct(ty).map(|definition| &definition.members[..]);
        let Some([code, texel]) = members else {
            return Err(error!(Invalid, "a sparse result is a struct of a code and a texel"));
        };
        let (code, texel, count) = (code.ty, texel.ty, texel.ty.components());
        if !texel.is_numeric() || texel.bits() != 32 || count > 4 || !code.same_shape(Type::U32) {
            return Ok(false);
        }
        draft.tex.is_sparse = true;
        let both = self.emit_tex(draft, texel.with_components(count + 1))?;
        let parts = [(code, Swizzle::single(count)), (texel, Swizzle::identity(count))]
            .map(|(ty, swizzle)| self.append_swizzle(ty, Flags::empty(), both, swizzle));
        self.emit_result(id, Op::Construct, ty, Flags::empty(), &parts).map(|()| true)
    }
}

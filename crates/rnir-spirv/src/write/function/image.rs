//! Texture and image instructions, and the handles that they take.

use rnir_ir::spv::{Capability, Dim, ImageFormat, Opcode, image_operands};
use rnir_ir::{
    Access, BaseType, Flags, ImageType, Intrinsic, Op, Src, Swizzle, Tex, TexOp, TexSrc, Type,
    TypeKind, Value,
};
use smallvec::SmallVec;

use super::plan::is_handle_glue;
use super::{FunctionWriter, GlueScope, Written};
use crate::write::Id;
use crate::write::section::Words;

fn uses_sampler(tex: &Tex) -> bool {
    matches!(tex.op, TexOp::Tex | TexOp::Txb | TexOp::Txl | TexOp::Txd | TexOp::Tg4 | TexOp::Lod)
}

/// The operands that follow a mask, in the order of its bits.
#[derive(Default)]
struct ImageOperands {
    mask: u32,
    words: Words,
}

impl ImageOperands {
    fn add(&mut self, bit: u32, id: Option<Id>) {
        self.mask |= bit;
        self.words.extend(id);
    }
}

impl FunctionWriter<'_, '_> {
    /// A handle in this block, from a value that is one or that points to one.
    pub(super) fn handle(&mut self, value: Value, mut non_uniform: bool) -> Written {
        non_uniform |= self.code.flags(value).contains(Flags::NON_UNIFORM);
        let address = match self.code.op(value) {
            Op::Intrinsic(Intrinsic::SampledImage, _) => {
                let id =
                    self.combine(self.arg_value(value, 0), self.arg_value(value, 1), non_uniform);
                return Written::new(id, self.code.result_type(value));
            }
            Op::Intrinsic(Intrinsic::ImageOf, _) => return self.bare_image(value, non_uniform),
            _ if is_handle_glue(self.code, value) => self.arg_value(value, 0),
            _ if self.module.as_pointer(self.code.ty(value)).is_some() => value,
            _ => {
                let written = self.written(value);
                if non_uniform && value.is_instruction() {
                    self.out.sections.non_uniform.push(written.id);
                }
                return written;
            }
        };
        non_uniform |= self.plan.slot(address).is_non_uniform;
        let pointer = self.written(address);
        let ty = if address == value {
            self.code.pointee(address)
        } else {
            self.code.result_type(value)
        };
        let type_id = self.out.type_id(ty);
        // Only handles of the uniform mode never change, so that a load can be shared.
        let id = match self.code.modes(address) {
            rnir_ir::Modes::UNIFORM => {
                self.glue_as(Opcode::LOAD, type_id, &[pointer.id], GlueScope::Block)
            }
            _ => self.emit_as(Opcode::LOAD, type_id, &[pointer.id]),
        };
        if non_uniform {
            self.mark_non_uniform(address, pointer.id);
            self.out.sections.non_uniform.push(id);
        }
        Written::new(id, ty)
    }

    /// The image alone, of an image or of one with a sampler.
    fn bare_image(&mut self, mut value: Value, mut non_uniform: bool) -> Written {
        while let Some(Intrinsic::SampledImage | Intrinsic::ImageOf) =
            self.code.op(value).intrinsic()
        {
            non_uniform |= self.code.flags(value).contains(Flags::NON_UNIFORM);
            value = self.arg_value(value, 0);
        }
        let handle = self.handle(value, non_uniform);
        let TypeKind::SampledImage(image) = self.module.kind(handle.form.ty) else { return handle };
        let type_id = self.out.type_id(image);
        Written::new(self.derived_handle(Opcode::IMAGE, type_id, &[handle.id], non_uniform), image)
    }

    fn combine(&mut self, image: Value, sampler: Value, non_uniform: bool) -> Id {
        let (image, sampler) =
            (self.bare_image(image, non_uniform), self.handle(sampler, non_uniform));
        let image_type = self.out.type_id(image.form);
        let type_id = self.out.declare(Opcode::TYPE_SAMPLED_IMAGE, 0, &[image_type]);
        self.derived_handle(Opcode::SAMPLED_IMAGE, type_id, &[image.id, sampler.id], non_uniform)
    }

    fn derived_handle(
        &mut self,
        opcode: Opcode,
        type_id: Id,
        operands: &[Id],
        non_uniform: bool,
    ) -> Id {
        let id = self.glue_as(opcode, type_id, operands, GlueScope::Block);
        let marked = &mut self.out.sections.non_uniform;
        // An operand that has just been marked is among the last: an image, and a sampler with its address.
        if non_uniform || marked.iter().rev().take(4).any(|id| operands.contains(id)) {
            marked.push(id);
        }
        id
    }

    fn tex_src(&self, inst: Value, tex: &Tex, source: TexSrc) -> Option<Src> {
        tex.position(source).map(|position| self.arg(inst, position))
    }

    /// The id of a source that is a number, if the instruction has it.
    #[inline]
    fn tex_number(&mut self, inst: Value, tex: &Tex, source: TexSrc) -> Option<Id> {
        let src = self.tex_src(inst, tex, source)?;
        Some(match source {
            TexSrc::Offset => self.number(src, BaseType::Int),
            TexSrc::Texel => self.number(src, tex.texel.base()),
            _ if tex.takes_float(source) => self.number(src, BaseType::Float),
            _ => self.integer(src),
        })
    }

    pub(super) fn texture(&mut self, inst: Value, tex: &Tex) {
        let texture = self.tex_src(inst, tex, TexSrc::Texture).map(|src| src.value);
        let image = texture.and_then(|texture| self.module.image_of(self.code.ty(texture)));
        let (Some(texture), Some(image), false) = (texture, image, tex.has(TexSrc::Plane)) else {
            let form = if tex.has(TexSrc::Plane) { "a `plane` source" } else { "a texture index" };
            self.out.fail(format_args!("`{}` with {form} is a lowered form", tex.op.name()));
            return;
        };
        let non_uniform = self.code.flags(inst).contains(Flags::NON_UNIFORM);
        let handle = match self.tex_src(inst, tex, TexSrc::Sampler) {
            _ if !uses_sampler(tex) => self.bare_image(texture, non_uniform).id,
            Some(sampler) => self.combine(texture, sampler.value, non_uniform),
            None => self.handle(texture, non_uniform).id,
        };
        match tex.op {
            TexOp::Txs | TexOp::Lod | TexOp::QueryLevels | TexOp::TextureSamples => {
                self.query(inst, tex, &image, handle)
            }
            // "Not known to be equal" is always a true answer.
            TexOp::SamplesIdentical => {
                self.plan.slot_mut(inst).written =
                    Written::new(self.out.scalar(Type::BOOL, 0), Type::BOOL);
            }
            _ => self.access_texels(inst, tex, &image, handle),
        }
    }

    fn query(&mut self, inst: Value, tex: &Tex, image: &ImageType, handle: Id) {
        self.out.require(Capability::IMAGE_QUERY);
        let mut ty = self.planned_type(inst);
        let (opcode, operand) = match tex.op {
            TexOp::Lod => {
                ty = ty.with_components(2);
                (Opcode::IMAGE_QUERY_LOD, self.tex_number(inst, tex, TexSrc::Coord))
            }
            TexOp::QueryLevels => (Opcode::IMAGE_QUERY_LEVELS, None),
            TexOp::TextureSamples => (Opcode::IMAGE_QUERY_SAMPLES, None),
            _ => {
                ty = ty.with_components(tex.size_components());
                if has_levels(image) && !image.storage {
                    let level = self.tex_number(inst, tex, TexSrc::Lod);
                    (Opcode::IMAGE_QUERY_SIZE_LOD, level.or_else(|| Some(self.out.any_integer(0))))
                } else {
                    (Opcode::IMAGE_QUERY_SIZE, None)
                }
            }
        };
        let words: Words = [handle].into_iter().chain(operand).collect();
        let result = self.emit(opcode, ty, &words);
        self.bind_texel(inst, result);
    }

    /// Samples, fetches, gathers, reads or writes.
    fn access_texels(&mut self, inst: Value, tex: &Tex, image: &ImageType, handle: Id) {
        let mut words = Words::new();
        words.push(handle);
        words.push(self.coordinates(inst, tex));
        words.extend(self.tex_number(inst, tex, TexSrc::Texel));
        match self.tex_number(inst, tex, TexSrc::Comparator) {
            None if tex.op == TexOp::Tg4 => words.push(self.out.any_integer(tex.component.into())),
            comparator => words.extend(comparator),
        }
        let operands = self.image_operands(inst, tex, image);
        if operands.mask != 0 {
            words.push(operands.mask);
            words.extend_from_slice(&operands.words);
        }
        if image.format == ImageFormat::UNKNOWN && image.storage && image.dim != Dim::SUBPASS_DATA {
            self.require_without_format(tex.op);
        }
        let opcode = texel_opcode(tex);
        if tex.op == TexOp::ImageStore {
            return self.statement(opcode, &words);
        }
        let gives_one = tex.has(TexSrc::Comparator) && tex.op != TexOp::Tg4;
        let ty = image.texel.with_components(if gives_one { 1 } else { 4 });
        let result = if tex.is_sparse {
            self.sparse(inst, opcode, ty, &words)
        } else {
            self.emit(opcode, ty, &words)
        };
        self.bind_texel(inst, result);
    }

    /// From SPIR-V 1.6 on, a format's own features can stand in for these capabilities.
    fn require_without_format(&mut self, op: TexOp) {
        let capability = match op {
            TexOp::ImageStore => Capability::STORAGE_IMAGE_WRITE_WITHOUT_FORMAT,
            _ => Capability::STORAGE_IMAGE_READ_WITHOUT_FORMAT,
        };
        if self.out.features.is_built || self.out.declares(capability) {
            self.out.require(capability);
        }
    }

    /// Writes a sparse operation, and returns its texel. The code is kept beside it.
    fn sparse(&mut self, inst: Value, opcode: Opcode, texel: Type, operands: &[u32]) -> Written {
        self.out.require(Capability::SPARSE_RESIDENCY);
        let code_type = self.out.cheapest_integer(Type::U32);
        let members = [self.out.type_id(code_type), self.out.type_id(texel)];
        let pair_type = self.out.declare(Opcode::TYPE_STRUCT, 0, &members);
        let pair = self.emit_as(opcode, pair_type, operands);
        let code = self.emit(Opcode::COMPOSITE_EXTRACT, code_type, &[pair, 0]);
        self.plan.codes.insert(inst, code);
        self.emit(Opcode::COMPOSITE_EXTRACT, texel, &[pair, 1])
    }

    /// Makes a result that of `inst`, which may have another bit size, or a comparison in four components.
    fn bind_texel(&mut self, inst: Value, mut result: Written) {
        let (shape, first_new) = (self.code.result_type(inst), result.id);
        let is_sparse = self.plan.codes.contains_key(&inst);
        let width = shape.components() - u32::from(is_sparse);
        let own = result.form.ty;
        if own.is_scalar() && width > 1 {
            let lanes = &[result.id; 16][..width as usize];
            result = self.emit(Opcode::COMPOSITE_CONSTRUCT, own.with_components(width), lanes);
        } else if is_sparse && own.components() > width {
            let lanes = [result.id, result.id, 0, 1, 2];
            result = match width {
                1 => self.emit(Opcode::COMPOSITE_EXTRACT, own.component(), &lanes[1..3]),
                _ => self.emit(
                    Opcode::VECTOR_SHUFFLE,
                    own.with_components(width),
                    &lanes[..2 + width as usize],
                ),
            };
        }
        if let Some(ty) = Type::try_vector(own.base(), shape.bits(), result.form.ty.components()) {
            result = Written::new(self.convert(result, ty.into()), ty);
        }
        self.plan.slot_mut(inst).written = result;
        self.mark_result(inst, first_new, self.code.flags(inst) - Flags::NON_UNIFORM);
    }

    fn coordinates(&mut self, inst: Value, tex: &Tex) -> Id {
        let Some(coord) = self.tex_src(inst, tex, TexSrc::Coord) else {
            return self.out.fail("a texture instruction has no coordinates");
        };
        if !tex.takes_float(TexSrc::Coord) {
            return self.integer(coord);
        }
        let ty = self.code.src_type(coord).with_base(BaseType::Float);
        if let Some(projector) = self.tex_src(inst, tex, TexSrc::Projector) {
            if tex.is_array || tex.dim == Dim::CUBE || tex.op == TexOp::Tg4 || tex.is_sparse {
                return self.out.fail("this texture instruction can have no projector: run `lower-tex:projector` first");
            }
            let lanes = (0..coord.swizzle.len()).map(|lane| coord.then(Swizzle::single(lane)));
            let lanes: SmallVec<[Src; 4]> = lanes.chain([projector]).collect();
            return self.gather(&lanes, ty.with_components(lanes.len() as u32));
        }
        // Sampling ignores the components that it has no use for, so `v.xy` needs no shuffle.
        let width = self.width(coord.value);
        if coord.value.is_instruction()
            && coord.swizzle.is_identity(coord.swizzle.len())
            && width > coord.swizzle.len()
        {
            return self
                .typed(Src::new(coord.value, Swizzle::identity(width)), ty.with_components(width));
        }
        self.typed(coord, ty)
    }

    fn image_operands(&mut self, inst: Value, tex: &Tex, image: &ImageType) -> ImageOperands {
        use image_operands as bit;
        let mut operands = ImageOperands::default();
        let offset = self.tex_src(inst, tex, TexSrc::Offset).map(|src| src.value);
        let is_constant =
            offset.is_some_and(|offset| offset.is_constant() && !self.module.is_undef(offset));
        let takes_level = has_levels(image) || tex.op == TexOp::Txl;
        let sources = [
            (TexSrc::Bias, bit::BIAS),
            (TexSrc::Lod, bit::LOD),
            (TexSrc::Ddx, bit::GRAD),
            (TexSrc::Ddy, bit::GRAD),
            (TexSrc::Offset, if is_constant { bit::CONST_OFFSET } else { bit::OFFSET }),
        ];
        for (source, bit) in sources {
            if tex.has(source) && (source != TexSrc::Lod || takes_level) {
                operands.add(bit, self.tex_number(inst, tex, source));
            }
        }
        if let Some(offsets) = tex.gather_offsets {
            operands.add(bit::CONST_OFFSETS, Some(self.gather_offsets(offsets)));
        }
        for (source, bit) in [(TexSrc::MsIndex, bit::SAMPLE), (TexSrc::MinLod, bit::MIN_LOD)] {
            if tex.has(source) {
                operands.add(bit, self.tex_number(inst, tex, source));
            }
        }
        if operands.mask & (bit::OFFSET | bit::CONST_OFFSETS) != 0 {
            self.out.require(Capability::IMAGE_GATHER_EXTENDED);
        }
        if operands.mask & bit::MIN_LOD != 0 {
            self.out.require(Capability::MIN_LOD);
        }
        if !tex.access.is_empty() {
            self.add_texel_access(&mut operands, tex);
        }
        if let Some(signed) = tex.sign_extend.filter(|_| self.out.minor_version >= 4) {
            operands.add(if signed { bit::SIGN_EXTEND } else { bit::ZERO_EXTEND }, None);
        }
        operands
    }

    fn add_texel_access(&mut self, operands: &mut ImageOperands, tex: &Tex) {
        use image_operands as bit;
        for (access, bit) in [
            (Access::MAKE_AVAILABLE, bit::MAKE_TEXEL_AVAILABLE),
            (Access::MAKE_VISIBLE, bit::MAKE_TEXEL_VISIBLE),
        ] {
            if tex.access.contains(access) {
                operands.add(bit, Some(self.scope(tex.scope)));
            }
        }
        let has_model = self.module.target.memory_model == rnir_ir::spv::MemoryModel::VULKAN;
        for (access, bit, exists) in [
            (Access::NON_PRIVATE, bit::NON_PRIVATE_TEXEL, has_model),
            (Access::VOLATILE, bit::VOLATILE_TEXEL, has_model),
            (Access::NONTEMPORAL, bit::NONTEMPORAL, self.out.minor_version >= 6),
        ] {
            if exists && tex.access.contains(access) {
                operands.add(bit, None);
            }
        }
    }

    fn gather_offsets(&mut self, offsets: [[i8; 2]; 4]) -> Id {
        let pair = Type::I32.with_components(2);
        let parts =
            offsets.map(|offset| self.out.number(pair, &offset.map(|n| u64::from(n as u32))));
        let operands = [self.out.type_id(pair), self.out.any_integer(4)];
        let array = self.out.declare(Opcode::TYPE_ARRAY, 0, &operands);
        self.out.declare(Opcode::CONSTANT_COMPOSITE, array, &parts)
    }
}

fn has_levels(image: &ImageType) -> bool {
    matches!(image.dim, Dim::D1 | Dim::D2 | Dim::D3 | Dim::CUBE) && !image.multisampled
}

/// SPIR-V numbers the variants of an instruction in a row, and the sparse ones likewise.
fn texel_opcode(tex: &Tex) -> Opcode {
    let compares = u16::from(tex.has(TexSrc::Comparator));
    let (plain, sparse, variant) = match tex.op {
        TexOp::Txf | TexOp::TxfMs => (Opcode::IMAGE_FETCH, Opcode::IMAGE_SPARSE_FETCH, 0),
        TexOp::Tg4 => (Opcode::IMAGE_GATHER, Opcode::IMAGE_SPARSE_GATHER, compares),
        TexOp::ImageLoad => (Opcode::IMAGE_READ, Opcode::IMAGE_SPARSE_READ, 0),
        TexOp::ImageStore => (Opcode::IMAGE_WRITE, Opcode::IMAGE_WRITE, 0),
        op => {
            let (is_explicit, projects) =
                (matches!(op, TexOp::Txl | TexOp::Txd), tex.has(TexSrc::Projector));
            let variant = u16::from(is_explicit) + 2 * compares + 4 * u16::from(projects);
            (Opcode::IMAGE_SAMPLE_IMPLICIT_LOD, Opcode::IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD, variant)
        }
    };
    Opcode(if tex.is_sparse { sparse } else { plain }.0 + variant)
}

//! Sampling, fetching, and the reads, writes and queries of images.

use rnir_ir::spv::{Capability, Dim, ImageFormat};
use rnir_ir::{Flags, Op, Swizzle, Tex, TexOp, TexSrc, Type, Value};
use smallvec::SmallVec;

use super::features::{require, require_indexing};
use super::place::{Place, ordering};
use super::{FunctionBuilder, relaxed};
use crate::builtins::{Role, Roles};
use crate::qualifiers::Marks;
use crate::report::Result;
use crate::tree::{ExprKind, Node};
use crate::types::{Image, ImageKind, Ty, is_integer};

type Sources = SmallVec<[(TexSrc, Value); 8]>;

impl<'a> FunctionBuilder<'_, '_, 'a> {
    pub(super) fn texture(
        &mut self,
        expr: Node<'a>,
        op: TexOp,
        roles: Roles,
        arguments: &[Node<'a>],
    ) -> Result<Value> {
        let Ty::Image(image) = arguments[0].ty else { unreachable!("the overloads take an image") };
        let (mut sources, flags) = self.handles(arguments[0], op)?;
        let lowered = self.b.module().image_of(self.b.ty(sources[0].1)).expect("it is an image");
        let (mut tex, mut sparse) = (Tex::new(op, &lowered), None);
        for (role, &argument) in roles.iter().zip(&arguments[1..]) {
            if role == Role::SparseTexel {
                sparse = Some((self.place(argument)?, argument));
            } else {
                let value = self.value(argument)?;
                self.add_source(&mut tex, &mut sources, image, role, value);
            }
        }
        self.locate(expr.span);
        self.complete(&mut tex, &mut sources, arguments[0].marks);
        if image.kind == ImageKind::Storage && lowered.format == ImageFormat::UNKNOWN {
            match op {
                TexOp::ImageLoad => {
                    require(self.b.module_mut(), Capability::STORAGE_IMAGE_READ_WITHOUT_FORMAT)
                }
                TexOp::ImageStore => {
                    require(self.b.module_mut(), Capability::STORAGE_IMAGE_WRITE_WITHOUT_FORMAT)
                }
                _ => {}
            }
        }
        tex.is_sparse = sparse.is_some();
        let result = self.b.tex_with(tex, &sources);
        match sparse {
            Some((place, argument)) => {
                self.add_flags(result, flags);
                self.split_sparse(result, place, argument)
            }
            None => Ok(self.add_flags(result, flags | relaxed(expr))),
        }
    }

    /// The texture and any separate sampler, and the mark of an instruction that uses them.
    fn handles(&mut self, mut image: Node<'a>, op: TexOp) -> Result<(Sources, Flags)> {
        let is_marked = matches!(image.kind, ExprKind::NonUniform(_));
        if let ExprKind::Combine(..) = image.root().kind {
            while let Some(inner) = image.whole() {
                image = inner;
            }
        }
        let ExprKind::Combine(texture, sampler) = image.kind else {
            let place = self.place(image)?;
            return Ok((Sources::from_slice(&[(TexSrc::Texture, place.base)]), place.flags()));
        };
        let places = [self.place(texture)?, self.place(sampler)?];
        let mut sources = Sources::from_slice(&[(TexSrc::Texture, places[0].base)]);
        if matches!(op, TexOp::Tex | TexOp::Tg4 | TexOp::Lod) {
            sources.push((TexSrc::Sampler, places[1].base));
        }
        if is_marked {
            require_indexing(self.b.module_mut(), rnir_ir::Modes::UNIFORM, texture.ty, true);
        }
        Ok((
            sources,
            if is_marked { Flags::NON_UNIFORM } else { places[0].flags() | places[1].flags() },
        ))
    }

    fn add_source(
        &mut self,
        tex: &mut Tex,
        sources: &mut Sources,
        image: Image,
        role: Role,
        value: Value,
    ) {
        let source = match role {
            Role::Coordinates | Role::Projective => {
                return self.split_coordinates(tex, sources, image, role, value);
            }
            Role::Component => {
                return tex.component = self.b.module().as_u32(value).unwrap_or(0) as u8;
            }
            Role::Offsets => {
                let module = self.b.module_mut();
                let mut offset = |index| {
                    let part = module.constant_part(value, index);
                    let lanes = part.and_then(|part| module.as_bits(part)).unwrap_or(&[0; 2]);
                    [lanes[0] as i8, lanes[1] as i8]
                };
                return tex.gather_offsets = Some([0, 1, 2, 3].map(&mut offset));
            }
            Role::Depth => TexSrc::Comparator,
            Role::Bias => TexSrc::Bias,
            Role::Lod => TexSrc::Lod,
            Role::Ddx => TexSrc::Ddx,
            Role::Ddy => TexSrc::Ddy,
            Role::Offset => TexSrc::Offset,
            Role::Sample => TexSrc::MsIndex,
            Role::MinLod => TexSrc::MinLod,
            Role::Texel | Role::SparseTexel => TexSrc::Texel,
        };
        sources.push((source, value));
    }

    /// Takes the depth to compare with and the projector out of a vector of coordinates.
    fn split_coordinates(
        &mut self,
        tex: &Tex,
        sources: &mut Sources,
        image: Image,
        role: Role,
        vector: Value,
    ) {
        let (given, wanted) = (self.b.ty(vector).components(), tex.coord_components());
        let mut take = |source, swizzle: Swizzle| {
            sources.push((
                source,
                self.swizzled(
                    vector,
                    swizzle,
                    Type::F32.with_components(swizzle.len()),
                    Flags::empty(),
                ),
            ));
        };
        take(TexSrc::Coord, Swizzle::identity(wanted));
        if image.is_shadow && given > wanted {
            take(TexSrc::Comparator, Swizzle::single(wanted.max(2)));
        }
        if role == Role::Projective {
            take(TexSrc::Projector, Swizzle::single(given - 1));
        }
    }

    /// Settles the operation by its sources, and adds what GLSL leaves unsaid.
    fn complete(&mut self, tex: &mut Tex, sources: &mut Sources, marks: Marks) {
        let has = |wanted| sources.iter().any(|&(source, _)| source == wanted);
        tex.is_shadow = has(TexSrc::Comparator);
        tex.op = match tex.op {
            TexOp::Tex if has(TexSrc::Lod) => TexOp::Txl,
            TexOp::Tex if has(TexSrc::Ddx) => TexOp::Txd,
            TexOp::Tex if has(TexSrc::Bias) => TexOp::Txb,
            TexOp::Txf if has(TexSrc::MsIndex) => TexOp::TxfMs,
            op => op,
        };
        if tex.op == TexOp::Tex && !self.shader.program.has_derivatives() {
            // Without derivatives the level is the first, or the lowest that is allowed.
            let lowest = sources
                .iter()
                .position(|&(source, _)| source == TexSrc::MinLod)
                .map(|at| sources.remove(at).1);
            sources.push((TexSrc::Lod, lowest.unwrap_or_else(|| self.word(0))));
            tex.op = TexOp::Txl;
        }
        if tex.dim == Dim::SUBPASS_DATA {
            sources.push((
                TexSrc::Coord,
                self.b.module_mut().const_null(Type::I32.with_components(2)),
            ));
        }
        let is_storage = matches!(tex.op, TexOp::ImageLoad | TexOp::ImageStore);
        let is_query =
            matches!(tex.op, TexOp::Txs | TexOp::Lod | TexOp::QueryLevels | TexOp::TextureSamples);
        if is_integer(tex.texel) && !is_query && self.shader.program.dialect.spirv >= 4 {
            tex.sign_extend = Some(tex.texel.base() == rnir_ir::BaseType::Int);
        }
        if is_storage && self.types().uses_vulkan_memory_model {
            (tex.access, tex.scope) = ordering(marks, tex.op == TexOp::ImageLoad);
        }
    }

    /// Writes the texel of a sparse result to its place, and gives the code.
    fn split_sparse(&mut self, both: Value, place: Place, argument: Node<'a>) -> Result<Value> {
        let whole = self.b.ty(both);
        let ty = whole.with_components(whole.components() - 1);
        ensure!(ty.bits() == 32, argument.span, "a sparse operation needs texels of 32 bits");
        let texel = self.swizzled(both, Swizzle::identity(ty.components()), ty, Flags::empty());
        let texel = self.convert(texel, ty.into(), argument.ty, Flags::empty())?;
        self.write(place, argument, texel)?;
        Ok(self.swizzled(both, Swizzle::single(ty.components()), Type::I32, Flags::empty()))
    }

    /// The address of a texel, for an atomic operation. The arguments start with the image.
    pub(super) fn texel_place(&mut self, image: Image, arguments: &[Node<'a>]) -> Result<Place> {
        let (mut place, coordinates) = (self.place(arguments[0])?, self.value(arguments[1])?);
        let sample = if image.is_multisampled { self.value(arguments[2])? } else { self.word(0) };
        let pointer = self.b.module_mut().pointer_to(image.texel.ty(), rnir_ir::Modes::IMAGE);
        place.base =
            self.b.emit(Op::DerefTexel, pointer, place.flags(), &[place.base, coordinates, sample]);
        Ok(place)
    }
}

//! Texture and image instructions.

use rnir_ir::spv::Dim;
use rnir_ir::{AluOp, BaseType, Lanes, Tex, TexOp, TexSrc, Type, float_from_bits};

use super::Machine;
use super::filter::Lookup;
use super::subgroup::Subgroup;
use crate::address::Object;
use crate::error::Consequence;
use crate::scalar::{Data, Origin, Scalar, all_after, data, first_undefined};
use crate::{Binding, Cause, Error, Image, Sampler};

/// The half of a handle that numbers its sampler. The other numbers its image, and both count
/// from 1.
pub(super) const SAMPLER_BITS: u64 = u64::MAX << 32;

/// The sources of a texture instruction in one invocation.
#[derive(Clone, Copy)]
struct Sources<'s> {
    tex: &'s Tex,
    args: &'s [Data],
    types: &'s [Type],
}

impl Sources<'_> {
    fn scalar(self, source: TexSrc) -> Option<Scalar> {
        Some(self.args[self.tex.position(source)?][0])
    }

    /// The components of a source, followed by zeros.
    fn components<T: Default>(self, source: TexSrc, read: fn(Scalar, Type) -> T) -> [T; 4] {
        let component = |lane| {
            let position = self.tex.position(source)?;
            Some(read(*self.args[position].get(lane)?, self.types[position]))
        };
        std::array::from_fn(|lane| component(lane).unwrap_or_default())
    }

    fn floats(self, source: TexSrc) -> [f64; 4] {
        self.components(source, |scalar, ty| float_from_bits(scalar.bits, ty.bits()))
    }

    fn integers(self, source: TexSrc) -> [i64; 4] {
        self.components(source, Scalar::signed)
    }

    fn projected(self, value: f64) -> f64 {
        if self.tex.has(TexSrc::Projector) {
            value / self.floats(TexSrc::Projector)[0]
        } else {
            value
        }
    }

    /// The coordinates of a sample, without the layer.
    fn coord(self) -> [f64; 3] {
        let (coord, dimensions) = (self.floats(TexSrc::Coord), self.tex.dimensions() as usize);
        std::array::from_fn(
            |axis| if axis < dimensions { self.projected(coord[axis]) } else { 0.0 },
        )
    }

    fn undefined(self, which: impl Fn(TexSrc) -> bool) -> Option<Origin> {
        let mut chosen = self.tex.sources().zip(self.args).filter(|&(source, _)| which(source));
        chosen.find_map(|(_, scalars)| first_undefined(scalars))
    }
}

impl Machine<'_, '_> {
    /// The image and the sampler that were given for a descriptor.
    pub(super) fn handle(&self, binding: Binding) -> u64 {
        let image = self.images.binary_search_by_key(&binding, |&(binding, _)| binding).ok();
        let sampler = self.inputs.samplers.keys().position(|&given| given == binding);
        let [image, sampler] =
            [image, sampler].map(|number| number.map_or(0, |number| number as u64 + 1));
        sampler << 32 | image
    }

    /// The handle in an argument that is one, or is the address of one.
    fn handle_arg(&mut self, position: usize) -> Result<Scalar, Error> {
        let (arg, stored) = (self.scalar_arg(position), self.this.plan.pointee(self.arg(position)));
        if stored.ty.is_void() { Ok(arg) } else { Ok(self.load(arg, stored)?[0]) }
    }

    /// The handle that a source names, or else a texture's or sampler's index: a set and a binding,
    /// in its high and low 16 bits.
    fn source_handle(
        &mut self,
        sources: Sources,
        source: TexSrc,
        index: u32,
        offset: TexSrc,
    ) -> Result<Scalar, Error> {
        match sources.tex.position(source) {
            Some(position) => self.handle_arg(position),
            None => {
                let element = sources.scalar(offset).unwrap_or_default();
                let binding = Binding::new(index >> 16, index & 0xffff);
                Ok(Scalar::new(self.handle(binding.element(element.bits as u32))))
            }
        }
    }

    /// The number of a handle's image. Seeded inputs and stray indices may name none.
    fn image_number(&self, handle: Scalar) -> Result<Option<usize>, Error> {
        let number = ((handle.bits & !SAMPLER_BITS) as usize)
            .checked_sub(1)
            .filter(|&number| number < self.images.len());
        if number.is_none() && handle.undefined.is_none() && self.inputs.seed.is_none() {
            return Err(Error::Inputs(format!(
                "{}: no image was given for this descriptor",
                self.site()
            )));
        }
        Ok(number)
    }

    pub(super) fn texel_address(&mut self) -> Result<Scalar, Error> {
        let handle = self.handle_arg(0)?;
        let (coord, sample) = (self.arg_data(1), self.scalar_arg(2));
        let mut position = [0; 3];
        position
            .iter_mut()
            .zip(&coord)
            .for_each(|(at, scalar)| *at = scalar.signed(self.arg_type(1)));
        if self.program.module.image_of(self.arg_type(0)).is_some_and(|image| image.dim == Dim::D1)
        {
            position.swap(1, 2);
        }
        let address = self.image_number(handle)?.and_then(|number| {
            let index = self.images[number].1.index(0, position, sample.bits as i64)?;
            Some(Object::Image(number).address() | index as u64)
        });
        let undefined = handle.undefined.or(first_undefined(&coord)).or(sample.undefined);
        Ok(Scalar { bits: address.unwrap_or(Object::NOWHERE.address()), undefined })
    }

    pub(super) fn texture(&mut self, tex: &Tex, group: Option<Subgroup>) -> Result<Data, Error> {
        let args = self.args();
        let types: Vec<_> = (0..args.len()).map(|position| self.arg_type(position)).collect();
        let sources = Sources { tex, args: &args, types: &types };
        let handle =
            self.source_handle(sources, TexSrc::Texture, tex.texture_index, TexSrc::TextureOffset)?;
        let number = self.image_number(handle)?;
        let undefined = handle.undefined.or(sources.undefined(|source| source != TexSrc::Texel));
        if tex.op == TexOp::ImageStore {
            self.store_texel(sources, number, undefined);
            return Ok(Data::new());
        }
        let sampler = match tex.has(TexSrc::Texture) && !tex.has(TexSrc::Sampler) {
            true => handle,
            false => self.source_handle(
                sources,
                TexSrc::Sampler,
                tex.sampler_index,
                TexSrc::SamplerOffset,
            )?,
        };
        let given = (sampler.bits >> 32)
            .checked_sub(1)
            .and_then(|n| self.inputs.samplers.values().nth(n as usize));
        let (gradients, unknown) = self.gradients(sources, group);
        let found = number.and_then(|number| {
            let image = &self.images[number].1;
            let plane = sources
                .scalar(TexSrc::Plane)
                .and_then(|plane| image.planes.get(plane.bits as usize));
            self.read_image(
                sources,
                plane.unwrap_or(image),
                given.copied().unwrap_or_default(),
                gradients,
            )
        });
        let Some((ty, scalars)) = found else {
            return Ok(all_after(self.undefined_result(Cause::OutOfBounds), undefined));
        };
        // A texture of one level and one filter looks the same from any distance.
        let has_levels = number.is_some_and(|number| self.images[number].1.level_count() > 1);
        let unknown = unknown.filter(|_| has_levels || tex.op == TexOp::Lod);
        let result = self.result_type();
        let mut scalars = self.converted(scalars, ty, result.bits());
        scalars.resize(result.components() as usize - usize::from(tex.is_sparse), Scalar::new(0));
        scalars.extend(tex.is_sparse.then_some(Scalar::new(0)));
        Ok(all_after(scalars, undefined.or(sampler.undefined).or(unknown)))
    }

    /// Scalars of one type in another bit size.
    fn converted(&mut self, scalars: Data, from: Type, bits: u32) -> Data {
        let op = match from.base() {
            _ if from.bits() == bits || from.bits() == 1 => return scalars,
            BaseType::Float if bits >= 16 => AluOp::F2f,
            BaseType::Int => AluOp::I2i,
            _ => AluOp::U2u,
        };
        let to = Type::try_vector(BaseType::Uint, bits, 1).unwrap_or(Type::BOOL);
        scalars.iter().map(|&scalar| self.alu(op, to, &[(from, &[scalar])])[0]).collect()
    }

    /// The gradients that an instruction gives or implies, and what leaves them undefined.
    fn gradients(
        &mut self,
        sources: Sources,
        group: Option<Subgroup>,
    ) -> ([[f64; 3]; 2], Option<Origin>) {
        let mut gradients = [TexSrc::Ddx, TexSrc::Ddy]
            .map(|source| sources.floats(source))
            .map(|[x, y, z, _]| [x, y, z]);
        let mut undefined = None;
        for (axis, gradient) in gradients.iter_mut().enumerate() {
            match group.map(|group| group.pair(axis, false)) {
                Some(Some(pair)) => {
                    let [low, high] = pair.map(|args| Sources { args, ..sources });
                    *gradient = std::array::from_fn(|lane| high.coord()[lane] - low.coord()[lane]);
                    let is_coord = |source| matches!(source, TexSrc::Coord | TexSrc::Projector);
                    undefined = undefined.or(low.undefined(is_coord)).or(high.undefined(is_coord));
                }
                Some(None) => undefined = Some(self.origin(Cause::InactiveInvocation)),
                None => {}
            }
        }
        (gradients, undefined)
    }

    /// The scalars that an instruction reads and their type, unless it reads out of bounds.
    fn read_image(
        &self,
        sources: Sources,
        image: &Image,
        sampler: Sampler,
        gradients: [[f64; 3]; 2],
    ) -> Option<(Type, Data)> {
        let tex = sources.tex;
        let number = |number: usize| Some((Type::U32, vec![Scalar::new(number as u64)]));
        let [x, y, z, _] = sources.integers(TexSrc::Offset);
        let lookup = Lookup {
            image,
            sampler,
            dim: tex.dim,
            coord: sources.coord(),
            layer: if tex.is_array {
                sources.floats(TexSrc::Coord)[tex.dimensions() as usize]
            } else {
                0.0
            },
            offset: [x, y, z],
            reference: tex
                .has(TexSrc::Comparator)
                .then(|| sources.projected(sources.floats(TexSrc::Comparator)[0])),
        };
        let texel = match tex.op {
            TexOp::QueryLevels => return number(image.level_count()),
            TexOp::TextureSamples => return number(image.samples as usize),
            TexOp::Txs => return Some((Type::U32, size(sources, image)?)),
            TexOp::SamplesIdentical => {
                let samples = &image.texels[self.texel_index(sources, image)?..];
                let identical =
                    samples.iter().take(image.samples as usize).all(|sample| *sample == samples[0]);
                return Some((Type::BOOL, vec![Scalar::new(identical.into())]));
            }
            TexOp::Lod => {
                let lod = lookup.lod(gradients);
                return Some((
                    Type::F32,
                    data(&Lanes::from_floats(Type::VEC2, [lookup.clamp_lod(lod), lod])),
                ));
            }
            TexOp::Txf | TexOp::TxfMs | TexOp::ImageLoad => {
                image.texels[self.texel_index(sources, image)?]
            }
            TexOp::Tg4 => lookup.gather(tex.component.into(), tex.gather_offsets),
            TexOp::Txl => lookup.sample(sources.floats(TexSrc::Lod)[0]),
            _ => {
                let lod = lookup.lod(gradients) + sources.floats(TexSrc::Bias)[0];
                lookup.sample(lod.max(sources.floats(TexSrc::MinLod)[0]))
            }
        };
        Some((image.texel, texel.into()))
    }

    /// The texel that integer coordinates name, if it is in bounds.
    fn texel_index(&self, sources: Sources, image: &Image) -> Option<usize> {
        let (coord, offset) = (sources.integers(TexSrc::Coord), sources.integers(TexSrc::Offset));
        let mut position: [i64; 3] =
            std::array::from_fn(|axis| coord[axis].saturating_add(offset[axis]));
        match sources.tex.dim {
            Dim::D1 => position.swap(1, 2),
            Dim::SUBPASS_DATA => position
                .iter_mut()
                .zip(self.this.seat.pixel)
                .for_each(|(at, pixel)| *at = at.saturating_add(pixel.into())),
            _ => {}
        }
        let level = sources.integers(TexSrc::Lod)[0].try_into().ok()?;
        image.index(level, position, sources.integers(TexSrc::MsIndex)[0])
    }

    fn store_texel(&mut self, sources: Sources, number: Option<usize>, undefined: Option<Origin>) {
        let Some(position) = sources.tex.position(TexSrc::Texel).filter(|_| !self.this.is_helper)
        else {
            return;
        };
        self.decisive(Scalar { bits: 0, undefined }, Consequence::Address);
        let Some((number, index)) =
            number.and_then(|n| Some((n, self.texel_index(sources, &self.images[n].1)?)))
        else {
            return self.report(Cause::OutOfBounds, Consequence::LostWrite);
        };
        let (texel, bits) = (self.images[number].1.texel, sources.types[position].bits());
        let from = Type::try_vector(texel.base(), bits, 1).unwrap_or(texel);
        let scalars = self.converted(sources.args[position].clone(), from, texel.bits());
        let scalars: Data = scalars.into_iter().map(|scalar| self.located(scalar)).collect();
        let lanes = self.texel_mut(number, index).into_iter().flatten();
        lanes.zip(scalars).for_each(|(lane, scalar)| *lane = scalar);
    }

    /// A texel that is about to be written.
    pub(super) fn texel_mut(&mut self, image: usize, index: usize) -> Option<&mut [Scalar; 4]> {
        let (binding, image) = self.images.get_mut(image)?;
        let texel = image.texels.get_mut(index)?;
        self.outputs.written_texels.insert((*binding, index));
        Some(texel)
    }
}

/// The extent of a level, and then the number of layers or cubes.
fn size(sources: Sources, image: &Image) -> Option<Data> {
    let [width, height, depth] =
        image.level_size(sources.integers(TexSrc::Lod)[0].try_into().ok()?)?;
    let size = match sources.tex.dim {
        Dim::D1 => [width, depth, 0],
        Dim::CUBE => [width, height, depth / 6],
        _ => [width, height, depth],
    };
    Some(size.map(|size| Scalar::new(size.into())).into())
}

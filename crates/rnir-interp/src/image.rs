//! Images and samplers.

use rnir_ir::{Lanes, Type};

use crate::scalar::{Scalar, data, lanes};

/// The texels of a texture, storage image, texel buffer or input attachment.
///
/// A texel is four numbers, and is not packed into any format. The third coordinate counts the
/// slices of a volume, or else layers: six to a cube, in the order +X, -X, +Y, -Y, +Z, -Z.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) texel: Type,
    pub(crate) samples: u32,
    /// The size of each level, and its first texel.
    levels: Vec<([u32; 3], usize)>,
    pub(crate) texels: Vec<[Scalar; 4]>,
    pub(crate) planes: Vec<Image>,
}

impl Image {
    /// An image of one level, with the texel at each position. The first settles their scalar type.
    ///
    /// # Panics
    /// If a size is 0.
    pub fn new(size: [u32; 3], mut texel: impl FnMut([u32; 3]) -> Lanes) -> Self {
        Self::multisampled(size, 1, |position, _| texel(position))
    }

    /// An image with several samples at each position. Panics as [`new`](Self::new) does.
    pub fn multisampled(
        size: [u32; 3],
        samples: u32,
        texel: impl FnMut([u32; 3], u32) -> Lanes,
    ) -> Self {
        let empty = Self {
            texel: Type::F32,
            samples,
            levels: Vec::new(),
            texels: Vec::new(),
            planes: Vec::new(),
        };
        empty.with_samples(size, texel)
    }

    /// This image with one more mip level. Panics as [`new`](Self::new) does.
    pub fn with_level(self, size: [u32; 3], mut texel: impl FnMut([u32; 3]) -> Lanes) -> Self {
        self.with_samples(size, |position, _| texel(position))
    }

    /// This image with the planes that a `plane` source picks from. Without, each plane is the image.
    pub fn with_planes(self, planes: impl IntoIterator<Item = Self>) -> Self {
        Self { planes: planes.into_iter().collect(), ..self }
    }

    /// The width, height and depth of the first level.
    pub fn size(&self) -> [u32; 3] {
        self.levels[0].0
    }

    /// A texel of the first level, if there is one at that position.
    pub fn texel(&self, position: [u32; 3]) -> Option<Lanes> {
        let index = self.index(0, position.map(i64::from), 0)?;
        Some(lanes(self.texel.with_components(4), &self.texels[index]))
    }

    pub(crate) fn level_count(&self) -> usize {
        self.levels.len()
    }

    pub(crate) fn level_size(&self, level: usize) -> Option<[u32; 3]> {
        self.levels.get(level).map(|&(size, _)| size)
    }

    /// Where a sample is among the texels, if it is in bounds.
    pub(crate) fn index(&self, level: usize, [x, y, z]: [i64; 3], sample: i64) -> Option<usize> {
        let ([width, height, depth], first) = *self.levels.get(level)?;
        let axes = [(z, depth), (y, height), (x, width), (sample, self.samples)];
        let within = axes.into_iter().try_fold(0, |index, (at, size)| {
            (0..size.into()).contains(&at).then(|| index * size as usize + at as usize)
        });
        Some(first + within?)
    }

    fn with_samples(
        mut self,
        size: [u32; 3],
        mut texel: impl FnMut([u32; 3], u32) -> Lanes,
    ) -> Self {
        assert!(!size.contains(&0) && self.samples > 0, "an image has at least one texel");
        self.levels.push((size, self.texels.len()));
        for (z, y) in (0..size[2]).flat_map(|z| (0..size[1]).map(move |y| (z, y))) {
            for x in 0..size[0] {
                for sample in 0..self.samples {
                    let value = texel([x, y, z], sample);
                    if self.texels.is_empty() {
                        self.texel = value.ty().component();
                    }
                    let scalars = data(&value);
                    self.texels.push(std::array::from_fn(|lane| {
                        scalars.get(lane).copied().unwrap_or_default()
                    }));
                }
            }
        }
        self
    }
}

/// How a sample is made from the texels or the levels around it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest one.
    Nearest,
    /// Their weighted mean.
    #[default]
    Linear,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// Its mirror image.
    MirroredRepeat,
    /// The nearest texel.
    ClampToEdge,
    /// Transparent black.
    ClampToBorder,
}

/// A sampler. A depth comparison passes if the reference is at most the texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// The filter within a level. Integer textures take the nearest texel regardless.
    pub filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// What lies outside, along every axis. The faces of a cube clamp to their edges.
    pub wrap: Wrap,
}

impl Sampler {
    /// A sampler with one filter, within levels and between them.
    pub const fn new(filter: Filter, wrap: Wrap) -> Self {
        Self { filter, mip_filter: filter, wrap }
    }
}

//! Texture filtering, as the Vulkan specification describes it, without anisotropy.

use rnir_ir::spv::Dim;
use rnir_ir::{BaseType, float_from_bits, float_to_bits};

use crate::scalar::{Scalar, first_undefined};
use crate::{Filter, Image, Sampler, Wrap};

/// One sample of a texture.
pub(super) struct Lookup<'a> {
    pub image: &'a Image,
    pub sampler: Sampler,
    pub dim: Dim,
    /// The coordinates, or the direction in a cube. Unused ones are zero.
    pub coord: [f64; 3],
    pub layer: f64,
    pub offset: [i64; 3],
    /// The depth to compare with.
    pub reference: Option<f64>,
}

/// For each face of a cube: the axes of the direction that give s and t, and their signs.
const FACES: [[(usize, f64); 2]; 6] = [
    [(2, -1.0), (1, -1.0)],
    [(2, 1.0), (1, -1.0)],
    [(0, 1.0), (2, 1.0)],
    [(0, 1.0), (2, -1.0)],
    [(0, 1.0), (1, -1.0)],
    [(0, -1.0), (1, -1.0)],
];

impl Lookup<'_> {
    /// The level that these gradients of the coordinates ask for.
    pub fn lod(&self, gradients: [[f64; 3]; 2]) -> f64 {
        let scale = self.scale(0);
        let squares = gradients.map(|gradient| {
            let gradient =
                if self.dim == Dim::CUBE { self.face_gradient(gradient) } else { gradient };
            (0..self.axes()).map(|axis| (gradient[axis] * scale[axis]).powi(2)).sum::<f64>()
        });
        libm::log2(squares[0].max(squares[1])) / 2.0
    }

    pub fn clamp_lod(&self, lod: f64) -> f64 {
        lod.max(0.0).min((self.image.level_count() - 1) as f64)
    }

    pub fn sample(&self, lod: f64) -> [Scalar; 4] {
        let lod = self.clamp_lod(lod);
        if self.sampler.mip_filter == Filter::Nearest || !self.can_blend() || lod.fract() == 0.0 {
            return self.sample_level(((lod + 0.5).ceil() - 1.0) as usize);
        }
        let level = lod as usize;
        self.blend(self.sample_level(level), self.sample_level(level + 1), lod.fract())
    }

    /// One component of the four texels that a linear filter would blend, or of those at `offsets`
    /// from the first of them.
    pub fn gather(&self, component: usize, offsets: Option<[[i8; 2]; 4]>) -> [Scalar; 4] {
        let [x, y, _] = self.position(0).map(|at| (at - 0.5).floor() as i64);
        offsets.unwrap_or([[0, 1], [1, 1], [1, 0], [0, 0]]).map(|[dx, dy]| {
            self.texel(0, [x.saturating_add(dx.into()), y.saturating_add(dy.into()), 0])
                [component % 4]
        })
    }

    fn sample_level(&self, level: usize) -> [Scalar; 4] {
        let position = self.position(level);
        if self.sampler.filter == Filter::Nearest || !self.can_blend() {
            return self.texel(level, position.map(|at| at.floor() as i64));
        }
        let position = position.map(|at| at - 0.5);
        self.blend_axes(
            level,
            position.map(|at| at.floor() as i64),
            position.map(|at| at - at.floor()),
            self.axes(),
        )
    }

    /// Blends the texels from `corner` to the next along the first `axes` axes.
    fn blend_axes(
        &self,
        level: usize,
        mut corner: [i64; 3],
        weights: [f64; 3],
        axes: usize,
    ) -> [Scalar; 4] {
        let Some(axis) = axes.checked_sub(1) else { return self.texel(level, corner) };
        let low = self.blend_axes(level, corner, weights, axis);
        corner[axis] = corner[axis].saturating_add(1);
        self.blend(low, self.blend_axes(level, corner, weights, axis), weights[axis])
    }

    fn blend(&self, low: [Scalar; 4], high: [Scalar; 4], weight: f64) -> [Scalar; 4] {
        let bits = self.image.texel.bits();
        std::array::from_fn(|lane| {
            let ends = [low[lane], high[lane]];
            let [low, high] = ends.map(|end| float_from_bits(end.bits, bits));
            Scalar {
                bits: float_to_bits(low + (high - low) * weight, bits),
                undefined: first_undefined(&ends),
            }
        })
    }

    fn can_blend(&self) -> bool {
        self.image.texel.base() == BaseType::Float
    }

    /// The texel at a position that may lie outside, after the depth comparison.
    fn texel(&self, level: usize, position: [i64; 3]) -> [Scalar; 4] {
        let size = self.size(level).map(i64::from);
        let wrap = if self.dim == Dim::CUBE { Wrap::ClampToEdge } else { self.sampler.wrap };
        let mut wrapped = [0, 0, self.layer_index(size[2])];
        for axis in 0..self.axes() {
            let (at, size) = (position[axis].saturating_add(self.offset[axis]), size[axis]);
            wrapped[axis] = match wrap {
                Wrap::Repeat => at.rem_euclid(size),
                Wrap::MirroredRepeat => {
                    at.rem_euclid(2 * size).min(2 * size - 1 - at.rem_euclid(2 * size))
                }
                Wrap::ClampToEdge => at.clamp(0, size - 1),
                Wrap::ClampToBorder => at,
            };
        }
        let texel = self
            .image
            .index(level, wrapped, 0)
            .map(|index| self.image.texels[index])
            .unwrap_or_default();
        let Some(reference) = self.reference else { return texel };
        let bits = self.image.texel.bits();
        let passes = reference <= float_from_bits(texel[0].bits, bits);
        [Scalar { bits: float_to_bits(f64::from(u8::from(passes)), bits), ..texel[0] }; 4]
    }

    fn layer_index(&self, layers: i64) -> i64 {
        let layer = self.layer.round_ties_even() as i64;
        match self.dim {
            Dim::CUBE => layer.min(layers / 6 - 1).max(0) * 6 + self.face() as i64,
            _ => layer.clamp(0, layers - 1),
        }
    }

    /// The axes that are filtered.
    fn axes(&self) -> usize {
        match self.dim {
            Dim::D1 => 1,
            Dim::D3 => 3,
            _ => 2,
        }
    }

    fn size(&self, level: usize) -> [u32; 3] {
        self.image.level_size(level).expect("the level was clamped")
    }

    /// The texels per unit of each coordinate.
    fn scale(&self, level: usize) -> [f64; 3] {
        if self.dim == Dim::RECT { [1.0; 3] } else { self.size(level).map(f64::from) }
    }

    /// The coordinates in texels.
    fn position(&self, level: usize) -> [f64; 3] {
        let mut coord = self.coord;
        if self.dim == Dim::CUBE {
            let major = coord[self.face() / 2].abs();
            let [s, t] =
                FACES[self.face()].map(|(axis, sign)| 0.5 + 0.5 * sign * coord[axis] / major);
            coord = [s, t, 0.0];
        }
        let scale = self.scale(level);
        std::array::from_fn(|axis| coord[axis] * scale[axis])
    }

    fn face(&self) -> usize {
        let [x, y, z] = self.coord.map(f64::abs);
        let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
        2 * axis + usize::from(self.coord[axis] < 0.0)
    }

    /// The gradient of the coordinates on a face, from that of the direction, by the quotient rule.
    fn face_gradient(&self, gradient: [f64; 3]) -> [f64; 3] {
        let (major, change) = (self.coord[self.face() / 2], gradient[self.face() / 2]);
        let [s, t] = FACES[self.face()].map(|(axis, _)| {
            (gradient[axis] * major - self.coord[axis] * change) / (2.0 * major * major)
        });
        [s, t, 0.0]
    }
}

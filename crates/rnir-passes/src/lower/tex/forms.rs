//! Offsets, implicit levels, swizzles, clamped coordinates and the sizes of levels.

use rnir_ir::spv::Dim;
use rnir_ir::{
    BaseType, Builder, Code, Flags, Module, Src, Stage, TexOp, TexSrc, Type, Value, nest,
};

use super::{Sampling, TexLowering};
use crate::lower::support::gather;

/// Where one component of a swizzled texel comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TexelSource {
    /// The red component.
    R,
    /// The green component.
    G,
    /// The blue component.
    B,
    /// The alpha component.
    A,
    /// The number 0.
    Zero,
    /// The number 1.
    One,
}

impl TexelSource {
    pub(super) fn parse(letters: &str) -> Option<[Self; 4]> {
        let all = [Self::R, Self::G, Self::B, Self::A, Self::Zero, Self::One];
        let sources = letters.chars().map(|letter| Some(all["rgba01".find(letter)?]));
        sources.collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

/// Turns the implicit level of each sample that `filter` picks into gradients.
pub(in crate::lower) fn make_gradients_explicit(
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> bool {
    module.lower_textures(|b, inst, tex| {
        (matches!(tex.op, TexOp::Tex | TexOp::Txb) && filter(b.code(), inst)).then(|| {
            let mut sampling = Sampling::of(b, inst, tex);
            sampling.project(b);
            sampling.state_gradients(b);
            sampling.build(b)
        })
    })
}

impl Sampling {
    pub(super) fn has_form(&self, lowering: &TexLowering) -> bool {
        let tex = &self.tex;
        lowering.offset && tex.has(TexSrc::Offset)
            || lowering.gather_offsets && tex.gather_offsets.is_some()
            || lowering.implicit_lod && matches!(tex.op, TexOp::Tex | TexOp::Txb)
            || lowering.saturate != 0 && self.is_filtered() && tex.dim != Dim::CUBE
            || lowering.swizzle.is_some() && self.gives_colour()
    }

    fn is_filtered(&self) -> bool {
        self.tex.has(TexSrc::Coord)
            && self.tex.takes_float(TexSrc::Coord)
            && self.tex.op != TexOp::Lod
    }

    fn gives_colour(&self) -> bool {
        (self.is_filtered() || matches!(self.tex.op, TexOp::Txf | TexOp::TxfMs))
            && !self.tex.is_shadow
    }

    /// Changes the sources. Offsets and clamps move coordinates, so gradients are taken before them.
    pub(super) fn lower_sources(&mut self, b: &mut Builder, lowering: &TexLowering) {
        let clamps = lowering.saturate != 0 && self.is_filtered() && self.tex.dim != Dim::CUBE;
        if (lowering.implicit_lod || clamps) && matches!(self.tex.op, TexOp::Tex | TexOp::Txb) {
            self.state_gradients(b);
        }
        if lowering.offset {
            self.add_offset(b);
        }
        if clamps {
            self.saturate(b, lowering.saturate);
        }
    }

    /// The coordinates without the layer.
    fn position(&self) -> Option<Src> {
        Some(Src::new(self.get(TexSrc::Coord)?, (0..self.tex.dimensions()).collect()))
    }

    fn set_position(&mut self, b: &mut Builder, position: Value) {
        let (coord, axes) = (self.get(TexSrc::Coord).unwrap_or(position), self.tex.dimensions());
        let has_layer = b.ty(coord).components() > axes;
        let coord =
            if has_layer { b.concat(position, Src::component(coord, axes)) } else { position };
        self.set(TexSrc::Coord, coord);
    }

    /// A bias doubles the gradients for each level. A stage without derivatives samples level 0.
    fn state_gradients(&mut self, b: &mut Builder) {
        let (bias, Some(position)) = (self.take(TexSrc::Bias), self.position()) else { return };
        let has_quads = [Stage::FRAGMENT, Stage::GL_COMPUTE, Stage::MESH_EXT, Stage::TASK_EXT];
        if b.stage().is_some_and(|stage| !has_quads.contains(&stage)) {
            let level = bias.unwrap_or_else(|| b.imm(0.0));
            let level = self.take(TexSrc::MinLod).map_or(level, |least| b.fmax(level, least));
            self.tex.op = TexOp::Txl;
            return self.set(TexSrc::Lod, level);
        }
        self.tex.op = TexOp::Txd;
        let position = b.imm(position);
        let position = b.convert_float(position, 32, Default::default());
        let scale = bias.map(|bias| nest!(b.fexp2(b.convert_float(bias, 32, Default::default()))));
        for (role, gradient) in [(TexSrc::Ddx, b.ddx(position)), (TexSrc::Ddy, b.ddy(position))] {
            self.set(role, scale.map_or(gradient, |scale| b.fmul(gradient, scale)));
        }
    }

    fn add_offset(&mut self, b: &mut Builder) {
        let (Some(offset), Some(position)) = (self.take(TexSrc::Offset), self.position()) else {
            return;
        };
        let bits = b.ty(position.value).bits();
        let moved = if !self.tex.takes_float(TexSrc::Coord) {
            nest!(b.iadd(position, b.convert(offset, BaseType::Int, BaseType::Int, bits)))
        } else {
            let mut step = b.i2f(offset, 32);
            if self.tex.dim != Dim::RECT {
                let size = self.size(b);
                step = b.fdiv(step, size);
            }
            nest!(b.fadd(position, b.convert_float(step, bits, Default::default())))
        };
        self.set_position(b, moved);
    }

    fn saturate(&mut self, b: &mut Builder, axes: u8) {
        let Some(position) = self.position() else { return };
        let bits = b.ty(position.value).bits();
        let size = (self.tex.dim == Dim::RECT).then(|| self.size(b));
        let size = size.map(|size| b.convert_float(size, bits, Default::default()));
        let clamp = |axis| match (Src::component(position.value, axis), size) {
            (own, _) if axes >> axis & 1 == 0 => b.imm(own),
            (own, Some(size)) => b.nclamp(own, 0.0, Src::component(size, axis)),
            (own, None) => b.nclamp(own, 0.0, 1.0),
        };
        let parts: Vec<Value> = (0..self.tex.dimensions()).map(clamp).collect();
        let clamped = gather(b, &parts);
        self.set_position(b, clamped);
    }

    /// Builds it, as four gathers if it has offsets to lose, and with its result swizzled.
    pub(super) fn build_lowered(mut self, b: &mut Builder, lowering: &TexLowering) -> Value {
        let mut swizzle = lowering.swizzle.filter(|_| self.gives_colour());
        if let Some(sources) = swizzle.filter(|_| self.tex.op == TexOp::Tg4) {
            let source = sources[usize::from(self.tex.component) % 4];
            swizzle = matches!(source, TexelSource::Zero | TexelSource::One).then_some([source; 4]);
            self.tex.component = source as u8 % 4;
        }
        let splits = lowering.gather_offsets && !self.tex.is_sparse;
        let texel = match self.tex.gather_offsets.take_if(|_| splits) {
            Some(offsets) => {
                let parts = offsets.map(|offset| {
                    let (mut one, lanes) =
                        (self.clone(), offset.map(|axis| i64::from(axis) as u64));
                    one.set(TexSrc::Offset, b.module_mut().const_bits(Type::IVEC2, &lanes));
                    if lowering.offset {
                        one.add_offset(b);
                    }
                    // The last of a gather's texels is the one at its own coordinates.
                    let texels = one.build(b);
                    b.channel(texels, 3)
                });
                gather(b, &parts)
            }
            None => self.build(b),
        };
        let Some(sources) = swizzle else { return texel };
        let ty = b.ty(texel);
        let part = |lane: u32| match sources.get(lane as usize) {
            Some(TexelSource::Zero) => b.imm_as(ty.component(), 0),
            Some(TexelSource::One) => b.imm_as(self.tex.texel.with_bits(ty.bits()), 1),
            Some(&source) => b.channel(texel, source as u32),
            None => b.channel(texel, lane),
        };
        let parts: Vec<Value> = (0..ty.components()).map(part).collect();
        b.construct(ty, &parts)
    }

    /// The size of a level from that of level 0, if it asks for another. The layers stay.
    pub(super) fn size_from_base(mut self, b: &mut Builder) -> Option<Value> {
        let level = self.get(TexSrc::Lod).filter(|&it| b.module().as_u64(it) != Some(0))?;
        self.set(TexSrc::Lod, b.imm(0));
        let (base, axes) =
            (self.build(b), self.tex.size_components() - u32::from(self.tex.is_array));
        b.alu_flags = Flags::empty();
        let sides = Src::new(base, (0..axes).collect());
        // A null descriptor has the size 0 at every level.
        let size = nest!(b.umin(sides, b.umax(b.ushr(sides, level), 1)));
        Some(if self.tex.is_array { b.concat(size, Src::component(base, axes)) } else { size })
    }
}

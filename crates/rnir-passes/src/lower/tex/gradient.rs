//! The level of detail that a pair of gradients gives.

use rnir_ir::spv::Dim;
use rnir_ir::{Builder, Rounding, TexOp, TexSrc, Value};

use super::Sampling;

/// Turns `txd` into `txl` at log2 of the longer gradient, measured in texels of level 0.
pub(super) fn lower(b: &mut Builder, sampling: &mut Sampling) {
    let sources =
        [sampling.get(TexSrc::Coord), sampling.take(TexSrc::Ddx), sampling.take(TexSrc::Ddy)];
    let [coord, ddx, ddy] = sources.map(|source| widen(b, source.expect("txd has gradients")));
    let mut lod = match sampling.tex.dim {
        Dim::CUBE => {
            let (size, gradients) = (sampling.size(b), on_cube_face(b, coord, [ddx, ddy]));
            // A face runs from -1 to 1.
            let half = b.fmul(size, 0.5);
            level(b, gradients, half)
        }
        _ => {
            let size = sampling.size(b);
            level(b, [ddx, ddy], size)
        }
    };
    if let Some(least) = sampling.take(TexSrc::MinLod) {
        let least = widen(b, least);
        lod = b.fmax(lod, least);
    }
    sampling.tex.op = TexOp::Txl;
    sampling.set(TexSrc::Lod, lod);
}

fn widen(b: &mut Builder, value: Value) -> Value {
    b.convert_float(value, 32, Rounding::Any)
}

fn level(b: &mut Builder, gradients: [Value; 2], scale: Value) -> Value {
    let [across, down] = gradients.map(|gradient| {
        let texels = b.fmul(gradient, scale);
        if b.ty(texels).is_scalar() { b.fmul(texels, texels) } else { b.fdot(texels, texels) }
    });
    let longer = b.fmax(across, down);
    // The logarithm of zero is undefined, and any level far below 0 samples alike.
    let positive = b.fmax(longer, f32::MIN_POSITIVE);
    let twice = b.flog2(positive);
    b.fmul(twice, 0.5)
}

/// The gradients of the coordinates on the face that a direction points at, by the quotient rule.
fn on_cube_face(b: &mut Builder, coord: Value, gradients: [Value; 2]) -> [Value; 2] {
    let magnitude = b.fabs(coord.swizzle("xyz"));
    let larger = b.fmax(magnitude.x(), magnitude.y());
    let (is_z, is_y) = (b.fge(magnitude.z(), larger), b.fge(magnitude.y(), magnitude.x()));
    let major_last = |b: &mut Builder, vector: Value| {
        let not_z = b.bcsel(is_y, vector.swizzle("xzy"), vector.swizzle("yzx"));
        b.bcsel(is_z, vector.swizzle("xyz"), not_z)
    };
    let direction = major_last(b, coord);
    let on_face = b.fdiv(direction.swizzle("xy"), direction.z());
    gradients.map(|gradient| {
        let gradient = major_last(b, gradient);
        let shrink = b.fmul(on_face, gradient.z());
        let numerator = b.fsub(gradient.swizzle("xy"), shrink);
        b.fdiv(numerator, direction.z())
    })
}

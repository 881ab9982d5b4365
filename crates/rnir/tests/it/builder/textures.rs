//! Texture instructions.

use rnir::TexSrc::{Bias, Comparator, Coord, Lod, MsIndex, Sampler, Texture, TextureOffset};
use rnir::interp::{Binding, Image, Inputs};
use rnir::spv::Dim;
use rnir::{Builder, ImageType, Lanes, Op, TexOp, Type, Value};

use super::{assert_panics, shader_of};
use crate::support::{assert_writes_valid_spirv, floats, output_of};

/// Two layers of 4x2 texels and a second level. Each texel holds its position and its level.
fn layers() -> (ImageType, Image) {
    let texel = |level: f64| {
        move |[x, y, layer]: [u32; 3]| floats(&[x.into(), y.into(), layer.into(), level])
    };
    let mut ty = ImageType::new(Type::F32, Dim::D2);
    ty.arrayed = true;
    (ty, Image::new([4, 2, 2], texel(0.0)).with_level([2, 1, 2], texel(1.0)))
}

/// Builds an instruction on the texture, which must come out as `op` and of type `ty`.
#[track_caller]
fn result(
    op: TexOp,
    ty: Type,
    (image_type, image): (ImageType, Image),
    build: impl FnOnce(&mut Builder, Value) -> Value,
) -> Lanes {
    let module = shader_of(ty, |b| {
        let texture = b.texture("texture", 0, 0, image_type);
        let inst = build(b, texture.into());
        assert!(matches!(b.op(inst), Op::Tex(id) if b.module().tex(id).op == op), "{}", b.code());
        assert_eq!(b.ty(inst), ty);
        inst
    });
    assert_writes_valid_spirv(&module);
    let mut inputs = Inputs::default();
    inputs.images.insert(Binding::new(0, 0), image);
    output_of(&module, &inputs, ty)
}

#[test]
fn a_level_makes_txl_and_a_bias_txb() {
    let at_level = result(TexOp::Txl, Type::VEC4, layers(), |b, texture| {
        let sources = [(Lod, b.imm(1.0)), (Coord, b.vec([0.75, 0.5, 1.0])), (Texture, texture)];
        b.tex(TexOp::Tex, &sources)
    });
    assert_eq!(at_level, floats(&[1.0, 0.0, 1.0, 1.0]));
    let by_name = result(TexOp::Txl, Type::VEC4, layers(), |b, texture| {
        let coord = b.vec([0.75, 0.5, 1.0]);
        b.sample_lod(texture, coord, 1.0)
    });
    assert_eq!(by_name, at_level);
    let biased = result(TexOp::Txb, Type::VEC4, layers(), |b, texture| {
        let sources = [(Texture, texture), (Coord, b.vec([0.625, 0.75, 0.0])), (Bias, b.imm(0.0))];
        b.tex(TexOp::Tex, &sources)
    });
    assert_eq!(biased, floats(&[2.0, 1.0, 0.0, 0.0]));
}

#[test]
fn fetches_and_sizes_default_to_level_zero() {
    let texel = result(TexOp::Txf, Type::VEC4, layers(), |b, texture| {
        let coord = b.vec([3, 1, 1]);
        let texel = b.fetch(texture, coord);
        assert_eq!(b.tex_src(texel, Lod), Some(b.imm(0)));
        texel
    });
    assert_eq!(texel, floats(&[3.0, 1.0, 1.0, 0.0]));
    let size = result(TexOp::Txs, Type::I32.with_components(3), layers(), |b, texture| {
        b.texture_size(texture)
    });
    assert_eq!(size.as_slice(), [4, 2, 2]);
    let levels = result(TexOp::QueryLevels, Type::I32, layers(), |b, texture| {
        b.tex(TexOp::QueryLevels, &[(Texture, texture)])
    });
    assert_eq!(levels.get(0), 2);
}

#[test]
fn a_sample_index_makes_txf_ms() {
    let mut ty = ImageType::new(Type::U32, Dim::D2);
    ty.multisampled = true;
    let texels = Type::U32.with_components(4);
    let samples = || {
        (
            ty,
            Image::multisampled([1, 1, 1], 4, |_, sample| {
                Lanes::splat(texels, (10 * sample).into())
            }),
        )
    };
    let texel = result(TexOp::TxfMs, texels, samples(), |b, texture| {
        let sources = [(Texture, texture), (Coord, b.vec([0, 0])), (MsIndex, b.imm(3))];
        b.tex(TexOp::Txf, &sources)
    });
    assert_eq!(texel.get(0), 30);
    let count = result(TexOp::TextureSamples, Type::I32, samples(), |b, texture| {
        b.tex(TexOp::TextureSamples, &[(Texture, texture)])
    });
    assert_eq!(count.get(0), 4);
}

#[test]
fn a_comparator_gives_a_scalar() {
    let shade = |depth: f64| {
        result(TexOp::Txl, Type::F32, layers(), |b, texture| {
            let coord = b.vec([0.375, 0.25, 0.0]);
            let sources =
                [(Texture, texture), (Coord, coord), (Comparator, b.imm(depth)), (Lod, b.imm(0.0))];
            b.tex(TexOp::Tex, &sources)
        })
    };
    assert_eq!([shade(0.5), shade(1.5)], [floats(&[1.0]), floats(&[0.0])]);
}

#[test]
fn a_separate_sampler_and_the_types_of_queries() {
    let module = shader_of(Type::VEC2, |b| {
        let (image, sampler) = (b.image("image", 0, 0, layers().0), b.sampler("sampler", 0, 1));
        let sources =
            [(Texture, image.into()), (Sampler, sampler.into()), (Coord, b.vec([0.5, 0.5]))];
        let lod = b.tex(TexOp::Lod, &sources);
        assert_eq!(b.ty(lod), Type::VEC2);
        lod
    });
    assert_writes_valid_spirv(&module);
    shader_of(Type::BOOL, |b| {
        let sources = [(Texture, b.texture_2d("texture", 0, 0).into()), (Coord, b.vec([0, 0]))];
        b.tex(TexOp::SamplesIdentical, &sources)
    });
}

#[test]
fn misuse_says_what_was_expected() {
    let fetch_with = |b: &mut Builder, extra| {
        let sources = [
            (Texture, b.texture_2d("texture", 0, 0).into()),
            (Coord, b.vec([0, 0])),
            (extra, b.imm(0)),
        ];
        b.tex(TexOp::Txf, &sources)
    };
    assert_panics("for a multisampled image, and for no other", |b| fetch_with(b, MsIndex));
    assert_panics("expected one form of texture", |b| fetch_with(b, TextureOffset));
    assert_panics("only once", |b| fetch_with(b, Coord));
    assert_panics("expected 3 components as the coord of tex", |b| {
        let (texture, uv) = (b.texture("texture", 0, 0, layers().0), b.vec([0.5, 0.5]));
        b.sample(texture, uv)
    });
}

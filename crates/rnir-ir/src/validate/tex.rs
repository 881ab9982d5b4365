//! Texture instructions.

use super::instruction::Instruction;
use super::{Check, expect_count, expect_kind, is_integer, is_known};
use crate::spv::Scope;
use crate::{Tex, TexOp, TexSrc, Type, TypeKind};

/// The sources that an operation needs, and those that it may have besides its texture and sampler.
fn sources(op: TexOp) -> (&'static [TexSrc], &'static [TexSrc]) {
    use TexSrc::*;
    const SAMPLING: &[TexSrc] = &[Projector, Comparator, Offset, MinLod];
    match op {
        TexOp::Tex => (&[Coord], SAMPLING),
        TexOp::Txb => (&[Coord, Bias], SAMPLING),
        TexOp::Txl => (&[Coord, Lod], SAMPLING),
        TexOp::Txd => (&[Coord, Ddx, Ddy], SAMPLING),
        TexOp::Txf => (&[Coord], &[Lod, Offset]),
        TexOp::TxfMs => (&[Coord, MsIndex], &[Offset]),
        TexOp::Tg4 => (&[Coord], &[Comparator, Offset, Bias, Lod, MinLod]),
        TexOp::Txs => (&[], &[Lod]),
        TexOp::Lod | TexOp::SamplesIdentical => (&[Coord], &[]),
        TexOp::QueryLevels | TexOp::TextureSamples => (&[], &[]),
        TexOp::ImageLoad => (&[Coord], &[Lod, MsIndex, Offset]),
        TexOp::ImageStore => (&[Coord, Texel], &[Lod, MsIndex, Offset]),
    }
}

impl Instruction<'_> {
    pub(super) fn tex(&self, tex: &Tex) -> Check {
        use TexSrc::*;
        let (name, (needed, optional)) = (tex.op.name(), sources(tex.op));
        fields(tex)?;
        expect_count(self.args.len(), tex.sources().count())?;
        if let Some(missing) = needed.iter().find(|&&source| !tex.has(source)) {
            bail!("{name} needs a `{}`", missing.name());
        }
        for (source, &ty) in tex.sources().zip(self.args) {
            ensure!(
                matches!(source, Texture | Sampler | Plane | TextureOffset | SamplerOffset)
                    || needed.contains(&source)
                    || optional.contains(&source),
                "{name} takes no `{}`",
                source.name()
            );
            self.tex_source(tex, source, ty)?;
        }
        for (handle, offset) in [(Texture, TextureOffset), (Sampler, SamplerOffset)] {
            ensure!(
                !(tex.has(handle) && tex.has(offset)),
                "two sources name the {}",
                handle.name()
            );
        }
        self.tex_result(tex)
    }

    fn tex_source(&self, tex: &Tex, source: TexSrc, ty: Type) -> Check {
        let (module, name) = (self.module, source.name());
        let what = format_args!("`{name}`");
        let handle = module.kind(module.as_pointer(ty).map_or(ty, |pointer| pointer.pointee));
        let widths = match source {
            TexSrc::Texture => {
                let is_image = matches!(handle, TypeKind::Image(_) | TypeKind::SampledImage(_));
                expect_kind(module, what, is_image, "an image or its address", ty)?;
                let Some(image) = module.image_of(ty) else { return Ok(()) };
                ensure!(
                    (image.dim, image.arrayed) == (tex.dim, tex.is_array),
                    "the dimensions and layers must be those of the image"
                );
                let needs_samples = tex.has(TexSrc::MsIndex);
                ensure!(image.multisampled || !needs_samples, "the image is not multisampled");
                return Ok(());
            }
            TexSrc::Sampler => {
                let is_sampler = matches!(handle, TypeKind::Sampler);
                return expect_kind(module, what, is_sampler, "a sampler or its address", ty);
            }
            TexSrc::Coord => tex.coord_components()..=tex.coord_components(),
            TexSrc::Ddx | TexSrc::Ddy | TexSrc::Offset => tex.dimensions()..=tex.dimensions(),
            TexSrc::Texel => 1..=4,
            _ => 1..=1,
        };
        let (least_bits, kind) =
            if tex.takes_float(source) { (16, "floats") } else { (8, "numbers") };
        expect_kind(module, what, ty.is_numeric() && ty.bits() >= least_bits, kind, ty)?;
        ensure!(
            widths.contains(&ty.components()),
            "`{name}` must have {} components, but is {ty}",
            widths.end()
        );
        Ok(())
    }

    fn tex_result(&self, tex: &Tex) -> Check {
        let result = self.result;
        let widths: &[u32] = match tex.op {
            TexOp::ImageStore => return self.gives(Type::VOID),
            TexOp::SamplesIdentical => return self.gives(Type::BOOL),
            TexOp::Tex | TexOp::Txb | TexOp::Txl | TexOp::Txd if tex.is_shadow => &[1, 4],
            TexOp::ImageLoad => &[1, 2, 3, 4],
            TexOp::Txs => &[tex.size_components()],
            TexOp::Lod => &[2],
            TexOp::QueryLevels | TexOp::TextureSamples => &[1],
            _ => &[4],
        };
        let is_float = tex.op == TexOp::Lod || tex.has(TexSrc::Comparator);
        let is_number = result.is_numeric() && result.bits() >= if is_float { 16 } else { 8 };
        expect_kind(self.module, "the result", is_number, "numbers", result)?;
        let code = u32::from(tex.is_sparse);
        ensure!(
            widths.contains(&(result.components() - code)),
            "the result must have {} components, but is {result}",
            widths[widths.len() - 1] + code
        );
        Ok(())
    }
}

fn fields(tex: &Tex) -> Check {
    use TexOp::*;
    ensure!(tex.dim.info().is_some(), "{} is not a known image dimension", tex.dim);
    ensure!(is_integer(tex.texel), "the texel type must be a number");
    ensure!(is_known(tex.access), "an access flag is not known");
    ensure!(Scope(tex.scope).info().is_some(), "{} is not a known scope", tex.scope);
    ensure!(tex.is_shadow || !tex.has(TexSrc::Comparator), "only a shadow takes a comparator");
    let reads_texels = matches!(tex.op, Tex | Txb | Txl | Txd | Txf | TxfMs | Tg4 | ImageLoad);
    ensure!(reads_texels || !tex.is_sparse, "only an operation that reads texels can be sparse");
    ensure!(tex.component < 4, "a texel has only components 0 to 3");
    ensure!(
        tex.op == Tg4 || tex.component == 0 && tex.gather_offsets.is_none(),
        "only tg4 has a component and gather offsets"
    );
    Ok(())
}

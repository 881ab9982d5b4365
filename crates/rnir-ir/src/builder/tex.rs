//! Building texture and image instructions.

use smallvec::SmallVec;

use super::{Arg, Builder};
use crate::spv::Dim;
use crate::{BaseType, Flags, ImageType, Op, Tex, TexOp, TexSrc, Type, Value};

type TexSources = SmallVec<[(TexSrc, Value); 8]>;

/// Textures and images. Each is given as a variable, another address, or a handle.
impl Builder<'_> {
    /// A texture instruction whose `Texture` source supplies the dimensions and the texel type.
    ///
    /// The sources may come in any order, and refine the operation: `tex` with a level is `txl`,
    /// with gradients `txd` and else with a bias `txb`, and `txf` with a sample's index is
    /// `txf_ms`. `txf` and `txs` read level 0 unless they are told another, where images have
    /// levels. A comparator makes the result a scalar, except of `tg4`.
    ///
    /// # Panics
    /// If a source is missing, repeated or of the wrong shape.
    #[track_caller]
    pub fn tex(&mut self, op: TexOp, sources: &[(TexSrc, Value)]) -> Value {
        let texture = sources.iter().find(|&&(role, _)| role == TexSrc::Texture);
        let image = self.image_behind(texture.expect("expected a texture source").1);
        let has = |wanted| sources.iter().any(|&(role, _)| role == wanted);
        let op = match op {
            TexOp::Tex if has(TexSrc::Lod) => TexOp::Txl,
            TexOp::Tex if has(TexSrc::Ddx) => TexOp::Txd,
            TexOp::Tex if has(TexSrc::Bias) => TexOp::Txb,
            TexOp::Txf if has(TexSrc::MsIndex) => TexOp::TxfMs,
            op => op,
        };
        assert!(
            has(TexSrc::MsIndex) == image.multisampled
                || !matches!(op, TexOp::Txf | TexOp::TxfMs | TexOp::ImageLoad | TexOp::ImageStore),
            "expected an ms_index source for a multisampled image, and for no other"
        );
        let mut sources = TexSources::from_slice(sources);
        let has_levels = matches!(image.dim, Dim::D1 | Dim::D2 | Dim::D3 | Dim::CUBE)
            && !image.multisampled
            && !image.storage;
        if matches!(op, TexOp::Txf | TexOp::Txs) && has_levels && !has(TexSrc::Lod) {
            sources.push((TexSrc::Lod, self.imm(0)));
        }
        let mut tex = Tex::new(op, &image);
        tex.is_shadow = has(TexSrc::Comparator);
        self.tex_with(tex, &sources)
    }

    /// A texture instruction with exactly these fields and sources, in any order.
    ///
    /// # Panics
    /// If a source is missing, repeated or of the wrong shape.
    #[track_caller]
    pub fn tex_with(&mut self, mut tex: Tex, sources: &[(TexSrc, Value)]) -> Value {
        let mut sources = TexSources::from_slice(sources);
        sources.sort_by_key(|&(role, _)| role);
        tex.set_sources(sources.iter().map(|&(role, _)| role));
        assert!(tex.sources().count() == sources.len(), "expected each texture source only once");
        self.check_tex(&tex, &sources);
        let args: SmallVec<[Value; 8]> = sources.iter().map(|&(_, value)| value).collect();
        let op = Op::Tex(self.module.intern_tex(tex));
        self.emit(op, result_type(&tex), Flags::empty(), &args)
    }

    /// The sources of a texture instruction, to edit and give to [`tex_with`](Self::tex_with).
    /// Other values have none.
    pub fn tex_sources(&self, inst: Value) -> Vec<(TexSrc, Value)> {
        let Op::Tex(id) = self.op(inst) else { return Vec::new() };
        self.module.tex(id).sources().zip(self.args(inst)).collect()
    }

    /// Samples a texture at the implicit level of detail.
    #[track_caller]
    pub fn sample(&mut self, texture: impl Into<Value>, coord: impl Into<Arg>) -> Value {
        self.tex_of(TexOp::Tex, texture.into(), [(TexSrc::Coord, coord.into())])
    }

    /// Samples a texture at a level of detail.
    #[track_caller]
    pub fn sample_lod(
        &mut self,
        texture: impl Into<Value>,
        coord: impl Into<Arg>,
        lod: impl Into<Arg>,
    ) -> Value {
        let lod = self.imm_as(Type::F32, lod).into();
        self.tex_of(TexOp::Txl, texture.into(), [(TexSrc::Coord, coord.into()), (TexSrc::Lod, lod)])
    }

    /// Fetches a texel of level 0, at integer coordinates.
    #[track_caller]
    pub fn fetch(&mut self, texture: impl Into<Value>, coord: impl Into<Arg>) -> Value {
        self.tex_of(TexOp::Txf, texture.into(), [(TexSrc::Coord, coord.into())])
    }

    /// The size of level 0 of a texture or image, and then its layers if it is an array.
    #[track_caller]
    pub fn texture_size(&mut self, texture: impl Into<Value>) -> Value {
        self.tex_of(TexOp::Txs, texture.into(), [])
    }

    /// Reads a storage image or a subpass input.
    #[track_caller]
    pub fn image_load(&mut self, image: impl Into<Value>, coord: impl Into<Arg>) -> Value {
        self.tex_of(TexOp::ImageLoad, image.into(), [(TexSrc::Coord, coord.into())])
    }

    /// Writes a storage image, and returns the instruction.
    #[track_caller]
    pub fn image_store(
        &mut self,
        image: impl Into<Value>,
        coord: impl Into<Arg>,
        texel: impl Into<Arg>,
    ) -> Value {
        let sources = [(TexSrc::Coord, coord.into()), (TexSrc::Texel, texel.into())];
        self.tex_of(TexOp::ImageStore, image.into(), sources)
    }

    #[track_caller]
    fn tex_of<const N: usize>(
        &mut self,
        op: TexOp,
        texture: Value,
        args: [(TexSrc, Arg); N],
    ) -> Value {
        let mut sources = TexSources::from_slice(&[(TexSrc::Texture, texture)]);
        for (role, arg) in args {
            sources.push((role, self.imm(arg)));
        }
        self.tex(op, &sources)
    }

    #[track_caller]
    fn image_behind(&self, texture: Value) -> ImageType {
        let found = self.ty(texture);
        let Some(image) = self.module.image_of(found) else {
            panic!("expected an image or the address of one, found a {}", self.type_text(found))
        };
        image
    }

    #[track_caller]
    fn check_tex(&self, tex: &Tex, sources: &[(TexSrc, Value)]) {
        let name = tex.op.name();
        for [one, other] in
            [[TexSrc::Texture, TexSrc::TextureOffset], [TexSrc::Sampler, TexSrc::SamplerOffset]]
        {
            let (both, one) = (tex.has(one) && tex.has(other), one.name());
            assert!(!both, "expected one form of {one}, found a deref or handle and an offset");
        }
        let required: &[TexSrc] = match tex.op {
            TexOp::Txs | TexOp::QueryLevels | TexOp::TextureSamples => &[],
            TexOp::Txb => &[TexSrc::Coord, TexSrc::Bias],
            TexOp::Txl => &[TexSrc::Coord, TexSrc::Lod],
            TexOp::Txd => &[TexSrc::Coord, TexSrc::Ddx, TexSrc::Ddy],
            TexOp::TxfMs => &[TexSrc::Coord, TexSrc::MsIndex],
            TexOp::ImageStore => &[TexSrc::Coord, TexSrc::Texel],
            _ => &[TexSrc::Coord],
        };
        for &role in required {
            assert!(tex.has(role), "expected a {} source for {name}", role.name());
        }
        for &(role, value) in sources {
            let found = self.ty(value);
            let is_float = match role {
                TexSrc::Texel => tex.texel.base() == BaseType::Float,
                _ => tex.takes_float(role),
            };
            if is_float {
                self.expect_floats(self.whole(value));
            }
            let width = match role {
                TexSrc::Texture | TexSrc::Sampler | TexSrc::Texel => continue,
                TexSrc::Coord => tex.coord_components(),
                TexSrc::Ddx | TexSrc::Ddy | TexSrc::Offset => tex.dimensions(),
                _ => 1,
            };
            assert!(
                found.is_numeric() && found.components() == width,
                "expected {width} components as the {} of {name}, found a {}",
                role.name(),
                self.type_text(found)
            );
        }
    }
}

fn result_type(tex: &Tex) -> Type {
    match tex.op {
        TexOp::ImageStore => Type::VOID,
        TexOp::Txs => Type::I32.with_components(tex.size_components()),
        TexOp::QueryLevels | TexOp::TextureSamples => Type::I32,
        TexOp::Lod => Type::VEC2,
        TexOp::SamplesIdentical => Type::BOOL,
        _ => {
            let texels = if tex.is_shadow && tex.op != TexOp::Tg4 { 1 } else { 4 };
            tex.texel.with_components(texels + u32::from(tex.is_sparse))
        }
    }
}

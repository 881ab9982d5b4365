//! The built-in functions of textures and images. There are thousands of overloads, but the type of
//! the first argument leaves only a few, which are worked out from it.

use rnir_ir::{TexOp, Type};
use smallvec::SmallVec;

use super::pipeline::{ADD, AND, EXCHANGE, MAX, MIN, OR, XOR};
use super::{Atomic, Operation, PrecisionRule, Signature};
use crate::dialect::{NEVER, Need, ext, stages};
use crate::qualifiers::Precision;
use crate::tree::Direction;
use crate::types::{Dimension, Image, ImageKind, Texel, Ty};

/// What an argument after the image is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The coordinates, and then the depth to compare with, unless that is an argument of its own.
    Coordinates,
    /// As `Coordinates`, with a last component that the others are divided by.
    Projective,
    Depth,
    Bias,
    Lod,
    Ddx,
    Ddy,
    Offset,
    /// An array with an offset for each gathered texel.
    Offsets,
    Sample,
    MinLod,
    Component,
    Texel,
    /// Where a sparse operation writes its texel.
    SparseTexel,
}

/// The roles of a call's arguments after the image.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roles([Option<Role>; 8]);

impl Roles {
    pub fn iter(self) -> impl Iterator<Item = Role> {
        self.0.into_iter().flatten()
    }
}

/// A set of the words in a function's name.
type Words = u8;

const PLAIN: Words = 0;
const PROJ: Words = 1 << 0;
const LOD: Words = 1 << 1;
const GRAD: Words = 1 << 2;
const OFFSET: Words = 1 << 3;
const OFFSETS: Words = 1 << 4;
const CLAMP: Words = 1 << 5;
const SPARSE: Words = 1 << 6;

#[derive(Clone, Copy)]
pub enum Form {
    Sample(Words),
    Fetch(Words),
    Gather(Words),
    /// A question about a texture.
    Query(TexOp),
    ImageQuery(TexOp),
    Load(Words),
    Store,
    Atomic(Atomic),
    SubpassLoad,
}

table! { NAMES, find, Form;
    "texture" => Form::Sample(PLAIN);
    "textureProj" => Form::Sample(PROJ);
    "textureLod" => Form::Sample(LOD);
    "textureGrad" => Form::Sample(GRAD);
    "textureOffset" => Form::Sample(OFFSET);
    "textureProjLod" => Form::Sample(PROJ | LOD);
    "textureProjGrad" => Form::Sample(PROJ | GRAD);
    "textureProjOffset" => Form::Sample(PROJ | OFFSET);
    "textureLodOffset" => Form::Sample(LOD | OFFSET);
    "textureGradOffset" => Form::Sample(GRAD | OFFSET);
    "textureProjLodOffset" => Form::Sample(PROJ | LOD | OFFSET);
    "textureProjGradOffset" => Form::Sample(PROJ | GRAD | OFFSET);
    "textureClampARB" => Form::Sample(CLAMP);
    "textureOffsetClampARB" => Form::Sample(OFFSET | CLAMP);
    "textureGradClampARB" => Form::Sample(GRAD | CLAMP);
    "textureGradOffsetClampARB" => Form::Sample(GRAD | OFFSET | CLAMP);
    "sparseTextureARB" => Form::Sample(SPARSE);
    "sparseTextureLodARB" => Form::Sample(SPARSE | LOD);
    "sparseTextureGradARB" => Form::Sample(SPARSE | GRAD);
    "sparseTextureOffsetARB" => Form::Sample(SPARSE | OFFSET);
    "sparseTextureLodOffsetARB" => Form::Sample(SPARSE | LOD | OFFSET);
    "sparseTextureGradOffsetARB" => Form::Sample(SPARSE | GRAD | OFFSET);
    "sparseTextureClampARB" => Form::Sample(SPARSE | CLAMP);
    "sparseTextureOffsetClampARB" => Form::Sample(SPARSE | OFFSET | CLAMP);
    "sparseTextureGradClampARB" => Form::Sample(SPARSE | GRAD | CLAMP);
    "sparseTextureGradOffsetClampARB" => Form::Sample(SPARSE | GRAD | OFFSET | CLAMP);
    "texelFetch" => Form::Fetch(PLAIN);
    "texelFetchOffset" => Form::Fetch(OFFSET);
    "sparseTexelFetchARB" => Form::Fetch(SPARSE);
    "sparseTexelFetchOffsetARB" => Form::Fetch(SPARSE | OFFSET);
    "textureGather" => Form::Gather(PLAIN);
    "textureGatherOffset" => Form::Gather(OFFSET);
    "textureGatherOffsets" => Form::Gather(OFFSETS);
    "sparseTextureGatherARB" => Form::Gather(SPARSE);
    "sparseTextureGatherOffsetARB" => Form::Gather(SPARSE | OFFSET);
    "sparseTextureGatherOffsetsARB" => Form::Gather(SPARSE | OFFSETS);
    "textureSize" => Form::Query(TexOp::Txs);
    "textureQueryLod" | "textureQueryLOD" => Form::Query(TexOp::Lod);
    "textureQueryLevels" => Form::Query(TexOp::QueryLevels);
    "textureSamples" => Form::Query(TexOp::TextureSamples);
    "imageSize" => Form::ImageQuery(TexOp::Txs);
    "imageSamples" => Form::ImageQuery(TexOp::TextureSamples);
    "imageLoad" => Form::Load(PLAIN);
    "sparseImageLoadARB" => Form::Load(SPARSE);
    "imageStore" => Form::Store;
    "imageAtomicAdd" => Form::Atomic(ADD);
    "imageAtomicMin" => Form::Atomic(MIN);
    "imageAtomicMax" => Form::Atomic(MAX);
    "imageAtomicAnd" => Form::Atomic(AND);
    "imageAtomicOr" => Form::Atomic(OR);
    "imageAtomicXor" => Form::Atomic(XOR);
    "imageAtomicExchange" => Form::Atomic(EXCHANGE);
    "imageAtomicCompSwap" => Form::Atomic(Atomic::CompareSwap);
    "imageAtomicLoad" => Form::Atomic(Atomic::Load);
    "imageAtomicStore" => Form::Atomic(Atomic::Store);
    "subpassLoad" => Form::SubpassLoad;
}

/// One overload while its parameters are added.
#[derive(Clone)]
struct Draft {
    image: Image,
    op: TexOp,
    parameters: SmallVec<[(Role, Ty); 8]>,
    result: Ty,
    need: Need,
}

fn floats(components: u32) -> Ty {
    Type::F32.with_components(components).into()
}

fn ints(components: u32) -> Ty {
    Type::I32.with_components(components).into()
}

impl Draft {
    fn new(image: Image, op: TexOp, words: Words) -> Self {
        let gives_one = image.is_shadow && op != TexOp::Tg4;
        let result = image.texel.ty().with_components(if gives_one { 1 } else { 4 }).into();
        let need = match (words & CLAMP != 0, words & SPARSE != 0) {
            (true, _) => Need::extension(ext::ARB_sparse_texture_clamp),
            (_, true) => Need::extension(ext::ARB_sparse_texture2),
            _ => Need::NOTHING,
        };
        Self { image, op, parameters: SmallVec::new(), result, need }
    }

    fn with(self, role: Role, ty: Ty) -> Self {
        self.with_if(true, role, ty)
    }

    fn with_if(mut self, condition: bool, role: Role, ty: Ty) -> Self {
        self.parameters.extend(condition.then_some((role, ty)));
        self
    }

    /// Adds the integer coordinates of a texel, and its sample.
    fn at_texel(self) -> Self {
        let image = self.image;
        let has_coordinates = image.kind != ImageKind::Subpass;
        (self.with_if(has_coordinates, Role::Coordinates, ints(image.coordinates()))).with_if(
            image.is_multisampled,
            Role::Sample,
            Ty::INT,
        )
    }

    /// Adds the parameters that end most functions. A sparse one gives a code, and writes its texel.
    fn ending(self, words: Words) -> Self {
        let (axes, texel) = (self.image.dimension.axes(), self.result);
        let result = if words & SPARSE != 0 { Ty::INT } else { texel };
        (Self { result, ..self }.with_if(words & OFFSET != 0, Role::Offset, ints(axes)))
            .with_if(words & CLAMP != 0, Role::MinLod, Ty::FLOAT)
            .with_if(words & SPARSE != 0, Role::SparseTexel, texel)
    }

    fn finish(self) -> Signature {
        let mut roles = Roles::default();
        let mut parameters = SmallVec::from_slice(&[(Ty::Image(self.image), Direction::In)]);
        for (slot, &(role, ty)) in roles.0.iter_mut().zip(&self.parameters) {
            *slot = Some(role);
            let is_output = role == Role::SparseTexel;
            parameters.push((ty, if is_output { Direction::Out } else { Direction::In }));
        }
        let precision = match self.op {
            TexOp::Txs => PrecisionRule::InEs(Precision::High),
            TexOp::Lod | TexOp::QueryLevels | TexOp::TextureSamples => PrecisionRule::Highest(2),
            _ => PrecisionRule::Image,
        };
        let operation = Operation::Texture(self.op, roles);
        Signature { parameters, result: self.result, operation, need: self.need, precision }
    }
}

impl Form {
    /// The overloads for an image. An array of offsets has the type that `arguments` give it, for
    /// the checker to look at.
    pub fn signatures(self, image: Image, arguments: &[Ty]) -> Vec<Signature> {
        use ImageKind::{Combined, Storage, Subpass, Texture};
        let (Self::Sample(words) | Self::Fetch(words) | Self::Gather(words) | Self::Load(words)) =
            self
        else {
            return self.others(image);
        };
        let dimension = image.dimension;
        let is_impossible = words & (OFFSET | OFFSETS | PROJ) != 0
            && (matches!(dimension, Dimension::Cube | Dimension::Buffer) || image.is_multisampled)
            || words & SPARSE != 0 && matches!(dimension, Dimension::D1 | Dimension::Buffer);
        let drafts = match (self, image.kind) {
            _ if is_impossible => Vec::new(),
            (Self::Sample(_), Combined) => sample(image, words),
            (Self::Gather(_), Combined) => gather(image, words, arguments),
            (Self::Fetch(_), Combined | Texture)
                if !image.is_shadow && dimension != Dimension::Cube =>
            {
                let draft = Draft::new(image, TexOp::Txf, words).at_texel();
                vec![draft.with_if(image.has_levels(), Role::Lod, Ty::INT).ending(words)]
            }
            (Self::Load(_), Storage) => {
                vec![Draft::new(image, TexOp::ImageLoad, words).at_texel().ending(words)]
            }
            (_, Combined | Texture | Storage | Subpass) => Vec::new(),
        };
        drafts.into_iter().map(Draft::finish).collect()
    }

    fn others(self, image: Image) -> Vec<Signature> {
        use ImageKind::{Combined, Storage, Subpass, Texture};
        let draft = match (self, image.kind) {
            (Self::Query(op), Combined | Texture) | (Self::ImageQuery(op), Storage) => {
                query(image, op)
            }
            (Self::Store, Storage) => {
                let draft = Draft::new(image, TexOp::ImageStore, PLAIN).at_texel();
                let texel = draft.result;
                Some(Draft { result: Ty::Void, ..draft.with(Role::Texel, texel) })
            }
            (Self::SubpassLoad, Subpass) => {
                let draft = Draft::new(image, TexOp::ImageLoad, PLAIN).at_texel();
                Some(Draft { need: Need::stage(stages::FRAGMENT), ..draft })
            }
            (Self::Atomic(atomic), Storage) => return atomics(image, atomic),
            _ => None,
        };
        draft.into_iter().map(Draft::finish).collect()
    }
}

fn sample(image: Image, words: Words) -> Vec<Draft> {
    let (axes, has_levels) = (image.dimension.axes(), image.has_levels());
    let is_projective = words & PROJ != 0;
    if !has_levels && (image.dimension != Dimension::Rect || words & (LOD | CLAMP) != 0)
        || is_projective && image.is_arrayed
    {
        return Vec::new();
    }
    // The depth is never before the third component.
    let count = if image.is_shadow { image.coordinates().max(2) + 1 } else { image.coordinates() };
    let widths: &[u32] = match (is_projective, count) {
        (true, ..3) => &[count + 1, 4],
        (true, _) => &[4],
        (false, _) => &[count.min(4)],
    };
    let shadow_lod = Need::extension(ext::EXT_texture_shadow_lod);
    let mut drafts = Vec::new();
    for &width in widths {
        let role = if is_projective { Role::Projective } else { Role::Coordinates };
        let mut draft = (Draft::new(image, TexOp::Tex, words).with(role, floats(width)))
            .with_if(count > 4, Role::Depth, Ty::FLOAT)
            .with_if(words & LOD != 0, Role::Lod, Ty::FLOAT)
            .with_if(words & GRAD != 0, Role::Ddx, floats(axes))
            .with_if(words & GRAD != 0, Role::Ddy, floats(axes))
            .ending(words);
        if words & LOD != 0 && image.is_shadow && count > 3 {
            draft.need = shadow_lod;
        }
        if words == OFFSET && image.is_shadow && count > 3 {
            draft.need = Need::DESKTOP.or(ext::EXT_texture_shadow_lod);
        }
        if words & (LOD | GRAD) == 0 && has_levels {
            let is_layered_shadow = image.is_shadow && image.is_arrayed && axes > 1;
            let need =
                if is_layered_shadow && words & CLAMP == 0 { shadow_lod } else { draft.need };
            let need = need.within(stages::FRAGMENT | stages::WORKGROUP);
            drafts.push(Draft { need, ..draft.clone() }.with(Role::Bias, Ty::FLOAT));
        }
        drafts.push(draft);
    }
    drafts
}

fn gather(image: Image, words: Words, arguments: &[Ty]) -> Vec<Draft> {
    let is_flat = matches!(image.dimension, Dimension::D2 | Dimension::Rect | Dimension::Cube);
    if !is_flat || image.is_multisampled {
        return Vec::new();
    }
    let offsets = arguments.get(2 + usize::from(image.is_shadow)).copied().unwrap_or(ints(2));
    let mut draft = Draft::new(image, TexOp::Tg4, words)
        .with(Role::Coordinates, floats(image.coordinates()))
        .with_if(image.is_shadow, Role::Depth, Ty::FLOAT)
        .with_if(words & OFFSETS != 0, Role::Offsets, offsets)
        .ending(words);
    draft.need = match words {
        OFFSETS => Need::GPU_SHADER5,
        PLAIN | OFFSET => Need::version(400, 0).or(ext::ARB_texture_gather | ext::ARB_gpu_shader5),
        _ => draft.need,
    };
    let of_component = (!image.is_shadow).then(|| draft.clone().with(Role::Component, Ty::INT));
    [draft].into_iter().chain(of_component).collect()
}

fn query(image: Image, op: TexOp) -> Option<Draft> {
    let (draft, axes) = (Draft::new(image, op, PLAIN), image.dimension.axes());
    match op {
        TexOp::Txs => {
            let sides = if image.dimension == Dimension::Cube { 2 } else { axes };
            let result = ints(sides + u32::from(image.is_arrayed));
            Some(Draft { result, ..draft.with_if(image.has_levels(), Role::Lod, Ty::INT) })
        }
        TexOp::Lod if image.has_levels() && image.kind == ImageKind::Combined => {
            let need = Need::version(400, NEVER).within(stages::FRAGMENT | stages::WORKGROUP);
            Some(Draft { result: floats(2), need, ..draft.with(Role::Coordinates, floats(axes)) })
        }
        TexOp::QueryLevels if image.has_levels() => {
            Some(Draft { result: Ty::INT, need: Need::version(430, NEVER), ..draft })
        }
        TexOp::TextureSamples if image.is_multisampled => {
            Some(Draft { result: Ty::INT, need: Need::version(450, NEVER), ..draft })
        }
        _ => None,
    }
}

fn atomics(image: Image, atomic: Atomic) -> Vec<Signature> {
    use rnir_ir::AtomicOp::{Exchange, Fadd};
    let takes_floats = match atomic {
        Atomic::Combine(ops) => matches!(ops.0[0], Fadd | Exchange),
        Atomic::Load | Atomic::Store => true,
        Atomic::CompareSwap => false,
    };
    if image.texel == Texel::Float && !takes_floats {
        return Vec::new();
    }
    let data = Ty::Number(image.texel.ty());
    let mut plain = Draft::new(image, TexOp::ImageLoad, PLAIN).at_texel().finish();
    plain.parameters.extend((0..atomic.data_count()).map(|_| (data, Direction::In)));
    plain.result = if matches!(atomic, Atomic::Store) { Ty::Void } else { data };
    plain.operation = Operation::Atomic(atomic);
    plain.need = Need::version(420, 320).or(ext::OES_shader_image_atomic);
    plain.precision = PrecisionRule::InEs(Precision::High);

    let mut scoped = Signature { need: Need::MEMORY_SCOPES, ..plain.clone() };
    let count = if matches!(atomic, Atomic::CompareSwap) { 5 } else { 3 };
    scoped.parameters.extend((0..count).map(|_| (Ty::INT, Direction::In)));
    if matches!(atomic, Atomic::Load | Atomic::Store) { vec![scoped] } else { vec![plain, scoped] }
}

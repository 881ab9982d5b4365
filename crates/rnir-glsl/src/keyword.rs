//! The keywords, among them the names of the built-in types.

use rnir_ir::{BaseType, Type};

use crate::dialect::{NEVER, Need, ext};
use crate::qualifiers::{Marks, Precision, Storage};
use crate::types::{Dimension, Image, ImageKind, Texel, Ty};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keyword {
    Type(Ty),
    Storage(Storage),
    Mark(Marks),
    Precision(Precision),
    /// The old word for a vertex shader's input.
    Attribute,
    /// The old word for what passes from a vertex to a fragment shader.
    Varying,
    Layout,
    Struct,
    CooperativeMatrix,
    /// The word `precision`.
    DefaultPrecision,
    Bool(bool),
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Break,
    Continue,
    Return,
    Discard,
    Demote,
    TerminateInvocation,
    TerminateRay,
    IgnoreIntersection,
    /// A word that means nothing and cannot be a name.
    Reserved,
}

/// What a word is as a keyword. In a shader that lacks what it needs, it is an ordinary name.
pub fn keyword(word: &str) -> Option<(Keyword, Need)> {
    use Keyword as K;
    const MEMORY: Need = Need::version(420, 310);
    const RAYS: Need = Need::RAY_TRACING;
    let always = |keyword| (keyword, Need::NOTHING);
    Some(match word {
        "void" => always(K::Type(Ty::Void)),
        "true" => always(K::Bool(true)),
        "false" => always(K::Bool(false)),
        "if" => always(K::If),
        "else" => always(K::Else),
        "switch" => always(K::Switch),
        "case" => always(K::Case),
        "default" => always(K::Default),
        "while" => always(K::While),
        "do" => always(K::Do),
        "for" => always(K::For),
        "break" => always(K::Break),
        "continue" => always(K::Continue),
        "return" => always(K::Return),
        "discard" => always(K::Discard),
        "demote" => (K::Demote, Need::extension(ext::EXT_demote_to_helper_invocation)),
        "terminateInvocation" => {
            (K::TerminateInvocation, Need::extension(ext::EXT_terminate_invocation))
        }
        "terminateRayEXT" => (K::TerminateRay, RAYS),
        "ignoreIntersectionEXT" => (K::IgnoreIntersection, RAYS),
        "struct" => always(K::Struct),
        "layout" => always(K::Layout),
        "precision" => always(K::DefaultPrecision),
        "lowp" => always(K::Precision(Precision::Low)),
        "mediump" => always(K::Precision(Precision::Medium)),
        "highp" => always(K::Precision(Precision::High)),

        "in" => always(K::Storage(Storage::In)),
        "out" => always(K::Storage(Storage::Out)),
        "inout" => always(K::Storage(Storage::InOut)),
        "uniform" => always(K::Storage(Storage::Uniform)),
        "buffer" => (K::Storage(Storage::Buffer), Need::version(430, 310)),
        "shared" => always(K::Storage(Storage::Shared)),
        "attribute" => always(K::Attribute),
        "varying" => always(K::Varying),
        "rayPayloadEXT" => (K::Storage(Storage::RayPayload), RAYS),
        "rayPayloadInEXT" => (K::Storage(Storage::RayPayloadIn), RAYS),
        "hitAttributeEXT" => (K::Storage(Storage::HitAttribute), RAYS),
        "callableDataEXT" => (K::Storage(Storage::CallableData), RAYS),
        "callableDataInEXT" => (K::Storage(Storage::CallableDataIn), RAYS),
        "taskPayloadSharedEXT" => (K::Storage(Storage::TaskPayload), Need::MESH),

        "const" => always(K::Mark(Marks::CONST)),
        "flat" => always(K::Mark(Marks::FLAT)),
        "smooth" => always(K::Mark(Marks::SMOOTH)),
        "noperspective" => (K::Mark(Marks::NO_PERSPECTIVE), Need::DESKTOP),
        "centroid" => always(K::Mark(Marks::CENTROID)),
        "sample" => {
            let any = ext::OES_shader_multisample_interpolation | ext::ARB_gpu_shader5;
            (K::Mark(Marks::SAMPLE), Need::version(400, 320).or(any))
        }
        "patch" => {
            (K::Mark(Marks::PATCH), Need::version(400, 320).or(ext::EXT_tessellation_shader))
        }
        "invariant" => always(K::Mark(Marks::INVARIANT)),
        "precise" => (K::Mark(Marks::PRECISE), Need::GPU_SHADER5),
        "coherent" => (K::Mark(Marks::COHERENT), MEMORY),
        "volatile" => (K::Mark(Marks::VOLATILE), MEMORY),
        "restrict" => (K::Mark(Marks::RESTRICT), MEMORY),
        "readonly" => (K::Mark(Marks::READ_ONLY), MEMORY),
        "writeonly" => (K::Mark(Marks::WRITE_ONLY), MEMORY),
        "devicecoherent" => (K::Mark(Marks::DEVICE_COHERENT), Need::MEMORY_SCOPES),
        "queuefamilycoherent" => (K::Mark(Marks::QUEUE_FAMILY_COHERENT), Need::MEMORY_SCOPES),
        "workgroupcoherent" => (K::Mark(Marks::WORKGROUP_COHERENT), Need::MEMORY_SCOPES),
        "subgroupcoherent" => (K::Mark(Marks::SUBGROUP_COHERENT), Need::MEMORY_SCOPES),
        "shadercallcoherent" => (K::Mark(Marks::SHADER_CALL_COHERENT), RAYS),
        "nonprivate" => (K::Mark(Marks::NON_PRIVATE), Need::MEMORY_SCOPES),
        "nonuniformEXT" => {
            (K::Mark(Marks::NON_UNIFORM), Need::extension(ext::EXT_nonuniform_qualifier))
        }
        "perprimitiveEXT" => (K::Mark(Marks::PER_PRIMITIVE), Need::MESH),
        "pervertexEXT" => {
            (K::Mark(Marks::PER_VERTEX), Need::extension(ext::EXT_fragment_shader_barycentric))
        }

        "sampler" => always(K::Type(Ty::Sampler { is_shadow: false })),
        "samplerShadow" => always(K::Type(Ty::Sampler { is_shadow: true })),
        "accelerationStructureEXT" => {
            (K::Type(Ty::AccelerationStructure), RAYS.or(ext::EXT_ray_query))
        }
        "rayQueryEXT" => (K::Type(Ty::RayQuery), Need::extension(ext::EXT_ray_query)),
        "coopmat" => (K::CooperativeMatrix, Need::extension(ext::KHR_cooperative_matrix)),

        "resource" => (K::Reserved, Need::version(420, 0)),
        "subroutine" | "atomic_uint" => (K::Reserved, Need::version(400, 0)),
        "common" | "partition" | "active" | "asm" | "class" | "union" | "enum" | "typedef"
        | "template" | "this" | "goto" | "inline" | "noinline" | "public" | "static" | "extern"
        | "external" | "interface" | "long" | "short" | "half" | "fixed" | "unsigned"
        | "superp" | "input" | "output" | "hvec2" | "hvec3" | "hvec4" | "fvec2" | "fvec3"
        | "fvec4" | "sampler3DRect" | "filter" | "sizeof" | "cast" | "namespace" | "using" => {
            always(K::Reserved)
        }
        _ => {
            let number = number_type(word).map(|(ty, need)| (Ty::Number(ty), need));
            let (ty, need) = number.or_else(|| image_type(word))?;
            (K::Type(ty), need)
        }
    })
}

/// The keywords that are worth suggesting for a misspelled name.
#[rustfmt::skip]
pub const COMMON_KEYWORDS: &[&str] = &[
    "void", "bool", "int", "uint", "float", "double", "vec2", "vec3", "vec4", "ivec2", "ivec3",
    "ivec4", "uvec2", "uvec3", "uvec4", "mat2", "mat3", "mat4", "sampler2D", "sampler3D",
    "samplerCube", "sampler2DArray", "sampler2DShadow", "texture2D", "image2D", "true", "false",
    "return", "discard", "break", "continue", "uniform", "buffer", "layout", "const", "struct",
];

const fn scalar(base: BaseType, bits: u32) -> Type {
    Type::scalar(base, bits)
}

/// Each scalar type: its name, what the names of its vectors and matrices start with, and what
/// naming it needs. The first row of a type is how messages spell it.
pub const SCALARS: [(&str, &str, Type, Need); 16] = {
    use BaseType::{Int, Uint};
    let (storage8, storage16) = (ext::EXT_shader_8bit_storage, ext::EXT_shader_16bit_storage);
    [
        ("float", "", Type::F32, Need::NOTHING),
        ("int", "i", Type::I32, Need::NOTHING),
        ("uint", "u", Type::U32, Need::NOTHING),
        ("bool", "b", Type::BOOL, Need::NOTHING),
        ("double", "d", Type::F64, Need::DOUBLE),
        ("float16_t", "f16", Type::F16, Need::FLOAT16.or(storage16)),
        ("float32_t", "f32", Type::F32, Need::FLOAT32),
        ("float64_t", "f64", Type::F64, Need::FLOAT64),
        ("int8_t", "i8", scalar(Int, 8), Need::INT8.or(storage8)),
        ("uint8_t", "u8", scalar(Uint, 8), Need::INT8.or(storage8)),
        ("int16_t", "i16", scalar(Int, 16), Need::INT16.or(storage16)),
        ("uint16_t", "u16", scalar(Uint, 16), Need::INT16.or(storage16)),
        ("int32_t", "i32", Type::I32, Need::INT32),
        ("uint32_t", "u32", Type::U32, Need::INT32),
        ("int64_t", "i64", scalar(Int, 64), Need::INT64),
        ("uint64_t", "u64", Type::U64, Need::INT64),
    ]
};

fn number_type(word: &str) -> Option<(Type, Need)> {
    let count = |digit: u8| u32::from(digit - b'0');
    let (prefix, rows, columns) = match *word.as_bytes() {
        [ref prefix @ .., b'v', b'e', b'c', n @ b'2'..=b'4'] => (prefix, count(n), 0),
        [ref prefix @ .., b'm', b'a', b't', n @ b'2'..=b'4'] => (prefix, count(n), count(n)),
        [ref prefix @ .., b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (prefix, count(rows), count(columns))
        }
        [b'b' | b'd' | b'f' | b'i' | b'u', .., b'e' | b'l' | b't'] => {
            return SCALARS.iter().find(|row| row.0 == word).map(|row| (row.2, row.3));
        }
        _ => return None,
    };
    let &(_, _, scalar, need) = SCALARS.iter().find(|row| row.1.as_bytes() == prefix)?;
    let column = scalar.with_components(rows);
    match columns {
        0 => Some((column, need)),
        _ if scalar == Type::F16 => Some((Type::matrix(column, columns), Need::FLOAT16)),
        _ => Some((Type::try_matrix(column, columns)?, need)),
    }
}

fn image_type(word: &str) -> Option<(Ty, Need)> {
    use Dimension::*;
    if !matches!(word.as_bytes(), [b'i' | b's' | b't' | b'u', _, _, _, _, _, _, ..]) {
        return None;
    }
    let (texel, kind, mut rest) = Texel::ALL.into_iter().find_map(|texel| {
        let word = word.strip_prefix(texel.prefix())?;
        ImageKind::ALL
            .into_iter()
            .find_map(|kind| Some((texel, kind, word.strip_prefix(kind.word())?)))
    })?;
    let mut take = |part: &str| rest.strip_prefix(part).map(|after| rest = after).is_some();
    let dimension = match kind {
        ImageKind::Subpass => Subpass,
        _ => [Rect, D1, D2, D3, Cube, Buffer].into_iter().find(|it| take(it.word()))?,
    };
    let (is_multisampled, is_arrayed, is_shadow) = (take("MS"), take("Array"), take("Shadow"));
    let may_compare = kind == ImageKind::Combined && texel == Texel::Float && !is_multisampled;
    let exists = rest.is_empty()
        && (!is_multisampled || matches!(dimension, D2 | Subpass))
        && (!is_arrayed || matches!(dimension, D1 | D2 | Cube))
        && (!is_shadow || may_compare && matches!(dimension, D1 | D2 | Cube | Rect))
        && (texel.ty().bits() == 32 || kind == ImageKind::Storage);

    let since = |desktop| if kind == ImageKind::Storage { 420 } else { desktop };
    let need = match (dimension, is_arrayed, is_multisampled) {
        _ if texel.ty().bits() == 64 => Need::extension(ext::EXT_shader_image_int64),
        (D1 | Rect, ..) => Need::version(since(0), NEVER),
        (Buffer, ..) => Need::version(since(0), 320).or(ext::EXT_texture_buffer),
        (Cube, true, _) => Need::version(since(400), 320)
            .or(ext::EXT_texture_cube_map_array | ext::ARB_texture_cube_map_array),
        (D2, _, true) if kind == ImageKind::Storage => Need::version(420, NEVER),
        (D2, _, true) => Need::version(150, if is_arrayed { 320 } else { 0 }),
        _ => Need::version(since(0), 0),
    };
    let image = Image { kind, texel, dimension, is_arrayed, is_multisampled, is_shadow };
    exists.then_some((Ty::Image(image), need))
}

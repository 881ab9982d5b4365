//! What a declaration says besides its type and its name.

use rnir_ir::BaseType::{self, Float, Int, Uint};
use rnir_ir::Packing;
use rnir_ir::spv::{ExecutionMode as Mode, ImageFormat};

use crate::dialect::{NEVER, Need, ext, stages};
use crate::token::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Storage {
    /// None is written: a local, a private global, or a parameter that is copied in.
    #[default]
    Plain,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
    RayPayload,
    RayPayloadIn,
    HitAttribute,
    CallableData,
    CallableDataIn,
    TaskPayload,
}

/// In rising order. An operation has the highest precision among its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// That of a literal, which takes on the precision of what it is used with.
    #[default]
    None,
    Low,
    Medium,
    High,
}

impl Precision {
    pub fn is_relaxed(self) -> bool {
        matches!(self, Self::Low | Self::Medium)
    }
}

bitflags::bitflags! {
    /// The qualifiers that are single words, apart from storage and precision.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        const CONST = 1 << 0;
        const FLAT = 1 << 1;
        const SMOOTH = 1 << 2;
        const NO_PERSPECTIVE = 1 << 3;
        const CENTROID = 1 << 4;
        const SAMPLE = 1 << 5;
        const PATCH = 1 << 6;
        const INVARIANT = 1 << 7;
        const PRECISE = 1 << 8;
        const COHERENT = 1 << 9;
        const DEVICE_COHERENT = 1 << 10;
        const QUEUE_FAMILY_COHERENT = 1 << 11;
        const WORKGROUP_COHERENT = 1 << 12;
        const SUBGROUP_COHERENT = 1 << 13;
        const SHADER_CALL_COHERENT = 1 << 14;
        const NON_PRIVATE = 1 << 15;
        const VOLATILE = 1 << 16;
        const RESTRICT = 1 << 17;
        const READ_ONLY = 1 << 18;
        const WRITE_ONLY = 1 << 19;
        const NON_UNIFORM = 1 << 20;
        const PER_PRIMITIVE = 1 << 21;
        const PER_VERTEX = 1 << 22;
    }
}

impl Marks {
    pub const INTERPOLATION: Self = Self::FLAT.union(Self::SMOOTH).union(Self::NO_PERSPECTIVE);
    pub const AUXILIARY: Self = Self::CENTROID.union(Self::SAMPLE).union(Self::PATCH);
    /// What only an input or output can have.
    pub const INTERFACE: Self = (Self::INTERPOLATION.union(Self::AUXILIARY))
        .union(Self::INVARIANT.union(Self::PER_PRIMITIVE).union(Self::PER_VERTEX));
    pub const COHERENCE: Self = (Self::COHERENT.union(Self::DEVICE_COHERENT))
        .union(Self::QUEUE_FAMILY_COHERENT.union(Self::WORKGROUP_COHERENT))
        .union(Self::SUBGROUP_COHERENT.union(Self::SHADER_CALL_COHERENT));
    /// What says how accesses are ordered among invocations.
    pub const ORDERING: Self = Self::COHERENCE.union(Self::NON_PRIVATE).union(Self::VOLATILE);
    pub const MEMORY: Self =
        Self::ORDERING.union(Self::RESTRICT).union(Self::READ_ONLY).union(Self::WRITE_ONLY);
}

/// What an entry of `layout(...)` sets. Words that exclude each other share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Location,
    Component,
    Index,
    Binding,
    Set,
    Offset,
    Align,
    InputAttachmentIndex,
    ConstantId,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    Stream,
    PushConstant,
    ShaderRecord,
    BufferReference,
    BufferReferenceAlign,
    /// A position in [`PACKINGS`].
    Packing,
    RowMajor,
    /// The number of an [`ImageFormat`].
    Format,
    /// The size along an axis.
    LocalSize(u8),
    LocalSizeId(u8),
    Vertices,
    MaxVertices,
    MaxPrimitives,
    Invocations,
    PrimitiveCulling,
    OriginUpperLeft,
    PixelCenterInteger,
    // The value of each key below is the number of an execution mode.
    /// As a geometry shader's input, or for a strip as its output.
    Primitive,
    /// What the checker makes of a `Primitive` on `out`.
    OutputPrimitive,
    Spacing,
    VertexOrder,
    Interlock,
    Depth,
    Derivatives,
    /// An execution mode that excludes no other.
    Alone(Mode),
}

pub const PACKINGS: [Packing; 3] = [Packing::Std140, Packing::Std430, Packing::Scalar];

#[derive(Clone, Copy, Debug)]
pub struct LayoutEntry {
    pub key: Key,
    pub value: u32,
    /// Its word.
    pub span: Span,
}

/// The entries of `layout(...)`, with each key at most once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout<'a>(pub &'a [LayoutEntry]);

impl Layout<'_> {
    pub fn entry(self, key: Key) -> Option<LayoutEntry> {
        self.0.iter().copied().find(|entry| entry.key == key)
    }

    pub fn get(self, key: Key) -> Option<u32> {
        self.entry(key).map(|entry| entry.value)
    }

    pub fn has(self, key: Key) -> bool {
        self.entry(key).is_some()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Qualifiers<'a> {
    pub storage: Storage,
    pub precision: Precision,
    pub marks: Marks,
    pub layout: Layout<'a>,
    pub span: Span,
}

/// A word of `layout(...)`: its key, its value unless the shader gives that, and what it needs.
pub type LayoutWord = (Key, Option<u32>, Need);

macro_rules! layout_words {
    ($($word:literal => $key:expr, $value:expr, $need:expr;)*) => {
        pub const LAYOUT_WORDS: &[&str] = &[$($word),*];

        /// What a word of `layout(...)` in lower case means.
        pub fn layout_word(word: &str) -> Option<LayoutWord> {
            use Key::*;
            match word {
                $($word => Some(($key, $value, $need)),)*
                _ => format(word),
            }
        }
    };
}

const ANY: Need = Need::NOTHING;
const ENHANCED: Need = Need::version(440, NEVER).or(ext::ARB_enhanced_layouts);
const FEEDBACK: Need = ENHANCED.within(stages::POSITIONING | stages::CONTROL);
const FRAGMENT: Need = Need::stage(stages::FRAGMENT);
const WORKGROUP: Need = Need::stage(stages::WORKGROUP);
const GEOMETRY: Need = Need::stage(stages::GEOMETRY);
const PRIMITIVES: Need = Need::stage(stages::GEOMETRY | stages::MESH);
const EVALUATION: Need = Need::stage(stages::EVALUATION);
const REFERENCE: Need = Need::extension(ext::EXT_buffer_reference);
const INTERLOCK: Need =
    Need::extension(ext::ARB_fragment_shader_interlock).within(stages::FRAGMENT);
const DERIVATIVES: Need =
    Need::extension(ext::KHR_compute_shader_derivatives).within(stages::WORKGROUP);
const QUADS: Need = Need::extension(ext::EXT_shader_quad_control);
const SET: Option<u32> = Some(1);

const fn mode(mode: Mode) -> Option<u32> {
    Some(mode.0)
}

layout_words! {
    "location" => Location, None, ANY;
    "component" => Component, None, ENHANCED;
    "index" => Index, None, Need::version(330, NEVER).within(stages::FRAGMENT);
    "binding" => Binding, None, Need::version(420, 310).or(ext::ARB_shading_language_420pack);
    "set" => Set, None, ANY;
    "offset" => Offset, None, ANY;
    "align" => Align, None, ANY;
    "input_attachment_index" => InputAttachmentIndex, None, ANY;
    "constant_id" => ConstantId, None, ANY;
    "xfb_buffer" => XfbBuffer, None, FEEDBACK;
    "xfb_offset" => XfbOffset, None, FEEDBACK;
    "xfb_stride" => XfbStride, None, FEEDBACK;
    "stream" => Stream, None, Need::DESKTOP.within(stages::GEOMETRY);
    "push_constant" => PushConstant, SET, ANY;
    "shaderrecordext" => ShaderRecord, SET, Need::RAY_TRACING.within(stages::RAY);
    "buffer_reference" => BufferReference, SET, REFERENCE;
    "buffer_reference_align" => BufferReferenceAlign, None, REFERENCE;
    "std140" => Packing, Some(0), ANY;
    "std430" => Packing, Some(1), Need::version(430, 310).or(ext::EXT_scalar_block_layout);
    "scalar" => Packing, Some(2), Need::extension(ext::EXT_scalar_block_layout);
    "row_major" => RowMajor, SET, ANY;
    "column_major" => RowMajor, Some(0), ANY;
    "local_size_x" => LocalSize(0), None, WORKGROUP;
    "local_size_y" => LocalSize(1), None, WORKGROUP;
    "local_size_z" => LocalSize(2), None, WORKGROUP;
    "local_size_x_id" => LocalSizeId(0), None, WORKGROUP;
    "local_size_y_id" => LocalSizeId(1), None, WORKGROUP;
    "local_size_z_id" => LocalSizeId(2), None, WORKGROUP;
    "vertices" => Vertices, None, Need::stage(stages::CONTROL);
    "max_vertices" => MaxVertices, None, PRIMITIVES;
    "max_primitives" => MaxPrimitives, None, Need::stage(stages::MESH);
    "invocations" => Invocations, None,
        Need::version(400, 0).or(ext::ARB_gpu_shader5).within(stages::GEOMETRY);
    "primitive_culling" => PrimitiveCulling, SET,
        Need::extension(ext::EXT_ray_flags_primitive_culling);
    "origin_upper_left" => OriginUpperLeft, SET, Need::DESKTOP.within(stages::FRAGMENT);
    "pixel_center_integer" => PixelCenterInteger, SET, Need::DESKTOP.within(stages::FRAGMENT);
    "points" => Primitive, mode(Mode::INPUT_POINTS), PRIMITIVES;
    "lines" => Primitive, mode(Mode::INPUT_LINES), PRIMITIVES;
    "triangles" => Primitive, mode(Mode::TRIANGLES),
        Need::stage(PRIMITIVES.stages | stages::EVALUATION);
    "lines_adjacency" => Primitive, mode(Mode::INPUT_LINES_ADJACENCY), GEOMETRY;
    "triangles_adjacency" => Primitive, mode(Mode::INPUT_TRIANGLES_ADJACENCY), GEOMETRY;
    "line_strip" => Primitive, mode(Mode::OUTPUT_LINE_STRIP), GEOMETRY;
    "triangle_strip" => Primitive, mode(Mode::OUTPUT_TRIANGLE_STRIP), GEOMETRY;
    "quads" => Primitive, mode(Mode::QUADS), EVALUATION;
    "isolines" => Primitive, mode(Mode::ISOLINES), EVALUATION;
    "equal_spacing" => Spacing, mode(Mode::SPACING_EQUAL), EVALUATION;
    "fractional_even_spacing" => Spacing, mode(Mode::SPACING_FRACTIONAL_EVEN), EVALUATION;
    "fractional_odd_spacing" => Spacing, mode(Mode::SPACING_FRACTIONAL_ODD), EVALUATION;
    "cw" => VertexOrder, mode(Mode::VERTEX_ORDER_CW), EVALUATION;
    "ccw" => VertexOrder, mode(Mode::VERTEX_ORDER_CCW), EVALUATION;
    "point_mode" => Alone(Mode::POINT_MODE), mode(Mode::POINT_MODE), EVALUATION;
    "early_fragment_tests" => Alone(Mode::EARLY_FRAGMENT_TESTS),
        mode(Mode::EARLY_FRAGMENT_TESTS), Need::version(420, 310).within(stages::FRAGMENT);
    "post_depth_coverage" => Alone(Mode::POST_DEPTH_COVERAGE), mode(Mode::POST_DEPTH_COVERAGE),
        Need::extension(ext::ARB_post_depth_coverage | ext::EXT_post_depth_coverage)
            .within(stages::FRAGMENT);
    "full_quads" => Alone(Mode::REQUIRE_FULL_QUADS_KHR), mode(Mode::REQUIRE_FULL_QUADS_KHR),
        QUADS.within(stages::FRAGMENT);
    "quad_derivatives" => Alone(Mode::QUAD_DERIVATIVES_KHR), mode(Mode::QUAD_DERIVATIVES_KHR),
        QUADS;
    "depth_any" => Depth, mode(Mode::DEPTH_REPLACING), FRAGMENT;
    "depth_greater" => Depth, mode(Mode::DEPTH_GREATER), FRAGMENT;
    "depth_less" => Depth, mode(Mode::DEPTH_LESS), FRAGMENT;
    "depth_unchanged" => Depth, mode(Mode::DEPTH_UNCHANGED), FRAGMENT;
    "pixel_interlock_ordered" => Interlock, mode(Mode::PIXEL_INTERLOCK_ORDERED_EXT), INTERLOCK;
    "pixel_interlock_unordered" => Interlock, mode(Mode::PIXEL_INTERLOCK_UNORDERED_EXT), INTERLOCK;
    "sample_interlock_ordered" => Interlock, mode(Mode::SAMPLE_INTERLOCK_ORDERED_EXT), INTERLOCK;
    "sample_interlock_unordered" => Interlock, mode(Mode::SAMPLE_INTERLOCK_UNORDERED_EXT),
        INTERLOCK;
    "derivative_group_quadskhr" => Derivatives, mode(Mode::DERIVATIVE_GROUP_QUADS_KHR), DERIVATIVES;
    "derivative_group_linearkhr" => Derivatives, mode(Mode::DERIVATIVE_GROUP_LINEAR_KHR),
        DERIVATIVES;
}

/// The names of image formats, in the order of SPIR-V's numbers from 1.
#[rustfmt::skip]
pub const FORMATS: [&str; 41] = [
    "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f",
    "r16f", "rgba16", "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm",
    "rg8_snorm", "r16_snorm", "r8_snorm",
    "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i",
    "rgba32ui", "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui",
    "r8ui", "r64ui", "r64i",
];

fn format(word: &str) -> Option<LayoutWord> {
    let number = FORMATS.iter().position(|&name| name == word)? as u32 + 1;
    let is_in_es = matches!(number, 1..=5 | 21..=24 | 30..=33 | 40..);
    Some((Key::Format, Some(number), Need::version(420, if is_in_es { 310 } else { NEVER })))
}

/// How the shader reads the texels of a format that is not unknown.
pub fn format_base(format: ImageFormat) -> BaseType {
    match FORMATS[format.0 as usize - 1].as_bytes() {
        [.., b'u', b'i'] => Uint,
        [.., b'i'] => Int,
        _ => Float,
    }
}

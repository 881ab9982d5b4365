//! The numbers of the format. None may change: stored files depend on them.

use rnir_ir::{BaseType, LabelKind, Limits, Type};

/// The strings that every file knows, as its first names.
pub const KNOWN_NAMES: [&str; 16] = [
    "main",
    "GLSL.std.450",
    "NonSemantic.DebugPrintf",
    "SPV_EXT_demote_to_helper_invocation",
    "SPV_EXT_descriptor_indexing",
    "SPV_EXT_mesh_shader",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_multiview",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_ray_query",
    "SPV_KHR_ray_tracing",
    "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_vulkan_memory_model",
];

/// The intrinsics of a user's own that one file may declare.
pub const MAX_CUSTOMS: usize = 4096;

/// How deep definitions may lie inside each other: constants nest, and so do their types.
pub fn max_depth(limits: &Limits) -> u32 {
    limits.type_depth.saturating_add(2).saturating_mul(2)
}

/// Declares the bits that tell which fields of a record follow, from the lowest.
macro_rules! fields {
    ($($(#[$doc:meta])* $record:ident { $($field:ident),* })*) => {$(
        $(#[$doc])*
        pub mod $record {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($field),* }
            $(pub const $field: u32 = 1 << Position::$field as u32;)*
            pub const ALL: u32 = $($field)|*;
        }
    )*};
}

fields! {
    module {
        EXTENSIONS, MODELS, WORKGROUP_SIZE, SPEC_CONSTANTS, SOURCE, NAME, LABEL, INTERNAL, SIZES,
        CONSTANT_DATA, HANDLE_BITS, GRAPH_ENTRY_POINTS, DEBUG_INFO
    }
    function {
        NAME, LOCALS, PARAMS, RESULT, ALWAYS_INLINE, NEVER_INLINE, NO_BODY, ANNOTATIONS, PREAMBLE,
        GRAPH
    }
    attributes { LOCATION, BUILT_IN, QUALIFIERS, COMPONENT, ANNOTATIONS }
    /// They lie above the mode, and the five from `LOCATION` are those of `attributes`.
    variable {
        BINDING, NAME, LOCATION, BUILT_IN, QUALIFIERS, COMPONENT, ANNOTATIONS, SET, INITIALIZER,
        UNTYPED, DRIVER_LOCATION, STATE_SLOTS, ADDRESS_STRIDE
    }
    array { STRIDE, RUNTIME, SPEC, ANNOTATIONS }
    structure { INTERFACE, BUFFER, NAME, ANNOTATIONS }
    /// They lie above the offset's code.
    member { STRIDE_16, ROW_MAJOR, NAME, ATTRIBUTES, STRIDE }
    image { ARRAYED, STORAGE, DEPTH, DEPTH_UNKNOWN, MULTISAMPLED, FORMAT, TEXEL }
    tex {
        NOT_2D, ARRAY, SHADOW, TEXEL, SPARSE, COMPONENT, CAN_SPECULATE, GATHER_OFFSETS,
        SIGN_EXTEND, ZERO_EXTEND, ACCESS, BACK_END
    }
    location { LINE, COLUMN, SPIRV_OFFSET, FILE, NO_FILE, END, SCOPE }
    record { VALUE, ADDRESS, SWIZZLE, PART, EXPRESSION }
}

/// The width of the short code below a variable's or a member's fields. All ones mean that the
/// mode or offset follows in full.
pub const SHORT_BITS: u32 = 3;
pub const SHORT_ESCAPE: u32 = (1 << SHORT_BITS) - 1;

/// How far a member lies behind the one before it, by its short code less one. 0 is no offset.
pub const OFFSET_STEPS: [u32; 6] = [0, 4, 8, 12, 16, 64];

/// A reference to a type: the position of one of [`COMMON_TYPES`], or one of these.
pub mod ty {
    pub const NUMBERS: u32 = 26;
    pub const ARRAY: u32 = 27;
    pub const STRUCT: u32 = 28;
    /// A struct whose definition comes later.
    pub const DECLARE_STRUCT: u32 = 29;
    pub const DEFINE_STRUCT: u32 = 30;
    pub const POINTER: u32 = 31;
    pub const IMAGE: u32 = 32;
    pub const SAMPLER: u32 = 33;
    pub const SAMPLED_IMAGE: u32 = 34;
    pub const GENERIC: u32 = 35;
    pub const EARLIER: u32 = 36;
}

pub const BASE_TYPES: [BaseType; 4] =
    [BaseType::Bool, BaseType::Uint, BaseType::Int, BaseType::Float];

/// Void, bools and 32-bit numbers of up to four components, and matrices of 32-bit floats.
pub const COMMON_TYPES: [Type; ty::NUMBERS as usize] = {
    let mut types = [Type::VOID; ty::NUMBERS as usize];
    let mut code = 0;
    while code < 16 {
        let bits = if code < 4 { 1 } else { 32 };
        types[code + 1] = Type::vector(BASE_TYPES[code / 4], bits, code as u32 % 4 + 1);
        code += 1;
    }
    while code < 25 {
        let (rows, columns) = ((code as u32 - 16) / 3 + 2, (code as u32 - 16) % 3 + 2);
        types[code + 1] = Type::matrix(Type::F32.with_components(rows), columns);
        code += 1;
    }
    types
};

/// A reference to a value is one of these bytes. Each of the first three starts a range.
pub mod value {
    /// An instruction, by how many values lie between it and the user.
    pub const NEAR: u8 = 0;
    pub const CONSTANT: u8 = 48;
    pub const VARIABLE: u8 = 96;
    pub const FAR: u8 = 122;
    pub const FAR_CONSTANT: u8 = 123;
    pub const FAR_VARIABLE: u8 = 124;
    /// A new 32-bit scalar.
    pub const NEW_WORD: u8 = 125;
    pub const NEW_CONSTANT: u8 = 126;
    /// Of an ALU source: the component after the one that the source before it read.
    pub const NEXT_COMPONENT: u8 = 127;
    /// Added to the code of an ALU source: a swizzle follows.
    pub const SWIZZLED: u8 = 128;
}

/// What a new constant is.
pub mod constant {
    pub const BITS: u8 = 0;
    pub const UNDEF: u8 = 1;
    pub const NULL: u8 = 2;
    pub const COMPOSITE: u8 = 3;
    pub const SPEC: u8 = 4;
    pub const OPERATION: u8 = 5;
    /// Added to the others: a name follows.
    pub const NAMED: u8 = 8;
}

/// The bits of one component. A byte below `COMMON` stands for itself.
pub mod lane {
    pub const COMMON: u8 = 244;
    /// The 32-bit floats 1, -1, 0.5, 2, 0.25, 4 and 0.1, and the integer -1.
    pub const COMMON_LANES: [u64; 8] = [
        0x3f80_0000,
        0xbf80_0000,
        0x3f00_0000,
        0x4000_0000,
        0x3e80_0000,
        0x4080_0000,
        0x3dcc_cccd,
        0xffff_ffff,
    ];
    pub const REPEAT: u8 = 252;
    /// The upper half of a word whose lower half is zero.
    pub const UPPER_HALF: u8 = 253;
    pub const WORD: u8 = 254;
    pub const NUMBER: u8 = 255;
}

/// A swizzle. Two bits per component are added to the first three.
pub mod swizzle {
    pub const ONE: u8 = 0;
    pub const TWO: u8 = 4;
    pub const THREE: u8 = 20;
    pub const SPLAT_FOUR: u8 = 84;
    pub const FOUR: u8 = 88;
    /// Times a component, it gives the bits that read it four times.
    pub const SPLAT: u8 = 0b0101_0101;
}

/// An operand of a generic instruction. An even number is twice a literal.
pub mod operand {
    pub const ARG: u64 = 1;
    pub const TEXT: u64 = 3;
    pub const STRING: u64 = 5;
    pub const TYPE: u64 = 7;
    pub const CONSTANT: u64 = 9;
    pub const VARIABLE: u64 = 11;
    pub const FUNCTION: u64 = 13;
}

/// The first byte of an instruction. One below `WIDE_ALU` is the number of an ALU opcode.
pub mod op {
    /// Any ALU instruction, spelled out.
    pub const WIDE_ALU: u8 = 176;
    /// `vec` of 2 to 4 sources.
    pub const VEC_2: u8 = 177;
    pub const VEC_3: u8 = 178;
    pub const VEC_4: u8 = 179;
    /// Each of these starts a range of members, whose last says that the member follows.
    pub const DEREF_STRUCT: u8 = 180;
    pub const DEREF_STRUCT_ANY: u8 = 195;
    pub const EXTRACT: u8 = 196;
    pub const EXTRACT_ANY: u8 = 200;
    pub const INSERT: u8 = 201;
    pub const CONSTRUCT: u8 = 202;
    pub const SELECT: u8 = 203;
    pub const COPY_LOGICAL: u8 = 204;
    pub const DEREF_ARRAY: u8 = 205;
    pub const DEREF_WILDCARD: u8 = 206;
    pub const DEREF_PTR_AS_ARRAY: u8 = 207;
    pub const DEREF_CAST: u8 = 208;
    pub const DEREF_TEXEL: u8 = 209;
    pub const LOAD: u8 = 210;
    /// A load from the value before it.
    pub const LOAD_LAST: u8 = 211;
    pub const STORE: u8 = 212;
    /// A store of the value before it.
    pub const STORE_LAST: u8 = 213;
    pub const INTRINSIC: u8 = 214;
    pub const TEX: u8 = 215;
    pub const CALL: u8 = 216;
    pub const GENERIC: u8 = 217;
    pub const CUSTOM: u8 = 218;
    pub const PARAM: u8 = 219;
    pub const PHI: u8 = 220;
    pub const IF: u8 = 221;
    pub const LOOP: u8 = 222;
    pub const SWITCH: u8 = 223;
    /// Each of these starts a range of [`JUMP_TARGETS`](super::JUMP_TARGETS).
    pub const JUMP: u8 = 224;
    pub const JUMP_WITH_ARGS: u8 = 230;
    pub const RETURN: u8 = 236;
    pub const RETURN_VALUE: u8 = 237;
    pub const KILL: u8 = 238;
    pub const TERMINATE: u8 = 239;
    pub const UNREACHABLE: u8 = 240;
    pub const GENERIC_TERMINATOR: u8 = 241;
    /// These amend the instruction before them.
    pub const TYPE: u8 = 248;
    pub const FLAGS: u8 = 249;
    pub const SAME_FLAGS: u8 = 250;
    pub const NAME: u8 = 251;
    pub const LOCATION: u8 = 252;
    pub const CONTROL: u8 = 253;
    /// A debug record, at the place that the body has reached.
    pub const RECORD: u8 = 254;
    /// The end of a body.
    pub const END: u8 = 255;
}

/// From any one place a jump can reach only one label of each kind.
pub const JUMP_TARGETS: [LabelKind; 6] = [
    LabelKind::IfExit,
    LabelKind::Body,
    LabelKind::Continue,
    LabelKind::LoopExit,
    LabelKind::Case,
    LabelKind::SwitchExit,
];

/// In the head of a generic, the bit above its opcode: annotations follow its operands.
pub const DECORATED: u32 = 1 << 17;

/// The kinds of operand of a debug node.
pub mod debug_operand {
    pub const NONE: u8 = 0;
    pub const NODE: u8 = 1;
    pub const NUMBER: u8 = 2;
    pub const LITERAL: u8 = 3;
    pub const TEXT: u8 = 4;
    pub const TYPE: u8 = 5;
    pub const CONSTANT: u8 = 6;
    pub const VARIABLE: u8 = 7;
    pub const FUNCTION: u8 = 8;
}

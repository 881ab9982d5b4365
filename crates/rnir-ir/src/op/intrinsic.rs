//! The table of intrinsics. Everything that rnir knows about one is in its entry:
//!
//! ```text
//! number Variant "name" (source: kind, ..) -> result, [indices] [effects] class divergence opcode;
//! ```
//!
//! The number is what the binary format stores, so it never changes. The opcode is given only if
//! the intrinsic is always that SPIR-V instruction.

use super::index::named;
use crate::spv::Opcode;
use crate::{Effects, Index, Type};

/// What a source or the result of an intrinsic must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueKind {
    /// No result.
    Void,
    /// An address.
    Pointer,
    /// A value of the type that the first source points to. Any, if that pointer is untyped.
    Pointee,
    /// An image, sampler or sampled image.
    Handle,
    /// A scalar or vector.
    Numeric,
    /// A scalar or vector of floats.
    Float,
    /// A scalar integer of any size.
    Int,
    /// A scalar bool.
    Bool,
    /// A vector of this many 32-bit components.
    Words(u8),
    /// A value of the first source's shape.
    First,
    /// A value of any type.
    Any,
    /// A `decl_reg`.
    Register,
    /// A global address: 64 bits, or two words with the low one first.
    Address,
    /// One word from `resource_index`, or four from `load_buffer_descriptor`.
    Buffer,
    /// Four words, or in lowered code one or two, with a bit for each invocation.
    Ballot,
}

impl ValueKind {
    /// Whether a type is one of the forms of an address, a buffer or a ballot.
    pub(crate) fn has_form(self, ty: Type) -> bool {
        let words = if ty.is_numeric() && ty.bits() == 32 { ty.components() } else { 0 };
        match self {
            Self::Address => words == 2 || ty.same_shape(Type::U64),
            Self::Buffer => matches!(words, 1 | 4),
            Self::Ballot => matches!(words, 1 | 2 | 4),
            _ => false,
        }
    }
}

/// What fills it, in the words of a message.
impl std::fmt::Display for ValueKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Void => "void",
            Self::Pointer => "an address",
            Self::Pointee => "of the type that the address points to",
            Self::Handle => "an image or sampler",
            Self::Numeric => "a scalar or vector",
            Self::Float => "a scalar or vector of floats",
            Self::Int => "a scalar integer",
            Self::Bool => "a bool",
            Self::Words(count) => return write!(f, "{count} components of 32 bits"),
            Self::First => "shaped like the first source",
            Self::Any => "a value",
            Self::Register => "a register",
            Self::Address => "64 bits or two words",
            Self::Buffer => "one word or four",
            Self::Ballot => "one, two or four words",
        })
    }
}

/// What an intrinsic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IntrinsicClass {
    /// It reads or writes memory, an input or an output.
    Memory,
    /// It finds an input, or the place for one, elsewhere in the pixel.
    Interpolation,
    /// It names a descriptor.
    Handle,
    /// It orders memory or invocations.
    Barrier,
    /// It compares a value across a quad.
    Derivative,
    /// It involves the other invocations of the subgroup.
    Subgroup,
    /// None of those.
    Other,
}

/// When an intrinsic's result may differ between the invocations of a subgroup.
///
/// The `divergence` pass also heeds the access, the memory that is read and the built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Divergence {
    /// Whatever its sources are.
    Always,
    /// If a source does.
    Sources,
    /// If a source after the first does. The first is what it gathers from all invocations.
    AfterFirst,
}

macro_rules! intrinsics {
    ($(
        $(#[doc = $doc:literal])*
        $number:literal $variant:ident $name:literal ($($source:ident: $slot:expr),*) -> $result:expr,
        [$($index:ident),*] [$($effect:ident),*] $class:ident $divergence:ident $($opcode:literal)?;
    )*) => {
        named! {
            /// An operation on memory, on other invocations or on the pipeline.
            ///
            /// Subgroup operations have subgroup scope. From `load_system_value` on, the intrinsics
            /// are what lowering leaves:
            ///
            /// - **Memory** is little-endian bytes, and an access lies at `base` plus its offset,
            ///   a sum that wraps at the size of the offset.
            ///   The components of a vector are neighbours, each aligned to its own size. No value
            ///   is a bool. A store skips the components that a `write_mask` other than 0 lacks.
            ///   An atomic's result is shaped like its data.
            /// - **Inputs and outputs** keep their variables, whose `driver_location` is their
            ///   first slot, with the scalars placed as [`Slots`](crate::Slots) says. An access
            ///   lies in slot `base` plus its offset, starts at `component`, and never leaves that
            ///   slot. The offset is below `range`. Inputs and outputs are numbered apart.
            Intrinsic { $($(#[doc = $doc])* $variant = $number $name,)* }
        }

        impl Intrinsic {
            /// What each source must be.
            pub const fn sources(self) -> &'static [ValueKind] {
                use ValueKind::*;
                match self {
                    $(Self::$variant => &[$($slot),*],)*
                }
            }

            /// The names of the sources.
            pub const fn source_names(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$(stringify!($source)),*],)*
                }
            }

            /// What the result must be.
            pub const fn result(self) -> ValueKind {
                use ValueKind::*;
                match self {
                    $(Self::$variant => $result,)*
                }
            }

            /// The constant indices that it has, in order.
            pub const fn indices(self) -> &'static [Index] {
                match self {
                    $(Self::$variant => &[$(Index::$index),*],)*
                }
            }

            /// What it does besides giving a result, whatever its sources and indices.
            #[inline]
            pub const fn effects(self) -> Effects {
                Effects::from_bits_retain(match self {
                    $(Self::$variant => 0 $(| Effects::$effect.bits())*,)*
                })
            }

            /// What it is about.
            #[inline]
            pub const fn class(self) -> IntrinsicClass {
                match self {
                    $(Self::$variant => IntrinsicClass::$class,)*
                }
            }

            /// When its result may differ within a subgroup.
            pub const fn divergence(self) -> Divergence {
                match self {
                    $(Self::$variant => Divergence::$divergence,)*
                }
            }

            /// The SPIR-V instruction that it always is, if there is one.
            pub const fn opcode(self) -> Option<Opcode> {
                match self {
                    $($(Self::$variant => Some(Opcode($opcode)),)?)*
                    _ => None,
                }
            }

            /// The intrinsic whose [`opcode`](Self::opcode) this is.
            pub const fn from_opcode(opcode: Opcode) -> Option<Self> {
                match opcode.0 {
                    $($($opcode => Some(Self::$variant),)?)*
                    _ => None,
                }
            }
        }
    };
}

impl Intrinsic {
    /// Where an index stands among the intrinsic's [`indices`](Self::indices).
    #[inline]
    pub fn index_position(self, index: Index) -> Option<usize> {
        self.indices().iter().position(|&declared| declared == index)
    }
}

intrinsics! {
    /// Reads memory.
    0 LoadDeref "load_deref" (address: Pointer) -> Pointee, [Access, Align, Scope] [READS, GUARDED] Memory Sources 61;
    /// Writes memory.
    1 StoreDeref "store_deref" (address: Pointer, value: Pointee) -> Void, [Access, Align, Scope, WriteMask] [WRITES, KEEP] Memory Always 62;
    /// Copies memory. The two types may differ in layout, and wildcards pair up in order.
    2 CopyDeref "copy_deref" (to: Pointer, from: Pointer) -> Void, [Access, Align, Scope, SrcAccess, SrcAlign, SrcScope] [READS, WRITES, KEEP] Memory Always 63;
    /// Combines memory with the data, and gives the old value.
    3 DerefAtomic "deref_atomic" (address: Pointer, data: Pointee) -> Pointee, [AtomicOp, Scope, Semantics] [READS, WRITES, KEEP] Memory Always;
    /// Writes the data if memory equals the comparator, and gives the old value.
    4 DerefAtomicSwap "deref_atomic_swap" (address: Pointer, comparator: Pointee, data: Pointee) -> Pointee, [Scope, Semantics, UnequalSemantics] [READS, WRITES, KEEP] Memory Always 230;
    /// Reads memory atomically.
    5 DerefAtomicLoad "deref_atomic_load" (address: Pointer) -> Pointee, [Scope, Semantics] [READS, WRITES, KEEP] Memory Always 227;
    /// Writes memory atomically.
    6 DerefAtomicStore "deref_atomic_store" (address: Pointer, value: Pointee) -> Void, [Scope, Semantics] [WRITES, KEEP] Memory Always 228;
    /// The length of the runtime array at an address, which is a block's last member.
    7 ArrayLength "array_length" (array: Pointer) -> Words(1), [] [GUARDED] Memory Sources 68;
    /// An input at the centroid.
    8 InterpDerefAtCentroid "interp_deref_at_centroid" (input: Pointer) -> Pointee, [] [CONVERGENT, GUARDED] Interpolation Always;
    /// An input at a sample.
    9 InterpDerefAtSample "interp_deref_at_sample" (input: Pointer, sample: Words(1)) -> Pointee, [] [CONVERGENT, GUARDED] Interpolation Always;
    /// An input at an offset from the pixel's centre.
    10 InterpDerefAtOffset "interp_deref_at_offset" (input: Pointer, offset: Float) -> Pointee, [] [CONVERGENT, GUARDED] Interpolation Always;
    /// An image together with a sampler.
    11 SampledImage "sampled_image" (image: Handle, sampler: Handle) -> Handle, [] [GUARDED] Handle Sources 86;
    /// The image of a sampled image.
    12 ImageOf "image_of" (sampled_image: Handle) -> Handle, [] [GUARDED] Handle Sources 100;
    /// Whether a sparse operation found all its texels.
    13 SparseTexelsResident "sparse_texels_resident" (code: Words(1)) -> Bool, [] [] Other Sources 316;
    /// Waits for other invocations, and orders memory.
    14 ControlBarrier "control_barrier" () -> Void, [ExecutionScope, Scope, Semantics] [READS, WRITES, KEEP, CONVERGENT] Barrier Always 224;
    /// Orders memory.
    15 MemoryBarrier "memory_barrier" () -> Void, [Scope, Semantics] [READS, WRITES, KEEP] Barrier Always 225;
    /// Makes the invocation a helper, whose writes do nothing.
    16 Demote "demote" () -> Void, [] [READS, WRITES, KEEP] Other Always 5380;
    /// Whether the invocation is a helper now.
    17 IsHelperInvocation "is_helper_invocation" () -> Bool, [] [READS] Other Always 5381;
    /// Emits the outputs as a vertex, and leaves them undefined.
    18 EmitVertex "emit_vertex" () -> Void, [] [READS, WRITES, KEEP] Other Always 218;
    /// Ends the strip of emitted vertices.
    19 EndPrimitive "end_primitive" () -> Void, [] [KEEP] Other Always 219;

    /// The horizontal derivative.
    20 Ddx "ddx" (value: Float) -> First, [] [CONVERGENT] Derivative Always 207;
    /// The vertical derivative.
    21 Ddy "ddy" (value: Float) -> First, [] [CONVERGENT] Derivative Always 208;
    /// The sum of the magnitudes of both derivatives.
    22 Fwidth "fwidth" (value: Float) -> First, [] [CONVERGENT] Derivative Always 209;
    /// The horizontal derivative in this row of the quad.
    23 DdxFine "ddx_fine" (value: Float) -> First, [] [CONVERGENT] Derivative Always 210;
    /// The vertical derivative in this column of the quad.
    24 DdyFine "ddy_fine" (value: Float) -> First, [] [CONVERGENT] Derivative Always 211;
    /// The sum of the magnitudes of both fine derivatives.
    25 FwidthFine "fwidth_fine" (value: Float) -> First, [] [CONVERGENT] Derivative Always 212;
    /// One horizontal derivative for the quad.
    26 DdxCoarse "ddx_coarse" (value: Float) -> First, [] [CONVERGENT] Derivative Always 213;
    /// One vertical derivative for the quad.
    27 DdyCoarse "ddy_coarse" (value: Float) -> First, [] [CONVERGENT] Derivative Always 214;
    /// The sum of the magnitudes of both coarse derivatives.
    28 FwidthCoarse "fwidth_coarse" (value: Float) -> First, [] [CONVERGENT] Derivative Always 215;

    /// Whether this is the first active invocation.
    29 Elect "elect" () -> Bool, [] [CONVERGENT] Subgroup Always 333;
    /// Whether the condition holds in every active invocation.
    30 VoteAll "vote_all" (condition: Bool) -> Bool, [] [CONVERGENT] Subgroup AfterFirst 334;
    /// Whether the condition holds in some active invocation.
    31 VoteAny "vote_any" (condition: Bool) -> Bool, [] [CONVERGENT] Subgroup AfterFirst 335;
    /// Whether all active invocations have the same integers or bools.
    32 VoteIeq "vote_ieq" (value: Numeric) -> Bool, [] [CONVERGENT] Subgroup AfterFirst;
    /// Whether all active invocations have equal floats.
    33 VoteFeq "vote_feq" (value: Float) -> Bool, [] [CONVERGENT] Subgroup AfterFirst;
    /// The value in one invocation, which is the same for all.
    34 ReadInvocation "read_invocation" (value: Numeric, invocation: Int) -> First, [] [CONVERGENT] Subgroup AfterFirst 337;
    /// The value in the first active invocation.
    35 ReadFirstInvocation "read_first_invocation" (value: Numeric) -> First, [] [CONVERGENT] Subgroup AfterFirst 338;
    /// A bit for each active invocation in which the condition holds.
    36 Ballot "ballot" (condition: Bool) -> Ballot, [] [CONVERGENT] Subgroup AfterFirst 339;
    /// This invocation's bit of a ballot.
    37 InverseBallot "inverse_ballot" (ballot: Words(4)) -> Bool, [] [CONVERGENT] Subgroup Always 340;
    /// One bit of a ballot.
    38 BallotBitExtract "ballot_bit_extract" (ballot: Words(4), invocation: Int) -> Bool, [] [CONVERGENT] Subgroup Sources 341;
    /// The set bits of a ballot: all, or those up to this invocation's.
    39 BallotBitCount "ballot_bit_count" (ballot: Words(4)) -> Int, [GroupOperation] [CONVERGENT] Subgroup Sources 342;
    /// The lowest set bit of a ballot.
    40 BallotFindLsb "ballot_find_lsb" (ballot: Words(4)) -> Int, [] [CONVERGENT] Subgroup Sources 343;
    /// The highest set bit of a ballot.
    41 BallotFindMsb "ballot_find_msb" (ballot: Words(4)) -> Int, [] [CONVERGENT] Subgroup Sources 344;
    /// The value in any invocation.
    42 Shuffle "shuffle" (value: Numeric, invocation: Int) -> First, [] [CONVERGENT] Subgroup Always 345;
    /// The value in the invocation whose number differs by the mask.
    43 ShuffleXor "shuffle_xor" (value: Numeric, mask: Int) -> First, [] [CONVERGENT] Subgroup Always 346;
    /// The value in a lower invocation.
    44 ShuffleUp "shuffle_up" (value: Numeric, delta: Int) -> First, [] [CONVERGENT] Subgroup Always 347;
    /// The value in a higher invocation.
    45 ShuffleDown "shuffle_down" (value: Numeric, delta: Int) -> First, [] [CONVERGENT] Subgroup Always 348;
    /// The values of all active invocations, or of those in a cluster, combined.
    46 Reduce "reduce" (value: Numeric) -> First, [ReductionOp, ClusterSize] [CONVERGENT] Subgroup AfterFirst;
    /// The values of the active invocations up to this one, combined.
    47 InclusiveScan "inclusive_scan" (value: Numeric) -> First, [ReductionOp] [CONVERGENT] Subgroup Always;
    /// The values of the active invocations below this one, combined.
    48 ExclusiveScan "exclusive_scan" (value: Numeric) -> First, [ReductionOp] [CONVERGENT] Subgroup Always;
    /// The value in one invocation of the quad.
    49 QuadBroadcast "quad_broadcast" (value: Numeric, invocation: Int) -> First, [] [CONVERGENT] Subgroup Always 365;
    /// The value in a neighbour in the quad.
    50 QuadSwap "quad_swap" (value: Numeric) -> First, [Direction] [CONVERGENT] Subgroup Always 366;

    /// A built-in input, or an element or column of one, which `base` picks. It needs no variable.
    64 LoadSystemValue "load_system_value" () -> Numeric, [BuiltIn, Base, Access] [] Memory Sources;
    /// Reads scratch memory: the invocation's own `scratch_size` bytes, undefined at first.
    65 LoadScratch "load_scratch" (offset: Words(1)) -> Numeric, [Align, Base, AlignOffset] [READS, GUARDED] Memory Always;
    /// Writes scratch memory.
    66 StoreScratch "store_scratch" (value: Numeric, offset: Words(1)) -> Void, [Align, WriteMask, Base, AlignOffset] [KEEP] Memory Always;
    /// Reads the module's constant data.
    67 LoadConstant "load_constant" (offset: Words(1)) -> Numeric, [Base, Range, Align, AlignOffset] [GUARDED] Memory Sources;
    /// An opaque number for an element of a binding, counted across all levels of arrays.
    68 ResourceIndex "resource_index" (element: Words(1)) -> Words(1), [Set, Binding] [] Handle Sources;
    /// Reads a uniform buffer.
    69 LoadUbo "load_ubo" (buffer: Buffer, offset: Words(1)) -> Numeric, [Access, Align, Base, AlignOffset] [GUARDED] Memory Sources;
    /// Reads a storage buffer.
    70 LoadSsbo "load_ssbo" (buffer: Buffer, offset: Words(1)) -> Numeric, [Access, Align, Scope, Base, AlignOffset] [READS, GUARDED] Memory Sources;
    /// Writes a storage buffer.
    71 StoreSsbo "store_ssbo" (value: Numeric, buffer: Buffer, offset: Words(1)) -> Void, [Access, Align, Scope, WriteMask, Base, AlignOffset] [WRITES, KEEP] Memory Always;
    /// As `deref_atomic`, in a storage buffer.
    72 SsboAtomic "ssbo_atomic" (buffer: Buffer, offset: Words(1), data: Numeric) -> Numeric, [AtomicOp, Scope, Semantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// As `deref_atomic_swap`, in a storage buffer.
    73 SsboAtomicSwap "ssbo_atomic_swap" (buffer: Buffer, offset: Words(1), comparator: Numeric, data: Numeric) -> Numeric, [Scope, Semantics, UnequalSemantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// The bytes of a storage or uniform buffer.
    74 GetSsboSize "get_ssbo_size" (buffer: Words(1)) -> Words(1), [] [GUARDED] Other Sources;
    /// Reads push constants.
    75 LoadPushConstant "load_push_constant" (offset: Words(1)) -> Numeric, [Base, Range, Align, AlignOffset] [GUARDED] Memory Sources;
    /// Reads shared memory: the workgroup's `shared_size` bytes, undefined at first.
    76 LoadShared "load_shared" (offset: Words(1)) -> Numeric, [Access, Align, Scope, Base, AlignOffset] [READS, GUARDED] Memory Sources;
    /// Writes shared memory.
    77 StoreShared "store_shared" (value: Numeric, offset: Words(1)) -> Void, [Access, Align, Scope, WriteMask, Base, AlignOffset] [WRITES, KEEP] Memory Always;
    /// As `deref_atomic`, in shared memory.
    78 SharedAtomic "shared_atomic" (offset: Words(1), data: Numeric) -> Numeric, [AtomicOp, Scope, Semantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// As `deref_atomic_swap`, in shared memory.
    79 SharedAtomicSwap "shared_atomic_swap" (offset: Words(1), comparator: Numeric, data: Numeric) -> Numeric, [Scope, Semantics, UnequalSemantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// Reads at a global address.
    80 LoadGlobal "load_global" (address: Address) -> Numeric, [Access, Align, Scope, Base, AlignOffset] [READS, GUARDED] Memory Sources;
    /// Writes at a global address.
    81 StoreGlobal "store_global" (value: Numeric, address: Address) -> Void, [Access, Align, Scope, WriteMask, Base, AlignOffset] [WRITES, KEEP] Memory Always;
    /// As `deref_atomic`, at a global address.
    82 GlobalAtomic "global_atomic" (address: Address, data: Numeric) -> Numeric, [AtomicOp, Scope, Semantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// As `deref_atomic_swap`, at a global address.
    83 GlobalAtomicSwap "global_atomic_swap" (address: Address, comparator: Numeric, data: Numeric) -> Numeric, [Scope, Semantics, UnequalSemantics, Access, Base] [READS, WRITES, KEEP] Memory Always;
    /// Reads an input that is not interpolated.
    84 LoadInput "load_input" (offset: Words(1)) -> Numeric, [Base, Component, Range, Location] [GUARDED] Memory Always;
    /// Reads an input of one vertex.
    85 LoadPerVertexInput "load_per_vertex_input" (vertex: Words(1), offset: Words(1)) -> Numeric, [Base, Component, Range, Location] [GUARDED] Memory Always;
    /// Reads an input at a point of the primitive.
    86 LoadInterpolatedInput "load_interpolated_input" (barycentric: Words(2), offset: Words(1)) -> Numeric, [Base, Component, Range, Location] [GUARDED] Memory Always;
    /// The point that inputs with these qualifiers are interpolated at. Its bits are opaque.
    87 LoadBarycentric "load_barycentric" () -> Words(2), [Interpolation] [] Other Always;
    /// The point of a sample.
    88 LoadBarycentricAtSample "load_barycentric_at_sample" (sample: Words(1)) -> Words(2), [Interpolation] [CONVERGENT] Interpolation Always;
    /// The point at an offset from the pixel's centre.
    89 LoadBarycentricAtOffset "load_barycentric_at_offset" (offset: Float) -> Words(2), [Interpolation] [CONVERGENT] Interpolation Always;
    /// Reads an output back.
    90 LoadOutput "load_output" (offset: Words(1)) -> Numeric, [Base, Component, Range, Location] [READS, GUARDED] Memory Always;
    /// Reads an output of one vertex or primitive back.
    91 LoadPerVertexOutput "load_per_vertex_output" (vertex: Words(1), offset: Words(1)) -> Numeric, [Base, Component, Range, Location] [READS, GUARDED] Memory Always;
    /// Writes an output.
    92 StoreOutput "store_output" (value: Numeric, offset: Words(1)) -> Void, [Base, Component, Range, WriteMask, Location] [WRITES, KEEP] Memory Always;
    /// Writes an output of one vertex or primitive.
    93 StorePerVertexOutput "store_per_vertex_output" (value: Numeric, vertex: Words(1), offset: Words(1)) -> Void, [Base, Component, Range, WriteMask, Location] [WRITES, KEEP] Memory Always;
    /// Declares a register of its own type, undefined at first. Only `load_reg` and `store_reg` may use it.
    94 DeclReg "decl_reg" () -> Any, [] [READS] Other Always;
    /// Reads a register.
    95 LoadReg "load_reg" (register: Register) -> First, [] [READS] Other Always;
    /// Writes a register.
    96 StoreReg "store_reg" (value: Any, register: Register) -> Void, [] [KEEP] Other Always;
    /// Reads what the preamble stored with the same `base`.
    97 LoadPreamble "load_preamble" () -> Numeric, [Base] [] Other Sources;
    /// Keeps a value for all invocations, in a preamble.
    98 StorePreamble "store_preamble" (value: Numeric) -> Void, [Base] [KEEP] Other Always;
    /// `demote` if the condition holds.
    99 DemoteIf "demote_if" (condition: Bool) -> Void, [] [READS, WRITES, KEEP] Other Always;
    /// Ends the fragment if the condition holds.
    100 TerminateIf "terminate_if" (condition: Bool) -> Void, [] [READS, WRITES, KEEP] Other Always;
    /// The low and high words of a buffer's global address, its bytes, and a word of the driver's.
    101 LoadBufferDescriptor "load_buffer_descriptor" (buffer: Words(1)) -> Words(4), [] [GUARDED] Handle Sources;
}

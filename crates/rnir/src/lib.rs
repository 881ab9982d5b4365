//! A fast shader optimizer and IR in the manner of Mesa's NIR, with SPIR-V in and out.
//!
//! ```
//! use rnir::Form;
//!
//! let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
//! let mut module = rnir::read(&spirv)?;
//! rnir::optimize(&mut module)?;
//! println!("{module}");
//! let optimized = rnir::write(&module, Form::Spv)?;
//! # assert!(optimized.len() < spirv.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | optimize many shaders, bytes to bytes | [`Optimizer`] |
//! | read and write SPIR-V, `.nir` and `.nirb` | [`read`], [`write()`], [`Form`] |
//! | store shaders, or find equal ones | [`Cache`], [`hash()`] |
//! | specialize while a game runs | [`Specializer`] |
//! | compile GLSL, HLSL or WGSL | [`compile`] |
//! | look at a shader, or build one | [`Module`], [`Code`], [`Builder`] |
//! | run a shader without a GPU, or check a pass | [`interp`] |
//! | list a shader's bindings, count its work or draw it | [`inspect`] |
//! | choose passes, or add your own | [`Pipeline`], [`passes`] |

mod cache;
mod call_serialized;
mod codec;
mod error;
mod form;
mod hash;
pub mod inspect;
pub mod interp;
mod optimizer;
mod round_trip;
mod source;
mod specializer;

pub use cache::Cache;
pub use call_serialized::call_serialized;
pub use codec::{read, read_with_limits, write};
pub use error::Error;
pub use form::Form;
pub use hash::{ShaderHash, hash};
pub use optimizer::{Optimizer, optimize};
pub use round_trip::RoundTrip;
pub use source::{Compiled, Language, SourceOptions, TargetEnv, compile};
pub use specializer::{Specializer, combinations};

// The IR.
pub use rnir_ir::{
    Access, AluClass, AluOp, AluSpirv, Annotation, Arg, ArrayType, AtomicOp, Attributes, BaseType,
    Block, Body, Builder, Code, Comparison, CompilerOptions, Constant, Copier, Cursor, CustomId,
    CustomIntrinsic, Effects, EntryMode, EntryPoint, Evaluated, Flags, Function, FunctionId,
    Generic, GenericId, Hint, ImageType, Importer, Index, IndicesId, Inlining, Intrinsic, Label,
    LabelKind, Lanes, Layout, LayoutError, Length, Limits, Listing, Location, LocationId, Member,
    Modes, Module, Name, Op, Operand, Packing, Param, Phis, PointerType, Qualifiers, Region,
    Rewrite, Rounding, ShaderInfo, ShapeError, Slot, Slots, Src, Stage, Step, StructType, Swizzle,
    Swizzles, Target, Tex, TexId, TexOp, TexSrc, Type, TypeKind, Uses, ValidationError, Value,
    ValueMap, Var, Variable, Walk, float_from_bits, float_to_bits, spv,
};

// Pipelines.
pub use rnir_passes::{
    Observer, OptimizeOptions, PassError, PassInfo, PassOption, PassResult, Pipeline,
    PipelineError, passes,
};

// The optimizer's passes, one by one.
pub use rnir_passes::{
    algebraic, constant_fold, copy_prop, cse, dce, forward_loads, inline, licm, opt_arrays,
    peephole_select, promote_vars, remove_dead_functions, remove_dead_variables, simplify_branches,
    split_vars, unroll,
};

// Lowering.
pub use rnir_passes::{
    AttachmentLayer, ColorSpace, TexLowering, Yuv, YuvLayout, analyze_divergence, check_classic,
    from_ssa, lower_composites, lower_explicit_io, lower_indirect_derefs, lower_input_attachments,
    lower_io, lower_tex, lower_var_copies, lower_vars_to_scratch, scalarize, split_var_copies,
};

// Specialization.
pub use rnir_passes::{
    SpecKey, SpecValue, Specialization, set_spec_defaults, specialize, specialized,
};

// SPIR-V.
pub use rnir_spirv::{ReadError, ReadErrorKind, WriteError};

// Stored shaders.
pub use rnir_format::{
    BinaryError, ParseError, decode_function, encode_function, parse, round_trip,
};

// Whole pipelines, and what only tools read.
pub use rnir_passes::{LinkReport, link, strip_nonsemantic};

/// Runs the code in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    mod readme {}
    #[doc = include_str!("../../../docs/builder.md")]
    mod builder {}
    #[doc = include_str!("../../../docs/passes.md")]
    mod passes {}
    #[doc = include_str!("../../../docs/writing-a-pass.md")]
    mod writing_a_pass {}
}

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
//! | compile GLSL, HLSL or WGSL | [`compile`], [`compile_source`], [`glsl`] |
//! | look at a shader, or build one | [`Module`], [`Code`], [`Builder`] |
//! | run a shader without a GPU, or check a pass | [`interp`] |
//! | list a shader's bindings, count its work or draw it | [`inspect`] |
//! | ask about aliasing, calls, constants or liveness | [`analysis`] |
//! | choose passes, or add your own | [`Pipeline`], [`passes`] |
//! | do what spirv-opt's flags ask | [`Recipe`] |
//! | optimize across a pipeline's stages | [`link()`] |
//!
//! Bad input is an [`Error`]; misuse of the [`Builder`] is a panic. What these pages show is kept
//! from release to release. The bytes of optimized output, the numbers of ids and the text of
//! messages are not.

mod cache;
mod call_serialized;
mod codec;
mod entry_point;
mod error;
mod form;
pub mod glsl;
mod hash;
pub mod inspect;
pub mod interp;
mod optimizer;
mod recipe;
mod round_trip;
mod source;
mod specializer;
pub mod spv;

pub use cache::Cache;
pub use call_serialized::call_serialized;
pub use codec::{read, read_with_limits, write};
pub use entry_point::keep_entry_point;
pub use error::Error;
pub use form::Form;
pub use hash::{ShaderHash, hash};
pub use optimizer::{Optimizer, optimize};
pub use recipe::Recipe;
pub use round_trip::RoundTrip;
pub use source::{
    Compiled, FrontEnd, Language, Preprocessed, SourceFiles, SourceOptions, TargetEnv, compile,
    compile_source, preprocess_source,
};
pub use specializer::{Specializer, combinations};

// The IR.
pub use rnir_ir::{
    Access, AluClass, AluOp, Annotation, Arg, Arm, ArrayType, AtomicOp, Attributes, BaseType,
    BlockKind, Body, Builder, Code, Comparison, CompilerOptions, Constant, ControlHint, Copier,
    Cursor, CustomId, CustomIntrinsic, Divergence, Effects, EntryMode, EntryPoint, Evaluated,
    Flags, Function, FunctionId, Generic, GenericId, GraphEntryPoint, ImageType, Importer, Index,
    IndicesId, Inlining, Intrinsic, IntrinsicClass, Label, LabelKind, Lanes, Layout, LayoutError,
    Length, Limits, Location, LocationId, Member, Modes, Module, Name, Op, Operand, Packing, Param,
    Phis, PointerType, Pruning, Qualifiers, Region, Rewrite, Rounding, ShaderInfo, ShapeError,
    Slots, Sources, Src, Stage, Step, StructType, Swizzle, Swizzles, Target, Tex, TexId, TexOp,
    TexSrc, Type, TypeKind, Uses, ValidationError, Value, ValueKind, ValueMap, Var, Variable, Walk,
    float_from_bits, float_to_bits,
};

#[doc(inline)]
pub use rnir_ir::analysis;

// The builder's macros.
pub use rnir_ir::{args, nest};

/// The passes, one by one. Each takes valid IR, leaves valid IR, and tells whether it changed it.
///
/// ```
/// use rnir::passes;
///
/// let mut module = rnir::read(&std::fs::read("../../examples/shaders/lighting.frag.spv")?)?;
/// passes::inline(&mut module)?;
/// assert!(passes::promote_vars(&mut module));
/// while passes::copy_prop(&mut module) | passes::dce(&mut module) {}
/// assert!(passes::registered().iter().any(|pass| pass.name() == "copy-prop"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`optimize`] does the work of all the optimizing passes in much less time, and
/// a [`Pipeline`] runs passes by name.
#[doc(inline)]
pub use rnir_passes::passes;

// Debug information.
pub use rnir_ir::{
    Anchor, DebugId, DebugNode, DebugOp, DebugOperand, DebugRecord, DebugValue, LiveDebugNodes,
    SettledRecords,
};

// Pipelines.
pub use rnir_passes::{Observer, OptimizeOptions, PassError, PassResult, Pipeline, PipelineError};

// Specialization.
pub use rnir_passes::{
    SpecKey, SpecValue, Specialization, set_spec_defaults, specialize, specialized,
};

// Targets and their rules.
pub use rnir_ir::{BufferFormat, CustomAccess, TargetError, TargetFeatures};
pub use rnir_passes::{RuleError, RuleSet};

// SPIR-V.
pub use rnir_spirv::{ReadError, ReadErrorKind, WriteError};

// Stored shaders.
pub use rnir_format::{BinaryError, ParseError, decode_function, encode_function, round_trip};

// Linking.
pub use rnir_passes::{LinkReport, link};

/// Runs the code in the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    mod readme {}
    #[doc = include_str!("../../../docs/builder.md")]
    mod builder {}
    #[doc = include_str!("../../../docs/glsl.md")]
    mod glsl {}
    #[doc = include_str!("../../../docs/passes.md")]
    mod passes {}
    #[doc = include_str!("../../../docs/targets.md")]
    mod targets {}
    #[doc = include_str!("../../../docs/limits.md")]
    mod limits {}
    #[doc = include_str!("../../../docs/specialization.md")]
    mod specialization {}
    #[doc = include_str!("../../../docs/writing-a-pass.md")]
    mod writing_a_pass {}
}

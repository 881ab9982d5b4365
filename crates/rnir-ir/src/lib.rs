//! The shader IR of rnir: types, instructions, builder and validator.
//!
//! A [`Module`] holds functions, each with a [`Body`] of instructions. Every instruction, constant
//! and variable address is a [`Value`], and [`Op`] says what it is. Read code through a [`Code`],
//! and change it through a [`Builder`].

mod alu;
pub mod analysis;
mod body;
mod builder;
mod copies;
mod debug;
mod ids;
mod limits;
mod membership;
mod module;
mod op;
mod print;
pub mod spv;
mod storage;
mod types;
mod validate;

pub use alu::{
    AluClass, AluOp, AluSpirv, Evaluated, Lanes, ShapeError, float_from_bits, float_to_bits,
};
pub use body::{Body, Code, ControlHint, Copier, Cursor, LabelKind, Pruning, Step, Uses, Walk};
pub use builder::{Arg, Arm, Builder, Comparison, Phis, Rewrite, Rounding, Sources};
pub use copies::Importer;
pub use debug::{
    Anchor, DebugNode, DebugOp, DebugOperand, DebugRecord, DebugValue, LiveDebugNodes,
    SettledRecords,
};
pub use ids::{
    CustomId, DebugId, FunctionId, GenericId, IndicesId, Label, LocationId, Name, Region, TexId,
    Value, Var,
};
pub use limits::Limits;
pub use module::{
    Annotation, Attributes, CompilerOptions, Constant, EntryMode, EntryPoint, Function,
    GraphEntryPoint, Inlining, Location, Module, Param, Qualifiers, ShaderInfo, Stage, Target,
    Variable,
};
pub use module::{BufferFormat, TargetError, TargetFeatures};
pub use op::NarrowSwizzle;
pub use op::{
    Access, AtomicOp, CustomAccess, CustomIntrinsic, Divergence, Effects, Flags, Generic, Index,
    Intrinsic, IntrinsicClass, Op, Operand, Src, Swizzle, Swizzles, Tex, TexOp, TexSrc, ValueKind,
};
pub use print::Listing;
pub use storage::ValueMap;
pub use types::{
    ArrayType, BaseType, BlockKind, ImageType, Layout, LayoutError, Length, Member, Modes, Packing,
    PointerType, Slots, StructType, Type, TypeKind,
};
pub use validate::{ValidationError, Validator};

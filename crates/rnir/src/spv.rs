//! SPIR-V's enumerations and masks.
//!
//! Each enumeration is a number with named constants, so a value that is newer than rnir can still
//! be held and written back.
//!
//! ```
//! use rnir::spv::{BuiltIn, Opcode};
//!
//! assert_eq!(Opcode::F_ADD.name(), Some("OpFAdd"));
//! assert_eq!(BuiltIn::from_name("FragCoord"), Some(BuiltIn::FRAG_COORD));
//! ```

pub use rnir_ir::spv::{
    AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Glsl,
    GroupOperation, ImageFormat, MemoryModel, Opcode, Scope, SourceLanguage, StorageClass,
    loop_control, memory_semantics, selection_control,
};

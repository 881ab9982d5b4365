//! Answers to the questions that passes share. The optimizer, the lowerings, the linker and the
//! writer ask here, and so can your own passes. No question changes code.
//!
//! | Question | Ask |
//! |---|---|
//! | Which variable, members and elements does an address name? | [`DerefPath`] |
//! | What does an instruction do with an address? | [`AddressUse`] |
//! | Can two addresses overlap? | [`may_alias`], [`can_be_aliased`] |
//! | Is this memory volatile or coherent? | [`AccessQualifiers`], [`is_constant_memory`] |
//! | Which functions run which? | [`CallGraph`], [`runs_other_code`] |
//! | What does an operation on constants give? | [`evaluate`], [`fold_alu`], [`fold_operation`] |
//! | Which types may the module compute in? | [`Features`] |
//! | May an instruction run where it did not before? | [`can_speculate`] |
//! | Where is a value defined, and which instruction comes first? | [`defining_region`], [`is_defined_in`], [`ancestor_in`], [`dominates`] |
//! | Which values are live at an instruction, and how many at most? | [`Liveness`] |
//! | Where is a lowered access, and how is it aligned? | [`MemoryAccess`] |
//! | Which bits of an integer are known, and how large can it or a float be? | [`Ranges`] |
//! | Which slots, system values and operations does a shader use? | [`ShaderUsage`] |

mod alias;
mod calls;
mod constants;
mod deref;
mod features;
mod liveness;
mod memory;
mod position;
mod qualifiers;
mod ranges;
mod speculation;
mod usage;

pub use alias::{can_be_aliased, holds_address, may_alias};
pub use calls::{CallGraph, runs_other_code};
pub use constants::{AluForm, can_evaluate, evaluate, fold_alu, fold_operation, known_lanes};
pub use deref::{AddressUse, DerefPath, DerefStep};
pub use features::Features;
pub use liveness::Liveness;
pub use memory::{AccessKind, Alignment, MemoryAccess};
pub use position::{ancestor_in, defining_region, dominates, is_defined_in, regions_with_loops};
pub use qualifiers::{AccessQualifiers, is_constant_memory};
pub use ranges::{FloatRange, KnownBits, Ranges};
pub use speculation::can_speculate;
pub use usage::ShaderUsage;

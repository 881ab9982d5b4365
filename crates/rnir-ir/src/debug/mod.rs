//! What a source debugger needs. It is kept beside the code, so that it can never change the code.
//!
//! - [Nodes](DebugNode) describe the source: its text, types, functions, scopes and variables.
//! - A [`Location`](crate::Location) names the scope of an instruction, and the calls that it was
//!   inlined at.
//! - [Records](DebugRecord) stand between instructions, and say what a source variable holds from
//!   there on.

mod live;
mod node;
mod record;
mod settle;
mod types;

pub use live::LiveDebugNodes;
pub use node::{DebugNode, DebugOp, DebugOperand};
pub(crate) use record::RecordLists;
pub use record::{Anchor, DebugRecord, DebugValue};
pub use settle::SettledRecords;

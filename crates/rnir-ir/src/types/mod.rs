//! Types, and the modes of the memory that holds them.

mod id;
mod kind;
mod modes;
mod table;

pub use id::{BaseType, Type};
pub use kind::{ArrayType, Block, ImageType, Length, Member, PointerType, StructType, TypeKind};
pub use modes::Modes;
pub(crate) use table::TypeTable;

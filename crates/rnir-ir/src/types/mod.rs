//! Types, and the modes of the memory that holds them.

mod id;
mod kind;
mod layout;
mod modes;
mod slots;
mod table;

pub use id::{BaseType, Type};
pub use kind::{
    ArrayType, BlockKind, ImageType, Length, Member, PointerType, StructType, TypeKind,
};
pub use layout::{Layout, LayoutError, Packing};
pub use modes::Modes;
pub use slots::Slots;
pub(crate) use table::TypeTable;

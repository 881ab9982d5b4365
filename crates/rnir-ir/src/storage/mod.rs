//! The containers that keep the IR free of heap objects per instruction.

mod interner;
mod pool;
mod value_map;

pub(crate) use interner::{Interner, Strings, hash};
pub(crate) use pool::{List, Pool, retain};
pub use value_map::ValueMap;

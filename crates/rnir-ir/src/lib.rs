//! The shader IR of rnir: types, instructions, builder and validator.

mod alu;
pub mod spv;
mod types;

pub use alu::{
    AluClass, AluOp, AluSpirv, Evaluated, Lanes, ShapeError, float_from_bits, float_to_bits,
};
pub use types::{BaseType, Type};

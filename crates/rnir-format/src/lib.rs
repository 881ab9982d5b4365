//! The text and binary file formats of rnir.

mod binary;
mod text;

pub use binary::{
    BinaryError, decode, decode_function, encode, encode_function, is_binary, round_trip,
};
pub use text::{ParseError, parse};

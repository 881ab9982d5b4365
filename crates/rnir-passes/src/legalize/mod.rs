//! Legalization: HLSL front ends write SPIR-V that is valid only once these passes have run.
//!
//! Each `pub mod` is [a pass](crate::pass).

pub(crate) mod branching;
mod choices;
pub mod copies;
pub mod hlsl;
pub mod interlocks;
pub(crate) mod resources;
mod selectors;
pub mod storage_classes;

mod check;
pub(crate) use check::{is_hlsl, is_legal};

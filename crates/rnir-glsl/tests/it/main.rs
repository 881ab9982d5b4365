//! The GLSL front end, from source text to what the shader does.

mod behavior;
mod errors;
mod features;
mod interface;
mod limits;
mod precision;
mod preprocessor;
mod support;

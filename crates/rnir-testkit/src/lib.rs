//! What rnir's tests share: the Khronos tools, a driver, two translators and a generator of random programs.
//!
//! The tools are installed on first use. A tool that is missing, or that refuses its input where no
//! `Result` is returned, panics with its own message: no test is ever skipped.
//!
//! ```
//! let words = rnir_testkit::glsl("comp", &rnir_testkit::random_program(7));
//! rnir_testkit::assert_valid(&words);
//! assert!(rnir_testkit::disassemble(&words).contains("OpEntryPoint GLCompute"));
//! ```

mod lavapipe;
mod random;
mod tools;
mod translators;

pub use lavapipe::run_on_lavapipe;
pub use random::{RANDOM_BUFFER_WORDS, random_program};
pub use tools::{
    assemble, assemble_for, assert_valid, count_opcode, disassemble, example_shaders, glsl,
    glsl_with, hlsl, spirv_opt, to_bytes, to_words, tool, tools_folder, validate,
};
pub use translators::{spirv_cross, through_naga};

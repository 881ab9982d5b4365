//! rnir's own GLSL front end: sources in memory to a [`Module`](crate::Module), with each error and
//! warning as a value.
//!
//! ```
//! use rnir::glsl::{self, NoIncludes, Options, Source};
//!
//! let source = Source::new("lit.frag", *b"#version 450\nvoid main() { color = 1.0; }");
//! let Err(glsl::Error::Invalid(errors)) = glsl::compile(&source, &Options::default(), &NoIncludes)
//! else {
//!     panic!("nothing is called `color`")
//! };
//! assert_eq!((errors[0].line, errors[0].column), (2, 15));
//! ```
//!
//! [`compile`](crate::compile) and [`compile_source`](crate::compile_source) use it by default. They
//! give SPIR-V, and also take the languages and extensions that it does not have.

pub use rnir_glsl::{
    Compiled, Diagnostic, Error, Include, Includer, NoIncludes, Options, Preprocessed, Severity,
    Source, compile, extensions, preprocess, stage_of_name, stage_of_path, stages,
};

//! The GLSL front end of rnir: Vulkan's GLSL, desktop and ES, to the IR.
//!
//! ```
//! use rnir_glsl::{NoIncludes, Options, Source};
//!
//! let text = "#version 450
//!     layout(location = 0) out vec4 color;
//!     void main() { color = vec4(1.0); }";
//! let source = Source::new("white.frag", text.as_bytes());
//! let compiled = rnir_glsl::compile(&source, &Options::default(), &NoIncludes)?;
//! assert!(compiled.module.to_string().contains("store_deref @color"));
//! # Ok::<(), rnir_glsl::Error>(())
//! ```
//!
//! A source goes through four stages, each a folder of this crate:
//!
//! 1. `preprocess` turns the source and its includes into one list of tokens.
//! 2. `parse` follows the grammar. GLSL cannot be parsed without knowing which names are types, so
//!    the parser hands each construct to the checker as soon as it has read it.
//! 3. `check` resolves names, types and overloads, folds constants, and makes the typed tree.
//! 4. `build` makes IR of the functions that `main` reaches.
//!
//! Nothing is set up at start-up: what is built in is looked up in static tables, by name, when a
//! shader first mentions it.

#[macro_use]
mod report;

mod build;
mod builtins;
mod check;
mod diagnostic;
mod dialect;
mod include;
mod keyword;
mod lexer;
mod limits;
mod literal;
mod names;
mod opcodes;
mod options;
mod parse;
mod preprocess;
mod qualifiers;
mod source_map;
mod token;
mod tree;
mod types;

use std::cell::Cell;
use std::path::PathBuf;

use bumpalo::Bump;
use rnir_ir::Module;

pub use diagnostic::{Diagnostic, Error, Severity};
pub use dialect::extensions;
pub use include::{Include, Includer, NoIncludes, Source};
pub use options::{Options, stage_of_name, stage_of_path, stages};

use crate::preprocess::Unit;
use crate::report::Reports;

/// The result of [`compile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The shader, which is valid IR.
    pub module: Module,
    /// The names of the files that were included, each once, in order of first use.
    pub included: Vec<PathBuf>,
    /// The warnings.
    pub warnings: Vec<Diagnostic>,
}

/// The result of [`preprocess()`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preprocessed {
    /// The text, with no directives but `#version`, `#extension`, `#pragma` and `#line`.
    pub text: String,
    /// The stage, if the options, a pragma or the source's name say it.
    pub stage: Option<rnir_ir::Stage>,
    /// The names of the files that were included, each once, in order of first use.
    pub included: Vec<PathBuf>,
    /// The warnings.
    pub warnings: Vec<Diagnostic>,
}

/// Compiles a shader. Any bytes give a module or an error.
///
/// # Errors
/// [`Error::Extension`] if it asks for an extension that is not among the [`extensions`], and else
/// [`Error::Invalid`] with what is wrong.
pub fn compile(
    source: &Source,
    options: &Options,
    includer: &dyn Includer,
) -> Result<Compiled, Error> {
    with_arena(|arena| {
        let mut reports = Reports::default();
        let unit = preprocess::run(arena, source, options, includer, &mut reports);
        if let Some(name) = unit.foreign_extension {
            return Err(Error::Extension(name.into()));
        }
        let module = translate(arena, &unit, options, &mut reports);
        let diagnostics = diagnostic::render(&unit, reports);
        match module {
            Some(module) => {
                Ok(Compiled { module, included: unit.sources.included(), warnings: diagnostics })
            }
            None => Err(Error::Invalid(diagnostics)),
        }
    })
}

/// Runs only the preprocessor. It takes any extension, and defines its macro from its
/// `#extension` line on.
///
/// # Errors
/// [`Error::Invalid`], if a directive or a use of a macro is wrong.
pub fn preprocess(
    source: &Source,
    options: &Options,
    includer: &dyn Includer,
) -> Result<Preprocessed, Error> {
    with_arena(|arena| {
        let mut reports = Reports::default();
        let unit = preprocess::run(arena, source, options, includer, &mut reports);
        if reports.has_errors() {
            return Err(Error::Invalid(diagnostic::render(&unit, reports)));
        }
        Ok(Preprocessed {
            text: unit.print(),
            stage: unit.stage,
            included: unit.sources.included(),
            warnings: diagnostic::render(&unit, reports),
        })
    })
}

/// Runs the stages after the preprocessor, each only if no error has been found before it.
fn translate<'a>(
    arena: &'a Bump,
    unit: &'a Unit<'a>,
    options: &'a Options,
    reports: &mut Reports,
) -> Option<Module> {
    if reports.has_errors() {
        return None;
    }
    let program = parse::run(arena, unit, options, reports)?;
    build::run(program, unit, options).map_err(|report| reports.add(report)).ok()
}

/// Lends the thread's arena. An includer that compiles another shader meanwhile gets a new one.
fn with_arena<T>(work: impl FnOnce(&Bump) -> T) -> T {
    /// An arena that one huge shader has grown beyond this is given back to the system.
    const KEPT_BYTES: usize = 16 << 20;
    thread_local!(static ARENA: Cell<Option<Bump>> = const { Cell::new(None) });

    let mut arena = ARENA.take().unwrap_or_else(|| Bump::with_capacity(32 << 10));
    let result = work(&arena);
    if arena.allocated_bytes() <= KEPT_BYTES {
        arena.reset();
        ARENA.set(Some(arena));
    }
    result
}

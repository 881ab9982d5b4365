//! Copies of a shader and of its parts: within one module, into another, and without debug information.

mod clone;
mod import;
mod import_code;
mod import_debug;
mod strip;

pub use import::Importer;

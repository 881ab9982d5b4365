//! Tells about a shader without changing it: what a pipeline must give it, how much work it is,
//! and what its control flow looks like. Each function takes valid IR.
//!
//! ```
//! use rnir::inspect;
//!
//! let module = rnir::read(&std::fs::read("../../examples/shaders/lighting.frag.spv")?)?;
//! let scene = &inspect::reflect(&module)?[0].bindings[0];
//! assert_eq!((scene.set, scene.binding, scene.kind.name()), (0, 0, "uniform_buffer"));
//! assert_eq!(inspect::stats(&module).texture, 1);
//! assert!(inspect::graph(&module).starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fields;
mod graph;
mod reflect;
mod stats;

pub use fields::Field;
pub use graph::graph;
pub use reflect::{Binding, BindingKind, Interface, Port, SpecConstant, reflect};
pub use stats::{Stats, stats};

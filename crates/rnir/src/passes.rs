//! The passes, one by one. Each takes valid IR, leaves valid IR, and tells whether it changed it.
//!
//! ```
//! use rnir::passes;
//!
//! let mut module = rnir::read(&std::fs::read("../../examples/shaders/lighting.frag.spv")?)?;
//! passes::inline(&mut module)?;
//! assert!(passes::promote_vars(&mut module));
//! while passes::copy_prop(&mut module) | passes::dce(&mut module) {}
//! assert!(passes::registered().iter().any(|pass| pass.name() == "copy-prop"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`optimize`](crate::optimize) does the work of all the optimizing passes in much less time, and
//! a [`Pipeline`](crate::Pipeline) runs passes by name.

pub use rnir_passes::{PassInfo, PassOption, registered};

// Optimization.
pub use rnir_passes::{
    algebraic, constant_fold, copy_prop, cse, dce, forward_loads, inline, licm, opt_arrays,
    peephole_select, promote_vars, remove_dead_functions, remove_dead_variables, simplify_branches,
    split_vars, strip_nonsemantic, unroll,
};

// Lowering.
pub use rnir_passes::{
    AttachmentLayer, ColorSpace, TexLowering, Yuv, YuvLayout, analyze_divergence, check_classic,
    from_ssa, lower_composites, lower_explicit_io, lower_indirect_derefs, lower_input_attachments,
    lower_io, lower_tex, lower_var_copies, lower_vars_to_scratch, scalarize, split_var_copies,
};

//! The optimizer and the lowering passes of rnir.

mod error;
mod link;
mod lower;
mod opt;
mod pipeline;
mod rules;
mod specialize;
mod strip_nonsemantic;

pub use error::PassError;
pub use link::{LinkReport, link};
pub use lower::{
    AttachmentLayer, ColorSpace, TexLowering, Yuv, YuvLayout, analyze_divergence, check_classic,
    from_ssa, lower_composites, lower_explicit_io, lower_indirect_derefs, lower_input_attachments,
    lower_io, lower_tex, lower_var_copies, lower_vars_to_scratch, scalarize, split_var_copies,
};
pub use opt::{
    OptimizeOptions, Optimizer, algebraic, constant_fold, copy_prop, cse, dce, forward_loads,
    inline, inline_call, licm, opt_arrays, peephole_select, promote_vars, remove_dead_functions,
    remove_dead_variables, simplify_branches, split_vars, unroll,
};
pub use pipeline::{Observer, PassInfo, PassOption, PassResult, Pipeline, PipelineError, passes};
pub use specialize::{
    SpecKey, SpecValue, Specialization, set_spec_defaults, specialize, specialized,
};
pub use strip_nonsemantic::strip_nonsemantic;

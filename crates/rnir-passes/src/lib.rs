//! The optimizer and the lowering passes of rnir.

mod error;
mod pipeline;
mod rules;
mod specialize;

pub use error::PassError;
pub use pipeline::{Observer, PassInfo, PassOption, PassResult, Pipeline, PipelineError, passes};
pub use pipeline::{OptimizeOptions, Optimizer};
pub use specialize::{
    SpecKey, SpecValue, Specialization, set_spec_defaults, specialize, specialized,
};

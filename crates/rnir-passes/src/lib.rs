//! The optimizer and the lowering passes of rnir.

mod error;
mod pipeline;

pub use error::PassError;
pub use pipeline::{Observer, PassInfo, PassOption, PassResult, Pipeline, PipelineError, passes};
pub use pipeline::{OptimizeOptions, Optimizer};

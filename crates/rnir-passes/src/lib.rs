//! The optimizer and the lowering passes of rnir.

mod error;
mod legalize;
mod link;
mod lower;
mod opt;
mod pass;
pub mod passes;
mod pipeline;
mod rules;
mod specialize;
mod transform;

pub use error::PassError;
pub use link::{LinkReport, link};
pub use opt::optimizer::Optimizer;
pub use pass::{OptimizeOptions, PassResult};
pub use pipeline::{Observer, Pipeline, PipelineError};
pub use rules::{RuleError, RuleSet};
pub use specialize::{
    SpecKey, SpecValue, Specialization, Variants, set_spec_defaults, specialize, specialized,
};

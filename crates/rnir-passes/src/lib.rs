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
pub use lower::*;
pub use opt::*;
pub use pipeline::{
    Observer, PassInfo, PassOption, PassResult, Pipeline, PipelineError, registered,
};
pub use specialize::{
    SpecKey, SpecValue, Specialization, set_spec_defaults, specialize, specialized,
};
pub use strip_nonsemantic::strip_nonsemantic;

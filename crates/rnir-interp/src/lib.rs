//! The reference interpreter of rnir: it runs any stage without a GPU, lowered or not, and says
//! where a shader's behaviour is undefined.
//!
//! An [`Interpreter`] takes a module and its [`Inputs`] to [`Outputs`]. [`compare`] and
//! [`Baseline`] use it to check that a pass kept what a shader does.

mod address;
mod compare;
mod error;
mod image;
mod inputs;
mod interpreter;
mod machine;
mod memory;
mod outputs;
mod program;
mod scalar;
mod seed;
mod stage;
mod trace;

pub use compare::{Baseline, Difference, compare};
pub use error::{Cause, Error, Site, Undefined};
pub use image::{Filter, Image, Sampler, Wrap};
pub use inputs::{Binding, Inputs};
pub use interpreter::{CustomCall, Interpreter};
pub use outputs::{Outputs, StageOutputs};
pub use stage::{Port, StageValues};
pub use trace::{Change, TraceLine};

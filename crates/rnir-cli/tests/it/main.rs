//! Tests of the command, run as a user runs it.

mod allocator;
mod builds;
mod files;
mod flags;
mod glslc;
mod inspect;
mod link;
mod manual;
mod outputs;
mod run;
mod sandbox;
#[cfg(unix)]
mod signals;
mod source;
mod spirv_opt;
mod stored;
mod variants;

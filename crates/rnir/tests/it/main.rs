//! Tests of the library as a whole.

mod inspect;
mod cache;
mod call_serialized;
mod copies;
mod interp;
mod link;
mod optimize;
mod pass_files;
mod specialize;
mod writer;

//! Tests of the library as a whole.

mod cache;
mod call_serialized;
mod copies;
mod inspect;
mod interp;
mod link;
mod optimize;
mod pass_files;
mod read;
mod specialize;
mod writer;

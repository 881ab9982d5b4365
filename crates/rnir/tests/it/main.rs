//! Tests of the library as a whole.

mod inspect;
mod interp;
mod link;
mod optimize;
mod pass_files;
mod writer;

//! Tests of the library as a whole.

mod inspect;
mod interp;
mod link;
mod pass_files;
mod writer;

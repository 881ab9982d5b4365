//! Tests of the library as a whole.

mod link;
mod pass_files;

//! Tests of the library as a whole.

mod pass_files;

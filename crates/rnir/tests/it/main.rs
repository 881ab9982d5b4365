//! Tests of the library as a whole.

mod builder;
mod cache;
mod call_serialized;
mod constant_operands;
mod copies;
mod debug_info;
mod entry_points;
mod examples;
mod graphs;
mod inspect;
mod interp;
mod legalize;
mod limits;
mod link;
mod lower;
mod meaning;
mod optimize;
mod pass_files;
mod read;
mod reference;
mod specialize;
mod support;
mod transforms;
mod writer;

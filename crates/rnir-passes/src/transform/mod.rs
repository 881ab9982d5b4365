//! The transforms that builds ask for by name. Unlike optimizations, most of them change a shader's
//! interface, precision or requirements. Each gives the bindings and layouts that spirv-opt gives.
//!
//! Each `pub mod` is [a pass](crate::pass).

pub mod amd_to_khr;
pub mod binding_numbers;
pub mod combine_samplers;
pub mod dead_components;
pub mod dead_members;
pub mod dead_output_stores;
pub mod direct_descriptors;
pub mod flatten_descriptor_arrays;
pub mod half_precision;
pub mod inline_hints;
pub mod invalid_opcodes;
pub mod maximal_reconvergence;
pub mod memory_model;
pub mod pack_struct;
pub mod robust_access;
pub mod sink;
pub mod split_descriptors;
pub mod split_interface;
pub mod split_samplers;
mod support;
pub mod volatile_built_ins;

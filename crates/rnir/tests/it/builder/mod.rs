//! The builder, by the values that its code computes.

mod alu;
mod control;
mod layout;
mod literals;
mod memory;
mod nesting;
mod passes;
mod shaders;
mod textures;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rnir::interp::Inputs;
use rnir::{Builder, Lanes, Module, Stage, Type, Value};

use crate::support::{assert_writes_valid_spirv, output_of};

/// A fragment shader whose output is what `build` gives, as a `ty`.
fn shader_of(ty: Type, build: impl FnOnce(&mut Builder) -> Value) -> Module {
    Module::build_shader(Stage::FRAGMENT, "test", |b| {
        let (value, output) = (build(b), b.output("result", ty, 0));
        b.store(output, value);
    })
}

/// Builds a value, and computes it.
#[track_caller]
fn value_of(ty: Type, build: impl FnOnce(&mut Builder) -> Value) -> Lanes {
    output_of(&shader_of(ty, build), &Inputs::default(), ty)
}

/// As [`value_of`], for an integer, in a shader that must also pass `spirv-val`.
#[track_caller]
fn integer_of(build: impl FnOnce(&mut Builder) -> Value) -> i64 {
    let module = shader_of(Type::I32, build);
    assert_writes_valid_spirv(&module);
    output_of(&module, &Inputs::default(), Type::I32).signed(0)
}

#[track_caller]
fn assert_panics<R>(message: &str, build: impl FnOnce(&mut Builder) -> R) {
    let misuse =
        AssertUnwindSafe(|| Module::build_shader(Stage::FRAGMENT, "test", |b| _ = build(b)));
    let panic = catch_unwind(misuse).expect_err("a panic");
    let said = panic
        .downcast_ref::<String>()
        .map_or_else(|| *panic.downcast_ref::<&str>().unwrap(), String::as_str);
    assert!(said.contains(message), "{said}");
}

//! Stores a library function once, and inlines it into a shader that is built later.
//!
//! ```sh
//! cargo run --example library
//! ```

use std::error::Error;

use rnir::{Function, Module, Stage, Type};

/// The bytes of `vec3 to_srgb(vec3 linear)`, which a driver would make when it is compiled.
pub fn stored_to_srgb() -> Result<Vec<u8>, rnir::Error> {
    let mut library = Module::new();
    let to_srgb = library.add_function(Function::new([Type::VEC3], Type::VEC3));
    let mut b = library.build(to_srgb);
    let linear = b.param(0);
    let (is_dark, dark) = (b.flt(linear, 0.003_130_8), b.fmul(linear, 12.92));
    let curve = b.fpow(linear, 1.0 / 2.4);
    let bright = b.ffma(curve, 1.055, -0.055);
    let encoded = b.bcsel(is_dark, dark, bright);
    b.return_with(encoded);
    drop(b);
    Ok(rnir::encode_function(&library, to_srgb)?)
}

/// A fragment shader that encodes its input with the stored function.
pub fn shader(to_srgb: &[u8]) -> Result<Module, rnir::Error> {
    Module::try_build_shader(Stage::FRAGMENT, "encode", |b| {
        let (color, target) = (b.input("color", Type::VEC3, 0), b.output("target", Type::VEC3, 0));
        let linear = b.load(color);
        if let Some(encoded) = rnir::call_serialized(b, to_srgb, &[linear])? {
            b.store(target, encoded);
        }
        Ok(())
    })
}

/// Shows the shader, in which no call is left.
pub fn main() -> Result<(), Box<dyn Error>> {
    let stored = stored_to_srgb()?;
    println!("// to_srgb takes {} bytes\n{}", stored.len(), shader(&stored)?);
    Ok(())
}

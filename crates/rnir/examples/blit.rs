//! Builds the two shaders of a full-screen blit from nothing, and writes them as SPIR-V.
//!
//! ```sh
//! cargo run --example blit -- FOLDER
//! ```

use std::error::Error;
use std::path::Path;

use rnir::spv::BuiltIn;
use rnir::{Form, Module, Stage, Type};

/// Covers the viewport with a strip of four vertices, which needs no vertex buffer.
pub fn vertex_shader() -> Module {
    Module::build_shader(Stage::VERTEX, "blit", |b| {
        let uv = b.output("uv", Type::VEC2, 0);
        let position = b.rectangle(None, None);
        b.store_built_in(BuiltIn::POSITION, position);
        let corner = b.ffma(position.swizzle("xy"), 0.5, 0.5);
        b.store(uv, corner);
    })
}

/// Copies a texture, and swaps red and blue if asked to, as a driver would for each format.
pub fn fragment_shader(swap_red_and_blue: bool) -> Module {
    Module::build_shader(Stage::FRAGMENT, "blit", |b| {
        let (uv, target) = (b.input("uv", Type::VEC2, 0), b.output("target", Type::VEC4, 0));
        let source = b.texture_2d("source", 0, 0);
        let uv = b.load(uv);
        let texel = b.sample(source, uv);
        b.store(target, texel.swizzle(if swap_red_and_blue { "bgra" } else { "rgba" }));
    })
}

/// Writes `blit.vert.spv` and `blit.frag.spv`.
pub fn write_into(folder: &Path) -> Result<(), Box<dyn Error>> {
    for (name, shader) in
        [("blit.vert.spv", vertex_shader()), ("blit.frag.spv", fragment_shader(false))]
    {
        println!("{shader}");
        std::fs::write(folder.join(name), rnir::write(&shader, Form::Spv)?)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    write_into(std::env::args_os().nth(1).ok_or("usage: blit FOLDER")?.as_ref())
}

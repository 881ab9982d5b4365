//! Carries its optimized shader inside, and writes it to standard output.

use std::io::{self, Write};

const SHADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/scale.spv"));

fn main() -> io::Result<()> {
    io::stdout().write_all(SHADER)
}

//! The `rnir` program.

mod allocator;

use std::process::ExitCode;

fn main() -> ExitCode {
    rnir_cli::run(std::env::args_os().collect()).into()
}

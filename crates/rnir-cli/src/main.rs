//! The `rnir` command: arguments, files, threads and progress around the `rnir` library.

mod allocator;
mod batches;
mod cache;
mod commands;
mod files;
mod observers;
mod report;
mod signals;
mod table;
mod threads;

use std::process::ExitCode;

fn main() -> ExitCode {
    signals::survive_file_size_limit();
    match commands::Cli::from_arguments().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report::error(&error);
            ExitCode::FAILURE
        }
    }
}

//! The `rnir` command: arguments, files, threads and progress around the `rnir` library.
//!
//! It is a library only so that the Python package can hold it too, and promises no API.

mod batches;
mod cache;
mod commands;
mod files;
mod observers;
mod report;
mod signals;
mod table;
mod threads;

use std::ffi::OsString;

/// Runs a command line, which starts with the program's name, and returns the exit status.
///
/// It takes over the process's signals, and ends the process after help or a wrong flag.
pub fn run(arguments: Vec<OsString>) -> u8 {
    signals::survive_file_size_limit();
    let command = || commands::Cli::from_arguments(&arguments).run();
    threads::with_full_stack(command).inspect_err(report::error).map_or(1, |()| 0)
}

//! `rnir._native`, which the typed functions of the Python package call.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::mpsc;
use std::{panic, thread};

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rnir::glsl::{Include, Source};

/// What rnir's limits on nesting count on. Python's threads may have far less.
const STACK_SIZE: usize = 8 << 20;

/// The arguments of the `include` function: the path, the file that has it, and whether it is in quotes.
type Question = (String, OsString, bool);

/// Answers a request without holding the GIL.
///
/// A thread with a full stack does the work. It sends each `#include` back to this one, because a
/// callback may use objects that belong to its thread, such as a database connection.
#[pyfunction]
fn call<'py>(
    py: Python<'py>,
    request: &str,
    input: &[u8],
    include: Option<Py<PyAny>>,
) -> PyResult<(String, Bound<'py, PyBytes>)> {
    let reply = py.detach(|| {
        thread::scope(|scope| {
            let (ask, questions) = mpsc::channel::<Question>();
            let (answer, answers) = mpsc::channel();
            let includer = move |it: Include| {
                let asked = ask.send((it.path.into(), it.from.into(), it.is_relative));
                let found = asked.ok().and_then(|()| answers.recv().ok().flatten());
                found.ok_or_else(|| "the `include` function gave no such file".to_owned())
            };
            let work = move || rnir_json::call(request.as_bytes(), input, &includer);
            let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work)?;
            // An exception closes both channels, so the worker finds no more files, and ends.
            for question in questions {
                let found = include.as_ref().map(|include| find(include, question)).transpose()?;
                let _ = answer.send(found.flatten());
            }
            PyResult::Ok(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        })
    })?;
    Ok((reply.json, PyBytes::new(py, &reply.bytes)))
}

fn find(include: &Py<PyAny>, question: Question) -> PyResult<Option<Source>> {
    Python::attach(|py| {
        let found: Option<(String, Bound<PyBytes>)> =
            include.bind(py).call1(question)?.extract()?;
        Ok(found.map(|(name, text)| Source::new(name, text.as_bytes())))
    })
}

/// Runs the `rnir` command, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| rnir_cli::run(arguments));
    // Only a Rust program does this by itself when it ends.
    let _ = io::stdout().flush();
    status
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(call, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}

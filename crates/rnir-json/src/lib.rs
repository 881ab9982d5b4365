//! rnir's calls with their options and results as JSON.
//!
//! The packages for Python and JavaScript are typed wrappers around [`call`], so they cannot come
//! to differ. The command shares the [`reflection`]. This crate promises no API: use `rnir`.

mod compile;
mod optimize;
pub mod reflection;
mod reply;

use rnir::glsl::Includer;
use serde::Deserialize;
use serde_json::json;

use reply::Failure;
pub use reply::Reply;

/// What a caller can ask for, as `{"compile": {...}}` or `"reflect"`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Compile(compile::Options),
    Optimize(optimize::Options),
    Trace { options: optimize::Options, after: usize },
    Reflect,
    Passes,
}

/// Answers a request about a source or a shader. The includer is used if the request says so.
pub fn call(request: &[u8], input: &[u8], includer: &dyn Includer) -> Reply {
    answer(request, input, includer).unwrap_or_else(Reply::from)
}

fn answer(request: &[u8], input: &[u8], includer: &dyn Includer) -> Result<Reply, Failure> {
    let request = serde_json::from_slice(request)
        .map_err(|error| Failure::new(format!("an option is wrong: {error}")))?;
    match request {
        Request::Compile(options) => compile::run(options, input, includer),
        Request::Optimize(options) => optimize::run(&options, input),
        Request::Trace { options, after } => optimize::trace(&options, input, after),
        Request::Reflect => {
            Ok(Reply::value(reflection::to_json(&rnir::inspect::reflect(&rnir::read(input)?)?)))
        }
        Request::Passes => {
            let passes = rnir::passes::registered().iter();
            let passes = passes.map(|it| json!({ "name": it.name(), "summary": it.summary() }));
            Ok(Reply::value(passes.collect()))
        }
    }
}

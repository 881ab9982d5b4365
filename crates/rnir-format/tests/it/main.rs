//! Tests of the two file formats, and of the validator through the text.

mod binary;
mod coverage;
mod frozen;
mod text;
mod text_errors;
mod validate;

use rnir_ir::{Limits, Module};

/// Modules that together use every kind of instruction and field, as the printer writes them.
const SAMPLES: [(&str, &str); 11] = [
    ("alu", include_str!("../samples/alu.nir")),
    ("codes", include_str!("../samples/codes.nir")),
    ("control", include_str!("../samples/control.nir")),
    ("debug", include_str!("../samples/debug.nir")),
    ("declarations", include_str!("../samples/declarations.nir")),
    ("graphs", include_str!("../samples/graphs.nir")),
    ("intrinsics", include_str!("../samples/intrinsics.nir")),
    ("memory", include_str!("../samples/memory.nir")),
    ("plain", include_str!("../samples/plain.nir")),
    ("targets", include_str!("../samples/targets.nir")),
    ("textures", include_str!("../samples/textures.nir")),
];

fn sample(name: &str) -> &'static str {
    SAMPLES.iter().find(|sample| sample.0 == name).unwrap().1
}

#[track_caller]
fn parsed(text: &str) -> Module {
    rnir_format::parse(text, &Limits::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// Checks that each text is refused with its words. A `|` ends a line, and a `^` marks the fault.
#[track_caller]
fn refused(limits: &Limits, cases: impl IntoIterator<Item = (impl AsRef<str>, &'static str)>) {
    let mut misses = Vec::new();
    for (case, words) in cases {
        let case = case.as_ref();
        let (before, _) = case.split_once('^').unwrap_or_else(|| panic!("no mark in {case}"));
        let column = before.rsplit('|').next().unwrap().chars().count() + 1;
        let place = (before.split('|').count(), column);
        match rnir_format::parse(case.replace('|', "\n").replace('^', ""), limits) {
            Err(error)
                if (error.line(), error.column()) == place && error.message().contains(words) => {}
            Err(error) => misses.push(format!("{case}\n    gave {error}")),
            Ok(_) => misses.push(format!("{case}\n    was accepted")),
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

//! Errors and warnings as callers get them: with a file, a line, and a drawing of the source.

use std::fmt;
use std::path::PathBuf;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::preprocess::Unit;
use crate::report::{Anchor, Contents, Remark, Reports};
use crate::source_map::Place;

/// Whether a diagnostic keeps a shader from being compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// An error or a warning. It displays as several lines, with the source that it speaks of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it is an error.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub message: String,
    /// The [name](crate::Source::name) of the file, or the one that `#line` gave it.
    pub file: PathBuf,
    /// The line, from 1. In a macro's replacement, it is where the macro is used.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    drawing: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.drawing)
    }
}

/// Why a shader was not compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It is wrong. These are the errors and warnings in the order of their finding.
    Invalid(Vec<Diagnostic>),
    /// It asks for this extension, which is not among the [`extensions`](crate::extensions).
    Extension(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(diagnostics) => {
                let drawings: Vec<&str> = diagnostics.iter().map(|it| &*it.drawing).collect();
                f.write_str(&drawings.join("\n\n"))
            }
            Self::Extension(name) => write!(f, "rnir's GLSL front end has no extension {name}"),
        }
    }
}

impl std::error::Error for Error {}

/// Of a longer chain of macros or includes, only so many links are shown.
const CHAIN: usize = 6;

pub(crate) fn render(unit: &Unit, reports: Reports) -> Vec<Diagnostic> {
    reports.list.into_iter().map(|report| draw(unit, *report.0)).collect()
}

fn draw(unit: &Unit, report: Contents) -> Diagnostic {
    let (sources, inner) = (&unit.sources, place_of(unit, report.at));
    let outer = sources.outside_macros(inner);
    let level = if report.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut first = level.primary_title(&report.message).element(snippet(unit, outer));
    for include in sources.includes(outer.start).take(CHAIN) {
        let at = sources.locate(include.start);
        let text = format!("in the file included from {}:{}", at.name.display(), at.line);
        first = first.element(Level::NOTE.message(text));
    }

    let note = |text: String, place| Level::NOTE.primary_title(text).element(snippet(unit, place));
    let (mut notes, mut place) = (Vec::<Group>::new(), inner);
    for expansion in sources.expansions(inner).take(CHAIN) {
        notes.push(note(format!("in the macro `{}`", unit.names.text(expansion.name)), place));
        place = expansion.call;
    }
    notes.reverse();
    for remark in report.remarks {
        match remark {
            Remark::Help(text) => first = first.element(Level::HELP.message(text)),
            Remark::Note(text) => first = first.element(Level::NOTE.message(text)),
            Remark::NoteAt(at, text) => {
                notes.push(note(text, sources.outside_macros(place_of(unit, at))));
            }
        }
    }
    notes.insert(0, first);

    let (drawing, at) = (Renderer::plain().render(&notes), sources.locate(outer.start));
    let (file, line, column) = (at.name.to_owned(), at.line, at.column());
    Diagnostic { severity: report.severity, message: report.message, file, line, column, drawing }
}

/// The text that an anchor stands for. If its ends come from different macros, that is the text in
/// which those are used.
fn place_of(unit: &Unit, anchor: Anchor) -> Place {
    let [mut first, mut last] = match anchor {
        Anchor::Text(place) => return place,
        Anchor::Tokens(span) => [span.first, span.last].map(|at| unit.tokens[at as usize].place()),
    };
    if first.expansion != last.expansion {
        [first, last] = [first, last].map(|place| unit.sources.outside_macros(place));
    }
    let is_run = unit.sources.opening(first.start) == unit.sources.opening(last.start)
        && first.start <= last.start;
    if is_run { Place { end: last.end, ..first } } else { first }
}

/// The first line of a place, underlined.
fn snippet<'u>(unit: &'u Unit, place: Place) -> Snippet<'u, Annotation<'u>> {
    let at = unit.sources.locate(place.start);
    let end = at.text.floor_char_boundary(at.offset + (place.end - place.start) as usize);
    Snippet::source(at.text)
        .path(at.name.to_string_lossy())
        .line_start(at.line as usize)
        .fold(false)
        .annotation(AnnotationKind::Primary.span(at.offset..end))
}

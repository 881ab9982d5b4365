//! Errors and warnings while they are collected. [`diagnostic`](crate::diagnostic) draws them.

use crate::diagnostic::Severity;
use crate::limits;
use crate::source_map::Place;
use crate::token::{Span, Token};

pub type Result<T = ()> = std::result::Result<T, Report>;

/// An error at a span, a token or a place, with a message as for `format!`.
macro_rules! error {
    ($at:expr, $($message:tt)*) => {
        $crate::report::Report::new($at.into(), format_args!($($message)*))
    };
}

/// Returns an error.
macro_rules! bail {
    ($($error:tt)*) => { return Err(error!($($error)*)) };
}

/// Returns an error unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            bail!($($error)*);
        }
    };
}

/// What a report points at.
#[derive(Clone, Copy, Debug)]
pub enum Anchor {
    Tokens(Span),
    Text(Place),
}

impl From<Span> for Anchor {
    fn from(span: Span) -> Self {
        Self::Tokens(span)
    }
}

impl From<Place> for Anchor {
    fn from(place: Place) -> Self {
        Self::Text(place)
    }
}

impl From<Token> for Anchor {
    fn from(token: Token) -> Self {
        Self::Text(token.place())
    }
}

/// What a report says after its source line.
#[derive(Debug)]
pub enum Remark {
    Help(String),
    Note(String),
    /// A note with a source line of its own.
    NoteAt(Anchor, String),
}

#[derive(Debug)]
pub struct Contents {
    pub severity: Severity,
    pub message: String,
    pub at: Anchor,
    pub remarks: Vec<Remark>,
    /// Whether it is a consequence of an earlier error, and so not worth showing.
    is_silent: bool,
    /// Whether a limit has been passed, after which nothing more is read.
    is_fatal: bool,
}

/// An error or a warning. It is boxed, to keep results small.
#[derive(Debug)]
pub struct Report(pub Box<Contents>);

impl Report {
    #[cold]
    pub fn new(at: Anchor, message: std::fmt::Arguments) -> Self {
        let (severity, message, remarks) = (Severity::Error, message.to_string(), Vec::new());
        Self(Box::new(Contents {
            severity,
            message,
            at,
            remarks,
            is_silent: false,
            is_fatal: false,
        }))
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.remarks.push(Remark::Help(text.into()));
        self
    }

    /// Adds "did you mean", if there is something to mean.
    pub fn suggest(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.remarks.push(Remark::Note(text.into()));
        self
    }

    pub fn note_at(mut self, at: impl Into<Anchor>, text: impl Into<String>) -> Self {
        self.0.remarks.push(Remark::NoteAt(at.into(), text.into()));
        self
    }

    pub fn warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    pub fn silent(mut self) -> Self {
        self.0.is_silent = true;
        self
    }

    pub fn fatal(mut self) -> Self {
        self.0.is_fatal = true;
        self
    }
}

/// The reports of one run.
#[derive(Default)]
pub struct Reports {
    pub list: Vec<Report>,
    errors: usize,
    warnings: usize,
    has_fatal: bool,
}

impl Reports {
    pub fn add(&mut self, report: Report) {
        let is_wanted = match report.0.severity {
            Severity::Error => !(self.must_stop() || report.0.is_silent && self.has_errors()),
            Severity::Warning => self.warnings < limits::REPORTS,
        };
        if is_wanted {
            let is_error = report.0.severity == Severity::Error;
            *(if is_error { &mut self.errors } else { &mut self.warnings }) += 1;
            self.has_fatal |= report.0.is_fatal;
            self.list.push(report);
        }
    }

    /// Notes an error after which the work can go on as if all were well.
    pub fn absorb(&mut self, result: Result) {
        if let Err(report) = result {
            self.add(report);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    #[inline]
    pub fn must_stop(&self) -> bool {
        self.has_fatal || self.errors >= limits::REPORTS
    }
}

//! Why a module was refused.

use std::fmt;

use rnir_ir::ValidationError;
use rnir_ir::spv::Opcode;

/// The reasons to refuse a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// The bytes are some other kind of file.
    NotSpirv,
    /// The module breaks a rule of SPIR-V.
    Invalid,
    /// The module may be valid, but is no shader that rnir knows: an OpenCL kernel, say.
    Unsupported,
    /// The module passes one of the [`Limits`](rnir_ir::Limits).
    Limit,
}

/// Why and where SPIR-V could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ReadErrorKind,
    reason: String,
    place: Option<(usize, Opcode)>,
}

impl ReadError {
    #[cold]
    pub(super) fn new(kind: ReadErrorKind, reason: fmt::Arguments) -> Self {
        Self(Box::new(Details { kind, reason: reason.to_string(), place: None }))
    }

    pub(super) fn at(mut self, offset: usize, opcode: Opcode) -> Self {
        self.0.place = Some((offset, opcode));
        self
    }

    /// The kind of reason.
    pub fn kind(&self) -> ReadErrorKind {
        self.0.kind
    }

    /// The words from the start of the module to the instruction at fault, if one is.
    pub fn word_offset(&self) -> Option<usize> {
        self.0.place.map(|(offset, _)| offset)
    }

    /// The opcode of the instruction at fault, if one is.
    pub fn opcode(&self) -> Option<Opcode> {
        self.0.place.map(|(_, opcode)| opcode)
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((offset, opcode)) = self.0.place {
            match opcode.name() {
                Some(name) => write!(f, "word {offset} ({name}): ")?,
                None => write!(f, "word {offset} (opcode {opcode}): ")?,
            }
        }
        f.write_str(&self.0.reason)
    }
}

impl std::error::Error for ReadError {}

/// An error of a kind, with a formatted reason.
macro_rules! error {
    ($kind:ident, $($reason:tt)*) => {
        $crate::read::ReadError::new($crate::read::ReadErrorKind::$kind, format_args!($($reason)*))
    };
}

/// Returns an error for a broken rule of SPIR-V unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)*) => {
        if !$condition {
            return Err($crate::read::error::error!(Invalid, $($reason)*));
        }
    };
}

/// Binds a slice pattern to an instruction's operands, or returns an error.
macro_rules! operands {
    ($pattern:pat = $words:expr) => {
        let $pattern = *$words else { return Err($crate::read::error::operand_count()) };
    };
}

pub(super) use {ensure, error, operands};

#[cold]
pub(super) fn operand_count() -> ReadError {
    error!(Invalid, "the instruction has the wrong number of operands")
}

/// What the validator says of the instruction that is being read.
#[cold]
pub(super) fn refused(fault: ValidationError) -> ReadError {
    error!(Invalid, "{}", fault.message())
}

/// The error for passing the field of `Limits` with this name.
#[cold]
pub(super) fn beyond(limit: &str, value: usize) -> ReadError {
    error!(Limit, "the module passes the limit `{limit}` of {value}")
}

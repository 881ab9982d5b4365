//! The bounds that keep any source from taking unbounded time, memory or stack.
//!
//! They lie well above real shaders, and the manual lists them.

/// The files that may be open at once, each included by the one before.
pub const INCLUDE_DEPTH: usize = 200;

/// The `#include` lines that are obeyed.
pub const INCLUDES: usize = 1 << 18;

/// The bytes of all sources, with a file counted each time that it is included.
pub const SOURCE_BYTES: usize = 256 << 20;

/// The uses of macros that may stand in each other's arguments.
pub const MACRO_DEPTH: u32 = 200;

/// The tokens of a shader, together with those that its macros make on the way.
pub const TOKENS: usize = 16 << 20;

/// The levels of statements inside each other. Each `else if` is a level.
pub const STATEMENT_DEPTH: u32 = 1000;

/// The levels of brackets, prefix operators, assignments and definitions inside each other.
pub const BRACKET_DEPTH: u32 = 200;

/// The levels of operations that take each other's results. A chain of arithmetic, such as a long
/// sum, is one level.
pub const EXPRESSION_DEPTH: u16 = 500;

/// The levels of arrays and structs inside each other.
pub const TYPE_DEPTH: u32 = 100;

/// The scalars of one value, or of a variable that is not in a buffer or in shared memory.
pub const VALUE_SCALARS: u32 = 1 << 20;

/// The instructions of the IR.
pub const INSTRUCTIONS: usize = 4 << 20;

/// The errors after which compiling stops, and the warnings after which no more are kept.
pub const REPORTS: usize = 20;

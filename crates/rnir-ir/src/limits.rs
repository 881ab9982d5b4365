//! Bounds on what a reader accepts and a pass builds.

/// Bounds that keep a hostile or damaged input from taking unbounded time, memory or stack.
///
/// The defaults lie well above real shaders. Readers refuse input that passes one, and passes stop
/// growing a shader there. Walks recurse once per level of nesting and of types, so a program that
/// raises those two must give its threads more stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of one input or output.
    pub file_size: usize,
    /// The id bound of a SPIR-V module.
    pub id_bound: u32,
    /// The levels of `if`, `loop` and `switch` inside each other.
    pub nesting: u32,
    /// The levels of types, or of constants, inside each other.
    pub type_depth: u32,
    /// The scalars of one value, constant or local variable.
    pub type_size: u32,
    /// The instructions that inlining, unrolling and lowering may grow a module to.
    pub instructions: u32,
    /// The variants that one request may specialize.
    pub variants: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 256 << 20,
            id_bound: 0x3f_ffff,
            nesting: 1023,
            type_depth: 255,
            type_size: 1 << 20,
            instructions: 4 << 20,
            variants: 1 << 16,
        }
    }
}

//! The options that hold for every pass of a pipeline.

/// What the optimizer must keep, and what it may do beyond its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct OptimizeOptions {
    /// Keep variables with a descriptor set or binding, although nothing uses them.
    pub keep_bindings: bool,
    /// Keep every variable in an entry point's interface, although nothing uses it.
    pub keep_interface: bool,
    /// Keep specialization constants, although nothing uses them.
    pub keep_spec_constants: bool,
    /// Prefer small code: unroll no loop that grows by it, even where the shader asks.
    pub optimize_size: bool,
    /// Rewrite floats as real numbers, which may change how they round, overflow and cancel.
    /// `precise` code and other stated restrictions still hold.
    pub fast_math: bool,
}

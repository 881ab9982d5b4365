//! The options of an optimizer. They grow by new numbers, so that their layout never changes.

use std::ffi::{CStr, c_char};
use std::ptr;

use rnir::{Form, Limits, OptimizeOptions, Optimizer};

use crate::{Failure, array};

/// A flag: drop names and source locations.
pub const RNIR_STRIP: u32 = 1;
/// A flag: keep unused descriptor bindings.
pub const RNIR_KEEP_BINDINGS: u32 = 2;
/// A flag: keep unused inputs.
pub const RNIR_KEEP_INTERFACE: u32 = 4;
/// A flag: keep unused specialization constants.
pub const RNIR_KEEP_SPEC_CONSTANTS: u32 = 8;
/// A flag: prefer small code to fast code.
pub const RNIR_OPTIMIZE_SIZE: u32 = 16;
/// A flag: allow float rewrites that Vulkan does not, except in `precise` code.
pub const RNIR_FAST_MATH: u32 = 32;
const ALL_FLAGS: u32 = 2 * RNIR_FAST_MATH - 1;

/// A form: SPIR-V.
pub const RNIR_FORM_SPV: u32 = 0;
/// A form: the IR as UTF-8 text.
pub const RNIR_FORM_NIR: u32 = 1;
/// A form: the IR in its compact binary form.
pub const RNIR_FORM_NIRB: u32 = 2;

/// A limit: the bytes of one input.
pub const RNIR_LIMIT_FILE_SIZE: u32 = 0;
/// A limit: the id bound of a SPIR-V module.
pub const RNIR_LIMIT_ID_BOUND: u32 = 1;
/// A limit: the levels of control flow inside each other.
pub const RNIR_LIMIT_NESTING: u32 = 2;
/// A limit: the levels of types, or of constants, inside each other.
pub const RNIR_LIMIT_TYPE_DEPTH: u32 = 3;
/// A limit: the scalars of one value, constant or local variable.
pub const RNIR_LIMIT_TYPE_SIZE: u32 = 4;
/// A limit: the instructions that passes may grow a shader to.
pub const RNIR_LIMIT_INSTRUCTIONS: u32 = 5;

/// A limit with another value than its default.
#[repr(C)]
pub struct RnirLimit {
    /// One of `RNIR_LIMIT_*`.
    pub limit: u32,
    /// The most that is allowed.
    pub value: u32,
}

/// How to optimize. All zeros are the defaults.
#[repr(C)]
pub struct RnirOptions {
    /// Any of the flags, such as `RNIR_STRIP`, joined with `|`.
    pub flags: u32,
    /// The form of the output: one of `RNIR_FORM_*`.
    pub form: u32,
    /// The passes, as for `rnir opt --passes`, or NULL for "optimize".
    pub passes: *const c_char,
    /// The limits to change.
    pub limits: *const RnirLimit,
    /// How many of them there are.
    pub limit_count: usize,
}

impl RnirOptions {
    pub(crate) const DEFAULT: Self =
        Self { flags: 0, form: 0, passes: ptr::null(), limits: ptr::null(), limit_count: 0 };

    /// # Safety
    /// The pointers are NULL or valid.
    pub(crate) unsafe fn optimizer(&self) -> Result<Optimizer, Failure> {
        if self.flags & !ALL_FLAGS != 0 {
            return Err(format!("unknown flags {:#x}", self.flags & !ALL_FLAGS).into());
        }
        let has = |flag| self.flags & flag != 0;
        let mut options = OptimizeOptions::default();
        options.keep_bindings = has(RNIR_KEEP_BINDINGS);
        options.keep_interface = has(RNIR_KEEP_INTERFACE);
        options.keep_spec_constants = has(RNIR_KEEP_SPEC_CONSTANTS);
        options.optimize_size = has(RNIR_OPTIMIZE_SIZE);
        options.fast_math = has(RNIR_FAST_MATH);

        let form = match self.form {
            RNIR_FORM_SPV => Form::Spv,
            RNIR_FORM_NIR => Form::Nir,
            RNIR_FORM_NIRB => Form::Nirb,
            other => return Err(format!("unknown form {other}").into()),
        };
        // SAFETY: the caller's promise.
        let limits = limits(unsafe { array(self.limits, self.limit_count) }?)?;
        let mut optimizer = Optimizer::new();
        if !self.passes.is_null() {
            // SAFETY: the caller's promise.
            let passes = unsafe { CStr::from_ptr(self.passes) };
            optimizer = optimizer.with_pipeline(passes.to_string_lossy().parse()?);
        }
        Ok(optimizer
            .with_options(options)
            .with_form(form)
            .with_strip(has(RNIR_STRIP))
            .with_limits(limits))
    }
}

fn limits(changes: &[RnirLimit]) -> Result<Limits, String> {
    let mut limits = Limits::default();
    for &RnirLimit { limit, value } in changes {
        match limit {
            RNIR_LIMIT_FILE_SIZE => limits.file_size = value as usize,
            RNIR_LIMIT_ID_BOUND => limits.id_bound = value,
            RNIR_LIMIT_NESTING => limits.nesting = value,
            RNIR_LIMIT_TYPE_DEPTH => limits.type_depth = value,
            RNIR_LIMIT_TYPE_SIZE => limits.type_size = value,
            RNIR_LIMIT_INSTRUCTIONS => limits.instructions = value,
            other => return Err(format!("unknown limit {other}")),
        }
    }
    Ok(limits)
}

//! The C interface of rnir. `include/rnir.h` is generated from this crate, comments and all.
#![allow(unsafe_code, reason = "C callers hand over raw pointers")]

mod options;
mod result;
mod source;
mod spirv_opt;

use std::ffi::{c_char, c_void};
use std::sync::{Mutex, PoisonError};

pub use options::*;
pub use result::*;
use rnir::{Optimizer, SpecValue, Specialization};
pub use source::*;
pub use spirv_opt::*;

/// Options, and scratch memory that is reused from shader to shader. Any number of threads may use
/// one at once.
pub struct RnirOptimizer {
    /// What each thread's optimizer is cloned from, or what is wrong with the options.
    template: Result<Optimizer, String>,
    strip: bool,
    idle: Mutex<Vec<Optimizer>>,
}

/// A value for the specialization constant with this id.
#[repr(C)]
pub struct RnirSpecConstant {
    /// The constant's id.
    pub id: u32,
    /// Its bits, in the low end: 0 or 1 for a bool, and the IEEE 754 encoding for a float.
    pub bits: u64,
}

/// The version of rnir, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn rnir_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes an optimizer, and never returns NULL. A mistake in the options is the error of each use.
///
/// # Safety
/// `options` is NULL, for the defaults, or valid with all that it points to. Nothing of it is kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_optimizer_new(options: *const RnirOptions) -> *mut RnirOptimizer {
    // SAFETY: the caller's promise.
    Box::into_raw(Box::new(unsafe { RnirOptimizer::new(options.as_ref()) }))
}

/// Frees an optimizer. Its results stay valid.
///
/// # Safety
/// `optimizer` is NULL, or from `rnir_optimizer_new` and no longer in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_optimizer_free(optimizer: *mut RnirOptimizer) {
    if !optimizer.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(optimizer) });
    }
}

/// Optimizes a shader: SPIR-V, .nir or .nirb, known by its content.
///
/// # Safety
/// `optimizer` is NULL, for the defaults, or alive. `data` points to `size` bytes, at any alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_optimize(
    optimizer: *const RnirOptimizer,
    data: *const c_void,
    size: usize,
) -> *mut RnirResult {
    // SAFETY: the caller's promise.
    unsafe { rnir_specialize(optimizer, data, size, std::ptr::null(), 0) }
}

/// Fixes some specialization constants, leaves the others open, and optimizes. An id that the
/// shader does not have is passed over.
///
/// # Safety
/// As for `rnir_optimize`, and `constants` points to `count` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_specialize(
    optimizer: *const RnirOptimizer,
    data: *const c_void,
    size: usize,
    constants: *const RnirSpecConstant,
    count: usize,
) -> *mut RnirResult {
    // SAFETY: the caller's promise.
    let (constants, input) = unsafe { (array(constants, count), array(data.cast(), size)) };
    // SAFETY: the caller's promise.
    run(unsafe { optimizer.as_ref() }, |optimizer, _| {
        let mut module = optimizer.read(input?)?;
        let values = constants?.iter().fold(Specialization::new(), |values, constant| {
            values.set(constant.id, SpecValue::Bits(constant.bits))
        });
        if count > 0 {
            rnir::specialize(&mut module, &values)?;
        }
        optimizer.transform(&mut module, &mut [])?;
        Ok(optimizer.write(&module)?)
    })
}

/// Writes a shader in the optimizer's form, stripped if it says so, and runs no pass.
///
/// # Safety
/// As for `rnir_optimize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_convert(
    optimizer: *const RnirOptimizer,
    data: *const c_void,
    size: usize,
) -> *mut RnirResult {
    // SAFETY: the caller's promise.
    let (optimizer, input) = unsafe { (optimizer.as_ref(), array(data.cast(), size)) };
    run(optimizer, |optimizer, strip| {
        let mut module = optimizer.read(input?)?;
        if strip {
            module.strip();
        }
        Ok(optimizer.write(&module)?)
    })
}

type Failure = Box<dyn std::error::Error>;

impl RnirOptimizer {
    /// # Safety
    /// The pointers in `options` are valid.
    unsafe fn new(options: Option<&RnirOptions>) -> Self {
        let options = options.unwrap_or(&RnirOptions::DEFAULT);
        // SAFETY: the caller's promise.
        let template = guarded(|| unsafe { options.optimizer() });
        Self { template, strip: options.flags & RNIR_STRIP != 0, idle: Mutex::default() }
    }
}

/// Lends `work` an optimizer that no other thread has, and tells it whether to strip.
fn run(
    shared: Option<&RnirOptimizer>,
    work: impl FnOnce(&mut Optimizer, bool) -> Result<&[u8], Failure>,
) -> *mut RnirResult {
    let outcome = guarded(|| {
        let shared = match shared {
            Some(shared) => shared,
            // SAFETY: the default options hold no pointers.
            None => &unsafe { RnirOptimizer::new(None) },
        };
        let idle = || shared.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let template = shared.template.as_ref().map_err(String::as_str)?;
        let spare = idle().pop();
        let mut optimizer = spare.unwrap_or_else(|| template.clone());
        let result = work(&mut optimizer, shared.strip).map(RnirResult::of_bytes);
        idle().push(optimizer);
        result
    });
    RnirResult::boxed(outcome)
}

/// Turns a failure into its text, and likewise a panic, which must not unwind into C.
fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, String> {
    // Whatever a panic leaves half-changed is owned by `work`, and dropped with it.
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(panic) => {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(format!("a bug in rnir: {message}"))
        }
    }
}

/// # Safety
/// Unless it is NULL, `start` points to `count` elements that outlive `'a`.
unsafe fn array<'a, T>(start: *const T, count: usize) -> Result<&'a [T], &'static str> {
    match (count, start.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err("a pointer is NULL, and its count is not 0"),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

//! What a call hands back.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

/// A shader, or why there is none. It is never NULL, and the caller frees it with `rnir_result_free`.
pub struct RnirResult {
    /// Words, because Vulkan needs SPIR-V aligned. At least one zero byte follows the output.
    words: Vec<u32>,
    size: usize,
    error: Option<CString>,
    warnings: CString,
}

impl RnirResult {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        let words = whole.iter().copied().chain([last]).map(u32::from_ne_bytes).collect();
        Self { words, size: bytes.len(), error: None, warnings: CString::default() }
    }

    /// The output or the error, for the caller to free.
    pub(crate) fn boxed(outcome: Result<Self, String>) -> *mut Self {
        Box::into_raw(Box::new(outcome.unwrap_or_else(|message| Self::of_error(&message))))
    }

    fn of_error(message: &str) -> Self {
        Self {
            words: Vec::new(),
            size: 0,
            error: Some(terminated(message)),
            warnings: CString::default(),
        }
    }

    pub(crate) fn set_warnings(&mut self, warnings: &str) {
        self.warnings = terminated(warnings);
    }
}

fn terminated(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// NULL after success, or else UTF-8 text that says where and why. It lives as long as the result.
///
/// # Safety
/// `result` has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_result_error(result: *const RnirResult) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { &*result }.error.as_ref().map_or(ptr::null(), |error| error.as_ptr())
}

/// The compiler's warnings as UTF-8 text, which is empty if there are none. It lives as long as
/// the result.
///
/// # Safety
/// `result` has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_result_warnings(result: *const RnirResult) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { &*result }.warnings.as_ptr()
}

/// The output, or NULL after an error. It is aligned to 4 bytes, is followed by a zero byte, and
/// lives as long as the result.
///
/// # Safety
/// `result` has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_result_data(result: *const RnirResult) -> *const c_void {
    // SAFETY: the caller's promise.
    let result = unsafe { &*result };
    if result.error.is_some() { ptr::null() } else { result.words.as_ptr().cast() }
}

/// The size of the output in bytes, or 0 after an error.
///
/// # Safety
/// `result` has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_result_size(result: *const RnirResult) -> usize {
    // SAFETY: the caller's promise.
    unsafe { &*result }.size
}

/// Frees a result.
///
/// # Safety
/// `result` is NULL, or has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_result_free(result: *mut RnirResult) {
    if !result.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(result) });
    }
}

//! The `.nir` reader, and all that follows it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if str::from_utf8(bytes).is_ok() {
        rnir_fuzz::read_optimize_write(bytes);
    }
});

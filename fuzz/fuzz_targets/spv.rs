//! The SPIR-V reader, and all that follows it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without the magic number, the bytes would go to another reader.
    if matches!(bytes, [3, 2, 0x23, 7, ..] | [7, 0x23, 2, 3, ..]) {
        rnir_fuzz::read_optimize_write(bytes);
    }
});

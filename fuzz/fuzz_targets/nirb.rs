//! The `.nirb` reader, and all that follows it.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With a right checksum, a mutation gets to the decoder.
    if let Some((header, contents)) = bytes.split_at_checked(9) {
        let checksum = crc32fast::hash(contents).to_le_bytes();
        rnir_fuzz::read_optimize_write(&[b"NIRB", &header[4..5], &checksum, contents].concat());
    }
});

//! The SPIR-V reader and writer of rnir.

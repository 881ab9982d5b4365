//! The reference interpreter of rnir.

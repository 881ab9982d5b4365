//! The text and binary file formats of rnir.

//! The optimizer and the lowering passes of rnir.

//! A fast shader optimizer and IR in the manner of Mesa's NIR, with SPIR-V in and out.

//! The `rnir` command.

fn main() {}

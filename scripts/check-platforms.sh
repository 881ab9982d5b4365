#!/bin/sh
# Type-checks the code for Windows and macOS. No C compiler for them is at hand, so blake3 uses its
# Rust version, and mimalloc's build script is overridden.
set -eu
cd "$(dirname "$0")/.."
for target in x86_64-pc-windows-msvc aarch64-apple-darwin; do
    PYO3_NO_PYTHON=1 scripts/cargo-for.sh "$target" check --locked \
        -p rnir-c -p rnir-cli -p rnir-python --features blake3/pure \
        --config "target.$target.mimalloc.rustc-link-lib=[]" \
        --config "target.$target.rustflags=['--deny', 'warnings']"
done

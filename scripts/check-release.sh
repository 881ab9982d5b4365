#!/bin/sh
# What a release must pass besides `.ci/run`, and is too slow for every change.
set -eux
cd "$(dirname "$0")/.."

# The tests are debug builds, and Rust has miscompiled the front end in an optimized one.
cargo run --locked --release -- opt examples/shaders --sources -o target/example-shaders
scripts/check-install.sh

#!/bin/sh
# Builds the package into dist/. RNIR_PROFILE=dev is quicker, for a module that is large and slow.
set -eu
cd "$(dirname "$0")"
profile=${RNIR_PROFILE:-wasm}
folder=$(echo "$profile" | sed 's/^dev$/debug/')
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-../../target}"

../../scripts/cargo-for.sh wasm32-unknown-unknown build --locked -p rnir-wasm --profile "$profile"
rm -rf dist
tsc
cp "$CARGO_TARGET_DIR/wasm32-unknown-unknown/$folder/rnir_wasm.wasm" dist/rnir.wasm
cp ../../LICENSE-* .

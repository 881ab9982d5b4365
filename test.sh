#!/bin/sh
# Runs every test, after installing the programs that they need. Arguments go to `cargo test`.
set -eu
cd "$(dirname "$0")"
RNIR_TOOLS=$(scripts/install-tools.sh)
export RNIR_TOOLS
exec cargo test --workspace "$@"

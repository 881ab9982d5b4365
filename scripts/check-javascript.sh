#!/bin/sh
# Formats, lints and type-checks the TypeScript, and tests debug builds of the npm package and the
# playground against the command.
set -eu
cd "$(dirname "$0")/.."

if [ -z "${CHROMIUM:-}" ] && ! command -v chromium >/dev/null; then
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "the playground's tests need chromium on the PATH, or CHROMIUM set to it" >&2
        exit 1
    fi
    apt-get -qq update
    DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium >/dev/null
fi

npm ci --no-audit --no-fund
cargo build --quiet --locked --workspace --bin rnir
RNIR=$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/rnir
export RNIR
RNIR_PROFILE=dev npm run build --workspaces
npm run lint
npm test --workspaces

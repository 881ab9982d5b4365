#!/bin/sh
# Usage: cargo-for.sh TARGET COMMAND [ARGUMENT...]
# Runs a Cargo command for WebAssembly, Windows or macOS. If the toolchain lacks the target, one that
# has all three is installed from conda-forge, once per user. Without conda, rustup adds the target.
set -eu
target=$1 command=$2
shift 2

# conda-forge does not have the standard libraries of every version.
version=1.96.0
toolchain=${XDG_CACHE_HOME:-$HOME/.cache}/rnir-tools/rust-$version

install_toolchain() {
    mkdir -p "$(dirname "$toolchain")"
    # The link appears only once the installation is whole, so runs may overlap or be interrupted.
    work=$(mktemp -d "$toolchain.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    for name in "$(rustc --print host-tuple)" wasm32-unknown-unknown x86_64-pc-windows-msvc aarch64-apple-darwin; do
        set -- "$@" "rust-std-$name==$version"
    done
    # Its dependencies are a C toolchain, for which the system's own serves.
    "$installer" create --quiet --yes --no-deps --prefix "$work/env" \
        --override-channels --channel conda-forge "rust==$version" "$@" >&2 ||
        { echo "cannot install Rust $version: run \`rustup target add $target\`" >&2; exit 1; }
    ln -sfn "$work/env" "$toolchain"
    trap - EXIT
}

if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    if installer=$(command -v micromamba || command -v mamba); then
        [ -d "$toolchain/bin" ] || install_toolchain
        PATH=$toolchain/bin:$PATH
    else
        rustup target add "$target"
    fi
fi
exec cargo "$command" --target "$target" "$@"

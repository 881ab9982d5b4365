#!/bin/sh
# Installs the last commit as users do, from a git URL and from the packages that `cargo package`
# makes, and tries each `rnir` away from the checkout. Debug builds keep it quick.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$(dirname "$0")/.." "$work/clone"
cp "$work/clone/examples/shaders/lighting.frag" "$work"
export CARGO_TARGET_DIR="$work/target"
cd "$work"

cargo install --quiet --debug --locked --root from-git --git "file://$work/clone" rnir-cli

# A folder with the packages and all that they depend on stands in for the registry.
(cd clone && cargo vendor --quiet --locked ../registry >/dev/null)
(cd clone && cargo package --quiet --locked --no-verify --workspace \
    --exclude list-api --exclude rnir-python --exclude rnir-testkit --exclude rnir-wasm)
for package in target/package/*.crate; do
    tar -xzf "$package" -C registry
    printf '{"files":{},"package":"%s"}' "$(shasum -a 256 "$package" | cut -d' ' -f1)" \
        >"registry/$(basename "$package" .crate)/.cargo-checksum.json"
done
cargo install --quiet --debug --locked --root from-packages rnir-cli \
    --config 'source.crates-io.replace-with="packages"' \
    --config "source.packages.directory=\"$work/registry\""

rm -rf clone registry target
for root in from-git from-packages; do
    "$root/bin/rnir" --version
    "$root/bin/rnir" opt lighting.frag -o "$root.spv"
    "$root/bin/rnir" validate "$root.spv"
done
cmp from-git.spv from-packages.spv

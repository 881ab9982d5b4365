#!/bin/sh
# Writes what rnir promises to api/: the crate's exports, and the command's flags and passes.
set -eu
cd "$(dirname "$0")/.."

# A stable rustdoc writes JSON only with RUSTC_BOOTSTRAP. That rebuilds some dependencies, hence a
# folder of its own.
json=${CARGO_TARGET_DIR:-target}/api
RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format json' \
    cargo doc --quiet --locked --no-deps --target-dir "$json" \
    -p rnir -p rnir-format -p rnir-glsl -p rnir-interp -p rnir-ir -p rnir-passes -p rnir-spirv
cargo run --quiet --locked -p list-api -- "$json/doc" >api/rust.txt

cargo build --quiet --locked --workspace --bin rnir
rnir=${CARGO_TARGET_DIR:-target}/debug/rnir
commands=$("$rnir" -h | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p' | grep -vx -e help -e spirv-opt)
{
    # In help, two spaces part a name from its description.
    for command in $commands; do
        "$rnir" "$command" -h | sed -n "s/^ \{2,6\}\([-<[]\( \{0,1\}[^ ]\)*\).*/rnir $command \1/p"
    done
    "$rnir" spirv-opt --help | grep -oE '(^| )--?[A-Za-z][a-z0-9-]*' | sed 's/^ */rnir spirv-opt /' | LC_ALL=C sort -u
    "$rnir" passes | sed '/^$/,$d; s/\([^ ]\)  .*/\1/; s/^/pass /'
} >api/command.txt

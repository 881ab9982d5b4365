#!/bin/sh
# Installs the programs that the tests need, once per user, and prints their folder. To install nothing,
# set RNIR_TOOLS to a folder that already has them, with lavapipe's library in ../lib.
set -eu

if [ -n "${RNIR_TOOLS:-}" ]; then
    echo "$RNIR_TOOLS"
    exit
fi

set -- 'spirv-tools>=2026.4' 'glslang>=16.6' shaderc cmake ninja clang-format cppcheck mesa-lavapipe
cache=${XDG_CACHE_HOME:-$HOME/.cache}/rnir-tools
# Named after the package list, so that a change to the list installs afresh.
link=$cache/$(echo "$@" | cksum | cut -d' ' -f1)

download_micromamba() {
    case $(uname -sm) in
        'Linux x86_64') platform=linux-64 ;;
        'Linux aarch64') platform=linux-aarch64 ;;
        'Darwin x86_64') platform=osx-64 ;;
        'Darwin arm64') platform=osx-arm64 ;;
        *) echo "no micromamba is known for $(uname -sm): install it, or set RNIR_TOOLS" >&2; exit 1 ;;
    esac
    curl -fsSL -o "$1" "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform"
    chmod +x "$1"
}

# conda-forge has no SPIRV-Cross, so it is the system's own, or else Debian's, unpacked without root.
add_spirv_cross() {
    if found=$(command -v spirv-cross); then
        cp "$found" "$1/env/bin"
    elif command -v apt-get >/dev/null; then
        mkdir -p "$1/apt/lists/partial"
        printf 'Dir::State::lists "%s";\nDir::Cache "%s";\n' "$1/apt/lists" "$1/apt" >"$1/apt/config"
        (cd "$1/apt" && apt-get -qq -c config update && apt-get -qq -c config download spirv-cross) >&2
        dpkg-deb --extract "$1"/apt/spirv-cross_*.deb "$1/apt/root"
        mv "$1/apt/root/usr/bin/spirv-cross" "$1/env/bin"
        rm -r "$1/apt"
    else
        echo "the tests need spirv-cross on the PATH: install it with your package manager" >&2
        exit 1
    fi
}

if [ ! -d "$link/bin" ]; then
    echo "installing $* into $cache" >&2
    mkdir -p "$cache"
    # The link appears only once the installation is whole, so runs may overlap or be interrupted.
    work=$(mktemp -d "$cache/install.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        installer=$work/micromamba
        download_micromamba "$installer"
    fi
    "$installer" create --quiet --yes --prefix "$work/env" --override-channels --channel conda-forge "$@" >&2
    add_spirv_cross "$work"
    ln -sfn "$work/env" "$link"
    trap - EXIT
fi
echo "$link/bin"

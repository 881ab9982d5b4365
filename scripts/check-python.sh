#!/bin/sh
# Formats, lints and type-checks the Python, and tests a debug wheel in a virtual environment.
set -eu
cd "$(dirname "$0")/.."
python3 -m venv target/venv
PATH=$PWD/target/venv/bin:$PATH
pip install --quiet --disable-pip-version-check --requirement bindings/python/requirements-dev.txt

ruff format --check
ruff check
mypy
pip install --quiet --disable-pip-version-check --no-build-isolation --force-reinstall \
    --config-settings maturin.build-args='--profile dev' .
pytest --quiet

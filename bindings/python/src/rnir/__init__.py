"""A fast GLSL compiler and SPIR-V optimizer for Vulkan.

    spirv = rnir.optimize(rnir.compile(pathlib.Path("lit.frag")))

Every call releases the GIL, and raises `Error` if a shader or an option is wrong.
"""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _native
from ._errors import Diagnostic, Error, ShaderWarning
from .reflection import Reflection

__all__ = [
    "Diagnostic",
    "Error",
    "Include",
    "Reflection",
    "ShaderWarning",
    "Source",
    "compile",
    "optimize",
    "reflect",
    "specialize",
]
__version__: str = _native.VERSION

_Bytes = bytes | bytearray | memoryview
_Form = Literal["spv", "nir", "nirb"]
# A mapping's key type is invariant, so a plain union would refuse `dict[str, int]`.
_Key = TypeVar("_Key", bound=int | str)


@dataclass(frozen=True)
class Include:
    """What an `#include` asks for."""

    path: str
    """The text between the quotes or angle brackets."""
    parent: str
    """The name of the file that includes it."""
    is_relative: bool
    """Whether it is in quotes."""


@dataclass(frozen=True)
class Source:
    """An included file with a name of its own. One name must mean one text."""

    name: str
    text: str | bytes


def compile(
    source: str | _Bytes | os.PathLike[str],
    *,
    name: str | None = None,
    stage: str | None = None,
    entry: str | None = None,
    defines: Mapping[str, str | int | float | None] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] | None = None,
    include: Callable[[Include], str | bytes | Source | None] | None = None,
    target_env: str = "vulkan1.3",
    debug_info: bool = False,
    auto_bind_uniforms: bool = False,
    auto_map_locations: bool = False,
    on_dependency: Callable[[str], object] | None = None,
) -> bytes:
    """Compiles source text, or the file at a `Path`, to SPIR-V that is not yet optimized.

    `name` is what messages call the source, and says its stage unless `stage` does. Includes come
    from `include` if it is given. Else they come from the disk, but only for a `Path` or with
    `include_dirs`. `on_dependency` gets the name of the source and of each file that it includes.
    """
    if include is not None and include_dirs is not None:
        raise TypeError("give `include` or `include_dirs`, not both")
    if isinstance(include_dirs, str):
        raise TypeError("`include_dirs` is a list of folders")
    folders = None if include_dirs is None else [os.fspath(it) for it in include_dirs]
    if isinstance(source, os.PathLike):
        name, source = name or os.fspath(source), Path(source).read_bytes()
        if include is None:
            folders = folders or []

    def find(path: str, parent: str, is_relative: bool) -> tuple[str, bytes] | None:
        found = include(Include(path, parent, is_relative)) if include else None
        if isinstance(found, Source):
            return found.name, _as_bytes(found.text)
        return None if found is None else (path, _as_bytes(found))

    options = {
        "name": name or "shader",
        "stage": stage,
        "entry": entry,
        "defines": [_define(*item) for item in (defines or {}).items()],
        "include_folders": folders,
        "target_env": target_env,
        "debug_info": debug_info,
        "auto_bind_uniforms": auto_bind_uniforms,
        "auto_map_locations": auto_map_locations,
    }
    value, spirv = _call({"compile": options}, source, find)
    for warning in value["warnings"]:
        warnings.warn(warning["text"], ShaderWarning, stacklevel=2)
    if on_dependency:
        for dependency in value["dependencies"]:
            on_dependency(dependency)
    return spirv


def optimize(
    shader: _Bytes,
    *,
    passes: str = "optimize",
    constants: Mapping[_Key, bool | int | float] | None = None,
    freeze_rest: bool = False,
    entry: str | None = None,
    strip: bool = False,
    optimize_size: bool = False,
    fast_math: bool = False,
    keep_bindings: bool = False,
    keep_interface: bool = False,
    keep_spec_constants: bool = False,
    emit: _Form = "spv",
) -> bytes:
    """Optimizes SPIR-V, `.nir` or `.nirb`, as `rnir opt` does. See `specialize` for constants."""
    options = {
        "passes": passes,
        "constants": [(str(key), _constant(value)) for key, value in (constants or {}).items()],
        "freeze_rest": freeze_rest,
        "entry": entry,
        "strip": strip,
        "optimize_size": optimize_size,
        "fast_math": fast_math,
        "keep_bindings": keep_bindings,
        "keep_interface": keep_interface,
        "keep_spec_constants": keep_spec_constants,
        "emit": emit,
    }
    return _call({"optimize": options}, shader)[1]


def specialize(
    shader: _Bytes,
    constants: Mapping[_Key, bool | int | float],
    *,
    freeze_rest: bool = False,
    strip: bool = False,
) -> bytes:
    """Fixes specialization constants, by id or name, and removes the code that dies with them.

    The others stay open, or with `freeze_rest` are fixed at their defaults.
    """
    return optimize(shader, constants=constants, freeze_rest=freeze_rest, strip=strip)


def reflect(shader: _Bytes) -> Reflection:
    """Lists the bindings, inputs, outputs and constants of each entry point."""
    reflection: Reflection = _call("reflect", shader)[0]
    return reflection


def _call(
    request: object,
    data: str | _Bytes,
    find: Callable[[str, str, bool], tuple[str, bytes] | None] | None = None,
) -> tuple[Any, bytes]:
    text, output = _native.call(json.dumps(request), _as_bytes(data), find)
    reply = json.loads(text)
    if error := reply.get("error"):
        raise Error(error["text"], [Diagnostic(**it) for it in error["diagnostics"]])
    return reply["value"], output


def _as_bytes(data: str | _Bytes) -> bytes:
    return data.encode() if isinstance(data, str) else memoryview(data).tobytes()


def _define(name: str, value: str | int | float | None) -> str:
    # `#if` takes no `true`, let alone Python's `True`.
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def _constant(value: bool | int | float) -> str:
    return str(value).lower()

"""Errors and warnings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, with as much of its place as is known."""

    severity: Literal["error", "warning"]
    message: str
    file: str | None
    line: int | None
    """From 1."""
    column: int | None
    """In characters, from 1."""
    text: str
    """The message as the command prints it, with the source that it speaks of."""


class Error(Exception):
    """A shader or an option is wrong. The place is that of the first error."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        first = next((it for it in diagnostics if it.severity == "error"), None)
        self.diagnostics: tuple[Diagnostic, ...] = tuple(diagnostics)
        self.file: str | None = first.file if first else None
        self.line: int | None = first.line if first else None
        self.column: int | None = first.column if first else None


class ShaderWarning(UserWarning):
    """A warning of the compiler, which goes through the `warnings` module."""

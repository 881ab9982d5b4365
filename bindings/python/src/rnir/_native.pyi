from collections.abc import Callable

VERSION: str

def call(
    request: str,
    input: bytes,
    include: Callable[[str, str, bool], tuple[str, bytes] | None] | None,
) -> tuple[str, bytes]: ...
def run_command(arguments: list[str]) -> int: ...

"""Tests of the installed package."""

import json
import pickle
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

import pytest

import rnir

LIGHTING = Path(__file__).parents[3] / "examples" / "shaders" / "lighting.frag"
TINTED = """#version 450
#include "tint.glsl"
layout(location = 0) out vec4 color;
void main() { color = vec4(TINT); }
"""


def command(*arguments: str | Path) -> bytes:
    program = Path(sys.executable).with_name("rnir")
    return subprocess.run([program, *arguments], check=True, capture_output=True).stdout


def text_of(shader: bytes) -> str:
    return rnir.optimize(shader, emit="nir").decode()


def test_the_module_agrees_with_the_command() -> None:
    spirv = rnir.compile(LIGHTING)
    assert rnir.optimize(spirv) == command("opt", LIGHTING, "-o", "-")
    assert rnir.optimize(memoryview(spirv), strip=True, fast_math=True, emit="nirb") == command(
        "opt", LIGHTING, "--strip", "--fast-math", "--emit", "nirb"
    )
    fixed = command("opt", LIGHTING, "--spec", "FOG=false", "-o", "-")
    assert rnir.specialize(spirv, {"FOG": False}) == rnir.specialize(spirv, {0: False}) == fixed
    assert rnir.reflect(spirv) == json.loads(command("reflect", LIGHTING, "--json"))
    assert command("--version").split()[1].decode() == rnir.__version__ == version("rnir")


def test_the_command_fails_with_a_status_and_a_message(tmp_path: Path) -> None:
    with pytest.raises(subprocess.CalledProcessError) as failure:
        command("validate", tmp_path / "absent.spv")
    assert failure.value.returncode == 1
    assert b"absent.spv" in failure.value.stderr


def test_text_as_windows_saves_it_gives_the_same_shader() -> None:
    saved = "\ufeff" + LIGHTING.read_text().replace("\n", "\r\n")
    assert rnir.compile(saved, stage="frag") == rnir.compile(LIGHTING)


def test_an_error_has_the_included_file_and_its_line() -> None:
    broken = rnir.Source("lib/tint.glsl", "\nconst float TINT = nothing;")
    with pytest.raises(rnir.Error, match="nothing") as failure:
        rnir.compile(TINTED, name="a.frag", include=lambda _: broken)
    # Process pools send exceptions by pickle.
    error = pickle.loads(pickle.dumps(failure.value))
    assert (error.file, error.line, error.column) == ("lib/tint.glsl", 2, 20)
    assert error.diagnostics == failure.value.diagnostics


def test_includes_come_from_folders_only_if_asked(tmp_path: Path) -> None:
    tint = tmp_path / "tint.glsl"
    tint.write_text("const float TINT = LEVEL;")
    seen: list[str] = []
    spirv = rnir.compile(
        TINTED,
        name="a.frag",
        include_dirs=[tmp_path],
        defines={"LEVEL": 0.75},
        on_dependency=seen.append,
    )
    assert "0.75" in text_of(spirv)
    assert seen == ["a.frag", str(tint)]
    with pytest.raises(rnir.Error, match="no such file"):
        rnir.compile(TINTED, name=str(tmp_path / "a.frag"))
    (tmp_path / "a.frag").write_text(TINTED)
    assert rnir.compile(tmp_path / "a.frag", defines={"LEVEL": 0.75}) == spirv


def test_the_include_function_runs_on_the_callers_thread_and_may_raise() -> None:
    calls = []

    def include(request: rnir.Include) -> str:
        calls.append((request, threading.current_thread()))
        raise KeyError(request.path)

    with pytest.raises(KeyError, match="tint"):
        rnir.compile(TINTED, name="a.frag", include=include)
    assert calls == [(rnir.Include("tint.glsl", "a.frag", True), threading.current_thread())]


def test_warnings_go_through_the_warnings_module() -> None:
    with pytest.warns(rnir.ShaderWarning, match="a.vert:2"):
        rnir.compile("#version 450\nvoid main() { switch (1) { case 1: } }", name="a.vert")


def test_bad_input_is_an_error() -> None:
    spirv = rnir.compile(LIGHTING)
    with pytest.raises(rnir.Error):
        rnir.optimize(spirv[:50])
    with pytest.raises(rnir.Error, match="no specialization constant `FOGG`"):
        rnir.specialize(spirv, {"FOGG": True})
    with pytest.raises(rnir.Error, match="cannot hold"):
        rnir.specialize(spirv, {"FOG": 0.5})
    with pytest.raises(rnir.Error, match="optimise"):
        rnir.optimize(spirv, passes="optimise")
    with pytest.raises(rnir.Error) as failure:
        rnir.reflect(b"entry Vertex @main\nfn @main() { ? }")
    assert failure.value.line == 2


def test_other_threads_run_during_a_call() -> None:
    body = "x = sin(x) + 1.0;\n" * 20_000
    source = f"#version 450\nlayout(location = 0) out float x;\nvoid main() {{ {body} }}"
    results: list[bytes] = []
    worker = threading.Thread(target=lambda: results.append(rnir.compile(source, stage="frag")))
    interval = sys.getswitchinterval()
    # With this, the worker keeps the GIL until it gives it up or has finished.
    sys.setswitchinterval(1000)
    try:
        worker.start()
        assert not results
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    assert len(results) == 1

"""Builds llama-cpp-python in a virtual environment of its own."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.local.child import Child
from bob_tui.core.local.runtimes import PYTHON_VERSION, installed_mark, python_of, venv_of
from bob_tui.core.settings.folders import Folders, make_private

BUILD_BYTES = 1_000_000_000
_CMAKE_ARGS = "-DLLAVA_BUILD=OFF -DLLAMA_OPENSSL=OFF"  # images and downloads, which BOB never uses
# GCC 12 drops the set-up of the AMX tiles as unused, and the first use of them crashes. llama.cpp
# passes over its GGML_AMX options when it builds for this processor, but goes by this macro.
_WITHOUT_AMX = "-U__AMX_INT8__"
_OTHER_WAY = "llama.cpp's llama-server on your PATH"


class BuildError(BobError):
    """A step of the installation failed."""


def check_compiler() -> None:
    # It is run, because macOS has a c++ that only offers to install the real one.
    for compiler in filter(None, (os.environ.get("CXX"), "c++", "g++", "clang++")):
        with suppress(OSError, ValueError, subprocess.CalledProcessError):
            subprocess.run([*shlex.split(compiler), "--version"], capture_output=True, check=True)
            return
    how = "xcode-select --install" if sys.platform == "darwin" else "build-essential or gcc-c++"
    raise UsageError(
        f"Building llama-cpp-python takes a C++ compiler, and there is none; install one ({how}), "
        f"or put {_OTHER_WAY}."
    )


def build_minutes() -> int:
    return 2 + 12 // (os.cpu_count() or 1)


def with_build_options(environment: Mapping[str, str]) -> dict[str, str]:
    """The user's own come last, and so win."""
    options = {"CMAKE_ARGS": _CMAKE_ARGS, "CFLAGS": _WITHOUT_AMX, "CXXFLAGS": _WITHOUT_AMX}
    merged = {name: f"{own} {environment.get(name, '')}".strip() for name, own in options.items()}
    return {**environment, **merged}


def install(folders: Folders, environment: Mapping[str, str], tick: Callable[[], None]) -> None:
    """The mark is written last, so a build that was cut short never counts."""
    venv, python = venv_of(folders), str(python_of(folders))
    shutil.rmtree(venv, ignore_errors=True)
    scratch = make_private(venv / "scratch")
    environment = {**with_build_options(environment), "TMPDIR": str(scratch)}
    # A cached wheel may have been built with other options, or for another processor.
    pip = [python, "-I", "-m", "pip", "install", "--no-cache-dir", "--no-input", "--no-user"]
    steps = (
        [sys.executable, "-I", "-m", "venv", str(venv)],
        [*pip, f"llama-cpp-python[server]=={PYTHON_VERSION}"],
        [python, "-I", "-c", "import llama_cpp.server.app"],
    )
    try:
        for argv in steps:
            _finish(Child(argv, environment, folders.logs / "local-build.log"), tick)
        shutil.rmtree(scratch)
        installed_mark(folders).touch()
    except BaseException:
        shutil.rmtree(venv, ignore_errors=True)
        raise


def _finish(step: Child, tick: Callable[[], None]) -> None:
    try:
        code = None
        while code is None:
            tick()
            code = step.wait(1)
    finally:
        step.end()
    if code:
        raise BuildError(
            f"Installing llama-cpp-python failed: {step.explain()}. Fix that and run bob local "
            f"again, or put {_OTHER_WAY}."
        )

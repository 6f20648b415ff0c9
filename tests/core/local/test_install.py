"""A real venv and a real pip, with a folder of wheels in place of PyPI."""

import os
import zipfile

import pytest

from bob_tui.core.local.install import BuildError, install, with_build_options
from bob_tui.core.local.runtimes import (
    PYTHON_VERSION,
    find_runtime,
    installed_mark,
    python_of,
    venv_of,
)
from bob_tui.core.settings.folders import Folders


@pytest.fixture
def folders(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(home))
    return Folders.locate()


def publish_wheel(folder):
    release = f"llama_cpp_python-{PYTHON_VERSION}"
    metadata = f"Metadata-Version: 2.1\nName: llama-cpp-python\nVersion: {PYTHON_VERSION}\n"
    with zipfile.ZipFile(folder / f"{release}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("llama_cpp/server/app.py", "")
        wheel.writestr(f"{release}.dist-info/METADATA", f"{metadata}Provides-Extra: server\n")
        wheel.writestr(f"{release}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{release}.dist-info/RECORD", "")


@pytest.mark.slow
def test_only_a_finished_installation_counts(folders, home, monkeypatch):
    publish_wheel(home)
    (home / "pip.py").write_text("raise SystemExit('the workspace was imported')")
    monkeypatch.chdir(home)
    found_meanwhile = set()
    install(folders, os.environ, lambda: found_meanwhile.add(find_runtime(folders)))
    assert found_meanwhile == {None}
    runtime = find_runtime(folders)
    assert (runtime.name, runtime.native_tools) == ("llama-cpp-python", False)
    python_of(folders).unlink()
    assert installed_mark(folders).exists() and not find_runtime(folders)


@pytest.mark.slow
def test_a_failure_quotes_pip_and_leaves_nothing(folders):
    with pytest.raises(BuildError, match=r"Could not find a version.*local-build\.log"):
        install(folders, os.environ, lambda: None)
    assert not venv_of(folders).exists()


def test_an_interrupt_leaves_nothing(folders):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install(folders, os.environ, interrupt)
    assert not venv_of(folders).exists()


def test_amx_is_left_out_and_the_users_own_options_come_last():
    options = with_build_options({"CXXFLAGS": "-D__AMX_INT8__", "CMAKE_ARGS": "-DGGML_CUDA=ON"})
    assert options["CFLAGS"] == "-U__AMX_INT8__"
    assert options["CXXFLAGS"] == "-U__AMX_INT8__ -D__AMX_INT8__"
    assert options["CMAKE_ARGS"].endswith("=OFF -DGGML_CUDA=ON")

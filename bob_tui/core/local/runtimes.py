"""The two programs that can serve a GGUF. Both read their key from LLAMA_API_KEY."""

import shutil
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.settings.folders import Folders

PYTHON_VERSION = "0.3.38"
_MODEL = "unsloth/Qwen3.5-9B-GGUF:Qwen3.5-9B-Q4_K_M.gguf"
# llama-cpp-python cannot rewind a hybrid model such as Qwen3.5, and would reread whole chats.
_PYTHON_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Qwen3-4B-Instruct-2507-Q4_K_M.gguf"


@frozen
class Runtime:
    name: str
    command: tuple[str, ...]
    native_tools: bool
    default_model: str


def find_runtime(folders: Folders) -> Runtime | None:
    if program := shutil.which("llama-server"):
        command = (program, "--jinja", "--parallel", "1")
        return Runtime("llama-server", command, True, _MODEL)
    runtime = python_runtime(folders)
    # The interpreter is a link, which an upgrade of Python can break.
    return runtime if installed_mark(folders).exists() and python_of(folders).exists() else None


def python_runtime(folders: Folders) -> Runtime:
    # -I keeps the workspace and PYTHONPATH from shadowing the server's modules.
    command = (str(python_of(folders)), "-I", str(Path(__file__).with_name("python_server.py")))
    return Runtime("llama-cpp-python", command, False, _PYTHON_MODEL)


def venv_of(folders: Folders) -> Path:
    return folders.data / "local" / f"llama-cpp-python-{PYTHON_VERSION}"


def python_of(folders: Folders) -> Path:
    return venv_of(folders) / "bin/python"


def installed_mark(folders: Folders) -> Path:
    return venv_of(folders) / "installed"

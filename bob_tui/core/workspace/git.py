"""Reads from git without writing, and without running any program that its config names."""

import os
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.processes import Reader, run_process

TIMEOUT_SECONDS = 30

_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch missing objects, through a configured transport.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
_CONFIG = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "never",
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
}


class Git:
    def __init__(self, root: Path, stop: threading.Event) -> None:
        self._root = root
        self._stop = stop
        self._config = dict(_CONFIG)

    def disarm_filters(self) -> None:
        """Needed before anything that looks at the work tree's files."""
        for name in self.names("config", "--list", "--name-only", "-z"):
            if name.startswith("filter."):
                self._config[name] = "false" if name.endswith(".required") else ""

    def names(self, *arguments: str) -> list[str]:
        """The output of a command that separates its items with NUL."""
        return [name for name in self.text(*arguments).split("\0") if name]

    def text(self, *arguments: str) -> str:
        output = bytearray()
        self.run(arguments, output.extend)
        return os.fsdecode(bytes(output))

    def run(self, arguments: Sequence[str], read: Reader) -> None:
        program = shutil.which("git")
        if program is None:
            raise ToolError("git is not installed.")
        env = {**os.environ, **_ENVIRONMENT, "GIT_CONFIG_COUNT": str(len(self._config))}
        for index, (name, value) in enumerate(self._config.items()):
            env |= {f"GIT_CONFIG_KEY_{index}": name, f"GIT_CONFIG_VALUE_{index}": value}
        errors = bytearray()
        ended = run_process(
            [program, "--no-pager", *arguments],
            cwd=self._root,
            env=env,
            read=read,
            read_errors=errors.extend,
            stop=self._stop,
            timeout=TIMEOUT_SECONDS,
        )
        if ended.cut:
            raise ToolError("git was stopped before it finished. Ask for one path.")
        if ended.code:
            raise ToolError(errors.decode(errors="replace").strip()[:1000] or "git failed.")


def current_branch(root: Path) -> str:
    try:
        return Git(root, threading.Event()).text("symbolic-ref", "--short", "HEAD").strip()
    except (ToolError, OSError):
        return ""

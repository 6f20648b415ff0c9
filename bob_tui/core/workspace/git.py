"""Reads from git without writing, and without running any program that its config names."""

import os
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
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
    # Empty, because an older git takes "false" for the name of a program.
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "color.ui": "never",
    "diff.autoRefreshIndex": "false",
    "log.showSignature": "false",
}


class Git:
    def __init__(
        self,
        root: Path,
        stop: threading.Event,
        *,
        config: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._root = root
        self._stop = stop
        self._config = {**_CONFIG, **(config or {})}
        self._env = {**os.environ, **_ENVIRONMENT, **(env or {})}
        # It would hide the repository's filters from `git config`, and from nothing else.
        self._env.pop("GIT_CONFIG", None)

    def disarm_filters(self) -> None:
        """Needed before anything that looks at the work tree's files or writes an index."""
        for name in self.names("config", "--list", "--name-only", "-z"):
            if name.startswith("filter.") or (name.startswith("hook.") and name.endswith(".event")):
                if "=" in name:
                    raise ToolError(f"git's setting {name} cannot be turned off. Rename it.")
                self._config[name] = "false" if name.endswith(".required") else ""

    def divert_objects(self, scratch: Path) -> dict[str, str]:
        """Merely reading a sparse index can write objects. Return what sends them to `scratch`."""
        real = self._root / self.text("rev-parse", "--git-path", "objects").removesuffix("\n")
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(bytes(real) + b"\n")
        diversion = {"GIT_OBJECT_DIRECTORY": str(scratch / "objects")}
        self._env |= diversion
        return diversion

    def names(self, *arguments: str) -> list[str]:
        """The output of a command that separates its items with NUL."""
        return [name for name in self.text(*arguments).split("\0") if name]

    def text(self, *arguments: str) -> str:
        output = bytearray()
        self.run(arguments, output.extend)
        return os.fsdecode(bytes(output))

    def run(self, arguments: Sequence[str], read: Reader, *, worst_code: int = 0) -> str:
        """Return git's warnings."""
        errors = bytearray()
        ended = run_process(
            self._command(arguments),
            cwd=self._root,
            env=self._env,
            read=read,
            read_errors=errors.extend,
            stop=self._stop,
            timeout=TIMEOUT_SECONDS,
        )
        if ended.cut:
            raise ToolError("git was stopped before it finished. Ask for one path.")
        if not 0 <= ended.code <= worst_code:
            raise _failure(bytes(errors))
        return os.fsdecode(bytes(errors))

    def answer(self, arguments: Sequence[str], questions: bytes) -> bytes:
        """The output of a command that reads its input. Only the timeout stops it."""
        try:
            done = subprocess.run(
                self._command(arguments),
                cwd=self._root,
                env=self._env,
                input=questions,
                capture_output=True,
                start_new_session=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ToolError("git was stopped before it finished.") from None
        if done.returncode:
            raise _failure(done.stderr)
        return done.stdout

    def _command(self, arguments: Sequence[str]) -> list[str]:
        program = shutil.which("git")
        if program is None:
            raise ToolError("git is not installed.")
        # Unlike the GIT_CONFIG_* variables, -c has the last word, in every version of git.
        settings = (part for item in self._config.items() for part in ("-c", "=".join(item)))
        return [program, "--no-pager", *settings, *arguments]


def disarming_variables(config: Mapping[str, str]) -> dict[str, str]:
    """The same precautions, and this config, for a git that a shell will start."""
    entries = {**_CONFIG, **config}
    variables = {**_ENVIRONMENT, "GIT_CONFIG_COUNT": str(len(entries))}
    for number, (key, value) in enumerate(entries.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def leaves_work_tree(name: str) -> bool:
    """Git believes such a name in a forged index, and reads the file."""
    return name.startswith("/") or "/../" in f"/{name}/"


def _failure(errors: bytes) -> ToolError:
    return ToolError(errors.decode(errors="replace").strip()[:1000] or "git failed.")


def current_branch(root: Path) -> str:
    try:
        return Git(root, threading.Event()).text("symbolic-ref", "--short", "HEAD").strip()
    except (ToolError, OSError):
        return ""

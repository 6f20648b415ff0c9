"""A terminal's state, and how it gets into a fresh shell and out again.

It holds the user's environment, so it is never an argument and never outlasts a call on disk.
"""

import fcntl
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from bob_tui.core.frozen import frozen
from bob_tui.core.limits import MB
from bob_tui.core.workspace.shell_scripts import END_MARK, OWN_PREFIX, Script, script_for

STATE_BYTES = MB
AGENT_SOCKET = "SSH_AUTH_SOCK"

# No one can answer a pager, an editor or a prompt. A failing editor aborts `git commit`.
UNATTENDED = {
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "GIT_TERMINAL_PROMPT": "0",
    "TERM": "dumb",
}
# These would count up from command to command, or carry `set -e` into the next one.
_NOT_CARRIED = ("SHLVL", "SHELLOPTS", "BASHOPTS", "_")
# Clear of the numbers that scripts redirect, such as 3 to 9, 99, 100 and 200.
_FIRST_DESCRIPTOR = 143


@frozen
class ShellState:
    folder: Path
    """As the shell names it, which may be through a link."""
    environment: Mapping[str, str] = field(repr=False)
    definitions: bytes = field(default=b"", repr=False)


@frozen
class Saved:
    state: ShellState
    too_large: bool = False
    """The variables were, so the state has the new folder and the earlier variables."""


@frozen
class Started:
    process: subprocess.Popen[bytes]
    release: Callable[[], object]
    """Lets the command begin. If BOB dies before that, the shell exits."""
    saved: Callable[[], Saved | None]


@frozen
class Launch:
    shell: str
    command: str
    folder: Path
    state: ShellState

    @contextmanager
    def unattended(self) -> Iterator[Started]:
        """Start the shell with no terminal and an empty stdin."""
        with _nameless_file() as source, _nameless_file() as target, _pipe() as (gate, opener):
            passed = (source.fileno(), target.fileno(), gate)
            script = self._script(*(f"/dev/fd/{descriptor}" for descriptor in passed))
            source.write(script.set_up)
            source.seek(0)
            process = subprocess.Popen(
                [self.shell, "-c", script.argument],
                cwd=self.folder,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=passed,
                start_new_session=True,
            )
            yield Started(
                process, partial(os.write, opener, b"\n"), lambda: self._read(target, _NOT_CARRIED)
            )

    @contextmanager
    def attended(self) -> Iterator[tuple[Sequence[str], Callable[[], Saved | None]]]:
        """Arguments that run it in the user's terminal, from any folder and environment."""
        environment = self._environment()
        usual = [name for name, value in UNATTENDED.items() if environment.get(name) == value]
        for name in usual:
            del environment[name]
        environment |= {name: os.environ[name] for name in usual if name in os.environ}
        with tempfile.TemporaryDirectory(prefix="bob-", ignore_cleanup_errors=True) as private:
            start, source, target = (Path(private, name) for name in ("start", "set-up", "state"))
            script = self._script(str(source), str(target))
            source.write_bytes(script.set_up)
            lines = [
                f"cd {shlex.quote(str(self.folder))} || exit; unset OLDPWD",
                *(
                    f"command export {shlex.quote(f'{name}={value}')} 2>/dev/null"
                    for name, value in environment.items()
                ),
                f"exec {shlex.join([self.shell, '-c', script.argument])}",
            ]
            start.write_bytes(os.fsencode("\n".join(lines)))
            with target.open("w+b") as saved:
                argv = ["/usr/bin/env", "-i", "/bin/sh", str(start)]
                yield argv, lambda: self._read(saved, [*_NOT_CARRIED, *usual])

    def _script(self, source: str, target: str, gate: str = "") -> Script:
        definitions, skip = self.state.definitions, [*UNATTENDED, AGENT_SOCKET]
        return script_for(
            self.shell,
            self.command,
            definitions,
            source=source,
            target=target,
            skip=skip,
            gate=gate,
        )

    def _environment(self) -> dict[str, str]:
        return {**self.state.environment, "PWD": str(self.state.folder)}

    def _read(self, file: BinaryIO, unchanged: Sequence[str]) -> Saved | None:
        file.seek(0)
        folder, *parts = file.read(STATE_BYTES).split(b"\0")
        if not parts:
            return None  # the shell was replaced or killed
        named = Path(os.fsdecode(folder.removesuffix(b"\n")))
        state = replace(self.state, folder=named) if named.is_absolute() else self.state
        variables = dict(os.fsdecode(entry).partition("=")[::2] for entry in parts[1:-1])
        if END_MARK not in variables:
            return Saved(state, too_large=True)
        environment = {
            name: value
            for name, value in variables.items()
            if name not in unchanged and not name.startswith(OWN_PREFIX)
        } | {name: value for name, value in state.environment.items() if name in unchanged}
        return Saved(ShellState(state.folder, environment, parts[0]))


@contextmanager
def _pipe() -> Iterator[tuple[int, int]]:
    """The end to read, and the end to write."""
    with ExitStack() as opened:
        low, writing = os.pipe()
        opened.callback(os.close, writing)
        opened.callback(os.close, low)
        reading = fcntl.fcntl(low, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR)
        opened.callback(os.close, reading)
        yield reading, writing


def _nameless_file() -> BinaryIO:
    """In memory where the system can, so that commands still run when the disk is full."""
    with (
        os.fdopen(os.memfd_create("bob"), "w+b")
        if hasattr(os, "memfd_create")
        else tempfile.TemporaryFile()
    ) as file:
        return os.fdopen(fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, _FIRST_DESCRIPTOR), "w+b")

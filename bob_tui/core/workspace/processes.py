"""Runs a program so that it always comes back and leaves nothing running."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from bob_tui.core.frozen import frozen

_POLL_SECONDS = 0.025
_GRACE_SECONDS = 0.3

Cut = Literal["timeout", "interrupt", "enough"]
Reader = Callable[[bytes], bool | None]


@frozen
class Exit:
    code: int
    cut: Cut | None = None


def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    read: Reader,
    stop: threading.Event,
    timeout: float,
    read_errors: Reader | None = None,
    env: Mapping[str, str] | None = None,
) -> Exit:
    """Pass the output to `read`, which returns True once it has had enough.

    The program has no terminal and an empty stdin, so it cannot wait for input.
    """
    with (
        subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if read_errors else subprocess.STDOUT,
            start_new_session=True,
        ) as process,
        selectors.DefaultSelector() as pipes,
    ):
        for pipe, reader in ((process.stdout, read), (process.stderr, read_errors)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, reader)
        try:
            cut = _pump(process, pipes, stop, time.monotonic() + timeout)
        finally:
            _end_group(process)
    return Exit(process.returncode, cut)


def _pump(
    process: subprocess.Popen[bytes],
    pipes: selectors.BaseSelector,
    stop: threading.Event,
    deadline: float,
) -> Cut | None:
    exited = False
    while not stop.is_set():
        if not exited and process.poll() is not None:
            # A child left in the background may hold the pipe open for ever.
            exited, deadline = True, time.monotonic() + _GRACE_SECONDS
        if time.monotonic() > deadline:
            return None if exited else "timeout"
        if not pipes.get_map():
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
                return None
            continue
        for key, _ in pipes.select(_POLL_SECONDS):
            if not (data := os.read(key.fd, 1 << 16)):
                pipes.unregister(key.fileobj)
            elif key.data(data):
                return "enough"
    return "interrupt"


def _end_group(process: subprocess.Popen[bytes]) -> None:
    # Both errors mean that the group is gone; macOS raises the second for zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            process.poll()
            os.killpg(process.pid, 0)
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)

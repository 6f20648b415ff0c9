"""Finds and ends all that a command has started: the session that its shell leads."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

GRACE_SECONDS = 0.3


def members(leader: subprocess.Popen[bytes]) -> list[int]:
    """The live processes. Without /proc, the leader's id stands for its process group."""
    with suppress(OSError):
        if leader.returncode is not None and os.getsid(leader.pid):
            return []  # the id is another process's now, so the session had emptied
    if sys.platform == "linux":
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())  # noqa: PTH208  faster
        return [pid for pid in pids if _lives_in(pid, leader.pid)]
    with suppress(OSError):
        os.killpg(leader.pid, 0)
        return [leader.pid]
    return []


def end_sessions(leaders: Sequence[subprocess.Popen[bytes]]) -> None:
    """TERM, then KILL. `set -m` and `timeout` put processes into further groups."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        signalled: set[int] = set()
        deadline = time.monotonic() + GRACE_SECONDS
        while groups := {_group(pid) for leader in leaders for pid in members(leader)}:
            for group in groups - signalled:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, number)
            signalled |= groups
            if time.monotonic() > deadline:
                break
            time.sleep(0.005)


def _lives_in(pid: int, session: int) -> bool:
    try:
        if os.getsid(pid) != session:
            return False
        # In a container, nothing may ever reap an orphan.
        return not Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return False


def _group(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return pid

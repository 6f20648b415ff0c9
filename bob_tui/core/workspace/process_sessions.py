"""Finds and ends all that a command has started: the session that its shell leads."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

GRACE_SECONDS = 0.3

_HAS_PROC = sys.platform == "linux"
_PS = ("/bin/ps", "-A", "-o", "pid=", "-o", "stat=")
_PS_SECONDS = 5


def members(leader: subprocess.Popen[bytes]) -> list[int]:
    """The live processes."""
    with suppress(OSError):
        if leader.returncode is not None and os.getsid(leader.pid):
            return []  # the id is another process's now, so the session had emptied
    if _HAS_PROC:
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())  # noqa: PTH208  faster
        return [pid for pid in pids if _is_in(pid, leader.pid) and _is_alive(pid)]
    try:
        return [pid for pid in _listed_by_ps() if _is_in(pid, leader.pid)]
    except (OSError, subprocess.SubprocessError):  # as in a sandbox
        with suppress(OSError):  # the leader stands for its group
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


def _is_in(pid: int, session: int) -> bool:
    try:
        return os.getsid(pid) == session
    except OSError:
        return False


def _is_alive(pid: int) -> bool:
    """In a container, nothing may ever reap an orphan."""
    try:
        return not Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return False


def _listed_by_ps() -> list[int]:
    """Those that are alive. It has a session of its own, so that Ctrl+C does not reach it."""
    listing = subprocess.check_output(
        _PS,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={},
        timeout=_PS_SECONDS,
        start_new_session=True,
    )
    return [int(pid) for pid in re.findall(rb"(?m)^ *(\d+) +[^ Z]", listing)]


def _group(pid: int) -> int:
    try:
        return os.getpgid(pid)
    except OSError:
        return pid

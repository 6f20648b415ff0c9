"""A real BOB under resource limits, to which file permissions apply even if root starts it.

    python confined.py REPORT [NAME=BYTES ...] -- ARGUMENTS...

NAME is that of an RLIMIT. BOB's peak memory in MB is written to the file REPORT as it ends.
"""

import atexit
import ctypes
import json
import os
import resource
import runpy
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_CAPABILITIES_VERSION = 0x20080522


@dataclass
class Ended:
    code: int
    objects: list
    errors: str
    peak_mb: int

    @property
    def results(self):
        return [each["output"] for each in self.objects if each["type"] == "tool_result"]


def command(report, limits, *arguments):
    caps = (f"{name}={size}" for name, size in limits.items())
    return [sys.executable, "-P", __file__, str(report), *caps, "--", *arguments]


def run_confined(workspace, prompt="go", *, stdin=subprocess.DEVNULL, **limits):
    """`bob run`, with everything approved that can be."""
    report = workspace.parent / "peak"
    options = ("--trust", "--auto-approve", "--format", "stream-json")
    done = subprocess.run(
        command(report, limits, "run", *options, prompt),
        cwd=workspace,
        stdin=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    objects = [json.loads(line) for line in done.stdout.split("\n") if line]
    return Ended(done.returncode, objects, done.stderr, int(report.read_text()))


def _give_up_privileges():
    """Root keeps its files this way. As another user it might not reach its own Python."""
    header, nothing = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, nothing):
        raise OSError(ctypes.get_errno(), "capset")


def _peak_mb():
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 20
    # On Linux, ru_maxrss starts from that of the process which has started this one.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) >> 10


def _main(report, *rest):
    end = rest.index("--")
    for name, size in (cap.split("=") for cap in rest[:end]):
        if name == "FSIZE" or sys.platform == "linux":  # macOS enforces no limit on memory
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (int(size), int(size)))
    if os.geteuid() == 0 and sys.platform == "linux":
        _give_up_privileges()
    atexit.register(lambda: Path(report).write_text(str(_peak_mb())))
    sys.argv[1:] = rest[end + 1 :]
    runpy.run_module("bob_tui", run_name="__main__")


if __name__ == "__main__":
    _main(*sys.argv[1:])

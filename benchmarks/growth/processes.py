"""What a process and its descendants have used, as Linux tells it."""

import os
import re
from contextlib import suppress
from pathlib import Path


def cpu_seconds(root: int) -> float:
    """With that of the children that have ended."""
    ticks = sum(int(field) for stat in _family(root).values() for field in stat[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def forget_peaks(root: int) -> None:
    for pid in _family(root):
        with suppress(OSError):
            Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_mib(root: int) -> float:
    """Of the largest process."""
    peaks: list[int] = []
    for pid in _family(root):
        with suppress(OSError):
            peaks += map(
                int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            )
    return max(peaks) / 1024


def _family(root: int) -> dict[int, list[str]]:
    """For each process, the fields of its `stat` that follow its name."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    family, generation = {}, [root]
    while generation:
        family |= {pid: stats[pid] for pid in generation}
        generation = [pid for pid, stat in stats.items() if stat and int(stat[1]) in generation]
    return family

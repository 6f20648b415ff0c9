"""Time, requests and peak memory of a workspace review, against the number of files.

The core runs in a process of its own, so the scripted model's memory does not count.
"""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import aclosing
from pathlib import Path

# Files, and functions in each.
SIZES = ((500, 25), (5_000, 25), (5_000, 100), (20_000, 25))
ONE_FAULT_IN = 100


def write_files(project: Path, number: int, length: int) -> None:
    for index in range(number):
        path = project / f"package_{index // 100}" / f"module_{index}.py"
        path.parent.mkdir(exist_ok=True)
        functions = (
            f"def price_{index}_{n}(items, rate):\n"
            f"    net = sum(item.price * item.count for item in items) + {n}\n"
            "    return round(net * rate, 2)\n\n"
            for n in range(length)
        )
        fault = "run(query)  # FAULT SQL built from input\n" * (index % ONE_FAULT_IN == 0)
        path.write_text("".join(functions) + fault)


async def review_here() -> None:
    from bob_tui.core import commands, events
    from bob_tui.core.agent.startup import open_session
    from bob_tui.core.options import SessionOptions
    from bob_tui.core.review_queries import GetReviewReport

    async with (
        open_session(SessionOptions(Path.cwd())) as client,
        aclosing(client.subscribe()) as stream,
    ):
        await anext(stream)
        began = time.monotonic()
        client.send(commands.StartReview())
        async for event in stream:
            if isinstance(event, events.TurnEnded):
                assert event.result.ending == "completed", event.result.problem
                break
        report = await client.query(GetReviewReport())
    print(len(report.reviewed), len(report.findings), time.monotonic() - began, peak_mb())


def peak_mb() -> float:
    """Unlike ru_maxrss, this does not start from the size of the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(files: int, length: int, *, in_git: bool) -> None:
    from benchmarks.sandbox import sandbox
    from tests.support.model import ScriptedModel
    from tests.support.reviewing import finds_faults

    model = ScriptedModel()
    model.respond = finds_faults  # type: ignore[method-assign]
    with sandbox(model.url, "scripted", 128_000) as (project, env):
        write_files(project, files, length)
        code = sum(path.stat().st_size for path in project.rglob("*.py")) / 2**20
        if in_git:
            subprocess.run(["git", "init", "-q"], cwd=project, env=env, check=True)
        for run in ("first", "second"):
            model.requests.clear()
            command = [sys.executable, __file__, "--here"]
            said = subprocess.check_output(command, cwd=project, env=env)
            reviewed, findings, seconds, peak = map(float, said.split())
            assert (reviewed, findings) == (files, 3 * files // ONE_FAULT_IN), said
            cells = f"{len(model.requests):,} | {seconds:.1f} | {peak:.0f}"
            mode = "git" if in_git else "all"
            print(f"| {files:,} | {code:.0f} | {mode} | {run} | {cells} |", flush=True)
    model.stop()


if __name__ == "__main__":
    if sys.argv[1:] == ["--here"]:
        asyncio.run(review_here())
    else:
        print("| Files | Code, MiB | Mode | Run | Requests | Time, s | Peak RSS, MiB |")
        print("|---|---|---|---|---|---|---|")
        for size in SIZES:
            measure(*size, in_git=False)
        measure(*SIZES[1], in_git=True)

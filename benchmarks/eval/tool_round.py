"""One tool round of a real model through bob run. The model is weak, so its call is dictated."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from tests.support.terminal import BOB

WORD = "marzipan"
PROMPT = 'What is in word.txt? Call read_file once, with path "word.txt". Write nothing else.'


def bob(project: Path, env: dict[str, str], *arguments: str) -> str:
    done = subprocess.run(
        [*BOB, *arguments], cwd=project, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    end = done.stdout[-1000:]
    assert not done.returncode, f"bob {arguments[0]} exited with {done.returncode}: {end!r}"
    return done.stdout.decode()


def tool_round(project: Path, env: dict[str, str], *options: str) -> str:
    (project / "word.txt").write_text(f"{WORD}\n")
    started = time.monotonic()
    output = bob(project, env, "run", "--mode", "ask", "--format", "stream-json", *options, PROMPT)
    *events, result = map(json.loads, output.splitlines())
    answer, stats = result["last_message"], result["stats"]
    outputs = [event["output"] for event in events if event["type"] == "tool_result"]
    assert any(WORD in output for output in outputs), f"the file was not read: {answer!r}"
    assert WORD in answer.lower(), f"the answer lacks the word: {answer!r}"
    return f"{time.monotonic() - started:.0f} s, {stats['total_tokens']:,} tokens, {answer!r}"


def passes(name: str, check: Callable[[], str]) -> bool:
    try:
        print(f"{name}: passed in {check()}", flush=True)
    except AssertionError as error:
        print(f"{name}: FAILED: {error}", flush=True)
        return False
    return True

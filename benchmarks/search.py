"""Searching a long resumed chat, in a real pseudo-terminal."""

import asyncio
import time
from pathlib import Path

from benchmarks.long_chat import SIZES, key_delay, save_chat
from benchmarks.sandbox import sandbox
from tests.support.model import ScriptedModel
from tests.support.terminal import DOWN, Terminal, ctrl


def seconds_until(terminal: Terminal, keys: str, text: str) -> str:
    pressed = time.monotonic()
    terminal.press(keys)
    terminal.see(text)
    return f"{time.monotonic() - pressed:.2f}"


def measure(messages: int) -> str:
    model, matches = ScriptedModel(), f"{messages // 2:,}"
    with sandbox(model.url, "scripted", 1_000_000) as (project, env):
        asyncio.run(save_chat(Path(env["BOB_HOME"]), project, messages))
        terminal = Terminal(project, "--trust", "--resume", "latest", size=(120, 40), env=env)
        try:
            terminal.see("invoice")
            counted = seconds_until(terminal, ctrl("s") + "invoice", f"{matches} of {matches}")
            oldest = seconds_until(terminal, DOWN, f" 1 of {matches}")
            typing = key_delay(terminal)  # each key starts another search
        finally:
            terminal.close()
            model.stop()
    return f"| {messages:,} | {counted} | {oldest} | {typing} |"


if __name__ == "__main__":
    print("| Messages | Count, s | To the oldest match, s | Key echo p50 / p95, ms |")
    print("|---|---|---|---|")
    for size in SIZES:
        print(measure(size), flush=True)

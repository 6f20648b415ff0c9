"""Key delay against the length of the chat, in a real pseudo-terminal, idle and while streaming."""

import asyncio
import os
import random
import select
import statistics
import threading
import time
import uuid
from pathlib import Path

from benchmarks.sandbox import sandbox
from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, UserEntry
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SessionStore
from tests.support import shop
from tests.support.model import ScriptedModel, says
from tests.support.terminal import ENTER, Terminal, ctrl

SIZES = (10, 1_000, 10_000)
KEYS = "".join(map(chr, range(0x410, 0x450)))  # Cyrillic: nothing else on screen has these


class Pause(threading.Event):
    """Holds the scripted stream for a moment."""

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait(0.01)


async def save_chat(home: Path, project: Path, messages: int) -> None:
    task = str(uuid.uuid4())
    store = SessionStore(Folders(home, home, home).sessions(project) / task)
    store.save_info(SessionInfo(task, project.as_uri(), "A long chat"))
    for number in range(0, messages, 2):
        store.add_message(UserMessage(shop.PROMPT))
        store.add_message(AssistantMessage(shop.SUMMARY))
        store.save_entry(UserEntry(number, shop.PROMPT))
        store.save_entry(TextEntry(number + 1, "answer", shop.SUMMARY))
    await store.close()


def read_for(terminal: Terminal, seconds: float, until: bytes | None = None) -> None:
    """Read without emulating, which would take longer than what is being measured."""
    deadline, seen = time.monotonic() + seconds, b""
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal.fd], [], [], left)[0]:
            seen += os.read(terminal.fd, 1 << 16)
        if until and until in seen:
            return


def key_delay(terminal: Terminal) -> str:
    delays, gaps = [], random.Random(0)
    for key in KEYS:
        pressed = time.monotonic()
        terminal.press(key)
        read_for(terminal, 5, until=key.encode())
        delays.append((time.monotonic() - pressed) * 1000)
        read_for(terminal, gaps.uniform(0.05, 0.11))
    terminal.press(ctrl("u"))
    return f"{statistics.median(delays):.1f} / {statistics.quantiles(delays, n=20)[-1]:.1f}"


def measure(messages: int) -> str:
    model = ScriptedModel()
    text = shop.SUMMARY * 200
    model.script(
        says(*(p for at in range(0, len(text), 40) for p in (text[at : at + 40], Pause())))
    )
    with sandbox(model.url, "scripted", 1_000_000) as (project, env):
        asyncio.run(save_chat(Path(env["BOB_HOME"]), project, messages))
        started = time.monotonic()
        terminal = Terminal(project, "--trust", "--resume", "latest", size=(120, 40), env=env)
        try:
            read_for(terminal, 30, until=b"invoice")
            resumed = time.monotonic() - started
            idle = key_delay(terminal)
            terminal.press("go", ENTER)
            read_for(terminal, 1)
            streaming = key_delay(terminal)
            assert model.requests, "nothing was streamed"
        finally:
            terminal.close()
            model.stop()
    return f"| {messages:,} | {resumed:.2f} | {idle} | {streaming} |"


if __name__ == "__main__":
    print("| Messages | Resume, s | Key echo p50 / p95, ms | The same while streaming |")
    print("|---|---|---|---|")
    for size in SIZES:
        print(measure(size), flush=True)

"""Resuming and going on with a long chat, and a folder with many chats."""

import asyncio
import os
import statistics
import time
import tracemalloc
import uuid
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.long_chat import read_for
from benchmarks.sandbox import sandbox
from bob_tui.core import queries
from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, ToolDetail, ToolEntry, UserEntry
from bob_tui.core.storage.records import Checkpoint, Compaction
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wording import now_ms
from tests.support import shop
from tests.support.driver import Driver
from tests.support.model import ScriptedModel, call, says
from tests.support.terminal import Terminal

SIZES = (100, 1_000, 10_000, 50_000)
UNSUMMARISED = 100
CHATS = 1_000
RUNS, TURNS = 3, 20
OUTPUT = (shop.TOTAL * 10)[:2000]


async def save_chat(project: Path, messages: int) -> None:
    """Turns of four messages. As in any long chat, a summary stands for all but the newest."""
    task = str(uuid.uuid4())
    store = SessionStore(Folders.locate().sessions(project) / task)
    store.save_info(SessionInfo(task, project.as_uri(), "A long chat", updated_ms=now_ms()))
    for turn in range(messages // 4):
        read, first = ToolCall(f"read{turn}", "read_file", '{"path": "total.py"}'), turn * 3
        store.put_record(Checkpoint(first, turn * 4, starts_turn=True))
        store.add_message(UserMessage(shop.PROMPT))
        store.add_message(AssistantMessage("", (read,)))
        store.add_message(ToolResult(read.id, OUTPUT))
        store.add_message(AssistantMessage(shop.SUMMARY))
        store.save_entry(UserEntry(first, shop.PROMPT))
        entry = ToolEntry(first + 1, read.id, read.name, "Read", "total.py", "success")
        store.save_entry(entry, ToolDetail(OUTPUT))
        store.save_entry(TextEntry(first + 2, "answer", shop.SUMMARY))
    store.put_record(Compaction(0, messages - UNSUMMARISED, shop.SUMMARY, shop.SUMMARY))
    await store.close()


@contextmanager
def driver() -> Iterator[Driver]:
    model = ScriptedModel()
    with (
        sandbox(model.url, "scripted", 200_000) as (project, env),
        patch.dict(os.environ, env, clear=True),
    ):
        yield Driver(project, model)
    model.stop()


def resume_seconds(project: Path) -> float:
    """From the start of the program until the last answer is on screen."""
    started = time.monotonic()
    terminal = Terminal(project, "--trust", "--resume", "latest", size=(120, 40))
    try:
        read_for(terminal, 30, until=b"invoice")
        return time.monotonic() - started
    finally:
        terminal.close()


async def seconds(work: Awaitable[object]) -> float:
    started = time.monotonic()
    await work
    return time.monotonic() - started


async def turn_and_export(bob: Driver) -> str:
    await bob.start(resume="latest")
    turns = []
    for _ in range(TURNS):
        bob.model.script(says(call("list_directory")), says("Done."))
        started = time.process_time()  # with that of the scripted model, which is constant
        await bob.turn()
        turns.append(time.process_time() - started)
    assert not bob.model.replies, "a turn failed"
    export = await seconds(bob.ask(queries.ExportSession()))
    tracemalloc.start()
    await bob.ask(queries.ExportSession())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    await bob.close()
    return f"{statistics.median(turns) * 1000:.0f} | {export:.2f} | {peak / 1024:.0f}"


def long_chat(messages: int) -> str:
    with driver() as bob:
        asyncio.run(save_chat(bob.workspace, messages))
        resumed = statistics.median(resume_seconds(bob.workspace) for _ in range(RUNS))
        return f"| {messages:,} | {resumed:.2f} | {asyncio.run(turn_and_export(bob))} |"


async def many_chats(bob: Driver) -> str:
    for _ in range(CHATS):
        await save_chat(bob.workspace, UNSUMMARISED)
    await bob.start()
    figures = []
    for request in (queries.ListSessions(), queries.ListSessions("absent"), queries.NewSession()):
        figures.append(statistics.median([await seconds(bob.ask(request)) for _ in range(RUNS)]))
    await bob.close()
    return f"| {CHATS:,} | {' | '.join(f'{figure * 1000:.0f}' for figure in figures)} |"


if __name__ == "__main__":
    print("| Messages | Resume, s | CPU of a turn, ms | Export, s | Its peak memory, KiB |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        print(long_chat(size), flush=True)
    print("\n| Chats | List, ms | Search all their text, ms | /new, ms |\n|---|---|---|---|")
    with driver() as bob:
        print(asyncio.run(many_chats(bob)))

"""A long chat, and a folder with many."""

import asyncio
import resource
import shutil
import statistics
import subprocess
import time
import uuid
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.growth.stage import Figures, Stage, paced
from bob_tui.core.history import AssistantMessage, ToolCall, ToolResult, UserMessage
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, ToolDetail, ToolEntry, UserEntry
from bob_tui.core.storage.records import Checkpoint, Compaction
from bob_tui.core.storage.schema import DATABASE_NAME, SessionInfo, connect, read_info
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wire import encode
from bob_tui.core.wording import now_ms
from tests.support import shop
from tests.support.model import delta
from tests.support.terminal import BOB, ENTER, ctrl

UNSUMMARISED = 100
OUTPUT = (shop.TOTAL * 10)[:2000]
RUNS = 7


def chat(stage: Stage, messages: int) -> None:
    asyncio.run(_save_chat(stage, messages, "A long chat"))
    stage.start("--resume", "latest", until="invoice", step="resume")
    stage.turn()  # the first loads the HTTP stack
    text = shop.SUMMARY * 12
    with stage.step("a turn"):
        stage.turn(
            answer=paced([delta(content=text[at : at + 4]) for at in range(0, len(text), 4)])
        )
    matches = messages // 4 + 12
    with stage.step("search"):
        stage.terminal.press(ctrl("s"))
        stage.see("Search")
        stage.type_word("invoice", after="│ ")
        stage.see(f"of {matches:,}")


def sessions(stage: Stage, chats: int) -> None:
    first = asyncio.run(_save_chat(stage, UNSUMMARISED, "Chat 0"))
    for number in range(1, chats):
        _copy_chat(first, newest := f"Chat {number}")
    stage.figures.append(_command(stage, "--list-tasks", newest))
    stage.start()
    with stage.step("list"):
        stage.terminal.press("/sessions", ENTER)
        stage.see(newest)
    with stage.step("search"):
        stage.type_word("cheque", after="│ ")
        stage.terminal.press(ENTER)
        stage.see("No chat mentions")


def version(stage: Stage, _: int) -> None:
    stage.figures.append(_command(stage, "--version", "bob"))


def _command(stage: Stage, flag: str, expected: str) -> Figures:
    def run() -> tuple[float, float]:
        began_at, cpu = time.monotonic(), _children_cpu()
        output = subprocess.check_output([*BOB, flag], cwd=stage.project, env=stage.env, text=True)
        assert expected in output, output
        return time.monotonic() - began_at, _children_cpu() - cpu

    runs = [run() for _ in range(RUNS)]
    return Figures(f"`bob {flag}`", *map(statistics.median, zip(*runs, strict=True)))


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


async def _save_chat(stage: Stage, messages: int, title: str) -> Path:
    """Turns of four messages. As in any long chat, a summary stands for all but the newest."""
    task, home = str(uuid.uuid4()), stage.home
    store = SessionStore(folder := Folders(home, home, home).sessions(stage.project) / task)
    store.save_info(SessionInfo(task, stage.project.as_uri(), title, updated_ms=now_ms()))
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
    return folder


def _copy_chat(folder: Path, title: str) -> None:
    """Saving each would wait for the disk."""
    copy = shutil.copytree(folder, folder.with_name(str(uuid.uuid4())))
    with closing(connect(copy / DATABASE_NAME)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        info = replace(read_info(database), id=copy.name, title=title, updated_ms=now_ms())
        database.execute("UPDATE info SET body = ?", (encode(info),))

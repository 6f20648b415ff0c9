"""kill -9 at seeded points of one task. Each session must list, resume and have lost nothing."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from collections import deque
from contextlib import closing
from pathlib import Path

import pytest

from bob_tui.core import queries
from bob_tui.core.history import AssistantMessage, ToolResult
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, ToolEntry, UserEntry
from bob_tui.core.storage.catalogue import list_sessions
from bob_tui.core.wire import decode
from tests.core.storage import mortal
from tests.support.changes import edit, run, undo
from tests.support.driver import Driver
from tests.support.model import call, says
from tests.support.window import SUMMARY, is_summary

pytestmark = pytest.mark.slow

KILLS = 50
FILES = {"f": "net\ntax\n", "g": "voucher\n" * 300}
ERRAND = "Find the voucher"


def task():
    return deque(
        [
            says("I will read both.", call("read_file", path="f"), call("read_file", path="g")),
            says("Now the first edit.", edit("net", "gross"), reasoning="It rounds twice."),
            says("A command writes a file.", run("echo made > h"), call("list_directory")),
            says("Someone else can search.", call("spawn_subagent", task=ERRAND)),
            says("Searching.", call("search_files", pattern="voucher")),
            says("It is in g."),
            says(
                "Two more edits.",
                edit("tax", "vat"),
                edit("made", "new", "h"),
                prompt_tokens=15_000,
            ),
            says("A last check.", run("cat f h")),
            says("All of it is done.   ", mortal.LAST_WORD),
        ]
    )


@pytest.fixture
def kill(home, model, configure):
    configure("contextWindow = 16000")
    command, root = [sys.executable, "-m", mortal.__name__], Path(__file__).parents[3]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"TMPDIR": str(home)}
    with subprocess.Popen(command, cwd=root, env=environment, **pipes) as runner:

        def kill(moment):
            """Return the workspace, the requests that were made, and the moment of death."""
            workspace, steps, requests = home / f"shop{moment}", task(), []
            workspace.mkdir()
            for name, text in FILES.items():
                (workspace / name).write_text(text)

            def respond(request):
                requests.append(request)
                return says(SUMMARY) if is_summary(request) else steps.popleft()

            model.respond = respond
            print(json.dumps([str(workspace), moment]), file=runner.stdin, flush=True)
            died_at = json.loads(runner.stdout.readline())
            assert died_at, "it ended by itself"
            return workspace, requests, died_at

        yield kill


def told_to_model(requests):
    """What the main agent's requests held, so what must not be lost: answers, and calls' ids."""
    own = (r for r in requests if not is_summary(r) and r["messages"][1]["content"] != ERRAND)
    messages = [message for request in own for message in request["messages"]]
    answers = {m["content"] for m in messages if m.get("tool_calls")}
    return answers, {m["tool_call_id"] for m in messages if m["role"] == "tool"}


def stored_messages(sessions):
    (database,) = sessions.glob("*/session.db")
    with closing(sqlite3.connect(database)) as connection:
        return [decode(body) for (body,) in connection.execute("SELECT body FROM messages")]


async def check(bob, requests):
    sessions = Folders.locate().sessions(bob.workspace)
    listed = [(info.title, status) for info, status in list_sessions(sessions, pytest.fail)]
    if not (listed or requests):
        return
    assert listed == [("Fix the total", "paused")]

    answers, calls = told_to_model(requests)
    messages = stored_messages(sessions)
    assert answers <= {m.text for m in messages if isinstance(m, AssistantMessage)}
    assert calls <= {m.call_id for m in messages if isinstance(m, ToolResult)}

    resumed = await bob.start(resume="latest")
    tools = [entry for entry in resumed.entries if isinstance(entry, ToolEntry)]
    assert [e.text for e in resumed.entries if isinstance(e, UserEntry)] == ["Fix the total"]
    assert answers <= {entry.text for entry in resumed.entries if isinstance(entry, TextEntry)}
    assert calls <= {entry.call_id for entry in tools if entry.state == "success"}
    assert all(item.finished for item in (*tools, *resumed.sub_agents))
    assert resumed.status.can_continue

    bob.model.respond = lambda _: says("Back.")
    result = await bob.turn(text="Go on")
    assert (result.ending, result.answer) == ("completed", "Back.")

    first = (await bob.ask(queries.ListPrompts()))[-1]
    preview = await undo(bob, first.id)
    left = {path.name: path.read_text() for path in bob.workspace.glob("[fgh]")}
    if any("BOB stopped during the command echo" in gap for gap in preview.gaps):
        left.pop("h", None)
    assert left == FILES


async def test_a_session_resumes_wherever_bob_was_killed(kill, model):
    _, requests, (moments, _) = kill(0)
    assert any(map(is_summary, requests)) and len(requests) == len(task()) + 1

    for moment in random.Random(0).sample(range(1, moments), KILLS):
        workspace, requests, died_at = kill(moment)
        bob = Driver(workspace, model)
        try:
            await check(bob, requests)
        except BaseException as error:
            error.add_note(f"killed at {died_at}")
            raise
        finally:
            await bob.close()

"""Two BOBs at work in one workspace, and one that was stopped in the middle of a write."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from bob_tui.core import locks, queries
from bob_tui.core.draft_queries import RecallPrompts, RememberPrompt
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.permissions.saved_rules import editing_rules, read_rules
from bob_tui.core.settings.folders import Folders
from tests.support.changes import turn, undo
from tests.support.model import call, says
from tests.support.todos import boxes, lists, own
from tests.support.waiting import LIMIT_SECONDS, until

NAMES, ROUNDS = ("first", "second"), range(8)


def note(text):
    return call("memory_append", file="MEMORY.md", content=text)


def work_of(name):
    for step in ROUNDS:
        yield note(f"{name} {step}")
        yield lists(f"{name} {step}")
        yield call("write_file", path=f"{name}/{step}", content="x")


@contextmanager
def started(prompt, workspace):
    command = [sys.executable, "-m", "bob_tui", "run", "--trust", "--auto-approve", "--format=json"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, prompt], cwd=workspace, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


async def test_both_keep_all_that_they_wrote_and_each_undoes_its_own(
    bob, model, workspace, configure
):
    configure("[agent]\nmaxTodoContinuations = 0\n")
    arrived, go = [], model.hold()

    def respond(request):
        if request["messages"][-1]["role"] == "tool":
            return says("Done.")
        arrived.append(name := request["messages"][-1]["content"])
        return says(go, *work_of(name))

    model.respond = respond
    with ExitStack() as running:
        processes = [running.enter_context(started(name, workspace)) for name in NAMES]
        sessions = Folders.locate().sessions(workspace)
        await until(lambda: len(arrived) == len([*sessions.glob("*/session.db")]) == 2)
        for folder in sessions.iterdir():
            with pytest.raises(UsageError, match=r"is open in process \d+"):
                await bob.start(resume=folder.name)
        go.set()
        results = [json.loads(each.communicate(timeout=LIMIT_SECONDS)[0]) for each in processes]

    assert [result["status"] for result in results] == ["success", "success"]
    notes = sorted((workspace / ".bob/MEMORY.md").read_text().splitlines())
    assert notes == [f"{name} {step}" for name in NAMES for step in ROUNDS]
    assert sorted(boxes(workspace / ".bob/TASKS.md")) == ["- [ ] first 7", "- [ ] second 7"]
    assert (workspace / ".gitignore").read_text() == ".bob/\n"
    changes = (await bob.start(resume=results[0]["stats"]["task_id"])).changes
    assert [file.path for file in changes] == [f"first/{step}" for step in ROUNDS]
    assert await own(bob) == ["first 7"]
    await undo(bob, unticked=(".bob/MEMORY.md",))
    assert [path.name for path in workspace.glob("[!.]*")] == ["second"]


def test_rules_that_are_saved_at_once_are_all_kept(workspace):
    def save(number):
        with editing_rules(Folders.locate(), workspace) as saved:
            saved.rules.append(str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(20)))
    assert len(read_rules(Folders.locate(), workspace).rules) == 20


async def test_a_bob_that_was_stopped_in_a_write_holds_no_other_up(bob, workspace, monkeypatch):
    await turn(bob, note("Before."))
    await bob.ask(RememberPrompt("before"))
    await bob.ask(queries.SaveRules(("ls",)))
    folders = Folders.locate()
    prompts, rules = folders.prompts_file(workspace), folders.rules_file(workspace)
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0.01)
    with ExitStack() as stopped:
        for lock in (workspace / ".bob", prompts.with_suffix(".lock"), rules.parent):
            stopped.enter_context(locks.sole_writer(lock, "it"))
        assert "Another BOB is changing .bob/" in (await turn(bob, note("During.")))[0]
        for request in (RememberPrompt("during"), queries.SaveRules(("pwd",))):
            with pytest.raises(BobError, match="Another BOB is changing"):
                await bob.ask(request)
    await bob.ask(RememberPrompt("after"))
    assert await bob.ask(RecallPrompts()) == ("before", "during", "after")
